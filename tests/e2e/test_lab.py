"""The lab page, used as a reader would. The tests share a page, so that Python boots once."""

import csv
import re
import subprocess
import sys
import xml.etree.ElementTree as ET
from itertools import product
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from bandits import POLICIES, figures
from support.figures import FigureDriver, assert_json_close, flatten_nodes

SHORT_RACE = 'scenario = "late", rounds = 300, runs = 5'


def open_lab(page, pairs):
    page.goto(f"lab/#lab={quote(f'try.{pairs}')}")
    return FigureDriver(page, "lab")


@pytest.fixture(scope="module")
def loaded_lab(module_page):
    return open_lab(module_page, SHORT_RACE).wait_for_state()


@pytest.fixture
def lab(loaded_lab):
    loaded_lab.root.evaluate("(figure, link) => figure.open(link)", f"try.{SHORT_RACE}")
    loaded_lab.root.locator("details").evaluate_all("all => all.forEach(section => section.open = false)")
    return loaded_lab.wait_for_state()


def open_editor(lab, title):
    lab.root.locator("details").first.evaluate("section => section.open = true")
    lab.root.get_by_text(title, exact=True).and_(lab.root.locator("summary")).click()
    return lab


def test_without_python_a_newcomer_sees_a_scenario_a_chart_and_a_verdict(new_page):
    page = new_page(java_script_enabled=False)
    page.goto("lab/")
    lab = page.locator("#lab")
    expect(lab.locator(".bf-chart:visible")).to_have_count(2)
    expect(lab.locator("select:visible, input[type=text]:visible")).to_have_count(1)
    expect(lab.locator(".bf-sentence")).to_contain_text("After 5,000 rounds, Thompson has the least regret")
    expect(lab.locator("table:visible tbody tr")).to_have_count(3)


def test_rules_are_added_changed_and_removed(lab):
    open_editor(lab, "Rules").click_button("Remove DATS").wait_for_state().expand_section("Add a rule")
    lab.root.get_by_role("button", name="UCB1", exact=True).click()
    lab.wait_for_state().root.get_by_role("slider", name="c", exact=True).last.fill("0.5")
    lab.assert_matches_cpython()
    assert lab.settings["policies"][-2:] == ["opse", "ucb1:c=0.5"]
    lab.click_button("KL-UCB").wait_for_state().click_button(re.compile("^EXP3$")).wait_for_state()
    expect(lab.root.get_by_role("button", name="MOSS")).to_be_disabled()


def test_arms_and_feedback_are_edited_and_an_error_loses_nothing(lab):
    open_editor(lab, "Arms").enter_text("chance of a reward", "0.9, 1.2").wait_for_state("error")
    expect(lab.root.get_by_role("alert")).to_contain_text("Arm B's chance of a reward must be at most 1")
    expect(lab.root.get_by_role("textbox", name="chance of a reward")).to_have_value("0.9, 1.2")
    lab.enter_text("chance of a reward", "0.9, 0.2").wait_for_state()
    open_editor(lab, "Feedback").select_option("Feedback", "Lost feedback").wait_for_state()
    lab.root.get_by_label("Each arm has its own").check()
    lab.set_slider("Arm B", 10).assert_matches_cpython(arms=[0.9, 0.2], delay="loss:0.3,0.5")


def test_inside_plays_steps_and_scrubs_and_its_link_holds_the_round(lab, new_page):
    lab.select_option("View", "Inside").wait_for_state().set_slider(
        "Round", 200
    ).wait_for_state().click_button("Step forward").wait_for_state()
    lab.assert_matches_cpython(view="inside", round=201)
    lab.click_button("Play")
    lab.page.wait_for_function("document.querySelector('#lab').view.settings.round >= 203")
    lab.click_button("Pause").wait_for_state().click_button("Next run").assert_matches_cpython(run=2)
    lab.page.wait_for_function("location.hash.includes(document.querySelector('#lab').view.link)")
    page = new_page()
    page.goto(lab.page.url)
    assert FigureDriver(page, "lab").wait_for_state().view == lab.view


def test_inside_shows_the_visitors_features(lab):
    lab.root.evaluate("""figure => figure.open('try.scenario = "context", rounds = 50, view = "inside"')""")
    expect(lab.root).to_contain_text("This round's visitor has the features")
    lab.assert_matches_cpython(view="inside")


def test_a_sweep_of_the_delay(lab):
    lab.select_option("View", "Sweep").wait_for_state().enter_text("Values", "0, 0.5").wait_for_state()
    lab.assert_matches_cpython(sweep="ucb1.c", values=[0, 0.5])
    lab.select_option("Vary", "Fixed delay: rounds late").enter_text("Values", "0, 50")
    lab.assert_matches_cpython(sweep="delay", values=[0, 50])


