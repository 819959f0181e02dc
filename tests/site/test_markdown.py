"""The Markdown extension, on its own."""

import re
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown import markdown

from bandits_site.blocks import find_fences, parse_figure_blocks
from bandits_site.errors import PageError
from bandits_site.extension import BanditsExtension
from bandits_site.paths import PROJECT_DIRECTORY
from bandits_site.renderer import Renderer

SETTINGS = 'arms = [0.6, 0.4]\npolicies = ["greedy"]\nrounds = 50\nruns = 5\n'
FIGURE = f"```bandit\n{SETTINGS}```\n"


def format_numbers_block(code):
    return f"```bandit-numbers\n{code}\n```\n"


@pytest.fixture(scope="module")
def convert():
    renderer = Renderer()
    yield lambda text: markdown(text, extensions=["pymdownx.superfences", BanditsExtension(renderer)])
    renderer.close()


def test_a_block_becomes_a_figure_with_its_numbers_in_the_html(convert):
    html = convert(f"Before\n{FIGURE}After")
    assert re.fullmatch(r"<p>Before</p>\s*<bandit-figure.*</bandit-figure>\s*<p>After</p>", html, re.DOTALL)
    assert 'data-bandit-state="static"' in html
    assert "<table" in html and "<svg" in html


@pytest.mark.parametrize("margin, parent", [("> ", "blockquote"), ("    ", "li")])
def test_a_figure_may_sit_in_a_quote_or_a_list(convert, margin, parent):
    first_line = "> Look" if parent == "blockquote" else "- Look\n"
    html = convert("\n".join([first_line, *(margin + line for line in FIGURE.splitlines())]))
    assert re.search(rf"<{parent}>.*<bandit-figure.*</{parent}>", html, re.DOTALL)


def test_a_block_shown_as_an_example_stays_text(convert):
    assert "<bandit-figure" not in convert(f"````markdown\n{FIGURE}````")


def test_figures_without_an_id_are_named_after_their_kind():
    page = list(find_fences(f'{FIGURE}```bandit\nid = "mine"\n```\n{FIGURE}'.split("\n")))
    assert [block.id for block in parse_figure_blocks(page)] == ["experiment", "mine", "experiment-2"]


def test_numbers_fill_prose_and_formulas_but_not_code(convert):
    code = format_numbers_block(
        "import numpy as np\nprint('noise')\nthird = np.float64(1) / 3"
    ) + format_numbers_block("both = [third, 2 * third]")
    html = convert(
        f"{{{{ third:.2f }}}}, {{{{both[1]:.0%}}}}, `{{{{ third }}}}`, $x={{{{ third:.1f }}}}$\n\n{code}"
    )
    assert html.startswith("<p>0.33, 67%, <code>{{ third }}</code>")
    assert ">x=0.3</annotation>" in html
    assert "numpy" not in html


@pytest.mark.parametrize(
    "template", ["${}$", "$${}$$", "$$\n{}\n$$", r"\({}\)", "\\begin{{align}}\n{}\n\\end{{align}}"]
)
def test_double_braces_in_a_formula_are_tex(convert, template):
    tex = r"\frac{{a}}{{b}} + \sqrt{{ c }} + "
    html = convert(format_numbers_block("a = 7") + "\n" + template.format(tex + "{{ a }}"))
    assert f"{tex}7" in html and "<math" in html


def test_a_heading_does_not_take_a_figures_id():
    with closing(Renderer()) as renderer:
        html = markdown(f"# Experiment\n\n{FIGURE}", extensions=["toc", BanditsExtension(renderer)])
    assert re.findall(r' id="(experiment(?:_\d)?)"', html) == ["experiment_1", "experiment"]
    assert "reserved" not in html


def test_braces_are_left_alone_on_a_page_without_numbers(convert):
    assert convert("{{ name }} costs $5 or $6") == "<p>{{ name }} costs $5 or $6</p>"


def test_formulas_are_typeset_with_a_copy_for_screen_readers(convert):
    html = convert("Inline $a_1 < b_1$.\n\n$$\n\\begin{cases} 1 & t > 0 \\end{cases}\n$$")
    assert html.count("<math") == 2
    assert html.count('class="katex-display"') == 1
    assert "<em>" not in html


@pytest.mark.parametrize(
    "text, line, message",
    [
        ("\n```bandit\nrounds = 5\nruns = = 3\n```", 4, "not valid TOML"),
        ("```bandit\nrounds = 5\narms = [0.5,\n```", 3, "not valid TOML"),
        (f"```bandit\n{SETTINGS}sead = 3\n```", 6, "Did you mean 'seed'"),
        (FIGURE.replace("greedy", "gredy"), 3, "Did you mean 'greedy'"),
        (FIGURE.replace("50", "-1"), 4, "(?i)rounds"),
        ('```bandit\n\nfigure = "experimnt"\n```', 3, "Did you mean 'experiment'"),
        ('```bandit\nid = "a b"\n```', 2, "id must be"),
        ('```bandit\nid = "a"\n```\n```bandit\nid = "a"\n```', 5, "Another figure"),
        ("```bandit\nseed = 2020-01-01\n```", 1, "date"),
        ("Text\n\n```bandit\nrounds = 5", 3, "never closed"),
        (format_numbers_block("a = 1") + format_numbers_block("b = 2\nc = a / 0"), 6, "ZeroDivisionError"),
        (format_numbers_block("a = 1\nb = ("), 3, "SyntaxError"),
        (format_numbers_block("import os\nos._exit(1)"), 1, "Python stopped"),
        (format_numbers_block("regret = 1") + "\n{{ regert }}", 5, "Did you mean 'regret'"),
        (format_numbers_block("name = 'x'") + "{{ name:.1f }}", 4, "Cannot fill in"),
        ("One\n\nTwo $\\nosuchmacro$", 3, "Undefined control sequence"),
    ],
)
def test_an_error_names_its_line(convert, text, line, message):
    with pytest.raises(PageError, match=message) as error_info:
        convert(text)
    assert error_info.value.line == line


@given(
    st.lists(st.sampled_from(["```", "````", "~~~", "```bandit", "> ```bandit", "  ```", "a = 1", "[", ""]))
)
def test_any_page_gives_separate_blocks_or_an_error_inside_it(lines):
    try:
        page = list(find_fences(lines))
        parse_figure_blocks(page)
    except PageError as error:
        assert 1 <= error.line <= len(lines)
    else:
        boundaries = [boundary for fence in page for boundary in (fence.start, fence.end)]
        assert boundaries == sorted(set(boundaries))


def test_the_guides_examples_work_as_shown(convert):
    guide = (PROJECT_DIRECTORY / "docs" / "guide" / "plugin.md").read_text("utf-8").split("\n")
    figure, button, challenge, prose = (
        convert(fence.text) for fence in find_fences(guide) if fence.language == "markdown"
    )
    assert "Thompson" in figure and '<p class="bf-title">Three rules on three arms</p>' in figure
    assert (
        'data-try="rounds = 2000"' in button
        and "Week 3: beat" in challenge
        and "Example rule loses" in challenge
    )
    assert re.fullmatch(r"<p>Greedy gives up \d+ rewards in 500 rounds.</p>", prose)
