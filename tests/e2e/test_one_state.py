"""A figure's form, result and link agree, whatever the theme and the reader do."""

import json
import re
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

from bandits import figures
from support.figures import FigureDriver
from support.pages import list_figures

RELEASED = Path(__file__).parents[1] / "compatibility" / "fixtures" / "ae8a419"
CLIPBOARD = {"permissions": ["clipboard-read", "clipboard-write"]}
# One of each kind of figure that has a seed or a game number to type.
FIGURES = list({kind: (page, name, kind) for page, name, kind in list_figures()[::-1]}.values())
KINDS_WITHOUT_SEED_ENTRY = {
    "analyse",
    "cafes",
    "estimate",
    "experiment",
    "false-winner",
    "learn",
    "mind",
    "optimal",
    "peeking",
    "pick",
    "pile",
    "runs",
}
FIGURES_WITH_SEED_ENTRY = [entry for entry in FIGURES if entry[2] not in KINDS_WITHOUT_SEED_ENTRY]


def get_page_url(page):
    return page.removesuffix("index.md").replace(".md", "/")


def copy_link(figure):
    # The confirmation lasts two seconds, which polling can miss on a busy machine.
    figure.root.evaluate("""figure => {
      figure.hasCopied = false;
      new MutationObserver(() => { figure.hasCopied ||= figure.textContent.includes("Copied"); })
        .observe(figure, { subtree: true, childList: true, characterData: true });
    }""")
    figure.click_button("Copy link")
    expect(figure.root).to_have_js_property("hasCopied", True)
    return figure.page.evaluate("navigator.clipboard.readText()")


def decode_figure_link(url, name, kind):
    return figures.links.decode_link(kind, parse_qs(urlsplit(url).fragment)[name][0])


def expand_all_sections(figure):
    figure.root.evaluate("figure => figure.querySelectorAll('details').forEach(fold => fold.open = true)")


@pytest.mark.parametrize(
    ("page_name", "name", "kind"),
    FIGURES_WITH_SEED_ENTRY,
    ids=[entry[2] for entry in FIGURES_WITH_SEED_ENTRY],
)
def test_settings_survive_highlights_an_invalid_value_an_anchor_and_back(new_page, page_name, name, kind):
    page = new_page(cores=1, **CLIPBOARD)
    page.goto(f"{get_page_url(page_name)}?h=regret+the+a")
    expect(page.locator("mark[data-md-highlight]").first).to_be_attached()
    figure, key = FigureDriver(page, name), "game" if kind == "play" else "seed"
    expand_all_sections(figure)
    box = figure.root.locator(f"[name='{name}--{key}']")

    box.fill("41")  # no Enter, and Python may still be loading
    link = copy_link(figure)
    assert decode_figure_link(link, name, kind)[key] == 41 and "h=" not in urlsplit(link).query
    assert figure.root.locator("mark").count() == 0

    box.fill("-3")
    box.press("Enter")
    expect(figure.root.get_by_role("alert")).to_contain_text("The result still uses 41.")
    expect(figure.root.locator(".bf-status")).to_contain_text(re.compile("refused|%"))
    box.fill("42")
    box.press("Enter")
    expect(figure.root.get_by_role("alert")).to_have_count(0)

    figure.root.evaluate("figure => { figure.isTheSame = true }")
    for heading in (0, -1):
        page.locator("article .headerlink").nth(heading).evaluate("link => link.click()")
        expect(page).to_have_url(re.compile(rf"#[\w-]+&{name}=1\."))
    assert figure.root.evaluate("figure => figure.isTheSame")
    page.wait_for_function(
        "name => location.hash.includes(document.getElementById(name).view.link)", arg=name
    )
    assert decode_figure_link(page.url, name, kind)[key] == 42

    page.locator(".md-footer__link").first.click()
    expect(page.locator(f"bandit-figure#{name}")).to_have_count(0)
    page.go_back()
    expect(box).to_have_value("42")


def test_a_sentence_follows_its_table_under_search_highlights(page):
    page.goto("?h=regret#race-the-rules")
    expect(page.locator("mark[data-md-highlight]").first).to_be_attached()
    FigureDriver(page, "simulator").set_slider("c: optimism", 1.4).assert_matches_cpython(c=1.4)


def test_on_a_phone_a_search_from_far_down_a_page_leads_to_the_top_of_the_lesson(new_page):
    page = new_page(search=True, viewport={"width": 360, "height": 700})
    page.goto("guide/logs/")
    page.evaluate("scrollTo(0, 2000)")
    page.locator(".md-header__button[for=__search]").click()
    page.get_by_role("textbox", name="Search").press_sequentially("peeking")
    expect(page.locator("body")).to_have_attribute("data-md-scrolllock", "")
    page.locator(".md-search-result__link[href*=winner]").first.click()
    heading = page.locator("h1#finding-the-winner")
    expect(heading).to_be_attached()
    expect(page.locator("body")).not_to_have_attribute("data-md-scrolllock", "")
    expect(heading).to_be_in_viewport()


def test_a_scenario_keeps_what_was_chosen_and_undo_takes_it_back(page):
    page.goto("lab/")
    lab = FigureDriver(page, "lab")
    expand_all_sections(lab)
    rules = len(lab.settings["policies"])
    lab.root.get_by_role("button", name="Remove").first.dblclick()
    before = lab.enter_text(re.compile("^Rounds"), 300).enter_text("Seed", 5).wait_for_state().settings
    assert len(before["policies"]) == rules - 1
    after = lab.select_option("Scenario", "Lost feedback").wait_for_state().settings
    assert after == before | {"delay": "loss:0.5"}
    assert lab.click_button("Undo").wait_for_state().settings == before


