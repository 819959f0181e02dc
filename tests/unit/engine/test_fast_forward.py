"""Every shortcut gives exactly the pulls of stepping."""

from itertools import count
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import assume, example, given, settings
from hypothesis import strategies as st

import bandits
from bandits import Experiment
from bandits.engine.fast_forward import lanes, prefix_counts, thresholds
from bandits.engine.fast_forward.forwarder import FastForwarder
from bandits.engine.fast_forward.speculation import SpeculativeFastForwarder
from bandits.engine.fast_forward.throughput import ThroughputEstimator
from bandits.engine.simulation import Simulation, supports_fast_forward
from bandits.engine.stepping import Stepper
from bandits.engine.tasks import simulate_shard
from bandits.policies import parse_policy
from bandits.policies.learner import Learner
from bandits.policies.ucb import UCB1

MEANS = st.sampled_from([0, 1, 0.5, 0.01, 0.012]) | st.floats(0, 1) | st.floats(0, 0.05)
ARMS = st.lists(MEANS, min_size=2, max_size=5) | st.sampled_from([{"random": 50}, [0.3] * 3])
POLICIES = st.one_of(
    st.sampled_from(
        ["greedy", "greedy:first_pass=false,initial=1", "uniform", "kl-ucb", "moss", "ucb1-tuned"]
    ),
    st.floats(0, 1).map("epsilon-greedy:epsilon={}".format),
    st.floats(0, 1).map("decaying-epsilon:c={}".format),
    st.floats(0, 2).map("ucb1:c={}".format),
)
NON_EXPLORING_POLICIES = st.sampled_from(["ucb1", "ucb1:c=0.3", "ucb1-tuned", "kl-ucb", "moss", "greedy"])
SEEDS = st.integers(0, 2**53 - 1)
TIE_RULES = st.sampled_from(["random", "first"])


def assert_matches_stepping(experiment):
    policy, runs = experiment.policies[0], range(experiment.runs)
    actual = simulate_shard(experiment, policy, runs)
    expected = simulate_shard(experiment, policy, runs, shortcuts=False)
    for field in ("arm_pulls", "best_pulls", "last_pulls", "regret", "reward"):
        assert np.array_equal(getattr(actual, field), getattr(expected, field)), field


def force_fast_forward():
    """Make the choice of algorithm independent of the clock."""
    return patch.multiple(
        ThroughputEstimator,
        should_try_fast_forward=lambda _, current_round: current_round > 0,
        record_fast_forward=lambda *_, **__: True,
        fast_forward_seconds=0.003,
    )


def spy_on(owner, method_name):
    return patch.object(owner, method_name, autospec=True, side_effect=getattr(owner, method_name))


@settings(max_examples=30)
@given(ARMS, POLICIES, SEEDS, TIE_RULES, st.integers(2001, 2600))
@example([0, 0, 0], "greedy", 0, "random", 2001)
@example([1, 1, 0], "epsilon-greedy", 0, "first", 2001)
@example([1, 0], "kl-ucb", 0, "random", 2500)
@example([0.01, 0.012, 0.008], "ucb1", 0, "random", 2500)
@example({"random": 50}, "moss", 0, "random", 2500)
@example({"random": 50}, "epsilon-greedy", 0, "random", 2500)
def test_fast_forward_matches_stepping(arms, policy, seed, ties, rounds):
    with force_fast_forward():
        assert_matches_stepping(Experiment(arms, [policy], rounds, 3, seed, ties, at=range(5, rounds, 7)))


@pytest.mark.parametrize(
    "policy", ["greedy", "epsilon-greedy", "decaying-epsilon", "ucb1", "ucb1-tuned", "moss"]
)
def test_fast_forward_crosses_many_reward_windows(policy, monkeypatch):
    monkeypatch.setattr(prefix_counts, "_MAX_TOTAL_WORDS", 1)
    with force_fast_forward():
        assert_matches_stepping(Experiment([0.6, 0.55, 0.3], [policy], 25_000, 8))


@pytest.mark.parametrize(
    ("module", "constant"), [(thresholds, "_MIN_PASSES_FOR_THRESHOLDS"), (lanes, "_SPLIT_COST_IN_PASSES")]
)
@settings(max_examples=15)
@given(ARMS, NON_EXPLORING_POLICIES, SEEDS, TIE_RULES)
@example([0.008, 0.01, 0.012, 0.011], "ucb1", 0, "random")
@example([1, 1, 1], "ucb1", 0, "random")
@example([0, 0], "moss", 0, "first")
@example({"random": 50}, "ucb1", 0, "random")
def test_thresholds_and_lanes_match_stepping(module, constant, arms, policy, seed, ties):
    experiment = Experiment(arms, [policy], 3000, 3, seed, ties).with_checkpoints([100, 101, 700, 1500, 2999])
    with force_fast_forward(), patch.object(module, constant, 1e-9):
        assert_matches_stepping(experiment)


def test_lanes_can_be_initialised_over_many_slices():
    with (
        force_fast_forward(),
        patch.object(lanes, "_SPLIT_COST_IN_PASSES", 1e-9),
        patch.object(lanes, "_SLICE_SECONDS", 1.5),
        patch.object(thresholds, "perf_counter", count().__next__),  # one iteration in each slice
        spy_on(lanes.MultiLaneFastForwarder, "_assign_lane_ends") as assign_lane_ends,
    ):
        assert_matches_stepping(Experiment([0.6, 0.55, 0.5], ["ucb1"], 8000, 3))
    assert assign_lane_ends.called


