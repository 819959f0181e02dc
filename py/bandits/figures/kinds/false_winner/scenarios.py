"""Simulated A/B tests with one ordinary flaw each, as logs for the real analysis."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, override

import numpy as np

from bandits import rng
from bandits.core.arrays import Floats, Words
from bandits.core.formatting import format_count, format_percent
from bandits.figures import Axis, Line, LineChart, Reference, Slider
from bandits.logs import Log, LogSchema, infer_schema, read_log
from bandits.rng.binomial import compute_binomial_quantile
from bandits.stats.distributions import compute_normal_cdf, compute_normal_quantile

ARM_NAMES = ("A", "B")
DAY_COUNT, RAMP_DAY, VISITORS_PER_DAY = 28, 14, 6000
BASE_RATE, END_OF_SEASON_RATE = 0.03, 0.05
VISITORS_PER_ARM, ORDER_RATE, MEAN_ORDER, NARROW_SPREAD = 2000, 0.1, 50.0, 0.5
_DAYS = np.arange(DAY_COUNT)


@dataclass(frozen=True, eq=False)
class SimulatedTest:
    log: Log
    """What the analysis reads."""
    visitors: Floats
    rewards: Floats
    squared_rewards: Floats
    """These three are the export's sums, shape (days or visitors, arms)."""


class Scenario(ABC):
    """B's true mean is A's times 1 + `lift`. `strength` sets the flaw, and is harmless at its first stop."""

    stops: ClassVar[tuple[float, ...]]
    true_lift: ClassVar[float] = 0.2
    """The lift that the figure offers beside equal arms."""

    def __init__(self, strength: float, lift: float) -> None:
        self.strength, self._multipliers = strength, np.array([1, 1 + lift])

    @abstractmethod
    def simulate_test(self, keys: Words) -> SimulatedTest:
        """`keys` holds one key for each arm."""

    @abstractmethod
    def build_slider(self) -> Slider: ...

    @abstractmethod
    def build_chart(self, test: SimulatedTest) -> LineChart: ...

    @abstractmethod
    def describe_traffic(self) -> str: ...

    def _build_slider(self, label: str, text: str) -> Slider:
        return Slider("strength", label, self.strength, stops=sorted({*self.stops, self.strength}), text=text)


class _DailyTotals(Scenario):
    """Each test is a CSV file for the real reader. All share the schema that is inferred from the first."""

    _schema: LogSchema | None = None

    def _compute_visitors(self, early_share: float) -> Floats:
        shares = np.where(_DAYS < RAMP_DAY, early_share, 0.5)
        visitors: Floats = np.rint(VISITORS_PER_DAY * np.stack([1 - shares, shares], axis=1))
        return visitors

    def _read_totals(self, visitors: Floats, conversions: Floats, window: int | None = None) -> SimulatedTest:
        lines = [
            f"2026-03-{day + 1:02},{name},{visitors[day, arm]:.0f},{conversions[day, arm]:.0f}"
            for day in range(DAY_COUNT)
            for arm, name in enumerate(ARM_NAMES)
        ]
        content = "\n".join(["date,variant,visitors,conversions", *lines]).encode()
        if self._schema is None:
            dated_by = "conversion" if window else "exposure"
            self._schema = infer_schema(content, dated_by=dated_by, conversion_window=window or None)
        return SimulatedTest(read_log(content, schema=self._schema), visitors, conversions, conversions)

    def _build_rate_chart(self, test: SimulatedTest, *, has_ramp: bool) -> LineChart:
        rates = test.rewards / test.visitors
        return LineChart(
            "Each day's conversions over its visitors, in the first test",
            Axis("Day", minimum=1, maximum=DAY_COUNT),
            Axis(minimum=0, maximum=1.25 * float(rates.max()), percent=True),
            _build_arm_lines(_DAYS + 1.0, rates),
            references=[Reference(RAMP_DAY + 0.5, "B goes to 50%")] if has_ramp else [],
            height=180,
        )


class Ramp(_DailyTotals):
    """`strength` is A's share before the ramp, while both rates rise with the season."""

    stops = (0.5, 0.6, 0.7, 0.8, 0.9)

    @override
    def simulate_test(self, keys: Words) -> SimulatedTest:
        visitors = self._compute_visitors(1 - self.strength)
        rates = np.linspace(BASE_RATE, END_OF_SEASON_RATE, DAY_COUNT)[:, None] * self._multipliers
        uniforms = rng.draw_uniform(keys, _DAYS[:, None])
        return self._read_totals(visitors, compute_binomial_quantile(uniforms, visitors, rates))

    @override
    def build_slider(self) -> Slider:
        text = f"{format_percent(self.strength)} to {format_percent(1 - self.strength)}"
        return self._build_slider("First split", text)

    @override
    def build_chart(self, test: SimulatedTest) -> LineChart:
        return self._build_rate_chart(test, has_ramp=self.strength != 0.5)

    @override
    def describe_traffic(self) -> str:
        return (
            f"Each has {VISITORS_PER_DAY:,} visitors a day, and A's rate rises from "
            f"{format_percent(BASE_RATE)} to {format_percent(END_OF_SEASON_RATE)}."
        )


