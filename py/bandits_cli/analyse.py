"""`bandits analyse`: which arm to ship, and how certain that is."""

import json
from typing import Annotated, Any

import typer

from bandits_cli.output import (
    FormatOption,
    OutOption,
    OutputFormat,
    choose_format,
    format_examples,
    print_warning,
    validate_distinct_paths,
    write_output,
)
from bandits_cli.reading import LogsArgument, read_log_files, reads_logs, translate_questions

EXAMPLES = format_examples(
    "bandits analyse export.csv",
    "bandits analyse export.csv --control old --split 90,10 -o report.html",
    "bandits analyse export.csv --horizon 140000 --min-lift 2%",
    "bandits analyse export.csv --metric revenue --guardrail latency:direction=lower,margin=2%",
    "bandits analyse export.csv --by country --format csv",
)


@reads_logs
def analyse(
    logs: LogsArgument,
    control: Annotated[
        str | None,
        typer.Option(metavar="ARM", help="By default an arm named like a control, or else the first."),
    ] = None,
    planned: Annotated[
        bool, typer.Option("--planned", help="This is your one planned look: give the textbook interval.")
    ] = False,
    by: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="A result for each segment or test.")
    ] = None,
    split: Annotated[
        str | None,
        typer.Option(
            metavar="SHARES", help="The intended split, control first, such as 90,10. By default even."
        ),
    ] = None,
    horizon: Annotated[
        str | None,
        typer.Option(
            metavar="VISITORS",
            help="The visitors that you planned, in all arms. It decides with fewer visitors.",
        ),
    ] = None,
    alpha: Annotated[str, typer.Option(metavar="SHARE", help="The probability of a false claim.")] = "0.05",
    min_lift: Annotated[
        str | None,
        typer.Option(metavar="SHARE", help="The smallest relative lift worth having, such as 2%."),
    ] = None,
    format: FormatOption = None,
    out: OutOption = None,
    **reading: Any,
) -> None:
    """Read a test: which arm can you ship, and may you stop? Also spelt analyze."""
    from bandits import abtest

    format = choose_format(format, out)
    validate_distinct_paths(logs, [out])
    with translate_questions():
        log = read_log_files(logs, reading, out=out, by=by or True)
        result = abtest.analyse(
            log,
            control=control,
            planned=planned,
            split=split,
            by=by,
            horizon=horizon,
            alpha=alpha,
            min_lift=min_lift,
        )
    if format is OutputFormat.TABLE:
        write_output(result.report(), out)
    elif format is OutputFormat.JSON:
        write_output(json.dumps(result.to_dict(), indent=2) + "\n", out)
    else:
        for line in (result.verdict(), *result.notes()):
            print_warning(line)
        write_output(result.to_csv(), out)
