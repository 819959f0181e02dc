"""The variants, the traffic and the error rates of a test: all that its length depends on."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from math import expm1

import numpy as np

from bandits.core import parsing, validation
from bandits.core.arrays import Floats
from bandits.core.errors import InputError
from bandits.environments.arms import format_arm_name
from bandits.planner.rates import parse_rates
from bandits.stats.estimates import round_significant
from bandits.stats.power import DEFAULT_POWER, compute_variance_factor
from bandits.stats.stopping import DEFAULT_ALPHA, MAX_ALPHA, MIN_ALPHA

MAX_VISITORS = 1_000_000_000
MIN_POWER, MAX_POWER = 0.5, 0.99
MAX_CORRELATION = 0.99


@dataclass(frozen=True, init=False)
class Design:
    """Some variants, their traffic, and how sure the result must be.

    Args:
        rates: Each variant's true conversion rate, the control first: fractions, or text like "3%, 3.3%".
        visitors: Visitors a day, over all variants.
        order_values: To count revenue: the mean value of a conversion, for all variants or for each.
        order_spread: The standard deviation of the logarithm of an order's value.
        alpha: The probability of a false result, if all variants are equal.
        power: The required probability of detecting the lift.
        correlation: The metric's expected correlation with a covariate from before the test, if you use one.

    Raises:
        InputError: If a value is wrong or past a limit.
    """

    rates: tuple[float, ...]
    visitors: int
    order_values: tuple[float, ...]
    order_spread: float
    alpha: float
    power: float
    correlation: float

    def __init__(
        self,
        rates: str | Sequence[float | str],
        visitors: int | str,
        *,
        order_values: str | float | Sequence[float] = (),
        order_spread: float | str = 1.0,
        alpha: float | str = DEFAULT_ALPHA,
        power: float | str = DEFAULT_POWER,
        correlation: float | str = 0.0,
    ) -> None:
        parsed_rates = parse_rates(rates)
        vars(self).update(
            rates=parsed_rates,
            visitors=validation.validate_integer(visitors, "visitors", 1, MAX_VISITORS),
            order_values=_parse_order_values(order_values, len(parsed_rates)),
            order_spread=validation.validate_number(order_spread, "order_spread", 0, 3),
            alpha=validation.validate_fraction(alpha, "alpha", MIN_ALPHA, MAX_ALPHA),
            power=validation.validate_fraction(power, "power", MIN_POWER, MAX_POWER),
            correlation=validation.validate_number(
                correlation, "correlation", -MAX_CORRELATION, MAX_CORRELATION
            ),
        )

    @cached_property
    def design(self) -> Design:
        # Without the fields of a subclass, so that it can be the key of a cache.
        return Design(**{field.name: getattr(self, field.name) for field in fields(Design)})

    @property
    def names(self) -> list[str]:
        return [format_arm_name(index) for index in range(len(self.rates))]

    @property
    def unit(self) -> str:
        return "revenue" if self.order_values else "conversions"

    @cached_property
    def values(self) -> Floats:
        """What a conversion is worth in each variant."""
        return np.array(self.order_values or [1.0] * len(self.rates))

    @cached_property
    def order_variation(self) -> float:
        """The variance of an order's value, as a share of its mean squared."""
        return round_significant(expm1(self.order_spread**2)) if self.order_values else 0.0

    @cached_property
    def means(self) -> Floats:
        """What a visitor is worth in each variant."""
        means = self.values * self.rates
        return np.array([round_significant(mean) for mean in means.tolist()]) if self.order_values else means

    @property
    def variances(self) -> Floats:
        """The variance of what a visitor is worth in each variant, before any covariate."""
        return np.maximum(self.means * (self.values * (1 + self.order_variation) - self.means), 0)

    @property
    def gaps(self) -> Floats:
        """How far each mean is below the best."""
        return np.asarray(self.means.max() - self.means)

    @property
    def challenger(self) -> int:
        """The best variant after the first. The lift is its mean minus the first's."""
        return 1 + int(self.means[1:].argmax())

    @property
    def lift(self) -> float:
        return float(self.means[self.challenger] - self.means[0])

    @property
    def has_lift(self) -> bool:
        return abs(self.lift) >= 1e-12

    @property
    def daily_lift_variance(self) -> float:
        pair_variance = float(self.variances[[0, self.challenger]].sum())
        return pair_variance * compute_variance_factor(self.correlation) * len(self.rates) / self.visitors

    @property
    def daily_outcome_count(self) -> float:
        # Over the control and the challenger. For a rate, the rarer of the two outcomes counts.
        rate_sum = self.rates[0] + self.rates[self.challenger]
        if not self.order_values:
            rate_sum = min(rate_sum, 2 - rate_sum)
        return rate_sum * self.visitors / len(self.rates)


def _parse_order_values(order_values: str | float | Sequence[float], variant_count: int) -> tuple[float, ...]:
    field = "order_values"
    if isinstance(order_values, int | float):
        order_values = [order_values]
    elif isinstance(order_values, str) and parsing.is_possibly_one_number(order_values, integer=False):
        raise parsing.build_ambiguous_commas_error(order_values, field)
    items = validation.validate_number_list(order_values, "Order values", field)
    if len(items) not in (0, 1, variant_count):
        raise InputError(
            f"order_values must hold one value, or one for each of the {variant_count} variants; "
            f"got {len(items)}.",
            field,
        )
    values = tuple(validation.validate_number(item, "An order's value", 1e-6, field=field) for item in items)
    return values * variant_count if len(values) == 1 else values
