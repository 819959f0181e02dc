"""The planner's settings. `Plan` parses and validates those that have no bounds here."""

from dataclasses import asdict

from bandits.figures import Field, FigureSettings, FloatField, IntegerField, setting
from bandits.planner import Plan
from bandits.planner.design import MAX_VISITORS
from bandits.planner.plan import MAX_DAYS, MAX_DAYS_AFTER, MAX_RUNS
from bandits.stats.power import DEFAULT_POWER
from bandits.stats.stopping import DEFAULT_ALPHA

LABELS = {
    "visitors": "Visitors a day",
    "days": "Days of testing",
    "days_after": "Days the winner stays",
    "runs": "Simulated tests",
    "seed": "Seed",
}


class PlannerSettings(FigureSettings):
    rates: list[float] = setting("rates", Field([0.03, 0.033], help="The true conversion rates"))
    visitors: int = setting("visitors", IntegerField(4000, 1, MAX_VISITORS, label=LABELS["visitors"]))
    days: int = setting("days", IntegerField(28, 1, MAX_DAYS, label=LABELS["days"]))
    days_after: int = setting("days_after", IntegerField(90, 0, MAX_DAYS_AFTER, label=LABELS["days_after"]))
    update_hours: int = setting(
        "update_hours", IntegerField(24, 1, help="Hours between the bandit's updates")
    )
    floor: float = setting("floor", FloatField(0.05, help="The least share of each variant"))
    trend: float = setting("trend", FloatField(0.0, help="How far all rates move during the test"))
    runs: int = setting("runs", IntegerField(1000, 2, MAX_RUNS, label=LABELS["runs"]))
    seed: int = setting("seed", IntegerField(0))
    order_values: list[float] = setting("order_values", Field([], help="Mean order values, to count revenue"))
    order_spread: float = setting("order_spread", FloatField(1.0, help="The spread of an order's logarithm"))
    alpha: float = setting("alpha", Field(DEFAULT_ALPHA, help="The probability of a false result"))
    power: float = setting("power", Field(DEFAULT_POWER, help="The probability of detecting the lift"))
    correlation: float = setting("correlation", FloatField(0.0, help="Of the metric with a covariate"))

    def build_plan(self) -> Plan:
        return Plan(**asdict(self))
