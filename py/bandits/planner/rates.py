"""Conversion rates as people type them: 3%, 0.03 or 3,0."""

import re
from collections.abc import Sequence

from bandits.core import parsing, validation
from bandits.core.errors import InputError
from bandits.environments.arms import format_arm_name

MAX_VARIANTS = 10
_FIELD = "rates"
_RATE_PATTERN = re.compile(r"((?:\d+\.?\d*|\.\d+)(?:e-\d+)?)(%?)")
_MAX_TEXT_LENGTH = 400


def format_rate(rate: float) -> str:
    """Text that reads back as this rate, such as "3.3%"."""
    return f"{100 * rate:.12g}%"


def parse_rates(rates: str | Sequence[float | str]) -> tuple[float, ...]:
    """Fractions, from text such as "3%, 3.3%" or from a list. A list's numbers must be fractions already."""
    items = (
        _split_text(rates)
        if isinstance(rates, str)
        else validation.validate_list(rates, "The conversion rates", _FIELD)
    )
    if not 2 <= len(items) <= MAX_VARIANTS:
        raise InputError(
            f"rates must hold from 2 to {MAX_VARIANTS} values, such as 3%, 3.3%; got {len(items)}.", _FIELD
        )
    if all(isinstance(item, str) for item in items):
        return _parse_texts(items)
    return tuple(
        validation.validate_number(
            item, f"As a fraction, variant {format_arm_name(index)}'s rate", 0, 1, _FIELD
        )
        for index, item in enumerate(items)
    )


def _split_text(text: str) -> list[str]:
    if len(text) > _MAX_TEXT_LENGTH:
        raise InputError(f"rates must fit in {_MAX_TEXT_LENGTH} characters; got {len(text):,}.", _FIELD)
    if re.fullmatch(r"\d+(,\d+)+", text.strip()):  # rates are often typed with a decimal comma
        raise parsing.build_ambiguous_commas_error(text, _FIELD)
    return parsing.split_numbers(text, _FIELD)


def _parse_texts(items: list[str]) -> tuple[float, ...]:
    """A bare number is a percentage above 1 and a fraction below, unless other items make it ambiguous."""
    numbers = []
    for item in items:
        match = _RATE_PATTERN.fullmatch("".join(item.split()).replace(",", "."))
        if not match or float(match[1]) > 100:
            raise InputError(f"{item!r:.40} is not a rate from 0% to 100%. Write 3%, 0.03 or 3,0.", _FIELD)
        numbers.append((float(match[1]), bool(match[2])))
    percentages = [
        number for number, has_percent_sign in numbers if number > 1 or (has_percent_sign and number)
    ]
    rates = []
    for number, has_percent_sign in numbers:
        if has_percent_sign or number > 1 or (number == 1 and percentages):
            rates.append(float(f"{number / 100:.12g}"))
        # Beside 1.2%, the number 0.8 is nearer in ratio as 0.8% than as 80%.
        elif number == 1 or (percentages and 10 * number > max(percentages)):
            raise InputError(
                f"{number:g} could mean {number:g}% or {format_rate(number)}. Type it with a % sign.", _FIELD
            )
        else:
            rates.append(number)
    return tuple(rates)
