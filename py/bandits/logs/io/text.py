"""Delimited text and JSON Lines. Readers yield the fraction done, so that a page can cancel."""

import csv
import io
import json
import re
from collections import Counter
from collections.abc import Generator, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from typing import Any

import numpy as np

from bandits.core.arrays import Indices
from bandits.core.errors import InputError
from bandits.logs.io.column import Cells, Column
from bandits.logs.io.grid import BLOCK_BYTES, Grid, GridBuilder, Row, pack_rows, split_simple_block
from bandits.logs.io.header import HEAD_ROWS, Header, count_filled, find_header, is_comment
from bandits.logs.io.table import MAX_COLUMNS, MAX_ROWS, Table, validate_row_count

type Loading[T] = Generator[float, None, T]

# In order of trust: commas and spaces also occur inside cells.
_DELIMITERS = "\t;|, "
_MAX_FOOTER_ROWS = 50


def read_text_table(text: str) -> Loading[Table]:
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if len(text) > MAX_ROWS:
        validate_row_count(int(np.count_nonzero(np.frombuffer(text.encode(), np.uint8) == ord("\n"))))
    if re.match(r'\s*\{\s*"', text):
        return (yield from _read_json_lines(text))
    head = list(islice(_iterate_lines(text), HEAD_ROWS))
    if all(line.lstrip()[:1] in '"' for line in head) and all(
        len(row) <= 1 for row in _parse_head(head, ",")
    ):
        with suppress(csv.Error):  # A spreadsheet that took each row for one cell saves it in quotes.
            text = "\n".join(map("".join, csv.reader(_iterate_lines(text), strict=True)))
            head = list(islice(_iterate_lines(text), HEAD_ROWS))

    def score_delimiter(delimiter: str) -> tuple[int, ...]:
        header = find_header(_parse_head(head, delimiter)) if delimiter in "".join(head) else None
        return (header.is_regular, header.hint_count, header.is_present) if header else ()

    delimiter = max(_DELIMITERS, key=score_delimiter)
    grid = None if delimiter == " " else (yield from _split_simple_text(text, delimiter))
    if grid is None:
        rows = csv.reader(_iterate_lines(text), delimiter=delimiter, skipinitialspace=True, strict=True)
        grid = yield from collect_rows(rows, text.count("\n"), has_lines=True)
    return replace(extract_table(grid), delimiter=delimiter)


def _iterate_blocks(text: str) -> Iterator[str]:
    start = 0
    while start < len(text):
        stop = text.find("\n", start + BLOCK_BYTES) + 1 or len(text)
        yield text[start:stop]
        start = stop


def _iterate_lines(text: str) -> Iterator[str]:
    """StringIO takes four bytes a character, so it gets a block at a time."""
    return chain.from_iterable(map(io.StringIO, _iterate_blocks(text)))


def _parse_head(head: Iterable[str], delimiter: str) -> list[Row]:
    rows: list[Row] = []
    with suppress(csv.Error):  # Reading the whole text reports the line.
        rows.extend(csv.reader(head, delimiter=delimiter, skipinitialspace=True))
    return rows


def _split_simple_text(text: str, delimiter: str) -> Loading[Grid | None]:
    """None if its quotes need the csv module."""
    builder, done = GridBuilder(), 0
    for lines in _iterate_blocks(text):
        data = (lines if lines.endswith("\n") else f"{lines}\n").encode()
        if (block := split_simple_block(np.frombuffer(data, np.uint8), delimiter)) is None:
            return None
        builder.add_block(block)
        done += len(lines)
        yield done / len(text)
    return builder.build_grid()


def collect_rows(rows: Iterator[Row], expected_count: int, *, has_lines: bool) -> Loading[Grid]:
    builder = GridBuilder()
    for block in pack_rows(rows, has_lines=has_lines):
        builder.add_block(block)
        validate_row_count(builder.row_count)
        yield min(builder.row_count / (expected_count + 1), 1.0)
    return builder.build_grid()


def _read_json_lines(text: str) -> Loading[Table]:
    indices: dict[str, int] = {}
    decoder = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=str)

    def parse_line(line_number: int, line: str) -> Row:
        if line.isspace():
            return []
        try:
            cells = dict(_flatten_json(decoder.decode(line), ""))
            "".join(chain(cells, cells.values())).encode()  # An escape can hold half a surrogate pair.
        except ValueError, AttributeError, RecursionError:
            raise InputError(f"Line {line_number} is not a JSON object, as JSON Lines requires.") from None
        for key in cells:
            indices.setdefault(key, len(indices))
        _validate_column_count(len(indices))
        return [cells.get(key, "") for key in indices]

    rows = (parse_line(number, line) for number, line in enumerate(_iterate_lines(text), 1))
    grid = yield from collect_rows(rows, text.count("\n"), has_lines=False)
    return _build_table(
        grid,
        Header(list(indices), is_present=True, body_start=0, rows_above=0, is_regular=True, hint_count=0),
    )


