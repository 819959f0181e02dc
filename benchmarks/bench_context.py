"""The linear rules against pymab's: 30 runs of 1,000 rounds, in µs a pull."""

from functools import partial

import bandits
from report import Measurement, measure_seconds
from rivals import measure_pymab_seconds

ROUNDS, RUNS, REPEATS = 1000, 30, 5


def generate_measurements():
    scale = 1e6 / (ROUNDS * RUNS)
    for name in ("linucb", "linear-thompson"):
        for arm_count, feature_count in ((5, 5), (10, 10), (10, 20)):
            arms = {"linear": arm_count, "features": feature_count, "noise": 0.5}
            experiment = bandits.Experiment(arms, [name], ROUNDS, RUNS)
            own_seconds = measure_seconds(partial(bandits.run, experiment), REPEATS)
            pymab_seconds = measure_pymab_seconds(arms, [name], ROUNDS, RUNS, REPEATS)
            measure = f"{name}, {arm_count} arms, {feature_count} features"
            yield Measurement(measure, scale * own_seconds, "µs", scale * pymab_seconds, "pymab", target=0.2)
