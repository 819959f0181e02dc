"""Grids for typing a test's totals or summaries. A row holds an arm's name, its visitors and its outcome."""

import math
from abc import ABC, abstractmethod
from collections import Counter
from dataclasses import dataclass
from itertools import count
from typing import Any, ClassVar, override

from bandits.core.errors import InputError
from bandits.core.validation import format_exact, validate_integer, validate_number
from bandits.environments.arms import format_arm_name
from bandits.figures.controls import Button, Controls, Entry, Grid
from bandits.figures.fields import Field
from bandits.logs import Log
from bandits.views.nodes import Node

GRID_ACTIONS = ("add-arm", "remove-arm")

_MIN_ARMS = 2
_MAX_ARMS = 12
_MAX_VISITORS = 10**12
_MAX_AMOUNT = 1e30
_MAX_NAME_LENGTH = 40


@dataclass(frozen=True)
class GridRow:
    name: str
    values: tuple[float | None, ...]
    """None for an empty cell. The arm is left out until its row is complete."""


type GridRows = tuple[GridRow, ...]


@dataclass
class GridField(Field[GridRows], ABC):
    """Validates each cell alone, so that the cells can be typed in any order."""

    key: ClassVar[str]
    columns: ClassVar[tuple[str, ...]]
    count_columns: ClassVar[tuple[str, ...]] = ("Visitors",)

    @abstractmethod
    def _create_log(self, arms: dict[str, list[Any]]) -> Log: ...

    @override
    def parse_value(self, value: Any, name: str) -> GridRows:
        is_grid = isinstance(value, list) and all(
            isinstance(row, list) and len(row) == 1 + len(self.columns) for row in value
        )
        if not (is_grid and _MIN_ARMS <= len(value) <= _MAX_ARMS):
            cells = ", ".join(["name", *self.columns]).lower()
            raise InputError(f"{name} must be {_MIN_ARMS} to {_MAX_ARMS} rows of: {cells}.")
        return tuple(self._parse_row(index, row) for index, row in enumerate(value))

    @override
    def serialize_value(self, value: GridRows) -> list[list[Any]]:
        return [[row.name, *row.values] for row in value]

    def _parse_row(self, index: int, cells: list[Any]) -> GridRow:
        name = " ".join(str(cells[0] or "").split())[:_MAX_NAME_LENGTH] or format_arm_name(index)
        values = zip(cells[1:], self.columns, strict=True)
        return GridRow(name, tuple(self._parse_cell(cell, column, name) for cell, column in values))

    def _parse_cell(self, cell: Any, column: str, arm_name: str) -> float | None:
        if cell is None or not str(cell).strip():
            return None
        name = f"{arm_name}'s {column.lower()}"
        if column in self.count_columns:
            return validate_integer(cell, name, 1 if column == "Visitors" else 0, _MAX_VISITORS)
        return validate_number(cell, name, -_MAX_AMOUNT if column in ("Mean", "Sum") else 0, _MAX_AMOUNT)

    def apply_control(self, rows: GridRows, key: str, value: Any) -> list[list[Any]]:
        """The stored rows after typing into the cell "<key>.<row>.<column>", or pasting a block there."""
        cells = self.serialize_value(rows)
        width = 1 + len(self.columns)
        positions = {
            f"{self.key}.{row}.{column}": (row, column) for row in range(len(rows)) for column in range(width)
        }
        if key not in positions:
            raise InputError(f"The grid has no cell {key!r:.40}.")
        first_row, first_column = positions[key]
        block = _split_block(str(value))
        block_width = max(map(len, block))
        if block_width > width:
            raise InputError(f"The pasted block has {block_width} columns, and this grid has {width}.")
        if block_width == width - 1 and first_column == 0 and all(_is_numeric(row[0]) for row in block):
            first_column = 1  # numbers without names
        first_column = min(first_column, width - block_width)
        if first_row == 0 and len(block) >= _MIN_ARMS and block_width >= width - 1:
            cells = cells[: len(block)]  # a whole table leaves no earlier arm behind
        for index, pasted in enumerate(block, first_row):
            if index == len(cells):
                cells.append([None] * width)
            cells[index][first_column : first_column + len(pasted)] = pasted
        return cells

    def apply_action(self, rows: GridRows, action: str) -> list[list[Any]]:
        """The stored rows after one of `GRID_ACTIONS`."""
        cells = self.serialize_value(rows)
        if action == "remove-arm":
            return cells[: max(_MIN_ARMS, len(rows) - 1)]
        used_names = {row.name for row in rows}
        name = next(name for name in map(format_arm_name, count(len(rows))) if name not in used_names)
        return [*cells, [name, *[None] * len(self.columns)]][:_MAX_ARMS]

    def build_log(self, rows: GridRows) -> Log:
        name, occurrences = Counter(row.name for row in rows).most_common(1)[0]
        if occurrences > 1:
            raise InputError(f"Two arms are called {name}.")
        arms = {row.name: list(row.values) for row in rows if None not in row.values}
        if len(arms) < _MIN_ARMS:
            raise InputError("Fill in the rows of two arms or more.")
        return self._create_log(arms)

    def build_editor(self, rows: GridRows) -> list[Node]:
        entries = []
        for index, row in enumerate(rows):
            entries.append(Entry(f"{self.key}.{index}.0", f"Name of arm {index + 1}", row.name))
            for position, (column, value) in enumerate(zip(self.columns, row.values, strict=True), 1):
                key, label = f"{self.key}.{index}.{position}", f"{column} of {row.name}"
                if column in self.count_columns:
                    entries.append(
                        Entry(key, label, "" if value is None else f"{value:,}", keyboard="numeric")
                    )
                else:
                    entries.append(
                        Entry(key, label, "" if value is None else format_exact(value), keyboard="decimal")
                    )
        buttons = [Button("Add an arm", "add-arm", disabled=len(rows) == _MAX_ARMS)]
        if len(rows) > _MIN_ARMS:
            buttons.append(Button("Remove the last", "remove-arm"))
        return [Grid(["Arm, control first", *self.columns], entries), Controls(buttons)]


