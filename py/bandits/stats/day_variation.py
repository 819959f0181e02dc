"""A lift that varies by day: a few days are then a small sample, however many visitors they hold."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from bandits.core.arrays import Floats, Indices
from bandits.stats.distributions import standardise_chi_squared
from bandits.stats.sufficient import divide_or_zero

MIN_DAY_COUNT = 7
"""Fewer days cannot show how much the lift varies between days."""

# The allowance fades in over one unit of Cochran's Q as a normal score, from these values. Applying it
# whenever Q is above its mean would cost a clean test a tenth of its precision. A split that changed
# concentrates the information in fewer days, where Q detects less, so the allowance starts earlier.
_STEADY_THRESHOLD, _CHANGED_SPLIT_THRESHOLD = 1.0, -0.25


@dataclass(frozen=True, eq=False)
class DayVariation:
    """Each array has shape (..., arms), for each arm's lift over one base arm."""

    variance: Floats
    """What the variation between days adds to the variance of the lift."""
    evidence: Floats
    """From 0, if the daily lifts differ only by chance, to 1."""
    score: Floats
    """Cochran's Q as a normal score."""
    day_count: Floats
    """The days on which both arms ran."""
    day_span: Floats
    """The calendar days that the newer arm covers. Infinite without dates."""

    @classmethod
    def from_span(cls, day_span: Floats) -> Self:
        """For data without daily lifts."""
        zeros = np.zeros(day_span.shape)
        return cls(zeros, zeros, zeros, zeros, day_span)

    def project(self, growth: Floats) -> Self:
        """After the test has run `growth` times as long."""
        return replace(
            self,
            variance=self.variance / growth,
            day_count=self.day_count * growth,
            day_span=self.day_span * growth,
        )


@dataclass(frozen=True, eq=False)
class DailyCells:
    """Arrays have shape (..., strata, arms). A day is the run of strata from an index in `day_starts`."""

    means: Floats
    variances: Floats
    day_starts: Indices
    is_steady: bool


def estimate_day_variation(
    cells: DailyCells, base: int, lift_variance: Floats, day_span: Floats
) -> DayVariation:
    """DerSimonian and Laird's random-effects variance. With equal days, Cochran's Q / (days - 1)."""
    precisions = divide_or_zero(1.0, cells.variances + cells.variances[..., base, None])
    weighted_lifts = precisions * (cells.means - cells.means[..., base, None])
    if len(cells.day_starts) < precisions.shape[-2]:
        precisions = np.add.reduceat(precisions, cells.day_starts, -2)
        weighted_lifts = np.add.reduceat(weighted_lifts, cells.day_starts, -2)
    total_precision = precisions.sum(-2)
    mean_lift = divide_or_zero(weighted_lifts.sum(-2), total_precision)
    residuals = weighted_lifts - precisions * mean_lift[..., None, :]
    cochran_q = divide_or_zero(residuals * residuals, precisions).sum(-2)

    day_count = np.count_nonzero(precisions, -2).astype(np.float64)
    degrees = np.maximum(day_count - 1, 1)
    score = np.where(day_count > 1, standardise_chi_squared(cochran_q, degrees), -np.inf)
    concentration = divide_or_zero((precisions * precisions).sum(-2), total_precision**2)
    threshold = _STEADY_THRESHOLD if cells.is_steady else _CHANGED_SPLIT_THRESHOLD
    evidence = np.clip(score - threshold, 0, 1)
    excess = np.maximum(cochran_q - degrees, 0) * concentration / np.maximum(1 - concentration, 1e-9)
    relative_variance = evidence * excess

    # An arm that is compared only through others takes the largest allowance of the base's direct pairs.
    is_indirect = day_count == 0
    relative_variance = np.where(is_indirect, relative_variance.max(-1, keepdims=True), relative_variance)
    evidence = np.where(is_indirect, evidence.max(-1, keepdims=True), evidence)
    return DayVariation(relative_variance * lift_variance, evidence, score, day_count, day_span)
