"""Bulk access to a linear policy's memory, which holds A⁻¹ for each arm with θ as one more row."""

import numpy as np

from bandits.core.arrays import Floats
from bandits.policies import State


def set_fit(state: State, arm_index: int, precision: Floats, coefficients: Floats) -> None:
    """`precision` is A = λI + Σxxᵀ."""
    state.memory.fits[arm_index] = np.vstack([np.linalg.inv(precision), coefficients])


def add_observations(state: State, arm_index: int, contexts: Floats, rewards: Floats) -> None:
    """Equivalent to `LinearPolicy.learn` on each row of `contexts`, in one matrix product."""
    fit = state.memory.fits[arm_index]
    prior_precision = np.linalg.inv(fit[:-1])
    precision = prior_precision + contexts.T @ contexts
    coefficients = np.linalg.solve(precision, prior_precision @ fit[-1] + contexts.T @ rewards)
    set_fit(state, arm_index, precision, coefficients)


def extend_fits(state: State, feature_count: int, ridge: float) -> None:
    """Add features that were 0 in every observation so far."""
    fits, old_count = state.memory.fits, state.features
    extended = np.tile(np.eye(feature_count + 1, feature_count) / ridge, (len(fits), 1, 1))
    extended[:, :old_count, :old_count] = fits[:, :-1]
    extended[:, -1, :old_count] = fits[:, -1]
    state.memory.fits, state.features = extended, feature_count
