"""Controls under real input: quick clicks, drags, keys and Undo."""

import pytest
from playwright.sync_api import expect

from support.figures import FigureDriver

RULE = "def score(mean, pulls, t):\n    return mean + {} / pulls\n"


@pytest.fixture
def simulator(module_page):
    if not module_page.locator("#simulator").count():
        module_page.goto("")
    return FigureDriver(module_page, "simulator").click_button("Reset").wait_for_state()


def drag_slider(figure, label, fractions):
    slider = figure.root.get_by_role("slider", name=label)
    slider.scroll_into_view_if_needed()
    box, mouse = slider.bounding_box(), figure.page.mouse
    mouse.move(box["x"] + box["width"] * fractions[0], box["y"] + box["height"] / 2)
    mouse.down()
    for fraction in fractions[1:]:
        mouse.move(box["x"] + box["width"] * fraction, box["y"] + box["height"] / 2, steps=3)
        figure.wait_for_state()
    mouse.up()
    return figure.wait_for_state().settings


def test_every_click_of_a_quick_series_counts_and_is_undone_separately(simulator):
    expected = [simulator.settings]
    expected += [simulator.click_button("New arms").wait_for_state().settings for _ in range(3)]
    simulator.click_button("Reset").wait_for_state()
    simulator.root.get_by_role("button", name="New arms").click(click_count=3)
    assert simulator.wait_for_state().settings == expected.pop()
    for settings in reversed(expected):
        assert simulator.click_button("Undo").wait_for_state().settings == settings


def test_each_drag_is_one_undo_step(simulator):
    initial = simulator.settings
    first = drag_slider(simulator, "ε", [0.3, 0.5, 0.7])
    second = drag_slider(simulator, "ε", [0.7, 0.6, 0.4])
    assert initial["epsilon"] < second["epsilon"] < first["epsilon"]
    assert simulator.click_button("Undo").wait_for_state().settings == first
    assert simulator.click_button("Undo").wait_for_state().settings == initial


def test_keys_play_the_cafes_only_while_they_are_in_the_viewport(simulator):
    page, cafes = simulator.page, FigureDriver(simulator.page, "cafes")
    page.evaluate("document.activeElement.blur()")
    expect(cafes.root).not_to_be_in_viewport()
    page.keyboard.type("ab")
    cafes.root.scroll_into_view_if_needed()
    page.keyboard.type("cd")
    assert cafes.wait_for_state().settings["pulls"] == "CD"


def test_long_labels_stay_distinct_when_shortened(simulator):
    policies = [f"epsilon-greedy:epsilon=0.{digits},first_pass=false" for digits in (12345, 12346)]
    policies += [f"sliding-window-ucb:window={window}" for window in (100, 1000)]
    page = simulator.page
    page.goto(f"lab/#lab=try.rounds = 50, runs = 2, policies = {policies}")
    lab = FigureDriver(page, "lab").wait_for_state()
    labels = lab.root.locator(".bf-end-labels").first.locator("text").all_text_contents()
    assert len(set(labels)) == 4 and any("…" in label for label in labels)


def test_undo_and_start_over_keep_the_editor_and_the_result_on_the_same_code(page):
    page.goto("own-rule/")
    figure = FigureDriver(page, "own-rule")
    editor = figure.root.locator(".cm-content")
    example = figure.settings["code"]

    def assert_both_show(code):
        page.wait_for_function(
            "code => document.getElementById('own-rule').view.settings.code === code", arg=code
        )
        expect(editor.locator(".cm-line")).to_have_text(code.split("\n"))
        expect(figure.root.locator(".bf-editor-state")).to_be_empty()

    for bonus in (1, 2):
        editor.fill(RULE.format(bonus))
        figure.click_button("Run")
        assert_both_show(RULE.format(bonus))
    figure.click_button("Start over")
    assert_both_show(example)
    for bonus in (2, 1):
        figure.click_button("Undo")
        assert_both_show(RULE.format(bonus))
    # The newer draft is not lost.
    figure.root.get_by_role("radio").first.check()
    expect(editor).to_contain_text("2 / pulls")
