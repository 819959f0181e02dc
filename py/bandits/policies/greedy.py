"""Rules that act on point estimates, and explore uniformly at random or not at all."""

from dataclasses import dataclass
from typing import Any, override

import numpy as np

from bandits.core.arrays import Bools, Floats, Indices
from bandits.core.parameters import parameter
from bandits.policies.base import Beliefs, IndexPolicy, Policy, prioritise_unheard_arms
from bandits.policies.state import Arrivals, State
from bandits.rng.exploration import Schedule


def _declare_step_size(default: float | None) -> Any:
    help = "Constant step toward each new reward, which forgets old ones"
    if default is None:
        help += "; without it, the estimate is the plain mean"
    return parameter(default, minimum=1e-9, maximum=1, label="α", slider=(0.01, 1, 0.01), help=help)


def _declare_initial(default: float) -> Any:
    help = "Each arm's estimate before its first reward"
    return parameter(default, label="start", slider=(0, 10, 0.1), help=help)


def _declare_first_pass(default: bool) -> Any:
    return parameter(default, label="first pass", help="Pull every arm once first")


@dataclass(frozen=True)
class GreedyPolicy(IndexPolicy):
    """An arm's score is its estimate."""

    step_size: float | None = _declare_step_size(None)
    initial: float = _declare_initial(0)
    first_pass: bool = _declare_first_pass(True)

    @override
    def score(self, mean: Floats, pulls: Floats, t: Floats) -> Floats:
        return mean

    @override
    def scores(self, state: State) -> Floats:
        if self.step_size is not None:
            return state.memory.estimate  # type: ignore[no-any-return]
        unheard, scores = state.unheard, super().scores(state)
        return scores if unheard is None else np.where(unheard, self.initial, scores)

    @override
    def unheard(self, state: State) -> Bools | None:
        return state.unheard if self.first_pass else None

    @override
    def get_scaled_parameters(self, centre: float, spread: float) -> dict[str, float]:
        if self.first_pass and self.step_size is None:  # `initial` has no effect
            return {}
        return {"initial": centre + self.initial * spread}

    @override
    def supports_fast_forward(self) -> bool:
        return self.step_size is None

    @override
    def start(self, state: State) -> None:
        state.memory.estimate = state.zeros() + self.initial

    @override
    def needs_updates(self, state: State) -> bool:
        return self.step_size is not None

    @override
    def learn(self, state: State, arrivals: Arrivals) -> None:
        if self.step_size is None:
            return
        step: Floats | float = self.step_size
        if not state.instant:  # simultaneous rewards have no order, so they share their combined step equally
            arrival_count = arrivals.per_arm(state.runs).ravel()[arrivals.cell]
            step = np.where(arrival_count > 1, (1 - (1 - step) ** arrival_count) / arrival_count, step)
        estimate = state.memory.estimate
        arrivals.add(estimate, step * (arrivals.reward - estimate.ravel()[arrivals.cell]))

    @override
    def get_beliefs(self, state: State) -> Beliefs:
        return super().get_beliefs(state) | {"estimate": self.scores(state)}


@dataclass(frozen=True)
class Greedy(GreedyPolicy):
    """Always pull the arm that looks best so far."""

    name = "greedy"
    formula = r"\arg\max_a Q_a"


@dataclass(frozen=True)
class EpsilonGreedy(GreedyPolicy):
    """Pull the arm that looks best, but with a fixed chance pull any arm at random."""

    name = "epsilon-greedy"
    formula = r"\text{a random arm with chance } \varepsilon, \text{ else } \arg\max_a Q_a"

    epsilon: float = parameter(
        0.1, minimum=0, maximum=1, label="ε", slider=(0, 1, 0.01), help="Chance of pulling a random arm"
    )

    @override
    def exploration(self, arms: int) -> Schedule:
        return self.epsilon


@dataclass(frozen=True)
class DecayingEpsilon(GreedyPolicy):
    """ε-greedy whose chance of exploring falls as the rounds pass."""

    name = "decaying-epsilon"
    formula = r"\varepsilon_t = \min\left(1, \frac{cK}{d^2 t}\right)"

    c: float = parameter(0.2, minimum=0, slider=(0, 1, 0.01), help="How long exploring lasts")
    d: float = parameter(
        0.1, minimum=1e-9, slider=(0.01, 1, 0.01), help="The smallest gap between arms that it should detect"
    )

    @override
    def exploration(self, arms: int) -> Schedule:
        return lambda t: np.minimum(1.0, self.c * arms / (self.d**2 * t))


@dataclass(frozen=True)
class Optimistic(GreedyPolicy):
    """Greedy from estimates so high that every arm disappoints at first, and so gets tried."""

    name = "optimistic"
    formula = r"\arg\max_a Q_a, \quad Q \leftarrow Q + \alpha (r - Q) \text{ from } Q = 5"

    step_size: float | None = _declare_step_size(0.1)
    initial: float = _declare_initial(5)
    first_pass: bool = _declare_first_pass(False)


@dataclass(frozen=True)
class Uniform(IndexPolicy):
    """Pull a random arm every round, and learn nothing."""

    name = "uniform"
    formula = r"\pi_a = 1/K"

    @override
    def score(self, mean: Floats, pulls: Floats, t: Floats) -> Floats:
        return np.zeros_like(mean)

    @override
    def exploration(self, arms: int) -> Schedule:
        return 1.0

    @override
    def supports_fast_forward(self) -> bool:
        return True

    @override
    def choose(self, state: State) -> Indices:
        return state.draw_exploration_arms(1.0)

    @override
    def compute_probabilities(self, state: State) -> Floats:
        shape = np.broadcast_shapes(np.shape(state.t), state.pulls.shape)
        return np.full(shape, 1 / state.arms)

    @override
    def get_beliefs(self, state: State) -> Beliefs:
        return Policy.get_beliefs(self, state) | {"probability": self.compute_probabilities(state)}


@dataclass(frozen=True)
class ExploreThenCommit(Policy):
    """Pull every arm equally often, then keep the best for good. This is the A/B test."""

    name = "explore-then-commit"
    formula = r"m \text{ pulls of each arm, then } \arg\max_a Q_a \text{ for good}"

    m: int = parameter(100, minimum=1, whole=True, slider=(1, 1000, 1), help="Pulls of each arm in the test")

    @override
    def start(self, state: State) -> None:
        state.memory.active = state.create_mask(True)
        state.memory.testing = np.ones(state.runs, dtype=np.bool_)

    @override
    def choose(self, state: State) -> Indices:
        return state.best(self._compute_priorities(state))

    @override
    def compute_probabilities(self, state: State) -> Floats:
        return state.compute_tie_probabilities(self._compute_priorities(state))

    def _compute_priorities(self, state: State) -> Floats:
        memory = state.memory
        if state.t <= self.m * state.arms:
            return -state.pulls
        if state.pulls[0].min() < self.m:  # an arm that an agent adds later reopens the test
            memory.testing.fill(True)
            memory.active.fill(True)
            return -state.pulls
        if np.count_nonzero(memory.testing):
            # With delayed feedback, a run commits only when every arm has a reward.
            can_commit = memory.testing & state.counts.all(1)
            memory.active[can_commit] = state.best(state.mean)[can_commit, None] == np.arange(state.arms)
            memory.testing &= ~can_commit
        return prioritise_unheard_arms(state, memory.active, state.unheard)

    @override
    def get_active_arms(self, state: State) -> Bools:
        return state.memory.active  # type: ignore[no-any-return]

    @override
    def get_beliefs(self, state: State) -> Beliefs:
        return super().get_beliefs(state) | {"active": self.get_active_arms(state)}
