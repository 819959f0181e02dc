"""A visitor in several rows counts once, in the arm and at the time of their first exposure."""

from dataclasses import dataclass, replace

import numpy as np

from bandits.core.arrays import Bools, Floats, Indices
from bandits.core.errors import InputError
from bandits.core.formatting import format_count
from bandits.logs.builder.rows import Fault, FaultKind, Rows
from bandits.logs.io.column import Column
from bandits.logs.io.encoding import combine_codes, count_distinct
from bandits.logs.schema import TimeFormat


@dataclass(frozen=True, eq=False)
class Visitors:
    codes: Indices
    """Each row's visitor."""
    first_rows: Indices
    """Each visitor's first exposure, or −1 if they have none."""

    @classmethod
    def from_rows(cls, rows: Rows, ids: Column) -> Visitors:
        """A row without an id is a visitor of its own."""
        codes = ids.id_codes
        if ids.is_null.any():
            codes = np.where(ids.is_null, codes.max() + np.cumsum(ids.is_null, dtype=np.intp), codes)
        if rows.schema.test_column is not None:
            codes = combine_codes(codes, rows.table.find_column(rows.schema.test_column).labels.codes)
        visitor_count, candidates = int(codes.max()) + 1, np.flatnonzero(rows.is_exposure)
        is_newest_first = False
        if rows.time is not None and len(candidates):
            time = np.nan_to_num(rows.time[candidates], nan=np.inf)
            is_newest_first = time[0] > time[-1] and bool((time[1:] <= time[:-1]).all())
            first_times = np.full(visitor_count, np.inf)
            np.minimum.at(first_times, codes[candidates], time)
            candidates = candidates[time == first_times[codes[candidates]]]
        # The order of the file breaks ties.
        if is_newest_first:
            first_rows = np.full(visitor_count, -1, np.intp)
            np.maximum.at(first_rows, codes[candidates], candidates)
        else:
            first_rows = np.full(visitor_count, len(codes), np.intp)
            np.minimum.at(first_rows, codes[candidates], candidates)
            first_rows[first_rows == len(codes)] = -1
        return cls(codes, first_rows)

    @property
    def first_row_of_each_row(self) -> Indices:
        return self.first_rows[self.codes]

    def find_crossover_rows(self, rows: Rows) -> Bools:
        """The exposures to another arm than the visitor's first."""
        is_other_arm: Bools = rows.arm != rows.arm[self.first_row_of_each_row]
        return rows.is_exposure & is_other_arm

    def sum_values(self, values: Floats, is_counted: Bools) -> Floats:
        """Each visitor's sum over their counted rows."""
        counted = values if is_counted.all() else np.where(is_counted, values, 0.0)
        return np.bincount(self.codes, counted, len(self.first_rows)).astype(np.float64, copy=False)


def find_visitors(rows: Rows) -> Visitors | None:
    """None if each row is its own visitor."""
    if rows.schema.user_column is None:
        return None
    ids = rows.table.find_column(rows.schema.user_column)
    return (
        None if ids.is_unique and not (rows.is_kept & ~rows.has_arm).any() else Visitors.from_rows(rows, ids)
    )


def mark_unordered_crossovers(rows: Rows, visitors: Visitors) -> Rows:
    """In a file that is sorted by arm, its order would give every tie to the first arm."""
    arms = rows.select_exposures(rows.arm)
    if not len(arms) or 1 + np.count_nonzero(arms[1:] != arms[:-1]) > count_distinct(arms):
        return rows
    is_tied = visitors.find_crossover_rows(rows)
    if rows.time is not None:
        is_tied &= ~(rows.time > rows.time[visitors.first_row_of_each_row])
    description = "this visitor saw several arms, and nothing shows which came first"
    return rows.add_faults(
        Fault(FaultKind.ROW, np.isin(visitors.codes, visitors.codes[is_tied]), description)
    )


def keep_outcomes_after_exposure(rows: Rows, visitors: Visitors | None) -> Rows:
    """Leave out the rows before a visitor's first exposure, and any beyond the conversion window."""
    time, window = rows.time, rows.schema.conversion_window
    first_time = time
    if visitors is not None:
        first_rows = visitors.first_row_of_each_row
        rows = rows.leave_out(first_rows < 0, "of visitors with no arm of the test")
        if time is not None:
            first_time = time[first_rows]
            # An outcome with only a date may lie anywhere in that day.
            has_only_dates = not (time[~rows.has_arm] % 1 > 0).any()
            is_early = time < (np.floor(first_time) if has_only_dates else first_time)
            rows = rows.leave_out(is_early & ~rows.has_arm, "from before the visitor saw an arm")
    if window is None:
        return rows
    if (
        time is None
        or first_time is None
        or rows.schema.time_format not in (TimeFormat.DATES, TimeFormat.NUMBERS)
    ):
        raise InputError(
            f"A conversion_window of {window:g} needs a time_column with dates.", "conversion_window"
        )
    if rows.schema.join_column is not None and rows.schema.join_time_column is None:
        raise InputError(f"A conversion_window of {window:g} needs a join_time_column.", "conversion_window")
    is_open = ~(first_time + window <= np.fmax.reduce(time))
    rows = rows.leave_out(is_open, f"of visitors whose window of {window:g} days is still open")
    if not rows.is_kept.any():
        raise InputError(
            f"No visitor's conversion_window of {window:g} days has closed yet.", "conversion_window"
        )
    return rows.leave_out(time > first_time + window, f"over {window:g} days after the first exposure")


def describe_merge(rows: Rows, visitors: Visitors, visitor_count: int) -> Rows:
    row_count = int(np.count_nonzero(rows.is_kept))
    notes = []
    if row_count > visitor_count:
        rule = "converted if any of their rows did" if rows.schema.binary else "with their values summed"
        notes.append(
            f"The {row_count:,} rows belong to {visitor_count:,} visitors. Each counts once, {rule}."
        )
    crossover_count = count_distinct(visitors.codes[visitors.find_crossover_rows(rows)])
    notes += describe_crossovers(crossover_count, has_times=rows.time is not None)
    return replace(rows, notes=(*rows.notes, *notes))


def describe_crossovers(visitor_count: int, *, has_times: bool) -> list[str]:
    if not visitor_count:
        return []
    first_arm = "their first arm" if has_times else "their first arm in the file"
    return [f"{format_count(visitor_count, 'visitor')} saw more than one arm. Each counts for {first_arm}."]
