import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import bandits
from bandits import POLICIES, Arms, Experiment, InputError
from bandits.environments.arms import format_arm_name
from bandits.experiment import KEYS

VALID_SETTINGS = {"arms": [0.6, 0.5, 0.4], "policies": ["ucb1"]}
MEANS = st.lists(st.floats(0, 1), min_size=3, max_size=3)
EXPERIMENTS = st.builds(
    Experiment,
    arms=MEANS
    | st.builds(dict, random=st.just(3), low=st.floats(0, 0.5), drift=st.floats(0, 1))
    | st.builds(
        dict, means=MEANS, switches=st.lists(st.builds(dict, round=st.just(9), means=MEANS), max_size=1)
    ),
    policies=st.lists(st.sampled_from(list(POLICIES)) | st.floats(0, 9).map("UCB1: c={}".format), min_size=1),
    rounds=st.integers(5, 10**6),
    runs=st.integers(1, 10**5),
    seed=st.integers(0, 2**53 - 1),
    ties=st.sampled_from(["random", "first"]),
    delay=st.sampled_from(["instant", "fixed:3", "pareto:0.5,1,2", "loss:0.25", "batch:10"]),
    at=st.lists(st.integers(1, 5), max_size=3),
)
ARMS_KEYS = st.sampled_from([*vars(Arms([0, 1])), "round"])
ARBITRARY_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text("ucb1:=,.-e fixd", max_size=12),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(ARMS_KEYS, inner, max_size=3),
    max_leaves=6,
)


@given(EXPERIMENTS)
def test_an_experiment_round_trips_through_json_and_toml(experiment):
    assert Experiment.from_dict(json.loads(json.dumps(experiment.to_dict()))) == experiment
    assert Experiment.from_toml(experiment.to_toml()) == experiment
    assert experiment.replace() == experiment


@given(EXPERIMENTS)
def test_checkpoints_are_few_and_hold_the_rounds_asked_for(experiment):
    checkpoints = experiment.checkpoints
    assert np.all(np.diff(checkpoints) > 0)
    assert {1, experiment.rounds, *experiment.at} <= set(checkpoints.tolist())
    assert len(checkpoints) * experiment.runs <= 4_000_000


@settings(max_examples=400)
@given(st.sampled_from(KEYS), ARBITRARY_VALUES)
def test_any_value_is_accepted_or_gets_a_one_line_message(key, value):
    try:
        experiment = Experiment.from_dict(VALID_SETTINGS | {key: value})
    except InputError as error:
        assert str(error).endswith((".", "?")) and "\n" not in str(error)
    else:
        assert Experiment.from_dict(experiment.to_dict()) == experiment


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"arms": [0.5]}, "at least two arms"),
        ({"arms": [0.5, 1.5]}, "Arm B's chance of a reward must be at most 1, not 1.5"),
        ({"arms": [0.5, float("nan")]}, "must be a number, not nan"),
        ({"arms": {"means": [0.5, 0.4], "noise": 2}}, "noise applies only to Gaussian arms"),
        ({"arms": {"means": [0.5, 0.4], "drfit": 1}}, "Did you mean 'drift'"),
        ({"arms": {"random": 2, "switches": [{"round": 5, "means": [1]}]}}, "needs 2 means"),
        ({"arms": {"random": 10_001}}, "at most 10,000"),
        ({"policies": ["ubc1"]}, "Did you mean 'ucb1'"),
        ({"policies": ["epsilon-greedy:epsilom=1"]}, "Did you mean 'epsilon'"),
        ({"policies": ["epsilon-greedy:epsilon=2"]}, "epsilon of epsilon-greedy must be at most 1, not 2"),
        ({"rounds": 10**9 + 1}, "rounds must be at most 1,000,000,000"),
        ({"rounds": 10**9, "runs": 1000}, "rounds × runs × arms must be at most"),
        ({"runs": 2.5}, "whole number"),
        ({"at": [1001]}, "at most 1,000"),
        ({"delay": "pareto:1,2"}, "2 values, but there are 3 arms"),
        ({"delay": "fixed"}, "as in fixed:100"),
        ({"version": 2}, "format version 2"),
    ],
)
def test_bad_input_names_its_cause(change, message):
    with pytest.raises(InputError, match=message):
        Experiment.from_dict(VALID_SETTINGS | change)


def test_the_largest_promised_sizes_are_accepted():
    assert Experiment(**VALID_SETTINGS, rounds=10**8, runs=30).checkpoints[-1] == 10**8
    shares = bandits.run(Experiment({"random": 1000}, ["ucb1"], 1000, 2))[0].shares[-1]
    assert shares.tolist() == [0.001] * 1000


def test_arm_names():
    assert [format_arm_name(arm) for arm in (0, 25, 26, 701, 702)] == ["A", "Z", "AA", "ZZ", "AAA"]


@pytest.mark.parametrize(
    "text",
    ["0.03,0.1", "3%,10%", "3 %, 10 %", "0,03;0,1", "0,03 0,1", "0.03; 0.1", "3,0% 10,0%", ["3%", 0.1]],
)
def test_means_are_parsed_from_common_notations(text):
    assert Experiment(text, ["greedy"]).arms.means == (0.03, 0.1)


@pytest.mark.parametrize("setting", [{"at": "1,500 2"}, {"arms": "0,1 1"}, {"arms": "3,5%"}])
def test_a_comma_that_could_be_inside_a_number_is_not_guessed_at(setting):
    with pytest.raises(InputError, match="inside numbers or between them"):
        Experiment(**{"arms": [0.1, 0.2], "policies": ["greedy"], "rounds": 5000} | setting)
