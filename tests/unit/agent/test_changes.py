"""Adding and retiring arms, warm starts, and contexts by feature name."""

import pickle
import random

import numpy as np
import pytest

import bandits
from bandits import Agent, InputError, Log
from bandits.off_policy.learning.samples import build_offer_log
from support.agents import (
    ARMS,
    CONTEXT_FREE_POLICIES,
    RATES,
    get_share,
    serve_clicks,
    serve_with_late_rewards,
)


@pytest.mark.parametrize("name", CONTEXT_FREE_POLICIES)
def test_arms_change_while_rewards_are_pending(name, tmp_path):
    agent, rng, pending = Agent(name, ARMS, horizon=300), random.Random(0), []
    serve_with_late_rewards(agent, 30, rng, pending)
    agent.add_arm("gold")
    assert "gold" in serve_with_late_rewards(agent, 60, rng, pending)
    agent.retire_arm("red")
    assert "red" not in serve_with_late_rewards(agent, 20, rng, pending)
    agent.retire_arm("green")
    agent.retire_arm("gold")
    assert set(serve_with_late_rewards(agent, 10, rng, pending)) == {"blue"}
    agent.save(tmp_path / "agent.json")
    agent = Agent.load(tmp_path / "agent.json")
    assert agent.split() == {"blue": 1} and agent.choose().probability == 1
    with pytest.raises(InputError, match="last arm"):
        agent.retire_arm("blue")
    agent.add_arm("red")
    assert set(serve_with_late_rewards(agent, 20, rng, pending)) <= {"blue", "red"} == set(agent.arms)
    assert sum(agent.split().values()) == pytest.approx(1)


def test_the_other_arms_keep_their_rewards_when_one_is_retired():
    changed = Agent("thompson", ARMS)
    choices = changed.choose(60)
    changed.retire_arm("red")
    changed.add_arm("gold")
    totals = {"green": [0, 0], "blue": [0, 0]}
    for index, choice in enumerate(choices):
        changed.reward(choice.id, reward := int(index % 3 == 0))
        if choice.arm in totals:
            totals[choice.arm] = [totals[choice.arm][0] + reward, totals[choice.arm][1] + 1]
    fitted = Agent("thompson", ["green", "blue", "gold"]).fit(Log.from_totals(totals))
    assert changed.split() == pytest.approx(fitted.split())
    assert changed.export_log().events == 60


def test_per_arm_priors_stay_with_their_arms(store):
    agent = Agent("thompson:alpha=[9,2,5]", ARMS, store=store)
    agent.retire_arm("red")
    agent.add_arm("gold")
    expected = {"green": 2 / 8, "blue": 5 / 8, "gold": 1 / 8}
    assert pickle.loads(pickle.dumps(agent)).split() == pytest.approx(expected, abs=1e-4)


def test_a_better_new_arm_takes_over():
    agent, rng = Agent("thompson", ARMS), random.Random(0)
    serve_clicks(agent, 300, rng)
    agent.add_arm("gold")
    assert get_share(serve_clicks(agent, 500, rng, RATES | {"gold": 0.95}), "gold") > 0.8


@pytest.mark.parametrize("name", [name for name in CONTEXT_FREE_POLICIES if name != "uniform"])
def test_a_warm_start_favours_the_logs_best_arm(name):
    log = Log.from_totals({"red": (60, 600), "green": (540, 600), "blue": (120, 600)})
    agent = Agent(name, ARMS, horizon=600).fit(log)
    choices = serve_clicks(agent, 60, random.Random(0), {"red": 0.1, "green": 0.9, "blue": 0.2})
    assert get_share(choices, "green") > 0.4


def test_a_warm_start_gives_thompson_the_logs_posterior(store):
    log = Log.from_totals({"red": (30, 1000), "green": (38, 1000), "blue": (25, 1000)})
    split = Agent("thompson", ARMS, store=store).fit(log).split()
    assert list(split.values()) == pytest.approx([0.15477, 0.81201, 0.03322], abs=1e-5)


