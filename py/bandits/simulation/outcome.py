"""One policy's part of a result."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from bandits.core.arrays import Bools, Counts, Floats
from bandits.core.errors import InputError
from bandits.engine.record import Record
from bandits.policies import Policy
from bandits.stats.estimates import Estimate, estimate_means


@dataclass(frozen=True, eq=False)
class Outcome:
    """One policy's history. Arrays have a row for each round in `rounds`."""

    name: str
    """The policy's label, or else the policy as it was typed."""
    policy: Policy
    rounds: Counts = field(repr=False)
    """The checkpoints reached."""
    record: Record = field(repr=False)
    stationary: bool = field(default=True, repr=False)
    """Whether the arms kept their means."""

    @property
    def label(self) -> str:
        """The policy's title, with each parameter that is not at its default."""
        return self.policy.label

    @property
    def runs(self) -> int:
        return int(self.record.regret.shape[1])

    @property
    def run_regret(self) -> Floats:
        """Each run's regret, shape (checkpoints, runs)."""
        return self.record.regret

    @cached_property
    def regret(self) -> Estimate[Floats]:
        """The sum of the gaps between each round's best mean and the mean of the arm pulled."""
        return estimate_means(self.record.regret)

    @cached_property
    def reward(self) -> Estimate[Floats]:
        """The mean reward a round so far, by the true means of the arms pulled."""
        return estimate_means(self.record.reward / self.rounds[:, None])

    @cached_property
    def best_share(self) -> Estimate[Floats]:
        """The share of the pulls so far that went to a best arm."""
        return estimate_means(self.record.best_pulls / self.rounds[:, None])

    @cached_property
    def shares(self) -> Floats:
        """Each arm's share of the pulls so far, shape (checkpoints, arms)."""
        return self.record.arm_pulls / (self.rounds[:, None] * self.runs)

    @property
    def _is_best(self) -> Bools:
        means = self.record.last_means
        is_best: Bools = means == means.max(axis=1, keepdims=True)
        return is_best

    @property
    def stuck(self) -> Bools:
        """For each run, whether it pulled a worse arm more than any best one. For stationary arms."""
        if not self.stationary:
            raise InputError("Stuck runs need arms that stay still; this experiment's means change.", "arms")
        pulls = self.record.last_pulls
        stuck: Bools = np.where(self._is_best, pulls, 0).max(axis=1) < pulls.max(axis=1)
        return stuck

    @property
    def eliminated(self) -> Bools | None:
        """The arms dropped for good, shape (runs, arms). None for a rule that never drops one."""
        return self.record.eliminated

    @property
    def lost_best(self) -> Bools | None:
        """For each run, whether it dropped every arm that ends best. None for a rule that never drops one."""
        return None if self.eliminated is None else np.all(self.eliminated | ~self._is_best, axis=1)
