"""A table's rows as arrays, with the rows that are kept, left out or unreadable."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from bandits.core.arrays import Bools, Floats, Indices
from bandits.core.errors import InputError
from bandits.core.formatting import format_count
from bandits.logs.io.column import Column
from bandits.logs.io.table import Table
from bandits.logs.io.workbook import UNCALCULATED_ADVICE, UNCALCULATED_FORMULA
from bandits.logs.labels import quote_text
from bandits.logs.schema import LogSchema

_MAX_LISTED_ROWS = 10


class FaultKind(Enum):
    ROW = auto()
    VALUE = auto()
    NOT_BINARY = auto()
    COUNT = auto()
    TOO_MANY_SUCCESSES = auto()
    PROPENSITY = auto()
    TIME = auto()
    DUPLICATE = auto()


@dataclass(frozen=True, eq=False)
class Fault:
    """Rows that cannot be read."""

    kind: FaultKind
    rows: Bools
    description: str
    """What `column` should hold or, without a column, what is wrong with the row."""
    column: Column | None = None


@dataclass(frozen=True, eq=False)
class Rows:
    """Arrays have an entry for each row of the table, kept or not."""

    table: Table
    schema: LogSchema
    names: list[str]
    arm: Indices
    has_arm: Bools
    is_kept: Bools
    reward: Floats
    """In totals, the successes. In summaries, the mean."""
    weight: Floats
    """How many visitors the row stands for."""
    variance: Floats | None = None
    variables: Mapping[str, Floats] = field(default_factory=dict)
    """The values of the metrics' other columns, by name."""
    time: Floats | None = None
    propensity: Floats | None = None
    faults: tuple[Fault, ...] = ()
    left_out: Counter[str] = field(default_factory=Counter)
    notes: tuple[str, ...] = ()

    def leave_out(self, is_left_out: Bools, reason: str) -> Self:
        if not is_left_out.any():
            return self
        is_kept = self.is_kept & ~is_left_out
        lost_count = self.table.count_source_rows(self.is_kept) - self.table.count_source_rows(is_kept)
        return replace(self, is_kept=is_kept, left_out=self.left_out + Counter({reason: lost_count}))

    def add_note(self, note: str) -> Self:
        return replace(self, notes=(*self.notes, note))

    def add_faults(self, *faults: Fault) -> Self:
        return replace(self, faults=(*self.faults, *(fault for fault in faults if fault.rows.any())))

    @property
    def active_faults(self) -> list[Fault]:
        return [fault for fault in self.faults if (fault.rows & self.is_kept).any()]

    @cached_property
    def is_bad(self) -> Bools:
        is_bad = np.zeros(len(self.arm), np.bool_)
        for fault in self.faults:
            is_bad |= fault.rows & self.is_kept
        return is_bad

    @cached_property
    def is_exposure(self) -> Bools:
        """The kept rows that name an arm and stand for some visitors."""
        is_exposure = self.is_kept & self.has_arm
        return is_exposure & (self.weight > 0) if self.schema.is_aggregated else is_exposure

    def select_exposures[T: np.generic](self, array: NDArray[T]) -> NDArray[T]:
        return array if self.is_exposure.all() else array[self.is_exposure]

    def tabulate_visitors(self, groups: Indices) -> Floats:
        """The visitors of each group and arm, shape (groups, arms)."""
        arm_count = len(self.names)
        cells = self.select_exposures(groups * arm_count + self.arm)
        weight = self.select_exposures(self.weight) if self.schema.is_aggregated else None
        counts = np.bincount(cells, weight, (int(groups.max()) + 1) * arm_count)
        return counts.astype(np.float64).reshape(-1, arm_count)

    def describe_bad_rows(self) -> str:
        bad_rows, sentences, previous = np.flatnonzero(self.is_bad), [], None
        for row in bad_rows[:_MAX_LISTED_ROWS].tolist():
            fault = next(fault for fault in self.faults if fault.rows[row])
            sentences.append(self._describe_fault(fault, row, is_repeat=fault is previous))
            previous = fault
        if len(bad_rows) > _MAX_LISTED_ROWS:
            sentences.append(f"And {len(bad_rows) - _MAX_LISTED_ROWS:,} more.")
        return " ".join(sentences)

    def _describe_fault(self, fault: Fault, row: int, *, is_repeat: bool) -> str:
        table, column, line = self.table, fault.column, self.table.describe_row(row)
        if column is None:
            cell_count = 0 if table.cell_counts is None else table.cell_counts[row]
            return f"{line}: {fault.description.format(cell_count=cell_count)}."
        cell = column.get_cell(row)
        cell_description = {"": "nothing", UNCALCULATED_FORMULA: UNCALCULATED_ADVICE}.get(cell) or quote_text(
            cell
        )
        if table.links is not None:
            location = f"{column} of {quote_text(self.names[self.arm[row]])}"
        elif is_repeat:
            return f"{line}: found {cell_description}."
        elif table.is_outcome_row is not None:
            location = f"column {column}"
        else:
            location = f"column {table.columns.index(column) + 1}" + (f" ({column})" if column.title else "")
        return f"{line}, {location}: expected {fault.description}, found {cell_description}."

    def drop_bad_rows(self) -> Self:
        """Leaving rows out could bias the rates, so the schema must allow it."""
        if not self.active_faults:
            return self
        bad_count, description = int(np.count_nonzero(self.is_bad)), self.describe_bad_rows()
        if not self.schema.skip_bad_rows:
            raise InputError(
                f"{format_count(bad_count, 'row')} cannot be read. {description} "
                "Correct the file, or set skip_bad_rows to leave such rows out."
            )
        return self.leave_out(self.is_bad, "that cannot be read").add_note(f"Bad rows: {description}")
