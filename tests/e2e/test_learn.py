"""The figure that learns a policy, in the browser."""

import pytest
from playwright.sync_api import expect

from support.figures import FigureDriver

ROWS = [
    f"{'AB'[index % 2]},{int((index % 4 in (0, 3)) == (index % 5 < 4))},{'XY'[index % 4 // 2]}-land"
    for index in range(2000)
]


@pytest.fixture(scope="module")
def figure(module_page):
    module_page.goto("replay/")
    return FigureDriver(module_page, "learn")


def test_an_example_gives_cpythons_numbers(figure):
    figure.select_option("Data", "Made up: all visitors alike").assert_matches_cpython(source="offers-alike")
    figure.select_option("Data", "Made up: three offers").assert_matches_cpython(source="offers")


def test_a_file_is_learned_from_its_ticked_columns(figure):
    content = "\n".join(["variant,converted,country", *ROWS]).encode()
    figure.root.locator("input[type=file]").set_input_files(
        {"name": "export.csv", "mimeType": "text/csv", "buffer": content}
    )
    figure.root.get_by_label("country", exact=True).check()
    expect(figure.root).to_contain_text("country is X-land")
