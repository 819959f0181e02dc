"""Thompson sampling: pull each arm with its posterior probability of being the best."""

from dataclasses import dataclass
from typing import ClassVar, override

import numpy as np

from bandits.core.arrays import Floats, Indices
from bandits.core.parameters import parameter
from bandits.policies.base import Beliefs, Policy
from bandits.policies.state import Arrivals, State
from bandits.stats.best_arm import compute_beta_max_probabilities, compute_normal_max_probabilities


@dataclass(frozen=True)
class BetaPosteriorPolicy(Policy):
    """Maintains a Beta posterior of each arm's success probability."""

    unbounded_alternative: ClassVar[str] = "gaussian-thompson"

    alpha: float | tuple[float, ...] = parameter(
        1,
        minimum=1,
        label="α",
        slider=(1, 50, 1),
        per_arm=True,
        help="The prior: successes that it imagines for each arm",
    )
    beta: float | tuple[float, ...] = parameter(
        1,
        minimum=1,
        label="β",
        slider=(1, 50, 1),
        per_arm=True,
        help="The prior: failures that it imagines for each arm",
    )

    @override
    def start(self, state: State) -> None:
        state.memory.successes = state.zeros()
        state.memory.prior = np.array(self.alpha, np.float64), np.array(self.beta, np.float64)

    def compute_posterior(self, state: State) -> tuple[Floats, Floats]:
        """Each arm's posterior alpha and beta."""
        prior_alpha, prior_beta = state.memory.prior
        successes = state.sums if state.binary else state.memory.successes
        return successes + prior_alpha, state.counts - successes + prior_beta

    def compute_best_arm_probabilities(self, state: State) -> Floats:
        return np.array(
            list(map(compute_beta_max_probabilities, *self.compute_posterior(state), strict=True))
        )

    @override
    def needs_updates(self, state: State) -> bool:
        return not state.binary

    @override
    def get_note_size(self, arms: int, *, binary: bool) -> int:
        return 0 if binary else 1

    @override
    def note(self, state: State, choice: Indices) -> Floats | None:
        return None if state.binary else state.uniform()[..., :1]

    @override
    def learn(self, state: State, arrivals: Arrivals) -> None:
        if not state.binary:  # a fractional reward r counts as a Bernoulli(r) trial
            is_success = arrivals.note[:, 0] < arrivals.reward
            arrivals.add(state.memory.successes, is_success.astype(np.float64))

    @override
    def get_beliefs(self, state: State) -> Beliefs:
        alpha, beta = self.compute_posterior(state)
        return super().get_beliefs(state) | {"alpha": alpha, "beta": beta}


@dataclass(frozen=True)
class Thompson(BetaPosteriorPolicy):
    """Draw a plausible mean for each arm, and pull the highest draw."""

    name = "thompson"
    formula = (
        r"\arg\max_a \theta_a, \quad \theta \sim \mathrm{Beta}(\alpha + \text{wins}, \beta + \text{losses})"
    )

    @override
    def choose(self, state: State) -> Indices:
        choice: Indices = state.beta(*self.compute_posterior(state)).argmax(-1)  # continuous draws do not tie
        return choice

    @override
    def can_choose_ahead(self, state: State) -> bool:
        return True

    @override
    def compute_probabilities(self, state: State) -> Floats:
        return self.compute_best_arm_probabilities(state)

    @override
    def get_beliefs(self, state: State) -> Beliefs:
        return super().get_beliefs(state) | {"draw": state.beta(*self.compute_posterior(state))}


@dataclass(frozen=True)
class GaussianThompson(Policy):
    """Thompson sampling with a normal belief about each mean. For click rates, narrow the defaults."""

    name = "gaussian-thompson"
    formula = (
        r"\theta \sim N\left(v \left(\frac{\mu_0}{s_0^2} + \frac{\sum r}{\sigma^2}\right), v\right), \quad"
        r" v = \frac{1}{1/s_0^2 + n/\sigma^2}"
    )

    prior_mean: float | tuple[float, ...] = parameter(
        0, label="μ₀", slider=(-2, 2, 0.05), per_arm=True, help="The mean that it expects at first"
    )
    prior_spread: float | tuple[float, ...] = parameter(
        1,
        minimum=1e-9,
        label="s₀",
        slider=(0.01, 3, 0.01),
        per_arm=True,
        help="The standard deviation of that expectation",
    )
    noise: float = parameter(
        1,
        minimum=1e-9,
        label="σ",
        slider=(0.01, 3, 0.01),
        help="The standard deviation that it assumes of a reward",
    )

    @override
    def get_scaled_parameters(self, centre: float, spread: float) -> dict[str, float]:
        return {"prior_mean": centre, "prior_spread": spread, "noise": spread}

    def compute_posterior(self, state: State) -> tuple[Floats, Floats]:
        """Each arm's posterior mean and standard deviation."""
        prior_mean, prior_spread = _to_operand(self.prior_mean), _to_operand(self.prior_spread)
        prior_count = (self.noise / prior_spread) ** 2  # the prior's equivalent number of rewards
        total_count = state.counts + prior_count
        return (state.sums + prior_count * prior_mean) / total_count, self.noise / np.sqrt(total_count)

    def _draw_means(self, state: State) -> Floats:
        mean, spread = self.compute_posterior(state)
        return mean + spread * state.normal()

    @override
    def choose(self, state: State) -> Indices:
        choice: Indices = self._draw_means(state).argmax(-1)  # continuous draws do not tie
        return choice

    @override
    def can_choose_ahead(self, state: State) -> bool:
        return True

    @override
    def compute_probabilities(self, state: State) -> Floats:
        return np.array(
            list(map(compute_normal_max_probabilities, *self.compute_posterior(state), strict=True))
        )

    @override
    def get_beliefs(self, state: State) -> Beliefs:
        mean, spread = self.compute_posterior(state)
        posterior: Beliefs = {"estimate": mean, "spread": spread, "draw": self._draw_means(state)}
        return super().get_beliefs(state) | posterior


def _to_operand(value: float | tuple[float, ...]) -> float | Floats:
    """A single number stays a Python float, whose arithmetic is faster than a 0-d array's."""
    return np.array(value) if isinstance(value, tuple) else value
