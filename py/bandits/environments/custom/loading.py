"""Load a user's environment, and describe it as plain data."""

import os
from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass
from typing import Any, Self

from bandits.core import limits, validation
from bandits.core.errors import InputError
from bandits.core.files import FilePath, read_text
from bandits.core.parameters import Parameter, ParameterValue, format_settings
from bandits.core.user_code import loading
from bandits.core.user_code.errors import ErrorBoundary, InvalidValueError
from bandits.core.user_code.output_capture import OutputCapture
from bandits.environments.custom.interface import Environment

type EnvironmentDefinition = str | type[Environment] | Environment

_FIELD = "arms"
_MAX_TITLE_LENGTH = 60
_HOW_TO_RUN = "Name its file with --arms on the command line, or use bandits.load_environment."


@dataclass(frozen=True)
class EnvironmentSummary:
    """What the engine must know about an environment before it runs. Saved files hold this, never code."""

    spec: str
    arm_count: int
    feature_count: int
    is_binary: bool

    def to_data(self) -> dict[str, Any]:
        return {
            "name": self.spec,
            "arms": self.arm_count,
            "features": self.feature_count,
            "binary": self.is_binary,
        }

    @classmethod
    def parse(cls, data: object) -> Self:
        if isinstance(data, str):
            raise InputError(
                f"environment {data!r:.60} is code, which an experiment never runs by itself. {_HOW_TO_RUN}",
                _FIELD,
            )
        table = validation.validate_mapping(
            data, "environment", ("name", "arms", "features", "binary"), _FIELD
        )
        return cls(
            str(table.get("name", "environment")),
            *_validate_sizes(table.get("arms"), table.get("features", 0)),
            is_binary=table.get("binary") is True,
        )

    def build_not_runnable_error(self) -> InputError:
        return InputError(
            f"{self.spec!r:.60} is an own environment, and its code is not saved with it. {_HOW_TO_RUN}",
            _FIELD,
        )


def _validate_sizes(arm_count: object, feature_count: object) -> tuple[int, int]:
    arm_count = validation.validate_integer(arm_count, "arms", 2, limits.MAX_ARMS, _FIELD)
    feature_count = validation.validate_integer(feature_count, "features", 0, limits.MAX_FEATURES, _FIELD)
    if (product := arm_count * feature_count**2) > limits.MAX_CELLS:
        raise InputError(f"arms × features² must be at most {limits.MAX_CELLS:,}; got {product:,}.", _FIELD)
    return arm_count, feature_count


class OwnEnvironment:
    """A user's environment that has been loaded and validated. Instances compare by identity.

    Attributes:
        name: What results and errors call it.
        title: What charts call it.
        summary: Its sizes, as saved files hold them.
        reward_range: The lowest and highest possible reward.
        boundary: Converts exceptions in its code into messages with a line number.
    """

    def __init__(
        self,
        definition: EnvironmentDefinition,
        name: str = "",
        settings: str = "",
        output_capture: OutputCapture | None = None,
    ) -> None:
        self._definition, self._settings = definition, settings
        self._output_capture = output_capture or OutputCapture()
        self.name = name or loading.get_default_name(definition, "my_environment.py")
        self.boundary = ErrorBoundary(loading.find_source_filename(definition, self.name), self.name, _FIELD)
        # This load only validates. `create_instance` loads the code again, and captures its output.
        self._prototype = self.boundary.call(self._load_environment, OutputCapture(echo=False))
        self.title = str(self._prototype.title)[:_MAX_TITLE_LENGTH] or self.name
        self.summary = self.boundary.call(self._summarise_prototype)
        self.reward_range = self.boundary.call(self._validate_reward_range)

    def __reduce__(self) -> tuple[Any, ...]:
        # A class created by `exec` cannot be pickled, so each process executes the source itself.
        return OwnEnvironment, (self._definition, self.name, self._settings)

    def __repr__(self) -> str:
        return f"<own environment {self.summary.spec}>"

    @property
    def code(self) -> str | None:
        """The environment's source, if it was given as text."""
        return self._definition if isinstance(self._definition, str) else None

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        return self._prototype.parameters

    def get_parameter_value(self, name: str) -> ParameterValue:
        return self._prototype.get_parameter_value(name)

    def replace(self, **changes: Any) -> OwnEnvironment:
        """A copy with other parameters."""
        settings = loading.merge_settings(self._prototype, self._settings, changes, _FIELD)
        return OwnEnvironment(self._definition, self.name, settings, self._output_capture)

    def create_instance(self) -> Environment:
        """Load it again, so that no global or attribute leaks between policies or groups of runs."""
        return self.boundary.call(self._load_environment, self._output_capture)

    def _load_environment(self, output_capture: OutputCapture) -> Environment:
        definition: object = self._definition
        if isinstance(definition, str):
            definition = find_environment(loading.execute_source(definition, self.name, output_capture))
        if isinstance(definition, type) and issubclass(definition, Environment):
            definition = definition()
        if not isinstance(definition, Environment):
            raise InvalidValueError("There is no environment here. Define a subclass of bandits.Environment.")
        return loading.apply_settings(deepcopy(definition), self._settings, _FIELD)

    def _summarise_prototype(self) -> EnvironmentSummary:
        prototype, prototype_class = self._prototype, type(self._prototype)
        if prototype_class.compute_means is Environment.compute_means:
            raise InvalidValueError(f"{prototype_class.__name__} needs a method compute_means(self, state).")
        if not hasattr(prototype, "arms"):
            raise InvalidValueError(f"{prototype_class.__name__} needs its number of arms, as in `arms = 3`.")
        arm_count, feature_count = _validate_sizes(prototype.arms, prototype.features)
        if not feature_count and prototype_class.draw_context is not Environment.draw_context:
            raise InvalidValueError("draw_context needs the number of features, as in `features = 2`.")
        prototype.validate_arm_count(arm_count)
        settings = format_settings(prototype.get_changed_parameters())
        return EnvironmentSummary(
            f"{self.name}:{settings}" if settings else self.name,
            arm_count,
            feature_count,
            is_binary=prototype_class.draw_rewards is Environment.draw_rewards,
        )

    def _validate_reward_range(self) -> tuple[float, float]:
        if self.summary.is_binary:
            return 0.0, 1.0
        reward_range: object = self._prototype.reward_range
        match reward_range:
            case (int() | float() as minimum, int() | float() as maximum) if minimum <= maximum:
                return float(minimum), float(maximum)
        raise InvalidValueError(f"reward_range must be (lowest, highest); got {reward_range!r:.40}.")


def find_environment(namespace: Mapping[str, Any]) -> type[Environment] | None:
    """The environment class that executed source defines."""
    return loading.find_subclass(namespace, Environment, "environment")


def own_environment(definition: EnvironmentDefinition, name: str = "", settings: str = "") -> OwnEnvironment:
    """Your own environment, as the `arms` of an `Experiment`. Errors in it are reported with their line.

    Args:
        definition: A subclass of `Environment` or an instance of one, which an `Experiment` also takes
            directly, or Python source that defines such a class. Source is executed at once.
        name: What results and errors call it.
        settings: Values for its parameters, such as "period=200".

    Raises:
        InputError: If the environment cannot be loaded. Its `line` is the line at fault.
    """
    return OwnEnvironment(definition, name, settings)


def load_environment(path: FilePath, settings: str = "") -> OwnEnvironment:
    """The `own_environment` in a Python file. This executes the file, so load only code that you trust."""
    return OwnEnvironment(read_text(path, loading.MAX_SOURCE_BYTES), os.fspath(path), settings)
