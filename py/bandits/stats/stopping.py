"""Stopping rules: how many standard errors an interval must reach, given when the data is looked at."""

from dataclasses import dataclass, replace
from math import log
from typing import Self

import numpy as np

from bandits.core.arrays import Bools, Floats
from bandits.stats.distributions import compute_critical_value

DEFAULT_ALPHA = 0.05
MIN_ALPHA, MAX_ALPHA = 1e-6, 0.5
MIN_OUTCOME_COUNT = 10
"""The normal approximation needs this many outcomes in the smaller arm."""

_TIGHTEST_OUTCOME_COUNT = 1000
_TIGHTEST_PROGRESS = 0.3
# By the reflection principle, the boundary before the horizon and the one after it each err at most twice as
# often as the look at the horizon, which they share: 3 * 0.3 of alpha in all. The mixture has the rest.
_HORIZON_ALPHA_SHARE, _MIXTURE_ALPHA_SHARE = 0.3, 0.1


def compute_sequential_z(
    information: Floats, alpha: float, tightest_at: float = _TIGHTEST_OUTCOME_COUNT
) -> Floats:
    """The z of Robbins's normal mixture, which holds at every look. It is lowest near `tightest_at`."""
    twice_log = 2 * log(1 / alpha)
    scaled = information * (twice_log + log(1 + twice_log)) / tightest_at
    return np.sqrt((1 + scaled) / scaled * (twice_log + np.log1p(scaled)))


def compute_horizon_z(progress: Floats, alpha: float) -> Floats:
    """The z that holds at every look, and is lowest where `progress`, visitors over horizon, is 1.

    >>> compute_horizon_z(np.array([0.5, 1.0, 1.5]), 0.05).round(2).tolist()
    [3.44, 2.43, 2.98]
    """
    root = np.sqrt(progress)
    boundary = compute_critical_value(_HORIZON_ALPHA_SHARE * alpha) * np.maximum(root, 1 / root)
    mixture = compute_sequential_z(progress, _MIXTURE_ALPHA_SHARE * alpha, _TIGHTEST_PROGRESS)
    return np.minimum(boundary, mixture)


@dataclass(frozen=True)
class StoppingRule:
    alpha: float = DEFAULT_ALPHA
    """The two-sided probability of error."""
    planned: bool = False
    """Whether there is one look only."""
    horizon: int | None = None
    """The planned number of visitors, in all arms."""

    def share_alpha(self, comparison_count: int) -> Self:
        """The rule for one of `comparison_count` comparisons (Bonferroni)."""
        return replace(self, alpha=self.alpha / max(comparison_count, 1))

    def compute_z(self, outcome_count: Floats, visitor_count: Floats) -> Floats:
        """`outcome_count` is that of the two arms, and `visitor_count` that of the whole test."""
        shape = np.broadcast_shapes(np.shape(outcome_count), np.shape(visitor_count))
        if self.planned:
            return np.full(shape, compute_critical_value(self.alpha))
        if self.horizon is None:
            return np.broadcast_to(compute_sequential_z(np.maximum(outcome_count, 1), self.alpha), shape)
        progress = np.maximum(visitor_count, 1) / self.horizon
        return np.broadcast_to(compute_horizon_z(progress, self.alpha), shape)

    def is_complete(self, visitor_count: Floats) -> Bools:
        """Whether the test has reached the end that was planned for it."""
        if self.horizon is None or self.planned:
            return np.full(np.shape(visitor_count), self.planned)
        return visitor_count >= self.horizon
