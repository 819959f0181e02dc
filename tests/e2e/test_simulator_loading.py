"""The simulator before Python arrives, and when it never does."""

import pytest
from playwright.sync_api import expect

from support.browser import append_to_simulator
from support.figures import FigureDriver

LIBRARY_PACK = "**/bandits.pack"
# UCB1 with t off by one: an error that would be invisible in a chart.
WRONG_FORMULA = "\nUCB1.score = lambda self, mean, pulls, t: mean + self.c * np.sqrt(np.log(t + 1) / pulls)\n"
SAVE_DATA = "Object.defineProperty(navigator, 'connection', {value: {saveData: true}})"


def open_simulator(page, fragment=""):
    page.goto(fragment)
    return FigureDriver(page, "simulator")


def assert_rendered_but_disabled(figure, reason):
    expect(figure.wait_for_state("static").root.get_by_role("status")).to_contain_text(reason)
    expect(figure.root.get_by_role("status")).to_be_visible()
    expect(figure.root.locator(".bf-plot .bf-line")).to_have_count(3)
    expect(figure.root.locator("tbody tr")).to_have_count(3)
    expect(figure.root.locator(".bf-sentence")).to_contain_text("After 500 rounds")
    expect(figure.root.locator("input:enabled")).to_have_count(0)


def test_without_javascript(new_page):
    assert_rendered_but_disabled(open_simulator(new_page(java_script_enabled=False)), "JavaScript")


def test_without_webassembly(page):
    page.add_init_script("delete window.WebAssembly")
    figure = open_simulator(page, "#simulator=try.epsilon=0")
    assert_rendered_but_disabled(figure, "WebAssembly")
    expect(figure.root.get_by_role("alert")).to_contain_text("shows the page's own")


def test_on_a_phone_nothing_moves_as_it_goes_live_and_a_tap_reads_a_round(new_page):
    phone = {"viewport": {"width": 360, "height": 740}, "has_touch": True}
    prerendered = open_simulator(new_page(java_script_enabled=False, **phone))
    live = open_simulator(new_page(**phone))
    live.root.scroll_into_view_if_needed()

    def get_sizes(figure):
        return [(box["width"], box["height"]) for box in (part.bounding_box() for part in get_parts(figure))]

    def get_parts(figure):
        return [figure.root, *figure.root.locator(".bf-body > *").all()]

    assert get_sizes(live.wait_for_state()) == get_sizes(prerendered)
    plot = live.root.locator(".bf-plot")
    plot.tap(position={"x": plot.bounding_box()["width"] / 2, "y": 100})
    assert live.wait_for_state().settings["round"] == pytest.approx(250, abs=3)


def test_saving_data_waits_for_a_change_and_a_failed_load_can_be_tried_again(page):
    page.add_init_script(SAVE_DATA)
    page.context.route(LIBRARY_PACK, lambda route: route.abort())
    figure = open_simulator(page)
    expect(figure.root.get_by_role("textbox", name="Seed")).to_be_enabled()
    assert [worker.url for worker in page.workers if "search" not in worker.url] == []
    figure.set_slider("ε", 0.31).wait_for_state("error")
    expect(figure.root.get_by_role("status")).to_contain_text("Python did not load")
    expect(figure.root.locator("tbody tr")).to_have_count(3)
    page.context.unroute(LIBRARY_PACK)
    figure.click_button("Try again")
    expect(figure.root.get_by_role("progressbar")).to_be_visible()
    figure.set_slider("c: optimism", 0.7).assert_matches_cpython(epsilon=0.31, c=0.7)
    assert [text for text in page.problems if "ERR_FAILED" not in text and "fetch" not in text] == []
    page.problems.clear()


def test_a_wrong_formula_in_the_wheel_fails_the_comparison(page):
    append_to_simulator(page, "policies/ucb.py", WRONG_FORMULA)
    figure = open_simulator(page).set_slider("c: optimism", 0.6).wait_for_state()
    with pytest.raises(AssertionError, match="the browser has"):
        figure.assert_matches_cpython(c=0.6)
