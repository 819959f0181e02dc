"""Validation of everything that passes between a user's rule and the engine."""

from copy import copy
from types import SimpleNamespace
from typing import override

import numpy as np

from bandits.core.arrays import Bools, Floats, Indices
from bandits.core.user_code.arrays import (
    UserFunction,
    build_shape_error,
    create_read_only_view,
    validate_real_array,
)
from bandits.core.user_code.errors import InvalidValueError
from bandits.environments.arms import format_arm_name
from bandits.policies.state import State

_COPIED_ARRAYS = ("pulls", "counts", "sums")


def validate_per_arm(
    value: object, state: State, description: str, function: UserFunction | None = None
) -> Floats:
    """Require a number for each run and arm."""
    array = validate_real_array(value, description, function)
    shape = (state.runs, state.arms)
    if array.shape != shape:
        requirement = f"{shape}: a row for each run, with a number for each arm"
        raise build_shape_error(array, description, requirement, function)
    return array.astype(np.float64, copy=False)


def reject_nan_scores(scores: Floats, function: UserFunction | None) -> None:
    is_nan = np.isnan(scores)
    if np.count_nonzero(is_nan):
        arm_name = format_arm_name(int(is_nan.any(0).argmax()))
        raise InvalidValueError(
            f"Arm {arm_name}'s score is NaN (not a number), so no arm is highest. "
            "Look for 0/0, ∞ − ∞, or the square root or log of a negative number.",
            function,
        )


def validate_choices(value: object, state: State, function: UserFunction) -> Indices:
    """Require an arm index for each run."""
    array = validate_real_array(value, "The choice", function)
    if array.shape != (state.runs,):
        requirement = f"{(state.runs,)}: an arm for each run. state.best(scores) gives that"
        raise build_shape_error(array, "The choice", requirement, function)
    arm_indices = array.astype(np.intp)
    is_invalid = (arm_indices != array) | (arm_indices < 0) | (arm_indices >= state.arms)
    if np.count_nonzero(is_invalid):
        raise InvalidValueError(
            f"It chose arm {array[is_invalid][0]}, but the arms are 0 to {state.arms - 1}.", function
        )
    return arm_indices


def validate_notes(value: object, state: State, function: UserFunction) -> Floats | None:
    """Require a row for each run, or None."""
    if value is None:
        return None
    array = validate_real_array(value, "The note", function)
    if array.ndim != 2 or len(array) != state.runs:
        raise build_shape_error(array, "The note", f"({state.runs}, any)", function)
    return array.astype(np.float64)


class GuardedState(State):
    """The state that a user's rule receives: read-only copies of the counts, and validating helpers."""

    def __init__(self, engine_state: State) -> None:
        vars(self).update({name: copy(value) for name, value in vars(engine_state).items()})
        self.memory = SimpleNamespace()
        self.score_function: UserFunction | None = None
        """The user's function that computes the scores. An error about a NaN score names its line."""
        self._copies = {name: engine_state.zeros() for name in _COPIED_ARRAYS}
        self._views = {name: create_read_only_view(array) for name, array in self._copies.items()}
        self.copy_from(engine_state)

    def copy_from(self, engine_state: State) -> None:
        """Overwrite everything but `memory` with the engine's current values."""
        for name, array in self._copies.items():
            array[...] = getattr(engine_state, name)
        vars(self).update(self._views)
        self.t, self.context = engine_state.t, engine_state.context
        self.runs, self.arms = engine_state.runs, engine_state.arms

    @override
    def best(self, scores: Floats | Bools) -> Indices:
        valid_scores = validate_per_arm(scores, self, "The score")
        reject_nan_scores(valid_scores, self.score_function)
        return super().best(valid_scores)

    @override
    def sample(self, chances: Floats) -> Indices:
        weights = validate_per_arm(chances, self, "The array of chances")
        totals = weights.sum(1)
        if not (weights.min() >= 0 and totals.min() > 0 and totals.max() < np.inf):
            raise InvalidValueError(
                "state.sample needs chances that are finite and not negative, with one above 0 in each run."
            )
        return super().sample(weights)

    @override
    def beta(self, a: Floats, b: Floats) -> Floats:
        if not (np.min(np.minimum(a, b)) >= 1 and np.max(np.maximum(a, b)) < np.inf):
            raise InvalidValueError("state.beta needs finite a and b of at least 1, such as 1 + state.sums.")
        return super().beta(a, b)