def test_stop_stays_stopped(page):
    page.goto("growth/")
    growth = FigureDriver(page, "growth")
    growth.select_option("Runs", "1,000").select_option("Rounds", "10⁷")
    expect(growth.root.locator(".bf-status")).to_contain_text("left")
    growth.click_button("Stop").select_option("View", "Who leads")
    expect(growth.root.locator("caption", has_text="Who leads")).to_be_visible()
    assert "rounds = 10000000" in growth.download_file("TOML") and growth.download_file("CSV").startswith(
        "policy,"
    )
    with page.expect_download() as download:
        growth.click_button("Download CSV")
    assert re.fullmatch(r"regret-partial-\d+-percent\.csv", download.value.suggested_filename)
    expect(growth.root.get_by_role("alert")).to_contain_text("The file is incomplete")
    expect(growth.wait_for_state().root.locator(".bf-status")).to_contain_text("Stopped at")
    expect(growth.click_button("Continue").root.get_by_role("button", name="Stop")).to_be_visible()


def test_play_takes_one_new_game_for_a_double_click_and_keys_after_reset(page):
    page.goto("play/")
    play = FigureDriver(page, "play")
    play.root.get_by_role("button", name="New game").dblclick()
    assert play.wait_for_state().settings["game"] == 2
    play.click_button("Reset").wait_for_state()
    page.keyboard.press("2")
    assert play.wait_for_state().settings == {"game": 1, "pulls": "B"}


def test_a_file_survives_leaving_the_page_and_rows_can_be_typed(new_page):
    page = new_page(viewport={"width": 360, "height": 740}, has_touch=True, is_mobile=True)
    page.goto("replay/")
    replay, box = (
        FigureDriver(page, "replay"),
        page.locator("#replay").get_by_role("textbox", name="Paste rows here"),
    )
    box.tap()
    page.keyboard.type(f"page,visitors,clicks\n{'long_name_' * 9},300,30\nB,300,60")
    replay.root.get_by_role("button", name="Read these rows").tap()
    expect(replay.root).to_contain_text("600 events on 2 arms")
    assert (
        replay.wait_for_state()
        .root.locator(".bf-scroll")
        .first.evaluate("box => box.scrollWidth <= box.clientWidth")
    )
    page.locator(".md-footer__link").first.tap()
    expect(replay.root).to_have_count(0)
    page.go_back()
    expect(replay.root).to_contain_text("600 events on 2 arms")


def test_a_paste_from_a_spreadsheet_takes_its_text_and_not_its_html(new_page):
    page = new_page(**CLIPBOARD)
    page.goto("replay/")
    page.locator("#replay").get_by_role("textbox", name="Paste rows here").click()
    page.evaluate("""() => navigator.clipboard.write([new ClipboardItem({
      "text/html": new Blob(["<table><tr><td>page</td></tr></table>"], {type: "text/html"}),
      "text/plain": new Blob(["page\\tvisitors\\tclicks\\r\\nA\\t300\\t30\\r\\nB\\t400\\t60\\r\\n"],
        {type: "text/plain"}),
    })])""")
    page.keyboard.press("Control+V")
    expect(page.locator("#replay")).to_contain_text("700 events on 2 arms")


def test_on_a_phone_a_finger_moves_a_slider_and_nothing_covers_the_figure(new_page):
    page = new_page(viewport={"width": 360, "height": 740}, has_touch=True, is_mobile=True)
    page.goto("traps/")
    page.locator("a.try").first.tap()
    panel = page.locator(".bf-tried")
    figure = FigureDriver(page, panel.evaluate("box => box.closest('bandit-figure').id")).wait_for_state()
    box, chart = panel.bounding_box(), figure.root.locator(".bf-chart").first.bounding_box()
    assert box["y"] + box["height"] <= chart["y"]
    before = figure.settings
    figure.root.get_by_role("slider").first.tap()
    assert figure.wait_for_state().settings != before


def type_code(page, text):
    page.locator(".cm-content").click()
    page.keyboard.press("Control+End")
    page.keyboard.insert_text(text)


def test_drafts_from_the_first_release_another_tab_and_a_challenge(page):
    drafts = (RELEASED / "drafts.json").read_text("utf-8")
    page.goto("own-rule/")
    page.evaluate("drafts => Object.assign(localStorage, drafts)", json.loads(drafts))
    page.reload()
    other = page.context.new_page()
    other.goto("own-rule/")
    expect(other.locator(".cm-content")).to_contain_text("kept since the first release")
    type_code(page, ", newer")
    expect(other.locator(".cm-content")).to_contain_text("newer")
    other.close()

    figure = FigureDriver(page, "own-rule").click_button("Run").wait_for_state()
    page.get_by_text("Beat Thompson on click rates", exact=True).click()
    assert "newer" in figure.wait_for_state().settings["code"] and figure.settings["problem"] == "small-rates"
    expect(figure.root.locator(".bf-sentence")).to_contain_text("Your rule loses")

    type_code(page, "\n1 / 0")
    expect(figure.click_button("Run").root.get_by_role("alert")).to_contain_text("ZeroDivisionError")
    expect(page).to_have_url(re.compile(re.escape(figure.wait_for_state().view["link"])))
    type_code(page, "1\nwhile True: pass")
    expect(figure.root.get_by_role("alert")).to_have_count(0)
    figure.click_button("Run")
    page.reload()
    expect(figure.wait_for_state().root.locator(".cm-content")).to_contain_text("while True")
    expect(figure.root).not_to_contain_text("From a link")
