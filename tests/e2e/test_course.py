"""The front page's small figures and the later lessons in the browser."""

import pytest
from playwright.sync_api import expect

from support.browser import navigate_instantly
from support.figures import FigureDriver


def test_the_cafes_fit_a_phones_first_screen_and_need_no_python(new_page):
    page = new_page(viewport={"width": 360, "height": 640})
    blocked_routes = []
    page.context.route("**/*.wasm", lambda route: blocked_routes.append(route))
    page.goto("")
    cafes = FigureDriver(page, "cafes").root
    for name in "ABCD":
        expect(cafes.get_by_role("button", name=f"Eat at Café {name}")).to_be_in_viewport(ratio=1)
    for name in "ABCD" * 5:
        cafes.get_by_role("button", name=f"Eat at Café {name}").click()
    expect(cafes.locator(".bf-machine-record")).to_contain_text(["of 5 good"] * 4)
    expect(cafes.locator("[data-best]")).to_have_count(1)
    blocked_routes[0].continue_()
    expect(cafes.locator(".bf-sentence")).to_contain_text("your choices cost")


@pytest.mark.parametrize(
    ("path", "moves"),
    [
        (
            "",
            {
                "estimate": ("True chance", 0.3),
                "stuck": ("The gap", 1),
                "toll": ("ε", 0.05),
                "bounds": ("c", 1),
                "hills": ("Round", 90),
                "pile": ("Round", 99),
            },
        ),
        ("beliefs/", {"prior": ("β", 30), "optimal": ("Rounds", 1)}),
        ("winner/", {"peeking": ("Looks", 2)}),
        ("false-winners/", {"ramp": ("First split", 4), "late": ("Buy within", 4), "orders": ("top 1%", 4)}),
        ("context/", {"context": ("features", 1)}),
        ("adversary/", {"adversary": ("rounds", 1)}),
    ],
)
def test_each_figure_gives_cpythons_numbers(module_page, axe, path, moves):
    navigate_instantly(module_page, path)
    for name, move in moves.items():
        figure = FigureDriver(module_page, name)
        before = figure.settings
        assert figure.set_slider(*move).assert_matches_cpython().settings != before
    assert axe(module_page) == []


def test_the_rules_that_seek_a_winner_pull_as_in_cpython(module_page):
    module_page.goto("winner/#pick=try.runs = 200, rounds = 200")
    FigureDriver(module_page, "pick").assert_matches_cpython(runs=200)


def drag_to_end(page, slider, end):
    """Presses the slider at its current value, and drags it past its "left" or "right" end."""
    slider.scroll_into_view_if_needed()
    box = slider.bounding_box()
    fraction = slider.evaluate("input => (input.value - input.min) / (input.max - input.min)")
    y = box["y"] + box["height"] / 2
    page.mouse.move(box["x"] + 4 + fraction * (box["width"] - 8), y)
    page.mouse.down()
    page.mouse.move(box["x"] - 5 if end == "left" else box["x"] + box["width"] + 5, y, steps=8)
    page.mouse.up()


def test_the_rounds_slider_can_be_dragged_down_and_up_again(module_page):
    module_page.goto("adversary/#adversary=try.runs = 1")
    figure = FigureDriver(module_page, "adversary").wait_for_state()
    slider = figure.root.get_by_role("slider", name="number of rounds")
    for end, rounds in [("left", 100), ("right", 20_000), ("left", 100)]:
        drag_to_end(module_page, slider, end)
        expect(figure.root.locator(".bf-sentence")).to_contain_text(f"After {rounds:,} rounds")
        assert figure.wait_for_state().settings["rounds"] == rounds


def test_each_quick_click_on_the_reseed_button_counts(module_page):
    module_page.goto("")
    figure = FigureDriver(module_page, "estimate")
    button = figure.root.get_by_role("button", name="Other luck")
    button.scroll_into_view_if_needed()
    figure.wait_for_state()
    button.evaluate("button => { for (let click = 0; click < 3; click++) button.click(); }")
    module_page.wait_for_function("document.querySelector('#estimate').view.settings.seed === 3")


def test_an_exercises_link_sets_its_figure(module_page):
    module_page.goto("context/")
    expect(module_page.locator("[id=context]")).to_have_count(1)
    module_page.get_by_role("link", name="Check it").first.click()
    figure = FigureDriver(module_page, "context")
    expect(figure.root.locator(".bf-sentence")).to_contain_text("After 600 rounds")
    expect(figure.root).to_be_in_viewport()
