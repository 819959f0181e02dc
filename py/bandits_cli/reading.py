"""The options of the commands that read a log, and a question as options to paste."""

import inspect
import os
import re
import shlex
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from bandits import InputError
from bandits.core.files import read_bounded, validate_writable
from bandits_cli.output import print_warning, validate_distinct_paths

if TYPE_CHECKING:
    from bandits.logs import Log

LogsArgument = Annotated[
    list[Path],
    typer.Argument(
        metavar="LOG...",
        readable=False,
        help="CSV, .csv.gz, JSON Lines, .xlsx or .parquet, with a row for each event or with totals. "
        "- reads standard input.",
    ),
]
_STDIN = Path("-")
_FLAGS = {"metrics": "--metric", "guardrails": "--guardrail"}
_YES_NO_OPTIONS = ("running_totals", "transposed")


def _declare_option(kind: Any, help: str, *flags: str, metavar: str | None = None) -> Any:
    option = typer.Option(
        *flags, metavar=metavar, help=help, show_default=False, rich_help_panel="Reading the log"
    )
    return Annotated[kind | None, option]


_COLUMN_HELP = {
    "arm": "The arm shown: a column's name, or its number from 1. none: the arms stand side by side.",
    "reward": "The outcome, or a total of clicks.",
    "impressions": "How many visitors a row of totals stands for, or none.",
    "mean": "In summaries, the mean.",
    "sd": "In summaries, the standard deviation.",
    "squares": "In summaries of sums, the sum of squares.",
    "propensity": "The probability that the arm had, or none.",
    "time": "When the arm was given, row-order, or none.",
    "user": "Who saw it, or none. A visitor counts once.",
    "test": "Which of several tests a row is from, or none.",
    "join": "The visitor in the joined file.",
    "join_time": "When an outcome in the joined file happened, or none.",
}
_OPTIONS = {
    "schema": _declare_option(Path, "Read the log as this saved schema says.", metavar="FILE"),
    "save_schema": _declare_option(Path, "Save how the log was read, for --schema.", metavar="FILE"),
    "join": _declare_option(Path, "A file of outcomes to join on the visitor.", metavar="FILE"),
    "metrics": _declare_option(
        list[str],
        "Such as revenue or clicks/pageviews. Repeat it; the first is primary.",
        _FLAGS["metrics"],
        metavar="SPEC",
    ),
    "guardrails": _declare_option(
        list[str],
        "Such as latency:direction=lower,margin=2%. Repeat it for more.",
        _FLAGS["guardrails"],
        metavar="SPEC",
    ),
    "features": _declare_option(str, "Columns that describe a visitor.", metavar="A,B,C"),
    **{f"{role}_column": _declare_option(str, help, metavar="NAME") for role, help in _COLUMN_HELP.items()},
    "only": _declare_option(
        list[str], "Keep only the rows with this value. Repeat it for more.", metavar="COLUMN=VALUE"
    ),
    "exclude": _declare_option(list[str], "Leave out the rows with this value.", metavar="COLUMN=VALUE"),
    "keep": _declare_option(
        list[str], "A value that is data, though it looks like a total.", metavar="COLUMN=VALUE"
    ),
    "layout": _declare_option(
        str, "What a row stands for, such as events, totals or summaries.", metavar="NAME"
    ),
    "transposed": _declare_option(str, "Whether the arms are the columns.", metavar="yes|no"),
    "success": _declare_option(str, "The value that counts as a conversion, such as click.", metavar="VALUE"),
    "propensity_arm": _declare_option(
        str, "The arm whose probability the propensity is in every row.", metavar="ARM"
    ),
    "running_totals": _declare_option(str, "Whether each row includes the earlier ones.", metavar="yes|no"),
    "lower_is_better": _declare_option(
        bool, "Whether the reward is a cost.", "--lower-is-better/--higher-is-better"
    ),
    "dated_by": _declare_option(str, "How daily totals date a conversion.", metavar="exposure|conversion"),
    "conversion_window": _declare_option(float, "Within how many days visitors convert.", metavar="DAYS"),
    "date_order": _declare_option(str, "For dates such as 03/04/2026.", metavar="day-first|month-first"),
    "decimal_mark": _declare_option(str, "For numbers such as 1,234.", metavar="point|comma"),
    "amounts": _declare_option(bool, "Keep a few other numbers among 0s and 1s.", "--amounts"),
    "blank_is_zero": _declare_option(bool, "Read a blank reward as 0.", "--blank-is-zero"),
    "skip_bad_rows": _declare_option(
        bool, "Leave out rows that cannot be read, and say so.", "--skip-bad-rows"
    ),
    "sheet": _declare_option(str, "The sheet of a workbook, or all.", metavar="NAME"),
}


def reads_logs[Command: Callable[..., None]](command: Command) -> Command:
    """Gives a command the reading options, which it takes as `**reading`."""
    own = [
        parameter
        for parameter in inspect.signature(command).parameters.values()
        if parameter.kind != parameter.VAR_KEYWORD
    ]
    added = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
        for name, annotation in _OPTIONS.items()
    ]
    vars(command)["__signature__"] = inspect.Signature([*own, *added])
    command.__annotations__ |= _OPTIONS
    return command


def read_log_files(
    paths: Sequence[Path],
    reading: Mapping[str, Any],
    *,
    out: Path | None = None,
    by: str | bool | None = None,
) -> Log:
    """`out` is the command's output file. `by` is the column that it splits by, or True if it could."""
    from bandits.logs import MAX_BYTES, parse_read_options
    from bandits.logs.reader import read_source

    options = dict(reading)
    join, schema_path = options.pop("join"), options.pop("save_schema")
    validate_distinct_paths([*paths, *filter(None, [join])], [out, schema_path])
    validate_distinct_paths(list(filter(None, [options["schema"]])), [out])
    for output_path in filter(None, [out, schema_path]):
        validate_writable(output_path)
        if _STDIN in paths and _is_stdin(output_path):
            raise InputError(f"Cannot write {output_path}: this command also reads it.")
    sources = [read_bounded(sys.stdin.buffer, MAX_BYTES) if path == _STDIN else path for path in paths]
    log = read_source(sources, join, parse_read_options(options | {"by": by}))
    if schema_path is not None and log.schema is not None:
        log.schema.save(schema_path)
    return log


def _is_stdin(path: Path) -> bool:
    with suppress(OSError):
        return path.is_file() and os.path.samestat(os.fstat(sys.stdin.fileno()), path.stat())
    return False


@contextmanager
def translate_questions() -> Iterator[None]:
    """Prints a question with a line for each answer, and ends with the options to paste."""
    from bandits.logs import Question

    try:
        yield
    except Question as question:
        options = question.format_options(format_flags)
        if not (previews := question.list_previews()):
            raise InputError(f"{question.text} {options}") from None
        for line in (question.text, *(f"  {preview}" for preview in previews)):
            print_warning(line)
        raise InputError(options) from None


def format_flags(options: Mapping[str, Any]) -> str:
    words = []
    for name, value in options.items():
        flag = _FLAGS.get(name, f"--{name.replace('_', '-')}")
        if name in _YES_NO_OPTIONS:
            words += [flag, "yes" if value else "no"]
        elif isinstance(value, bool):
            words.append(flag if value else "--higher-is-better")
        else:
            for item in value if isinstance(value, list) else [value]:
                words += [flag, _quote_for_shell(str(item))]
    return " ".join(words)


def _quote_for_shell(text: str) -> str:
    """In double quotes where those are safe, since Windows knows no others."""
    return shlex.quote(text) if shlex.quote(text) == text or re.search(r'["$`\\!]', text) else f'"{text}"'
