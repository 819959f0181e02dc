"""Means over simulated runs, with their standard errors."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from math import isnan, nan

import numpy as np
from numpy.typing import ArrayLike

from bandits.core.arrays import Counts, Floats
from bandits.stats.distributions import compute_critical_value, compute_wilson_bounds

NORMAL_975 = 1.959963984540054
"""How many standard errors a 95% interval reaches on each side, given many runs."""

_MIN_IDENTICAL_RUNS = 6  # the fewest for which a two-sided sign test reaches 5%
_ROUNDING_ERROR = 1e-9


def round_significant(value: float) -> float:
    """Drop the last bits of a sum, which vary by platform and must never order two equal values."""
    return float(f"{value:.11g}")


@cache
def compute_t_multiplier(runs: int) -> float:
    """How many standard errors a 95% interval reaches on each side (Student's t). NaN for one run."""
    return compute_critical_value(0.05, runs - 1) if runs > 1 else nan


@dataclass(frozen=True)
class Estimate[Value: (float, Floats)]:
    """A mean over runs with its standard error: one number, or an array with one for each checkpoint.

    One run has no error, so `se`, `low` and `high` are then NaN.
    """

    mean: Value
    se: Value
    runs: int

    @property
    def margin(self) -> Value:
        """Half the width of the 95% interval."""
        return compute_t_multiplier(self.runs) * self.se

    @property
    def low(self) -> Value:
        return self.mean - self.margin

    @property
    def high(self) -> Value:
        return self.mean + self.margin

    def at(self: Estimate[Floats], index: int) -> Estimate[float]:
        """The estimate at one position of the arrays."""
        return Estimate(float(self.mean[index]), float(self.se[index]), self.runs)

    def named(self: Estimate[float], name: str) -> dict[str, float | None]:
        """The mean as `name` and its error as `name_se`, for a row of CSV or JSON. NaN becomes None."""
        pair = {name: self.mean, f"{name}_se": self.se}
        return {key: None if isnan(value) else value for key, value in pair.items()}

    @property
    def clear(self) -> bool:
        """Whether the 95% interval leaves out 0, by more than rounding could.

        A few runs that agree exactly give an interval of no width, which is no evidence.
        """
        if self.runs < _MIN_IDENTICAL_RUNS and np.any(self.se < _ROUNDING_ERROR):
            return False
        return bool(np.all(np.abs(self.mean) > self.margin + _ROUNDING_ERROR))


def estimate_means(values: Floats | Counts) -> Estimate[Floats]:
    """The mean of each row of an array of shape (checkpoints, runs)."""
    runs = values.shape[1]
    mean = np.add.reduce(values, 1, dtype=np.float64) / runs
    deviations = values - mean[:, None]
    squares = np.einsum("cr,cr->c", deviations, deviations)
    return Estimate(mean, np.sqrt(squares / (runs * (runs - 1) or nan)), runs)


def estimate_mean(values: Floats | Counts) -> Estimate[float]:
    """The mean of one value for each run.

    >>> estimate_mean(np.array([1.0, 3.0]))
    Estimate(mean=2.0, se=1.0, runs=2)
    """
    return estimate_means(values[None]).at(0)


@dataclass(frozen=True)
class Share:
    """A count of runs out of `runs`. Its 95% interval is Wilson's, which has a width even at 0 or all."""

    count: int
    runs: int

    @property
    def fraction(self) -> float:
        return self.count / self.runs

    @property
    def interval(self) -> tuple[float, float]:
        low, high = compute_wilson_bounds(self.fraction, self.runs, NORMAL_975)
        return float(low), float(high)

    def __str__(self) -> str:
        return f"{self.count:,} of {self.runs:,}"


def estimate_paired_difference(first: Floats, second: Floats) -> Estimate[float]:
    """The first sample minus the second, run by run, over the runs that both have."""
    runs = min(len(first), len(second))
    return estimate_mean(first[:runs] - second[:runs])


def rank_by_mean(samples: Sequence[Floats]) -> list[int]:
    """The samples' indices, from the lowest mean to the highest. Rounding never orders equal ones."""
    return sorted(
        range(len(samples)), key=lambda index: round_significant(estimate_mean(samples[index]).mean)
    )


def find_lowest_means(samples: Sequence[Floats]) -> list[int]:
    """The index of the sample with the lowest mean, then of any that do not differ from it significantly."""
    best, *rest = rank_by_mean(samples)
    return [
        best,
        *(other for other in rest if not estimate_paired_difference(samples[other], samples[best]).clear),
    ]


def compute_shared_histograms(samples: Sequence[ArrayLike], bins: int) -> tuple[Floats, list[Counts]]:
    """The edges of bins that fit all the samples, and each sample's counts."""
    rounded = [np.round(np.asarray(sample), 9) for sample in samples]
    edges = np.histogram_bin_edges(np.concatenate(rounded), bins)
    return edges, [np.histogram(sample, edges)[0] for sample in rounded]
