"""Wraps a policy to enforce `min_probability` and to report the distribution of each choice."""

from typing import Self, override

import numpy as np

from bandits.agent.propensities import (
    EncodedPosterior,
    Family,
    compute_distributions,
    encode_header,
    encode_posterior,
    mix_with_uniform,
)
from bandits.core.arrays import Floats, Indices
from bandits.policies import Arrivals, Policy, State
from bandits.policies.linear import LinearThompson
from bandits.policies.thompson import GaussianThompson, Thompson
from bandits.policies.weights import RandomisedPolicy

type Distribution = EncodedPosterior | Floats | None
"""Of one or several rounds: a posterior that they share, shape (..., 1, arms), or None if unknown."""

_POSTERIOR_POLICIES = (Thompson, GaussianThompson, LinearThompson)
_MAX_DEFERRED_ARMS = 32  # above this, a posterior for each pending choice takes too much memory
_FLOOR_DRAW_INDEX = 1_000_003  # an index of State.uniform that no policy uses


class LivePolicy(Policy):
    """With `min_probability` 0 and no `forced_arm`, it makes exactly the choices of `inner`."""

    def __init__(self, inner: Policy, min_probability: float, forced_arm: int | None) -> None:
        self.inner = inner
        self.forced_arm = forced_arm
        self.distribution: Distribution = None
        """Of the last call to `choose`."""
        self.set_min_probability(min_probability)

    def set_min_probability(self, min_probability: float) -> None:
        self.min_probability = min_probability
        family = Family.BETA if isinstance(self.inner, Thompson) else Family.NORMAL
        self._header = encode_header(family, min_probability)

    @override
    def fit(self, arms: int, horizon: int) -> Self:
        self.inner = self.inner.fit(arms, horizon)
        return self

    @override
    def start(self, state: State) -> None:
        self.inner.start(state)

    @override
    def choose(self, state: State) -> Indices:
        self.distribution = self.compute_distribution(state)
        choice = self.inner.choose(state)
        if self.forced_arm is not None:
            choice = np.full_like(choice, self.forced_arm)
        elif self.min_probability:
            # Below arms × min_probability, the same draw also selects the arm, uniformly.
            uniform_arm = np.minimum(
                state.uniform(_FLOOR_DRAW_INDEX)[..., 0] / self.min_probability, state.arms
            )
            choice = np.where(uniform_arm < state.arms, uniform_arm.astype(np.intp), choice)
        else:
            return choice
        if isinstance(self.inner, RandomisedPolicy):
            # Importance weights must use the distribution that the arm was really drawn from.
            state.memory.chances = self.distribution
        return choice

    def compute_distribution(self, state: State) -> Distribution:
        if self.forced_arm is not None:
            return np.where(np.arange(state.arms) == self.forced_arm, 1.0, 0.0)[None]
        if isinstance(self.inner, _POSTERIOR_POLICIES):
            posterior = encode_posterior(self._header, *self.inner.compute_posterior(state))
            return posterior if state.arms <= _MAX_DEFERRED_ARMS else compute_distributions([posterior])
        probabilities = self.inner.compute_probabilities(state)
        if probabilities is None or not self.min_probability:
            return probabilities
        return mix_with_uniform(probabilities, self.min_probability)

    @override
    def note(self, state: State, choice: Indices) -> Floats | None:
        return self.inner.note(state, choice)

    @override
    def learn(self, state: State, arrivals: Arrivals) -> None:
        self.inner.learn(state, arrivals)

    @override
    def needs_updates(self, state: State) -> bool:
        return self.inner.needs_updates(state)

    @override
    def can_choose_ahead(self, state: State) -> bool:
        return self.inner.can_choose_ahead(state)
