"""One game: its arms, their rewards, and the policies' experiment. The player gets run 0's rewards."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bandits import rng
from bandits.core.arrays import Counts, Floats, Indices
from bandits.environments.arms import Arms, format_arm_name
from bandits.environments.stationary import SimulatedRewards
from bandits.experiment import Experiment

ARM_COUNT = 3
ROUND_COUNT = 50
POLICY_NAMES = ("greedy", "epsilon-greedy", "ucb1", "thompson")
OTHER_RUN_COUNT = 400
_REWARD_BLOCK_SIZE = 64  # rewards are drawn in whole 64-bit words


@dataclass(frozen=True)
class Game:
    number: int
    arm_count: int = ARM_COUNT
    round_count: int = ROUND_COUNT

    @property
    def arm_names(self) -> list[str]:
        return [format_arm_name(arm) for arm in range(self.arm_count)]

    @property
    def best_arm_name(self) -> str:
        return format_arm_name(self.means.index(max(self.means)))

    @cached_property
    def means(self) -> list[float]:
        """The best is 0.55 to 0.8, and each next one is 0.1 to 0.2 lower, in random order."""
        keys = rng.derive_keys(self.number, rng.Stream.NEW_ARMS, range(1), self.arm_count)[0]
        first_draw, *other_draws = rng.draw_uniform(keys, 0)
        best_percent = 55 + 5 * int(6 * first_draw)
        decrements = [-10 - 5 * int(3 * draw) for draw in other_draws]
        order = rng.draw_uniform(keys, 1).argsort()
        return [max(5, int(percent)) / 100 for percent in np.cumsum([best_percent, *decrements])[order]]

    @cached_property
    def rewards(self) -> Counts:
        """Each arm's reward on its first pull, its second, and so on. Shape (arm_count, round_count)."""
        source = SimulatedRewards(Arms(self.means), self.number, range(1))
        block = source(np.arange(self.arm_count), np.zeros(self.arm_count, np.int64), _REWARD_BLOCK_SIZE)
        return block[:, : self.round_count].astype(np.int64)

    @property
    def experiment(self) -> Experiment:
        return Experiment(self.means, POLICY_NAMES, self.round_count, 1 + OTHER_RUN_COUNT, self.number)

    def parse_pulls(self, pulls: str) -> Indices:
        """The arm index of each letter in `pulls`."""
        return np.array([self.arm_names.index(name) for name in pulls], dtype=np.intp)

    def compute_regret(self, pulled_arms: Indices) -> Floats:
        """The cumulative regret after each pull."""
        return np.subtract(max(self.means), self.means)[pulled_arms].cumsum()

    def compute_total_reward(self, pull_counts: Counts | Indices) -> int:
        """The total reward of `pull_counts[arm]` pulls of each arm."""
        return int(self.rewards[np.arange(self.round_count) < pull_counts[:, None]].sum())
