"""The length and power of a plain test, by simulating the rule that `analyse` applies with a horizon."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from math import ceil, floor, inf, log10, sqrt

import numpy as np

from bandits import rng
from bandits.core import validation
from bandits.core.arrays import Floats
from bandits.planner.design import Design
from bandits.planner.totals import OrderModel, Totals
from bandits.rng.binomial import compute_binomial_quantile
from bandits.stats.distributions import compute_normal_cdf, compute_normal_quantile
from bandits.stats.estimates import Share
from bandits.stats.looks import detect_lifts
from bandits.stats.power import compute_sample_size
from bandits.stats.stopping import MIN_OUTCOME_COUNT, StoppingRule
from bandits.stats.timeline import Timeline

RUN_COUNT = 1000
MAX_LOOKS = 64
"""A longer test is simulated in this many strata of whole days, with a look after each."""
MAX_HORIZON = 10**12
_POWER_TOLERANCE = 0.025  # a search ends within this share of the miss rate: from 80% to 80.5%
_MAX_STEP_FACTOR = 4
# Daily looks add power, as though the z at the horizon were lower by this. It only seeds a search.
_EARLY_LOOK_GAIN = 0.1


@dataclass(frozen=True)
class SampleSize:
    """The length of a plain test that is looked at every day."""

    days: int
    horizon: int
    """The visitors in all variants. Give it to `analyse`."""
    power: float
    """The share of simulated tests of that length that detected the lift."""


def find_sample_size(design: Design) -> SampleSize | None:
    """How long a plain test must run for the best new variant to beat the control, with `design.power`.

    If every new variant is worse, it is the length that shows that of the best of them. None if there is no
    lift, or if it would take over 10¹² visitors.

    Examples:
        >>> size = find_sample_size(Design("3%, 3.6%", visitors=4000))
        >>> size.days, size.horizon
        (11, 44000)
    """
    if not design.has_lift:
        return None
    z = _estimate_effective_z(design)
    normal_days = compute_sample_size(design.daily_lift_variance, design.lift, z, design.power)
    days = _find_threshold(
        lambda days: _simulate_power(design.design, days).fraction,
        design,
        initial=ceil(max(normal_days, 2 * MIN_OUTCOME_COUNT / design.daily_outcome_count)),
        maximum=MAX_HORIZON // design.visitors,
        exponent=2,
    )
    if days is None:
        return None
    return SampleSize(days, days * design.visitors, _simulate_power(design.design, days).fraction)


def estimate_power(design: Design, days: int) -> Share:
    """The simulated plain tests of `days` that detect the lift. With no lift, those that report a gain."""
    return _simulate_power(design.design, _validate_days(design, days))


def find_detectable_lift(design: Design, days: int) -> float | None:
    """The smallest relative gain over the control's rate that a test of `days` detects with `design.power`.

    Only the number of the other rates matters. None if even a rate of 100% would not be detected.
    """
    days, base_rate = _validate_days(design, days), design.rates[0]
    if not 0 < base_rate < 1:
        return None

    def build_design(relative_lift: float) -> Design:
        rates = [base_rate] * len(design.rates)
        rates[1] = min(base_rate * (1 + relative_lift), 1.0)
        return replace(design.design, rates=tuple(rates), order_values=design.order_values[:1])

    z_sum = _estimate_effective_z(design) + compute_normal_quantile(design.power)
    estimate = 0.0
    for _ in range(3):  # the variance depends on the lift
        candidate = build_design(estimate)
        estimate = z_sum * sqrt(candidate.daily_lift_variance / days) / float(candidate.means[0])
    step = 10.0 ** (floor(log10(estimate)) - 2)  # three significant digits
    step_count = _find_threshold(
        lambda count: _simulate_power(build_design(count * step), days).fraction,
        design,
        initial=ceil(estimate / step),
        maximum=floor((1 / base_rate - 1) / step),
        exponent=1,
    )
    return None if step_count is None else float(f"{step_count * step:.6g}")


def _validate_days(design: Design, days: int) -> int:
    return validation.validate_integer(days, "days", 1, MAX_HORIZON // design.visitors)


def _estimate_effective_z(design: Design) -> float:
    rule = StoppingRule(design.alpha, horizon=1).share_alpha(len(design.rates) - 1)
    return float(rule.compute_z(np.ones(()), np.ones(()))) - _EARLY_LOOK_GAIN


def _find_threshold(
    compute_power: Callable[[int], float], design: Design, *, initial: int, maximum: int, exponent: int
) -> int | None:
    """About the least integer, up to `maximum`, whose power reaches `design.power`.

    Each step assumes that the integer grows as the expected z-score raised to `exponent`.
    """
    z, tolerance = _estimate_effective_z(design), _POWER_TOLERANCE * (1 - design.power)
    target_score = z + compute_normal_quantile(design.power + tolerance / 2)
    insufficient, sufficient, candidate = 0, maximum + 1, initial
    while sufficient - insufficient > 1:
        candidate = min(max(candidate, insufficient + 1), sufficient - 1)
        power = compute_power(candidate)
        if power < design.power:
            insufficient = candidate
        elif power <= design.power + tolerance + 1e-9:
            return candidate
        else:
            sufficient = candidate
        score = z + compute_normal_quantile(min(max(power, 1e-4), 1 - 1e-4))
        factor = (target_score / score) ** exponent if score > 0 else inf
        candidate = ceil(candidate * min(factor, _MAX_STEP_FACTOR))
        if not insufficient < candidate <= sufficient and sufficient <= maximum:
            candidate = (insufficient + sufficient) // 2
    return sufficient if sufficient <= maximum else None


@lru_cache(maxsize=256)
def _simulate_power(design: Design, days: int) -> Share:
    """On a steady split, other variants affect a pair only through alpha, so only the pair is simulated."""
    pair, variant_count = [0, design.challenger], len(design.rates)
    look_count = min(days, MAX_LOOKS)
    end_days = np.arange(look_count + 1, dtype=np.int64) * days // look_count
    visitors = np.diff(end_days * design.visitors // variant_count).astype(np.float64)[:, None]
    if not visitors.any():
        return Share(0, RUN_COUNT)
    draws, model = _draw_noise(look_count), OrderModel(design, pair)
    orders = compute_binomial_quantile(draws.order_uniforms, visitors, np.array(design.rates)[pair])
    totals = Totals(visitors, orders, model.draw_large_orders(draws.size_uniforms, orders))
    is_detected = detect_lifts(
        model.build_statistics(totals, draws.covariate_normals),
        Timeline(np.zeros(look_count, np.intp), end_days[1:].astype(np.float64), first_day=1.0),
        StoppingRule(design.alpha, horizon=2 * int(visitors.sum())).share_alpha(variant_count - 1),
        arm=1,
        sign=-1 if design.lift < 0 else 1,
    )
    return Share(int(np.count_nonzero(is_detected)), RUN_COUNT)


@dataclass(frozen=True, eq=False)
class _Noise:
    """Shape (runs, looks, 2). Every simulation shares it, so that power rises smoothly in a search."""

    order_uniforms: Floats
    size_uniforms: Floats
    covariate_normals: Floats


@lru_cache(maxsize=4)
def _draw_noise(look_count: int) -> _Noise:
    keys = rng.derive_keys(0, rng.Stream.PLANNER, range(RUN_COUNT), 2)[:, None, :]
    indices = 3 * np.arange(look_count)[:, None]
    # Stratified sampling: over the runs, the noise in the final lift takes evenly spaced normal quantiles.
    # That more than halves the standard error of the simulated power.
    normals = rng.draw_normal(keys, indices)
    direction = np.array([-1.0, 1.0]) / sqrt(2 * look_count)
    corrections = _get_normal_quantiles() - (normals * direction).sum((1, 2))
    normals += corrections[:, None, None] * direction
    uniforms = np.fromiter(map(compute_normal_cdf, normals.ravel().tolist()), np.float64)
    return _Noise(
        order_uniforms=uniforms.reshape(normals.shape),
        size_uniforms=rng.draw_uniform(keys, indices + 1),
        covariate_normals=rng.draw_normal(keys, indices + 2),
    )


@cache
def _get_normal_quantiles() -> Floats:
    return np.array([compute_normal_quantile((run + 0.5) / RUN_COUNT) for run in range(RUN_COUNT)])
