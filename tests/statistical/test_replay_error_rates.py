"""Replay's intervals and verdicts, over many generated logs."""

from math import sqrt

import numpy as np
import pytest

from bandits import Log, replay
from support.replay_trials import generate_log, run_coverage_trials


@pytest.mark.parametrize(
    "logger",
    [{}, {"splits": [[0.7, 0.15, 0.15], [0.15, 0.15, 0.7]], "delay": "fixed:20"}],
    ids=["uniform", "propensities and delay"],
)
def test_replay_is_unbiased_and_its_intervals_hold(logger):
    log_count = 100
    policies = ["greedy", "ucb1", "thompson"]
    trials = list(run_coverage_trials([0.5, 0.35, 0.25], 600, policies, logs=log_count, **logger))
    assert trials
    for trial in trials:
        assert (np.abs(trial.errors.mean(axis=0)) < 4 * trial.errors.std(axis=0) / sqrt(log_count)).all()
        assert trial.is_covered.mean() >= 0.93
        assert np.median(trial.relative_widths) < 2


def test_equal_arms_seldom_give_a_winner():
    generator = np.random.default_rng(2)
    logs = [generate_log([0.3] * 4, 600, [[0.25] * 4], generator) for _ in range(40)]
    assert sum("would have earned" in replay(log, ["greedy", "ucb1"]).verdict() for log in logs) <= 2


def test_uniform_is_never_named_over_an_even_split():
    generator = np.random.default_rng(3)
    logs = [generate_log([0.3, 0.5], 200, [[0.5] * 2], generator) for _ in range(200)]
    assert not any("would have" in replay(log, ["uniform"], runs=3).verdict() for log in logs)
    assert (
        "Uniform would have"
        in replay(Log.from_totals({"A": (900, 9000), "B": (500, 1000)}), ["uniform"]).verdict()
    )
