"""Deterministic rules that score each arm by its Beta posterior. They make no first pass."""

from dataclasses import dataclass
from typing import override

import numpy as np

from bandits.core.arrays import Floats, Indices
from bandits.core.parameters import parameter
from bandits.policies.base import Beliefs, round_scores
from bandits.policies.state import State
from bandits.policies.thompson import BetaPosteriorPolicy
from bandits.stats.beta_quantile import compute_beta_upper_quantiles
from bandits.stats.gittins import MAX_DISCOUNT, MIN_DISCOUNT, compute_gittins_indices


@dataclass(frozen=True)
class BetaIndexPolicy(BetaPosteriorPolicy):
    """Pulls the arm with the highest `compute_indices`."""

    def compute_indices(self, alpha: Floats, beta: Floats, t: int) -> Floats:
        raise NotImplementedError

    def _compute_scores(self, state: State) -> Floats:
        alpha, beta = self.compute_posterior(state)
        return round_scores(self.compute_indices(alpha, beta, state.t))

    @override
    def choose(self, state: State) -> Indices:
        return state.best(self._compute_scores(state))

    @override
    def compute_probabilities(self, state: State) -> Floats:
        return state.compute_tie_probabilities(self._compute_scores(state))

    @override
    def get_beliefs(self, state: State) -> Beliefs:
        return super().get_beliefs(state) | {"score": self._compute_scores(state)}


@dataclass(frozen=True)
class Gittins(BetaIndexPolicy):
    """Pull the arm that is worth the most, counting what its pull would teach.

    An arm's index is the sure reward per round for which you would just give the arm up. Pulling the highest
    index maximises the expected discounted reward. The index is interpolated in a table, to within 0.001.
    """

    name = "gittins"
    formula = (
        r"\arg\max_a \; \sup_{\tau \ge 1} \frac{\mathbb E \sum_{s < \tau} \gamma^s r_s}"
        r"{\mathbb E \sum_{s < \tau} \gamma^s}"
    )

    gamma: float = parameter(
        0.99,
        minimum=MIN_DISCOUNT,
        maximum=MAX_DISCOUNT,
        label="γ",
        slider=(0.5, 0.99, 0.01),
        help="The discount: what a reward one round later is worth",
    )

    @override
    def compute_indices(self, alpha: Floats, beta: Floats, t: int) -> Floats:
        return compute_gittins_indices(alpha, beta, self.gamma)


@dataclass(frozen=True)
class BayesUCB(BetaIndexPolicy):
    """Pull the arm whose posterior reaches highest, by a quantile that rises with the rounds."""

    name = "bayes-ucb"
    formula = (
        r"\arg\max_a \; \text{the } 1 - 1/t \text{ quantile of }"
        r" \mathrm{Beta}(\alpha + \text{wins}, \beta + \text{losses})"
    )

    @override
    def compute_indices(self, alpha: Floats, beta: Floats, t: int) -> Floats:
        if t <= 1:  # the 0 quantile of every Beta distribution
            return np.zeros_like(alpha)
        return compute_beta_upper_quantiles(alpha, beta, 1 / t)

    @override
    def get_beliefs(self, state: State) -> Beliefs:
        beliefs = super().get_beliefs(state)
        return beliefs | {"upper": beliefs["score"]}
