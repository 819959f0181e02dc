"""A deterministic reward sequence that is constructed to defeat UCB1.

The first pass pays tiny rewards that rank the arms. UCB1 then pulls them round-robin in that order, and in
each round the arm that it is about to pull pays 0. Every other arm pays its mean.
"""

from typing import override

import numpy as np

from bandits.core.arrays import Bools, Counts, Floats
from bandits.environments.arms import Arms
from bandits.environments.base import ExpectedTotals, SliceHistory
from bandits.environments.nonstationary import ObliviousEnvironment

_FIRST_PASS_REWARD = 2.0**-20


class AdversarialEnvironment(ObliviousEnvironment):
    """Regret is measured from the best single arm so far, and so can decrease."""

    def __init__(self, arms: Arms, seed: int, runs: range) -> None:
        super().__init__(arms, seed, runs)
        self._nominal_means = self.means
        self._arm_totals = np.zeros((1, *self.means.shape))

    @override
    def compute_levels(self, t: Counts) -> Floats:
        arm_count = self._arms.count
        arm_indices = np.arange(arm_count)
        later_rewards = np.where((t - 1) % arm_count == arm_indices, 0.0, self._nominal_means)
        return np.where(t <= arm_count, _FIRST_PASS_REWARD * (1 - arm_indices / arm_count), later_rewards)

    @override
    def draw_rewards(self, levels: Floats, t: Counts) -> Floats:
        return levels

    @override
    def get_best_mask(self, t: int) -> Bools:
        return np.ravel(self._nominal_means == self._nominal_means.max(1, keepdims=True))

    @override
    def compute_totals(self, history: SliceHistory) -> ExpectedTotals:
        arm_totals = np.add.accumulate(np.concatenate([self._arm_totals, self._slice_means]), 0)
        self._arm_totals = arm_totals[-1:]
        totals = self._accumulate_totals(history, self.get_best_mask(self._first_round)[history.cells])
        best_arm_totals = arm_totals[self._get_checkpoint_rows(history)].max(2)
        return totals._replace(regret=best_arm_totals - totals.reward)