def _is_numeric(text: str) -> bool:
    return any(map(str.isdigit, text)) and not any(map(str.isalpha, text))


def _split_block(text: str) -> list[list[str]]:
    """The cells of text that a spreadsheet copied, without any header row. Typed text is one cell."""
    rows = [line.split("\t") for line in text.splitlines() if line.strip()]
    if len(rows) > 1 and not any(map(_is_numeric, rows[0])) and any(map(_is_numeric, rows[1])):
        return rows[1:]
    return rows or [[""]]


class TotalsField(GridField):
    key = "totals"
    columns = count_columns = ("Visitors", "Conversions")

    @override
    def _create_log(self, arms: dict[str, list[Any]]) -> Log:
        for name, (visitors, conversions) in arms.items():
            if conversions > visitors:
                raise InputError(
                    f"{name} cannot have {conversions:,} conversions among {visitors:,} visitors."
                )
        return Log.from_totals(
            {name: (conversions, visitors) for name, (visitors, conversions) in arms.items()}
        )


class SummariesField(GridField):
    key = "summaries"
    columns = ("Visitors", "Mean", "Standard deviation")

    @override
    def _create_log(self, arms: dict[str, list[Any]]) -> Log:
        return Log.from_summaries({name: (visitors, mean, sd) for name, (visitors, mean, sd) in arms.items()})


class SumsField(GridField):
    key = "sums"
    columns = ("Visitors", "Sum", "Sum of squares")

    @override
    def _create_log(self, arms: dict[str, list[Any]]) -> Log:
        summaries = {}
        for name, (visitors, total, squares) in arms.items():
            min_squares = total**2 / visitors
            if squares < min_squares and not math.isclose(squares, min_squares):
                raise InputError(
                    f"{name}'s sum of squares must be at least {min_squares:,.6g}, not {squares:,.6g}."
                )
            variance = max(0, squares - min_squares) / max(1, visitors - 1)
            summaries[name] = (visitors, total / visitors, math.sqrt(variance))
        return Log.from_summaries(summaries)


TOTALS = TotalsField([["A", 5604, 568], ["B", 5601, 636]], help="Rows of a name, visitors and conversions")
SUMMARIES = SummariesField(
    [["A", 4000, 12.1, 14.5], ["B", 4000, 12.9, 15.2]],
    help="Rows of a name, visitors, mean and standard deviation",
)
SUMS = SumsField(
    [["A", 4000, 48400, 1426000], ["B", 4000, 51600, 1590000]],
    help="Rows of a name, visitors, sum and sum of squares",
)
GRIDS = {grid.key: grid for grid in (TOTALS, SUMMARIES, SUMS)}
"""By key, which is both the grid's setting and its value of the setting "source"."""
