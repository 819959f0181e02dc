"""The commands, called in this process. test_cli_process.py has what needs a terminal or a signal."""

import csv
import io
import json
import shlex
import sys
from pathlib import Path

import pytest

import bandits
from bandits import growth
from bandits_cli import main, policies, run
from support.results import assert_same_result

SHORT_COMMAND = "run --arms 0.6,0.5,0.4 -p greedy --rounds 50 --runs 4"
TOML = 'arms = [0.6, 0.5]\npolicies = ["greedy", "ucb1"]\nrounds = 60\nruns = 4\nseed = 2\n'
RULE = """import sys
def score(mean, pulls, t):
    print(t)
    sys.stdout.write(".")
    return mean + 1 / pulls
"""


@pytest.fixture
def run_command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("experiment.toml").write_text(TOML)
    Path("my_rule.py").write_text(RULE)
    return lambda line: (main(shlex.split(line)), *capsys.readouterr())


def test_csv_has_the_public_columns_and_the_librarys_numbers(run_command):
    specs = ["greedy", "epsilon-greedy:epsilon=0.1", "decaying-epsilon:c=0.1,d=0.2"]
    status, stdout, stderr = run_command(
        f"run --arms 0.6,0.5,0.4 -p {' -p '.join(specs)} --rounds 1,000 --runs 1e1 --seed 3 --at 100,10 "
        "--ties first --delay fixed:5 --format csv"
    )
    experiment = bandits.Experiment([0.6, 0.5, 0.4], specs, 1000, 10, 3, "first", "fixed:5", [10, 100])
    assert (status, stdout, stderr) == (0, bandits.run(experiment).to_csv(), "")
    assert stdout.startswith("policy,round,regret,regret_se,share_A,share_B,share_C")
    rows = [(row["policy"], row["round"]) for row in csv.DictReader(io.StringIO(stdout))]
    assert rows == [(name, t) for name in specs for t in ("10", "100")]


def test_table_and_json_give_growth_changes_of_lead_and_stuck_runs(run_command):
    line = "run --arms 0.7,0.3 -p greedy -p explore-then-commit:m=10 --rounds 1000 --runs 400"
    _, table, _ = run_command(f"{line} --save whole.json")
    result = bandits.Result.load("whole.json")
    (change,), stuck = growth.lead_changes(result), growth.stuck(result, "greedy")
    factor = growth.per_tenfold(result, "greedy")[1000]
    for message in (
        result.verdict(),
        str(change),
        f"greedy {stuck}",
        f"{factor.mean:.2f} ± {factor.margin:.2f}",
    ):
        assert message in table
    data = json.loads(run_command(f"{line} --format json")[1])
    assert (data["version"], data["rows"], data["verdict"]) == (1, result.rows(), result.verdict())
    assert bandits.Experiment.from_dict(data["experiment"]) == result.experiment
    assert {"policy": "greedy", "round": 1000, "factor": factor.mean, "factor_se": factor.se} in data[
        "growth"
    ]
    assert [(entry["from"], entry["round"]) for entry in data["lead_changes"]] == [("greedy", change.round)]
    assert data["stuck"][0] == {"policy": "greedy", "stuck_runs": stuck.count, "runs": 400}


@pytest.mark.parametrize(
    ("options", "changes"),
    [
        ("", {}),
        ("--seed 0 --rounds 30", {"seed": 0, "rounds": 30}),
        ("-p se", {"policies": ["se"]}),
        ("--arms '0.1, 0.2, 0.3'", {"arms": [0.1, 0.2, 0.3]}),
        ("--arms random=3,high=0.1", {"arms": {"random": 3, "high": 0.1}}),
        (
            "--arms \"{means = [-1, 4], rewards = 'gaussian'}\"",
            {"arms": bandits.Arms([-1, 4], rewards="gaussian")},
        ),
        (
            "--arms 'means = [0, 1], drift = 0.1, switches = [{round = 9}]'",
            {"arms": bandits.Arms([0, 1], drift=0.1, switches=[bandits.Switch(9)])},
        ),
    ],
)
def test_options_override_a_file(run_command, options, changes):
    expected = bandits.Experiment.from_toml(TOML).replace(**changes)
    assert run_command(f"run experiment.toml {options} --format csv")[1] == bandits.run(expected).to_csv()


