"""The lab figure: its views, its editors and its links."""

import csv
import json
import re
from contextlib import suppress
from itertools import batched

import numpy as np
import pytest
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st

import bandits
from bandits import POLICIES, InputError, figures
from bandits.core.formatting import format_estimate, format_number
from bandits.engine.stepping import Stepper
from bandits.environments.scenarios import SCENARIOS
from bandits.simulation import traces
from bandits.simulation.sweep_targets import list_targets
from support.figures import flatten_nodes

SMALL_SETTINGS = {"rounds": 60, "runs": 4, "policies": ["epsilon-greedy", "ucb1"], "delay": "fixed:5"}


class LabDriver:
    def __init__(self, **settings):
        self.figure = figures.create_figure("lab")
        self.settings = self.figure.parse_settings(SMALL_SETTINGS | settings)

    def set_control(self, key, value):
        self.settings = self.figure.apply_control_values(self.settings, {key: value})
        return self

    def apply_action(self, action):
        self.settings = self.figure.parse_settings(self.figure.apply_action(self.settings, action))
        return self

    @property
    def result(self):
        return self.figure.compute_final_result(self.settings)

    def find_nodes(self, *types):
        view = self.figure.build_view(self.settings, self.result)
        json.dumps(view, allow_nan=False)
        return [node for node in flatten_nodes(view["nodes"]) if node["type"] in types]

    @property
    def text(self):
        return " ".join(node["text"] for node in self.find_nodes("Sentence", "Note"))

    def read_export(self, name):
        return list(csv.DictReader(self.figure.get_exports(self.settings, self.result)[name]().splitlines()))


def test_it_opens_with_three_familiar_rules():
    experiment = figures.create_figure("lab").parse_settings({}).build_experiment()
    assert experiment.names == ("epsilon-greedy", "ucb1", "thompson")
    assert (experiment.arms.means, experiment.rounds, experiment.runs) == ((0.8, 0.6, 0.4, 0.2), 5000, 20)
    assert experiment.delay.is_instant


@pytest.mark.parametrize("name", SCENARIOS)
def test_a_scenario_says_what_to_watch_only_while_that_holds(name):
    lab = LabDriver()
    lab.settings = lab.figure.apply_control_values(lab.figure.parse_settings({}), {"scenario": name})
    _, partial = next(lab.figure.compute_results(lab.settings))
    assert partial.experiment == bandits.Experiment(**SCENARIOS[name].settings)
    assert SCENARIOS[name].observation in json.dumps(
        lab.figure.build_view(lab.settings, partial), ensure_ascii=False
    )
    text = lab.set_control("rounds", 20).text
    assert SCENARIOS[name].description in text and SCENARIOS[name].observation not in text


def test_the_ranking_is_in_order_with_paired_differences():
    lab = LabDriver(policies=["uniform", "ucb1", "ucb1"], rounds=300)
    first, twin, last = lab.find_nodes("Table")[0]["rows"]
    assert [row[0]["text"] for row in (first, twin, last)] == ["UCB1 #1", "UCB1 #2", "Uniform"]
    assert twin[2]["detail"] == "too close to call" and "detail" not in last[2]
    assert last[2]["text"] == f"+{format_estimate(lab.result.difference(0, 1))}"


@pytest.mark.parametrize(
    ("delay", "expected"),
    [
        ("instant", "SE and OPSE dropped arms, but never the best arm."),
        ("reward-dependent:1200", "SE dropped the best arm in 4 of 4 runs. OPSE dropped no arm in any run."),
    ],
)
def test_eliminations_are_reported(delay, expected):
    assert expected in LabDriver(arms=[0.7, 0.3], policies=["se", "opse"], rounds=1200, delay=delay).text


@pytest.mark.parametrize("view", ["race", "inside", "sweep"])
def test_changing_one_rule_recomputes_that_rule_alone(view, monkeypatch):
    lab = LabDriver(view=view, seed=8128, sweep="delay", values=[0, 5])
    assert lab.result
    started, start = set(), Stepper.__init__

    def record_init(self, policy, *args, **kwargs):
        started.add(policy.spec)
        start(self, policy, *args, **kwargs)

    monkeypatch.setattr(Stepper, "__init__", record_init)
    assert lab.set_control("policy.1.c", 0.35).result
    assert started == {"ucb1:c=0.35"}


