"""Adapts a user's environment to the engine. It runs round by round, because it may react to the pulls."""

from typing import override

import numpy as np

from bandits.core import limits
from bandits.core.arrays import Floats, Indices
from bandits.core.user_code.arrays import (
    UserFunction,
    build_shape_error,
    create_read_only_view,
    validate_real_array,
)
from bandits.core.user_code.errors import InvalidValueError
from bandits.environments.arms import format_arm_name
from bandits.environments.custom.interface import Environment, EnvironmentState, Hook
from bandits.environments.custom.loading import OwnEnvironment
from bandits.environments.nonstationary import NonstationaryEnvironment


class ReactiveEnvironment(NonstationaryEnvironment):
    """Calls the user's methods, and validates everything that they return."""

    def __init__(self, definition: OwnEnvironment, seed: int, runs: range) -> None:
        summary = definition.summary
        self._pulls = np.zeros((len(runs), summary.arm_count))
        super().__init__(self._pulls.copy(), binary=summary.is_binary)
        self.features = summary.feature_count
        self._environment, self._boundary = definition.create_instance(), definition.boundary
        lowest, highest = definition.reward_range
        self._reward_range = max(lowest, -limits.MAX_MAGNITUDE), min(highest, limits.MAX_MAGNITUDE)
        self._state = EnvironmentState(seed, runs, create_read_only_view(self._pulls))
        self._computed_round = 0
        self._contexts: list[Floats | None] = []
        self._rewards: Floats = np.empty(0)
        self._boundary.call(self._environment.start, self._state)

    @override
    def prepare_slice(self, first_round: int, round_count: int, pulls: Floats) -> None:
        self._first_round, self._contexts = first_round, []
        self._slice_means = np.empty((round_count, *pulls.shape))
        self._best_means = np.empty((round_count, len(pulls)))

    @override
    def get_context(self, t: int) -> Floats | None:
        self._ensure_round(t)
        return self._contexts[t - self._first_round]

    @override
    def get_means(self, t: int) -> Floats:
        self._ensure_round(t)
        return super().get_means(t)

    @override
    def pull_arms(self, t: int, cells: Indices) -> Floats:
        self._ensure_round(t)
        rewards = self._rewards[cells]
        if type(self._environment).update is not Environment.update:
            choice = cells % self._pulls.shape[1]
            state = self._enter_hook(Hook.UPDATE, t)
            self._boundary.call(self._environment.update, state, choice, rewards.copy(), round=t)
        self._pulls.ravel()[cells] += 1
        return rewards

    def _ensure_round(self, t: int) -> None:
        if t > self._computed_round:
            self._boundary.call(self._compute_round, t, round=t)
            self._computed_round = t

    def _enter_hook(self, hook: Hook, t: int) -> EnvironmentState:
        self._state.t = t
        self._state._enter_hook(hook, t)
        return self._state

    def _compute_round(self, t: int) -> None:
        environment, row = self._environment, t - self._first_round
        context = self._draw_context(t) if self.features else None
        self._state.context = context
        self._contexts.append(context)
        raw_means = environment.compute_means(self._enter_hook(Hook.COMPUTE_MEANS, t))
        self._slice_means[row] = self._validate_arm_values(raw_means, "mean", environment.compute_means)
        self.means = self._slice_means[row]
        self._best_means[row] = self.means.max(1)
        state = self._enter_hook(Hook.DRAW_REWARDS, t)
        raw_rewards = environment.draw_rewards(state, create_read_only_view(self.means))
        self._rewards = self._validate_arm_values(raw_rewards, "reward", environment.draw_rewards).ravel()

    def _draw_context(self, t: int) -> Floats:
        function = self._environment.draw_context
        raw_context = function(self._enter_hook(Hook.DRAW_CONTEXT, t))
        context = self._broadcast_rows(raw_context, self.features, "The context", "feature", function)
        is_valid = np.abs(context) <= limits.MAX_MAGNITUDE
        if not is_valid.all():
            raise InvalidValueError(
                f"The context holds {context[~is_valid][0]:g}, but a feature must be a number within "
                f"±{limits.MAX_MAGNITUDE:,.0f}.",
                function,
            )
        return create_read_only_view(context)

    def _broadcast_rows(
        self, value: object, column_count: int, description: str, column_noun: str, function: UserFunction
    ) -> Floats:
        """A new array of shape (runs, column_count), from that shape or from one row for all runs."""
        array = validate_real_array(value, description, function)
        shape = (len(self._pulls), column_count)
        if array.shape not in (shape, (column_count,)):
            requirement = f"{shape} or {(column_count,)}: a number for each {column_noun}"
            raise build_shape_error(array, description, requirement, function)
        rows = np.empty(shape)
        rows[:] = array
        return rows

    def _validate_arm_values(self, value: object, noun: str, function: UserFunction) -> Floats:
        values = self._broadcast_rows(value, self._pulls.shape[1], f"The array of {noun}s", "arm", function)
        lowest, highest = self._reward_range
        if values.min() >= lowest and values.max() <= highest:  # both are False for NaN
            return values
        run, arm = np.argwhere(~((values >= lowest) & (values <= highest)))[0].tolist()
        message = (
            f"Arm {format_arm_name(arm)}'s {noun} is {values[run, arm]:g}, "
            f"but it must be from {lowest:,.12g} to {highest:,.12g}."
        )
        if self.binary:
            message += " It is the chance of a reward of 1. For other rewards, write draw_rewards."
        raise InvalidValueError(message, function)
