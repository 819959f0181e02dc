"""Parsing of typed numbers and lists, shared by the page, the command line and TOML.

A comma between two digits may be a decimal mark, a thousands separator or a list separator. It is a list
separator, as in `0.6,0.5` or `100,200`, unless the list has another separator, as in `0,6; 0,5`.
"""

import re

from bandits.core.errors import InputError

_GROUPED = re.compile(r"-?[1-9]\d{0,2}([,\s])\d{3}(\1\d{3})*(\.\d+)?")
_DECIMAL_COMMA = re.compile(r"-?\d+,\d+%?")


def normalise_number(text: str, field: str, *, integer: bool = False) -> str:
    """Return `text` in the syntax of `float`. Non-numeric text is returned for the caller to reject."""
    text = text.strip().replace("−", "-")
    if re.fullmatch(r"-?[1-9]\d{0,2}\.\d{3}" if integer else r"-?[1-9]\d{0,2},\d{3}", text):
        as_thousands = re.sub("[.,]", "", text)
        as_decimal = float(text.replace(",", "."))
        raise InputError(f"{text} could mean {as_thousands} or {as_decimal:g}. Type one of those.", field)
    if _GROUPED.fullmatch(text):
        return re.sub(r"[,\s]", "", text)
    return text.replace(",", ".") if _DECIMAL_COMMA.fullmatch(text) else text


def split_numbers(text: str, field: str, *, integer: bool = False) -> list[str]:
    """Return the items of a list in the syntax of `float`, keeping percent signs.

    >>> split_numbers("0,6; 0,5", "arms")
    ['0.6', '0.5']
    """
    normalised = re.sub(r"\s*%", "% ", text.strip().strip("[]"))
    tokens = re.sub(r";|(?<!\d),|,(?!\d)", " ", normalised).split()
    ambiguous_tokens = [token for token in tokens if "," in token and "." not in token]
    is_single_token = len(tokens) == 1 and "%" not in text
    has_spaced_fractions = re.search("[.%]", text) and text.count(",") == len(ambiguous_tokens)
    has_other_separator = len(tokens) > 1 and (
        ";" in text or ambiguous_tokens == tokens or has_spaced_fractions
    )
    number_pattern = _GROUPED if integer else _DECIMAL_COMMA
    items = []
    for token in tokens:
        # No list item starts with 0 and another digit, so such a comma is inside a number.
        has_inner_comma = re.search(r",0\d", token)
        is_listed_percentage = len(tokens) > 1 and "%" in token
        if token not in ambiguous_tokens or (is_single_token and not has_inner_comma):
            items += token.replace("−", "-").split(",")
        elif number_pattern.fullmatch(token) and (
            has_inner_comma or has_other_separator or is_listed_percentage
        ):
            items.append(normalise_number(token, field, integer=integer))
        else:
            raise build_ambiguous_commas_error(text, field)
    return items


def build_ambiguous_commas_error(text: str, field: str) -> InputError:
    return InputError(
        f"The commas in {text!r:.40} could be inside numbers or between them. "
        "Put a space between the numbers, and write each without a comma, as in 0.5 or 1000.",
        field,
    )


def is_possibly_one_number(text: str, *, integer: bool) -> bool:
    """Whether a list such as `1,500` might have been meant as a single number."""
    return "," in text and bool((_GROUPED if integer else _DECIMAL_COMMA).fullmatch(text.strip()))
