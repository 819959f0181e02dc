"""Links and files that a release stored open with the same settings and numbers."""

import csv
import json
from hashlib import sha256
from pathlib import Path

import pytest

import bandits
from support.figures import flatten_nodes
from support.pages import load_page_figure
from support.results import assert_same_result

FIXTURES = Path(__file__).parent / "fixtures"
RELEASES = ["ae8a419", "2de4e77"]


def load_json(release, name):
    return json.loads((FIXTURES / release / name).read_bytes())


LINKS = [link for release in RELEASES for link in load_json(release, "links.json")]
PULLS = {
    f"{release}-{name}": problem
    for release in RELEASES
    for name, problem in load_json(release, "pulls.json").items()
}


def resolve_stored_link(stored):
    figure, initial_settings = load_page_figure(stored["page"], stored["id"])
    return figure, figure.resolve_link(initial_settings, stored["link"])


@pytest.mark.parametrize("stored", LINKS, ids=lambda stored: stored["id"])
def test_link_restores_every_setting(stored):
    def normalise(data):
        policies = [bandits.Experiment([0, 1], [spec]).policies for spec in data.get("policies") or ()]
        return {key: data[key] for key in stored["settings"]} | {"policies": policies}

    _, settings = resolve_stored_link(stored)
    assert normalise(settings.to_data()) == normalise(stored["settings"])


@pytest.mark.parametrize("stored", [link for link in LINKS if "numbers" in link], ids=lambda link: link["id"])
def test_link_shows_the_same_estimates(stored):
    figure, settings = resolve_stored_link(stored)
    nodes = flatten_nodes(figure.build_view(settings, figure.compute_final_result(settings))["nodes"])
    tables = str([node["rows"] for node in nodes if node["type"] == "Table"])
    assert [number for number in stored["numbers"] if number not in tables] == []


@pytest.mark.parametrize("release", RELEASES)
def test_experiment_file_round_trips(release):
    text = (FIXTURES / release / "experiment.toml").read_text("utf-8")
    assert bandits.Experiment.from_toml(text).to_toml() == text


def test_saved_result_equals_a_new_run_of_its_experiment():
    directory = FIXTURES / "2de4e77"
    experiment = bandits.Experiment.from_toml((directory / "experiment.toml").read_text("utf-8"))
    assert_same_result(bandits.Result.load(directory / "result.json"), bandits.run(experiment))


@pytest.mark.parametrize("problem_name", PULLS)
def test_every_policy_makes_the_same_pulls(problem_name):
    expected = PULLS[problem_name]["pulls"]
    settings = PULLS[problem_name]["settings"]
    result = bandits.run(bandits.Experiment(policies=list(expected), runs=6, seed=11, **settings))
    digests = {
        outcome.name: sha256(outcome.record.arm_pulls.astype("<i8").tobytes()).hexdigest()[:10]
        for outcome in result
    }
    assert digests == expected


def test_replay_gives_the_same_numbers():
    stored = list(csv.DictReader((FIXTURES / "ae8a419" / "replay.csv").read_text("utf-8").splitlines()))
    log = bandits.Log.from_totals({"A": (60, 600), "B": (90, 700)})
    rows = bandits.replay(log, [row["policy"] for row in stored], runs=5).rows()
    for expected, actual in zip(stored, rows, strict=True):
        for column in ("matches", "mean_reward", "mean_reward_se", "lift", "lift_se"):
            assert actual[column] == pytest.approx(float(expected[column]), rel=1e-9)
