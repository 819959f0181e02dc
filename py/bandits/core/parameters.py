"""Parameters of policies and environments, declared once for the parser, the controls and the reference."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import Field, dataclass, field, fields, replace
from functools import cache
from typing import Any, ClassVar, Self

from bandits.core import limits, validation
from bandits.core.errors import InputError, build_unknown_name_error

type ParameterValue = float | bool | tuple[float, ...] | None
"""A tuple holds one value per arm."""

# A setting ends at a comma or a colon that is outside square brackets.
_SETTING = re.compile(r"(?:\[[^\[\]]*\]|[^,:])+")


@dataclass(frozen=True)
class Parameter:
    name: str
    label: str
    help: str
    default: float | bool | None
    """None means that the owner derives the value or runs without it; `help` says which."""
    minimum: float
    maximum: float
    slider: tuple[float, float, float]
    """The minimum, maximum and step of its slider."""
    is_integer: bool
    is_per_arm: bool
    """Whether it also accepts a list with one value per arm."""

    @property
    def is_boolean(self) -> bool:
        return isinstance(self.default, bool)

    def parse(self, value: Any, owner: str) -> ParameterValue:
        """Convert and validate `value`. Error messages name the parameter and its `owner`."""
        description = f"{self.name} of {owner}"
        if self.default is None and (value is None or str(value).strip().lower() == "auto"):
            return None
        if self.is_boolean:
            options = ("true", "false")
            return validation.validate_choice(value, f"value for {description}", options, self.name) == "true"
        if not (self.is_per_arm and _is_list(value)):
            return self._parse_number(value, description)
        items = validation.validate_number_list(value, description, self.name, integer=self.is_integer)
        if not 2 <= len(items) <= limits.MAX_ARMS:
            raise InputError(
                f"{description} must be one number, or a list of 2 to {limits.MAX_ARMS:,} with one per arm; "
                f"got a list of {len(items):,}.",
                self.name,
            )
        return tuple(self._parse_number(item, description) for item in items)

    def _parse_number(self, value: Any, description: str) -> float:
        if self.is_integer:
            minimum, maximum = int(self.minimum), int(self.maximum)
            return validation.validate_integer(value, description, minimum, maximum, self.name)
        return validation.validate_number(value, description, self.minimum, self.maximum, self.name)


def _is_list(value: object) -> bool:
    if isinstance(value, str):
        return value.strip().startswith("[") and value.strip().endswith("]")
    return isinstance(value, Iterable) and getattr(value, "ndim", 1) > 0


def parameter(
    default: float | bool | None,
    *,
    help: str = "",
    minimum: float = -limits.MAX_MAGNITUDE,
    maximum: float = limits.MAX_MAGNITUDE,
    label: str = "",
    slider: tuple[float, float, float] | None = None,
    whole: bool = False,
    per_arm: bool = False,
) -> Any:
    """Declare a field of a policy or an environment as a parameter that users may set and sweep.

    Args:
        default: A number, a boolean, or None for a value that `Policy.fit` derives.
        help: One line for the reference and the controls.
        minimum: The lowest valid value.
        maximum: The highest valid value.
        label: Its symbol in charts. By default, the field's name.
        slider: The minimum, maximum and step of its slider.
        whole: Accept only integers.
        per_arm: Also accept a list with one value per arm, which the field then holds as a tuple.
    """
    if slider is None:
        doubled_default = 2 * (default or 0)
        low = max(minimum, min(0, doubled_default))
        high = min(maximum, max(1, doubled_default))
        slider = (low, high, 1 if whole else (high - low) / 100)
    declaration = Parameter("", label, help, default, minimum, maximum, slider, whole, per_arm)
    return field(default=default, metadata={"parameter": declaration})


@cache
def _collect_parameters(class_fields: tuple[Field[Any], ...]) -> tuple[Parameter, ...]:
    return tuple(
        replace(declaration, name=class_field.name, label=declaration.label or class_field.name)
        for class_field in class_fields
        if (declaration := class_field.metadata.get("parameter"))
    )


def get_parameters(owner: Any) -> tuple[Parameter, ...]:
    """The parameters that a dataclass, or the class of a dataclass instance, declares."""
    return _collect_parameters(fields(owner))


def get_main_parameters(owner: Any) -> list[Parameter]:
    """The parameters that get a visible slider: single numbers that the owner's own class declares."""
    return [
        entry
        for entry in get_parameters(owner)
        if entry.name in vars(type(owner))
        and entry.default is not None
        and not entry.is_boolean
        and not isinstance(getattr(owner, entry.name), tuple)
    ]


