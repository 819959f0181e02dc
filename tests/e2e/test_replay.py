import gzip

import pytest
from playwright.sync_api import expect

from bandits import figures
from support.exports import EXPORTS, build_workbook
from support.figures import FigureDriver

NAMES = ["<b>secret</b>", "=1+1", "café; crème"]
ROWS = [f'{i};"{NAMES[i % 3]}";{i % 2};{int(i % 30 < 2 or i % 6 == 2)}\r\n' for i in range(900)]
EXPORT = ("Spring test\r\nuserid;version;retention_1;retention_7\r\n" + "".join(ROWS)).encode("cp1252")
TOTALS = "headline\timpressions\tclicks\nA\t300\t30\nB\t300\t90\n"


@pytest.fixture(scope="module")
def figure(module_page):
    module_page.requests = []
    module_page.context.on("request", lambda request: module_page.requests.append(request))
    module_page.goto("replay/")
    return FigureDriver(module_page, "replay")


def upload_file(figure, name, content):
    figure.root.locator("input[type=file]").set_input_files(
        {"name": name, "mimeType": "text/csv", "buffer": content}
    )


def create_reference_figure(name, content, **answers):
    reference = figures.create_figure("replay")
    settings = reference.receive_files(reference.parse_settings({}), [(name, content)])
    reference.compute_final_result(settings)
    reference.apply_control_values(settings, {f"log.{name}": value for name, value in answers.items()})
    return reference


def dispatch_transfer(figure, target, event, script):
    """Sends a drop or a paste, with `script` filling its DataTransfer `data`."""
    figure.root.locator(target).evaluate(
        f"(target, text) => {{ const data = new DataTransfer(); {script}; target.dispatchEvent({event}) }}",
        TOTALS,
    )


def test_a_sample_gives_cpythons_numbers_without_the_decoder(figure):
    figure.select_option("Data", "Rebuilt: headline test 2 (4 headlines)").assert_matches_cpython(
        source="headlines-2"
    )
    assert not any("charset" in request.url for request in figure.page.requests)


def test_a_spreadsheets_file_is_replayed_and_stays_in_the_page(figure, axe):
    upload_file(figure, "secret.csv", EXPORT)
    expect(figure.root).to_contain_text("Which column holds the outcome?")
    figure.click_button("'retention_7'")
    figure.assert_matches_cpython(create_reference_figure("secret.csv", EXPORT, reward_column="retention_7"))
    for name in NAMES:
        expect(figure.root.get_by_role("rowheader", name=name)).to_be_visible()
    assert axe(figure.page) == []

    assert {request.method for request in figure.page.requests} == {"GET"}
    stored = figure.page.evaluate("JSON.stringify([localStorage, sessionStorage, history.state])")
    assert "secret" not in stored + figure.page.url + " ".join(
        request.url for request in figure.page.requests
    )


def test_a_picture_gets_one_message_and_the_result_stays(figure):
    before = figure.view["nodes"]
    upload_file(figure, "photo.png", b"\x89PNG\r\n\x1a\n")
    expect(figure.wait_for_state("error").root).to_contain_text("This file is a picture")
    assert figure.view["nodes"] == before


def test_rows_can_be_pasted_or_dropped(figure):
    paste = "new ClipboardEvent('paste', {clipboardData: data, bubbles: true})"
    dispatch_transfer(figure, "[aria-label='Paste rows here']", paste, "data.setData('text/plain', text)")
    expect(figure.root).to_contain_text("600 events on 2 arms")
    figure.assert_matches_cpython(create_reference_figure("Pasted text", TOTALS.encode()))

    drop = "new DragEvent('drop', {dataTransfer: data, bubbles: true})"
    dispatch_transfer(
        figure, ".bf-upload fieldset", drop, "data.items.add(new File([text + 'C\\t300\\t9'], 'more.csv'))"
    )
    expect(figure.root).to_contain_text("900 events on 3 arms")


def test_a_workbook_fetches_its_reader_only_then_and_files_can_come_together(figure):
    assert not any("openpyxl" in request.url for request in figure.page.requests)
    upload_file(figure, "test.xlsx", build_workbook(Data=EXPORTS["daily totals"].rows))
    expect(figure.root).to_contain_text("from 2026-03-02 to 2026-03-15")
    files = [TOTALS.encode(), gzip.compress(TOTALS.replace("90", "80").encode())]
    figure.root.locator("input[type=file]").set_input_files(
        [
            {"name": f"{number}.csv", "mimeType": "text/csv", "buffer": file}
            for number, file in enumerate(files)
        ]
    )
    expect(figure.root).to_contain_text("1,200 events on 2 arms")
