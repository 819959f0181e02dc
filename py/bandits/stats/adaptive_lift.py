"""Two estimators of the lift under an adaptive split. The last axis holds the control, then the variant."""

from dataclasses import dataclass

import numpy as np

from bandits.core.arrays import Floats


@dataclass(frozen=True, eq=False)
class RewardSums:
    visitors: Floats
    rewards: Floats
    squared_rewards: Floats

    def compute_means(self) -> Floats:
        """0 for a variant without visitors."""
        return self.rewards / np.maximum(self.visitors, 1)

    def select_variants(self, variants: list[int]) -> RewardSums:
        return RewardSums(
            self.visitors[..., variants], self.rewards[..., variants], self.squared_rewards[..., variants]
        )


@dataclass(frozen=True, eq=False)
class LiftEstimates:
    values: Floats
    standard_errors: Floats


def estimate_naive_lift(sums: RewardSums) -> LiftEstimates:
    """The difference of the observed means, with the standard error of a fixed split."""
    means, counts = sums.compute_means(), np.maximum(sums.visitors, 1)
    variances = np.maximum(sums.squared_rewards / counts - means**2, 0) / counts
    return LiftEstimates(means[..., 1] - means[..., 0], np.sqrt(variances.sum(-1)))


class WeightedLiftEstimator:
    """Adaptive weighting, adapted from Hadad, Hirshberg, Zhan, Wager and Athey (2021), as five running sums.

    Each visitor gives each variant the score Γ = prediction + 1[shown] (reward − prediction) / share. The
    lift is the mean of the difference D of the two scores, weighted by h = √(share × share). One weight for
    both variants makes a common trend cancel.
    """

    def __init__(self, run_count: int) -> None:
        self._sum_h, self._sum_hd, self._sum_h2, self._sum_h2d, self._sum_h2d2 = np.zeros((5, run_count))

    def add_batch(self, batch_size: int, shares: Floats, predictions: Floats, sums: RewardSums) -> None:
        """`batch_size` counts the visitors of all variants. `shares` and `predictions` predate the batch."""
        predicted_rewards = sums.visitors * predictions
        residuals = (sums.rewards - predicted_rewards) / shares
        squared_residuals = (
            sums.squared_rewards - predictions * (2 * sums.rewards - predicted_rewards)
        ) / shares**2
        predicted_lift, correction = predictions[:, 1] - predictions[:, 0], residuals[:, 1] - residuals[:, 0]
        sum_d = batch_size * predicted_lift + correction
        sum_d2 = predicted_lift * (sum_d + correction) + squared_residuals[:, 0] + squared_residuals[:, 1]
        h2 = shares[:, 0] * shares[:, 1]
        h = np.sqrt(h2)
        self._sum_h += h * batch_size
        self._sum_hd += h * sum_d
        self._sum_h2 += h2 * batch_size
        self._sum_h2d += h2 * sum_d
        self._sum_h2d2 += h2 * sum_d2

    def estimate_lift(self) -> LiftEstimates:
        lifts = self._sum_hd / self._sum_h
        squared_deviations = self._sum_h2d2 - lifts * (2 * self._sum_h2d - lifts * self._sum_h2)
        return LiftEstimates(lifts, np.sqrt(np.maximum(squared_deviations, 0)) / self._sum_h)
