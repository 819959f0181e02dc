import numpy as np
import pytest

from bandits import Log, NoEstimate, replay
from support.replay_trials import generate_segment_log


@pytest.fixture(scope="module")
def log():
    return generate_segment_log(3000, np.random.default_rng(0))


def test_a_contextual_policy_beats_every_single_arm(log):
    result = replay(log, ["thompson", "linucb"], runs=5)
    assert result["linucb"].mean_reward.low > log.rates.max()
    assert result["linucb"].mean_reward.low < 0.5 and result.difference("linucb", "thompson").low > 0
    assert "LinUCB would have earned" in result.verdict()
    assert "Rules that use context are given 'device'" in result.notes()[0]


def test_a_contextual_policy_takes_a_delay(log):
    result = replay(log, ["linear-thompson"], runs=5, matches=300, delay="fixed:300")
    assert result[0].mean_reward.mean == pytest.approx(log.mean_reward, abs=0.04)


def test_an_uneven_split_does_not_favour_the_frequent_arm():
    rates = np.array([[0.8, 0.2, 0.2]] * 2)
    log = generate_segment_log(3000, np.random.default_rng(1), rates=rates, splits=[[0.8, 0.1, 0.1]] * 2)
    outcome = replay(log, ["linear-thompson"], runs=5, delay="fixed:1000")[0]
    assert outcome.mean_reward.mean == pytest.approx(0.4, abs=0.05)


def test_a_personalised_log_gets_no_gain_from_ignoring_the_visitor():
    splits = [[0.8, 0.1, 0.1], [0.1, 0.8, 0.1]]
    log = generate_segment_log(6000, np.random.default_rng(2), splits=splits, has_propensities=True)
    result = replay(log, ["thompson"])
    assert result.verdict().startswith("The log's own allocation did better")
    assert result.whole_traffic is None


@pytest.mark.parametrize(
    ("splits", "has_propensities", "reason"),
    [
        ([[1, 0, 0], [0, 0.5, 0.5]], True, "the propensity is 1"),
        ([[0.5, 0, 0.5], [0, 0.5, 0.5]], True, "no chance"),
        ([[0.5, 0, 0.5], [0, 0.5, 0.5]], False, "depends on 'device'"),
    ],
)
def test_a_logger_that_gave_an_arm_no_chance_gets_no_estimate(splits, has_propensities, reason):
    log = generate_segment_log(
        3000, np.random.default_rng(3), splits=splits, has_propensities=has_propensities
    )
    with pytest.raises(NoEstimate, match=reason):
        replay(log, ["thompson"])


def test_large_totals_with_propensities_are_checked_on_a_sample():
    arms, rewards, weights = np.array([0, 0, 1, 1]), np.array([0.0, 1, 0, 1]), np.array([9e8, 1e8, 8e8, 2e8])
    assert replay(Log.from_arrays("AB", arms, rewards, weights, np.full(4, 0.5)), matches=100).matches == 100
    with pytest.raises(NoEstimate, match="the propensity is 1"):
        replay(Log.from_arrays("AB", arms, rewards, weights, np.ones(4)))
