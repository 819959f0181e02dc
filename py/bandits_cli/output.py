"""Output that the commands share. Results go to standard output or a file, and all else to standard error."""

import errno
import io
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from time import monotonic
from typing import Annotated

import typer

# Rich is needed only on a terminal, and is slow to import.
lazy import rich.box
lazy import rich.console
lazy import rich.progress
lazy import rich.table

from bandits import InputError, Report
from bandits.core.files import validate_writable, write_atomically
from bandits.core.formatting import escape_unprintable, format_list
from bandits.core.parsing import is_possibly_one_number
from bandits.views.blocks import Table
from bandits.views.tables import ReportParts, extract_text_and_tables, extract_text_rows

_PROGRESS_DELAY_SECONDS = 0.4  # shorter work shows no bar
_MAX_UNWRAPPED_WIDTH = len("explore-then-commit")


class OutputFormat(StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSON = "json"


FormatOption = Annotated[
    OutputFormat | None,
    typer.Option(
        "--format", case_sensitive=False, help="By default a table, or what the name in --out implies."
    ),
]
OutOption = Annotated[
    Path | None,
    typer.Option("--out", "-o", metavar="FILE", help="Write to this file, not to standard output."),
]


def format_examples(*lines: str) -> str:
    """Return the epilogue of a command's help. The leading backspace stops Typer from rewrapping it."""
    return "\n  ".join(["\b\nExamples:", *lines])


def choose_format(requested: OutputFormat | None, output_path: Path | None) -> OutputFormat:
    """Return the format to write. Call it before the work, since it rejects an unwritable `output_path`."""
    if output_path is None:
        return requested or OutputFormat.TABLE
    validate_writable(output_path)
    suffix = output_path.suffix[1:].lower()
    return requested or (OutputFormat(suffix) if suffix in OutputFormat else OutputFormat.TABLE)


def validate_distinct_paths(input_paths: Sequence[Path | None], output_paths: Sequence[Path | None]) -> None:
    """Reject an output path that is also an input path or another output path."""
    uses = {os.path.realpath(path): "reads" for path in input_paths if path}
    for path in filter(None, output_paths):
        real_path = os.path.realpath(path)
        if real_path in uses:
            raise InputError(f"Cannot write {path}: this command also {uses[real_path]} it.")
        uses[real_path] = "writes"


def print_warning(message: str) -> None:
    print(escape_unprintable(message), file=sys.stderr)


def print_list_notice(name: str, raw_value: object, values: Sequence[float]) -> None:
    """Report how `raw_value` was split into `values`, if it could have been meant as one number."""
    text = str(raw_value).rpartition(":")[2]
    is_integer = all(isinstance(value, int) for value in values)
    if len(values) > 1 and is_possibly_one_number(text, integer=is_integer):
        listing = format_list([f"{value:.12g}" for value in values])
        print_warning(
            f"Note: {name} {text} is read as {len(values)} values, {listing}. One number takes no comma."
        )


def write_output(content: str | ReportParts, output_path: Path | None = None) -> None:
    """Write a `Report` or its parts in the form that suits the destination, or finished text such as CSV."""
    if not isinstance(content, str):
        content = Report(content)
    if not isinstance(content, Report):
        _write_text(content, output_path)
    elif output_path is None and sys.stdout.isatty():
        _print_to_terminal(content.parts)
    elif output_path is not None and output_path.suffix.lower() in (".html", ".htm"):
        _write_text(content.to_html(), output_path)
    else:
        _write_text(f"{content}\n", output_path)


def _write_text(text: str, output_path: Path | None) -> None:
    if output_path is not None:
        write_atomically(output_path, text)
        return
    try:
        # Bytes give a pipe UTF-8 on every system. Typer exits quietly on BrokenPipeError.
        typer.echo(text.encode(), nl=False)
    except OSError as error:
        if error.errno == errno.EINVAL:  # Windows's code for a closed pipe
            raise BrokenPipeError(errno.EPIPE, error.strerror) from None
        raise


def _print_to_terminal(parts: ReportParts) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # not every terminal encoding has Greek letters
    console = rich.console.Console(markup=False, emoji=False, highlight=False)
    for index, part in enumerate(extract_text_and_tables(parts)):
        if index:
            console.line()
        if isinstance(part, str):
            console.print(escape_unprintable(part))
        else:
            console.print(escape_unprintable(part.caption), style="bold")
            console.print(_build_rich_table(part), crop=False)


def _build_rich_table(table: Table) -> rich.table.Table:
    rich_table = rich.table.Table(
        box=rich.box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True
    )
    header, *rows = extract_text_rows(table)
    for index, name in enumerate(header):
        # On a narrow terminal, text columns wrap and numeric columns never do.
        width = max((len(row[index]) for row in rows), default=0)
        if index in (0, *table.prose):
            rich_table.add_column(name, min_width=min(width, _MAX_UNWRAPPED_WIDTH), overflow="fold")
        else:
            rich_table.add_column(name, justify="right", min_width=width, overflow="fold")
    for row in rows:
        rich_table.add_row(*row)
    return rich_table


@contextmanager
def show_progress(label: str) -> Iterator[Callable[[float], None]]:
    """Yield a callback for the fraction done. On a terminal, long work shows a progress bar."""
    if not sys.stderr.isatty():
        yield lambda fraction: None
        return
    bar = rich.progress.Progress(
        label,
        rich.progress.BarColumn(),
        rich.progress.TaskProgressColumn(),
        rich.progress.TimeRemainingColumn(),
        "left",
        console=rich.console.Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )
    task = bar.add_task(label, total=1)
    start_time = monotonic()

    def update_progress(fraction: float) -> None:
        bar.update(task, completed=fraction)
        if monotonic() - start_time > _PROGRESS_DELAY_SECONDS and fraction < 1:
            bar.start()

    try:
        yield update_progress
    finally:
        if bar.live.is_started:
            bar.stop()
