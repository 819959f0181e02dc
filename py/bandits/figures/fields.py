"""Parsers for a figure's settings. Each takes a value from a block, a link or a text box."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import KW_ONLY, dataclass
from math import inf, isfinite, nan
from typing import Any, override

from bandits.core import parsing, validation
from bandits.core.errors import InputError, build_unknown_name_error

# Settings pass through JavaScript, whose numbers represent no larger integer exactly.
MAX_SAFE_INTEGER = 2**53 - 1


@dataclass
class Field[T = Any]:
    """Converts one setting between its stored form (JSON-ready data) and its typed form.

    This base class accepts any plain data, and leaves validation to `Figure.validate_settings`.

    Attributes:
        default: In stored form. A default of None makes None a valid value, unless `required`.
        label: The setting's name in error messages. By default it is derived from the key.
        help: Describes the key to authors. By default `label` does.
        view_only: Changing it redraws the result without recomputing it.
        private: It is never written to a link or read from one.
        user_owned: It holds the user's work, which a "try" link preserves.
        required: A block must give it.
    """

    default: Any
    _: KW_ONLY
    label: str = ""
    help: str = ""
    view_only: bool = False
    private: bool = False
    user_owned: bool = False
    required: bool = False

    def parse_value(self, value: Any, name: str) -> T:
        """The typed form of `value`. Raises InputError, whose message starts with `name`."""
        copied: T = deepcopy(value)
        return copied

    def serialize_value(self, value: T) -> Any:
        """The stored form of `value`."""
        return value


@dataclass
class FloatField(Field[float]):
    """A number, or text that holds one, with a decimal point or comma."""

    minimum: float = -inf
    maximum: float = inf

    @override
    def parse_value(self, value: Any, name: str) -> float:
        number = _coerce_number(value, name)
        if not (isfinite(number) and self.minimum <= number <= self.maximum):
            valid_range = _format_range(self.minimum, self.maximum)
            raise InputError(f"{name} must be a number{valid_range}, not {value!r:.40}.")
        return number


@dataclass
class IntegerField(Field[int]):
    """An integer, or text that holds one, such as "20,000" or "1e6"."""

    minimum: int = 0
    maximum: int = MAX_SAFE_INTEGER

    @override
    def parse_value(self, value: Any, name: str) -> int:
        number = _coerce_number(value, name, integer=True)
        if not (number.is_integer() and self.minimum <= number <= self.maximum):
            valid_range = _format_range(self.minimum, self.maximum)
            raise InputError(f"{name} must be a whole number{valid_range}, not {value!r:.40}.")
        return int(number)


@dataclass
class ChoiceField[T = str](Field[T]):
    options: Sequence[T]

    @override
    def parse_value(self, value: Any, name: str) -> T:
        if value not in self.options:
            raise build_unknown_name_error(name.lower(), value, map(str, self.options))
        return self.options[self.options.index(value)]


@dataclass
class BooleanField(Field[bool]):
    @override
    def parse_value(self, value: Any, name: str) -> bool:
        if not isinstance(value, bool):
            raise InputError(f"{name} must be true or false, not {value!r:.40}.")
        return value


@dataclass
class TextField(Field[str]):
    max_length: int = 200

    @override
    def parse_value(self, value: Any, name: str) -> str:
        if not isinstance(value, str):
            raise InputError(f"{name} must be text, not {value!r:.40}.")
        if len(value) > self.max_length:
            raise InputError(f"{name} must have at most {self.max_length:,} characters, not {len(value):,}.")
        return value


@dataclass
class FloatListField(Field[list[float]]):
    """A list of numbers, or text such as "0.6, 0.5", "0.6 0.5" or "0,6; 0,5"."""

    minimum: float = -inf
    maximum: float = inf
    min_length: int = 2
    max_length: int = 10

    @override
    def parse_value(self, value: Any, name: str) -> list[float]:
        items = validation.validate_number_list(value, name) if isinstance(value, str) else value
        if not isinstance(items, list) or not self.min_length <= len(items) <= self.max_length:
            raise InputError(
                f"{name} must be {self.min_length} to {self.max_length} numbers, separated by commas, "
                f"not {value!r:.40}."
            )
        item_field = FloatField(0, self.minimum, self.maximum)
        item_name = f"Each of the {name.lower().removeprefix('the ')}"
        return [item_field.parse_value(item, item_name) for item in items]


def _coerce_number(value: Any, name: str, *, integer: bool = False) -> float:
    """NaN if `value` is not a number."""
    if isinstance(value, bool):
        return nan
    if isinstance(value, str):
        value = parsing.normalise_number(value, name, integer=integer)
    try:
        return float(value)
    except TypeError, ValueError, OverflowError:
        return nan


def _format_range(minimum: float, maximum: float) -> str:
    if maximum < MAX_SAFE_INTEGER:
        return f" from {minimum:,.12g} to {maximum:,.12g}"
    return f" of {minimum:,.12g} or more" if minimum > -inf else ""