@pytest.mark.parametrize("name", POLICIES)
def test_every_rule_can_be_seen_inside_and_swept(name):
    lab = LabDriver(policies=[name], view="inside", rounds=20, runs=2)
    for t in (1, 8, 20):
        (card,) = (
            group
            for group in lab.set_control("round", t).find_nodes("Group")
            if "remove" not in group and "RowChart" in str(group["children"][0]["type"])
        )
        chart, why = card["children"]
        (pulled,) = (row["label"] for row in chart["rows"] if row.get("emphasis") == "strong")
        assert why["text"].startswith(f"It pulled {pulled} because ")
    targets = list_targets(lab.settings.build_experiment())
    assert targets
    for target in targets.values():
        assert len({target.vary(value) for value in target.select_values(None)}) >= 4


def test_inside_draws_the_rules_own_values():
    lab = LabDriver(policies=["thompson", "se"], view="inside", round=40, run=3)
    thompson, se = lab.find_nodes("RowChart")
    beliefs = [
        bandits.trace(lab.settings.build_experiment(), rule, 2).at(40).beliefs for rule in ("thompson", "se")
    ]
    assert [row["marks"][1]["value"] for row in thompson["rows"]] == beliefs[0]["draw"].tolist()
    assert [row["low"] for row in se["rows"]] == beliefs[1]["lower"].tolist()
    shape, a, b = thompson["rows"][0]["shape"], beliefs[0]["alpha"][0], beliefs[0]["beta"][0]
    assert shape["x"][shape["y"].index(1)] == pytest.approx((a - 1) / (a + b - 2), abs=0.03)
    assert sum(int(cell["detail"].split()[0]) for cell in lab.find_nodes("Table")[0]["rows"][0][1:5]) == 5


def test_inside_prints_enough_decimals_to_show_which_bound_decided():
    lab = LabDriver(arms=[0.5, 0.5], policies=["ucb1"], delay="instant", view="inside", rounds=400, runs=1)
    (trace,) = lab.result.traces
    close_rounds = [t for t in range(3, 400) if 0 < abs(np.subtract(*trace.at(t).beliefs["upper"])) < 1e-4]
    assert close_rounds
    for t in close_rounds:
        rows = lab.set_control("round", t).find_nodes("RowChart")[0]["rows"]
        pulled, other = sorted(rows, key=lambda row: row.get("emphasis") != "strong")
        assert float(pulled["text"]) > float(other["text"]) and pulled["text"] in lab.text


def test_inside_shows_the_context_of_the_round():
    lab = LabDriver(arms={"linear": 3, "features": 2}, policies=["linucb"], view="inside", round=7)
    first, second = (format_number(feature, 2) for feature in lab.result.traces[0].at(7).context)
    assert f"has the features {first} and {second}." in lab.text
    assert "features" not in LabDriver(view="inside").text


def test_inside_exports_the_run_that_the_race_counted():
    race = LabDriver().result
    last = LabDriver(view="inside").apply_action("next-run").read_export("inside.csv")[-1]
    assert (last["policy"], last["run"], last["round"]) == ("ucb1", "2", "60")
    assert float(last["regret"]) == pytest.approx(race["ucb1"].run_regret[-1, 1])


def test_stepping_through_a_long_run_goes_between_traced_rounds(monkeypatch):
    monkeypatch.setattr(traces, "MAX_TRACED_ROUNDS", 20)
    lab, visited_rounds = LabDriver(view="inside", round=9), []
    for step in (1, 1, 1, -1, 1):
        visited_rounds.append(
            lab.set_control("round", lab.find_nodes("Scrubber")[0]["value"] + step).find_nodes("Scrubber")[0][
                "value"
            ]
        )
    assert visited_rounds == [10, 15, 20, 15, 20]