def format_parameter_value(
    value: ParameterValue, format_number: Callable[[float], str] = validation.format_exact
) -> str:
    """By default, the text that `Parameter.parse` reads back as `value`."""
    match value:
        case None:
            return "auto"
        case bool():
            return str(value).lower()
        case tuple():
            return f"[{','.join(map(format_number, value))}]"
        case _:
            return format_number(value)


def format_settings(
    values: Mapping[str, ParameterValue], format_number: Callable[[float], str] = validation.format_exact
) -> str:
    """Text such as "c=0.5,alpha=[2,1]"."""
    return ",".join(
        f"{name}={format_parameter_value(value, format_number)}" for name, value in values.items()
    )


def parse_settings(text: str, parameters: Sequence[Parameter], owner: str, field: str) -> dict[str, str]:
    """Split text such as "c=0.5,alpha=[2,1]" into each parameter's name and its unparsed value."""
    names = {entry.name.lower(): entry.name for entry in parameters}
    values: dict[str, str] = {}
    for setting in filter(str.strip, _SETTING.findall(text)):
        key, equals, value = setting.partition("=")
        key = key.strip().lower().replace("-", "_")
        if not equals:
            message = f"Write each parameter of {owner} as name=value; got {setting!r:.40}."
            if example := next((entry.name for entry in parameters if entry.is_per_arm), None):
                message += f" Put one value per arm in brackets, as in {example}=[2,1]."
            raise InputError(message, field)
        if key not in names:
            raise build_unknown_name_error(f"parameter of {owner}", key, names.values(), field)
        if names[key] in values:
            raise InputError(f"{key} of {owner} is given twice.", field)
        values[names[key]] = value
    return values


@dataclass(frozen=True)
class Parameterised:
    """An immutable object whose `parameter` fields are validated on construction.

    A subclass that declares parameters becomes a frozen dataclass without the decorator.
    """

    _error_field: ClassVar[str]
    """The experiment's setting that an `InputError` about this object names."""
    _init_field_names: ClassVar[frozenset[str] | None]
    """The keywords that `__init__` takes, or None if the class defines its own `__init__`."""

    def __new__(cls, *values: Any, **named_values: Any) -> Self:
        if "_init_field_names" not in vars(cls):
            cls._prepare_class()
        if cls._init_field_names is not None:
            for name in named_values.keys() - cls._init_field_names:
                known_names = [entry.name for entry in get_parameters(cls)]
                raise build_unknown_name_error(
                    f"parameter of {cls.get_display_name()}", name, known_names, cls._error_field
                )
        return super().__new__(cls)

    @classmethod
    def _prepare_class(cls) -> None:
        """Runs at the first construction. `__init_subclass__` would run before an explicit decorator."""
        for base in reversed(cls.__mro__):
            if any(isinstance(value, Field) for value in vars(base).values()):
                dataclass(frozen=True)(base)
        init_owner = next(base for base in cls.__mro__ if "__init__" in vars(base))
        field_names = frozenset(class_field.name for class_field in fields(cls))
        cls._init_field_names = field_names if "__dataclass_fields__" in vars(init_owner) else None

    def __post_init__(self) -> None:
        for entry in get_parameters(self):
            value = entry.parse(getattr(self, entry.name), self.get_display_name())
            object.__setattr__(self, entry.name, value)

    @classmethod
    def get_display_name(cls) -> str:
        """What error messages call this class."""
        return str(vars(cls).get("name", cls.__name__))

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        return get_parameters(self)

    @property
    def main_parameters(self) -> list[Parameter]:
        return get_main_parameters(self)

    def get_parameter_value(self, name: str) -> ParameterValue:
        value: ParameterValue = getattr(self, name)
        return value

    def get_changed_parameters(self) -> dict[str, ParameterValue]:
        """The values that differ from their defaults."""
        return {
            entry.name: value
            for entry in self.parameters
            if (value := self.get_parameter_value(entry.name)) != entry.default
        }

    def validate_arm_count(self, arm_count: int) -> None:
        """Raise InputError unless every per-arm list has `arm_count` values."""
        for name, value in self.get_changed_parameters().items():
            if isinstance(value, tuple) and len(value) != arm_count:
                raise InputError(
                    f"{name} of {self.get_display_name()} has {len(value):,} values, but there are "
                    f"{arm_count:,} arms. Give one value per arm, or a single number.",
                    self._error_field,
                )
