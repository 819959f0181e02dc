"""Simulate an even split and Thompson sampling, batch by batch, for all runs at once."""

from collections.abc import Iterator
from math import inf

import numpy as np

from bandits import rng
from bandits.core.arrays import Floats
from bandits.core.scheduler import run_slices
from bandits.planner.comparison import Comparison, Lift, Strategy
from bandits.planner.history import BanditHistory
from bandits.planner.plan import Plan
from bandits.planner.totals import OrderModel, Totals
from bandits.rng.binomial import compute_binomial_quantile, compute_multinomial_quantile
from bandits.stats.adaptive_lift import RewardSums, WeightedLiftEstimator, estimate_naive_lift
from bandits.stats.allocation import (
    apply_share_floor,
    approximate_best_mean_probabilities,
    approximate_best_rate_probabilities,
)
from bandits.stats.estimates import Estimate, estimate_means

_EVEN, _THOMPSON = 0, 1
# Each run and variant has one key. Batch b takes the draws 2b + 1 (visitors) and 2b + 2 (orders).
_TIE_DRAW, _FIRST_SIZE_DRAW = 0, 2**32


class _Simulation:
    """Sums have shape (strategies, runs, variants)."""

    def __init__(self, plan: Plan) -> None:
        variant_count = len(plan.rates)
        self._plan, self._hours, self._batch_index = plan, plan.hours, 0
        self._batch_sizes = np.diff(self._hours * plan.visitors // 24)
        self._keys = rng.derive_keys(plan.seed, rng.Stream.PLANNER, range(plan.runs), variant_count)
        self._visitors, self._rewards, self._squared_rewards = np.zeros((3, 2, plan.runs, variant_count))
        self._shares = np.full_like(self._visitors, 1 / variant_count)
        self._pair = [0, plan.challenger]
        self._order_model = OrderModel(plan)
        self._weighted_lift = WeightedLiftEstimator(plan.runs)
        self._history = BanditHistory(plan)
        self._loss_means, self._loss_errors = np.zeros((2, 2, plan.batches + 1))

    @property
    def progress(self) -> float:
        return self._batch_index / len(self._batch_sizes)

    @property
    def has_visitors(self) -> bool:
        return bool(self._visitors.any())

    def advance(self) -> None:
        plan, pair, batch_size = self._plan, self._pair, int(self._batch_sizes[self._batch_index])
        if self._batch_index:
            self._shares[_THOMPSON] = apply_share_floor(self._compute_best_probabilities(), plan.floor)
        totals = self._draw_batch(batch_size)
        rewards, squared_rewards = (self._order_model.sum_powers(totals, power) for power in (1, 2))

        # Any prediction leaves the scores unbiased. Before there is data, the control's true mean serves.
        predictions = (self._rewards[_THOMPSON] + plan.means[0]) / (self._visitors[_THOMPSON] + 1)
        batch_sums = RewardSums(totals.visitors[_THOMPSON], rewards[_THOMPSON], squared_rewards[_THOMPSON])
        self._weighted_lift.add_batch(
            batch_size,
            self._shares[_THOMPSON][:, pair],
            predictions[:, pair],
            batch_sums.select_variants(pair),
        )
        self._history.add_batch(
            self._batch_index,
            Totals(totals.visitors[_THOMPSON], totals.orders[_THOMPSON], totals.large_orders[_THOMPSON]),
        )
        self._visitors += totals.visitors
        self._rewards += rewards
        self._squared_rewards += squared_rewards
        self._batch_index += 1
        losses = estimate_means((self._visitors * plan.gaps).sum(2))
        self._loss_means[:, self._batch_index] = losses.mean
        self._loss_errors[:, self._batch_index] = losses.se

    def _draw_batch(self, batch_size: int) -> Totals:
        index, keys = self._batch_index, self._keys
        rates = self._plan.rates_at(self._hours[index : index + 2].mean() / self._hours[-1])
        visitor_uniforms = rng.draw_uniform(keys[:, :-1], 2 * index + 1)
        visitors = compute_multinomial_quantile(visitor_uniforms, batch_size, self._shares)
        orders = compute_binomial_quantile(rng.draw_uniform(keys, 2 * index + 2), visitors, rates)
        size_uniforms = rng.draw_uniform(keys, _FIRST_SIZE_DRAW + index)
        return Totals(visitors, orders, self._order_model.draw_large_orders(size_uniforms, orders))

    def _compute_best_probabilities(self) -> Floats:
        plan, visitors, rewards = self._plan, self._visitors[_THOMPSON], self._rewards[_THOMPSON]
        if not plan.order_values:
            return approximate_best_rate_probabilities(visitors, rewards)
        # The prior is two visitors with one order, so that a variant without orders has a variance above 0.
        prior_order = plan.values.mean()
        counts, sums = visitors + 2, rewards + prior_order
        squares = self._squared_rewards[_THOMPSON] + prior_order**2 * (1 + plan.order_variation)
        return approximate_best_mean_probabilities(
            sums / counts, np.sqrt(squares - sums**2 / counts) / counts
        )

    def build_comparison(self) -> Comparison:
        estimates = self._weighted_lift.estimate_lift()
        return Comparison(
            self._plan,
            days=self._hours[: self._batch_index + 1] / 24,
            even=self._build_strategy(_EVEN),
            thompson=self._build_strategy(_THOMPSON),
            weighted=Lift(estimates.values, estimates.standard_errors, self._plan.lift),
            history=self._history if self.progress == 1 else None,
        )

    def _build_strategy(self, strategy: int) -> Strategy:
        plan, point_count = self._plan, self._batch_index + 1
        sums = RewardSums(self._visitors[strategy], self._rewards[strategy], self._squared_rewards[strategy])
        means, estimates = sums.compute_means(), estimate_naive_lift(sums.select_variants(self._pair))
        is_highest = means == means.max(1, keepdims=True)
        return Strategy(
            plan,
            visitors=sums.visitors.copy(),
            winners=np.where(is_highest, rng.draw_uniform(self._keys, _TIE_DRAW), 0).argmax(1),
            naive=Lift(estimates.values, estimates.standard_errors, plan.lift),
            lost_by_day=Estimate(
                self._loss_means[strategy, :point_count], self._loss_errors[strategy, :point_count], plan.runs
            ),
        )


def stream(plan: Plan, *, every: float = 0.04) -> Iterator[Comparison]:
    """Yield the comparison so far after each `every` seconds of work. The last one is complete."""
    simulation = _Simulation(plan)
    return (simulation.build_comparison() for _ in run_slices([simulation], every) if simulation.has_visitors)


def compare(plan: Plan) -> Comparison:
    """Simulate an even split and Thompson sampling to the end of the plan.

    Examples:
        >>> comparison = compare(Plan("3%, 6%", visitors=4000, days=14))
        >>> round(comparison.even.lost.mean, -1), comparison.saved.low > 600
        (840.0, True)
    """
    return next(stream(plan, every=inf))
