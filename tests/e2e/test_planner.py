"""The planner in a browser."""

import pytest
from playwright.sync_api import expect

from support.figures import FigureDriver


@pytest.fixture(scope="module")
def planner(module_page):
    module_page.goto("planner/")
    # The figure is too slow to be recomputed unprompted.
    return FigureDriver(module_page, "planner").click_button("Reset").wait_for_state()


def test_typed_numbers_give_cpythons_answer(planner):
    planner.click_button("Reset").assert_matches_cpython(rates=[0.03, 0.033])
    planner.enter_text("Conversion rates", "3,0 0.035 4%").enter_text("Visitors a day", "90").enter_text(
        "Days of testing", 10
    )
    planner.select_option("The bandit updates", "Every 3 days").expand_section("Minimum share").set_slider(
        "Trend", 0.2
    )
    planner.set_slider("Minimum share", 0.1).assert_matches_cpython(
        rates=[0.03, 0.035, 0.04], visitors=90, days=10, update_hours=72, trend=0.2, floor=0.1
    )
    expect(planner.root).to_contain_text("Read as A = 3%, B = 3.5% and C = 4%.")


def test_selected_text_is_typed_over_even_if_an_answer_changes_it_first(planner):
    box = (
        planner.enter_text("Days of testing", 11)
        .wait_for_state()
        .root.get_by_role("textbox", name="Days of testing")
    )
    reset = planner.root.get_by_role("button", name="Reset").element_handle()
    box.evaluate("(box, reset) => { reset.click(); box.focus(); box.select() }", reset)
    expect(box).to_have_value("28")
    planner.page.keyboard.type("14\n")
    assert planner.wait_for_state().settings["days"] == 14


def test_a_box_that_was_retyped_as_it_stood_still_follows_reset(planner):
    planner.enter_text("Days of testing", 12).wait_for_state().enter_text("Days of testing", 12).click_button(
        "Reset"
    )
    expect(planner.root.get_by_role("textbox", name="Days of testing")).to_have_value("28")


def test_a_billion_visitors_do_not_overflow(planner):
    planner.click_button("Reset").enter_text("Days of testing", 4).enter_text("Visitors a day", "250,000,000")
    planner.assert_matches_cpython(visitors=250_000_000, days=4)


def test_an_ambiguous_rate_gets_a_message_and_stays_typed(planner):
    planner.click_button("Reset").enter_text("Conversion rates", "0.8, 1.2").wait_for_state("error")
    expect(planner.root.get_by_role("alert")).to_have_text(
        "0.8 could mean 0.8% or 80%. Type it with a % sign. The result still uses 3%, 3.3%."
    )
    expect(planner.root.get_by_role("textbox", name="Conversion rates")).to_have_value("0.8, 1.2")
    assert planner.settings["rates"] == [0.03, 0.033]


def test_one_click_carries_the_plan_to_the_analysis(page):
    page.goto("planner/")
    planner = FigureDriver(page, "planner").enter_text("Conversion rates", "3%, 3.3%, 3.6%")
    planner.expand_section("Error rates").enter_text("α", "10%").wait_for_state()
    planner.root.get_by_role("link", name="Read this 28-day test").click()
    page.wait_for_url("**/analyse/**")
    settings = FigureDriver(page, "analyse").wait_for_state().settings
    assert [settings[key] for key in ("horizon", "alpha", "split")] == ["112000", "10%", "1, 1, 1"]


def test_a_link_opens_the_same_plan_on_a_phone_and_passes_axe(planner, new_page, axe):
    planner.page.get_by_text("Try a rising season").click()
    expect(planner.root).to_contain_text("Do not read the bandit's data as if it were an A/B test.")
    planner.page.wait_for_url(f"**#planner={planner.wait_for_state().view['link']}")
    phone = new_page(viewport={"width": 360, "height": 740}, color_scheme="dark")
    phone.goto(planner.page.url)
    FigureDriver(phone, "planner").assert_matches_cpython(**planner.settings)
    assert phone.evaluate("document.documentElement.scrollWidth") == 360
    assert axe(phone) == []