def _flatten_json(record: Any, prefix: str) -> Iterator[tuple[str, str]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _flatten_json(value, f"{prefix}{key}.")
        else:
            yield prefix + key, "" if value is None else str(value).replace("\0", "")


def _validate_column_count(column_count: int) -> None:
    if column_count > MAX_COLUMNS:
        raise InputError(f"The table has over {MAX_COLUMNS:,} columns, which is the limit.")


def extract_table(grid: Grid) -> Table:
    """The table among a grid's rows, without titles, comments and the like."""
    head = [grid.get_row(row) for row in range(min(len(grid), HEAD_ROWS))]
    header = find_header(head)
    if header is None and len(head) > 1 and len(head[0]) == 1:  # such as a list of visitors to join
        header = Header(head[0], is_present=True, body_start=1, rows_above=0, is_regular=True, hint_count=0)
    if header is None:
        raise InputError(
            "The log needs two columns, arm and reward, separated by commas, semicolons, tabs or spaces."
        )
    _validate_column_count(len(header.titles))
    return _build_table(grid, header)


def _build_table(grid: Grid, header: Header) -> Table:
    left_out = Counter({"above the table": header.rows_above})
    is_kept, cell_counts = np.ones(len(grid), np.bool_), None
    is_kept[: header.body_start] = False
    body_stop = len(grid)
    for row in _find_irregular_rows(grid, header)[::-1].tolist():
        cells = grid.get_row(row)
        if reason := _classify_row(cells, header.titles, is_last=row == body_stop - 1):
            left_out[reason] += 1
            is_kept[row] = False
            if row == body_stop - 1:
                body_stop = row
        elif count_filled(cells[len(header.titles) :]):
            cell_counts = np.zeros(len(grid), np.intp) if cell_counts is None else cell_counts
            cell_counts[row] = len(cells)
    if not (row_count := int(np.count_nonzero(is_kept))):
        raise InputError("The log has a header but no events.")
    is_contiguous = row_count == body_stop - header.body_start
    body = slice(header.body_start, body_stop) if is_contiguous else np.flatnonzero(is_kept)

    def load_cells(index: int, rows: Indices | None) -> Cells:
        if rows is None:
            return grid.load_column(index, body)
        return grid.load_column(index, rows + body.start if isinstance(body, slice) else body[rows])

    return Table(
        [
            Column(title, title, row_count, partial(load_cells, index))
            for index, title in enumerate(header.titles)
        ],
        has_header=header.is_present,
        line_numbers=grid.line_numbers[body],
        cell_counts=None if cell_counts is None else cell_counts[body],
        left_out=+left_out,
    )


def _find_irregular_rows(grid: Grid, header: Header) -> Indices:
    """The body's rows that may be no data, or have too many cells. The rest need no look in Python."""
    width, boundaries = len(header.titles), grid.separators[grid.first_cells]
    first_bytes = grid.data[boundaries[:-1] + 1]
    is_data_start = np.zeros(256, np.bool_)
    is_data_start[ord("!") :] = True
    is_data_start[list(b"#/+-:|,;")] = False
    is_irregular = ~is_data_start[first_bytes]
    if header.is_present and header.body_start:
        header_row, byte_counts = header.body_start - 1, np.diff(boundaries)
        alike = np.flatnonzero(
            (first_bytes == first_bytes[header_row]) & (byte_counts == byte_counts[header_row])
        )
        is_irregular[
            alike[grid.data[boundaries[alike + 1] - 1] == grid.data[boundaries[header_row + 1] - 1]]
        ] = True
    cell_counts = np.diff(grid.first_cells)
    long_rows = np.flatnonzero(cell_counts > width)
    extra_bytes = boundaries[long_rows + 1] - grid.separators[grid.first_cells[long_rows] + width]
    is_irregular[long_rows[extra_bytes > cell_counts[long_rows] - width]] = True
    is_irregular[-_MAX_FOOTER_ROWS:] = True
    is_irregular[: header.body_start] = False
    return np.flatnonzero(is_irregular)


def _classify_row(cells: Row, titles: Row, *, is_last: bool) -> str | None:
    """Why the row is no part of the table, if it is none."""
    if not (filled_count := count_filled(cells)):
        return "empty"
    if re.fullmatch(r"[+:| ]*---[-+:| ]*", "".join(cells)):  # as databases and Markdown draw them
        return "of dashes"
    if is_comment(cells, len(titles)):
        return "of comments"
    if cells == titles:
        return "repeating the header"
    if is_last and filled_count == 1 and re.search(r"\S\s+\S|^\W{3,}$", cells[0]):
        return "below the table"
    return None
