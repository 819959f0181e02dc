"""The figures and "try this" links in the docs, so that a test checks the settings that a reader gets."""

import posixpath
import re
from pathlib import Path
from typing import NamedTuple

from bandits import figures
from bandits.figures import links
from bandits_site.blocks import find_fences, parse_figure_blocks

DOCS_DIRECTORY = Path(__file__).resolve().parents[2] / "docs"
TRY_LINK = re.compile(r"\[([^\[\]]+)\]\(([^()#\s]*)#([\w-]+)\)\{[^'\n]*data-try='([^'\n]*)'")


class TryLink(NamedTuple):
    text: str
    page: str
    figure_id: str
    pairs: str


def read_prose(page):
    """A page's Markdown without its fenced blocks and inline code."""
    lines = (DOCS_DIRECTORY / page).read_text("utf-8").split("\n")
    fenced = {index for fence in find_fences(lines) for index in range(fence.start, fence.end + 1)}
    return re.sub(
        r"`[^`\n]+`", "", "\n".join(line for index, line in enumerate(lines) if index not in fenced)
    )


def find_try_links(page):
    return [
        TryLink(" ".join(text.split()), _resolve(page, target), figure_id, pairs)
        for text, target, figure_id, pairs in TRY_LINK.findall(read_prose(page))
    ]


def _resolve(page, target):
    return posixpath.normpath(posixpath.join(posixpath.dirname(page), target)) if target else page


def list_figures():
    """The page, id and kind of each figure in the lessons and tools."""
    pages = {page.name: page.read_text("utf-8").split("\n") for page in sorted(DOCS_DIRECTORY.glob("*.md"))}
    return [
        (name, b.id, b.kind)
        for name, lines in pages.items()
        for b in parse_figure_blocks(list(find_fences(lines)))
    ]


def load_page_figure(page, figure_id):
    """A new figure and its opening settings: `figure, settings = page_figure("index.md", "simulator")`."""
    lines = (DOCS_DIRECTORY / page).read_text("utf-8").split("\n")
    blocks = {block.id: block for block in parse_figure_blocks(list(find_fences(lines)))}
    assert figure_id in blocks, f"{page} has no figure {figure_id!r}, only {list(blocks)}"
    figure = figures.create_figure(blocks[figure_id].kind)
    return figure, figure.parse_block_settings(blocks[figure_id].settings)


def follow_try_link(link):
    figure, opening = load_page_figure(link.page, link.figure_id)
    return figure, figure.resolve_link(opening, links.TRY_PREFIX + link.pairs)


def load_try_settings(page, text):
    """The figure and the settings that the link with this text gives."""
    (link,) = (link for link in find_try_links(page) if link.text == text)
    return follow_try_link(link)
