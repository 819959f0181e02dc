"""The public interface that a user's environment implements."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from types import SimpleNamespace
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from bandits import rng
from bandits.core import limits, validation
from bandits.core.arrays import Floats, Indices, Words
from bandits.core.parameters import Parameterised

_MAX_CACHED_KEY_COUNT = 16


class Hook(IntEnum):
    """The methods of an `Environment`. The values select random substreams, so they must never change."""

    START = 1
    DRAW_CONTEXT = 2
    COMPUTE_MEANS = 3
    DRAW_REWARDS = 4
    UPDATE = 5


class EnvironmentState:
    """What an environment knows about many runs at once. A row of an array is one run.

    Attributes:
        t: The current round, from 1. It is 0 in `start`.
        runs: The number of runs.
        arms: The number of arms.
        pulls: How often each arm was pulled before this round, shape (runs, arms). Read-only.
        context: What `draw_context` returned in this round, or None without `features`. Read-only.
        memory: A namespace for the environment's own values.
    """

    def __init__(self, seed: int, runs: range, pulls: Floats) -> None:
        self.t = 0
        self.runs, self.arms = pulls.shape
        self.pulls = pulls
        self.context: Floats | None = None
        self.memory = SimpleNamespace()
        self._seed, self._run_numbers = seed, runs
        self._keys: dict[tuple[Hook, int, int], Words] = {}
        self._hook, self._round, self._draw_count = Hook.START, 0, 0

    def zeros(self) -> Floats:
        """A new array with a 0 for each run and arm."""
        return np.zeros((self.runs, self.arms))

    def uniform(self, columns: int | None = None) -> Floats:
        """New uniform draws on (0, 1), shape (runs, columns). By default, one column per arm."""
        return self._draw_values(rng.draw_uniform, columns)

    def normal(self, columns: int | None = None) -> Floats:
        """New standard normal draws, shape (runs, columns). By default, one column per arm."""
        return self._draw_values(rng.draw_normal, columns)

    def _enter_hook(self, hook: Hook, t: int) -> None:
        self._hook, self._round, self._draw_count = hook, t, 0

    def _draw_values(self, sampler: Callable[[Words, int], Floats], columns: int | None) -> Floats:
        """A draw is addressed by its run, round, hook, position in the hook and column."""
        if columns is None:
            columns = self.arms
        self._draw_count += 1
        substream = (self._hook, self._draw_count, columns)
        if (keys := self._keys.get(substream)) is None:
            column_count = validation.validate_integer(columns, "columns", 1, limits.MAX_ARMS)
            keys = rng.derive_keys(self._seed, rng.Stream.DRIFT, self._run_numbers, column_count)
            keys = rng.draw_words(rng.draw_words(keys, int(self._hook)), self._draw_count)
            if len(self._keys) < _MAX_CACHED_KEY_COUNT:
                self._keys[substream] = keys
        return sampler(keys, self._round)


@dataclass(frozen=True)
class Environment(Parameterised):
    """Arms of your own design. Set `arms`, implement `compute_means`, and pass it to an `Experiment`.

    It plays many runs at once. Each round calls `draw_context`, `compute_means`, `draw_rewards` and, after
    the policy has chosen, `update`. Regret is measured from the highest mean of each round.

    Attributes:
        arms: The number of arms.
        features: The number of context features that a policy sees before it chooses.
        reward_range: The lowest and highest reward that your own `draw_rewards` can return. By default they
            are unbounded. Set it to (0, 1) to admit the policies that need rewards in that range.
        title: What charts call it. By default, its name.

    Examples:
        >>> import bandits
        >>> class Tiring(bandits.Environment):
        ...     arms = 2
        ...     decay: float = bandits.parameter(0.99, minimum=0, maximum=1)
        ...
        ...     def compute_means(self, state):
        ...         return [0.9, 0.6] * self.decay**state.pulls
        >>> result = bandits.run(bandits.Experiment(Tiring(), ["ucb1"], rounds=200, runs=10))
        >>> result["ucb1"].shares[-1].argmax()
        np.int64(0)
    """

    _error_field: ClassVar[str] = "arms"

    arms: ClassVar[int]
    features: ClassVar[int] = 0
    reward_range: ClassVar[tuple[float, float]] = (-np.inf, np.inf)
    title: ClassVar[str] = ""

    def start(self, state: EnvironmentState) -> None:
        """Initialise `state.memory` before round 1."""

    def draw_context(self, state: EnvironmentState) -> ArrayLike:
        """This round's features, shape (runs, features). By default they are standard normal."""
        return state.normal(self.features)

    def compute_means(self, state: EnvironmentState) -> ArrayLike:
        """Each arm's true mean reward in this round, shape (runs, arms), or (arms,) if the runs are alike."""
        raise NotImplementedError

    def draw_rewards(self, state: EnvironmentState, means: Floats) -> ArrayLike:
        """What each arm would pay in this round, shape (runs, arms). The expectation must be `means`.

        By default an arm pays 1 with its mean as the probability, and otherwise 0.
        """
        return state.uniform() < means

    def update(self, state: EnvironmentState, choice: Indices, reward: Floats) -> None:
        """React to each run's pulled arm and its reward, both of shape (runs,), in `state.memory`."""
