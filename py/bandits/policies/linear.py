"""Contextual rules. They fit each arm's reward as a linear function of the context, by ridge regression."""

from dataclasses import dataclass
from typing import ClassVar, override

import numpy as np

from bandits.core.arrays import ONE, Floats, Indices
from bandits.core.parameters import parameter
from bandits.policies.base import Beliefs, Policy, round_scores
from bandits.policies.state import Arrivals, State
from bandits.stats.best_arm import compute_normal_max_probabilities


@dataclass(frozen=True)
class LinearPolicy(Policy):
    """`memory.fits` holds A⁻¹ for each cell, with θ̂ = A⁻¹Σrx as an extra row, where A = λI + Σxxᵀ.

    Without a context, x is 1.
    """

    needs_context: ClassVar[bool] = True

    ridge: float = parameter(
        1, minimum=1e-3, label="λ", slider=(0.1, 10, 0.1), help="How strongly it expects small effects"
    )

    @override
    def start(self, state: State) -> None:
        cell_count, feature_count = state.runs * state.arms, state.features or 1
        state.memory.fits = np.tile(np.eye(feature_count + 1, feature_count) / self.ridge, (cell_count, 1, 1))

    @staticmethod
    def _get_context(state: State) -> Floats:
        return np.ones((state.runs, 1)) if state.context is None else state.context

    @override
    def note(self, state: State, choice: Indices) -> Floats:
        return self._get_context(state)

    def predict_rewards(self, state: State) -> tuple[Floats, Floats]:
        """Each arm's θ̂·x and √(xᵀA⁻¹x)."""
        x = self._get_context(state)[..., None]
        fits_by_run = state.memory.fits.reshape(state.runs, -1, x.shape[1])
        products = (fits_by_run @ x).reshape(state.runs, state.arms, -1)
        return products[..., -1], np.sqrt(np.abs((products[..., :-1] @ x)[..., 0]))

    @override
    def learn(self, state: State, arrivals: Arrivals) -> None:
        cell, reward, x = arrivals.cell, arrivals.reward, arrivals.note
        while not state.instant and cell.size > 1:  # one update may include each cell only once
            _, first_indices = np.unique(cell, return_index=True)
            self._update_fits(state, cell[first_indices], reward[first_indices], x[first_indices])
            cell = np.delete(cell, first_indices)
            reward = np.delete(reward, first_indices)
            x = np.delete(x, first_indices, 0)
        if cell.size:
            self._update_fits(state, cell, reward, x)

    @staticmethod
    def _update_fits(state: State, cell: Indices, reward: Floats, x: Floats) -> None:
        """Recursive least squares: one Sherman–Morrison step updates both A⁻¹ and θ̂."""
        fits = state.memory.fits.take(cell, 0)
        products = fits @ x[..., None]
        products[:, -1, 0] -= reward
        products /= np.sqrt(ONE + np.abs(x[:, None] @ products[:, :-1]))
        fits -= np.einsum("cik,cjk->cij", products, products[:, :-1])
        state.memory.fits[cell] = fits


@dataclass(frozen=True)
class LinUCB(LinearPolicy):
    """Pull the arm whose reward could plausibly be highest for this visitor."""

    name = "linucb"
    formula = r"\arg\max_a \; \hat\theta_a \cdot x + \alpha \sqrt{x^\top A_a^{-1} x}"

    alpha: float = parameter(
        1, minimum=0, label="α", slider=(0, 3, 0.05), help="Weight on the exploration bonus"
    )

    @override
    def get_scaled_parameters(self, centre: float, spread: float) -> dict[str, float]:
        return {"alpha": abs(centre) + 2 * spread}

    def _compute_upper_bounds(self, state: State) -> Floats:
        estimate, width = self.predict_rewards(state)
        return round_scores(estimate + self.alpha * width)

    @override
    def choose(self, state: State) -> Indices:
        return state.best(self._compute_upper_bounds(state))

    @override
    def compute_probabilities(self, state: State) -> Floats:
        return state.compute_tie_probabilities(self._compute_upper_bounds(state))

    @override
    def get_beliefs(self, state: State) -> Beliefs:
        estimate, _ = self.predict_rewards(state)
        upper = self._compute_upper_bounds(state)
        return super().get_beliefs(state) | {"estimate": estimate, "score": upper, "upper": upper}


@dataclass(frozen=True)
class LinearThompson(LinearPolicy):
    """Draw a plausible reward of each arm for this visitor, and pull the highest draw."""

    name = "linear-thompson"
    formula = r"\arg\max_a \; \hat\theta_a \cdot x + s \sqrt{x^\top A_a^{-1} x} \; Z_a, \quad Z \sim N(0, 1)"

    scale: float = parameter(1, minimum=1e-9, label="s", slider=(0.05, 3, 0.05), help="How widely it draws")

    @override
    def get_scaled_parameters(self, centre: float, spread: float) -> dict[str, float]:
        return {"scale": abs(centre) + spread}

    def compute_posterior(self, state: State) -> tuple[Floats, Floats]:
        """The posterior mean and standard deviation of each arm's reward for this context."""
        estimate, width = self.predict_rewards(state)
        return estimate, self.scale * width

    def _draw_rewards(self, state: State) -> Floats:
        mean, spread = self.compute_posterior(state)
        return mean + spread * state.normal()

    @override
    def choose(self, state: State) -> Indices:
        return state.best(self._draw_rewards(state))  # a context of zeros ties every arm

    @override
    def compute_probabilities(self, state: State) -> Floats:
        return np.array(
            list(map(compute_normal_max_probabilities, *self.compute_posterior(state), strict=True))
        )

    @override
    def get_beliefs(self, state: State) -> Beliefs:
        mean, spread = self.compute_posterior(state)
        posterior: Beliefs = {"estimate": mean, "spread": spread, "draw": self._draw_rewards(state)}
        return super().get_beliefs(state) | posterior