def test_a_log_that_does_not_fit_is_refused():
    with pytest.raises(InputError, match="Did you mean 'red'"):
        Agent("thompson", ARMS).fit(Log.from_totals({"Red": (1, 2), "blue": (1, 2)}))
    with pytest.raises(InputError, match="gaussian-thompson takes"):
        Agent("thompson", ARMS).fit(Log.from_events(["red", "blue"], [0, 25]))
    with pytest.raises(InputError, match="needs a log with features"):
        Agent("linucb", ARMS).fit(Log.from_events(["red", "blue"], [0, 1]))


def test_a_linear_agent_starts_from_a_logs_features():
    log = build_offer_log()
    agent = Agent("linear-thompson", log.names).fit(log)
    assert agent.split(context={"age": 20, "device": "phone", "past_orders": 1})["discount"] > 0.95
    assert agent.split(context={"age": 65, "device": "Desktop", "past_orders": 2})["free shipping"] > 0.95


def test_named_features_equal_their_one_hot_encoding(store):
    """Levels and blanks get their columns as they first occur, while earlier choices are still pending."""
    named, numeric = Agent("linucb", ARMS, store=store), Agent("linucb", ARMS)
    rng, pending, chosen = random.Random(0), [], []
    for index in range(150):
        age, country = (
            rng.choice([0.2, 0.5, None][: 2 + index // 70]),
            rng.choice(["DE", "FR", "US"][: 1 + index // 30]),
        )
        row = [1, age or 0, age is None, country == "DE", country == "FR", country == "US"]
        pending.append(
            (named.choose(context={"country": country, "age": age}), numeric.choose(context=row), country)
        )
        chosen.append([choice.arm for choice in pending[-1][:2]])
        if len(pending) > 3:
            first, second, country = pending.pop(0)
            named.reward(first.id, reward := (first.arm == "red") == (country == "DE"))
            numeric.reward(second.id, reward)
    assert len(chosen) == 150 and [first for first, _ in chosen] == [second for _, second in chosen]


@pytest.mark.parametrize(
    ("context", "message"),
    [
        ({"age": 30, "contry": "DE"}, "Did you mean 'country'"),
        ({"age": 30}, "'country' is missing"),
        ({"age": "old", "country": "DE"}, "'age' must be a number; got 'old'"),
        ({"age": float("inf"), "country": "DE"}, "finite number"),
        ([1, 2], "must map the features age, country"),
        (None, "must map the features age, country"),
    ],
)
def test_a_context_must_have_the_first_ones_features(context, message):
    agent = Agent("linucb", ARMS)
    agent.choose(context={"age": 30, "country": "DE"})
    with pytest.raises(InputError, match=message):
        agent.choose(context=context)
    assert agent.choose(context={"age": "41", "country": None}).arm in ARMS


@pytest.mark.parametrize("first_time", [1.7e9, 0])
def test_a_huge_feature_does_not_hide_the_others(first_time):
    agent, rng, is_suited = Agent("linucb", ["a", "b"]), random.Random(0), []
    for index in range(400):
        country = rng.choice(["DE", "FR"])
        choice = agent.choose(
            context={"country": country, "signup": rng.uniform(1.6e9, 1.7e9) if index else first_time}
        )
        is_suited.append((choice.arm == "a") == (country == "DE"))
        agent.reward(choice.id, rng.random() < (0.7 if is_suited[-1] else 0.2))
    assert np.mean(is_suited[200:]) > 0.9


def test_an_own_rule_keeps_its_memory_when_an_arm_is_added():
    class LastReward(bandits.Policy):
        def start(self, state):
            state.memory.last = state.zeros() + 0.5

        def choose(self, state):
            return state.best(state.memory.last)

        def learn(self, state, arrivals):
            state.memory.last.ravel()[arrivals.cell] = arrivals.reward

    agent = Agent(LastReward(), ["a", "b"], ties="first")
    for _ in range(2):
        agent.reward(agent.choose().id, 0)
    agent.choose()
    agent.add_arm("c")
    assert np.unique([choice.arm for choice in agent.choose(3)]).tolist() == ["c"]