def test_thresholds_cover_most_rounds_on_close_click_rates(monkeypatch):
    monkeypatch.setattr(prefix_counts, "_MAX_TOTAL_WORDS", 1)
    pull_to_thresholds, round_counts = thresholds.ThresholdFastForwarder._pull_to_thresholds, []

    def pull_and_count(forwarder, *arguments):
        initial_total = forwarder._t.sum()
        is_done = pull_to_thresholds(forwarder, *arguments)
        round_counts.append(forwarder._t.sum() - initial_total)
        return is_done

    monkeypatch.setattr(thresholds.ThresholdFastForwarder, "_pull_to_thresholds", pull_and_count)
    with force_fast_forward():
        assert_matches_stepping(Experiment([0.008, 0.01, 0.012, 0.011], ["ucb1"], 60_000, 4))
    assert sum(round_counts) > 60_000 * 4 / 2


@settings(max_examples=8)
@given(
    ARMS,
    NON_EXPLORING_POLICIES,
    st.sampled_from(["loss:0.3", "pareto:0.5", "pareto:3", "reward-dependent:450"]),
    SEEDS,
    TIE_RULES,
    st.integers(2001, 2600),
)
@example([0.6, 0.5, 0.4], "ucb1", "pareto:0.2,1,2", 0, "random", 2200)
@example([0.6, 0.5, 0.4], "ucb1", "fixed:0,7,900", 0, "random", 2001)
@example([0.6, 0.5, 0.4], "ucb1", "reward-dependent:450", 0, "random", 2345)
@example([1, 1, 0], "greedy", "loss:0.5,0,0.9", 0, "random", 2100)
def test_speculation_matches_stepping(arms, policy, delay, seed, ties, rounds):
    experiment = Experiment(arms, [policy], rounds, 3, seed, ties, delay, at=range(5, rounds, 7))
    with force_fast_forward(), spy_on(SpeculativeFastForwarder, "advance") as speculate:
        assert_matches_stepping(experiment)
    assume(speculate.called)  # it waits until every arm has reported


@pytest.mark.parametrize(
    ("policy", "delay", "method_name"),
    [
        ("epsilon-greedy", "instant", "_fast_forward"),
        ("ucb1", "instant", "_fast_forward"),
        ("ucb1", "pareto:0.3", "_speculate"),
    ],
)
def test_stepping_can_resume_after_any_slice(policy, delay, method_name):
    calls = count()
    alternate = patch.multiple(
        ThroughputEstimator,
        should_try_fast_forward=lambda _, current_round: next(calls) % 5 in (1, 2),
        record_fast_forward=lambda *_, **__: False,
    )
    with alternate, spy_on(Simulation, method_name) as fast_forward:
        assert_matches_stepping(Experiment([0.6, 0.5, 0.4], [policy], 8000, 5, delay=delay))
    assert fast_forward.call_count > 2


@pytest.mark.parametrize("policy", ["explore-then-commit", "se"])
def test_runs_with_one_active_arm_skip_to_the_end(policy):
    experiment = Experiment([0.9, 0.1, 0.2], [policy], 3000, 5, delay="fixed:30")
    assert_matches_stepping(experiment)
    with spy_on(Stepper, "advance") as advance:
        simulate_shard(experiment, experiment.policies[0], range(5))
    assert sum(min(call.args[1], 256) for call in advance.call_args_list) < 1500


def test_a_long_horizon_selects_fast_forward():
    experiment = Experiment([0.6, 0.5, 0.4], ["greedy"], 10**6, 5)
    with spy_on(FastForwarder, "advance") as advance:
        simulate_shard(experiment, experiment.policies[0], range(5))
    assert advance.call_args.args[0].completed_round == 10**6


def test_a_subclass_does_not_inherit_fast_forward_support():
    class NonMonotonicUCB(UCB1):
        def score(self, mean, pulls, t):
            return mean + np.sin(t) / pulls

    experiment = Experiment([0.6, 0.5], [NonMonotonicUCB(), "ucb1"], 10_000)
    assert [supports_fast_forward(experiment, policy) for policy in experiment.policies] == [False, True]


@settings(max_examples=60)
@given(
    ARMS | st.just({"random": 3, "rewards": "gaussian"}),
    POLICIES | st.sampled_from(["thompson", "gaussian-thompson", "optimistic"]),
    st.sampled_from(["fixed", "batch"]),
    st.integers(16, 400),
    st.integers(17, 900),
    TIE_RULES,
)
@example([0.5, 0.4], "thompson", "fixed", 16, 33, "random")
def test_choosing_ahead_matches_stepping(arms, policy, delay_kind, delay_rounds, rounds, ties):
    assume("rewards" not in arms or not parse_policy(policy).unbounded_alternative)
    assert_matches_stepping(Experiment(arms, [policy], rounds, 3, 1, ties, f"{delay_kind}:{delay_rounds}"))


@pytest.mark.parametrize("delay", ["fixed:100", "batch:100"])
@pytest.mark.parametrize("policy", ["ucb1", "epsilon-greedy", "thompson"])
def test_long_delays_are_played_in_blocks(policy, delay):
    with spy_on(Learner, "choose") as choose_one_round:
        assert bandits.run(Experiment([0.6, 0.5], [policy], 5000, 3, delay=delay)).progress == 1
    assert choose_one_round.call_count <= 200
