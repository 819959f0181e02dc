from dataclasses import replace

import numpy as np
import pytest

from bandits import Experiment, Result, run
from support.lessons import split_result

POLICIES = ["greedy", "ucb1", "uniform"]
NOISE = np.tile([-1.0, 1.0], 5)


def build_result(*final_regrets):
    result = run(Experiment([0.6, 0.4], POLICIES[: len(final_regrets)], 1, len(final_regrets[0])))
    outcomes = [
        replace(outcome, record=replace(outcome.record, regret=np.array([regret], dtype=float)))
        for outcome, regret in zip(result, final_regrets, strict=True)
    ]
    return Result(result.experiment, outcomes)


def test_a_clear_leader_is_compared_with_every_other_policy():
    assert build_result(30 + NOISE, np.full(10, 10), 20 + NOISE).verdict() == (
        "After 1 round, UCB1 has the least regret: 10.0 ± 0.0, which is 10.0 ± 0.8 less than Uniform; "
        "Greedy is also behind."
    )


def test_the_middle_policy_is_named_when_only_the_last_is_too_close_to_call():
    assert build_result(10 + NOISE, 11 + 1.1 * NOISE, 12 - 9 * NOISE).verdict() == (
        "After 1 round, Greedy and Uniform are too close to call; the least regret is 10.0 ± 0.8, "
        "and UCB1 is clearly behind Greedy."
    )


def test_one_run_names_no_leader():
    assert build_result([2], [1]).verdict() == (
        "After 1 round, the regret is 2.00 for Greedy and 1.00 for UCB1; one run is too few to call a winner."
    )


@pytest.mark.parametrize(("run_count", "has_leader"), [(2, False), (5, False), (6, True)])
def test_identical_differences_need_six_runs(run_count, has_leader):
    verdict = build_result([0] * run_count, [0.2] * run_count).verdict()
    assert ("has the least regret" in verdict) == has_leader


@pytest.mark.parametrize("run_count", [2, 3, 5])
def test_the_first_round_rarely_gives_a_false_leader(run_count):
    # In round 1, both policies pull a uniformly random arm.
    result = run(Experiment([0.6, 0.4], ["greedy", "uniform"], 1, 600 * run_count))
    has_leader = [len(group.leaders()) == 1 for group in split_result(result, run_count)]
    assert len(has_leader) == 600
    assert np.mean(has_leader) <= 0.05
