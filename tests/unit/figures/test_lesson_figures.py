"""The lessons' figures: partial results, odd settings, bad input, and the testbed's summaries."""

import csv
import json

import numpy as np
import pytest

from bandits import Cache, Experiment, InputError, figures, run
from bandits.figures import experiments
from bandits.figures.kinds import testbed, testbed_common
from bandits.figures.tunable import build_tunable_controls
from bandits.simulation.runner import stream_all
from support.figures import flatten_nodes

TESTBED = {"random": 10, "rewards": "gaussian"}


def find_nodes(kind, type, **settings):
    return [
        node for node in flatten_nodes(figures.render_figure(kind, settings)["nodes"]) if node["type"] == type
    ]


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        ("growth", {"rounds": 1_000}),
        ("growth", {"rounds": 2_500, "runs": 1}),
        ("growth", {"rounds": 1_000, "arms": [0.5, 0.5]}),
        ("growth", {"rounds": 1_000, "arms": [1, 0], "policies": ["se"], "single": 2}),
        ("growth", {"rounds": 1_000, "runs": 1, "view": "lead"}),
        ("growth", {"rounds": 1_000, "runs": 60, "view": "runs"}),
        ("growth", {"rounds": 1_000, "arms": TESTBED, "policies": ["ucb1", "ucb1"], "runs": 900}),
        ("decay", {"rounds": 200, "runs": 1, "d": 0.123}),
        ("scale", {"runs": 2, "c": 0}),
        ("single-run", {"runs": 2_100, "run": 2_100}),
        ("drift", {"runs": 1, "drift": 0, "window": 1}),
        ("testbed", {"rounds": 10, "runs": 101, "zoom": "start", "policies": ["ucb1"]}),
        ("testbed", {"rounds": 150, "runs": 10, "policies": ["greedy", "greedy"], "measure": "optimal"}),
        ("parameter-study", {"rounds": 10, "runs": 110}),
    ],
)
def test_partial_results_can_be_shown(kind, settings, monkeypatch):
    monkeypatch.setattr(experiments, "stream_all", lambda batch, *_: stream_all(batch, Cache(), 0))
    figure = figures.create_figure(kind)
    parsed = figure.parse_settings(settings)
    progress, next_view = [], 0
    for progress_value, result in figure.compute_results(parsed):
        progress.append(progress_value)
        if progress_value >= next_view:
            text = json.dumps(figure.build_view(parsed, result), allow_nan=False)
            assert "Sentence" in text and "nan" not in text
            next_view = min(1, progress_value + 0.15)
    assert progress == sorted(progress) and progress[-1] == 1 and 1 not in progress[:-1]


def test_the_published_comparison_waits_for_the_last_run():
    figure = figures.create_figure("published")
    settings = figure.parse_settings({"seed": 99})
    view = figure.build_view(settings, next(figure.compute_results(settings))[1])
    assert [node["type"] for node in view["nodes"]] == ["Controls", "LineChart", "Sentence"]


@pytest.mark.parametrize(
    ("kind", "values", "message"),
    [
        ("growth", {"rounds": 10**8}, "from 1,000 to 10,000,000"),
        ("growth", {"arms.means": "0.5, 2"}, "chance of a reward"),
        ("growth", {"policies": ["greedy"] * 9}, "room for 8 rules"),
        ("published", {"ties": "last"}, "tie rule"),
        ("decay", {"d": 0}, "The assumed gap"),
        ("drift", {"window": 0}, "Window"),
        ("testbed", {"noise": "loud"}, "Noise must be a number"),
        ("testbed", {"random": 1}, "Arms must be a whole number"),
        ("testbed", {"arms": [0.5, 0.4]}, "random and Gaussian"),
        ("testbed", {"arms": TESTBED | {"drift": 0.1}}, "do not change"),
        ("testbed", {"arms": TESTBED | {"random": 5_000}}, "from 2 to 100"),
        ("testbed", {"policies": ["thompson"]}, "between 0 and 1"),
        ("parameter-study", {"policy.0.c": 1}, "Unknown setting"),
    ],
)
def test_bad_settings_are_refused_with_the_cause(kind, values, message):
    figure = figures.create_figure(kind)
    with pytest.raises(InputError, match=message):
        figure.apply_control_values(figure.parse_settings({}), values)


def test_the_growth_figure_says_too_close_to_call_and_labels_the_limit():
    lead = find_nodes(
        "growth", "Table", rounds=1_000, policies=["greedy", "epsilon-greedy:epsilon=0"], view="lead"
    )[0]
    assert [row[1] for row in lead["rows"]] == ["Too close to call: Greedy and ε-greedy"] * 2
    limit = find_nodes("growth", "LineChart", rounds=1_000)[0]["lines"][-1]
    assert limit["y"] == pytest.approx(7.365623 * np.log(limit["x"]))
    assert any("not a floor" in note["text"] for note in find_nodes("growth", "Note", rounds=1_000))


