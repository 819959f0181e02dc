"""`bandits learn`."""

import json

import pytest

import bandits
from bandits_cli.app import dispatch_command
from support.personalised_logs import simulate_traffic

FEATURES = "--features age,spend,country,device"


@pytest.fixture(scope="module")
def traffic():
    return simulate_traffic(0, 10_000, effect=1.5)


@pytest.fixture
def run_learn(traffic, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "log.csv").write_bytes(traffic.to_csv())

    def run_command(options):
        return dispatch_command(["learn", "log.csv", *options.split()]), *capsys.readouterr()

    return run_command


def test_the_answer_comes_first(run_learn):
    status, output, _ = run_learn(FEATURES)
    assert status == 0 and output.startswith("Personalising pays") and "Who gets which arm" in output


def test_json_is_the_librarys_result_and_the_saved_agent_loads(run_learn, traffic):
    status, output, _ = run_learn(f"{FEATURES} --cost B=0.01 --format json --save-agent agent.json")
    expected = bandits.learn_policy(traffic.read_log(), {"B": 0.01})
    assert status == 0 and json.loads(output)["gain"]["mean"] == pytest.approx(expected.gain.mean)
    visitor = {"age": 19, "spend": 20, "country": "DE", "device": "phone"}
    assert bandits.Agent.load("agent.json").split(context=visitor)[expected.predict(visitor)] > 0.9
    status, _, error = run_learn(f"{FEATURES} --save-agent agent.json")
    assert status == 2 and "may hold a live agent" in error


def test_csv_has_the_groups_and_the_verdict_goes_to_standard_error(run_learn):
    _, output, error = run_learn(f"{FEATURES} --format csv")
    assert output.startswith("description,arm,share,agreement\n") and "Personalising pays" in error


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("", "--features"),
        ("--features agee", "'age'"),
        (f"{FEATURES} --cost B", "ARM=VALUE"),
        (f"{FEATURES} --cost B=free", "must be a number"),
        (f"{FEATURES} --cost D=1", "Unknown arm 'D'"),
        (f"{FEATURES} --save-agent log.csv", "also reads it"),
    ],
)
def test_bad_input_exits_with_status_2_and_the_cause(run_learn, options, message):
    status, output, error = run_learn(options)
    assert (status, output) == (2, "") and message in error
