"""Every exercise links to a figure on its page, and that figure shows the numbers of its answer."""

import re

import pytest

from support.figures import flatten_nodes
from support.lessons import evaluate_page_numbers
from support.pages import DOCS_DIRECTORY, TRY_LINK, TryLink, follow_try_link, read_prose

EXERCISE_PATTERN = re.compile(
    r'^\*\*(\d+)\.\*\*(.*?)\?\?\? success "Answer"\n((?:\n|    .*?\n)+)', re.M | re.S
)
PLACEHOLDER_PATTERN = re.compile(r"\{\{ (\S+) \}\}")
NUMBER_PATTERN = re.compile(r"\d[\d,]*(?:\.\d+)?")
PAGES = [
    path.name for path in sorted(DOCS_DIRECTORY.glob("*.md")) if "## Exercises" in path.read_text("utf-8")
]
EXERCISES = [
    pytest.param(page, question, answer, id=f"{page}-{number}")
    for page in PAGES
    for number, question, answer in EXERCISE_PATTERN.findall(read_prose(page))
]


def list_texts(value):
    """Every text in a node that the page prints."""
    if isinstance(value, list):
        return [text for item in value for text in list_texts(item)]
    if isinstance(value, dict):
        return list_texts([value.get("text"), value.get("rows")])
    return [value] if isinstance(value, str) else []


def list_printed_numbers(link):
    figure, settings = follow_try_link(link)
    nodes = flatten_nodes(figure.build_view(settings, figure.compute_final_result(settings))["nodes"])
    texts = list_texts([node for node in nodes if node["type"] in ("Sentence", "Note", "Table", "RowChart")])
    return [float(number.replace(",", "")) for number in NUMBER_PATTERN.findall(" ".join(texts))]


def test_every_exercise_is_found():
    assert len(EXERCISES) == sum(read_prose(page).count('??? success "Answer"') for page in PAGES) >= 12


@pytest.mark.parametrize(("page", "question", "answer"), EXERCISES)
def test_an_exercises_figure_shows_its_answer(page, question, answer):
    links = [
        TryLink(text, page, figure_id, pairs)
        for text, other_page, figure_id, pairs in TRY_LINK.findall(question)
        if not other_page
    ]
    assert links, "the question needs a data-try link to a figure on its page"
    printed = [number for link in links for number in list_printed_numbers(link)]
    placeholders = PLACEHOLDER_PATTERN.findall(answer)
    assert placeholders
    for placeholder in placeholders:
        text = f"{{{placeholder}}}".format_map(evaluate_page_numbers(page)).rstrip("%").replace(",", "")
        half_last_digit = 0.5 * 10 ** -len(text.partition(".")[2])
        assert pytest.approx(float(text), abs=half_last_digit) in printed, placeholder
