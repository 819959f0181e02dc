import csv
import io
import json
import shlex
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure

import bandits
from bandits import Experiment, InputError, Sweep, figures, run, sweep
from bandits.engine import tasks
from bandits.simulation import sweep_report
from bandits_cli.app import dispatch_command

BASE = Experiment([0.4, 0.6, 0.5], ["ucb1", "decaying-epsilon"], 60, 8)
COMMAND = shlex.split("run --arms 0.4,0.6,0.5 -p ucb1 -p decaying-epsilon --rounds 60 --runs 8")
GRID = {"ucb1.c": [0.2, 2], "gap": [0.05, 0.1, 0.3]}
RULE_SOURCE = """
import bandits
class Cautious(bandits.IndexPolicy):
    width: float = bandits.parameter(1, minimum=0)
    offset: float = bandits.parameter(0, minimum=0)
    def score(self, mean, pulls, t):
        return mean + self.width / (pulls + self.offset)
"""
ENVIRONMENT_SOURCE = """
import numpy as np
import bandits
class Pair(bandits.Environment):
    arms = 2
    lead: float = bandits.parameter(0.1, minimum=0, maximum=0.5)
    def compute_means(self, state):
        return np.tile([0.5 + self.lead, 0.5], (state.runs, 1))
"""


@pytest.fixture(scope="module")
def grid_sweep():
    return sweep(BASE, GRID, measure="best_share")


def select_columns(rows, columns=("policy", "round", "regret", "regret_se")):
    return [[row[column] for column in columns] for row in rows]


@pytest.mark.parametrize(
    ("setting", "value", "changes"),
    [
        ("gap", 0.01, {"arms": [0.49, 0.6, 0.59]}),
        ("arms", 2, {"arms": [0.4, 0.6]}),
        ("arms", 5, {"arms": [0.4, 0.6, 0.5, 0.4, 0.5]}),
        ("horizon", 90, {"rounds": 90}),
        ("delay", 7, {"delay": "fixed:7"}),
        ("ucb1.c", 0.3, {"policies": ["ucb1:c=0.3", "decaying-epsilon"]}),
        ("d", 0.5, {"policies": ["ucb1", "decaying-epsilon:d=0.5"]}),
    ],
)
def test_a_point_equals_that_experiment_in_the_library_the_command_and_the_lab(
    setting, value, changes, capsys
):
    result = sweep(BASE, setting, [value])
    assert select_columns(result.rows()) == select_columns(run(BASE.replace(**changes)).rows())
    assert result.to_csv().startswith("varied,value,policy,round,regret,regret_se\n")
    assert dispatch_command([*COMMAND, "--sweep", f"{setting}={value}", "--format", "json"]) == 0
    assert json.loads(capsys.readouterr().out)["rows"] == result.rows()
    lab = figures.create_figure("lab")
    settings = {key: entry for key, entry in BASE.to_dict().items() if key != "version"}
    lab_settings = lab.parse_settings(settings | {"view": "sweep", "sweep": setting, "values": [value]})
    assert lab.compute_final_result(lab_settings).to_csv() == result.to_csv()


def test_two_settings_run_every_pair_of_values(grid_sweep):
    columns = ("policy", "regret", "best_share", "best_share_se")
    expected = []
    for c, gap in product(*GRID.values()):
        arms = [round(0.5 - gap, 12), 0.6, round(0.6 - gap, 12)]
        expected += run(BASE.replace(arms=arms, policies=[f"ucb1:c={c}", "decaying-epsilon"])).rows()
    assert select_columns(grid_sweep.rows(), columns) == select_columns(expected, columns)
    last_row = list(csv.DictReader(io.StringIO(grid_sweep.to_csv())))[-1]
    assert list(last_row.values())[:4] == ["ucb1.c", "2", "gap", "0.3"]


