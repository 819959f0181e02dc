"""UCB rules for non-stationary arms. A reward's age counts from its arrival."""

from collections import deque
from dataclasses import dataclass
from math import log, sqrt
from typing import Self, override

import numpy as np

from bandits.core.arrays import Bools, Floats
from bandits.core.parameters import parameter
from bandits.policies.base import Beliefs
from bandits.policies.state import Arrivals, State
from bandits.policies.ucb import UpperBoundPolicy

_MIN_COUNT = 1e-200  # replaces a count of 0 in a denominator


@dataclass(frozen=True)
class NonstationaryUCB(UpperBoundPolicy):
    """Keeps its own counts and sums, in which old rewards have a lower weight or none."""

    xi: float = parameter(
        0.6, minimum=0, label="ξ", slider=(0, 2, 0.01), help="Weight on the exploration bonus"
    )
    changes: int = parameter(
        1,
        minimum=1,
        whole=True,
        slider=(1, 20, 1),
        help="How many changes to expect; sets the default memory",
    )

    @override
    def get_scaled_parameters(self, centre: float, spread: float) -> dict[str, float]:
        return {"xi": self.xi * (2 * spread) ** 2}

    @override
    def supports_fast_forward(self) -> bool:
        return False

    @override
    def start(self, state: State) -> None:
        state.memory.counts, state.memory.sums = state.zeros(), state.zeros()

    @override
    def learn(self, state: State, arrivals: Arrivals) -> None:
        arrivals.add(state.memory.counts, 1.0)
        arrivals.add(state.memory.sums, arrivals.reward)

    def _compute_means_and_counts(self, state: State) -> tuple[Floats, Floats]:
        counts = np.maximum(state.memory.counts, _MIN_COUNT)
        return state.memory.sums / counts, counts

    @override
    def get_beliefs(self, state: State) -> Beliefs:
        counts = state.memory.counts
        mean, _ = self._compute_means_and_counts(state)
        estimate = np.where(counts > 0, mean, 0.0)
        return super().get_beliefs(state) | {"estimate": estimate, "count": counts}


@dataclass(frozen=True)
class SlidingWindowUCB(NonstationaryUCB):
    """UCB on the most recent rounds only."""

    name = "sliding-window-ucb"
    formula = r"Q + \sqrt{\xi \ln \min(t, \tau) / n} \text{ over the last } \tau \text{ rounds}"

    window: int | None = parameter(
        None,
        minimum=1,
        maximum=1_000_000,
        whole=True,
        label="τ",
        slider=(10, 2000, 10),
        help="Rounds that it remembers; by default 2√(T ln T / changes)",
    )

    @override
    def fit(self, arms: int, horizon: int) -> Self:
        default_window = max(1, round(2 * sqrt(horizon * log(horizon) / self.changes)))
        return self.replace(window=self.window or default_window)

    @override
    def start(self, state: State) -> None:
        super().start(state)
        state.memory.recent = deque()

    @override
    def learn(self, state: State, arrivals: Arrivals) -> None:
        super().learn(state, arrivals)
        recent = state.memory.recent
        recent.append(arrivals)
        if len(recent) > (self.window or 0):
            oldest = recent.popleft()
            oldest.add(state.memory.counts, -1.0)
            oldest.add(state.memory.sums, -oldest.reward)

    @override
    def unheard(self, state: State) -> Bools | None:
        counts: Floats = state.memory.counts
        return None if np.count_nonzero(counts) == counts.size else counts == 0

    @override
    def scores(self, state: State) -> Floats:
        mean, counts = self._compute_means_and_counts(state)
        return mean + np.sqrt(self.xi * log(min(state.t, self.window or 1)) / counts)


@dataclass(frozen=True)
class DiscountedUCB(NonstationaryUCB):
    """UCB in which every reward fades a little each round."""

    name = "discounted-ucb"
    formula = r"S/N + 2 \sqrt{\xi \ln (\textstyle\sum N) / N}, \quad N \gets \gamma N, \; S \gets \gamma S"

    gamma: float | None = parameter(
        None,
        minimum=0.01,
        maximum=1,
        label="γ",
        slider=(0.9, 1, 0.001),
        help="What each round leaves of a reward's weight; by default 1 − √(changes / T) / 4",
    )

    @override
    def fit(self, arms: int, horizon: int) -> Self:
        return self.replace(gamma=self.gamma or 1 - sqrt(min(1, self.changes / horizon)) / 4)

    @override
    def learn(self, state: State, arrivals: Arrivals) -> None:
        state.memory.counts *= self.gamma
        state.memory.sums *= self.gamma
        super().learn(state, arrivals)

    @override
    def scores(self, state: State) -> Floats:
        mean, counts = self._compute_means_and_counts(state)
        total = np.maximum(np.add.reduce(counts, 1, keepdims=True), 1.0)
        return mean + np.sqrt(4 * self.xi * np.log(total) / counts)
