"""Formatting of numbers and lists for display."""

from collections.abc import Sequence
from math import floor, isfinite, isnan, log10
from typing import Protocol

MISSING = "–"


class IntervalEstimate(Protocol):
    @property
    def mean(self) -> float: ...
    @property
    def margin(self) -> float: ...


def format_number(value: float, decimals: int = 1) -> str:
    """Return text such as "1,234.5", with U+2212 as the minus sign."""
    if not isfinite(value):
        return MISSING
    # The last bits of a sum vary by platform; dropping them keeps the rounding identical.
    stable_value = float(f"{value:.11g}")
    return f"{stable_value:z,.{decimals}f}".replace("-", "−")


def format_signed(value: float, decimals: int = 1) -> str:
    text = format_number(value, decimals)
    return f"+{text}" if value > 0 and text.strip("0.") else text


def format_percent(fraction: float, decimals: int = 0) -> str:
    return f"{format_number(100 * fraction, decimals)}%" if isfinite(fraction) else MISSING


def format_with_error(mean: float, error: float, decimals: int = 1) -> str:
    """Such as "15.5 ± 2.0", or the mean alone where a single run gives no error."""
    return (
        f"{format_number(mean, decimals)} ± {format_number(error, decimals)}"
        if isfinite(error)
        else format_number(mean, decimals)
    )


def format_count(count: int, noun: str) -> str:
    """Such as "1 run" or "2,000 runs"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def format_time_left(seconds: float) -> str:
    if seconds < 90:
        return f"about {max(1, round(seconds))} s left"
    return f"about {round(seconds / 60)} min left"


def choose_decimals(value: float) -> int:
    """Return the number of decimals that shows about three significant digits of `value`."""
    magnitude = float(f"{abs(value):.11g}")
    return 1 if magnitude < 1e-9 else min(6, max(0, 2 - floor(log10(magnitude))))


def format_estimate(estimate: IntervalEstimate) -> str:
    """Return the mean and the half-width of its 95% interval, such as "15.7 ± 2.0"."""
    margin = 0 if isnan(estimate.margin) else estimate.margin
    decimals = choose_decimals(max(abs(estimate.mean), margin))
    if 1e-9 < margin < 10.0**-decimals:  # a non-zero margin must not round to 0
        decimals = max(decimals, choose_decimals(margin) - 2)
    if isnan(estimate.margin):
        return format_number(estimate.mean, decimals)
    return f"{format_number(estimate.mean, decimals)} ± {format_number(margin, decimals)}"


def format_list(names: Sequence[str]) -> str:
    """Such as "A, B and C"."""
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def escape_unprintable(text: str) -> str:
    """Escape line breaks and control characters, which a terminal would interpret."""
    if text.isprintable():
        return text
    return "".join(character if character.isprintable() else repr(character)[1:-1] for character in text)
