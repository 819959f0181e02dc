"""Learning a policy from a log, and scoring a given one."""

import json
import math
from dataclasses import replace

import numpy as np
import pytest

import bandits
from bandits import Agent, InputError, Log, NoEstimate, evaluate_policy, learn_policy
from bandits.logs import Feature
from bandits.logs.personalisation import is_personalised
from bandits.off_policy.learning.samples import build_offer_log
from support.personalised_logs import ARMS, FEATURES, build_targeted_log, simulate_traffic

YOUNG = {"age": 20, "device": "phone", "past_orders": 1}
OLD = {"age": 65, "device": "desktop", "past_orders": 1}


@pytest.fixture(scope="module")
def learned():
    return learn_policy(build_offer_log())


def test_the_verdict_comes_first_and_then_who_gets_which_arm(learned):
    text = learned.report()
    assert text.startswith("Personalising pays") and "Who gets which arm" in text
    assert sum(group.share for group in learned.groups) == pytest.approx(1) == sum(learned.shares.values())
    assert "age is over 23, up to 50 and device is desktop" in text
    assert {group.arm for group in learned.groups} == {"discount", "free shipping"}
    assert json.loads(json.dumps(learned.to_dict()))["gain"]["low"] == learned.gain.low > 0


def test_without_a_gain_it_says_so_and_shows_no_groups():
    text = learn_policy(build_offer_log(has_gain=False)).report()
    assert text.startswith("Personalising does not pay here") and "Who gets" not in text


def test_a_threshold_is_described_in_the_features_units():
    groups = sorted(learn_policy(build_targeted_log(1.0)).groups, key=lambda group: group.arm)
    assert [group.description.rpartition(" ")[0] for group in groups] == ["age is up to", "age is over"]
    assert float(groups[0].description.split()[-1]) == pytest.approx(39, abs=4)


def test_predict_takes_a_visitor_a_list_or_columns(learned):
    assert learned.predict(YOUNG | {"name": object()}) == "discount"
    assert learned.predict([YOUNG, OLD]) == ["discount", "free shipping"]
    assert learned.predict({name: [YOUNG[name], OLD[name]] for name in YOUNG}) == [
        "discount",
        "free shipping",
    ]
    assert learned.predict(OLD | {"device": "watch", "past_orders": None}) == "free shipping"
    with pytest.raises(InputError, match="'age' is missing"):
        learned.predict({"device": "phone", "past_orders": 1})


def test_a_cost_moves_visitors_to_other_arms_also_in_the_agent():
    costly = learn_policy(build_offer_log(), {"discount": 0.2})
    assert costly.shares["discount"] == 0
    assert costly.to_agent().split(context=YOUNG)["discount"] < 1e-6
    with pytest.raises(InputError, match="Did you mean 'discount'"):
        learn_policy(build_offer_log(), {"discont": 1})


def test_where_lower_is_better_the_policy_minimises():
    traffic = simulate_traffic(0, 5000, effect=1.5)
    mirrored = replace(traffic, columns=traffic.columns | {"converted": 1 - traffic.columns["converted"]})
    higher, lower = learn_policy(traffic.read_log()), learn_policy(mirrored.read_log(lower_is_better=True))
    assert lower.gain.mean == pytest.approx(higher.gain.mean) and lower.gain.mean > 0
    assert lower.policy_value == pytest.approx(1 - higher.policy_value)
    visitor = {"age": 20, "spend": 10, "country": "DE", "device": "phone"}
    assert lower.to_agent().split(context=visitor) == pytest.approx(
        higher.to_agent().split(context=visitor), abs=1e-6
    )


def test_the_agent_starts_from_the_policy_and_keeps_learning(learned, tmp_path):
    learned.to_agent().save(tmp_path / "agent.json")
    agent = Agent.load(tmp_path / "agent.json", store=tmp_path / "agent.db")
    assert agent.split(context=YOUNG)["discount"] > 0.95 and agent.split(context=OLD)["free shipping"] > 0.95
    for _ in range(6):
        for choice in agent.choose(100, context=[YOUNG] * 100):
            agent.reward(choice.id, -1 if choice.arm == "discount" else 0)
    assert agent.split(context=YOUNG)["discount"] < 0.5


def test_totals_by_segment_are_learned_like_their_events():
    log = Log.from_arrays(
        ["A", "B"],
        np.array([0, 0, 1, 1] * 2),
        np.array([1.0, 0] * 4),
        np.array([200.0, 800, 100, 900, 100, 900, 200, 800]),
        features={"country": Feature(np.repeat([0.0, 1], 4), ("DE", "FR"))},
    )
    learned = learn_policy(log)
    assert learned.gain.low < 0.05 < learned.gain.high and learned.pays
    assert learned.predict([{"country": "DE"}, {"country": "FR"}]) == ["A", "B"]


