"""Intervals of lifts. Each guard only widens, so it can delay a decision but never cause one."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from bandits.core.arrays import Bools, Floats
from bandits.stats.day_variation import MIN_DAY_COUNT
from bandits.stats.distributions import compute_t_critical_values, compute_wilson_bounds
from bandits.stats.lifts import ArmTerm, Lifts
from bandits.stats.stopping import MIN_OUTCOME_COUNT, StoppingRule
from bandits.stats.sufficient import divide_or_zero

_TOLERANCE = 1e-9
_MIN_WALD_OUTCOME_COUNT = 100  # a rate's score interval fades into Wald's from half of this to this
_MIN_COLLAPSE_COUNT = 300  # an arm that expects this many amounts and has almost none is not merely unlucky
_ASSUMED_DAY_SPREAD = 0.3  # of the daily lift, as a share of the metric, until the days can show it


@dataclass(frozen=True, eq=False)
class Interval:
    """Bounds of shape (..., arms). NaN where there are too few outcomes."""

    low: Floats
    high: Floats

    def orient(self, sign: int) -> Self:
        """With `sign` -1, the interval of the negated lift, so that above 0 is always better."""
        return self if sign > 0 else type(self)(-self.high, -self.low)

    def enclose(self, other: Self) -> Self:
        """The smallest interval that holds both. NaN if either is."""
        return type(self)(np.minimum(self.low, other.low), np.maximum(self.high, other.high))

    @property
    def excludes_zero(self) -> Bools:
        return (self.low > 0) | (self.high < 0)


@dataclass(frozen=True, eq=False)
class Intervals:
    """Nested intervals, from the narrowest to the widest."""

    sampling: Interval
    """For independent visitors and a steady lift. At one planned look, the textbook's."""
    with_tails: Interval
    """Also allows for skew and for unobserved tails."""
    with_days: Interval
    """Also allows for the observed variation between days."""
    decisive: Interval
    """Also allows for variation that too few days cannot show. Decisions use this one."""
    is_planned: bool

    @property
    def reported(self) -> Interval:
        return self.sampling if self.is_planned else self.with_days


@dataclass(frozen=True, eq=False)
class _Margins:
    below: Floats
    above: Floats

    def add_margin(self, margin: Floats) -> Self:
        """Add an independent source of error."""
        return type(self)(np.hypot(self.below, margin), np.hypot(self.above, margin))

    def scale(self, factor: Floats) -> Self:
        return type(self)(self.below * factor, self.above * factor)


def compute_intervals(lifts: Lifts, rule: StoppingRule) -> Intervals:
    """`rule` holds the alpha of one comparison."""
    z = rule.compute_z(lifts.outcome_count, lifts.test_size)
    if rule.planned and not lifts.is_rate:
        z = compute_t_critical_values(rule.alpha, lifts.degrees_of_freedom)
    standard_error = np.sqrt(lifts.variance)
    if lifts.is_rate:
        # Rates of 0% and 100% have no variance, yet are no more certain than one visitor allows.
        smaller_count = np.minimum(lifts.own.effective_count, lifts.base.effective_count)
        margin = z * np.maximum(standard_error, 1 / np.maximum(smaller_count, 1))
        with_tails = _compute_score_margins(lifts, z, margin)
    else:
        margin = z * standard_error
        with_tails = _compute_skewed_margins(lifts, z, pool_variances=not rule.planned)

    days = lifts.days
    # The variation between days is itself estimated from few days: the first-order term of Student's t.
    degrees = np.maximum(days.day_count, MIN_DAY_COUNT) - 1
    student_factor = 1 + days.evidence**2 * (z * z + 1) / (4 * degrees)
    with_days = with_tails.add_margin(z * np.sqrt(days.variance)).scale(student_factor)
    decisive = with_days.add_margin(z * np.sqrt(_compute_early_variance(lifts, rule)))

    value = np.where(has_enough_outcomes(lifts), lifts.value, np.nan)
    limit = 1.0 if lifts.is_binary else np.inf

    def build_interval(margins: _Margins, slack: Floats | float = 0.0) -> Interval:
        low, high = value - margins.below - slack, value + margins.above + slack
        return Interval(np.clip(low, -limit, limit), np.clip(high, -limit, limit))

    return Intervals(
        sampling=build_interval(_Margins(margin, margin)),
        with_tails=build_interval(with_tails),
        with_days=build_interval(with_days),
        # The slack keeps rounding errors from separating arms that are exactly equal.
        decisive=build_interval(decisive, slack=1e-12 * np.abs(lifts.base.mean)),
        is_planned=rule.planned,
    )


def has_enough_outcomes(lifts: Lifts) -> Bools:
    """Whether the normal approximation holds for each pair."""
    own, base, minimum = lifts.own, lifts.base, MIN_OUTCOME_COUNT - _TOLERANCE
    expected_count = lifts.expected_outcome_count
    if not lifts.is_binary:
        # An arm that sells rarely but dearly shows its variance only through its own amounts.
        has_own_amounts = np.minimum(own.nonzero_count, base.nonzero_count) >= minimum
        return has_own_amounts | (expected_count >= _MIN_COLLAPSE_COUNT)
    is_own_smaller = own.effective_count < base.effective_count
    smaller_count = np.minimum(own.effective_count, base.effective_count)
    smaller_rate = np.where(is_own_smaller, own.nonzero_share, base.nonzero_share)
    are_successes_rarer = (
        2 * (own.nonzero_count + base.nonzero_count) <= own.visitor_count + base.visitor_count
    )
    observed_count = smaller_count * np.where(are_successes_rarer, smaller_rate, 1 - smaller_rate)
    return np.maximum(expected_count, observed_count) >= minimum


