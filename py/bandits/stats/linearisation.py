"""The delta method, which turns every metric into a mean (Deng, Knoblich and Lu 2018).

A ratio of sums y / x becomes the mean of (y - ratio * x) / mean(x). A covariate c subtracts
theta * (c - mean(c)), with theta fitted on all arms together (CUPED: Deng, Xu, Kohavi and Walker 2013).
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bandits.core.arrays import Floats, Indices
from bandits.stats.fit import Fit
from bandits.stats.sufficient import SufficientStatistics, divide_or_zero

_MIN_TEXTBOOK_COUNT = 100  # from here on, Bessel's correction changes a rate's variance by under 1%


@dataclass(frozen=True, eq=False)
class LinearMetric:
    means: Floats
    """Each arm's estimate of the metric, shape (..., arms)."""
    gradient: list[Floats]
    """Its derivative by the mean of each variable, each of shape (..., 1, arms)."""
    centre: Floats
    """The dot product of `gradient` and each arm's variable means."""

    def compute_cell_means(self, statistics: SufficientStatistics) -> Floats:
        """The metric in each cell, to first order."""
        return self.means[..., None, :] + _dot(self.gradient, statistics.compute_means()) - self.centre

    def compute_residuals(
        self, variables: Sequence[Floats], offsets: Sequence[float], arm: Indices
    ) -> Floats:
        """Each visitor's contribution to the error of its arm's estimate, for one test."""
        residuals: Floats = -self.centre[0, arm]
        for slopes, values, offset in zip(self.gradient, variables, offsets, strict=True):
            residuals += slopes[0, arm] * (values - offset)
        return residuals


@dataclass(frozen=True, eq=False)
class CellEstimates:
    """Each array has shape (..., periods, arms). Variances and cumulants are those of the cell's mean."""

    counts: Floats
    variances: Floats
    third_cumulants: Floats
    nonzero_shares: Floats


def linearise_metric(statistics: SufficientStatistics, fit: Fit) -> LinearMetric:
    """`statistics` has a stratum for each period of `fit`."""
    centred = [fit.compute_means(means)[..., None, :] for means in statistics.compute_means()]
    means, gradient = _evaluate_metric(statistics, centred)
    if statistics.has_covariate:
        pooled = statistics.merge_all()
        slope = _fit_covariate_slope(pooled)
        means = means - slope * (centred[-1] - pooled.compute_means()[-1])
        gradient.append(-slope * np.ones(means.shape))
    # An arm without an estimate must not spread NaN to the lifts between other arms.
    gradient = [np.nan_to_num(slope) for slope in gradient]
    return LinearMetric(means[..., 0, :], gradient, np.nan_to_num(_dot(gradient, centred)))


def estimate_cells(statistics: SufficientStatistics, metric: LinearMetric) -> CellEstimates:
    counts = statistics.compute_effective_counts()
    plug_in = np.maximum(statistics.compute_cumulant(metric.gradient, 2), 0)
    variances = plug_in
    if not (statistics.is_rate and counts.shape[-2] == 1):
        cell_means = np.nan_to_num(metric.compute_cell_means(statistics))
        variances = _correct_variances(plug_in, counts, cell_means)
    if statistics.is_rate:
        variances = np.where(counts >= _MIN_TEXTBOOK_COUNT, plug_in, variances)
        third_cumulants = np.zeros(counts.shape)  # the score interval allows for a rate's skew
    else:
        third_cumulants = statistics.compute_cumulant(metric.gradient, 3)
    nonzero_shares = divide_or_zero(statistics.nonzero_sums, statistics.weight_sums)
    return CellEstimates(counts, variances, third_cumulants, nonzero_shares)


def _dot(gradient: Sequence[Floats], means: Sequence[Floats]) -> Floats:
    return np.asarray(sum(slope * mean for slope, mean in zip(gradient, means, strict=True)))


def _evaluate_metric(
    statistics: SufficientStatistics, centred: Sequence[Floats]
) -> tuple[Floats, list[Floats]]:
    """The metric before any covariate, and its gradient."""
    values = centred[0] + statistics.offsets[0]
    if not statistics.has_denominator:
        return values, [np.ones(values.shape)]
    denominators = centred[1] + statistics.offsets[1]
    denominators = np.where(denominators > 1e-12 * statistics.offsets[1], denominators, np.nan)
    ratios = values / denominators
    return ratios, [1 / denominators, -ratios / denominators]


def _fit_covariate_slope(pooled: SufficientStatistics) -> Floats:
    """cov(metric, covariate) / var(covariate), with the covariance by the polarisation identity."""
    _, gradient = _evaluate_metric(pooled, pooled.compute_means())
    covariate_variance = pooled.compute_cumulant([0.0] * len(gradient) + [1.0], 2)
    covariate_variance = np.maximum(covariate_variance, 0)
    # Scaling the covariate to the metric's variance keeps either from rounding the other away.
    metric_variance = np.maximum(pooled.compute_cumulant([*gradient, 0.0], 2), 0)
    scale = np.sqrt(divide_or_zero(metric_variance, covariate_variance))
    variance_of_sum = pooled.compute_cumulant([*gradient, scale], 2)
    variance_of_difference = pooled.compute_cumulant([*gradient, -scale], 2)
    return divide_or_zero(variance_of_sum - variance_of_difference, 4 * scale * covariate_variance)


def _correct_variances(plug_in: Floats, counts: Floats, means: Floats) -> Floats:
    """Apply Bessel's correction. A cell with a single visitor takes the variance of its whole period."""
    period_counts = np.maximum(counts.sum(-1, keepdims=True), 1)
    deviations = means - (counts * means).sum(-1, keepdims=True) / period_counts
    sum_of_squares = (counts * (counts * plug_in + deviations**2)).sum(-1, keepdims=True)
    period_variances = sum_of_squares / np.maximum(period_counts - 1, 1)
    corrected = np.where(counts > 1.5, plug_in * counts / np.maximum(counts - 1, 0.5), period_variances)
    return np.where(counts > 0, corrected, 0.0)
