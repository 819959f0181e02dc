"""Replay: how often its intervals hold the truth over fresh logs, and how wide they are."""

import numpy as np

import bandits
from bandits.logs.samples import NEWS_RATES
from bandits.off_policy.replay import DEFAULT_POLICIES
from report import Measurement
from support.replay_trials import SEGMENT_RATES, generate_segment_log, run_coverage_trials

LOG_COUNT = 200
PROBLEMS = {
    "equal arms": {"rates": [0.2] * 4, "events": 1000},
    "a gap near the noise": {"rates": [0.3, 0.38], "events": 800},
    "wide gaps": {"rates": [0.8, 0.5, 0.2], "events": 900},
    "ten arms at click rates": {"rates": list(NEWS_RATES), "events": 6000},
    "a 90/10 split": {"rates": [0.2, 0.3], "events": 3000, "splits": [[0.9, 0.1]]},
    "propensities and a delay": {
        "rates": [0.6, 0.5, 0.4],
        "events": 2000,
        "splits": [[0.7, 0.15, 0.15], [0.15, 0.15, 0.7]],
        "delay": "fixed:30",
    },
}
POLICIES = [*DEFAULT_POLICIES, "dats", "greedy"]
CONTEXTUAL_MATCHES = 150


def measure_coverage():
    trials = [
        run_coverage_trials(**problem, policies=POLICIES, logs=LOG_COUNT) for problem in PROBLEMS.values()
    ]
    for measure, problem_trials in zip(["mean reward", "lift"], zip(*trials, strict=True), strict=True):
        # Shape (problems, policies).
        miss_rates = np.array([100 * (1 - trial.is_covered.mean(axis=0)) for trial in problem_trials])
        widths = np.array([trial.relative_widths for trial in problem_trials])
        for policy, misses, width in zip(POLICIES, miss_rates.T, widths.T, strict=True):
            yield Measurement(
                f"{policy}: intervals of the {measure} that miss the truth", misses.mean(), "%", target=7
            )
            yield Measurement(
                f"{policy}: their median width, against the narrowest possible", np.median(width), "×"
            )
        worst = miss_rates.mean(axis=1).argmax()
        label = f"The worst problem for the {measure} ({list(PROBLEMS)[worst]}): misses"
        yield Measurement(label, miss_rates[worst].mean(), "%", target=7)


def measure_contextual_coverage():
    """The truth is a replay with many runs on a log so large that it has almost no error of its own."""
    rng = np.random.default_rng(0)
    for name, rates in {
        "segments that differ": SEGMENT_RATES,
        "equal segments": np.full((2, 3), 0.3),
    }.items():

        def replay_linucb(event_count, run_count, rates=rates):
            log = generate_segment_log(event_count, rng, rates=rates)
            return bandits.replay(log, ["linucb"], runs=run_count, matches=CONTEXTUAL_MATCHES)[0]

        true_mean = replay_linucb(500_000, 1000).mean_reward.mean
        outcomes = [replay_linucb(720, 20) for _ in range(LOG_COUNT)]
        for measure, truth in (("mean_reward", true_mean), ("lift", true_mean - rates.mean())):
            estimates = [getattr(outcome, measure) for outcome in outcomes]
            miss_rate = 100 * np.mean(
                [abs(estimate.mean - truth) > estimate.margin for estimate in estimates]
            )
            yield Measurement(
                f"linucb on {name}: intervals of {measure} that miss the truth", miss_rate, "%", target=7
            )


def generate_measurements():
    yield from measure_coverage()
    yield from measure_contextual_coverage()
