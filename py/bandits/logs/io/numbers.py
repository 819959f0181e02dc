"""Numbers as spreadsheets and databases write them. A cell that is no number gives NaN."""

import re
import unicodedata
from collections.abc import Iterable
from math import isfinite, nan

import numpy as np

from bandits.core.arrays import Floats
from bandits.logs.io.encoding import Array

NULL_MARKERS = frozenset(
    ["", "null", "nan", "nat", "na", "n/a", "#n/a", "<na>", "none", "nil", "undefined", "\\n", "-"]
)
_BOOLEAN_WORDS = {
    **dict.fromkeys(["true", "t", "yes", "y", "wahr", "vrai", "verdadero", "ja", "oui", "sí"], 1.0),
    **dict.fromkeys(["false", "f", "no", "n", "falsch", "faux", "falso", "nein", "non"], 0.0),
}
_CURRENCY_WORD = re.compile(
    "USD|EUR|GBP|JPY|CNY|RMB|INR|CHF|CAD|AUD|NZD|SEK|NOK|DKK|PLN|CZK|HUF|RON|BRL|MXN|ARS|CLP|COP|ZAR|NGN|KES"
    r"|EGP|KRW|SGD|HKD|TWD|THB|IDR|MYR|PHP|VND|PKR|TRY|RUB|UAH|ILS|AED|SAR|kr\.?|zł|Kč|Rs\.?|Rp|Ft|元|円",
    re.IGNORECASE,
)
_AMOUNT = re.compile(
    r"(?P<sign>[-+]?)\s*(?P<prefix>[^\d\s,+-]*?)\s*(?P<inner_sign>-?)"
    r"(?P<digits>[.,]?\d(?:[\d.,'’ ]*\d)?|-)\s*(?P<suffix>[^\d\s]*)"
)
# The groups of two digits are Indian, as in 1,23,456.
_GROUPED = re.compile(r"[1-9]\d{0,2}([,. '’])(?:\d{2,3}\1)*\d{3}(?:(?!\1)([.,])\d+)?")
_AMBIGUOUS = re.compile(r"\D*[1-9]\d{0,2}([.,])\d{3}\D*")
_FULL_WIDTH = str.maketrans("０１２３４５６７８９．，％－", "0123456789.,%-")
_MAX_CELL_LENGTH = 60
_MAX_EXACT_DIGITS = 15
_BLOCK_SIZE = 1 << 16


def is_boolean_word(cell: str) -> bool:
    return cell.strip().casefold() in _BOOLEAN_WORDS


def find_decimal_mark(cells: Iterable[str]) -> str:
    """The mark that the cells prove, as `12,5`, `0.125` and `1,234.50` do, or else an empty string."""
    marks = set()
    for cell in cells:
        if not _AMBIGUOUS.fullmatch(cell) and (
            match := re.search(r"([.,])\d+\D*$", cell[-_MAX_CELL_LENGTH:])
        ):
            is_grouping = cell.count(match[1]) > 1
            marks.add({".": ",", ",": "."}[match[1]] if is_grouping else match[1])
    return marks.pop() if len(marks) == 1 else ""


def get_ambiguous_mark(cell: str) -> str:
    """The mark in a cell such as `1,234`, which could be decimal or group thousands."""
    match = _AMBIGUOUS.fullmatch(cell)
    return match[1] if match else ""


def get_currency(cell: str) -> str:
    """The currency symbol or code of an amount, or an empty string."""
    match = _match_amount(cell)
    return (match["prefix"] or match["suffix"]).upper().strip("%") if match else ""


