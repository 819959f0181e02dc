"""Agents that share an SQLite store."""

import random
import sqlite3
from contextlib import closing

import pytest

import bandits
from bandits import Agent, InputError
from support.agent_workers import run_kill_trial
from support.agents import ARMS, CONTEXT_FREE_POLICIES, RATES, serve_clicks


@pytest.fixture
def path(tmp_path):
    return tmp_path / "agent.db"


def serve_in_turns(workers, request_count):
    """Each reward goes through another worker than its choice, a few requests later."""
    rng, pending, history = random.Random(0), [], []
    for index in range(request_count):
        pending += workers[index % len(workers)].choose(rng.choice([1, 1, 3]))
        while len(pending) > 4:
            choice = pending.pop(0)
            workers[(index + 1) % len(workers)].reward(choice.id, rng.random() < RATES[choice.arm])
            history.append((choice.arm, choice.probability))
    return history


@pytest.mark.parametrize("name", CONTEXT_FREE_POLICIES)
def test_workers_that_share_a_store_act_as_one_agent(name, path):
    workers = [Agent(name, ARMS, store=path, horizon=200) for _ in range(2)]
    assert serve_in_turns(workers, 40) == serve_in_turns([Agent(name, ARMS, horizon=200)], 40)


def test_an_idle_worker_and_a_restarted_one_catch_up_from_the_snapshot(path):
    busy, idle = (Agent("sliding-window-ucb", ARMS, store=path, horizon=200) for _ in range(2))
    unshared_agent = Agent("sliding-window-ucb", ARMS, horizon=200)
    for agent in (busy, unshared_agent):
        serve_clicks(agent, 1100, random.Random(0))
    for worker in (idle, Agent(store=path)):
        arms = [
            [choice.arm for choice in serve_clicks(agent, 30, random.Random(1))]
            for agent in (worker, unshared_agent)
        ]
        assert arms[0] == arms[1]


def test_changes_of_arms_and_settings_reach_every_worker(path):
    first, second = (Agent("thompson", ARMS, store=path) for _ in range(2))
    first.add_arm("gold")
    first.retire_arm("red")
    assert {choice.arm for choice in second.choose(200)} == {"green", "blue", "gold"}
    for arms in (ARMS, ["gold", "green", "blue"]):
        assert Agent("thompson", arms, store=path, min_probability=1 / 3).arms == ("green", "blue", "gold")
    serve_clicks(Agent(store=path), 20, random.Random(0), RATES | {"gold": 1})
    assert second.choose().probability == pytest.approx(1 / 3)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"arms": ["red", "blue"]}, r"has the arms \['red', 'green', 'blue'\]; got \['red', 'blue'\]"),
        ({"policy": "ucb1"}, "holds the policy thompson.*got ucb1"),
        ({"policy": "thompson:alpha=2"}, "holds the policy thompson:alpha=1"),
        ({"policy": bandits.own_rule(lambda mean, pulls, t: mean)}, "got own rule"),
        ({"horizon": 5}, "has horizon=100000; got 5"),
    ],
)
def test_a_store_is_refused_for_another_agent(arguments, message, path):
    Agent("thompson", ARMS, store=path)
    with pytest.raises(InputError, match=message):
        Agent(**{"policy": "thompson", "arms": ARMS} | arguments, store=path)


def test_a_file_that_is_no_store_of_this_version_is_refused_and_left_alone(path):
    def assert_refused(message):
        content = path.read_bytes()
        with pytest.raises(InputError, match=message):
            Agent("thompson", ARMS, store=path)
        assert path.read_bytes() == content
        path.unlink()

    Agent("thompson", ARMS).save(path)
    assert_refused("no agent store")
    with closing(sqlite3.connect(path)) as database:
        database.execute("CREATE TABLE orders (id)")
    assert_refused("another program's database")
    Agent("thompson", ARMS, store=path).close()
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA user_version = 2")
    assert_refused("store format version 2")


def test_a_saved_agent_moves_into_a_new_store(path, tmp_path):
    agent = Agent("thompson", ARMS)
    serve_clicks(agent, 50, random.Random(0))
    pending = agent.choose()
    agent.save(tmp_path / "agent.json")
    Agent.load(tmp_path / "agent.json", store=path)
    for instance in (agent, stored := Agent(store=path)):
        instance.reward(pending.id, 1)
    assert stored.split() == agent.split() and stored.export_log().events == 51
    with pytest.raises(InputError, match="already holds an agent"):
        Agent.load(tmp_path / "agent.json", store=path)
    with pytest.raises(InputError, match="this agent's store"):
        stored.save(path, overwrite=True)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_killed_workers_repeat_no_id_and_lose_no_reward(path):
    trial = run_kill_trial(path, choice_count=600, kill_count=5)
    assert (trial.repeated_id_count, trial.lost_reward_count, trial.misplaced_reward_count) == (0, 0, 0)
    assert Agent(store=path).export_log().events >= trial.choice_count - 10 >= 590
