"""The text form of a policy: its parameters, per-arm lists and label."""

import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bandits
from bandits import POLICIES, Experiment, InputError, Result, own_rule
from bandits.policies import parse_policy
from bandits.policies.series_styles import COLOUR_COUNT, assign_styles, build_short_labels

ARMS = [0.6, 0.5]
LABELS = st.text(st.sampled_from('ab ,:="\\[]εc'), max_size=12) | st.just("x,label=y")
PRIOR_VALUES = st.floats(1, 1e9) | st.integers(1, 2000)
PRIORS = PRIOR_VALUES | st.lists(PRIOR_VALUES, min_size=2, max_size=4)


@given(PRIORS, PRIORS, LABELS)
def test_specs_round_trip(alpha, beta, label):
    policy = POLICIES["thompson"](alpha=alpha, beta=beta).replace(label=label)
    assert parse_policy(policy.spec) == parse_policy(policy.full_spec) == policy


@given(st.lists(st.sampled_from([*',:=[]" \\1', "alpha=", "label=", "2.5", "\n"]), max_size=9).map("".join))
def test_any_settings_text_is_accepted_or_gets_a_one_line_message(settings):
    try:
        policy = parse_policy(f"thompson:{settings}")
    except InputError as error:
        assert "\n" not in str(error)
    else:
        assert parse_policy(policy.spec) == policy


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("thompson:alpha=2,1", r"in brackets, as in alpha=\[2,1\]"),
        ("thompson:alpha=[2]", "got a list of 1"),
        ("thompson:alpha=[2,0.5]", "alpha of thompson must be at least 1"),
        ("ucb1:c=[1,2]", "c of ucb1 must be a number"),
        ("ucb1:label=a,label=b", "label is given twice"),
        (f"ucb1:label={'x' * 61}", "at most 60 characters"),
        ("ucb1:label=\x1b[2J", "printable"),
    ],
)
def test_an_invalid_spec_names_its_cause(spec, message):
    with pytest.raises(InputError, match=message):
        parse_policy(spec)


@pytest.mark.parametrize(
    "policies",
    [
        ["ucb1:label=Bold,c=2", 'ucb1:c=0.1,label="Timid, c=0.1"'],
        {"Bold": "ucb1:c=2", "Timid, c=0.1": POLICIES["ucb1"](c=0.1)},
    ],
)
def test_a_label_names_the_policy_in_results_and_saved_files(policies):
    result = bandits.run(Experiment(ARMS, policies, 50, 3))
    unlabelled = bandits.run(Experiment(ARMS, ["ucb1:c=2"], 50, 3))
    assert np.array_equal(result["Bold"].run_regret, unlabelled[0].run_regret)
    assert [row["policy"] for row in result.rows()] == ["Bold", "Timid, c=0.1"]
    assert build_short_labels(result.experiment.policies) == ["Bold", "Timid, c=0.1"]
    assert Result.from_json(result.to_json()).rows() == result.rows()
    assert Experiment.from_toml(result.experiment.to_toml()) == result.experiment


def test_an_own_rule_keeps_its_label_in_other_processes_and_saved_results():
    rule = own_rule("def score(mean, pulls, t, c=1): return mean + c / pulls", settings="label=Mine,c=2")
    copy = pickle.loads(pickle.dumps(rule.replace(c=3)))
    assert (copy.label, copy.spec) == ("Mine", "my_rule.py:c=3,label=Mine")
    result = bandits.run(Experiment(ARMS, [copy], 10, 2))
    assert Result.from_json(result.to_json())["Mine"].label == "Mine"


def test_two_policies_cannot_share_a_label():
    with pytest.raises(InputError, match="The label 'A' names more than one policy"):
        Experiment(ARMS, ["ucb1:label=A", "greedy:label=A"])


@given(st.lists(st.sampled_from([*POLICIES, "ucb1:c=0.5"]).map(parse_policy), min_size=1, max_size=64))
def test_no_two_series_share_a_label_or_a_style(policies):
    styles = assign_styles(policies)
    assert len(set(build_short_labels(policies))) == len(policies)
    assert len({(style["colour"], style["dash"]) for style in styles}) == len(policies)
    assert len({style["colour"] for style in styles}) == min(len(policies), COLOUR_COUNT)
