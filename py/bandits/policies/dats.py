"""Doubly-adaptive Thompson sampling."""

from dataclasses import dataclass
from math import inf
from statistics import NormalDist
from typing import override

import numpy as np

from bandits.core.arrays import Bools, Floats, Indices
from bandits.core.parameters import parameter
from bandits.policies.base import Beliefs
from bandits.policies.state import Arrivals, State
from bandits.policies.weights import FirstPassRandomisedPolicy
from bandits.stats.best_arm import approximate_max_probabilities

_ELIMINATED_OFFSET = -1e100  # added to the estimate of an eliminated arm
_PROBABILITY_RESOLUTION = np.array(2.0**24)
_MIN_PROBABILITY = np.array(1e-100)
_TOTAL_COUNT = 5  # the sums of √π, √πΓ, π, πΓ and πΓ², in this order


@dataclass(frozen=True)
class DATS(FirstPassRandomisedPolicy):
    """Thompson sampling on estimates that are corrected for its own uneven sampling, dropping hopeless arms.

    The paper has no delays. Keeping the probabilities and means from the time of each pull is our extension.
    """

    name = "dats"
    formula = (
        r"\Gamma = \bar r + \mathbb 1[a = A] \frac{r - \bar r}{\pi}, \quad"
        r" \mu = \frac{\sum \sqrt\pi \, \Gamma}{\sum \sqrt\pi}, \quad"
        r" v = \frac{\sum \pi ((\Gamma - \mu)^2 + \sigma^2)}{(\sum \sqrt\pi)^2}"
    )

    gamma: float = parameter(
        0.01, minimum=1e-6, maximum=1, label="γ", slider=(0.01, 1, 0.01), help="Share of pulls spread evenly"
    )
    noise: float = parameter(
        1,
        minimum=1e-9,
        label="σ",
        slider=(0.01, 3, 0.01),
        help="The least spread that it assumes of a reward",
    )

    @override
    def get_scaled_parameters(self, centre: float, spread: float) -> dict[str, float]:
        return {"noise": spread}

    @override
    def start(self, state: State) -> None:
        memory = state.memory
        memory.totals = np.zeros((_TOTAL_COUNT, state.runs, state.arms))
        memory.next_chances = state.zeros() + 1 / state.arms
        memory.estimate, memory.spread = state.zeros(), state.zeros() + self.noise
        memory.threshold = np.array(-NormalDist().inv_cdf(1 / state.horizon) if state.horizon > 2 else inf)
        self._set_active_arms(state, state.create_mask(True))

    def _set_active_arms(self, state: State, active: Bools) -> None:
        """Store `active`, and precompute the terms that depend only on it."""
        memory = state.memory
        memory.active = active
        memory.handicap = np.where(active, 0.0, _ELIMINATED_OFFSET)
        memory.weight = np.where(active, (1 - self.gamma) / _PROBABILITY_RESOLUTION, 0.0)
        memory.floor = np.where(active, self.gamma / active.sum(1, keepdims=True), 0.0)

    @override
    def compute_sampling_probabilities(self, state: State) -> Floats:
        probabilities: Floats = state.memory.next_chances
        return probabilities

    @override
    def note(self, state: State, choice: Indices) -> Floats:
        probabilities, unheard = state.memory.chances, state.unheard
        if unheard is not None:  # first-pass rewards initialise the means, and have weight 0
            probabilities = np.where(unheard.any(1, keepdims=True), 0.0, probabilities)
        return np.concatenate([probabilities, state.mean], 1)

    @override
    def learn(self, state: State, arrivals: Arrivals) -> None:
        if not arrivals.cell.size:
            return
        memory = state.memory
        self._accumulate_scores(state, arrivals)
        root_sum, root_score_sum, probability_sum, score_sum, square_sum = memory.totals
        if np.count_nonzero(root_sum) < root_sum.size:  # a run with no weighted reward treats its arms alike
            is_empty = root_sum == 0
            root_sum = np.where(is_empty, 1.0, root_sum)
            probability_sum = np.where(is_empty, 1.0, probability_sum)
        memory.estimate = mean = root_score_sum / root_sum
        squared_deviations = np.abs(square_sum + mean * (mean * probability_sum - score_sum - score_sum))
        memory.spread = np.sqrt(squared_deviations + self.noise**2 * probability_sum) / root_sum
        best_probabilities = approximate_max_probabilities(self._eliminate_arms(state), memory.spread)
        # Rounded, because 1/π would amplify the last bits of exp, which differ between platforms.
        rounded = np.rint(best_probabilities * _PROBABILITY_RESOLUTION, order="C")
        memory.next_chances = rounded * memory.weight + memory.floor

    def _accumulate_scores(self, state: State, arrivals: Arrivals) -> None:
        """Add each arrival's doubly robust scores Γ to `memory.totals`."""
        arm_count = state.arms
        terms = np.empty((_TOTAL_COUNT, len(arrivals.cell), arm_count))
        roots, root_scores, probabilities, weighted_scores, weighted_squares = terms
        probabilities[:] = arrivals.note[:, :arm_count]
        scores = arrivals.note[:, arm_count:].copy()
        pulled = arrivals.cell if state.instant else np.arange(0, scores.size, arm_count) + arrivals.arm
        prior_mean = scores.ravel()[pulled]
        pull_probability = probabilities.ravel()[pulled] + _MIN_PROBABILITY
        scores.ravel()[pulled] = prior_mean + (arrivals.reward - prior_mean) / pull_probability
        np.sqrt(probabilities, roots)
        np.multiply(roots, scores, root_scores)
        np.multiply(probabilities, scores, weighted_scores)
        np.multiply(weighted_scores, scores, weighted_squares)
        totals = state.memory.totals
        if state.instant:
            totals += terms
        else:
            flat_indices = np.arange(totals.size).reshape(totals.shape)[:, arrivals.run]
            np.add.at(totals.ravel(), flat_indices.ravel(), terms.ravel())

    def _eliminate_arms(self, state: State) -> Floats:
        """Eliminate each arm that another beats with probability above 1 − 1/T.

        Returns:
            The estimates, with `_ELIMINATED_OFFSET` added for eliminated arms.
        """
        memory = state.memory
        estimates: Floats = memory.estimate + memory.handicap
        # Only an arm that trails the leader by its own radius can be eliminated, so few pairs are compared.
        radius = memory.threshold * memory.spread
        leader_estimate = np.maximum.reduce(estimates, 1, keepdims=True)
        is_trailing = memory.estimate + radius - memory.handicap < leader_estimate
        if np.count_nonzero(is_trailing):
            run, arm = is_trailing.nonzero()
            margin = np.sqrt(radius[run] ** 2 + radius[run, arm, None] ** 2)
            is_beaten = np.logical_or.reduce(estimates[run] - margin > estimates[run, arm, None], 1)
            if np.count_nonzero(is_beaten):
                memory.active[run[is_beaten], arm[is_beaten]] = False
                self._set_active_arms(state, memory.active)
                estimates = memory.estimate + memory.handicap
        return estimates

    @override
    def get_active_arms(self, state: State) -> Bools:
        active: Bools = state.memory.active
        return active

    @override
    def get_beliefs(self, state: State) -> Beliefs:
        memory = state.memory
        posterior = {"estimate": memory.estimate, "spread": memory.spread, "active": memory.active}
        return super().get_beliefs(state) | posterior
