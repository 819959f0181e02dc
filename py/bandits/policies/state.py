"""Everything that a policy may observe. It excludes the true means."""

from types import SimpleNamespace
from typing import NamedTuple

import numpy as np

from bandits.core.arrays import Bools, Floats, Indices
from bandits.policies.randomness import RandomDraws


class State(RandomDraws):
    """The history of many runs at once. Arrays have shape (runs, arms): a row is one run.

    Attributes:
        t: The current round, from 1.
        runs: The number of runs.
        arms: The number of arms.
        horizon: The last round.
        pulls: How often each arm has been pulled.
        counts: How many of its rewards have arrived. With instant feedback this equals `pulls`.
        sums: The sum of those rewards.
        binary: Whether every reward is 0 or 1.
        instant: Whether every reward arrives before the next round.
        context: This round's features, shape (runs, features), or None if the environment has none.
        memory: A namespace for the policy's own values.
    """

    def __init__(
        self, seed: int, runs: range, arms: int, horizon: int, ties: str, *, binary: bool, instant: bool
    ) -> None:
        super().__init__(seed, runs, arms, ties)
        self.horizon, self.binary, self.instant = horizon, binary, instant
        self.pulls: Floats = self.zeros()
        self.counts: Floats = self.pulls if instant else self.zeros()
        self.sums: Floats = self.zeros()
        # Saved agents store these attributes by name, so renaming one changes the file format.
        self.memory = SimpleNamespace()
        self.features = 0
        self.context: Floats | None = None
        self._all_arms_observed = False

    def zeros(self) -> Floats:
        """A new array with a 0 for each run and arm."""
        return np.zeros((self.runs, self.arms))

    def create_mask(self, value: bool) -> Bools:
        """A new boolean array with `value` for each run and arm."""
        return np.full((self.runs, self.arms), value)

    @property
    def unheard(self) -> Bools | None:
        """The arms from which no reward has arrived, or None once every arm in every run has one."""
        if not self._all_arms_observed:
            self._all_arms_observed = np.count_nonzero(self.counts) == self.counts.size
        return None if self._all_arms_observed else self.counts == 0

    @property
    def divisor(self) -> Floats:
        """`counts`, with 1 instead of 0."""
        return self.counts if self._all_arms_observed else np.maximum(self.counts, 1.0)

    @property
    def mean(self) -> Floats:
        """Each arm's mean reward so far, or 0 before its first."""
        return self.sums / self.divisor


class Arrivals(NamedTuple):
    """The rewards that arrive at the end of a round: any number, or with instant feedback one per run.

    Attributes:
        cell: Each reward's index in a flattened (runs, arms) array.
        reward: The rewards.
        note: For each reward, the row that the policy's `note` returned when it made the pull.
        arms: The number of arms.
    """

    cell: Indices
    reward: Floats
    note: Floats
    arms: int

    @property
    def run(self) -> Indices:
        return self.cell // self.arms

    @property
    def arm(self) -> Indices:
        return self.cell % self.arms

    def add(self, target: Floats, values: Floats | float) -> None:
        """Add a value for each reward to its run and arm in `target`, shape (runs, arms)."""
        np.add.at(target.ravel(), self.cell, values)

    def per_arm(self, runs: int, values: Floats | None = None) -> Floats:
        """The number of rewards, or the total of their `values`, for each run and arm."""
        totals = np.bincount(self.cell, values, runs * self.arms)
        return totals.astype(np.float64, copy=False).reshape(runs, self.arms)