@pytest.mark.parametrize(
    ("key", "value", "changed"),
    [
        ("ucb1.c", 0.3, {"policies": ["epsilon-greedy", "ucb1:c=0.3"]}),
        ("delay", 9, {"delay": "fixed:9"}),
        ("delay.B", 9, {"delay": "fixed:1,9,3,4"}),
    ],
)
def test_a_sweeps_point_is_the_race_at_that_value(key, value, changed):
    rows = (
        LabDriver(view="sweep", delay="fixed:1,2,3,4")
        .set_control("sweep", key)
        .set_control("values", f"{value}, 20")
        .read_export("sweep.csv")
    )
    race = LabDriver(**{"delay": "fixed:1,2,3,4"} | changed).result
    assert [float(row["regret"]) for row in rows[:2]] == [race.regret(0).mean, race.regret(1).mean]


def test_a_sweep_calls_no_winner_within_the_noise():
    lab = LabDriver(view="sweep", rounds=300, runs=10)
    assert "ε = 0.05 gives ε-greedy the least regret" in lab.set_control("values", "0.05, 1").text
    assert "too close" not in lab.text
    assert "too close to call" in lab.set_control("values", "0.1, 0.1000001").text
    assert "One run is too few" in lab.set_control("runs", 1).text


def test_a_sweep_of_a_rule_that_was_removed_is_reset():
    lab = (
        LabDriver(view="sweep")
        .set_control("sweep", "ucb1.c")
        .set_control("values", "2, 3")
        .apply_action("remove-rule:1")
    )
    assert (lab.result.key, lab.settings.sweep_values) == ("epsilon-greedy.epsilon", None)


@pytest.mark.parametrize(
    ("changes", "arms", "delay"),
    [
        ({"arms.means": "0,5; 0,25"}, [0.5, 0.25], "fixed:5"),
        (
            {"delay.separate": True, "delay.3": 9, "arms.means": "0 0 0 0 1"},
            [0, 0, 0, 0, 1],
            "fixed:5,5,5,9,9",
        ),
        (
            {"arms.drawn": True, "arms.high": "0.1", "arms.rewards": "gaussian"},
            {"random": 4, "rewards": "gaussian"},
            "fixed:5",
        ),
        (
            {"arms.means": "1, 0", "arms.switches": "20: 0.1, 0.9; 1,000", "delay.kind": "batch"},
            {"means": [1, 0], "switches": [{"round": 20, "means": [0.1, 0.9]}, {"round": 1000}]},
            "batch:100",
        ),
        ({"delay.values": "1,000"}, [0.8, 0.6, 0.4, 0.2], "fixed:1000"),
        ({"delay.values": "1,000, 2, 3, 4"}, [0.8, 0.6, 0.4, 0.2], "fixed:1000,2,3,4"),
        (
            {"delay.separate": True, "delay.values": "100,200,300,400"},
            [0.8, 0.6, 0.4, 0.2],
            "fixed:100,200,300,400",
        ),
        ({"delay.kind": "loss", "delay.values": "0,25"}, [0.8, 0.6, 0.4, 0.2], "loss:0.25"),
    ],
)
def test_the_editors_read_what_people_type(changes, arms, delay):
    lab = LabDriver()
    for key, value in changes.items():
        lab.set_control(key, value)
    assert (lab.settings.arms.to_data(), str(lab.settings.delay)) == (arms, delay)


def test_the_arrival_chart_has_a_line_for_each_shape():
    lines = LabDriver(delay="loss:0.25,0,0,0").find_nodes("LineChart")[0]["lines"]
    assert {line["label"]: set(line["y"]) for line in lines} == {"A": {0.75}, "B, C, D": {1}}


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("arms.means", "0.5, 1.5", "Arm B's chance of a reward must be at most 1"),
        ("arms.means", "0.5", "2 to 26 numbers"),
        ("arms", {"random": 27}, "room for 26 arms"),
        ("arms.rewards", "gaussian", "Gaussian Thompson takes rewards of any size"),
        ("arms.switches", "soon", "A switch's round must be a whole number"),
        ("delay.values", "1, 2", "2 values, but there are 4 arms"),
        ("policies", ["ucb1"] * 9, "room for 8 rules"),
        ("run", "5", "from 1 to 4"),
        ("scenario", "swop", "Did you mean 'swap'"),
        ("sweep", "ucb1.d", "Did you mean 'ucb1.c'"),
        ("values", "0.5, 2", "ε of ε-greedy must be at most 1"),
        ("policy.0.step_size", "2", "α of ε-greedy must be at most 1"),
        ("arms.drift", "-1", "Drift a round must be a number from 0"),
        ("delay.values", "", "Fixed delay needs a value"),
    ],
)
def test_bad_input_names_its_cause(key, value, message):
    with pytest.raises(InputError, match=message):
        LabDriver(policies=["epsilon-greedy", "ucb1", "thompson"]).set_control(key, value)


