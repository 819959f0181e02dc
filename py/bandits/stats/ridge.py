"""Ridge regression of the reward on the features, for each arm, from sums of products."""

from dataclasses import dataclass

import numpy as np

from bandits.core.arrays import Floats, Indices

_MIN_PENALTY = 1.0
_MAX_PENALTY = 1e12
_ITERATION_COUNT = 10


@dataclass(frozen=True)
class ArmModels:
    coefficients: Floats
    """Shape (arms, 1 + columns), with the intercept first."""
    means: Floats
    """Each arm's predicted mean reward over all the rows."""
    residual_variance: float


def fit_arm_models(products: Floats, weighted_sums: Floats, column_groups: Indices) -> ArmModels:
    """Each arm's slopes are those of a pooled fit, plus a deviation that is shrunk toward 0.

    With z = (1, the columns, the reward) for each row:

    Args:
        products: Each arm's sum of z zᵀ, shape (arms, columns + 2, columns + 2).
        weighted_sums: Each arm's sum of z / propensity. The intercepts come from these, so that an arm
            gains nothing from having been shown more on good days.
        column_groups: Each column's feature. The columns of one feature share a penalty.
    """
    arm_count, column_count = len(products), len(column_groups)
    counts, sums = products[:, 0, 0], products[:, 0, 1:]
    centred = products[:, 1:, 1:] - sums[:, :, None] * sums[:, None, :] / np.maximum(counts, 1)[:, None, None]
    xx, xy, yy = centred[:, :-1, :-1], centred[:, :-1, -1], centred[:, -1, -1]
    pooled = np.linalg.solve(xx.sum(0) + _MIN_PENALTY * np.eye(column_count), xy.sum(0))
    residual_squares = float(yy.sum() - 2 * pooled @ xy.sum(0) + pooled @ xx.sum(0) @ pooled)
    variance = max(residual_squares, 0.0) / max(float(counts.sum()) - arm_count - column_count, 1.0)
    slopes = pooled + _fit_deviations(xx, xy - xx @ pooled, variance, column_groups)
    weighted_means = weighted_sums[:, 1:] / np.maximum(weighted_sums[:, :1], 1)
    intercepts = weighted_means[:, -1] - (slopes * weighted_means[:, :-1]).sum(1)
    column_means = sums[:, :-1].sum(0) / max(float(counts.sum()), 1.0)
    return ArmModels(np.column_stack([intercepts, slopes]), intercepts + slopes @ column_means, variance)


def _fit_deviations(xx: Floats, xy: Floats, variance: float, column_groups: Indices) -> Floats:
    """Each feature's penalty maximises the marginal likelihood, by MacKay's (1992) fixed-point iteration."""
    arm_count = len(xx)
    penalties = np.full(len(column_groups), _MIN_PENALTY)
    deviations = np.zeros_like(xy)
    for _ in range(_ITERATION_COUNT):
        inverse = np.linalg.inv(xx + np.diag(penalties))
        deviations = (inverse @ xy[:, :, None])[:, :, 0]
        degrees_of_freedom = (1 - penalties * np.diagonal(inverse, axis1=1, axis2=2)).sum(0)
        degrees_of_freedom *= (arm_count - 1) / arm_count  # the pooled fit has used one arm's worth
        expected = variance * np.bincount(column_groups, degrees_of_freedom)
        observed = np.bincount(column_groups, (deviations**2).sum(0))
        group_penalties = expected / np.maximum(observed, expected / _MAX_PENALTY + np.finfo(np.float64).tiny)
        penalties = np.maximum(group_penalties, _MIN_PENALTY)[column_groups]
    return deviations
