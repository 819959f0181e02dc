import copyreg
import json
import pickle
import re
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bandits
from bandits import Experiment, InputError, Result
from bandits.core.files import write_atomically
from support.results import assert_same_result

ROOT = Path(__file__).parents[3]
FIXTURE = ROOT / "tests/compatibility/fixtures/ae8a419/result.json"
RULE_SOURCE = "def score(mean, pulls, t):\n    return mean + 1 / pulls\n"


@pytest.fixture(scope="module")
def result():
    return bandits.run(Experiment([0.9, 0.5, 0.1], ["greedy", "ucb1:c=0.5", "se"], 300, 12, at=[10, 300]))


@pytest.fixture(scope="module")
def mixed_experiment():
    policies = ["epsilon-greedy", "thompson", "se", bandits.own_rule(RULE_SOURCE)]
    experiment = Experiment({"random": 4}, policies, rounds=200, runs=11, delay="pareto:0.5")
    return experiment, bandits.run(experiment)


def test_it_shows_as_a_table_with_its_verdict(result):
    *table, verdict = repr(result).split("\n")
    assert verdict == result.verdict()
    assert len({len(line) for line in table[2:]}) == 1
    assert table[-2].split()[:3] == ["ucb1:c=0.5", "300", f"{result.regret('ucb1').mean:.2f}"]
    assert result._repr_html_().count("<tr>") == 1 + len(result.rows())


def test_a_rules_name_stays_text_in_html_and_csv():
    result = bandits.run(Experiment([0.1, 0.2], [bandits.own_rule(RULE_SOURCE, "=1+<b>.py")], 10, 2))
    assert "<b>" not in result._repr_html_()
    assert result.to_csv().split("\n")[1].startswith("'=1+<b>.py,10,")


@pytest.mark.parametrize(
    "settings", [{"rounds": 1}, {"runs": 1}, {"arms": [0.5, 0.5]}, {"arms": {"random": 30}}]
)
def test_edge_cases_report_save_and_plot_without_nan(settings):
    from matplotlib.figure import Figure

    defaults = {"arms": [0.2, 0.8], "policies": ["greedy", "ucb1"], "rounds": 100, "runs": 10}
    result = bandits.run(Experiment(**defaults | settings))
    assert "nan" not in result.report()
    assert_same_result(Result.from_json(result.to_json()), result)
    assert len(result.plot(Figure().add_subplot(), log=True).lines) == 2


def test_a_partial_result_says_so_and_cannot_be_saved():
    partial = next(bandits.stream(Experiment([0.2, 0.8], ["thompson"], 10**6, 2, at=[10**6]), every=0))
    assert "partial" in repr(partial)
    assert [row["round"] for row in partial.rows()] == [partial.reached]
    with pytest.raises(InputError, match="partial"):
        partial.to_json()


def test_pandas_takes_the_rows_as_they_are(result):
    import pandas

    frame = pandas.DataFrame(result.rows()).set_index(["policy", "round"])
    assert frame.shape[0] == 6
    assert set(frame.dtypes) == {np.dtype(float)}
    assert frame.loc[("greedy", 10), "regret"] == result.regret("greedy", 10).mean
    np.testing.assert_allclose(frame[["share_A", "share_B", "share_C"]].sum(axis=1), 1)


def test_a_saved_result_loads_completely(result, tmp_path):
    result.save(tmp_path / "result.json")
    loaded = Result.load(tmp_path / "result.json")
    assert_same_result(loaded, result)
    assert (loaded.experiment, loaded.report()) == (result.experiment, result.report())
    assert loaded.to_json() == result.to_json()


def test_a_file_of_format_1_still_loads_and_its_numbers_are_the_stored_ones():
    stored, loaded = json.loads(FIXTURE.read_text()), Result.load(FIXTURE)
    assert loaded.experiment.to_dict() == stored["experiment"]
    for actual, expected in zip(loaded.rows(), stored["rows"], strict=True):
        assert {key: actual[key] for key in expected} == pytest.approx(expected)
    assert loaded["my_rule.py"].policy.code == RULE_SOURCE
    assert loaded["se"].eliminated.shape == (3, 2)


def test_saved_code_is_never_run(tmp_path):
    marker_path = tmp_path / "ran"
    rule = bandits.own_rule(f"open({str(marker_path)!r}, 'w').close()\n{RULE_SOURCE}", name="ucb1")
    result = bandits.run(Experiment([0.1, 0.2], [rule, "ucb1"], 10, 2))
    marker_path.unlink()
    loaded = Result.from_json(result.to_json())
    assert loaded.to_json() == result.to_json()
    with pytest.raises(InputError, match="never run"):
        bandits.run(loaded.experiment)
    assert not marker_path.exists()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text[:-99], "not valid JSON"),
        (lambda text: "[]", "neither"),
        (lambda text: "{}", "not a saved result"),
        (lambda text: text.replace('"version": 1', '"version": 2', 1), "format version 2"),
        (lambda text: text.replace('"runs": 3', '"runs": 4', 1), "damaged"),
        (lambda text: text.replace('"regret": "', '"regret": "AAAA'), "damaged"),
        (lambda text: Result.from_json(text).to_json(history=False), "--save"),
    ],
)
def test_an_invalid_file_gets_a_specific_error(change, message):
    with pytest.raises(InputError, match=message):
        Result.from_json(change(FIXTURE.read_text()))


