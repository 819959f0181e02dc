"""When each stratum was observed."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from bandits.core.arrays import Floats, Indices


def find_run_starts(labels: Indices | Floats) -> Indices:
    """The index at which each run of equal `labels` begins."""
    return np.flatnonzero(np.append(True, labels[1:] != labels[:-1]))


@dataclass(frozen=True, eq=False)
class Timeline:
    """Labels for strata that are in order of time. Each array has shape (strata,)."""

    period: Indices
    """Within one period, the split between the arms is steady."""
    day: Floats | None = None
    """The day on which each stratum ends, if known. The lift may vary between days."""
    has_dates: bool = True
    """Whether `day` counts calendar days. If not, it numbers batches of unknown duration."""
    first_day: float | None = None
    """The test's first day, if the first stratum covers several days."""

    @classmethod
    def from_days(cls, day_count: int, *, is_steady: bool = True) -> Self:
        """One stratum a day. Unless the split `is_steady`, each day is a period."""
        days = np.arange(day_count, dtype=np.intp)
        return cls(np.zeros_like(days) if is_steady else days, days.astype(np.float64))

    @classmethod
    def undated(cls, period_count: int = 1) -> Self:
        """One stratum for each period."""
        return cls(np.arange(period_count, dtype=np.intp))

    def select_strata(self, strata: slice) -> Self:
        return replace(self, period=self.period[strata], day=None if self.day is None else self.day[strata])
