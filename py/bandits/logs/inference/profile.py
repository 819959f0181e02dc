"""What the sample of a column shows about its content."""

import re
from dataclasses import dataclass
from functools import cached_property
from math import isnan

import numpy as np

from bandits.core.arrays import Bools, Floats, Indices
from bandits.logs.builder.totals import MIN_GROUP_SIZE
from bandits.logs.io.column import Column
from bandits.logs.io.encoding import count_distinct
from bandits.logs.io.numbers import NULL_MARKERS, parse_count, parse_number
from bandits.logs.io.table import Table, cache_on_table
from bandits.logs.io.times import parse_time
from bandits.logs.names import Hint, has_hint

_MAJORITY = 0.8  # This share of a column's cells decides its type. The rest are bad cells.
_PROBE_SIZE = 100
_MAX_UNIX_SPAN_DAYS = 2_000


@dataclass(frozen=True, eq=False)
class Profile:
    column: Column
    """The column of the table's sample."""
    reference: str | int
    """What to give as an option for it."""

    @property
    def name(self) -> str:
        return self.column.name

    def __str__(self) -> str:
        return str(self.column)

    def describe(self) -> str:
        return self.column.describe()

    def has_hint(self, *hints: Hint) -> bool:
        return has_hint(self.column.title, *hints)

    def has_value_hint(self, *hints: Hint) -> bool:
        return any(has_hint(value, *hints) for value in self.probe[:10])

    def has_label(self, *labels: str) -> bool:
        return bool(self.column.match_values(labels).any())

    @property
    def codes(self) -> Indices:
        return self.column.id_codes

    @cached_property
    def probe(self) -> list[str]:
        """Some of the distinct cells that are not null, from all over the sample."""
        rows = np.flatnonzero(~self.column.is_null)
        values = self.column.select_rows(rows[:: len(rows) // _PROBE_SIZE | 1]).values
        return [value for value in values if value.casefold() not in NULL_MARKERS]

    @cached_property
    def filled_count(self) -> int:
        return int(np.count_nonzero(~self.column.is_null))

    @cached_property
    def distinct_count(self) -> int:
        return count_distinct(self.codes[~self.column.is_null])

    @cached_property
    def numbers(self) -> Floats:
        """With `1,234` read as thousands, until the decimal mark is settled."""
        if not any(not isnan(parse_number(cell)) or not isnan(parse_count(cell)) for cell in self.probe):
            return np.full(self.column.row_count, np.nan)
        numbers = self.column.parse_numbers()
        for mark in ".," if (np.isnan(numbers) & ~self.column.is_null).any() else ():
            numbers = np.where(np.isnan(numbers), self.column.parse_numbers(mark), numbers)
        return numbers

    @property
    def counts(self) -> Floats:
        return self.column.counts if self.is_numeric or self.filled_count < _PROBE_SIZE else self.numbers

    @cached_property
    def maximum(self) -> float:
        return float(np.fmax.reduce(self.numbers))

    def is_mostly(self, fits: Bools) -> bool:
        fitting_count = int(np.count_nonzero(fits & ~self.column.is_null))
        is_named = self.has_hint(Hint.SIZE, Hint.REWARD)
        is_all_but_one = fitting_count + 1 == self.filled_count and (fitting_count > 1 or is_named)
        return fitting_count > 0 and (fitting_count >= _MAJORITY * self.filled_count or is_all_but_one)

    def is_at_most(self, other: Profile) -> bool:
        """Whether it could count the successes among the other's visitors."""
        return self.is_mostly(~((self.counts if self.is_whole else self.numbers) > other.counts))

    @property
    def is_sparse(self) -> bool:
        return self.filled_count < _MAJORITY * self.column.row_count

    @property
    def has_repeats(self) -> bool:
        return 2 * self.distinct_count <= self.filled_count

    @cached_property
    def is_numeric(self) -> bool:
        return self.is_mostly(~np.isnan(self.numbers))

    @property
    def is_label(self) -> bool:
        return not (self.is_numeric or self.is_time)

    @cached_property
    def is_whole(self) -> bool:
        return self.is_numeric and self.is_mostly(~np.isnan(self.counts))

    @cached_property
    def median_count(self) -> float:
        return float(np.nanmedian(self.counts)) if self.is_whole else 0.0

    @property
    def is_large_count(self) -> bool:
        """Whether it could count the visitors in totals."""
        return self.median_count >= MIN_GROUP_SIZE

    @cached_property
    def is_binary(self) -> bool:
        return self.is_whole and bool(np.nanmax(self.counts) <= 1) and not (self.numbers % 1 > 0).any()

    @cached_property
    def is_rate(self) -> bool:
        is_named = self.has_hint(Hint.RATE) and not (self.is_whole and self.maximum > 100)
        return is_named or "%" in self.column.title + "".join(self.probe[:3])

    @cached_property
    def _probed_days(self) -> Floats:
        if not self.column.is_text and not self.column.is_datetime and not self.maximum >= 2e7:
            return np.full(1, np.nan)
        days = np.array([parse_time(cell) for cell in self.probe])
        return np.array(
            [
                parse_time(cell, True) if isnan(day) else day
                for cell, day in zip(self.probe, days, strict=True)
            ]
        )

    @cached_property
    def is_time(self) -> bool:
        """Dates or times of day. Long numbers are Unix times only if they lie within a few years."""
        days = self._probed_days
        if np.count_nonzero(~np.isnan(days)) < max(1, min(_MAJORITY * len(days), len(days) - 2)):
            return False
        if self.has_hint(Hint.TIME) or not self.is_numeric:
            return True
        is_shared = self.distinct_count > 1 and (self.filled_count > 50 or self.has_repeats)
        is_short = np.nanmax(days) - np.nanmin(days) < _MAX_UNIX_SPAN_DAYS
        return bool(is_shared and is_short) and not self.has_hint(Hint.USER, Hint.SIZE)

    @property
    def is_date(self) -> bool:
        return self.is_time and bool(np.nanmax(self._probed_days) >= 1)

    @property
    def has_clock(self) -> bool:
        return self.is_time and bool(np.nanmax(self._probed_days % 1) > 0)

    @cached_property
    def is_unparsed_time(self) -> bool:
        """Cells with a year and a time of day, in a format that is not known."""
        return (
            bool(self.probe)
            and not self.is_time
            and all(re.search(r"\d[:h]\d\d", cell) and re.search(r"\b20\d\d", cell) for cell in self.probe)
        )

    @property
    def is_evidence(self) -> bool:
        """Filled only where something happened, as with the time of a click or an order's code."""
        has_codes = self.distinct_count >= 5 and not (self.is_numeric or self.has_repeats)
        # Amounts with an unknown unit must not become 0 or 1.
        has_amounts = any(re.search(r"\d[.,]\d\d\D*$", cell) for cell in self.probe)
        return self.is_sparse and (self.is_time or (has_codes and not has_amounts))

    @cached_property
    def is_counter(self) -> bool:
        """Numbers such as 1, 2, 3 for rows, visitors or days, which measure nothing."""
        if not self.is_whole or self.distinct_count < 3:
            return False
        numbers = self.counts[~np.isnan(self.counts)]
        is_dense, is_ordered = np.ptp(numbers) < 1.1 * self.distinct_count, is_monotonic(numbers)
        has_many_values = self.distinct_count >= 20 and 5 * self.distinct_count >= self.filled_count
        is_unique = self.distinct_count == self.filled_count > 100
        is_id = is_unique and numbers.min() > 0 and np.ptp(numbers) < 10 * self.filled_count
        return bool(is_id or (has_many_values and (is_ordered or is_dense)) or (is_dense and is_ordered))


def is_monotonic(values: Floats) -> bool:
    return not ((values[1:] > values[:-1]).any() and (values[1:] < values[:-1]).any())


@cache_on_table
def profile_columns(table: Table) -> list[Profile]:
    return [Profile(column, table.get_reference(column)) for column in table.sample.columns]


@cache_on_table
def find_measures(table: Table) -> list[Profile]:
    """The columns of numbers that could be outcomes or counts."""

    def is_measure(profile: Profile) -> bool:
        if not profile.is_numeric or (table.has_header and not profile.column.title):
            return False
        if profile.has_hint(Hint.REWARD, Hint.SIZE):
            return True
        return not (profile.has_hint(Hint.USER, Hint.TIME) or profile.is_time or profile.is_counter)

    return list(filter(is_measure, profile_columns(table)))
