"""Base classes for arms whose means differ from round to round. A reward's address is its round."""

from abc import abstractmethod
from typing import override

import numpy as np

from bandits import rng
from bandits.core.arrays import Bools, Counts, Floats, Indices
from bandits.environments.arms import Arms
from bandits.environments.base import BatchEnvironment, ExpectedTotals, SliceHistory

_MAX_SLICE_ROUNDS = 256
_VALUES_PER_SLICE = 32_768


class NonstationaryEnvironment(BatchEnvironment):
    """Accumulates the totals from each round's means, which a subclass stores for the current slice."""

    _first_round: int
    _slice_means: Floats
    """Shape (rounds, runs, arms)."""
    _best_means: Floats
    """Shape (rounds, runs)."""

    def __init__(self, initial_means: Floats, *, binary: bool) -> None:
        self.means, self.binary = initial_means, binary
        self.max_slice_rounds = min(_MAX_SLICE_ROUNDS, max(1, _VALUES_PER_SLICE // initial_means.size))
        self._totals = np.zeros((len(ExpectedTotals._fields), 1, len(initial_means)))

    @override
    def get_means(self, t: int) -> Floats:
        return self._slice_means[t - self._first_round]  # type: ignore[no-any-return]

    @override
    def get_best_mask(self, t: int) -> Bools:
        is_best: Bools = self.get_means(t) == self._best_means[t - self._first_round, :, None]
        return is_best.ravel()

    @override
    def compute_totals(self, history: SliceHistory) -> ExpectedTotals:
        return self._accumulate_totals(history, None)

    def _accumulate_totals(self, history: SliceHistory, is_best_pull: Bools | None) -> ExpectedTotals:
        """By default a best pull is one of an arm with that round's highest mean."""
        means_by_cell = self._slice_means.reshape(len(history.cells), -1)
        pulled_means = np.take_along_axis(means_by_cell, history.cells, axis=1)
        if is_best_pull is None:
            is_best_pull = pulled_means == self._best_means
        increments = np.stack([self._best_means - pulled_means, pulled_means, is_best_pull])
        totals = np.add.accumulate(np.concatenate([self._totals, increments], axis=1), 1)
        self._totals = totals[:, -1:]
        return ExpectedTotals(*totals[:, self._get_checkpoint_rows(history)])

    def _get_checkpoint_rows(self, history: SliceHistory) -> Indices:
        """Row 0 of a cumulative array holds the total before the slice."""
        return (history.checkpoints - self._first_round + 1).astype(np.intp)


class ObliviousEnvironment(NonstationaryEnvironment):
    """Its rewards do not depend on the pulls, so a whole slice is generated at once."""

    def __init__(self, arms: Arms, seed: int, runs: range) -> None:
        super().__init__(arms.draw_initial_means(seed, runs), binary=arms.binary)
        self._arms = arms
        self._reward_keys = rng.derive_keys(seed, rng.Stream.REWARD, runs, arms.count)

    @abstractmethod
    def compute_levels(self, t: Counts) -> Floats:
        """Each arm's level, shape (rounds, runs, arms), in the next rounds `t`, shape (rounds, 1, 1)."""

    def draw_rewards(self, levels: Floats, t: Counts) -> Floats:
        return self._arms.distribution.draw_rewards(levels, self._reward_keys, t)

    @override
    def prepare_slice(self, first_round: int, round_count: int, pulls: Floats) -> None:
        t = np.arange(first_round, first_round + round_count, dtype=np.int64)[:, None, None]
        levels = self.compute_levels(t)
        self._first_round = first_round
        self._rewards = self.draw_rewards(levels, t).reshape(round_count, -1)
        self._slice_means = self._arms.distribution.compute_means(levels)
        self._best_means = self._slice_means.max(axis=2)
        self.means = self._slice_means[-1]

    @override
    def pull_arms(self, t: int, cells: Indices) -> Floats:
        return self._rewards[t - self._first_round][cells]
