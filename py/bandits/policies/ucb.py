"""Rules that pull the arm with the highest upper confidence bound."""

from dataclasses import dataclass
from math import sqrt
from typing import Self, override

import numpy as np

from bandits.core.arrays import Floats
from bandits.core.parameters import parameter
from bandits.policies.base import Beliefs, IndexPolicy
from bandits.policies.state import Arrivals, State


@dataclass(frozen=True)
class UpperBoundPolicy(IndexPolicy):
    """An arm's score is an upper confidence bound on its mean."""

    @override
    def supports_fast_forward(self) -> bool:
        return True

    @override
    def get_beliefs(self, state: State) -> Beliefs:
        beliefs = super().get_beliefs(state)
        return beliefs | {"upper": beliefs["score"]}


@dataclass(frozen=True)
class UCB1(UpperBoundPolicy):
    """Pull the arm whose mean could plausibly be highest."""

    name = "ucb1"
    formula = r"Q + c \sqrt{\ln t / n}"

    c: float = parameter(sqrt(2), minimum=0, slider=(0, 3, 0.05), help="Weight on the exploration bonus")

    @override
    def score(self, mean: Floats, pulls: Floats, t: Floats) -> Floats:
        return mean + self.c * np.sqrt(np.log(t) / pulls)

    @override
    def get_scaled_parameters(self, centre: float, spread: float) -> dict[str, float]:
        return {"c": self.c * 2 * spread}  # rewards in [0, 1] have a standard deviation of at most ½


@dataclass(frozen=True)
class UCB1Tuned(UpperBoundPolicy):
    """UCB1 with a smaller bonus for arms whose rewards vary little."""

    name = "ucb1-tuned"
    formula = (
        r"Q + \sqrt{\frac{\ln t}{n} \min\left(\tfrac14,\; \overline{r^2} - Q^2 + \sqrt{2 \ln t / n}\right)}"
    )
    unbounded_alternative = "ucb1"

    @override
    def score(self, mean: Floats, pulls: Floats, t: Floats, mean_square: Floats | None = None) -> Floats:
        log_ratio = np.log(t) / pulls
        if mean_square is None:
            mean_square = mean  # binary rewards equal their squares
        variance = mean_square - mean * mean
        variance_bound: Floats = np.clip(variance + np.sqrt(log_ratio + log_ratio), 0.0, 0.25)
        bonus: Floats = np.sqrt(log_ratio * variance_bound)
        return mean + bonus

    @override
    def scores(self, state: State) -> Floats:
        if state.binary:
            return super().scores(state)
        t = np.array(state.t, dtype=np.float64)
        return self.score(state.mean, state.divisor, t, state.memory.squares / state.divisor)

    @override
    def start(self, state: State) -> None:
        state.memory.squares = state.zeros()

    @override
    def needs_updates(self, state: State) -> bool:
        return not state.binary

    @override
    def learn(self, state: State, arrivals: Arrivals) -> None:
        if not state.binary:
            arrivals.add(state.memory.squares, arrivals.reward**2)


@dataclass(frozen=True)
class KLUCB(UpperBoundPolicy):
    """Pull the arm with the highest mean that its record does not yet rule out."""

    name = "kl-ucb"
    formula = r"\max\{q \in [Q, 1] : n \, \mathrm{kl}(Q, q) \le \ln t\}"
    unbounded_alternative = "ucb1"

    @override
    def score(self, mean: Floats, pulls: Floats, t: Floats) -> Floats:
        # Newton's method in y = ln(1 − q), where kl is convex and nearly straight for q near 1.
        max_divergence = np.maximum(np.log(t) / pulls, 1e-12)
        p = np.minimum(np.maximum(mean, 1e-300), 1 - 1e-15)
        complement = 1.0 - p
        log_complement = np.log(complement)
        target = max_divergence - p * np.log(p) - complement * log_complement
        relative_divergence = max_divergence / complement
        y: Floats = (
            log_complement
            - np.sqrt(2.0 * p * relative_divergence)
            - relative_divergence * (2.0 + 0.5 * p) / 3.0
        )
        for _ in range(4):
            q = -np.expm1(y)
            y -= (target + complement * y + p * np.log(q)) * q / (q - p)
        return -np.expm1(y)


@dataclass(frozen=True)
class MOSS(UpperBoundPolicy):
    """UCB that stops exploring an arm once it has had its even share of the horizon."""

    name = "moss"
    formula = r"Q + \sqrt{\max(0, \ln(T / (K n))) / n}"
    unbounded_alternative = "ucb1"

    share: float | None = parameter(
        None, minimum=1e-9, slider=(1, 5000, 1), help="Pulls after which the bonus is 0; by default T/K"
    )

    @override
    def fit(self, arms: int, horizon: int) -> Self:
        return self.replace(share=self.share or horizon / arms)

    @override
    def score(self, mean: Floats, pulls: Floats, t: Floats) -> Floats:
        assert self.share is not None, "fit() sets share"
        log_ratio: Floats = np.maximum(0.0, np.log(self.share / pulls))
        return mean + np.sqrt(log_ratio / pulls)
