"""Plan a test: how long it must run, and whether a bandit would do better than an even split."""

from bandits.planner.advice import Advice, advise, how_long
from bandits.planner.comparison import Comparison, Lift, Strategy
from bandits.planner.design import Design
from bandits.planner.plan import Plan
from bandits.planner.simulation import compare, stream
from bandits.planner.sizing import SampleSize, estimate_power, find_detectable_lift, find_sample_size

__all__ = [
    "Advice",
    "Comparison",
    "Design",
    "Lift",
    "Plan",
    "SampleSize",
    "Strategy",
    "advise",
    "compare",
    "estimate_power",
    "find_detectable_lift",
    "find_sample_size",
    "how_long",
    "stream",
]
