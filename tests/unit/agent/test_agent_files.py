"""Saving and loading."""

import json
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import bandits
from bandits import Agent, InputError
from support.agents import ARMS, CONTEXT_FREE_POLICIES, serve_with_late_rewards

MEMORY_RULE = """
import bandits

class Recent(bandits.Policy):
    def start(self, state):
        state.memory.last = state.zeros() + 1

    def choose(self, state):
        return state.best(state.memory.last)

    def learn(self, state, arrivals):
        state.memory.last.ravel()[arrivals.cell] = arrivals.reward
"""


@pytest.fixture
def path(tmp_path):
    return tmp_path / "agent.json"


def assert_same_future(first, second, pending):
    futures = [
        serve_with_late_rewards(agent, 40, random.Random(1), list(pending)) for agent in (first, second)
    ]
    assert futures[0] == futures[1]


@pytest.mark.parametrize("name", CONTEXT_FREE_POLICIES)
def test_a_loaded_agent_continues_exactly_and_split_changes_nothing(name, path):
    agent, pending = Agent(name, ARMS, seed=2, horizon=300), []
    serve_with_late_rewards(agent, 60, random.Random(0), pending)
    agent.save(path)
    loaded = Agent.load(path)
    assert sum(loaded.split().values()) == pytest.approx(1)
    assert loaded.export_log().propensity.tolist() == agent.export_log().propensity.tolist()
    assert_same_future(loaded, agent, pending)


def test_an_own_rules_code_is_never_saved(path):
    rule, pending = bandits.own_rule(MEMORY_RULE), []
    serve_with_late_rewards(agent := Agent(rule, ARMS), 30, random.Random(0), pending)
    agent.save(path)
    with pytest.raises(InputError, match="Pass that rule"):
        Agent.load(path)
    assert_same_future(Agent.load(path, rule), agent, pending)


def test_after_a_restart_an_unsaved_choices_id_is_refused(path):
    agent = Agent("thompson", ARMS)
    saved_choice = agent.choose()
    agent.save(path)
    unsaved_choice = agent.choose()
    restarted = Agent.load(path)
    restarted.choose(10)
    restarted.reward(saved_choice.id, 1)
    with pytest.raises(InputError, match="No choice with the id"):
        restarted.reward(unsaved_choice.id, 1)


@pytest.mark.parametrize("are_loaded", [True, False])
def test_save_does_not_replace_another_agents_file(are_loaded, path):
    Agent("thompson", ARMS).save(path)
    first, second = (Agent.load(path) if are_loaded else Agent("thompson", ARMS) for _ in range(2))
    first.choose()
    first.save(path)
    first.save(path)
    text = path.read_text()
    with pytest.raises(InputError, match="another agent has written it"):
        second.save(path)
    assert path.read_text() == text
    second.save(path, overwrite=True)
    assert path.read_text() != text


def test_save_removes_the_temporary_files_of_crashed_saves(path):
    path.with_name(f".{path.name}.0123456789ab.part").write_text("{")
    path.with_name("notes.part").write_text("")
    Agent("thompson", ARMS).save(path)
    assert sorted(file.name for file in path.parent.iterdir()) == ["agent.json", "notes.part"]


def test_a_damaged_edited_or_newer_file_is_refused_with_the_reason(path):
    Agent("exp3", ARMS).save(path)
    document = json.loads(text := path.read_text())
    for content, message in [
        (text[:-30], "damaged or was edited: Unterminated string"),
        (text.replace('"red"', '"pink"'), "does not match its checksum"),
        (json.dumps(document | {"version": 3}), "has format version 3"),
        ("[]", "no saved agent"),
    ]:
        path.write_text(content)
        with pytest.raises(InputError, match=message):
            Agent.load(path)
    path.write_text(json.dumps(document, indent=2))
    assert Agent.load(path).arms == tuple(ARMS)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.floats(0, 1, exclude_max=True), st.sampled_from('07-.,:"[]{}x'))
def test_no_changed_character_alters_a_loaded_agent(tmp_path_factory, position, character):
    path = tmp_path_factory.getbasetemp() / "fuzzed.json"
    serve_with_late_rewards(agent := Agent("gradient", ARMS), 5, random.Random(0), [])
    agent.save(path, overwrite=True)
    text = path.read_text()
    index = int(position * len(text))
    path.write_text(text[:index] + character + text[index + 1 :])
    try:
        loaded = Agent.load(path)
    except InputError:
        return
    assert loaded.split() == agent.split()