def parse_number(cell: str, decimal_mark: str = "") -> float:
    """A number, an amount, a percentage or a yes/no word.

    With a `decimal_mark`, a cell that uses the other one is no number. Without, `1,234` is none.
    """
    text = (cell if cell.isascii() else cell.translate(_FULL_WIDTH)).strip()
    if decimal_mark != "," or "." not in text:
        try:
            value = float(text)
        except ValueError:
            pass
        else:
            return value if isfinite(value) and "_" not in text else nan
    if text.casefold() in _BOOLEAN_WORDS:
        return _BOOLEAN_WORDS[text.casefold()]
    if decimal_mark != "." and re.fullmatch(r"-?\d,\d+[eE][-+]?\d{1,2}", text):
        return float(text.replace(",", "."))
    if not (match := _match_amount(text)):
        return nan
    if match["digits"] == "-":  # Accounting formats write zero as "$ -".
        return 0.0 if get_currency(text) else nan
    value = _parse_digits(match["digits"], decimal_mark)
    if "-" in (match["sign"], match["inner_sign"]) or "(" in text:
        value = -value
    return value / 100 if match["suffix"] == "%" else value


def parse_count(cell: str) -> float:
    """An integer from 0 up. Here `6,417` and `6.417` can only be thousands."""
    value = parse_number(cell, {",": ".", ".": ",", "": ""}[get_ambiguous_mark(cell)])
    return value if value >= 0 and value.is_integer() else nan


def _match_amount(cell: str) -> re.Match[str] | None:
    if len(cell) > _MAX_CELL_LENGTH:
        return None
    text = " ".join(cell.replace("−", "-").split())
    if "(" in text and text.endswith(")"):  # Accounting formats put a negative amount in parentheses.
        text = text[:-1].replace("(", "", 1)
    match = _AMOUNT.fullmatch(text)
    if match and _is_currency(match["prefix"]) and (match["suffix"] == "%" or _is_currency(match["suffix"])):
        return match
    return None


def _is_currency(text: str) -> bool:
    if not text or _CURRENCY_WORD.fullmatch(text):
        return True
    return len(text) <= 3 and unicodedata.category(text[-1]) == "Sc"  # such as $, ₹ or US$


def _parse_digits(digits: str, decimal_mark: str) -> float:
    ambiguous_mark = get_ambiguous_mark(digits)
    if ambiguous_mark == "," and not decimal_mark:
        return nan
    is_decimal = bool(ambiguous_mark) and ambiguous_mark == (decimal_mark or ".")
    if not is_decimal and (match := _GROUPED.fullmatch(digits)) and match[1] != decimal_mark:
        digits = digits.replace(match[1], "")
    if not re.fullmatch(rf"\d*(?:[{decimal_mark or '.,'}]\d+)?", digits):
        return nan
    return float(digits.replace(",", "."))


def parse_plain_numbers(cells: Array, decimal_mark: str | None) -> Floats:
    """Fixed-width bytes that hold only digits and at most one `decimal_mark`. NaN for any other cell."""
    matrix = np.ascontiguousarray(cells).view(np.uint8).reshape(len(cells), cells.itemsize)
    numbers = np.empty(len(cells))
    for start in range(0, len(cells), _BLOCK_SIZE):  # A block stays in the processor's cache.
        block = matrix[start : start + _BLOCK_SIZE]
        numbers[start : start + _BLOCK_SIZE] = _parse_plain_block(block, decimal_mark)
    return numbers


def _parse_plain_block(block: Array, decimal_mark: str | None) -> Floats:
    mantissa = np.zeros(len(block))
    digit_count, mark_count, decimal_count = np.zeros((3, len(block)), np.uint8)
    is_plain = np.ones(len(block), np.bool_)
    for characters in np.ascontiguousarray(block[:, : _MAX_EXACT_DIGITS + 2].T):
        if not characters.any():
            break
        digits = characters - np.uint8(ord("0"))
        is_digit = digits < 10
        is_mark = characters == ord(decimal_mark) if decimal_mark else np.zeros_like(is_digit)
        is_plain &= is_digit | is_mark | (characters == 0)
        mantissa = np.where(is_digit, 10 * mantissa + digits, mantissa)
        digit_count += is_digit
        decimal_count += is_digit & (mark_count > 0)
        mark_count += is_mark
    is_plain &= (digit_count > 0) & (digit_count <= _MAX_EXACT_DIGITS) & (mark_count <= 1)
    if decimal_count.any():  # Both operands are exact, so the quotient is correctly rounded.
        mantissa /= np.array([float(10**power) for power in range(_MAX_EXACT_DIGITS + 3)])[decimal_count]
    return np.where(is_plain, mantissa, nan)
