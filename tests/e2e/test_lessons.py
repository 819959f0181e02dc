"""The growth, traps and testbed pages in the browser. The tests share a page, so that Python boots once."""

import csv

import pytest
from playwright.sync_api import expect

from support.figures import FigureDriver
from support.pages import load_page_figure

FIGURE_COUNTS = {"traps/": 4, "testbed/": 5, "growth/": 3}


@pytest.fixture(scope="module")
def open_figure(module_page):
    module_page.goto("traps/")

    def navigate_to_figure(title, figure_id):
        if module_page.locator("h1").inner_text().strip("¶\n ") != title:
            module_page.locator(".md-sidebar--primary").get_by_role("link", name=title).click()
        return FigureDriver(module_page, figure_id)

    return navigate_to_figure


def click_try_link(figure, text):
    figure.page.get_by_text(text, exact=True).click()
    return figure


@pytest.mark.parametrize("path", FIGURE_COUNTS)
def test_without_javascript_every_figure_has_its_table_and_sentence(new_page, path):
    page = new_page(java_script_enabled=False, viewport={"width": 360, "height": 800})
    page.goto(path)
    figures = page.locator("bandit-figure[data-bandit-state=static]")
    expect(figures.filter(has=page.locator("table")).filter(has=page.locator(".bf-sentence"))).to_have_count(
        FIGURE_COUNTS[path]
    )
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_the_traps_match_cpython(open_figure, axe):
    decay = open_figure("The traps, live", "decay")
    click_try_link(decay, "Assume a gap of 0.05").assert_matches_cpython(d=0.05)
    open_figure("The traps, live", "scale").set_slider("c: optimism", 6).assert_matches_cpython(c=10)
    initial_run = load_page_figure("traps.md", "single-run")[1].run_number
    open_figure("The traps, live", "single-run").click_button("Next run").assert_matches_cpython(
        run=initial_run + 1
    )
    open_figure("The traps, live", "drift").set_slider("Drift a round", 4).assert_matches_cpython(drift=0.01)
    assert axe(decay.page) == []


def test_the_testbed_matches_cpython(open_figure, axe):
    figure = open_figure("The ten-armed testbed", "figure-2-2").expand_section("Change the problem")
    figure.select_option("Runs", "100").set_slider("Line ε = 0.1", 0.3).enter_text(
        "Noise", "2,5"
    ).select_option("Zoom", "First 40")
    figure.assert_matches_cpython(
        runs=100, zoom="start", arms={"random": 10, "rewards": "gaussian", "noise": 2.5}
    )
    assert len(list(csv.DictReader(figure.download_file("CSV").splitlines()))) > 500
    gradient = open_figure("The ten-armed testbed", "figure-2-5").expand_section("Change the problem")
    gradient.select_option("Steps", "100").select_option("Runs", "500").assert_matches_cpython(
        rounds=100, runs=500
    )
    study = open_figure("The ten-armed testbed", "parameter-study").expand_section("Change the problem")
    study.select_option("Steps", "100").select_option("Runs", "100").assert_matches_cpython(
        rounds=100, runs=100
    )
    assert len(list(csv.DictReader(study.download_file("CSV").splitlines()))) == 26
    assert axe(figure.page) == []


def test_growth_matches_cpython_on_the_published_experiment(open_figure, axe):
    figure = open_figure("How regret grows", "growth").select_option("View", "Single runs")
    figure.select_option("Single runs of", "UCB1").assert_matches_cpython(rounds=100_000, runs=30, single=2)
    figure.select_option("View", "Who leads").assert_matches_cpython(view="lead")
    expect(figure.root.locator(".bf-sentence").first).to_contain_text("UCB1 overtakes ε-greedy near round")
    open_figure("How regret grows", "published").select_option(
        "Ties go to", "The first arm"
    ).assert_matches_cpython(ties="first")
    assert axe(figure.page) == []


def test_a_long_run_draws_as_it_goes_and_gives_way_to_the_next_change(open_figure):
    figure = click_try_link(
        open_figure("How regret grows", "growth"), "Go on to ten million rounds"
    ).wait_for_state("running")
    expect(figure.root.get_by_role("columnheader", name="10⁶ → 10⁷")).to_be_visible()
    figure.select_option("Rounds", "10³").assert_matches_cpython(rounds=1_000)


def test_the_readers_own_arms_and_rules_survive_an_error_and_a_link(open_figure, new_page):
    figure = (
        open_figure("How regret grows", "growth")
        .select_option("Rounds", "10⁴")
        .expand_section("Change the arms and the rules")
    )
    figure.enter_text("Each arm's chance of a reward", "0.3, 7").wait_for_state("error")
    expect(figure.root).to_contain_text("Arm B's chance of a reward")
    figure.enter_text("Each arm's chance of a reward", "0.3, 0.1").click_button(
        "Remove Greedy"
    ).wait_for_state()
    figure.expand_section("Add a rule").click_button("MOSS").assert_matches_cpython(
        arms=[0.3, 0.1], rounds=10_000
    )
    assert [spec.partition(":")[0] for spec in figure.settings["policies"]] == [
        "epsilon-greedy",
        "ucb1",
        "moss",
    ]
    figure.page.wait_for_function(
        "link => decodeURIComponent(location.hash).includes(link)", arg=figure.view["link"]
    )
    other = new_page()
    other.goto(figure.page.url)
    FigureDriver(other, "growth").assert_matches_cpython(**figure.settings)
