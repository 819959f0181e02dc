"""Agents saved at 2de4e77, with the choices that they went on to make there."""

import json
from pathlib import Path

import pytest

from bandits import Agent, InputError

AGENTS = json.loads((Path(__file__).parent / "fixtures/2de4e77/agents.json").read_text())


@pytest.mark.parametrize("name", AGENTS)
@pytest.mark.parametrize("store_name", [None, "agent.db"])
def test_a_version_1_file_takes_its_pending_ids_and_continues_exactly(name, store_name, tmp_path):
    fixture, path = AGENTS[name], tmp_path / "agent.json"
    path.write_text(json.dumps(fixture["file"]))
    agent = Agent.load(path, store=store_name and tmp_path / store_name)
    assert fixture["late_rewards"] and len(fixture["future"]) == 25
    for choice_id, reward in fixture["late_rewards"]:
        agent.reward(choice_id, reward)
    for context, arm, reward in fixture["future"]:
        choice = agent.choose(context=context)
        assert choice.arm == arm
        agent.reward(choice.id, reward)
    agent.save(path)
    assert Agent.load(path).export_log().events == len(fixture["late_rewards"]) + 26


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"counts": [[-1, 2, 3]]}, "counts and pulls must lie from 0"),
        ({"sums": [[1, 2]]}, "sums must hold a finite number for each of 3 arms"),
        ({"memory": {}}, "does not fit the policy"),
    ],
)
def test_an_edited_version_1_file_is_refused_with_the_reason(changes, reason, tmp_path):
    document = AGENTS["thompson"]["file"]
    (path := tmp_path / "agent.json").write_text(
        json.dumps(document | {"state": document["state"] | changes})
    )
    with pytest.raises(InputError, match=reason):
        Agent.load(path)
