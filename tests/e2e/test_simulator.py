"""The knowledge page's simulator, as a reader uses it."""

import csv
import io
import re
from contextlib import closing
from itertools import pairwise
from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect

from bandits import figures
from bandits.figures.kinds.simulator import draw_means
from bandits_site.blocks import find_fences, parse_figure_blocks
from bandits_site.renderer import Renderer
from support.figures import FigureDriver, assert_json_close
from support.pages import find_try_links, load_try_settings


@pytest.fixture(scope="module")
def simulator_driver(module_page):
    module_page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    module_page.goto("")
    return FigureDriver(module_page, "simulator")


@pytest.fixture
def figure(simulator_driver):
    simulator_driver.page.set_viewport_size({"width": 1280, "height": 900})
    simulator_driver.root.evaluate(
        "figure => figure.querySelectorAll('details').forEach(d => d.open = false)"
    )
    return simulator_driver.click_button("Reset").wait_for_state()


def copy_to_clipboard(figure, button):
    figure.click_button(button)
    expect(figure.root.get_by_role("button", name="Copied").first).to_be_visible()
    return figure.page.evaluate("navigator.clipboard.readText()")


def test_settings_that_the_build_never_saw_give_what_cpython_gives(figure):
    figure.set_slider("ε", 0.23).set_slider("c: optimism", 0.85).select_option(
        "Rounds", "2,000"
    ).select_option("Runs", "20")
    figure.enter_text("Seed", 4242).click_button("New arms").wait_for_state().set_slider(
        "Read at round", 1234
    )
    figure.assert_matches_cpython(
        epsilon=0.23, c=0.85, rounds=2000, runs=20, seed=4242, arms=draw_means(4242, 1), round=1234
    )
    figure.expand_section("Your own arms").enter_text("Means", "0,9; 0,12; 0,88").select_option(
        "Runs", "1"
    ).select_option("Rounds", "10,000")
    figure.assert_matches_cpython(arms=[0.9, 0.12, 0.88], runs=1, rounds=10_000)


def test_each_button_under_things_to_try_sets_the_controls(figure):
    for link in find_try_links("index.md"):
        if link.page == "index.md":
            figure.page.get_by_role("link", name=link.text).click()
            figure.assert_matches_cpython(**load_try_settings("index.md", link.text)[1].to_data())
            expect(figure.root.locator(".bf-plot")).to_be_in_viewport()


def test_on_a_phone_a_button_shows_its_words_by_the_chart_and_the_way_back(figure):
    figure.page.set_viewport_size({"width": 360, "height": 600})
    button = figure.page.get_by_role("link", name="Use only 20 runs")
    button.click()
    words = figure.wait_for_state().root.get_by_text("The bands widen")
    expect(words).to_be_in_viewport()
    expect(figure.root.locator(".bf-plot")).to_be_in_viewport(ratio=1)
    figure.select_option("Rounds", "2,000").assert_matches_cpython(runs=20, rounds=2_000)
    expect(words).to_have_count(0)
    figure.click_button("Back to the text")
    expect(button).to_be_in_viewport()
    expect(button).to_be_focused()


def test_the_true_means_are_hidden_until_asked_for(figure):
    expect(figure.root.locator("thead")).not_to_contain_text("0.55")
    figure.root.get_by_label("Show the true means").check()
    expect(figure.root.locator("thead")).to_contain_text("0.55")


def test_the_last_input_wins_and_no_other_control_loses_its_change(figure):
    figure.root.evaluate("""figure => {
      const [epsilon, c] = figure.querySelectorAll("input[type=range]");
      for (let step = 1; step <= 40; step++) {
        const [slider, value] = step === 7 ? [c, 1.15] : [epsilon, step / 100];
        slider.value = value;
        slider.dispatchEvent(new Event("input"));
      }
    }""")
    figure.assert_matches_cpython(epsilon=0.4, c=1.15)