def is_too_early(lifts: Lifts, rule: StoppingRule) -> Bools:
    """Whether a pair has run for under `MIN_DAY_COUNT` days, and the test has not reached its planned end."""
    return (lifts.days.day_span < MIN_DAY_COUNT) & ~rule.is_complete(lifts.test_size)


def compute_relative_lifts(lifts: Lifts) -> Floats:
    """Each lift as a share of the base's mean. NaN unless that mean is positive."""
    return lifts.value / np.where(lifts.base.mean > 0, lifts.base.mean, np.nan)


def compute_relative_interval(lifts: Lifts, interval: Interval, rule: StoppingRule) -> Interval:
    """The delta method on the logarithm of the ratio of means, at the width of `interval`."""
    base_mean = np.where(lifts.base.mean > 0, lifts.base.mean, np.nan)
    own_mean = np.where(lifts.own.mean > 0, lifts.own.mean, np.nan)
    own_variance, base_variance = lifts.own.variance / own_mean**2, lifts.base.variance / base_mean**2
    log_variance = own_variance + base_variance + lifts.indirect_variance / (own_mean * base_mean)
    scale = np.sqrt(divide_or_zero(log_variance, lifts.variance))
    if rule.planned and not lifts.is_rate:
        log_t = compute_t_critical_values(
            rule.alpha, lifts.compute_welch_degrees(own_variance, base_variance)
        )
        scale *= log_t / compute_t_critical_values(rule.alpha, lifts.degrees_of_freedom)

    def convert_bound(bound: Floats) -> Floats:
        converted = own_mean / base_mean * np.exp(np.minimum(scale * (bound - lifts.value), 50)) - 1
        # Where the delta method fails, or would change the sign of the bound, divide the bound itself.
        is_usable = (converted * bound > 0) & (scale > 0)
        lowest: Floats = np.where(lifts.own.mean >= 0, -1.0, -np.inf)
        linear: Floats = np.maximum(bound / base_mean, lowest)
        return np.where(is_usable, converted, linear)

    return Interval(convert_bound(interval.low), convert_bound(interval.high))


def _compute_score_margins(lifts: Lifts, z: Floats, wald_margin: Floats) -> _Margins:
    """Newcombe's hybrid score interval, where it is wider than Wald's and outcomes are few."""

    def compute_arm_margins(term: ArmTerm) -> _Margins:
        rate = np.clip(term.nonzero_share, 0, 1)
        low, high = compute_wilson_bounds(rate, np.maximum(term.effective_count, 1), z)
        return _Margins(rate - low, high - rate)

    own, base = compute_arm_margins(lifts.own), compute_arm_margins(lifts.base)
    score = _Margins(np.hypot(own.below, base.above), np.hypot(own.above, base.below))
    score = score.add_margin(z * np.sqrt(lifts.indirect_variance))
    weight = np.clip(2 - 2 * lifts.expected_outcome_count / _MIN_WALD_OUTCOME_COUNT, 0, 1)
    return _Margins(
        wald_margin + weight * np.maximum(score.below - wald_margin, 0),
        wald_margin + weight * np.maximum(score.above - wald_margin, 0),
    )


def _compute_skewed_margins(lifts: Lifts, z: Floats, *, pool_variances: bool) -> _Margins:
    """Extend the side towards which the lift is skewed, by the Cornish-Fisher term of a t statistic."""
    own, base = lifts.own, lifts.base
    pooled_variance = _compute_pooled_variance(own, base) if pool_variances else 0.0

    def compute_margin(variance: Floats) -> Floats:
        total: Floats = np.maximum(variance, pooled_variance) + lifts.indirect_variance
        return z * np.sqrt(total)

    # An unobserved tail can only raise its arm's mean.
    below = compute_margin(own.variance + base.variance_with_tail)
    above = compute_margin(own.variance_with_tail + base.variance)
    shift = divide_or_zero(own.third_cumulant + base.third_cumulant, lifts.variance) * (2 * z * z + 1) / 6
    return _Margins(below + np.maximum(-shift, 0), above + np.maximum(shift, 0))


def _compute_pooled_variance(own: ArmTerm, base: ArmTerm) -> Floats:
    """Of the lift, if both arms had one variance. A small arm may have missed its large amounts."""
    sum_of_squares = own.visitor_variance * own.visitor_count + base.visitor_variance * base.visitor_count
    pooled = divide_or_zero(sum_of_squares, own.visitor_count + base.visitor_count)
    return divide_or_zero(pooled, own.effective_count) + divide_or_zero(pooled, base.effective_count)


def _compute_early_variance(lifts: Lifts, rule: StoppingRule) -> Floats:
    level = np.maximum(np.abs(lifts.own.mean), np.abs(lifts.base.mean))
    if lifts.is_binary:
        failure_rate: Floats = 1 - np.minimum(lifts.own.mean, lifts.base.mean)
        level = np.minimum(level, np.abs(failure_rate))
    else:  # a large constant in the amounts says nothing about their variation
        level = np.minimum(level, np.sqrt((lifts.own.visitor_variance + lifts.base.visitor_variance) / 2))
    variance = (_ASSUMED_DAY_SPREAD * level) ** 2 / np.maximum(lifts.days.day_span, 1)
    return np.where(is_too_early(lifts, rule), variance, 0.0)