def test_a_file_saved_on_windows_and_a_json_result_give_the_same_experiment(run_command):
    Path("windows.toml").write_text(TOML, "utf-8-sig", newline="\r\n")
    run_command("run experiment.toml -o summary.json --save whole.json")
    outputs = {
        run_command(f"run {name}")
        for name in ("experiment.toml", "windows.toml", "summary.json", "whole.json")
    }
    assert [status for status, *_ in outputs] == [0]


def test_jobs_change_nothing_even_for_an_own_rule(run_command):
    line = "run experiment.toml -p my_rule.py -p thompson --runs 9 --format csv"
    status, stdout, stderr = run_command(f"{line} --save one.json")
    assert (status, stdout.split("\n")[1].split(",")[0]) == (0, "my_rule.py")
    assert "3\n.4\n" in stderr
    assert run_command(f"{line} --jobs 3 --save three.json")[:2] == (0, stdout)
    assert_same_result(bandits.Result.load("one.json"), bandits.Result.load("three.json"))


def test_a_result_that_holds_a_rule_repeats_only_when_the_rule_is_named(run_command):
    _, table, _ = run_command("run experiment.toml -p my_rule.py --save saved.json")
    status, _, stderr = run_command("run saved.json")
    assert (status, "never run" in stderr) == (2, True)
    assert run_command("run saved.json -p my_rule.py")[1] == table


@pytest.mark.parametrize(("name", "start"), [("a.png", b"\x89PNG"), ("a.SVG", b"<?xml"), ("a.pdf", b"%PDF")])
def test_plot_and_out_write_files_by_their_names(run_command, name, start):
    assert run_command(f"{SHORT_COMMAND} --plot {name} --log -o rows.csv")[:2] == (0, "")
    assert Path(name).read_bytes().startswith(start)
    assert Path("rows.csv").read_text() == run_command(f"{SHORT_COMMAND} --format csv")[1]


def test_the_histogram_precedes_the_verdict(run_command):
    *_, histogram, verdict = run_command(f"{SHORT_COMMAND} --histogram")[1].split("\n\n")
    assert histogram.startswith("The runs, by their final regret") and verdict.startswith("After 50 rounds")


