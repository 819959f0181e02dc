"""The sheets of an .xlsx workbook."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from itertools import islice
from typing import Any
from warnings import catch_warnings

from bandits.core.errors import InputError
from bandits.logs.io.formats import FORMAT_ADVICE, validate_byte_count
from bandits.logs.io.grid import Grid, Row
from bandits.logs.io.text import Loading, collect_rows

UNCALCULATED_FORMULA = "#UNCALCULATED!"
"""Stands for a formula whose value the workbook does not hold."""
UNCALCULATED_ADVICE = "a formula with no saved value (open the workbook in a spreadsheet program and save it)"
_BYTES_PER_ROW = 15


@contextmanager
def _translate_errors() -> Iterator[None]:
    try:
        with catch_warnings(action="ignore"):  # about styles, which do not matter here
            yield
    except InputError, ImportError, MemoryError:
        raise
    except Exception:  # openpyxl passes on whatever its ZIP and XML readers raise.
        raise InputError(f"This file is an archive or a damaged workbook. {FORMAT_ADVICE}") from None


class Workbook:
    def __init__(self, data: bytes) -> None:
        from zipfile import ZipFile

        self._data = data
        with _translate_errors():
            validate_byte_count(sum(part.file_size for part in ZipFile(io.BytesIO(data)).infolist()))
            self._book = self._open(data_only=True)
            self.sheet_names: list[str] = [
                sheet.title
                for sheet in self._book.worksheets
                if any(map(any, sheet.iter_rows(max_row=50, values_only=True)))
            ]
            """The sheets that are not empty."""
        if not self.sheet_names:
            raise InputError("The workbook is empty.")

    def _open(self, *, data_only: bool) -> Any:
        from openpyxl import load_workbook  # The page fetches this package only for a workbook.

        book = load_workbook(io.BytesIO(self._data), read_only=True, data_only=data_only)
        for sheet in book.worksheets:
            sheet.reset_dimensions()  # Some programs write wrong ones.
        return book

    def read_sheet(self, name: str) -> Loading[Grid]:
        return collect_rows(self._iterate_rows(name), len(self._data) // _BYTES_PER_ROW, has_lines=False)

    def _iterate_rows(self, name: str) -> Iterator[Row]:
        from openpyxl.cell.read_only import EmptyCell

        formula_rows, formula_row_count = None, 0
        with _translate_errors():
            for index, cells in enumerate(self._book[name].rows):
                row = list(map(_format_cell, cells))
                # A formula that gave "" has the type "str". Only the formulas show what other blanks hold.
                blanks = [
                    column
                    for column, cell in enumerate(cells)
                    if cell.value is None and cell.data_type == "n" and not isinstance(cell, EmptyCell)
                ]
                if blanks:
                    formula_rows = formula_rows or self._open(data_only=False)[name].values
                    formulas = next(islice(formula_rows, index - formula_row_count, None))
                    formula_row_count = index + 1
                    for column in blanks:
                        row[column] = "" if formulas[column] is None else UNCALCULATED_FORMULA
                yield row


def _format_cell(cell: Any) -> str:
    value = cell.value
    if value is None:
        return ""
    if type(value) in (int, float) and "%" in cell.number_format and '"%"' not in cell.number_format:
        return f"{100 * value:.14g}%"
    if isinstance(value, datetime):
        return value.isoformat(" ", "seconds").removesuffix(" 00:00:00")
    return str(value).replace("\0", "")
