"""Rules that keep a probability for each arm and draw from it."""

from dataclasses import dataclass
from typing import override

import numpy as np

from bandits.core.arrays import Floats, Indices
from bandits.core.parameters import parameter
from bandits.policies.base import Beliefs, Policy, compute_softmax, prioritise_unheard_arms
from bandits.policies.state import Arrivals, State


@dataclass(frozen=True)
class RandomisedPolicy(Policy):
    """Samples an arm from `compute_sampling_probabilities`, which `memory.chances` then holds."""

    def compute_sampling_probabilities(self, state: State) -> Floats:
        """Shape (runs, arms); each row sums to 1."""
        raise NotImplementedError

    @override
    def choose(self, state: State) -> Indices:
        state.memory.chances = self.compute_sampling_probabilities(state)
        return state.sample(state.memory.chances)

    @override
    def compute_probabilities(self, state: State) -> Floats:
        return self.compute_sampling_probabilities(state)

    @override
    def get_beliefs(self, state: State) -> Beliefs:
        return super().get_beliefs(state) | {"probability": state.memory.chances}


@dataclass(frozen=True)
class FirstPassRandomisedPolicy(RandomisedPolicy):
    """A randomised rule that first needs a reward from every arm."""

    @override
    def choose(self, state: State) -> Indices:
        choice, unheard = super().choose(state), state.unheard
        if unheard is None:
            return choice
        first_pass_choice = state.best(prioritise_unheard_arms(state, state.sums, unheard))
        return np.where(unheard.any(1), first_pass_choice, choice)

    @override
    def compute_probabilities(self, state: State) -> Floats:
        if (unheard := state.unheard) is None:
            return self.compute_sampling_probabilities(state)
        first_pass = state.compute_tie_probabilities(prioritise_unheard_arms(state, state.sums, unheard))
        return np.where(unheard.any(1, keepdims=True), first_pass, self.compute_sampling_probabilities(state))

    @override
    def get_beliefs(self, state: State) -> Beliefs:
        return super().get_beliefs(state) | {"unheard": state.counts == 0}


@dataclass(frozen=True)
class Softmax(FirstPassRandomisedPolicy):
    """Pull better-looking arms more often. At a low temperature this is greedy; at a high one, uniform."""

    name = "softmax"
    formula = r"\pi_a \propto e^{Q_a / \tau}"

    temperature: float = parameter(
        0.1, minimum=1e-12, label="τ", slider=(0.01, 1, 0.01), help="How evenly it spreads its pulls"
    )

    @override
    def compute_sampling_probabilities(self, state: State) -> Floats:
        return compute_softmax(state.mean / self.temperature)

    @override
    def get_scaled_parameters(self, centre: float, spread: float) -> dict[str, float]:
        return {"temperature": self.temperature * spread}


@dataclass(frozen=True)
class Gradient(RandomisedPolicy):
    """Learn a preference for each arm: raise it after a reward above the average, and lower it otherwise."""

    name = "gradient"
    formula = (
        r"\pi = \mathrm{softmax}(H), \quad H_a \leftarrow H_a + \alpha (r - \bar r)(\mathbb 1[a = A] - \pi_a)"
    )

    step_size: float = parameter(
        0.1, minimum=0, label="α", slider=(0, 2, 0.01), help="How far one reward moves the preferences"
    )
    baseline: bool = parameter(
        True, help="Compare each reward with the mean so far, itself included, and not with 0"
    )

    @override
    def get_scaled_parameters(self, centre: float, spread: float) -> dict[str, float]:
        return {"step_size": self.step_size / spread}

    @override
    def start(self, state: State) -> None:
        state.memory.preference = state.zeros()

    @override
    def compute_sampling_probabilities(self, state: State) -> Floats:
        return compute_softmax(state.memory.preference)

    @override
    def learn(self, state: State, arrivals: Arrivals) -> None:
        advantage = arrivals.reward
        if self.baseline:
            run = arrivals.run
            advantage = advantage - np.add.reduce(state.sums, 1)[run] / np.add.reduce(state.counts, 1)[run]
        steps = arrivals.per_arm(state.runs, self.step_size * advantage)
        state.memory.preference += steps - np.add.reduce(steps, 1, keepdims=True) * state.memory.chances

    @override
    def get_beliefs(self, state: State) -> Beliefs:
        return super().get_beliefs(state) | {"preference": state.memory.preference}