INTERNAL_NAME_PATTERN = re.compile(
    "|".join([r"\w_\w", *(rf"(?<![\w-]){name}(?![\w-])" for name in POLICIES)])
)


def list_control_edits(node):
    """Values for a control, most of them invalid."""
    match node["type"]:
        case "Entry":
            return ["", "abc", "-1", "1e12"]
        case "Choice":
            return [option["value"] for option in node["options"] if "value" in option]
    return []


@pytest.mark.parametrize(
    "settings",
    [
        *({"policies": list(names)} for names in batched(POLICIES, 8, strict=False)),
        {"view": "sweep"},
        {"arms": {"random": 3, "rewards": "gaussian"}},
        {"arms": {"means": [0.1, 0.2], "rewards": "revenue"}},
    ],
)
def test_a_refusal_uses_the_labels_on_the_page(settings):
    lab, messages = LabDriver(rounds=5, runs=1, **settings), []
    for node in lab.find_nodes("Entry", "Choice"):
        for value in list_control_edits(node):
            try:
                lab.figure.apply_control_values(lab.settings, {node["key"]: value})
            except InputError as error:
                messages.append(str(error))
    assert len(messages) > 10
    assert [message for message in messages if INTERNAL_NAME_PATTERN.search(message)] == []


def test_going_gaussian_swaps_only_the_rules_that_do_not_fit():
    lab = LabDriver(policies=["ucb1:c=2", "kl-ucb", "thompson", "se", "pse"]).apply_action("go-gaussian")
    assert lab.result.experiment.names == ("ucb1:c=2", "gaussian-thompson", "dats")
    lab.set_control("arms.rewards", "bernoulli")
    assert lab.result.experiment.names == ("ucb1:c=2", "kl-ucb", "thompson", "se", "pse")


def open_default_lab():
    lab = LabDriver()
    lab.settings = lab.figure.parse_block_settings({})
    return lab


def get_policy_names(lab):
    return tuple(policy.name for policy in lab.settings.policies)


def test_a_scenario_brings_its_policies_and_rounds_until_the_user_chooses_some():
    lab = open_default_lab().set_control("scenario", "clicks")
    assert (get_policy_names(lab), lab.settings.rounds) == (SCENARIOS["clicks"].policies, 10_000)
    lab.set_control("rounds", 300).set_control("scenario", "lost")
    assert (get_policy_names(lab), lab.settings.rounds) == (SCENARIOS["lost"].policies, 300)


def test_a_choice_that_equals_the_default_survives_a_link_and_a_scenario():
    lab = open_default_lab().set_control("rounds", 5000)
    default_names = get_policy_names(lab)
    lab.apply_action("add-rule:moss").apply_action("remove-rule:3")
    lab.settings = lab.figure.resolve_link({}, lab.figure.encode_link(lab.settings))
    lab.set_control("scenario", "clicks")
    assert (get_policy_names(lab), lab.settings.rounds) == (default_names, 5000)
    lab.apply_action("reset-scenario").set_control("scenario", "context")
    assert (get_policy_names(lab), lab.settings.rounds) == (SCENARIOS["context"].policies, 2000)


@pytest.mark.parametrize(("key", "value"), [("scenario", "context"), ("arms.drawn", "linear")])
def test_a_policy_that_is_replaced_for_gaussian_rewards_is_reported_and_restored(key, value):
    lab = LabDriver(policies=["ucb1", "thompson:alpha=3"]).set_control(key, value)
    assert get_policy_names(lab) == ("ucb1", "gaussian-thompson")
    assert "Thompson needs rewards from 0 to 1, so Gaussian Thompson plays in its place." in lab.text
    lab.set_control("scenario", "late")
    assert lab.result.experiment.names == ("ucb1", "thompson:alpha=3") and "in its place" not in lab.text