def test_each_measure_equals_the_results_own_number():
    experiment = Experiment([0.3, 0.7, 0.3], ["greedy", "se"], 900, 20, delay="reward-dependent:800")
    result, swept = run(experiment), sweep(experiment, "rounds", [900], measure="share_b")
    expected = {
        "reward": [outcome.reward.mean[-1] for outcome in result],
        "best_share": [outcome.best_share.mean[-1] for outcome in result],
        "share_B": [outcome.shares[-1, 1] for outcome in result],
        "stuck": [outcome.stuck.mean() for outcome in result],
        "lost_best": [0, result["se"].lost_best.mean()],
    }
    for key, values in expected.items():
        assert [row[key] for row in swept.with_measure(key).rows()] == pytest.approx(values), key
    assert min(expected["stuck"]) > 0
    with pytest.raises(InputError, match="did not keep share_A"):
        swept.with_measure("share_A")


def test_the_verdict_follows_the_direction_of_the_measure():
    result = sweep(Experiment([0.9, 0.1], ["epsilon-greedy"], 200, 20), "epsilon", [0.05, 1])
    assert "ε = 0.05 gives ε-greedy the least regret" in result.verdict()
    assert "ε = 0.05 gives ε-greedy the highest reward per round" in result.with_measure("reward").verdict()


def test_the_verdict_of_two_settings_names_the_best_parameter_at_each_end(grid_sweep):
    first, second = grid_sweep.verdict().split(" With ")
    assert first.startswith("With gap = 0.05, c = ")
    assert second.startswith("gap = 0.3, c = 0.2 gives UCB1 the highest share of pulls on a best arm")


def test_an_own_rules_parameters_can_vary():
    experiment = BASE.replace(policies=[bandits.own_rule(RULE_SOURCE, "rule.py")])
    result = sweep(experiment, {"width": [0, 3], "rule.py.offset": [5]})
    rules = [bandits.own_rule(RULE_SOURCE, "rule.py", f"width={width},offset=5") for width in (0, 3)]
    expected = [row["regret"] for row in run(BASE.replace(policies=rules)).rows()]
    assert [row["regret"] for row in result.rows()] == expected
    assert expected[0] != expected[1]
    assert Sweep.from_json(result.to_json()).report() == result.report()


def test_an_own_environments_parameters_can_vary():
    experiment = Experiment(bandits.own_environment(ENVIRONMENT_SOURCE), ["explore-then-commit:m=30"], 60, 3)
    result = sweep(experiment, "lead", [0, 0.4])
    assert [row["regret"] for row in result.rows()] == pytest.approx([0, 30 * 0.4])
    assert Sweep.from_json(result.to_json()).rows() == result.rows()
    with pytest.raises(InputError, match="Unknown setting to vary 'arms'"):
        sweep(experiment, "arms")


def test_a_label_selects_its_policy_and_survives_saving():
    policies = {"Bold": "ucb1:c=2", "Own": bandits.own_rule(RULE_SOURCE), "Timid": "ucb1:c=0.1"}
    experiment = BASE.replace(policies=policies)
    result = Sweep.from_json(sweep(experiment, "timid.c", [2]).to_json())
    bold, own, timid = result.rows()
    assert [bold["policy"], own["policy"], timid["policy"]] == list(policies)
    assert bold["regret"] == timid["regret"]
    assert bandits.Result.from_json(run(experiment).to_json()).experiment.names == tuple(policies)


def test_an_unaffected_policy_is_simulated_once():
    with patch.object(tasks, "Simulation", wraps=tasks.Simulation) as simulation:
        sweep(BASE, "ucb1.c", [0.1, 0.2, 0.3])
    assert simulation.call_count == 4


def test_an_executor_gives_the_same_rows(grid_sweep):
    with ThreadPoolExecutor(1) as pool:
        assert sweep(BASE, GRID, measure="best_share", executor=pool).rows() == grid_sweep.rows()


