"""Getting data into a figure: typing during start-up, dropping, pasting, and what follows a file."""

import pytest
from playwright.sync_api import expect

from support.exports import format_csv
from support.figures import FigureDriver

CLIPBOARD = {"permissions": ["clipboard-read", "clipboard-write"]}
LONG_NAME = "https://example.org/checkout/" + "a_long_path_" * 8
ROWS = [
    (user, ("control", LONG_NAME)[user % 2], ("de", "fr", "es")[user % 3], int(user % 7 == 0))
    for user in range(1200)
]


@pytest.fixture
def figure(new_page):
    page = new_page(viewport={"width": 360, "height": 740}, **CLIPBOARD)
    page.goto("analyse/")
    return FigureDriver(page, "analyse")


def drop_file(figure, path):
    """A drag from outside the browser, through the DevTools protocol."""
    target = figure.root.locator(".bf-upload fieldset").first
    expect(target.locator("input[type=file]")).to_be_enabled()
    target.evaluate("element => element.scrollIntoView({block: 'center'})")
    box, session = target.bounding_box(), figure.page.context.new_cdp_session(figure.page)
    data = {"items": [], "files": [str(path)], "dragOperationsMask": 1}
    for event in ("dragEnter", "dragOver", "drop"):
        session.send(
            "Input.dispatchDragEvent", {"type": event, "x": box["x"] + 5, "y": box["y"] + 5, "data": data}
        )


def paste_text(locator, text):
    locator.click()
    locator.page.evaluate("text => navigator.clipboard.writeText(text)", text)
    locator.press("Control+V")


def test_totals_typed_while_python_loads_are_accepted_in_any_order(page):
    held = []
    page.context.route("**/bandits.pack", lambda route: held.append(route))
    page.goto("analyse/")
    figure = (
        FigureDriver(page, "analyse").enter_text("Conversions of A", 9000).enter_text("Visitors of A", 90_000)
    )
    while not held:
        page.wait_for_timeout(50)
    held[0].continue_()
    assert figure.wait_for_state().settings["totals"][0] == ["A", 90_000, 9000]
    expect(figure.root.get_by_role("alert")).to_have_count(0)


def test_a_block_of_cells_fills_the_grid(figure):
    paste_text(figure.root.get_by_role("textbox", name="Name of arm 1"), "Old\t300\t30\r\nNew\t400\t60\r\n")
    assert figure.wait_for_state().settings["totals"] == [["Old", 300, 30], ["New", 400, 60]]


def test_a_dropped_file_survives_the_paste_box_and_back_and_stays_out_of_the_link(figure, tmp_path):
    page, paste_box = figure.page, figure.root.get_by_role("textbox", name="Paste rows here")
    (tmp_path / "export.csv").write_text(format_csv([("user_id", "variant", "country", "converted"), *ROWS]))
    drop_file(figure, tmp_path / "export.csv")
    expect(figure.root).to_contain_text("export.csv")
    expected_view = figure.wait_for_state().view

    paste_text(paste_box, "one word")
    paste_box.blur()
    expect(paste_box).to_have_value("one word")
    assert figure.wait_for_state().view == expected_view

    overflowing = figure.root.evaluate("""figure => [figure, ...figure.querySelectorAll(".bf-body *")]
      .filter(element => !element.closest(".bf-scroll, select") && element.checkVisibility())
      .filter(element => element.getBoundingClientRect().right > 360)
      .map(element => element.outerHTML.slice(0, 80))""")
    assert overflowing == []

    figure.click_button("Copy link")
    expect(figure.root.get_by_role("alert")).to_contain_text("Your file is not in the link")

    segment_select = figure.root.locator("select[name='analyse--by']")
    segment_select.select_option(label="country")
    assert figure.wait_for_state().settings["by"] == "country"
    page.locator(".md-footer__link").first.click()
    expect(figure.root).to_have_count(0)
    page.go_back()
    expect(segment_select.locator(":checked")).to_have_text("country")
