"""Reading a test: false claims under daily looks, and power, on simulated statistics."""

from dataclasses import replace
from itertools import combinations, product

from bandits.stats.distributions import compute_critical_value
from bandits.stats.power import compute_sample_size
from bandits.stats.stopping import StoppingRule
from report import Measurement
from support.daily_looks import ANY_LOOK, SPLITS, Traffic, measure_claims

WEEKLY_AFTER_A_MONTH = [*range(1, 29), *range(35, 85, 7)]
CONDITIONS = {
    "a ramp": {"split": "ramped", "trend": 0.4},
    "a Thompson split": {"split": "Thompson", "trend": 0.4},
    "daily variation": {"day_spread": 0.2, "daily_visitors": 5000},
    "unequal tails": {"log_spreads": (0.5, 2.0)},
    "cheap against dear": {"rates": (0.05, 0.0025), "order_values": (1, 20)},
}


def build_horizon_rule(traffic):
    return StoppingRule(horizon=traffic.day_count * traffic.daily_visitors * len(traffic.rates))


def measure_textbook_traffic():
    """Twelve weeks, with a trend. A winner makes its rivals beaten, so "beaten" bounds winners too."""
    kinds = {
        "rates of 0.2%, 3% and 50%": [(0.002, None), (0.03, None), (0.5, None)],
        "skewed revenue": [(0.002, 1.0), (0.03, 1.5)],
    }
    for (kind, cases), split in product(kinds.items(), SPLITS):
        error_rates = []
        for seed, (arm_count, (rate, spread)) in enumerate(product((2, 5), cases)):
            spreads = None if spread is None else (spread,) * arm_count
            traffic = Traffic((rate,) * arm_count, split, day_count=84, trend=0.4, log_spreads=spreads)
            error_rates.append(measure_claims(traffic, 400, seed=seed, looks=WEEKLY_AFTER_A_MONTH).beaten)
        yield Measurement(f"False claims, {kind}, {split}, worst case", 100 * max(error_rates), "%", target=5)


def measure_messy_traffic():
    for names in [*combinations(CONDITIONS, 1), *combinations(CONDITIONS, 2)]:
        if sum("split" in CONDITIONS[name] for name in names) > 1:
            continue
        traffic = Traffic(**{key: value for name in names for key, value in CONDITIONS[name].items()})
        if traffic.order_values and not traffic.log_spreads:
            traffic = replace(traffic, log_spreads=(0.1, 0.1))
        run_count = 300 if traffic.log_spreads else 2000
        worst = max(
            measure_claims(traffic, run_count, rule).beaten
            for rule in (ANY_LOOK, build_horizon_rule(traffic))
        )
        yield Measurement(
            f"False claims, {' and '.join(names)}, with or without a horizon", 100 * worst, "%", target=5
        )
    for arm_count in (3, 5, 10):
        traffic = Traffic((0.03,) * arm_count, day_count=7)
        claims = measure_claims(traffic, 4000, StoppingRule(planned=True), looks=[7])
        yield Measurement(
            f'False "beaten" at one planned look, {arm_count} arms', 100 * claims.beaten, "%", target=5
        )


def measure_power():
    fixed_sample = compute_sample_size(0.03 * 0.97 + 0.033 * 0.967, 0.003, compute_critical_value(0.05))
    for day_count in (28, 14, 7):
        traffic = Traffic(
            (0.03, 0.033), day_count=day_count, daily_visitors=round(1.3 * fixed_sample / day_count)
        )
        for name, rule in (("a horizon", build_horizon_rule(traffic)), ("no horizon", ANY_LOOK)):
            power, unguarded = (
                measure_claims(traffic, 4000, rule, use_days=use_days).ship for use_days in (True, False)
            )
            case = f"3% against 3.3%, 1.3 times the fixed sample in {day_count} days, {name}"
            target = 20 if rule.horizon and day_count == 28 else None
            yield Measurement(f"Lifts missed, {case}", 100 * (1 - power), "%", target=target)
            yield Measurement("Of which the daily guards cost", 100 * (unguarded - power), "points", target=5)
    for rate, split in product((0.033, 0.036), SPLITS):
        claims = measure_claims(Traffic((0.03, rate), split, day_count=84), 500, looks=WEEKLY_AFTER_A_MONTH)
        yield Measurement(f"3% against {rate:.1%}, {split}: shipped in 12 weeks", 100 * claims.ship, "%")


def generate_measurements():
    for measure in (measure_textbook_traffic, measure_messy_traffic, measure_power):
        yield from measure()