def test_a_plot_without_matplotlib_says_what_to_install(run_command, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib.axes", None)
    monkeypatch.delitem(sys.modules, "bandits.views.plots", raising=False)
    monkeypatch.delattr("bandits.views.plots", raising=False)
    assert run_command(f"{SHORT_COMMAND} --plot a.png") == (
        2,
        "",
        "Error: Plots need matplotlib: pip install matplotlib\n",
    )


LONG_COMMAND = "run --arms 0.6,0.5 -p thompson --rounds 1e9"  # so that a late rejection would hang the test
INVALID_COMMANDS = [
    ("rnu", "Did you mean 'run'?"),
    ("run", "Give the arms"),
    ("run --arms 0.1,0.2", "at least one policy"),
    (f"{SHORT_COMMAND} --runds 5", "--rounds"),
    (f"{SHORT_COMMAND} --seed", "requires an argument"),
    (f"{SHORT_COMMAND} --format xml", "'xml'"),
    (f"{SHORT_COMMAND} --jobs 0", "--jobs"),
    (f"{SHORT_COMMAND} --rounds many", "rounds must be a number"),
    (f"{SHORT_COMMAND} --rounds 1,5", "rounds must be a whole number"),
    (f"{SHORT_COMMAND} --rounds 1e10", "at most 1,000,000,000"),
    (f"{SHORT_COMMAND} --at 51", "at most 50"),
    (f"{SHORT_COMMAND} --arms 0.5,1.5", "Arm B"),
    (f"{SHORT_COMMAND} --arms rewards=gaussian", "TOML pairs"),
    (f"{SHORT_COMMAND} --delay fixd:3", "Did you mean 'fixed'?"),
    (f"{SHORT_COMMAND} -p thomson", "Did you mean 'thompson'?"),
    (f"{SHORT_COMMAND} -p epsilon-greedy:epsilom=1", "Did you mean 'epsilon'?"),
    (f"{SHORT_COMMAND} -p missing.py", "Cannot read missing.py"),
    (f"{SHORT_COMMAND} --log", "--plot"),
    (f"{SHORT_COMMAND} --measure reward", "--sweep"),
    (f"{SHORT_COMMAND} --sweep gap --histogram", "--histogram"),
    (f"{SHORT_COMMAND} -p my_rule.py:label=A -o my_rule.py", "also reads"),
    ("run my_rule.py", "-p my_rule.py"),
    ("run '\x1b[2J\nmissing.toml'", r"Cannot read \x1b[2J\nmissing.toml"),
    ("run .", "Cannot read"),
    ("run experiment.toml -o ./experiment.toml", "also reads"),
    (f"{LONG_COMMAND} -o a.json --save a.json", "also writes"),
    (f"{LONG_COMMAND} -o missing/a.csv", "no directory missing"),
    (f"{LONG_COMMAND} --save .", "is a directory"),
    (f"{LONG_COMMAND} --plot a.doc", ".png"),
    ("policies ucb", "Did you mean 'ucb1'?"),
]
INVALID_FILES = [
    ("bad.toml", TOML + "rouns = 5", "bad.toml: Unknown experiment key 'rouns'. Did you mean"),
    ("bad.toml", TOML.replace("ucb1", "ucb_1"), "bad.toml: Unknown policy 'ucb_1'. Did you mean 'ucb1'?"),
    ("bad.toml", TOML.replace("[0.6, 0.5]", "{ mean = [0, 1] }"), "Did you mean 'means'?"),
    ("bad.toml", TOML.replace("ucb1", "my_rule.py"), "never runs"),
    ("bad.toml", TOML + "ties = first", "line 6"),
    ("bad.toml", TOML + "version = 2\nnovelty = 1", "format version 2"),
    ("bad.toml", "", "bad.toml has no arms"),
    ("bad.toml", "# caf\udce9", "not UTF-8"),
    ("bad.json", "{", "not valid JSON"),
    ("bad.py", "def score(mean, pulls, t):\n    return mean / 0", "bad.py, line 2, in round"),
    ("bad.py", "import os\ndef score(mean, pulls, t):\n    os._exit(1)", "worker process died"),
]


def assert_rejected(outcome, message):
    status, stdout, stderr = outcome
    assert (status, stdout, stderr.count("\n")) == (2, "", 1)
    assert message in stderr


@pytest.mark.parametrize(("line", "message"), INVALID_COMMANDS)
def test_bad_input_exits_2_with_one_line(run_command, line, message):
    assert_rejected(run_command(line), message)


@pytest.mark.parametrize(("name", "text", "message"), INVALID_FILES)
def test_a_bad_file_exits_2_and_preserves_the_earlier_output(run_command, name, text, message):
    Path(name).write_text(text, errors="surrogateescape")
    Path("out.csv").write_text("earlier")
    source = f"{SHORT_COMMAND} --jobs 2 -p {name}" if name.endswith(".py") else f"run {name}"
    assert_rejected(run_command(f"{source} -o out.csv"), message)
    assert Path("out.csv").read_text() == "earlier"


def test_policies_lists_every_one_with_its_defaults(run_command):
    table = run_command("policies")[1]
    assert all(f"\n{name} " in table for name in bandits.POLICIES)
    assert "epsilon=0.1" in table
    assert [entry["name"] for entry in json.loads(run_command("policies --format json")[1])] == list(
        bandits.POLICIES
    )
    assert run_command("policies ucb1 --format csv")[1].split("\n")[1].startswith("ucb1,c=1.414,")
    assert "0 to 1" in run_command("policies epsilon-greedy")[1]


@pytest.mark.parametrize("module", [run, policies])
def test_the_examples_in_the_help_work(run_command, module):
    help = run_command(f"{module.__name__.split('.')[-1]} --help")[1]
    examples = help.partition("Examples:")[2].strip().split("\n")
    assert len(examples) >= 3
    for example in examples:
        assert run_command(example.strip().removeprefix("bandits"))[0] == 0, example