def test_a_round_can_be_read_by_hover_click_and_keyboard_without_redrawing_the_lines(figure):
    plot, sentence = figure.root.locator(".bf-plot"), figure.root.locator(".bf-sentence")
    plot.evaluate("""plot => {
      window.redraws = 0;
      const everything = {subtree: true, attributes: true, childList: true};
      new MutationObserver(() => window.redraws++).observe(plot.querySelector("svg[viewBox]"), everything);
    }""")
    width = plot.bounding_box()["width"]
    plot.hover(position={"x": width * 0.4, "y": 100})
    expect(sentence).to_contain_text("After 200 rounds")
    figure.page.mouse.move(0, 0)
    expect(sentence).to_contain_text("After 500 rounds")
    plot.click(position={"x": width * 0.2, "y": 100})
    plot.press("ArrowRight")
    figure.assert_matches_cpython(round=105)
    expect(figure.root.locator("caption")).to_contain_text("after 105 rounds")
    assert figure.page.evaluate("redraws") == 0


def test_a_bad_value_gets_a_message_and_the_chart_stays(figure):
    before = figure.view
    figure.expand_section("Your own arms").enter_text("Means", "0.5, <b>2</b>").wait_for_state("error")
    box = figure.root.get_by_role("textbox", name="Means")
    expect(figure.root.get_by_role("alert")).to_have_text(
        "Each of the means must be a number from 0 to 1, not '<b>2</b>'. "
        "The result still uses 0.35, 0.15, 0.55, 0.45."
    )
    assert figure.view == before
    figure.set_slider("ε", 0.2).wait_for_state()
    expect(box).to_have_value("0.5, <b>2</b>")
    expect(box).to_have_attribute("aria-invalid", "true")
    figure.enter_text("Means", "0.5, 0.2").wait_for_state()
    expect(figure.root.get_by_role("alert")).to_have_count(0)


def test_a_long_run_draws_as_it_goes_and_can_be_stopped(figure):
    figure.page.evaluate("location.hash = 'simulator=try.rounds = 100000000, runs = 1000, fresh_arms = true'")
    expect(figure.root.locator(".bf-x-axis")).to_contain_text("100M")
    figure.click_button("Stop").wait_for_state()
    expect(figure.root.get_by_role("status")).to_contain_text("Stopped at")
    figure.click_button("Continue").wait_for_state("running")
    figure.click_button("Reset").assert_matches_cpython(rounds=500)


def test_the_link_restores_the_settings(figure, page):
    figure.set_slider("ε", 0.37).enter_text("Seed", 99).click_button("New arms").set_slider(
        "Read at round", 77
    ).wait_for_state()
    link = copy_to_clipboard(figure, "Copy link")
    expect(figure.page).to_have_url(link)
    page.goto(link)
    restored = FigureDriver(page, "simulator").assert_matches_cpython(**figure.settings)
    expect(restored.root).to_be_in_viewport()
    expect(restored.root.get_by_role("textbox", name="Seed")).to_have_value("99")
    figure.click_button("Reset")
    expect(figure.page).to_have_url(link.partition("#")[0])


def test_a_reload_keeps_the_readers_place(page):
    page.goto("#simulator=try.epsilon=0")
    figure = FigureDriver(page, "simulator").wait_for_state()
    page.wait_for_function("!location.hash.includes('try.')")
    heading = page.get_by_role("heading", name="Further reading")
    heading.scroll_into_view_if_needed()
    page.wait_for_function("history.state?.y === scrollY")
    page.reload()
    assert figure.wait_for_state().settings["epsilon"] == 0
    expect(heading).to_be_in_viewport()


def test_a_mangled_link_gets_a_message_and_the_chart_stays(figure):
    before = figure.view
    figure.page.evaluate("link => location.hash = `simulator=${link}`", before["link"][:-9])
    expect(figure.wait_for_state("error").root.get_by_role("alert")).to_contain_text("damaged or cut short")
    assert figure.view == before


def test_the_csv_and_the_python_repeat_the_result(figure, capsys):
    figure.set_slider("c: optimism", 0.35).select_option("Runs", "20").set_slider(
        "Read at round", 321
    ).wait_for_state()
    script = {}
    exec(copy_to_clipboard(figure.expand_section("Repeat this in Python"), "Copy Python"), script)
    assert capsys.readouterr().out.strip() == figure.root.locator(".bf-sentence").inner_text()
    rows = csv.DictReader(io.StringIO(figure.download_file("CSV")))
    numbers = [{key: text if key == "policy" else float(text) for key, text in row.items()} for row in rows]
    assert_json_close(numbers, script["result"].rows(range(1, 501)))


