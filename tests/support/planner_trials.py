"""The power that `analyse` achieves on tests of a planned length. The data comes from NumPy's generator."""

import numpy as np

import bandits
from bandits.logs import Direction, Metric, MetricRole, MetricValues

FIRST_DAY = 20_000  # since 1970


def generate_daily_totals(design, day_count, rng):
    variant_count = len(design.rates)
    visitors = rng.multinomial(design.visitors, [1 / variant_count] * variant_count, day_count)
    conversions = rng.binomial(visitors, design.rates)
    weights = np.stack([visitors - conversions, conversions]).astype(float)
    rewards, days, arms = (index.ravel() for index in np.indices(weights.shape))
    return bandits.Log.from_arrays(
        design.names, arms, rewards * 1.0, weights.ravel(), None, days + float(FIRST_DAY), has_dates=True
    )


def generate_visitors(design, day_count, rng):
    """With log-normal orders and a covariate, if the design has them."""
    count = design.visitors * day_count
    arms = rng.integers(len(design.rates), size=count)
    values = np.where(rng.random(count) < np.array(design.rates)[arms], design.values[arms], 0.0)
    if design.order_values:
        values *= rng.lognormal(-(design.order_spread**2) / 2, design.order_spread, count)
    covariate = None
    if rho := design.correlation:
        standardised = (values - design.means[arms]) / np.sqrt(design.variances[arms])
        covariate = rho * standardised + np.sqrt(1 - rho**2) * rng.normal(size=count)
    metric = Metric(
        "value", covariate="before" if rho else None, direction=Direction.HIGHER, role=MetricRole.PRIMARY
    )
    days = np.arange(count) // design.visitors + float(FIRST_DAY)
    metrics = (MetricValues(metric, values, covariate=covariate),)
    return bandits.Log.from_arrays(
        design.names, arms, values, np.ones(count), None, days, has_dates=True, metrics=metrics
    )


def measure_power(design, size, test_count):
    """The share of tests in which some daily look ships the best variant."""
    rng = np.random.default_rng(0)
    generate_log = generate_visitors if design.order_values or design.correlation else generate_daily_totals

    def is_shipped(log, day_count):
        observed_log = log.where(log.time < FIRST_DAY + day_count)
        analysis = bandits.analyse(observed_log, control="A", horizon=size.horizon, alpha=design.alpha)
        return bool(analysis.primary.against_control.can_ship[design.challenger])

    logs = (generate_log(design, size.days, rng) for _ in range(test_count))
    # The last look ships most tests, so the looks go backwards.
    return np.mean([any(is_shipped(log, day_count) for day_count in range(size.days, 0, -1)) for log in logs])
