"""`learn_policy`: its false claims and its power on messy logs, and its speed against MABWiser."""

import time
import tracemalloc

import numpy as np
from mabwiser.mab import MAB, LearningPolicy

from bandits import Log, learn_policy
from bandits.logs import Feature
from bandits.logs.encoding import FeatureEncoder
from report import Measurement, measure_seconds
from support.personalised_logs import ARMS, simulate_traffic

NULL_LOG_COUNT = 100  # of each scenario
GAIN_LOG_COUNT = 30
NULL_SCENARIOS = (
    {},
    {"arm_lifts": (0, 0.005, 0)},
    {"is_revenue": True},
    {"has_ramp": True, "arm_lifts": (0, 0.005, 0)},
)


def measure_false_claims():
    claims = [
        learn_policy(simulate_traffic(NULL_LOG_COUNT * index + seed, 6000, **options).read_log()).pays
        for index, options in enumerate(NULL_SCENARIOS)
        for seed in range(NULL_LOG_COUNT)
    ]
    yield Measurement("Gains claimed where there is none", 100 * np.mean(claims), "%", target=5)


def fit_mabwiser(arms, rewards, contexts):
    model = MAB(ARMS, LearningPolicy.LinGreedy(epsilon=0))
    model.fit(arms, rewards, contexts)
    return model


def measure_power():
    visitors = simulate_traffic(10_000, 20_000, effect=1)
    visitor_file = visitors.to_csv()
    visitor_features = visitors.read_log().features
    gains, rival_gains, claims, covered = [], [], [], []
    for seed in range(GAIN_LOG_COUNT):
        log = simulate_traffic(seed, 20_000, effect=1).read_log()
        learned, encoder = learn_policy(log), FeatureEncoder.fit(log.features)
        gains.append(visitors.compute_gain(learned.predict(visitor_file)))
        claims.append(learned.pays)
        covered.append(learned.gain.low <= gains[-1] <= learned.gain.high)
        rival = fit_mabwiser(
            np.array(ARMS)[log.arm], log.reward, encoder.build_matrix(log.features, 0, 20_000)
        )
        rival_gains.append(
            visitors.compute_gain(rival.predict(encoder.build_matrix(visitor_features, 0, 20_000)))
        )
    missed, rival_missed = (
        100 * (1 - np.mean(run_gains) / visitors.possible_gain) for run_gains in (gains, rival_gains)
    )
    yield Measurement("Share of a 2-point gain that is missed", missed, "%", target=20)
    yield Measurement("The same, against MABWiser", missed, "%", rival_missed, "MABWiser", target=1)
    yield Measurement("Logs in which that gain is not claimed", 100 * (1 - np.mean(claims)), "%")
    yield Measurement("Intervals that miss the policy's true gain", 100 * (1 - np.mean(covered)), "%")


def measure_speed():
    rng, row_count = np.random.default_rng(0), 1_000_000
    columns, arm = rng.normal(size=(20, row_count)), rng.integers(0, 3, row_count)
    reward = (rng.random(row_count) < 0.1 + 0.02 * np.tanh(columns[0]) * (arm - 1)).astype(float)
    features = {f"x{index}": Feature(column) for index, column in enumerate(columns)}
    log = Log.from_arrays(ARMS, arm, reward, np.ones(row_count), features=features)
    names, contexts = np.array(ARMS)[arm], np.ascontiguousarray(columns.T)
    seconds, rival_seconds = (
        measure_seconds(work, 3, time.process_time)
        for work in (lambda: learn_policy(log), lambda: fit_mabwiser(names, reward, contexts))
    )
    yield Measurement("A million rows with 20 features", seconds, "s", rival_seconds, "MABWiser", target=0.5)
    tracemalloc.start()
    learn_policy(log)
    peak_bytes = tracemalloc.get_traced_memory()[1] + columns.nbytes + 3 * reward.nbytes
    tracemalloc.stop()
    yield Measurement("Its peak memory, with the log", peak_bytes / 1e6, "MB", target=1000)


def generate_measurements():
    yield from measure_false_claims()
    yield from measure_power()
    yield from measure_speed()
