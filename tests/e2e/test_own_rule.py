import shlex

import pytest
from playwright.sync_api import expect

from bandits import figures
from bandits.figures.kinds.own_rule.challenges import CHALLENGES
from bandits.figures.kinds.own_rule.examples import EXAMPLES
from bandits_cli import main
from support.figures import FigureDriver

RULE = "import numpy as np\ndef score(mean, pulls, t):\n    return mean + 0.37 / np.sqrt(pulls)\n"
QUICKEST_PROBLEM = CHALLENGES["crowd"].title


class EditorDriver(FigureDriver):
    def __init__(self, page):
        super().__init__(page, "own-rule")
        self.box = self.root.locator(".cm-content")

    @property
    def text(self):
        self.box.wait_for()
        return "\n".join(self.box.locator(".cm-line").all_text_contents())

    def write_code(self, code):
        self.box.fill(code)
        return self

    def run_code(self, code):
        self.write_code(code).click_button("Run")
        return self

    def open_tab(self, tab):
        self.root.get_by_role("radio", name=tab).check()
        return self


@pytest.fixture(scope="module")
def editor(module_page):
    module_page.goto("own-rule/")
    return EditorDriver(module_page)


def test_a_rule_gives_the_same_numbers_here_and_on_the_command_line(editor, tmp_path, monkeypatch, capsys):
    assert editor.text == EXAMPLES["score"].code
    editor.select_option("Race on", "Late feedback").enter_text("Seed", 5).write_code(RULE).box.press(
        "Control+Enter"
    )
    editor.assert_matches_cpython(code=RULE, problem="late", seed=5)
    assert editor.text == RULE

    monkeypatch.chdir(tmp_path)
    with editor.page.expect_download() as download:
        editor.click_button("Save my_rule.py")
    download.value.save_as("my_rule.py")
    (tmp_path / "experiment.toml").write_text(editor.download_file("TOML"))
    command = editor.root.locator(".bf-code pre").text_content()
    assert main([*shlex.split(command)[1:], "--format", "csv"]) == 0
    cli_rows = [line.split(",") for line in capsys.readouterr().out.splitlines()[1:]]
    page_rows = [line.split(",") for line in editor.download_file("CSV").splitlines() if ",5000," in line]
    assert (
        [row[0] for row in cli_rows]
        == [row[0] for row in page_rows]
        == ["my_rule.py", "epsilon-greedy", "ucb1", "thompson"]
    )
    for cli_row, page_row in zip(cli_rows, page_rows, strict=True):
        assert list(map(float, cli_row[1:])) == pytest.approx(list(map(float, page_row[1:])), rel=1e-12)


@pytest.mark.parametrize("name", ["randomised", "memory"])
def test_the_other_examples_run_and_are_judged(editor, name):
    editor.select_option("Race on", QUICKEST_PROBLEM).open_tab(EXAMPLES[name].label).click_button("Run")
    editor.assert_matches_cpython(code=EXAMPLES[name].code, problem="crowd")
    expect(editor.root.locator(".bf-sentence")).to_contain_text("Not yet.")


def test_an_environment_runs_here_as_in_cpython(editor):
    editor.open_tab("An environment").click_button("Run")
    editor.assert_matches_cpython(code=EXAMPLES["environment"].code, problem="environment")
    expect(editor.root.locator(".bf-code pre")).to_contain_text("--arms my_rule.py")


def test_an_error_marks_its_line_and_printed_text_stays_text(editor, axe):
    editor.select_option("Race on", QUICKEST_PROBLEM).run_code(
        "def score(mean, pulls, t):\n    print('<b>', t)\n    return maen\n"
    ).wait_for_state()
    expect(editor.root.get_by_role("alert")).to_contain_text("line 3")
    expect(editor.root.locator(".bf-faulty")).to_have_text("return maen")
    expect(editor.root.get_by_label("What your rule printed")).to_have_text("<b> 61")
    assert axe(editor.page) == []
    editor.write_code(RULE)
    expect(editor.root.locator(".bf-faulty")).to_have_count(0)