@pytest.mark.parametrize(
    ("log", "message"),
    [
        (build_targeted_log(0), "the propensity is 1, so the logger gave the other arms no chance"),
        (
            build_targeted_log(0.3, has_propensities=False),
            "depends on .age., and the log has no propensities",
        ),
        (build_targeted_log(1, row_count=40), "each arm needs at least 30"),
    ],
)
def test_a_log_that_supports_no_estimate_gets_the_reason(log, message):
    with pytest.raises(NoEstimate, match=message):
        learn_policy(log)


@pytest.mark.parametrize("excluded_share", [0.3, 0.03])
def test_an_arm_that_some_visitors_could_not_get_is_detected(excluded_share):
    rng = np.random.default_rng(0)
    is_excluded = rng.random(20_000) < excluded_share
    arm_counts = np.where(is_excluded, 2, 3)
    features = {"plan": Feature(is_excluded.astype(float), ("paid", "free"))}
    rewards = (rng.random(20_000) < 0.1).astype(float)
    log = Log.from_arrays(
        ARMS, rng.integers(0, arm_counts), rewards, np.ones(20_000), 1 / arm_counts, features=features
    )
    with pytest.raises(NoEstimate, match=r"the logger gave .C. no chance"):
        learn_policy(log)


def test_a_personalised_log_with_propensities_gives_the_true_gain():
    learned, ages = learn_policy(build_targeted_log(0.3)), np.linspace(20, 60, 400)
    is_b = np.array(learned.predict([{"age": age} for age in ages])) == "B"
    true_value = np.where(is_b, np.where(ages < 40, 0.1, 0.4), np.where(ages < 40, 0.3, 0.1)).mean()
    assert 0 < learned.gain.low < true_value - 0.25 < learned.gain.high


def test_a_log_without_features_is_refused():
    with pytest.raises(InputError, match="--features"):
        learn_policy(Log.from_totals({"A": (10, 100), "B": (20, 100)}))


def test_evaluate_policy_matches_the_formulas_and_the_truth():
    log = build_targeted_log(0.4)
    value = evaluate_policy(log, lambda row: "A" if row["age"] >= 40 else {"A": 0.5, "B": 0.5})
    is_old = log.features["age"].values >= 40
    weights = np.where(is_old, log.arm == 0, 0.5) / log.propensity
    assert value.ips == pytest.approx(np.mean(weights * log.reward))
    assert value.snips == pytest.approx(weights @ log.reward / weights.sum())
    assert value.effective_sample == pytest.approx(weights.sum() ** 2 / (weights @ weights))
    assert value.doubly_robust == pytest.approx(0.15, abs=3 * value.doubly_robust_se)


def test_evaluate_policy_passes_blanks_and_levels():
    rows = []
    evaluate_policy(simulate_traffic(0, 1000).read_log(), lambda row: rows.append(row) or "A")
    assert len(rows) == 1000 and list(rows[0]) == FEATURES
    assert any(math.isnan(row["age"]) for row in rows) and {row["device"] for row in rows} == {
        "phone",
        "desktop",
    }


def test_a_deterministic_log_scores_only_its_own_policy():
    log = build_targeted_log(0)
    assert evaluate_policy(log, lambda row: "A" if row["age"] < 40 else "B").ips == pytest.approx(
        log.mean_reward
    )
    with pytest.raises(NoEstimate, match="no chance"):
        evaluate_policy(log, lambda row: "A")


@pytest.mark.parametrize(("result", "message"), [("Z", "Unknown arm"), ({"A": 0.7}, "add up to 1; got 0.7")])
def test_a_policys_bad_result_is_refused(result, message):
    with pytest.raises(InputError, match=message):
        evaluate_policy(build_targeted_log(1), lambda row: result)


def test_a_personalised_logger_is_detected_by_its_features_or_its_propensities():
    assert is_personalised(build_targeted_log(0.3, has_features=False))
    assert is_personalised(build_targeted_log(0, has_propensities=False))
    assert is_personalised(build_targeted_log(0, has_features=False))
    assert not is_personalised(build_targeted_log(1))
    assert not is_personalised(simulate_traffic(0, 10_000, effect=1, has_ramp=True).read_log())


def test_a_personalised_log_gets_no_advice_to_send_everyone_to_one_arm():
    text = str(bandits.analyse(build_targeted_log(0.3, row_count=30_000)).report())
    assert "bandits learn" in text and "no split is advised" in text and "stop and ship" not in text
