"""An agent's choices, their probabilities and ids, and its input checks."""

import json
import pickle
import random
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import bandits
from bandits import Agent, Experiment, InputError
from support.agents import ARMS, CONTEXT_FREE_POLICIES, RATES, serve_clicks, serve_with_late_rewards

for_every_policy = pytest.mark.parametrize("name", CONTEXT_FREE_POLICIES)


@for_every_policy
@pytest.mark.parametrize(
    ("delay", "lag", "batch_size"), [("instant", 0, 1), ("fixed:7", 7, 1), ("batch:25", 0, 25)]
)
def test_given_the_simulators_rewards_it_makes_the_simulators_pulls(name, delay, lag, batch_size):
    run = bandits.trace(Experiment(list(RATES.values()), [name], 200, seed=4, delay=delay))
    agent, choices = Agent(name, ARMS, seed=4, horizon=200), []
    while len(choices) < 200:
        choices += agent.choose(batch_size) if batch_size > 1 else [agent.choose()]
        for index in reversed(range(max(0, len(choices) - batch_size - lag), len(choices) - lag)):
            agent.reward(choices[index].id, run.rewards[index])
    assert [ARMS.index(choice.arm) for choice in choices] == run.arms.tolist()


@for_every_policy
def test_a_choices_probability_is_its_share_of_the_split_and_its_frequency(name):
    min_probability = 0.05
    agent, rng = Agent(name, ARMS, seed=1, horizon=100, min_probability=min_probability), random.Random(0)
    excess, variance = 0.0, 0.0
    for _ in range(30):
        split, choice = agent.split(), agent.choose()
        assert choice.probability == pytest.approx(split[choice.arm]) and choice.probability > 0
        assert sum(split.values()) == pytest.approx(1) and min(split.values()) >= min_probability - 1e-12
        highest = max(split.values())
        excess += (choice.arm == max(split, key=split.get)) - highest
        variance += highest * (1 - highest)
        agent.reward(choice.id, rng.random() < RATES[choice.arm])
    assert abs(excess) <= 4 * np.sqrt(max(variance, 0)) + 1e-6


@pytest.mark.parametrize(
    "name", ["thompson", "gaussian-thompson", "decaying-epsilon:c=1", "greedy", "uniform"]
)
def test_a_batchs_probabilities_match_its_frequencies(name):
    agent = Agent(name, ARMS, min_probability=0.05)
    serve_clicks(agent, 30, random.Random(0))
    choices = agent.choose(10_000)
    for arm in ARMS:
        assert sum(1 / choice.probability for choice in choices if choice.arm == arm) == pytest.approx(
            10_000, rel=0.15
        )


def test_many_arms_have_probabilities_too():
    assert Agent("thompson", range(200)).choose().probability == pytest.approx(1 / 200, rel=1e-3)


def test_an_own_rule_has_a_probability_if_it_is_a_score():
    class AlwaysFirst(bandits.Policy):
        def choose(self, state):
            return np.zeros(state.runs, dtype=int)

    assert Agent(bandits.own_rule(lambda mean, pulls, t: mean), ["a", "b"]).choose().probability == 0.5
    agent = Agent(AlwaysFirst(), ["a", "b"])
    assert agent.choose().probability is None and agent.split() == {"a": 1, "b": 0}


def test_a_choice_unpacks_and_its_id_survives_json_javascript_and_a_url(store):
    agent = Agent("thompson", ARMS, store=store)
    for convert in (lambda value: json.loads(json.dumps(value)), float, str, np.int64):
        arm, choice_id = agent.choose()
        assert arm in ARMS and int(convert(choice_id)) == choice_id < 2**53
        agent.reward(convert(choice_id), 1)
        with pytest.raises(InputError, match="has its reward already"):
            agent.reward(choice_id, 1)


def test_ids_differ_between_equal_agents_and_between_copies():
    first, second = Agent("thompson", ARMS), Agent("thompson", ARMS)
    agents = [first, second, pickle.loads(pickle.dumps(first))]
    ids = [[choice.id for choice in agent.choose(100)] for agent in agents]
    assert len(set(np.ravel(ids))) == 300
    with pytest.raises(InputError, match="No choice with the id"):
        second.reward(ids[0][0], 1)


def test_a_refused_call_changes_nothing(store, tmp_path):
    agent = Agent("thompson", ARMS, store=store)
    first, second = agent.choose(2)
    agent.reward(first.id, True)
    agent.save(tmp_path / "before.json")
    for call, message in [
        (lambda: agent.reward(first.id, 1), "already"),
        (lambda: agent.reward(99, 1), "No choice"),
        (lambda: agent.reward([], 1), "No choice"),
        (lambda: agent.reward(10**30, 1), "No choice"),
        (lambda: agent.reward(second.id, 5), "gaussian-thompson takes"),
        (lambda: agent.reward(second.id, float("nan")), "must be a number"),
        (lambda: agent.reward(second.id, None), "must be a number"),
        (lambda: agent.choose(10**6), "max_pending"),
        (lambda: agent.choose(context={"age": [1]}), "'age' must be text"),
        (lambda: agent.add_arm("red"), "already"),
        (lambda: agent.retire_arm("rde"), "Did you mean 'red'"),
        (lambda: agent.fit("log.csv"), "must be a Log"),
    ]:
        with pytest.raises(InputError, match=message):
            call()
    agent.save(tmp_path / "after.json")
    assert (tmp_path / "after.json").read_text() == (tmp_path / "before.json").read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"arms": ["a", "a"]}, "got 2, of which 1 distinct"),
        ({"arms": [1, "1"]}, "name of its own"),
        ({"arms": [1.5, 2]}, "got 1.5"),
        ({"arms": None}, "needs a policy and 2 or more arms"),
        ({"min_probability": 0.4}, "at most 1/3"),
        ({"reward_window": 0}, "above 0 seconds"),
        ({"store": ":memory:"}, "path of a file"),
    ],
)
def test_bad_arguments_are_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        Agent("ucb1", **{"arms": ARMS} | arguments)


def test_threads_lose_no_choice_and_no_reward(store):
    agent = Agent("thompson", ARMS, store=store)

    def serve(_):
        choice = agent.choose()
        agent.reward(choice.id, choice.arm == "red")
        return choice

    with ThreadPoolExecutor(8) as pool:
        choices = list(pool.map(serve, range(600)))
    log = agent.export_log()
    assert len({choice.id for choice in choices}) == log.events == 600
    assert log.totals.sum() == sum(choice.arm == "red" for choice in choices)


def test_memory_stays_bounded_when_rewards_never_come():
    agent, sizes = Agent("thompson", ARMS, max_pending=500), []
    oldest = agent.choose()
    tracemalloc.start()
    for _ in range(30):
        agent.choose(250)
        sizes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert sizes[-1] < 1.3 * sizes[5]
    with pytest.raises(InputError, match="older than max_pending"):
        agent.reward(oldest.id, 1)


def test_a_pickled_agent_continues_exactly(store):
    agent, pending = Agent("exp3", ARMS, store=store), []
    serve_with_late_rewards(agent, 30, random.Random(0), pending)
    copy = pickle.loads(pickle.dumps(agent))
    assert copy.split() == agent.split()
    copy.reward(pending[0].id, 1)
    assert (copy.split() == agent.split()) == (store is not None)