def test_one_run_names_no_leader():
    block = {"arms": [0.9, 0.1], "policies": ["uniform", "thompson"], "rounds": 1_000, "runs": 1}
    (sentence,) = find_nodes("pick", "Sentence", **block)
    assert sentence["text"] == "One run is too few to rank the rules."
    lead_table = find_nodes("growth", "Table", **block, view="lead")[0]
    assert [lead.partition(":")[0] for _, lead in lead_table["rows"]] == ["Too close to call"] * 2


def test_single_runs_that_overlap_are_counted():
    regret = run(Experiment([0.6, 0.5, 0.4], ["greedy"], 10_000, 30))[0].run_regret[-1]
    counts = np.bincount((regret / 1_000).round().astype(int))
    greedy, ucb1 = (
        find_nodes("growth", "LineChart", rounds=10_000, view="runs", single=single)[0] for single in (0, 2)
    )
    assert [marker["label"] for marker in greedy["markers"]] == [f"{count} runs" for count in counts]
    assert ucb1["markers"] == []


def test_next_run_wraps_around():
    figure = figures.create_figure("single-run")
    last_run = figure.parse_settings({"runs": 7, "run": 7})
    assert figure.parse_settings(figure.apply_action(last_run, "next-run")).run_number == 1


def test_the_testbeds_sparse_record_equals_the_librarys_full_one():
    figure, settings = (
        figures.create_figure("testbed"),
        {"policies": ["epsilon-greedy", "gradient"], "rounds": 230, "runs": 900},
    )
    steps = testbed.select_plotted_steps(230)
    for sparse, full in zip(
        figure.compute_final_result(figure.parse_settings(settings)),
        run(Experiment(TESTBED, **settings)),
        strict=True,
    ):
        for measure, totals in (("reward", full.record.reward), ("optimal", full.record.best_pulls)):
            per_step = np.diff(totals, axis=0, prepend=0)
            assert testbed.estimate_curve(sparse, measure, steps).mean == pytest.approx(
                per_step[steps - 1].mean(1)
            )
            assert testbed.compute_run_means(sparse, measure, late=True) == pytest.approx(
                per_step[-23:].mean(0)
            )
    longer = figure.compute_final_result(figure.parse_settings(settings | {"rounds": 2000, "runs": 10}))
    assert len(longer[0].rounds) < 500


def test_the_testbeds_csv_holds_the_lines():
    figure = figures.create_figure("testbed")
    settings = figure.parse_settings({"rounds": 20, "runs": 10})
    result = figure.compute_final_result(settings)
    rows = list(csv.DictReader(figure.get_exports(settings, result)["testbed.csv"]().splitlines()))
    assert [float(row["optimal"]) for row in rows[20:]] == testbed.estimate_curve(
        result[1], "optimal", testbed.select_plotted_steps(20)
    ).mean.tolist()


def test_the_testbeds_verdict_is_paired_and_calls_no_noise_a_win():
    shared_noise = np.linspace(-5, 5, 20)
    offsets = np.tile([0.1, -0.1], 10)
    assert (
        testbed_common.format_verdict({"A": shared_noise, "B": shared_noise + 0.5}, "wins")
        == "B wins: 0.500 ± 0.000 more than A."
    )
    assert (
        testbed_common.format_verdict({"A": shared_noise, "B": shared_noise + offsets + 0.01}, "wins")
        == "B and A are too close to call."
    )


def test_the_parameter_studys_csv_holds_every_point_of_its_chart():
    figure = figures.create_figure("parameter-study")
    settings = figure.parse_settings({"rounds": 10, "runs": 10})
    study = figure.compute_final_result(settings)
    rows = list(csv.DictReader(figure.get_exports(settings, study)["parameter-study.csv"]().splitlines()))
    lines = figure.build_view(settings, study)["nodes"][0]["lines"]
    assert len(rows) == 26
    assert [float(row["value"]) for row in rows] == [x for line in lines for x in line["x"]]
    assert [float(row["reward"]) for row in rows] == pytest.approx([y for line in lines for y in line["y"]])


@pytest.mark.parametrize("control", ["rounds", "gap", "arms", "delay"])
def test_a_sliders_stops_do_not_depend_on_its_value(control):
    figure = figures.create_figure("experiment")
    block = {"arms": [0.6, 0.43, 0.3], "policies": ["ucb1"], "rounds": 30, "runs": 1, "delay": "fixed:4"}
    settings = figure.parse_block_settings(block | {"controls": [control]})

    def get_slider():
        (slider,) = build_tunable_controls(settings)
        return slider

    initial = get_slider()
    assert min(initial.stops) < initial.value < max(initial.stops)
    for stop in [*reversed(initial.stops), *initial.stops]:
        settings = figure.apply_control_values(settings, {initial.key: stop})
        settings = figure.resolve_link({}, figure.encode_link(settings), settings)
        assert (get_slider().value, get_slider().stops) == (stop, initial.stops)
