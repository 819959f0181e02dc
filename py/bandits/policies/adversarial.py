"""Exponential-weights rules, whose regret bounds hold for any sequence of rewards in [0, 1]."""

from dataclasses import dataclass
from math import e, log, sqrt
from typing import ClassVar, Self, override

import numpy as np

from bandits.core.arrays import Floats, Indices
from bandits.core.parameters import parameter
from bandits.policies.base import compute_softmax
from bandits.policies.state import Arrivals, State
from bandits.policies.weights import RandomisedPolicy


@dataclass(frozen=True)
class ExponentialWeightsPolicy(RandomisedPolicy):
    """Keeps a log weight for each arm. A pull's note is its probability, for importance weighting."""

    unbounded_alternative: ClassVar[str] = "gradient"

    @override
    def start(self, state: State) -> None:
        state.memory.log_weights = state.zeros()
        state.memory.rows = np.arange(state.runs)

    @override
    def note(self, state: State, choice: Indices) -> Floats:
        return state.memory.chances[state.memory.rows, choice][:, None]  # type: ignore[no-any-return]


@dataclass(frozen=True)
class EXP3(ExponentialWeightsPolicy):
    """Weigh arms by their rewards so far, assuming nothing about how rewards are made."""

    name = "exp3"
    formula = (
        r"\pi = (1 - \gamma) \frac{w}{\sum w} + \frac\gamma K, \quad w_A \gets w_A e^{\gamma r / K \pi_A}"
    )

    gamma: float | None = parameter(
        None,
        minimum=1e-9,
        maximum=1,
        label="γ",
        slider=(0.01, 1, 0.01),
        help="Share of pulls spread evenly; by default √(K ln K / ((e − 1) T))",
    )

    @override
    def fit(self, arms: int, horizon: int) -> Self:
        return self.replace(gamma=self.gamma or min(1, sqrt(arms * log(arms) / ((e - 1) * horizon))))

    @override
    def compute_sampling_probabilities(self, state: State) -> Floats:
        assert self.gamma is not None, "fit() sets gamma"
        return (1 - self.gamma) * compute_softmax(state.memory.log_weights) + self.gamma / state.arms

    @override
    def learn(self, state: State, arrivals: Arrivals) -> None:
        assert self.gamma is not None, "fit() sets gamma"
        arrivals.add(
            state.memory.log_weights, self.gamma / state.arms * arrivals.reward / arrivals.note[:, 0]
        )


@dataclass(frozen=True)
class EXP3IX(ExponentialWeightsPolicy):
    """EXP3 that counts losses and damps their estimates, so that no run goes far wrong."""

    name = "exp3-ix"
    formula = r"\pi \propto e^{-\eta L}, \quad L_A \gets L_A + \frac{1 - r}{\pi_A + \eta / 2}"

    eta: float | None = parameter(
        None,
        minimum=1e-9,
        maximum=100,
        label="η",
        slider=(0.001, 1, 0.001),
        help="How far one loss moves the weights; by default √(2 ln K / (K T))",
    )

    @override
    def fit(self, arms: int, horizon: int) -> Self:
        return self.replace(eta=self.eta or sqrt(2 * log(arms) / (arms * horizon)))

    @override
    def compute_sampling_probabilities(self, state: State) -> Floats:
        return compute_softmax(state.memory.log_weights)

    @override
    def learn(self, state: State, arrivals: Arrivals) -> None:
        assert self.eta is not None, "fit() sets eta"
        estimated_loss = (1 - arrivals.reward) / (arrivals.note[:, 0] + self.eta / 2)
        arrivals.add(state.memory.log_weights, -self.eta * estimated_loss)
