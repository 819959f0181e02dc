"""Search, anchors and Back put the reader at the right position."""

import pytest
from playwright.sync_api import expect

PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}


def wait_for_scroll(page, expected_y):
    page.wait_for_function("y => Math.abs(scrollY - y) <= 2", arg=expected_y)
    page.wait_for_timeout(300)  # The theme unlocks scrolling on a timer.
    assert page.evaluate("scrollY") == pytest.approx(expected_y, abs=2)


def scroll_to(page, y):
    page.evaluate("y => scrollTo(0, y)", y)
    page.wait_for_function("y => history.state?.y === y", arg=y)


def search_on_phone(page, query):
    page.locator(".md-header__button[for=__search]").tap()
    search_box = page.get_by_role("textbox", name="Search")
    search_box.clear()
    search_box.press_sequentially(query)
    expect(page.locator("body")).to_have_attribute("data-md-scrolllock", "")


def test_on_a_phone_a_search_result_opens_at_its_section_and_back_restores_the_position(new_page):
    page = new_page(search=True, **PHONE)
    page.goto("winner/")
    page.evaluate("""() => {
      window.maxWidth = 0;
      const measureWidth = () => {
        maxWidth = Math.max(maxWidth, document.documentElement.scrollWidth);
        requestAnimationFrame(measureWidth);
      };
      document$.subscribe(() => (maxWidth = Math.max(maxWidth, document.documentElement.scrollWidth)));
      measureWidth();
    }""")
    for query, anchor in [
        ("first build cache", "the-first-build-and-the-cache"),
        ("further", "further-reading"),
    ]:
        scroll_to(page, 1500)
        search_on_phone(page, query)
        page.locator(f".md-search-result__link[href$='#{anchor}']").first.tap()
        heading = page.locator(f"#{anchor}")
        expect(page.locator("body")).not_to_have_attribute("data-md-scrolllock", "")
        expect(heading).to_be_in_viewport()
        page.wait_for_timeout(300)
        assert 0 < heading.bounding_box()["y"] < 150
        page.go_back()
        expect(page.locator("h1#finding-the-winner")).to_be_attached()
        wait_for_scroll(page, 1500)
    assert page.evaluate("maxWidth") == 360


def test_back_from_a_shorter_page_and_forward_restore_the_positions(page):
    page.goto("")
    scroll_to(page, 4000)
    page.locator(".md-sidebar--primary a[href$='/winner/']").evaluate("link => link.click()")
    expect(page.locator("h1#finding-the-winner")).to_be_attached()
    scroll_to(page, 300)
    # A slow response leaves the shorter page on screen after the history entry has changed.
    page.route(
        lambda url: url.endswith("/bandits/"), lambda route: page.wait_for_timeout(300) or route.continue_()
    )
    page.go_back()
    page.mouse.wheel(0, 10)
    expect(page.locator("#simulator")).to_be_attached()
    wait_for_scroll(page, 4000)
    page.go_forward()
    wait_for_scroll(page, 300)


def test_a_search_for_a_lessons_term_ranks_the_lesson_first(new_page):
    page = new_page(search=True)
    page.goto("guide/plugin/")
    page.get_by_role("textbox", name="Search").press_sequentially("peeking")
    expect(page.locator(".md-search-result__item").first).to_contain_text("Finding the winner")
