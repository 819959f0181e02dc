"""The weighted least-squares fit mean = arm + period, which keeps a changing split from biasing a lift.

All lifts come from one fit, so they agree with each other, and arms that never ran together are compared
through arms that did. Cell arrays have shape (..., periods, arms), and results (..., arms).
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from bandits.core.arrays import Bools, Floats, Indices
from bandits.stats.sufficient import divide_or_zero

_MIN_COEFFICIENT = 1e-12  # smaller ones are rounding errors


@dataclass(frozen=True, eq=False)
class ContrastCoefficients:
    """For each arm's lift over a base arm: the coefficients of the two arms' cell means in each period."""

    own: Floats
    base: Floats
    is_estimable: Bools


class Fit(Protocol):
    def compute_means(self, cell_means: Floats) -> Floats:
        """Each arm's mean, adjusted to one mix of periods. NaN for an arm without visitors."""

    def compute_coefficients(self, base: int) -> ContrastCoefficients: ...

    def compute_covariance(self, cell_variances: Floats) -> Floats | None:
        """Of the arm effects, shape (..., arms, arms). None if a lift depends on its two arms alone."""


def build_fit(counts: Floats, *, stabilise_variance: bool) -> Fit:
    """Weight each cell by its count, which is the most precise.

    With `stabilise_variance`, weight it by the square root. For two arms a period then has the weight
    1 / sqrt(1/n + 1/n'), which keeps one planned look valid when the split followed the data
    (Hadad et al. 2021).
    """
    if counts.shape[-2] == 1:
        return _SinglePeriodFit(counts)
    if not stabilise_variance:
        return _PeriodFit(counts)
    roots = np.sqrt(counts)
    scale = divide_or_zero(roots.sum(-1, keepdims=True), np.sqrt(counts.sum(-1, keepdims=True)))
    return _PeriodFit(roots * scale)


class _SinglePeriodFit:
    """With one period the fit is the cell means, and needs no arms × arms matrix."""

    def __init__(self, counts: Floats) -> None:
        self._has_visitors = counts[..., 0, :] > 0

    def compute_means(self, cell_means: Floats) -> Floats:
        return np.where(self._has_visitors, cell_means[..., 0, :], np.nan)

    def compute_coefficients(self, base: int) -> ContrastCoefficients:
        ones = np.ones(self._has_visitors.shape)[..., None, :]
        return ContrastCoefficients(ones, -ones, self._has_visitors & self._has_visitors[..., base, None])

    def compute_covariance(self, cell_variances: Floats) -> None:
        return None


class _PeriodFit:
    def __init__(self, weights: Floats) -> None:
        self._weights = weights
        self._shares = divide_or_zero(weights, weights.sum(-1, keepdims=True))
        self._components = _label_components(weights > 0)
        # Eliminating the period effects leaves a graph Laplacian. Anchoring one arm in each connected
        # component makes it invertible, and changes no difference within a component.
        arm_weights = weights.sum(-2)
        is_anchor = self._components == np.arange(weights.shape[-1])
        anchors = np.where(is_anchor, np.maximum(arm_weights, 1), 0)
        self._inverse = np.linalg.inv(_to_diagonal(arm_weights + anchors) - weights.mT @ self._shares)
        self._period_inverse = self._shares @ self._inverse

    def compute_means(self, cell_means: Floats) -> Floats:
        weights, shares = self._weights, self._shares
        period_means = (shares * cell_means).sum(-1, keepdims=True)
        effects = np.matvec(self._inverse, (weights * (cell_means - period_means)).sum(-2))
        period_effects = period_means - (shares * effects[..., None, :]).sum(-1, keepdims=True)
        # The common level averages each component's periods by their information about the lifts.
        information = weights * (1 - shares + _MIN_COEFFICIENT)
        is_connected = (self._components[..., None] == self._components[..., None, :]).astype(np.float64)
        level_sums = np.matvec(is_connected, (information * period_effects).sum(-2))
        levels = divide_or_zero(level_sums, np.matvec(is_connected, information.sum(-2)))
        means: Floats = np.where(weights.any(-2), levels + effects, np.nan)
        return means

    def compute_coefficients(self, base: int) -> ContrastCoefficients:
        inverse, weights = self._inverse, self._weights
        diagonal, with_base = np.diagonal(inverse, 0, -2, -1)[..., None, :], inverse[..., None, base, :]
        period_terms = self._period_inverse - self._period_inverse[..., base, None]
        own = weights * (diagonal - with_base - period_terms)
        other = weights[..., base, None] * (with_base - with_base[..., base, None] - period_terms)
        is_estimable = (self._components == self._components[..., base, None]) & weights.any(-2)
        return ContrastCoefficients(_drop_rounding_errors(own), _drop_rounding_errors(other), is_estimable)

    def compute_covariance(self, cell_variances: Floats) -> Floats:
        shares, scaled = self._shares, self._weights**2 * cell_variances
        cross = scaled.mT @ shares
        between = (shares * scaled.sum(-1, keepdims=True)).mT @ shares
        score_covariance = _to_diagonal(scaled.sum(-2)) - cross - cross.mT + between
        return np.asarray(self._inverse @ score_covariance @ self._inverse)


def _to_diagonal(values: Floats) -> Floats:
    return values[..., None] * np.eye(values.shape[-1])


def _drop_rounding_errors(coefficients: Floats) -> Floats:
    return np.where(np.abs(coefficients) > _MIN_COEFFICIENT, coefficients, 0.0)


def _label_components(is_present: Bools) -> Indices:
    """For each arm, the lowest index among the arms that a chain of shared periods connects to it."""
    arm_count = is_present.shape[-1]
    labels: Indices = np.broadcast_to(np.arange(arm_count, dtype=np.intp), is_present[..., 0, :].shape)
    while True:
        period_labels = np.where(is_present, labels[..., None, :], arm_count).min(-1, keepdims=True)
        neighbour_labels: Indices = np.where(is_present, period_labels, arm_count).min(-2)
        lowest = np.minimum(labels, neighbour_labels)
        lowest = np.take_along_axis(lowest, lowest, -1)  # pointer jumping shortens long chains
        if np.array_equal(lowest, labels):
            return labels
        labels = lowest