def test_the_svg_needs_no_style_sheet(figure):
    text = figure.download_file("SVG")
    assert "var(" not in text
    svg = ElementTree.fromstring(text)
    assert {"Greedy", "ε-greedy", "UCB1", "Round"} <= {label.text for label in svg.findall(".//{*}text")}
    lines = [path for path in svg.findall(".//{*}path") if path.get("data-style") == "line"]
    assert len({line.get("stroke") for line in lines}) == 3


@pytest.mark.parametrize("width", [1280, 360])
def test_labels_of_lines_that_coincide_do_not_overlap(figure, width):
    figure.page.set_viewport_size({"width": width, "height": 800})
    figure.set_slider("ε", 0).set_slider("c: optimism", 0).wait_for_state()
    labels = figure.root.locator(".bf-end-labels text").all()
    boxes = [label.evaluate("label => label.getBoundingClientRect().toJSON()") for label in labels]
    assert len(boxes) == 3
    assert all(0 < box["left"] < box["right"] < width and box["height"] >= 12 for box in boxes)
    assert all(b["top"] >= a["top"] + 14 for a, b in pairwise(sorted(boxes, key=lambda box: box["top"])))
    assert figure.page.evaluate("document.documentElement.scrollWidth") <= width


@pytest.mark.parametrize(("scheme", "width"), [("default", 1280), ("slate", 360)])
def test_axe_finds_nothing_serious(figure, axe, scheme, width):
    figure.page.set_viewport_size({"width": width, "height": 800})
    figure.page.add_style_tag(content="* { transition: none !important }")
    figure.page.evaluate("scheme => document.body.dataset.mdColorScheme = scheme", scheme)
    figure.expand_section("Your own arms").expand_section("Repeat this in Python").enter_text(
        "Seed", "x"
    ).wait_for_state("error")
    assert axe(figure.page) == []


def test_the_built_figure_is_the_one_that_cpython_computes(simulator_driver):
    built = figures.render_figure("simulator", {})
    sentence = next(node["text"] for node in built["nodes"] if node["type"] == "Sentence")
    assert sentence in simulator_driver.page.request.get("").text()


def test_a_teachers_plain_experiment_shares_the_page_and_its_address(figure):
    block = [
        "```bandit",
        "arms = [0.7, 0.5]",
        'policies = ["ucb1", "softmax", "thompson"]',
        "runs = 9",
        "```",
    ]
    with closing(Renderer()) as renderer:
        html = renderer.render_figure(*parse_figure_blocks(list(find_fences(block))))
    figure.root.evaluate("(figure, html) => figure.insertAdjacentHTML('afterend', html)", html)
    experiment_figure = (
        FigureDriver(figure.page, "experiment").set_slider("UCB1: c", 0.75).enter_text("Rounds", "2,400")
    )
    experiment_figure.wait_for_state().set_slider("Read at round", 1200).assert_matches_cpython(
        rounds=2400, round=1200
    )
    assert experiment_figure.settings["policies"][0] == "ucb1:c=0.75"
    figure.set_slider("ε", 0.5).wait_for_state()
    for driver, name in [(experiment_figure, "experiment"), (figure, "simulator")]:
        expect(figure.page).to_have_url(re.compile(f"[#&]{name}={re.escape(driver.view['link'])}(&|$)"))
    experiment_figure.root.evaluate("figure => figure.remove()")


def test_a_link_opens_another_pages_figure_and_coming_back_keeps_one_worker(figure):
    page = figure.page
    figure.set_slider("ε", 0.42).wait_for_state()
    expect(page).to_have_url(re.compile(re.escape(figure.view["link"])))
    page.evaluate("window.neverReloaded = true")
    workers = set(page.workers)

    page.get_by_role("link", name="watch the rules think").click()
    lab = FigureDriver(page, "lab")
    expect(lab.root.get_by_role("radio", name="Inside")).to_be_checked()
    lab.assert_matches_cpython(view="inside", round=20)
    expect(lab.root.get_by_role("combobox", name="Scenario")).to_be_in_viewport()

    page.go_back()
    expect(figure.root.get_by_role("slider", name="ε")).to_have_value("0.42")
    figure.set_slider("c: optimism", 0.25).assert_matches_cpython(epsilon=0.42, c=0.25)
    assert page.evaluate("window.neverReloaded")
    assert set(page.workers) == workers
