"""A test of a given length, and how a bandit would run it."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil, sqrt

import numpy as np

from bandits.core import limits, validation
from bandits.core.arrays import Counts, Floats
from bandits.core.errors import InputError
from bandits.planner.design import MAX_VISITORS, Design
from bandits.planner.rates import format_rate
from bandits.stats.distributions import compute_critical_value
from bandits.stats.power import DEFAULT_POWER, compute_power, compute_sample_size
from bandits.stats.stopping import DEFAULT_ALPHA, MIN_OUTCOME_COUNT, StoppingRule

MIN_VISITORS = 100
MAX_DAYS, MAX_DAYS_AFTER = 365, 3_650
MAX_BATCHES = 2_500
MAX_RUNS = 10_000
_FIXED_POINT_ITERATIONS = 20


@dataclass(frozen=True, init=False)
class Plan(Design):
    """A `Design` with a length, and the settings of the bandit that it is compared with.

    Args:
        rates: Each variant's true conversion rate, the control first: fractions, or text like "3%, 3.3%".
        visitors: Visitors a day, over all variants.
        days: The test's length.
        days_after: How long the winner then stays in use.
        update_hours: The time between two updates of the bandit's shares.
        floor: The least share of the visitors that each variant keeps.
        trend: How far all rates move during the test, as a fraction of the first. With 0.2, a rate of 3%
            climbs from 2.7% to 3.3%, and every other rate by the same 0.6 points.
        runs: How many times the test is simulated.
        seed: Decides the random draws of those runs.
        order_values: As in `Design`.
        order_spread: As in `Design`.
        alpha: As in `Design`.
        power: As in `Design`.
        correlation: As in `Design`.

    Raises:
        InputError: If a value is wrong or past a limit.
    """

    days: int
    days_after: int
    update_hours: int
    floor: float
    trend: float
    runs: int
    seed: int

    def __init__(
        self,
        rates: str | Sequence[float | str],
        visitors: int,
        days: int,
        days_after: int = 0,
        update_hours: int = 24,
        floor: float = 0.05,
        trend: float = 0.0,
        runs: int = 1000,
        seed: int = 0,
        order_values: str | float | Sequence[float] = (),
        order_spread: float = 1.0,
        *,
        alpha: float | str = DEFAULT_ALPHA,
        power: float | str = DEFAULT_POWER,
        correlation: float = 0.0,
    ) -> None:
        super().__init__(
            rates,
            visitors,
            order_values=order_values,
            order_spread=order_spread,
            alpha=alpha,
            power=power,
            correlation=correlation,
        )
        vars(self).update(
            days=validation.validate_integer(days, "days", 1, MAX_DAYS),
            days_after=validation.validate_integer(days_after, "days_after", 0, MAX_DAYS_AFTER),
            update_hours=validation.validate_integer(update_hours, "update_hours", 1, 24 * MAX_DAYS),
            floor=validation.validate_number(floor, "floor", 0, 0.5),
            trend=validation.validate_number(trend, "trend", -2, 2),
            runs=validation.validate_integer(runs, "runs", 2, MAX_RUNS),
            seed=validation.validate_integer(seed, "seed", 0, limits.MAX_SEED),
        )
        self._validate_combination()

    def _validate_combination(self) -> None:
        if not MIN_VISITORS <= self.total_visitors <= MAX_VISITORS:
            raise InputError(
                f"The test needs from {MIN_VISITORS} to {MAX_VISITORS:,} visitors in all, "
                f"not {self.total_visitors:,}.",
                "visitors",
            )
        if self.batches > MAX_BATCHES:
            raise InputError(
                f"That is {self.batches:,} updates, and the limit is {MAX_BATCHES:,}. "
                "Update less often, or shorten the test.",
                "update_hours",
            )
        if self.floor * len(self.rates) > 1 + 1e-9:
            raise InputError(
                f"{len(self.rates)} variants cannot each keep a minimum share of {format_rate(self.floor)}.",
                "floor",
            )
        end_rates = np.concatenate([self.rates_at(0), self.rates_at(1)])
        if end_rates.min() < 0 or end_rates.max() > 1:
            raise InputError(
                f"A trend of {format_rate(self.trend)} would take a rate below 0% or above 100%.", "trend"
            )

    @property
    def total_visitors(self) -> int:
        return self.visitors * self.days

    @property
    def batches(self) -> int:
        return ceil(24 * self.days / self.update_hours)

    @property
    def hours(self) -> Counts:
        """When each batch starts, and when the last one ends."""
        return np.minimum(np.arange(self.batches + 1, dtype=np.int64) * self.update_hours, 24 * self.days)

    def rates_at(self, elapsed: float) -> Floats:
        """The true rates once this fraction of the test has passed. Halfway, they are `rates`."""
        rise = self.trend * self.rates[0] * (elapsed - 0.5)
        return np.asarray(self.rates + rise * (self.values[0] / self.values))

    @property
    def textbook_power(self) -> float:
        """The power of one look at an even split by the normal formula, ignoring the other variants."""
        standard_error = sqrt(self.daily_lift_variance / self.days)
        return compute_power(self.lift, standard_error, compute_critical_value(self.alpha))

    @property
    def textbook_days(self) -> int | None:
        """The days that reach `power` by the same formula. None if there is no lift."""
        return self._compute_days(compute_critical_value(self.alpha)) if self.has_lift else None

    def days_needed(self, *, planned: bool) -> int | None:
        """The days that `analyse` needs without a horizon, by the normal formula. None if there is no lift.

        It allows for the other variants. Unless the look is `planned`, most tests end sooner. For a test
        with a horizon, use `find_sample_size`.
        """
        if not self.has_lift:
            return None
        rule = StoppingRule(self.alpha, planned).share_alpha(len(self.rates) - 1)
        days = 1
        for _ in range(_FIXED_POINT_ITERATIONS):  # z depends on the length
            z = rule.compute_z(
                np.array(self.daily_outcome_count * days), np.array(float(self.visitors * days))
            )
            days = self._compute_days(float(z))
        return max(days, ceil(2 * MIN_OUTCOME_COUNT / self.daily_outcome_count))

    def _compute_days(self, z: float) -> int:
        return max(1, ceil(compute_sample_size(self.daily_lift_variance, self.lift, z, self.power)))
