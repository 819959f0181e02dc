"""Cells, controls and phrases that the lessons' figures share."""

from math import isnan

from bandits.core.formatting import MISSING, format_estimate, format_number, format_percent, format_with_error
from bandits.figures.controls import Choice, Option
from bandits.stats.estimates import Estimate, Share
from bandits.views.blocks import Cell

_SUPERSCRIPT_DIGITS = "⁰¹²³⁴⁵⁶⁷⁸⁹"


def build_estimate_cell(estimate: Estimate[float], decimals: int | None = None, *, unit: str = "") -> Cell:
    """A mean with its 95% margin below it, which keeps a table of many columns narrow."""
    if isnan(estimate.mean):
        return Cell(MISSING)
    if decimals is None:
        text = format_estimate(estimate)
    else:
        text = format_with_error(estimate.mean, estimate.margin, decimals)
    mean, _, margin = text.partition(" ")
    return Cell(mean + unit, detail=margin or None)


def describe_difference(difference: Estimate[float]) -> str:
    """The predicate that compares one policy's regret to another's, such as "loses 3.0 ± 0.5 less than"."""
    if not difference.clear:
        return "is too close to call against"
    magnitude = format_estimate(Estimate(abs(difference.mean), difference.se, difference.runs))
    return f"loses {magnitude} {'less' if difference.mean < 0 else 'more'} than"


def format_share_interval(share: Share) -> str:
    """Its 95% interval, such as "22–54%"."""
    low, high = share.interval
    return f"{format_number(100 * low, 0)}–{format_percent(high)}"


def format_power_of_ten(number: int) -> str:
    """Such as "10⁵". Other numbers are written in full."""
    exponent = len(str(number)) - 1
    return f"10{_SUPERSCRIPT_DIGITS[exponent]}" if number == 10**exponent else f"{number:,}"


def build_ties_choice(ties: str) -> Choice:
    options = [Option("random", "A random arm"), Option("first", "The first arm")]
    return Choice("ties", "Ties go to", ties, options)
