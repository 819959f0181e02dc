"""When the split between the arms changed. Only the arms' counts decide that, never the rewards.

Pooling across a change would credit an arm with the good or bad hours in which it was shown most.
"""

from dataclasses import dataclass
from math import floor, log2

import numpy as np

from bandits.core.arrays import Bools, Floats, Indices
from bandits.stats.distributions import standardise_chi_squared
from bandits.stats.split import compute_chi_squared

_BIN_COUNT = 4096  # A change is located to within one such part of the events.
_MAX_TICK_COUNT = 1 << 20
_MIN_ROWS_FOR_TICKS = 100_000
_MAX_COUNTED_ARMS = 4
_MIN_DAILY_EVENTS_PER_ARM = 20
_MIN_EXPECTED_COUNT = 5  # keeps one event of a rare arm from raising the alarm
_ALARM_Z = 4.5  # A steady split passes it in about one log in ten thousand.
_BEST_CUT_ALLOWANCE = 0.3


def is_split_heterogeneous(counts: Floats) -> bool:
    """Whether the split differs between the rows of a table of events, shape (groups, arms)."""
    counts = counts[counts.any(1)][:, counts.any(0)]
    if min(counts.shape) < 2:
        return False
    expected = np.outer(counts.sum(1), counts.sum(0)) / counts.sum()
    statistic = compute_chi_squared(counts, expected, _MIN_EXPECTED_COUNT)
    return bool(standardise_chi_squared(statistic, (counts.shape[0] - 1) * (counts.shape[1] - 1)) > _ALARM_Z)


def _find_cut(counts: Floats) -> int:
    """The row before which the split changes most, or 0 if it is steady."""
    counts = counts[:, counts.any(0)]
    if min(counts.shape) < 2:
        return 0
    shares, counts_before = counts.sum(0) / counts.sum(), counts.cumsum(0)[:-1]
    events_before = counts_before.sum(1, keepdims=True)
    variances = np.maximum(events_before * (1 - events_before / counts.sum()) * shares, _MIN_EXPECTED_COUNT)
    statistics = ((counts_before - events_before * shares) ** 2 / variances).sum(1)
    if standardise_chi_squared(statistics.max(), counts.shape[1] - 1) > _ALARM_Z + _BEST_CUT_ALLOWANCE:
        return int(statistics.argmax()) + 1
    # A split that oscillates shows in no single cut.
    steps = (-(-len(counts) // part_count) for part_count in (16, 128, 1024))
    coarser = (np.add.reduceat(counts, np.arange(0, len(counts), step)) for step in steps)
    return len(counts) // 2 if any(map(is_split_heterogeneous, coarser)) else 0


def _index_moments(days: Floats) -> tuple[Floats, Indices]:
    """The distinct times in order, and each row's index among them. Long logs are rounded to avoid a sort."""
    first, last = (days.min(), days.max()) if len(days) >= _MIN_ROWS_FOR_TICKS else (np.nan, np.nan)
    if not last - first < _MAX_TICK_COUNT / 64:
        return np.unique(days, return_inverse=True)
    ticks_per_day = 2 ** floor(log2(_MAX_TICK_COUNT / (last - first + 1)))
    ticks = ((days - floor(first)) * ticks_per_day).astype(np.intp)
    is_used = np.bincount(ticks) > 0
    return floor(first) + np.flatnonzero(is_used) / ticks_per_day, (np.cumsum(is_used, dtype=np.intp) - 1)[
        ticks
    ]


@dataclass(frozen=True, eq=False)
class _Bins:
    """The events in order of time, in bins that never span two busy days."""

    row_bins: Indices
    start_times: Floats
    starts_day: Bools
    counts: Floats

    @classmethod
    def from_rows(cls, days: Floats, arms: Indices, weights: Floats, *, has_batches: bool) -> _Bins:
        moments, row_moments = _index_moments(days)
        row_weights = None if weights.strides == (0,) and weights[0] == 1 else weights
        arm_count, events = int(arms.max()) + 1, np.bincount(row_moments, row_weights).astype(np.float64)
        dates = np.floor(np.nan_to_num(moments, nan=np.inf))
        # Batches of totals stay apart. Single events are grouped by the day, unless days are sparse.
        units = np.arange(len(dates)) if has_batches else np.cumsum(np.append(0, dates[1:] != dates[:-1]))
        is_busy = (np.bincount(units, events) >= _MIN_DAILY_EVENTS_PER_ARM * arm_count)[units]
        starts_day: Bools = np.append(False, (np.diff(units) > 0) & (is_busy[1:] | is_busy[:-1]))
        parts = (events.cumsum() - events) * _BIN_COUNT // events.sum()
        starts_bin = starts_day | (np.diff(parts, prepend=-1) > 0)
        row_bins = (np.cumsum(starts_bin, dtype=np.intp) - 1)[row_moments]
        counts = np.bincount(
            row_bins * arm_count + arms, row_weights, np.count_nonzero(starts_bin) * arm_count
        )
        return cls(
            row_bins,
            moments[starts_bin],
            starts_day[starts_bin],
            counts.reshape(-1, arm_count).astype(np.float64),
        )

    def find_changes(self) -> Bools:
        """Whether the split changes at the start of each bin."""
        is_change, spans = np.zeros(len(self.counts), np.bool_), [(0, len(self.counts))]
        while spans:
            first, stop = spans.pop()
            if cut := _find_cut(self.counts[first:stop]):
                is_change[first + cut] = True
                spans += [(first, first + cut), (first + cut, stop)]
        if is_change.any():
            return is_change
        daily_counts = np.add.reduceat(self.counts, np.append(0, np.flatnonzero(self.starts_day)))
        return self.starts_day if is_split_heterogeneous(daily_counts) else is_change


def find_periods(days: Floats, arms: Indices, weights: Floats, *, has_batches: bool = False) -> Indices:
    """Each row's period, from 0 in order of time. A steady split is one period.

    Once the split has changed, each busy day is a period too. With `has_batches`, so is each distinct time.
    """
    bins = _Bins.from_rows(days, arms, weights, has_batches=has_batches)
    if not (is_change := bins.find_changes()).any():
        return np.zeros(len(days), np.intp)
    periods: Indices = np.cumsum(is_change | bins.starts_day, dtype=np.intp)[bins.row_bins]
    return periods


def find_split_changes(days: Floats, arms: Indices, weights: Floats) -> Floats:
    """The times at which the split changed, in batches of totals."""
    bins = _Bins.from_rows(days, arms, weights, has_batches=True)
    return bins.start_times[bins.find_changes()]


def has_steady_row_order(arms: Indices) -> bool:
    """A quick proof, for many rows and few arms, that the split is the same all down a table."""
    if len(arms) < _MIN_ROWS_FOR_TICKS or (arm_count := int(arms.max()) + 1) > _MAX_COUNTED_ARMS:
        return False
    small_arms, starts = arms.astype(np.uint8), np.arange(0, len(arms), len(arms) // _BIN_COUNT)
    counts = [np.add.reduceat(small_arms == arm, starts, dtype=np.int32) for arm in range(arm_count)]
    return not _find_cut(np.stack(counts, 1).astype(np.float64))