def test_sweep_values_that_no_longer_fit_do_not_block_the_race(lab):
    lab.select_option("View", "Sweep").wait_for_state().select_option("Vary", "The gap behind the best arm")
    lab.wait_for_state().enter_text("Values", "0.4").wait_for_state().select_option("View", "Race")
    open_editor(lab.wait_for_state(), "Arms").enter_text("chance of a reward", "0.05, 0.03")
    lab.assert_matches_cpython(view="race", arms=[0.05, 0.03], values=None)


def test_a_scenario_keeps_what_the_user_chose_and_reports_a_replaced_rule(lab):
    lab.root.evaluate("figure => figure.open('try.runs = 1')")
    open_editor(lab.wait_for_state(), "Rounds, runs and seed").enter_text("Rounds", "50").wait_for_state()
    lab.enter_text("Rounds", "5,000").wait_for_state()
    open_editor(lab, "Rules").click_button("Remove UCB1").wait_for_state()
    chosen_policies = lab.settings["policies"]
    lab.select_option("Scenario", "Visitors who differ")
    expect(lab.root).to_contain_text("Gaussian Thompson plays in its place")
    lab.wait_for_state().select_option("Scenario", "Click-sized rates")
    lab.assert_matches_cpython(arms=[0.05, 0.03, 0.02], policies=chosen_policies, rounds=5000)


def test_the_command_line_repeats_the_exported_experiment(lab, tmp_path):
    open_editor(lab, "Arms").enter_text("Switch at rounds", "150").wait_for_state()
    (tmp_path / "experiment.toml").write_text(lab.download_file("TOML"), "utf-8")
    exported = [row for row in csv.DictReader(lab.download_file("CSV").splitlines()) if row["round"] == "300"]
    command = [sys.executable, "-m", "bandits_cli", "run", tmp_path / "experiment.toml", "--format", "csv"]
    printed = subprocess.run(command, capture_output=True, check=True, encoding="utf-8").stdout
    assert len(exported) == 6
    for page_row, cli_row in zip(exported, csv.DictReader(printed.splitlines()), strict=True):
        assert page_row.pop("policy") == cli_row["policy"]
        assert_json_close(
            {key: float(page_row[key]) for key in page_row}, {key: float(cli_row[key]) for key in page_row}
        )
    assert "Thompson" in "".join(ET.fromstring(lab.download_file("SVG")).itertext())


@pytest.mark.parametrize("view", ["Race", "Inside", "Sweep"])
def test_each_view_is_accessible_and_fits_a_phone(lab, axe, view):
    lab.select_option("View", view).wait_for_state()
    lab.root.locator("details").evaluate_all(
        "(sections, open) => sections.forEach(f => f.open = open)", view == "Race"
    )
    lab.page.set_viewport_size({"width": 360, "height": 740})
    # The theme's menu fades into its phone colours, and has no contrast on the way.
    lab.page.evaluate("Promise.allSettled(document.getAnimations().map(fade => fade.finished))")
    width, findings = lab.page.evaluate("document.documentElement.scrollWidth"), axe(lab.page)
    lab.page.set_viewport_size({"width": 1280, "height": 900})
    assert (width, findings) == (360, [])


MEANS = [0.71, 0.53, 0.2]
ARMS = [
    {"means": MEANS},
    {"random": 3},
    {"means": MEANS, "switches": [{"round": 30}]},
    {"means": MEANS, "drift": 0.02},
]
DELAYS = ["instant", "fixed:3", "pareto:0.5,1,2", "loss:0.3", "reward-dependent:9", "batch:5"]
RUN_IN_WORKER = """(figure, settings) => new Promise(resolve => figure.controller.runtime.startJob(
  {type: "UpdateFigure", figure_id: -1, kind: "experiment", initial_settings: settings, settings, changes: [],
   is_result_shown: false, is_stopped: false, worker_count: 1},
  (reply, isFinal) => isFinal && resolve(reply)))"""


def find_result_nodes(view):
    """The arms' means differ, so another pull in any round would move a regret line."""
    return [node for node in flatten_nodes(view["nodes"]) if node["type"] in ("LineChart", "Table")]


@pytest.mark.parametrize("rewards", ["bernoulli", "gaussian"])
def test_every_policy_pulls_as_in_cpython_with_every_kind_of_arms_and_feedback(loaded_lab, rewards):
    binary = rewards == "bernoulli"
    policies = [name for name, policy in POLICIES.items() if binary or not policy.unbounded_alternative]
    policies[policies.index("explore-then-commit")] += ":m=5"
    special = {"means": MEANS, "adversary": True} if binary else {"linear": 3}
    for arms, delay in product([*ARMS, special], DELAYS):
        if (binary and arms is not special) or not delay.startswith("reward-dependent"):
            settings = {"arms": arms | {"rewards": rewards}, "delay": delay, "policies": policies}
            settings |= {"rounds": 70, "runs": 2, "seed": 3}
            in_browser = loaded_lab.root.evaluate(RUN_IN_WORKER, settings)["view"]
            in_cpython = figures.render_figure("experiment", settings)
            assert_json_close(
                find_result_nodes(in_browser), find_result_nodes(in_cpython), f"{arms}, {delay}"
            )
