"""Heavy tails. An arm that has missed its rare large amounts looks both worse and less variable."""

from dataclasses import dataclass
from math import log
from typing import Self

import numpy as np

from bandits.core.arrays import Bools, Floats, Indices
from bandits.stats.sufficient import SufficientStatistics, divide_or_zero

MAX_DOMINANT_COUNT = 5
_MIN_VISITORS_FOR_DOMINANCE = 100  # in a smaller sample, five ordinary values may hold half of the variance
_MIN_SPREAD_RATIO = 1.15
_MIN_SCALE_RATIO = 1.5
_SIGNIFICANT_Z = 2.0
_MAXIMUM_SLACK = 1.2  # the maximum of a log-normal sample is rarely this far below its expectation


@dataclass(frozen=True, eq=False)
class TailModel:
    """A log-normal fit to each arm's positive amounts. Arrays have shape (..., arms)."""

    counts: Floats
    centres: Floats
    spreads: Floats
    """The standard deviations of the logarithms, whose means are `centres`."""
    variance_factors: Floats
    """The variance of the fit over the observed variance, and at least 1."""

    @classmethod
    def fit(cls, statistics: SufficientStatistics) -> Self | None:
        totals = statistics.merge_strata(np.zeros(1, np.intp))
        if (logs := totals.log_moments) is None:
            return None
        counts = np.maximum(logs.count, 2)
        centres = divide_or_zero(logs.total, logs.count)
        spreads = np.sqrt(np.maximum(logs.squares - logs.total * centres, 0) / (counts - 1))
        # The spread of the logarithms overstates the upper tail of gamma or bounded amounts. The largest
        # amount bounds it.
        expected_maximum = np.sqrt(2 * np.log(counts)) - 0.55
        spread_bounds = _MAXIMUM_SLACK * np.maximum(logs.maximum - centres, 0) / expected_maximum
        # A sample that makes an arm look worse also understates its spread, so the fit takes an upper bound.
        tail_spreads: Floats = np.minimum(spreads, spread_bounds) * (1 + _SIGNIFICANT_Z / np.sqrt(2 * counts))
        tail_variances = np.minimum(tail_spreads**2, 50)
        shares = divide_or_zero(logs.count, totals.visitor_counts)
        fitted = shares * np.exp(2 * centres + tail_variances) * (np.exp(tail_variances) - shares)
        value_only = [1.0] + [0.0] * (len(totals.offsets) - 1)
        observed = totals.compute_cumulant(value_only, 2) * totals.compute_effective_counts()
        factors = np.maximum(divide_or_zero(fitted, observed), 1)
        return cls(counts[..., 0, :], centres[..., 0, :], spreads[..., 0, :], factors[..., 0, :])

    def find_unequal_tails(self, base: int) -> Bools:
        """Where an arm's log amounts differ from those of `base`. Equal tails cancel in a lift."""
        log_spreads = np.log(self.spreads + 1e-6)
        spread_differs = _find_gaps(log_spreads, 0.5 / (self.counts - 1), base, _MIN_SPREAD_RATIO)
        scale_differs = _find_gaps(self.centres, self.spreads**2 / self.counts, base, _MIN_SCALE_RATIO)
        return spread_differs | scale_differs


def _find_gaps(logs: Floats, variances: Floats, base: int, min_ratio: float) -> Bools:
    """Where a logarithm differs from that of `base` both significantly and by more than `min_ratio`."""
    noise: Floats = _SIGNIFICANT_Z * np.sqrt(variances + variances[..., base, None])
    threshold: Floats = np.maximum(noise, log(min_ratio))
    has_gap: Bools = np.abs(logs - logs[..., base, None]) > threshold
    return has_gap


@dataclass(frozen=True, eq=False)
class DominantRows:
    """A few visitors who account for most of a metric's variance."""

    indices: Indices
    variance_share: float


def find_dominant_rows(residuals: Floats) -> DominantRows | None:
    """The up to `MAX_DOMINANT_COUNT` extreme visitors, if they hold over half of the squared `residuals`."""
    squares = residuals * residuals
    total = float(squares.sum())
    if len(squares) < _MIN_VISITORS_FOR_DOMINANCE or total == 0:
        return None
    largest = np.argpartition(squares, -MAX_DOMINANT_COUNT)[-MAX_DOMINANT_COUNT:]
    largest = largest[squares[largest] > 0.02 * total]
    share = float(squares[largest].sum()) / total
    return DominantRows(largest, share) if share > 0.5 else None


def compute_cap(values: Floats, counts: Floats | None, quantile: float) -> float:
    """The `quantile` of the values that are not 0, over all arms. Infinite if all are 0."""
    is_nonzero = values != 0
    if not is_nonzero.any():
        return np.inf
    if counts is None:
        return float(np.quantile(values[is_nonzero], quantile))
    return float(np.quantile(values[is_nonzero], quantile, method="inverted_cdf", weights=counts[is_nonzero]))
