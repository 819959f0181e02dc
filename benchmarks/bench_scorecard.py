"""Reading a test: false "ship" and power of the scorecard, under 14 daily looks."""

from dataclasses import replace

import numpy as np

from bandits import Log, analyse
from bandits.logs import Direction, Metric, MetricRole, MetricValues
from bandits.stats.distributions import compute_critical_value
from bandits.stats.power import compute_sample_size
from report import Measurement

DAY_COUNT, MARGIN = 14, 0.02
PRIMARY = Metric("primary", direction=Direction.HIGHER)
GUARDRAIL = Metric("guardrail", margin=MARGIN, direction=Direction.HIGHER, role=MetricRole.GUARDRAIL)


def measure_ship_rate(draw_metrics, visitor_count, run_count, **options):
    ship_count = 0
    for seed in range(run_count):
        rng = np.random.default_rng(seed)
        arms, days = rng.integers(0, 2, visitor_count), np.arange(visitor_count) * DAY_COUNT // visitor_count
        metrics = draw_metrics(rng, arms)
        log = Log.from_arrays(
            "AB",
            arms,
            metrics[0].values,
            np.ones(visitor_count),
            time=days + 0.0,
            has_dates=True,
            metrics=metrics,
        )
        # Nothing ships in the first six days.
        results = (analyse(log.where(days < day_count), **options) for day_count in range(7, DAY_COUNT + 1))
        ship_count += any(result.ship_decisions[1].ship == "yes" for result in results)
    return 100 * ship_count / run_count


def draw_ratio(metric, rng, factors):
    """Visitors differ widely, both in their page views and in their rate of clicks."""
    pageviews = np.ceil(rng.lognormal(1, 1.3, len(factors)))
    clicks = rng.binomial(pageviews.astype(int), rng.beta(0.5, 3, len(factors)) * factors)
    return MetricValues(replace(metric, denominator="pageviews"), clicks + 0.0, pageviews)


def draw_equal_ratios(rng, arms):
    return (draw_ratio(PRIMARY, rng, np.ones(len(arms))),)


def draw_clear_win(rng, arms):
    return MetricValues(PRIMARY, rng.normal(10 + 5 * arms))


def draw_marginal_mean(rng, arms):
    return draw_clear_win(rng, arms), MetricValues(GUARDRAIL, rng.gamma(10, 25 * (1 - MARGIN * arms)))


def draw_marginal_ratio(rng, arms):
    return draw_clear_win(rng, arms), draw_ratio(GUARDRAIL, rng, 1 - MARGIN * arms)


def draw_correlated_lift(rng, arms):
    covariates = rng.standard_normal(len(arms))
    values = 10 + 0.07 * arms + 0.7 * covariates + np.sqrt(1 - 0.7**2) * rng.standard_normal(len(arms))
    return (MetricValues(replace(PRIMARY, covariate="before"), values, covariate=covariates),)


def generate_measurements():
    cases = {
        "equal ratios": draw_equal_ratios,
        "a mean worse by exactly its margin": draw_marginal_mean,
        "a ratio worse by exactly its margin": draw_marginal_ratio,
    }
    for name, draw_metrics in cases.items():
        error_rate = measure_ship_rate(draw_metrics, 4000, 200, horizon=4000)
        yield Measurement(f'False "ship" with a horizon, {name}', error_rate, "%", target=5)
    visitor_count = round(0.7 * compute_sample_size(4, 0.07, compute_critical_value(0.05)))
    power = measure_ship_rate(draw_correlated_lift, visitor_count, 600, horizon=visitor_count)
    yield Measurement(
        "Lifts missed at 0.7 times the fixed sample, correlation 0.7", 100 - power, "%", target=20
    )
