"""A test's length and what it can detect, in words and tables, for the page and the terminal alike."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import floor, log10
from typing import Self

from bandits.core.formatting import MISSING, format_count, format_percent
from bandits.planner.design import Design
from bandits.planner.rates import format_rate
from bandits.planner.sizing import SampleSize, estimate_power, find_detectable_lift
from bandits.stats.day_variation import MIN_DAY_COUNT
from bandits.views.blocks import Table


@dataclass(frozen=True)
class Sensitivity:
    """What a plain test of one length detects."""

    days: int
    horizon: int
    power: float | None
    """For the design's own lift. None if it has none."""
    detectable_lift: float | None
    """Relative to the control's rate."""

    @classmethod
    def from_design(cls, design: Design, days: int) -> Self:
        power = estimate_power(design, days).fraction if design.has_lift else None
        return cls(days, days * design.visitors, power, find_detectable_lift(design, days))


def describe_goal(design: Design) -> str:
    """Such as "B beats A"."""
    return f"{design.names[design.challenger]} {'is worse than' if design.lift < 0 else 'beats'} A"


def describe_sample_size(design: Design, size: SampleSize | None) -> str:
    if not design.has_lift:
        return "There is no lift over A to find, so no length of test would prove one."
    if size is None:
        return "The lift over A is too small to find, even with a million million visitors."
    text = (
        f"A plain test needs {format_count(size.days, 'day')}, or a horizon of {size.horizon:,} visitors, to "
        f"show that {describe_goal(design)} in {format_rate(design.power)} of tests. You may look every day."
    )
    if len(design.rates) > 2:
        text += " Telling the new variants apart can take far longer."
    if size.days < MIN_DAY_COUNT:
        text += " If weekdays may differ, run for a whole week."
    return text


def describe_detectable_lift(design: Design, sensitivity: Sensitivity) -> str:
    length, power = format_count(sensitivity.days, "day"), format_rate(design.power)
    if sensitivity.detectable_lift is None:
        return f"In {length}, no lift over A is found in {power} of tests."
    return (
        f"In {length}, the smallest lift that it finds in {power} of tests is "
        f"{_format_lift(design, sensitivity.detectable_lift)}."
    )


def build_sensitivity_table(design: Design, sensitivities: Sequence[Sensitivity]) -> Table:
    rows = [
        [
            f"{sensitivity.days:,}",
            f"{sensitivity.horizon:,}",
            MISSING if sensitivity.power is None else format_percent(sensitivity.power),
            MISSING
            if sensitivity.detectable_lift is None
            else _format_lift(design, sensitivity.detectable_lift),
        ]
        for sensitivity in sensitivities
    ]
    columns = ["Days", "Horizon", "Power", f"Smallest lift at {format_rate(design.power)} power"]
    return Table(f"What a plain test detects, with α = {format_rate(design.alpha)}", columns, rows)


def _format_lift(design: Design, relative_lift: float) -> str:
    """Such as "+11.2% (3% to 3.34%)"."""
    base_rate = design.rates[0]
    # One more digit for each power of ten by which the lift is smaller than 10%.
    digit_count = 3 + max(0, -floor(log10(relative_lift)) - 1)
    new_rate = float(f"{base_rate * (1 + relative_lift):.{digit_count}g}")
    return f"+{format_rate(relative_lift)} ({format_rate(base_rate)} to {format_rate(new_rate)})"
