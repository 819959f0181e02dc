"""What the intervals decide. Arrays have shape (..., arms). `sign` is -1 if lower is better."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from bandits.core.arrays import Bools
from bandits.stats.comparison import ArmComparison
from bandits.stats.intervals import Interval, compute_intervals, compute_relative_interval, is_too_early
from bandits.stats.stopping import StoppingRule


def compute_decisive_interval(
    comparisons: Sequence[ArmComparison], base: int, rule: StoppingRule
) -> Interval:
    """The interval that holds under each of several `comparisons` of the same arms."""
    first, *others = (
        compute_intervals(comparison.compute_lifts(base), rule).decisive for comparison in comparisons
    )
    for other in others:
        first = first.enclose(other)
    return first


@dataclass(frozen=True, eq=False)
class Ranking:
    is_winner: Bools
    """The arm beats every other active arm."""
    is_beaten: Bools


def rank_arms(
    comparison: ArmComparison,
    sign: int = 1,
    *,
    contenders: Iterable[int] | None = None,
    alternatives: Sequence[ArmComparison] = (),
) -> Ranking:
    """If all arms are equal, any arm is beaten with probability at most alpha.

    Only `contenders`, by default all arms, can beat others. A claim must also hold in `alternatives`.
    """
    is_active, is_ignored = comparison.participation.is_active, comparison.participation.is_ignored
    is_winner, is_beaten = np.zeros(is_active.shape, np.bool_), np.zeros(is_active.shape, np.bool_)
    arms, comparisons = np.arange(is_active.shape[-1]), [comparison, *alternatives]

    def find_losers(base: int, rule: StoppingRule) -> Bools:
        loses = compute_decisive_interval(comparisons, base, rule).orient(sign).high < 0
        return loses & is_active[..., base, None] & ~is_ignored

    for base in arms.tolist() if contenders is None else contenders:
        losers = find_losers(base, comparison.control_rule)
        is_rival = is_active & (arms != base)
        wins = is_rival.any(-1) & (losers | ~is_rival).all(-1)
        is_winner[..., base] = wins
        if comparison.arm_count > 2 and losers.any():
            # Any one of all pairs can make an arm beaten, whereas a winner needs all of its pairs at once.
            losers = find_losers(base, comparison.pairwise_rule) | (losers & wins[..., None])
        is_beaten |= losers
    return Ranking(is_winner, is_beaten)


@dataclass(frozen=True, eq=False)
class ControlComparison:
    """Each arm against the control. At most one of better, worse and equivalent holds."""

    is_better: Bools
    is_worse: Bools
    is_equivalent: Bools
    """The whole relative interval lies within plus or minus `min_lift`."""
    is_futile: Bools
    """The interval lies below `min_lift`, and not above 0."""
    is_too_early: Bools
    relative_gain: Interval
    """The decisive interval of the relative lift, negated if lower is better."""

    @property
    def can_ship(self) -> Bools:
        return self.is_better & ~self.is_too_early

    @property
    def is_rejected(self) -> Bools:
        return (self.is_worse | self.is_equivalent | self.is_futile) & ~self.is_too_early


def compare_with_control(
    comparison: ArmComparison,
    control: int = 0,
    sign: int = 1,
    min_lift: float | None = None,
    *,
    alternatives: Sequence[ArmComparison] = (),
) -> ControlComparison:
    """Alpha is shared among the arms other than `control`. `min_lift` is relative to the control's mean."""
    rule, lifts = comparison.control_rule, comparison.compute_lifts(control)
    interval = compute_decisive_interval([comparison, *alternatives], control, rule)
    is_excluded = comparison.participation.is_ignored | (np.arange(lifts.value.shape[-1]) == control)
    interval = Interval(
        np.where(is_excluded, np.nan, interval.low), np.where(is_excluded, np.nan, interval.high)
    )
    gain = interval.orient(sign)
    relative_gain = compute_relative_interval(lifts, interval, rule).orient(sign)
    threshold = np.nan if min_lift is None else min_lift
    is_below_threshold = relative_gain.high < threshold
    is_equivalent = is_below_threshold & (relative_gain.low > -threshold)
    return ControlComparison(
        is_better=(gain.low > 0) & ~is_equivalent,
        is_worse=(gain.high < 0) & ~is_equivalent,
        is_equivalent=is_equivalent,
        is_futile=is_below_threshold & (gain.low <= 0),
        is_too_early=is_too_early(lifts, rule),
        relative_gain=relative_gain,
    )


@dataclass(frozen=True, eq=False)
class GuardrailCheck:
    """Neither holds while the interval includes the margin."""

    is_within_margin: Bools
    is_past_margin: Bools


def check_guardrail(result: ControlComparison, margin: float) -> GuardrailCheck:
    """A test of non-inferiority. Shipping needs every guardrail to pass, so they do not share alpha."""
    gain = result.relative_gain
    return GuardrailCheck(is_within_margin=gain.low > -margin, is_past_margin=gain.high < -margin)


@dataclass(frozen=True, eq=False)
class Shipping:
    can_ship: Bools
    is_rejected: Bools


def decide_shipping(primary: ControlComparison, guardrails: Iterable[GuardrailCheck]) -> Shipping:
    can_ship, is_rejected = primary.can_ship, primary.is_rejected
    for guardrail in guardrails:
        can_ship = can_ship & guardrail.is_within_margin
        is_rejected = is_rejected | (guardrail.is_past_margin & ~primary.is_too_early)
    return Shipping(can_ship, is_rejected)