def test_values_and_lines_are_labelled_briefly_and_distinctly():
    experiment = BASE.replace(policies=["ucb1", "ucb1"])
    assert "1.414" in sweep_report.build_table(sweep(experiment, "ucb1.c")).columns
    close_values = sweep(experiment, "ucb1.c", [1.414, 2**0.5])
    assert len(set(sweep_report.build_table(close_values).columns)) == 3
    lines = sweep_report.build_chart(sweep(experiment, {"gap": [0.1], "ucb1.c": range(12)})).lines
    assert len({line.label for line in lines}) == len({(line.colour, line.dash) for line in lines}) == 13


def test_the_plot_draws_a_line_for_each_policy_and_second_value(grid_sweep):
    axes = grid_sweep.plot(Figure().add_subplot())
    assert len(axes.lines) == 6
    expected = [row["best_share"] for row in grid_sweep.rows()[::2] if row["value_2"] == 0.05]
    assert axes.lines[0].get_label() == "UCB1, gap = 0.05"
    np.testing.assert_allclose(axes.lines[0].get_xydata(), np.column_stack([GRID["ucb1.c"], expected]))


def test_a_saved_sweep_loads_with_every_run(grid_sweep, tmp_path):
    grid_sweep.save(tmp_path / "sweep.json")
    loaded = Sweep.load(tmp_path / "sweep.json")
    assert (loaded.experiment, loaded.to_json()) == (BASE, grid_sweep.to_json())
    np.testing.assert_array_equal(loaded.regrets, grid_sweep.regrets)
    with pytest.raises(InputError, match="got 'bandits-sweep'"):
        bandits.Result.load(tmp_path / "sweep.json")
    with pytest.raises(InputError, match="--save"):
        Sweep.from_json(grid_sweep.to_json(history=False))


@given(
    st.sampled_from(["version", "experiment", "measure", "settings", "points"]),
    st.recursive(st.none() | st.text("xy", max_size=3), lambda inner: st.lists(inner, max_size=3)),
)
def test_a_corrupt_sweep_raises_input_error(grid_sweep, key, value):
    with pytest.raises(InputError):
        Sweep.from_json(json.dumps(json.loads(grid_sweep.to_json()) | {key: value}))


def test_the_command_saves_and_plots_a_sweep_of_two_settings(grid_sweep, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    options = "--sweep ucb1.c=0.2,2 --sweep gap=0.05,0.1,0.3 --measure best_share"
    files = "--save sweep.json --plot sweep.png --log -o sweep.html"
    assert dispatch_command([*COMMAND, *options.split(), *files.split()]) == 0
    assert Sweep.load("sweep.json").rows() == grid_sweep.rows()
    assert Path("sweep.png").read_bytes().startswith(b"\x89PNG")
    assert Path("sweep.html").read_text("utf-8") == grid_sweep.report().to_html()
    assert dispatch_command(["run", "sweep.json", *options.split(), "-o", "again.csv"]) == 0
    assert Path("again.csv").read_text("utf-8") == grid_sweep.to_csv()


@pytest.mark.parametrize(
    ("setting", "options", "message"),
    [
        ("c", {}, "Several rules have c"),
        ("gaps", {}, "Did you mean 'gap'"),
        ("gap", {"values": [0.1, 0.7]}, "at most 0.5"),
        ("arms", {"values": [2.5]}, "whole number"),
        ("rounds", {"values": "10, x"}, "must be a number"),
        ("gap", {"values": [0.1] * 999}, "at most 200"),
        ({"ucb1.c": range(20), "rounds": range(1, 12)}, {}, "got 220"),
        ({"rounds": None, "horizon": None}, {}, "rounds twice"),
        ({"rounds": None, "gap": None, "arms": None}, {}, "got 3"),
        ({"gap": None}, {"values": [0.1]}, "values must be None"),
        ("gap", {"measure": "regert"}, "Did you mean 'regret'"),
        ("arms", {"values": [2, 3], "measure": "share_C"}, "Unknown measure 'share_C'"),
    ],
)
def test_an_invalid_sweep_is_rejected(setting, options, message):
    with pytest.raises(InputError, match=message):
        sweep(BASE, setting, **options)