@pytest.mark.parametrize("view", ["race", "sweep"])
def test_sweep_values_that_no_longer_fit_do_not_block_an_edit(view):
    lab = LabDriver(view="sweep").set_control("sweep", "gap").set_control("values", "0.1, 0.4")
    lab.set_control("view", view).set_control("arms.means", "0.9, 0.8")
    assert lab.settings.sweep_values == [0.1, 0.4]
    lab.set_control("arms.means", "0.05, 0.03")
    assert (lab.settings.arms.means, lab.settings.sweep_target) == ((0.05, 0.03), "gap")
    assert lab.settings.sweep_values is None


def test_a_link_may_set_things_in_any_order():
    pairs = 'arms = {means = [0, 1], rewards = "gaussian"}, view = "inside", round = 9, policies = ["ucb1"]'
    lab = figures.create_figure("lab")
    assert lab.resolve_link(lab.parse_settings({}), f"try.{pairs}").round == 9


@pytest.mark.parametrize("view", ["race", "inside", "sweep"])
@pytest.mark.parametrize(
    "edge",
    [
        {"rounds": 1, "runs": 1},
        {"arms": [0, 0], "runs": 150, "rounds": 5},
        {"arms": {"random": 26}, "rounds": 30, "delay": "loss:1"},
        {"arms": {"means": [-1e9, 1e9], "rewards": "gaussian", "noise": 0}, "rounds": 9},
    ],
)
def test_edge_cases_show_no_missing_number_as_text(view, edge):
    lab = LabDriver(
        view=view, policies=["epsilon-greedy", "gaussian-thompson", "dats"], values=[0.1, 0.1], **edge
    )
    rendered = json.dumps(lab.find_nodes("Sentence", "Note", "Table", "RowChart"))
    assert not re.search(r"\b(nan|inf|None)\b", rendered)


CONTROL_KEYS = [
    "view",
    "round",
    "run",
    "runs",
    "sweep",
    "values",
    "scenario",
    "policies",
    "arms",
    "delay",
    "policy.0.c",
]
CONTROL_KEYS += [
    f"arms.{name}" for name in ("means", "random", "drawn", "rewards", "switches", "drift", "noise", "low")
]
CONTROL_KEYS += [f"delay.{name}" for name in ("kind", "values", "separate", "0", "9")]
TEXT_VALUES = [
    "inside",
    "sweep",
    "delay",
    "gaussian",
    "pareto",
    "loss",
    "batch",
    "reward-dependent",
    "",
    "0, 0",
    "1e-9",
    "nan",
]
VALUES = st.sampled_from([*TEXT_VALUES, None, True, 0, 1, 2, 3, -1, 0.5, [], [0, 1], ["dats"], [[]], {}])


@hypothesis_settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.sampled_from(["race", "inside", "sweep"]),
    st.lists(st.tuples(st.sampled_from(CONTROL_KEYS), VALUES), min_size=8, max_size=25),
)
def test_any_changes_are_refused_or_give_a_view_and_a_link_that_holds_it(view, changes):
    lab = LabDriver(view=view, rounds=8, policies=["ucb1"])
    for key, value in changes:
        with suppress(InputError):
            lab.set_control(key, value)
    assert lab.find_nodes("Sentence")
    assert lab.figure.resolve_link({}, lab.figure.encode_link(lab.settings)) == lab.settings


@pytest.mark.parametrize("round", [6, 20, 2_000])
def test_inside_draws_upper_bounds_whole(round):
    view = figures.render_figure(
        "lab", {"policies": ["ucb1"], "delay": "instant", "view": "inside", "round": round}
    )
    chart = next(node for node in flatten_nodes(view["nodes"]) if node["type"] == "RowChart")
    assert max(row["high"] for row in chart["rows"]) <= chart["x"]["maximum"] <= 5