@given(
    st.sampled_from(["experiment", "own_rules", "checkpoints", "history"]),
    st.recursive(st.none() | st.integers() | st.text(max_size=5), lambda inner: st.lists(inner, max_size=3)),
)
def test_any_corruption_raises_input_error(key, value):
    with pytest.raises(InputError):
        Result.from_json(json.dumps(json.loads(FIXTURE.read_text()) | {key: value}))


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path, monkeypatch):
    def fail_with_full_disk(path, data):
        path.write_text("half")
        raise OSError(28, "No space left on device")

    (target := tmp_path / "result.json").write_text("old")
    monkeypatch.setattr(Path, "write_bytes", fail_with_full_disk)
    with pytest.raises(InputError, match="No space left"):
        write_atomically(target, "new")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("result.json", "old")]


def test_writing_keeps_a_link_and_the_files_permissions(tmp_path):
    (target := tmp_path / "private").touch(0o600)
    (link := tmp_path / "link").symlink_to(target)
    write_atomically(link, "new")
    assert (link.is_symlink(), target.read_text(), target.stat().st_mode & 0o777) == (True, "new", 0o600)


def test_the_plot_draws_the_regret_in_the_sites_colours(result):
    from matplotlib.figure import Figure

    from bandits.views import plots

    axes = result.plot(Figure().add_subplot())
    for line, band, outcome in zip(axes.lines, axes.collections, result, strict=True):
        np.testing.assert_array_equal(line.get_ydata(), outcome.regret.mean)
        assert band.get_paths()[0].vertices[:, 1].max() == outcome.regret.high.max()
        assert (line.get_label(), line.get_color()) == (
            outcome.label,
            plots.COLOURS[outcome.policy.colour_index],
        )
    theme = (ROOT / "site_assets/styles/theme.css").read_text()
    assert tuple(re.findall(r"--bf-colour-\d: (#\w+)", theme)[:8]) == plots.COLOURS
    assert re.findall(r"--bf-dash: ([\d ]+)", theme) == [" ".join(map(str, d)) for d in plots.DASHES[1:]]


def test_importing_and_running_loads_no_package_but_numpy():
    script = (
        "import sys; before = set(sys.modules); import bandits;"
        "repr(bandits.run(bandits.Experiment([0, 1], ['ucb1'], 9)));"
        "new = {name.split('.')[0] for name in set(sys.modules) - before};"
        "print(*sorted(new - sys.stdlib_module_names - {'_missing_stdlib_info'}));"  # Python 3.15's own
        "[getattr(bandits, name) for name in bandits.__all__]"
    )
    process = subprocess.run([sys.executable, "-c", script], cwd=ROOT / "py", capture_output=True, check=True)
    assert process.stdout.split() == [b"bandits", b"numpy"]


@pytest.mark.parametrize("pieces", [1, 9, 1000])
def test_any_split_gives_the_same_result_and_reports_progress(mixed_experiment, pieces):
    experiment, expected = mixed_experiment
    fractions = []
    with ThreadPoolExecutor(1) as pool:
        assert_same_result(bandits.run(experiment, pool, pieces=pieces, progress=fractions.append), expected)
    assert len(fractions) >= min(pieces, 44)
    assert (fractions, fractions[-1]) == (sorted(fractions), 1)


def test_a_pool_of_fresh_processes_gives_the_same_result(mixed_experiment):
    experiment, expected = mixed_experiment
    with ProcessPoolExecutor(2, get_context("spawn")) as pool:
        assert_same_result(bandits.run(experiment, pool), expected)


@patch.dict(copyreg.dispatch_table)  # Dask changes how every exception is pickled
def test_a_local_dask_cluster_gives_the_same_result(mixed_experiment):
    from distributed import Client, LocalCluster

    experiment, expected = mixed_experiment
    loopback = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
    }
    with LocalCluster(n_workers=1, threads_per_worker=2, **loopback) as cluster, Client(cluster) as client:
        assert_same_result(bandits.run(experiment, client.get_executor(), pieces=32), expected)


@given(st.integers(1, 10**7), st.sampled_from([1, 100, 3000, 30_000]))
def test_the_powers_of_ten_and_the_last_round_are_always_recorded(rounds, runs):
    expected = {10**power for power in range(len(str(rounds)))} | {rounds}
    assert expected <= set(Experiment([0, 1], ["ucb1"], rounds, runs).checkpoints.tolist())


def test_a_report_is_text_that_keeps_its_parts(result):
    report = result.report()
    assert type(report) is bandits.Report is type(bandits.sweep(result.experiment, "rounds", [5]).report())
    assert report.splitlines()[-1] == report.parts[-1] == result.verdict()
    assert report._repr_html_() in report.to_html()
    assert pickle.loads(pickle.dumps(report)).to_html() == report.to_html()


def test_analyses_and_replays_return_the_same_report_type(tmp_path):
    rows = [f"{'AB'[index % 2]},{int(index % 7 == 0)}" for index in range(400)]
    (path := tmp_path / "log.csv").write_text("\n".join(["variant,converted", *rows]))
    log = bandits.read_log(path)
    for result in (bandits.analyse(log), bandits.replay(log, ["greedy"], runs=2)):
        assert type(result.report()) is bandits.Report
        assert repr(result) == result.report()
