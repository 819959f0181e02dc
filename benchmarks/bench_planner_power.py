"""The planner: its power against what `analyse` achieves, and its horizon against a fixed-sample test."""

from bandits.planner import Design, Plan, find_sample_size
from report import Measurement
from support.planner_trials import measure_power

TEST_COUNT = 1000  # a standard error of 1.3 points
DESIGNS = {
    "2 variants": Design("3%, 3.3%", 12_000),
    "4 variants": Design("3%, 3.1%, 3.6%, 2.9%", 8000),
    "10 variants": Design("3 3 3.2 3 2.8 3 3.9 3 3.4 3", 12_000),
    "revenue": Design("20%, 28%", 400, order_values=60),
    "a covariate of correlation 0.7": Design("20%, 24%", 250, correlation=0.7),
}


def measure_horizon(rates, correlation, target):
    plan = Plan(rates, visitors=100, days=1, correlation=correlation)
    fixed_horizon = Plan(rates, visitors=100, days=1).textbook_days * plan.visitors
    label = f"The horizon for 80% power at {rates}, with a covariate's correlation of {correlation:g}"
    return Measurement(label, find_sample_size(plan).horizon, "visitors", fixed_horizon, "one look", target)


def generate_measurements():
    for rates in ("3%, 3.3%", "3%, 3.6%", "20%, 21%"):
        yield measure_horizon(rates, correlation=0, target=1.3)
    yield measure_horizon("3%, 3.3%", correlation=0.7, target=0.7)
    for name, design in DESIGNS.items():
        size = find_sample_size(design)
        achieved = measure_power(design, size, TEST_COUNT)
        label = f"{name}, {size.days} days: planned power {size.power:.1%} against {achieved:.1%} achieved"
        yield Measurement(label, 100 * abs(size.power - achieved), "points", target=3)
