"""Arms whose means switch at given rounds, or follow a random walk."""

from itertools import pairwise
from typing import override

import numpy as np

from bandits import rng
from bandits.core.arrays import Counts, Floats
from bandits.environments.arms import Arms
from bandits.environments.nonstationary import ObliviousEnvironment


class DriftingEnvironment(ObliviousEnvironment):
    def __init__(self, arms: Arms, seed: int, runs: range) -> None:
        super().__init__(arms, seed, runs)
        self._switches = {switch.round: switch for switch in arms.switches}
        self._drift_keys = rng.derive_keys(seed, rng.Stream.DRIFT, runs, arms.count)
        self._latest_levels = arms.draw_initial_levels(seed, runs)
        self._unreflected_levels = self._latest_levels.copy()

    @override
    def compute_levels(self, t: Counts) -> Floats:
        first_round, drift = t.item(0), self._arms.drift
        levels = np.zeros((len(t), *self.means.shape))  # holds the steps until they are accumulated
        if drift:
            levels += drift * rng.draw_normal(self._drift_keys, t)
            if first_round == 1:
                levels[0] = 0
        switch_rows = [row for row in range(1, len(t)) if first_round + row in self._switches]
        for start, stop in pairwise([0, *switch_rows, len(t)]):
            segment = levels[start:stop]
            if switch := self._switches.get(first_round + start):
                segment[0] = switch.means or _reverse_ranks(self._latest_levels)
            else:
                segment[0] += self._unreflected_levels
            np.add.accumulate(segment, 0, out=segment)
            self._unreflected_levels = segment[-1].copy()
            if drift and self._arms.distribution.level_range == (0, 1):
                segment[:] = np.abs(segment - 2 * np.rint(segment / 2))  # reflects at 0 and 1
            self._latest_levels = segment[-1]
        return levels


def _reverse_ranks(levels: Floats) -> Floats:
    """In each run, give the best arm the worst level, the second best the second worst, and so on."""
    order = np.argsort(levels, axis=1, kind="stable")
    reversed_levels = np.empty_like(levels)
    np.put_along_axis(reversed_levels, order, np.take_along_axis(levels, order[:, ::-1], axis=1), axis=1)
    return reversed_levels
