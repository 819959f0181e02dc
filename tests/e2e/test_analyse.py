import re

from playwright.sync_api import expect

from bandits import analyse, figures, read_log
from bandits.figures import links
from support.exports import format_csv, get_date
from support.figures import FigureDriver

CELLS = [
    (get_date(day), country, arm, 900 + 7 * (day % 3), (65 if arm == winner else 40) - day % 4)
    for day in range(10)
    for country, winner in (("de", "old"), ("fr", "<b>secret</b>"))
    for arm in ("old", "<b>secret</b>")
]
EXPORT = format_csv([("date", "country", "variant", "visitors", "conversions"), *CELLS]).encode()


def test_from_typed_totals_to_a_file_and_on_to_replay(page, axe):
    page.goto("analyse/")
    figure = FigureDriver(page, "analyse").assert_matches_cpython()
    figure.enter_text("Conversions of A", "9000")
    expect(figure.root).to_contain_text("A cannot have 9,000 conversions")
    figure.enter_text("Visitors of A", "90,000").click_button("Add an arm").enter_text("Visitors of C", 500)
    figure.assert_matches_cpython(totals=[["A", 90_000, 9000], ["B", 5601, 636], ["C", 500, None]])
    assert axe(page) == []
    page.wait_for_function("link => location.hash.includes(link)", arg=figure.view["link"])
    page.reload()
    expect(figure.root.get_by_role("textbox", name="Visitors of A")).to_have_value("90,000")

    file = {"name": "export.csv", "mimeType": "text/csv", "buffer": EXPORT}
    figure.root.locator("input[type=file]").set_input_files(file)
    figure.select_option("A result for each", "country").select_option("Control", "<b>secret</b>")
    twin = figures.create_figure("analyse")
    twin.receive_files(twin.parse_settings({}), [("export.csv", EXPORT)])
    figure.assert_matches_cpython(twin, by="country")
    expected = analyse(read_log(EXPORT), by="country", control="<b>secret</b>")
    assert expected.best_differs and figure.download_file("Report") == expected.to_html()
    assert not re.search("secret|country", str(links.decode_link("analyse", figure.view["link"])))

    page.get_by_role("link", name="see what a bandit would have earned").click()
    expect(FigureDriver(page, "replay").root).to_contain_text(f"{expected.log.events:,} events on 2 arms")
    page.go_back()
    expect(figure.root).to_contain_text(f"{expected.log.events:,} events on 2 arms")
