"""A recommendation from a comparison. The plain test is simpler, so it is the default."""

from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import Literal

from bandits.core.formatting import format_estimate, format_number, format_percent
from bandits.planner.comparison import Comparison
from bandits.planner.design import Design
from bandits.planner.report import describe_goal, describe_sample_size
from bandits.planner.sizing import find_sample_size

MIN_RELATIVE_SAVING = 0.01  # of the conversions that the even split makes during the test
MAX_POWER_LOSS = 0.1
MIN_COVERAGE = 0.93


@dataclass(frozen=True)
class Advice:
    """What to run. `text` says it, with the reason."""

    choice: Literal["plain", "bandit", "depends"]
    text: str
    warnings: tuple[str, ...]
    """About intervals that mislead under this plan."""


class _Reason(Enum):
    EQUAL_VARIANTS = auto()
    NO_UPDATE = auto()
    NO_FREE_TRAFFIC = auto()
    UNCLEAR_SAVING = auto()
    NEGATIVE_SAVING = auto()
    SMALL_SAVING = auto()
    SAVING_COSTS_POWER = auto()
    LARGE_SAVING = auto()


def how_long(plan: Design) -> str:
    """The length of a plain test, in a sentence or two."""
    return describe_sample_size(plan, find_sample_size(plan))


def advise(comparison: Comparison) -> Advice:
    """Which to run, and why.

    Examples:
        >>> from bandits.planner import Plan, compare
        >>> advise(compare(Plan("3%, 6%", visitors=4000, days=14))).choice
        'bandit'
    """
    reason, warnings = _choose_reason(comparison), _build_warnings(comparison)
    if reason is _Reason.LARGE_SAVING:
        return Advice("bandit", f"Use the bandit. It saves {_describe_saving(comparison)}.", warnings)
    if reason is _Reason.SAVING_COSTS_POWER:
        return Advice("depends", _describe_trade_off(comparison), warnings)
    return Advice("plain", f"Run the plain test. {_explain_plain_test(comparison, reason)}", warnings)


def _choose_reason(comparison: Comparison) -> _Reason:
    plan, saved = comparison.plan, comparison.saved
    if not plan.gaps.any():
        return _Reason.EQUAL_VARIANTS
    if plan.batches == 1:
        return _Reason.NO_UPDATE
    if plan.floor * len(plan.rates) > 1 - 1e-9:
        return _Reason.NO_FREE_TRAFFIC
    if not saved.clear:
        return _Reason.UNCLEAR_SAVING
    if saved.mean < 0:
        return _Reason.NEGATIVE_SAVING
    if saved.mean < MIN_RELATIVE_SAVING * _compute_even_total(comparison):
        return _Reason.SMALL_SAVING
    bandit_power = comparison.thompson_power
    power_loss = comparison.even_power.fraction - bandit_power.fraction if bandit_power else 0.0
    if plan.has_lift and power_loss > MAX_POWER_LOSS:
        return _Reason.SAVING_COSTS_POWER
    return _Reason.LARGE_SAVING


def _compute_even_total(comparison: Comparison) -> float:
    return comparison.plan.total_visitors * float(comparison.plan.means.mean())


def _describe_unit(design: Design) -> str:
    return "in revenue" if design.order_values else "conversions"


def _describe_saving(comparison: Comparison) -> str:
    saved, unit = comparison.saved, _describe_unit(comparison.plan)
    saved_during = comparison.even.lost_during.mean - comparison.thompson.lost_during.mean
    fraction = saved_during / _compute_even_total(comparison)
    share = f"{format_percent(fraction, 2 if abs(fraction) < 0.02 else 1)} of the test's total"
    amount = format_estimate(saved)
    if amount == format_estimate(replace(saved, mean=saved_during)):
        return f"{amount} {unit}, {share}"
    return f"{amount} {unit} in all ({format_number(saved_during, 0)} during the test, {share})"


def _describe_trade_off(comparison: Comparison) -> str:
    plan, bandit_power = comparison.plan, comparison.thompson_power
    assert bandit_power is not None
    priority = "revenue matters" if plan.order_values else "conversions matter"
    return (
        f"Use the bandit if {priority} most: it saves {_describe_saving(comparison)}. Run the plain test if "
        f"you must show that {describe_goal(plan)}: it does so in "
        f"{format_percent(comparison.even_power.fraction)} of tests, and the bandit in "
        f"{format_percent(bandit_power.fraction)}."
    )


def _explain_plain_test(comparison: Comparison, reason: _Reason) -> str:
    plan, saved = comparison.plan, comparison.saved
    match reason:
        case _Reason.EQUAL_VARIANTS:
            verb = "earn" if plan.order_values else "convert"
            return f"The variants {verb} equally well, so a bandit has nothing to save."
        case _Reason.NO_UPDATE:
            return "The test ends before the bandit's first update, so both split the visitors evenly."
        case _Reason.NO_FREE_TRAFFIC:
            return "The minimum shares take up all the visitors, so both split them evenly."
        case _Reason.UNCLEAR_SAVING:
            return f"On {plan.unit} the two are too close to call: the bandit saves {format_estimate(saved)}."
        case _Reason.NEGATIVE_SAVING:
            loss = format_estimate(replace(saved, mean=-saved.mean))
            return f"The bandit loses {loss} more {_describe_unit(plan)}."
        case _:
            return (
                f"The bandit saves only {_describe_saving(comparison)}. That is little for a test that is "
                "harder to run and read."
            )


def _build_warnings(comparison: Comparison) -> tuple[str, ...]:
    even, naive = comparison.even.naive.coverage, comparison.thompson.naive.coverage
    weighted = comparison.weighted.coverage
    if max(even.interval) < MIN_COVERAGE:
        return (
            "There is too little data for these intervals. Even the plain test's holds the truth in only "
            f"{format_percent(even.fraction)} of tests.",
        )
    warnings = []
    if max(naive.interval) < MIN_COVERAGE:
        warnings.append(
            "Do not read the bandit's data as if it were an A/B test. The naive 95% interval holds the "
            f"truth in only {format_percent(naive.fraction)} of tests."
        )
    if max(weighted.interval) < MIN_COVERAGE:
        warnings.append(
            f"The weighted interval holds the truth in only {format_percent(weighted.fraction)} of tests. "
            "It needs more conversions in every variant: raise the minimum share."
        )
    return tuple(warnings)