class LateConversions(_DailyTotals):
    """`strength` is the longest wait, in days. Every wait up to it is equally likely."""

    stops = (0, 1, 2, 4, 7, 10)
    _EARLY_SHARE = 0.1

    @override
    def simulate_test(self, keys: Words) -> SimulatedTest:
        visitors, max_wait = self._compute_visitors(self._EARLY_SHARE), round(self.strength)
        rates = BASE_RATE * self._multipliers / (max_wait + 1)
        # A day's conversions come from the visitors of that day and of the `max_wait` days before it.
        cumulative = np.vstack([np.zeros((max_wait + 1, 2)), visitors.cumsum(0)])
        eligible_visitors = cumulative[max_wait + 1 :] - cumulative[:DAY_COUNT]
        uniforms = rng.draw_uniform(keys, _DAYS[:, None])
        conversions = compute_binomial_quantile(uniforms, eligible_visitors, rates)
        return self._read_totals(visitors, conversions, max_wait)

    @override
    def build_slider(self) -> Slider:
        max_wait = round(self.strength)
        return self._build_slider("Buy within", format_count(max_wait, "day") if max_wait else "the day")

    @override
    def build_chart(self, test: SimulatedTest) -> LineChart:
        return self._build_rate_chart(test, has_ramp=True)

    @override
    def describe_traffic(self) -> str:
        return (
            f"Each has {VISITORS_PER_DAY:,} visitors a day, and A converts {format_percent(BASE_RATE)}. "
            f"B starts with {format_percent(self._EARLY_SHARE)} of them."
        )


class LargeOrders(Scenario):
    """`strength` is the standard deviation of the logarithm of A's orders. The mean order stays the same."""

    stops = (NARROW_SPREAD, 1, 1.5, 2, 2.5)
    true_lift = 0.5

    @override
    def simulate_test(self, keys: Words) -> SimulatedTest:
        indices = 2 * np.arange(VISITORS_PER_ARM)[:, None]
        spreads = np.array([self.strength, NARROW_SPREAD])
        orders = MEAN_ORDER * np.exp(spreads * rng.draw_normal(keys, indices) - spreads**2 / 2)
        has_order = rng.draw_uniform(keys, indices + 1) < ORDER_RATE * self._multipliers
        # Rounding to cents also removes the last bits of exp, which differ between platforms.
        revenue = np.where(has_order, orders.round(2), 0.0)
        log = Log.from_arrays(ARM_NAMES, self._arms, revenue.ravel(), np.ones(revenue.size))
        return SimulatedTest(log, np.ones(revenue.shape), revenue, revenue**2)

    @cached_property
    def _arms(self) -> np.ndarray:
        return np.tile(np.arange(len(ARM_NAMES), dtype=np.intp), VISITORS_PER_ARM)

    @override
    def build_slider(self) -> Slider:
        # The top 1% of a log-normal with the spread s holds the share Φ(s − z₀.₉₉) of its total.
        top_share = compute_normal_cdf(self.strength - compute_normal_quantile(0.99))
        return self._build_slider("Revenue from A's top 1%", format_percent(top_share))

    @override
    def build_chart(self, test: SimulatedTest) -> LineChart:
        visitor_counts = np.arange(0, VISITORS_PER_ARM + 1, 10)
        totals = np.vstack([np.zeros(2), test.rewards.cumsum(0)])[visitor_counts]
        return LineChart(
            "Revenue so far, in the first test",
            Axis("Visitors an arm", minimum=0, maximum=VISITORS_PER_ARM),
            Axis(minimum=0),
            _build_arm_lines(visitor_counts.astype(np.float64), totals),
            height=180,
        )

    @override
    def describe_traffic(self) -> str:
        return (
            f"Each has {VISITORS_PER_ARM:,} visitors an arm. On A, {format_percent(ORDER_RATE)} of them "
            f"order, and on both arms the mean order is {MEAN_ORDER:g}."
        )


SCENARIOS: dict[str, type[Scenario]] = {"ramp": Ramp, "late": LateConversions, "orders": LargeOrders}


def _build_arm_lines(x: Floats, values: Floats) -> list[Line]:
    return [Line(name, x, values[:, arm], colour=arm, dash=arm) for arm, name in enumerate(ARM_NAMES)]
