"""The sums of simulated visitors' values, in the form that the analysis takes."""

from dataclasses import dataclass
from math import sqrt

import numpy as np

from bandits.core.arrays import Floats
from bandits.planner.design import Design
from bandits.rng.binomial import compute_binomial_quantile
from bandits.stats.covariates import simulate_residual_statistics
from bandits.stats.sufficient import SufficientStatistics


@dataclass(frozen=True, eq=False)
class Totals:
    """Counts that broadcast to one shape, with the variants on the last axis."""

    visitors: Floats
    orders: Floats
    large_orders: Floats


class OrderModel:
    """Orders have two sizes, with the mean, variance and skew of a log-normal. So a batch takes one draw."""

    def __init__(self, design: Design, variants: list[int] | slice = slice(None)) -> None:
        self._design, self._variants = design, variants
        variation = design.order_variation
        skew = (variation + 3) * sqrt(variation)
        root_odds = (skew + sqrt(skew * skew + 4)) / 2
        self._large_probability = 1 / (1 + root_odds * root_odds)
        self._small_values = design.values[variants] * (1 - sqrt(variation) / root_odds)
        self._large_values = design.values[variants] * (1 + sqrt(variation) * root_odds)

    def draw_large_orders(self, uniforms: Floats, orders: Floats) -> Floats:
        if not self._design.order_variation:
            return np.zeros(orders.shape)
        return compute_binomial_quantile(uniforms, orders, self._large_probability)

    def sum_powers(self, totals: Totals, power: int) -> Floats:
        """The sum of the orders' values, each raised to `power`."""
        small_orders = totals.orders - totals.large_orders
        return np.asarray(
            small_orders * self._small_values**power + totals.large_orders * self._large_values**power
        )

    def build_statistics(self, totals: Totals, normals: Floats) -> SufficientStatistics:
        """`totals` has shape (runs, strata, variants). `normals` are the draws for a covariate, if any."""
        design, visitors = self._design, np.broadcast_to(totals.visitors, totals.orders.shape)
        if not design.order_values and not design.correlation:
            return SufficientStatistics.from_rates(visitors, totals.orders)
        sums, squares, cubes = (self.sum_powers(totals, power) for power in (1, 2, 3))
        statistics = SufficientStatistics.from_amounts(visitors, totals.orders, sums, squares, cubes)
        if not design.correlation:
            return statistics
        means, variances = design.means[self._variants], design.variances[self._variants]
        return simulate_residual_statistics(statistics, means, variances, design.correlation, normals)