def test_start_over_can_be_undone_and_the_keyboard_can_leave(editor):
    editor.open_tab("A score").write_code(RULE).click_button("Start over")
    assert editor.text == EXAMPLES["score"].code
    editor.box.press("Control+z")
    assert editor.text == RULE
    editor.box.press("Escape")
    editor.page.keyboard.press("Tab")
    expect(editor.root.get_by_role("button", name="Run")).to_be_focused()


def test_an_endless_loop_is_stopped_and_the_text_is_kept(editor):
    endless_code = "def score(mean, pulls, t):\n    while True: pass\n"
    editor.select_option("Race on", QUICKEST_PROBLEM).wait_for_state().run_code(endless_code).wait_for_state(
        "running"
    )
    editor.write_code(endless_code + "# typed meanwhile").wait_for_state("error")
    expect(editor.root.get_by_role("alert").last).to_contain_text("endless loop")
    assert editor.text == endless_code + "# typed meanwhile"
    editor.run_code(RULE).assert_matches_cpython(code=RULE)


def test_a_draft_persists_across_a_reload_and_a_visit_to_another_page(editor):
    editor.select_option("Race on", QUICKEST_PROBLEM).open_tab("With memory").run_code(
        RULE + "# run"
    ).wait_for_state()
    editor.page.wait_for_function("link => location.hash.includes(link)", arg=editor.view["link"])
    editor.write_code(RULE + "# newer")
    editor.page.reload()
    expect(editor.root.locator(".bf-sentence")).to_have_text("No rule of yours has finished.")
    assert editor.text == RULE + "# newer"
    expect(editor.root.get_by_role("radio")).to_have_count(len(EXAMPLES))

    editor.page.get_by_role("link", name="command line", exact=True).click()
    expect(editor.root).to_have_count(0)
    editor.page.go_back()
    editor.root.scroll_into_view_if_needed()
    assert editor.text == RULE + "# newer"
    expect(editor.root.locator(".cm-scroller")).to_have_css("display", "flex")  # its styles came back too


def test_code_from_a_link_waits_for_a_click_and_keeps_the_draft(editor, site):
    editor.open_tab("A score").write_code(RULE + "# mine")
    linked_code = "print('it ran')\ndef score(mean, pulls, t):\n    return -mean\n"
    figure = figures.create_figure("own-rule")
    link = figure.encode_link(
        figure.parse_settings({"code": linked_code, "approved": linked_code, "problem": "crowd"})
    )
    editor.page.goto(f"{site.url}own-rule/#own-rule={link}")
    expect(editor.root.get_by_role("alert")).to_contain_text("came from a link")
    assert editor.text == linked_code
    editor.enter_text("Seed", 8).assert_matches_cpython(seed=8, approved="")
    expect(editor.root.get_by_label("What your rule printed")).to_have_count(0)

    editor.click_button("Run")
    expect(editor.root.get_by_label("What your rule printed")).to_contain_text("it ran")
    editor.write_code(linked_code + "# edited")
    editor.page.goto(f"{site.url}own-rule/")
    assert editor.text == linked_code + "# edited"
    assert editor.open_tab("A score").text == RULE + "# mine"


def test_without_codemirror_or_storage_a_plain_box_still_takes_the_rule(page):
    page.add_init_script("Storage.prototype.setItem = () => { throw new DOMException('full'); }")
    with page.expect_request("**/codemirror-*.js"):
        page.context.route("**/codemirror-*.js", lambda route: route.abort())
        page.goto("own-rule/")
    editor = EditorDriver(page)
    editor.root.get_by_role("textbox", name="Your rule").fill(RULE)
    expect(editor.root.get_by_text("not keeping your draft")).to_be_visible()
    assert all("codemirror" in problem for problem in page.problems)
    page.problems.clear()
