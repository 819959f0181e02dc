"""Many simulated tests at once, each looked at daily with the product's own decisions."""

from dataclasses import dataclass, replace

import numpy as np

from bandits.stats.allocation import (
    apply_share_floor,
    approximate_best_mean_probabilities,
    approximate_best_rate_probabilities,
)
from bandits.stats.comparison import ArmComparison
from bandits.stats.decisions import compare_with_control, rank_arms
from bandits.stats.stopping import StoppingRule
from bandits.stats.sufficient import LogMoments, SufficientStatistics
from bandits.stats.timeline import Timeline

SPLITS = ("even", "90 to 10", "ramped", "Thompson")
ANY_LOOK = StoppingRule()


@dataclass(frozen=True)
class Traffic:
    rates: tuple[float, ...] = (0.03, 0.03)
    split: str = "even"
    day_count: int = 28
    daily_visitors: int = 2000
    """For each arm, on an even split."""
    trend: float = 0.0
    day_spread: float = 0.0
    """The standard deviation of each variant's daily rate, as a share of that rate."""
    log_spreads: tuple[float, ...] | None = None
    """Of each arm's log-normal order values. None counts conversions."""
    order_values: tuple[float, ...] | None = None
    """Each arm's mean order value. By default 1."""

    def get_fixed_shares(self, day):
        weights = np.ones(len(self.rates))
        if self.split == "90 to 10":
            weights[0] = 9
        elif self.split == "ramped" and day < self.day_count / 2:
            weights[0] = 19 if day < self.day_count / 4 else 4
        return weights / weights.sum()

    def draw_daily_rates(self, day, rng, run_count):
        noise = self.day_spread * rng.standard_normal((run_count, len(self.rates)))
        noise[:, 0] = 0
        return np.clip(np.multiply(self.rates, 1 + self.trend * (day / self.day_count - 0.5) + noise), 0, 1)

    def draw_orders(self, arms, rng):
        spreads = np.take(self.log_spreads, arms)
        values = np.take(self.order_values or np.ones(len(self.rates)), arms)
        return values * rng.lognormal(-(spreads**2) / 2, spreads)


def simulate_tests(traffic, run_count, seed=0):
    """Statistics of shape (runs, days, arms)."""
    rng, arm_count = np.random.default_rng(seed), len(traffic.rates)
    shape = (run_count, traffic.day_count, arm_count)
    visitors, orders, totals, squares, cubes, log_totals, log_squares = np.zeros((7, *shape))
    log_maxima = np.full(shape, -np.inf)
    for day in range(traffic.day_count):
        shares = np.tile(traffic.get_fixed_shares(day), (run_count, 1))
        if traffic.split == "Thompson" and day > 0:
            counts = visitors.sum(1)
            if traffic.log_spreads is None:
                probabilities = approximate_best_rate_probabilities(counts, orders.sum(1))
            else:
                means, errors = totals.sum(1) / (counts + 1), np.sqrt(squares.sum(1) + 1) / (counts + 1)
                probabilities = approximate_best_mean_probabilities(means, errors)
            shares = apply_share_floor(probabilities, 0.05)
        visitors[:, day] = counts = rng.multinomial(traffic.daily_visitors * arm_count, shares)
        orders[:, day] = order_counts = rng.binomial(counts, traffic.draw_daily_rates(day, rng, run_count))
        if traffic.log_spreads is None:
            continue
        cells = np.repeat(np.arange(order_counts.size), order_counts.ravel())
        amounts = traffic.draw_orders(cells % arm_count, rng)
        logs = np.log(amounts)
        summands = (amounts, amounts**2, amounts**3, logs, logs**2)
        for sums, values in zip((totals, squares, cubes, log_totals, log_squares), summands, strict=True):
            sums[:, day] = np.bincount(cells, values, order_counts.size).reshape(order_counts.shape)
        maxima = np.full(order_counts.size, -np.inf)
        np.maximum.at(maxima, cells, logs)
        log_maxima[:, day] = maxima.reshape(order_counts.shape)
    if traffic.log_spreads is None:
        return SufficientStatistics.from_rates(visitors, orders)
    statistics = SufficientStatistics.from_amounts(visitors, orders, totals, squares, cubes)
    return replace(statistics, log_moments=LogMoments(orders, log_totals, log_squares, log_maxima))


@dataclass(frozen=True)
class ClaimRates:
    """The share of tests in which each claim was made at any look."""

    winner: float
    beaten: float
    ship: float


def measure_claims(traffic, run_count, rule=ANY_LOOK, *, seed=0, looks=None, use_days=True):
    """`looks` are day counts, by default every day. `use_days=False` switches the daily guards off."""
    statistics = simulate_tests(traffic, run_count, seed)
    timeline = Timeline.from_days(traffic.day_count, is_steady=traffic.split in SPLITS[:2])
    if not use_days:
        timeline = replace(timeline, day=None)
    has_winner, has_beaten, has_shipped = np.zeros((3, run_count), bool)
    for day_count in looks or range(1, traffic.day_count + 1):
        days = slice(day_count)
        comparison = ArmComparison(statistics.select_strata(days), timeline.select_strata(days), rule)
        ranking = rank_arms(comparison)
        has_winner |= ranking.is_winner.any(1)
        has_beaten |= ranking.is_beaten.any(1)
        has_shipped |= compare_with_control(comparison).can_ship.any(1)
    return ClaimRates(float(has_winner.mean()), float(has_beaten.mean()), float(has_shipped.mean()))
