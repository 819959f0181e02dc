"""The interface between an environment and the engine. A contract test holds every implementation to it."""

from abc import ABC, abstractmethod
from typing import NamedTuple

from bandits.core.arrays import Bools, Counts, Floats, Indices


class ExpectedTotals(NamedTuple):
    """Cumulative totals by the true means, each of shape (checkpoints, runs)."""

    regret: Floats
    reward: Floats
    best_pulls: Floats


class SliceHistory(NamedTuple):
    """What happened in consecutive rounds."""

    cells: Indices
    """Shape (rounds, runs)."""
    rewards: Floats
    checkpoints: Counts
    """The rounds of the slice at which totals are recorded."""
    pulls: Floats
    """The pulls after each checkpoint, shape (checkpoints, runs, arms)."""


class BatchEnvironment(ABC):
    """Generates the rewards of a group of runs. A *cell* is an index into a flattened (runs, arms) array.

    For each slice of rounds the engine calls `prepare_slice`, then `get_context` and `pull_arms` once per
    round, then `compute_totals`.
    """

    binary: bool
    """Whether every reward is 0 or 1."""
    max_slice_rounds: int
    means: Floats
    """The true means in the latest round, shape (runs, arms)."""
    features = 0

    @abstractmethod
    def prepare_slice(self, first_round: int, round_count: int, pulls: Floats) -> None:
        """Generate what the next `round_count` rounds need, given the pulls so far."""

    def get_context(self, t: int) -> Floats | None:
        """What a policy may observe before it chooses, shape (runs, features)."""
        return None

    @abstractmethod
    def pull_arms(self, t: int, cells: Indices) -> Floats:
        """The reward of one cell in each run."""

    @abstractmethod
    def get_means(self, t: int) -> Floats:
        """The true means in a round of the current slice, shape (runs, arms)."""

    @abstractmethod
    def get_best_mask(self, t: int) -> Bools:
        """Whether each cell is a best arm of its run."""

    @abstractmethod
    def compute_totals(self, history: SliceHistory) -> ExpectedTotals:
        """The totals at the slice's checkpoints. Call it once per slice."""
