"""Validators that convert a user's value to its type, or raise InputError naming the parameter and value."""

import math
import re
from collections.abc import Iterable, Mapping
from typing import Any

from bandits.core import limits, parsing
from bandits.core.errors import InputError, build_unknown_name_error

_PERCENT = re.compile(r"(-?(?:\d+(?:\.\d*)?|\.\d+))%")


def format_exact(value: float) -> str:
    """The shortest text that reads back as this number."""
    return str(int(value)) if value == int(value) and abs(value) < 1e16 else repr(float(value))


def format_short(value: float) -> str:
    """Return up to 10 significant digits if that is exact; otherwise 4, as for √2."""
    return f"{value:.10g}" if float(f"{value:.10g}") == value else f"{value:.4g}"


def validate_number(
    value: Any,
    name: str,
    minimum: float = -limits.MAX_MAGNITUDE,
    maximum: float = limits.MAX_MAGNITUDE,
    field: str = "",
) -> float:
    field = field or name
    value = parsing.normalise_number(value, field) if isinstance(value, str) else value
    try:
        parsed = math.nan if isinstance(value, bool) else float(value)
    except OverflowError:
        parsed = math.inf
    except TypeError, ValueError:
        parsed = math.nan
    if math.isnan(parsed):
        raise InputError(f"{name} must be a number, not {value!r:.40}.", field)
    if not minimum <= parsed <= maximum:
        side, bound = ("at least", minimum) if parsed < minimum else ("at most", maximum)
        bound_text = f"{int(bound):,}" if bound == int(bound) else f"{bound:g}"
        raise InputError(f"{name} must be {side} {bound_text}, not {str(value).strip():.40}.", field)
    return parsed + 0.0  # no negative zero


def validate_fraction(value: Any, name: str, minimum: float, maximum: float) -> float:
    """Accept a fraction or a percentage, such as 0.05 or "5%"."""
    if isinstance(value, str) and value.strip().endswith("%"):
        fraction = float(f"{validate_number(value.strip()[:-1], name) / 100:.12g}")
    else:
        fraction = validate_number(value, name)
    if not minimum <= fraction <= maximum:
        raise InputError(
            f"{name} must be from {minimum:g} to {maximum:g}, or from {100 * minimum:g}% to "
            f"{100 * maximum:g}%; got {value!r:.40}.",
            name,
        )
    return fraction


def validate_integer(value: Any, name: str, minimum: int, maximum: int, field: str = "") -> int:
    value = parsing.normalise_number(value, field or name, integer=True) if isinstance(value, str) else value
    parsed = validate_number(value, name, minimum, maximum, field)
    if not parsed.is_integer():
        raise InputError(f"{name} must be a whole number, not {parsed:g}.", field or name)
    return int(parsed)


def validate_choice(value: Any, name: str, options: Iterable[str], field: str = "") -> str:
    parsed = str(value).strip().lower()
    if parsed not in options:
        raise build_unknown_name_error(name, value, options, field or name)
    return parsed


def validate_list(value: Any, name: str, field: str = "") -> list[Any]:
    """A list, from a sequence or from text with commas."""
    if isinstance(value, str):
        return value.replace(",", " ").split()
    if isinstance(value, Mapping) or not isinstance(value, Iterable):
        raise InputError(f"{name} must be a list, not {value!r:.40}.", field or name)
    return list(value)


def validate_number_list(value: Any, name: str, field: str = "", *, integer: bool = False) -> list[Any]:
    """Like `validate_list`, for unvalidated numbers. Text may have percent signs or decimal commas."""
    if isinstance(value, str):
        items = parsing.split_numbers(value, field or name, integer=integer)
    else:
        items = validate_list(value, name, field)
    return [_convert_percentage(item) for item in items]


def _convert_percentage(item: Any) -> Any:
    if isinstance(item, str) and (match := _PERCENT.fullmatch(item)):
        return f"{float(match[1]) / 100:.12g}"
    return item


def validate_mapping(
    value: Any, name: str, known_keys: Iterable[str], field: str | None = None
) -> Mapping[str, Any]:
    if not isinstance(value, Mapping):
        raise InputError(f"{name} must be a table of keys and values, not {value!r:.40}.", field)
    for key in value:
        if key not in known_keys:
            raise build_unknown_name_error(f"{name} key", key, known_keys, field)
    return value
