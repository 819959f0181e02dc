"""Find the `bandit` and `bandit-numbers` blocks in a page's Markdown."""

import json
import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, count
from textwrap import dedent
from typing import Any

from bandits.figures import DEFAULT_KIND

from .errors import PageError

FIGURE_LANGUAGE, NUMBERS_LANGUAGE = "bandit", "bandit-numbers"
_OPENING_FENCE = re.compile(r"(?P<margin>[ \t>]*)(?P<fence>`{3,}|~{3,})\s*(?P<info>[^`]*)")
_IDENTIFIER = re.compile(r"[A-Za-z][A-Za-z0-9_-]*")


@dataclass(frozen=True)
class Fence:
    """A fenced block. `start` and `end` index its opening and closing lines, from 0."""

    language: str
    text: str
    margin: str
    start: int
    end: int

    def create_error(self, message: str, line: int = 0) -> PageError:
        """An error at a line of the block's text, 1-based, or else at its opening fence."""
        return PageError(message, self.start + 1 + line)

    def find_key_line(self, key: str | None) -> int:
        """The line of the block's text that sets a TOML key or opens its table, or 0."""
        if key:
            pattern = re.compile(rf"""\s*\[*["']?{re.escape(key.split(".")[0])}["']?\s*[=.\]]""")
            for number, line in enumerate(self.text.split("\n"), 1):
                if pattern.match(line):
                    return number
        return 0


@dataclass(frozen=True)
class FigureBlock:
    fence: Fence
    id: str
    kind: str
    settings: dict[str, Any]
    title: str


def find_fences(lines: list[str]) -> Iterator[Fence]:
    """The outermost fenced blocks, so that a block shown as an example inside another stays text."""
    start = 0
    while start < len(lines):
        if opening := _OPENING_FENCE.fullmatch(lines[start]):
            margin, language = opening["margin"], (opening["info"].split() or [""])[0]
            closing = re.compile(rf"[ \t>]*{opening['fence']}+\s*")
            end = next((i for i in range(start + 1, len(lines)) if closing.fullmatch(lines[i])), None)
            if end is not None:
                body = (line[len(margin) :] if ">" in margin else line for line in lines[start + 1 : end])
                yield Fence(language, dedent("\n".join(body)), margin, start, end)
                start = end
            elif language in (FIGURE_LANGUAGE, NUMBERS_LANGUAGE):
                raise PageError(f"This {language} block is never closed.", start + 1)
        start += 1


def parse_figure_blocks(fences: list[Fence]) -> list[FigureBlock]:
    """The page's figures. One without an id is named after its kind: experiment, experiment-2…"""
    blocks: list[FigureBlock] = []
    for fence in (fence for fence in fences if fence.language == FIGURE_LANGUAGE):
        settings = _parse_toml(fence)
        for key in ("figure", "id"):
            if key in settings and not (
                isinstance(settings[key], str) and _IDENTIFIER.fullmatch(settings[key])
            ):
                requirement = "a name in quotes: a letter, then letters, digits, - or _"
                raise fence.create_error(f"{key} must be {requirement}.", fence.find_key_line(key))
        kind, used_ids = settings.pop("figure", DEFAULT_KIND), {block.id for block in blocks}
        default_ids = chain([kind], (f"{kind}-{number}" for number in count(2)))
        name = settings.pop("id", next(name for name in default_ids if name not in used_ids))
        if name in used_ids:
            raise fence.create_error(
                f"Another figure on this page has the id {name!r}.", fence.find_key_line("id")
            )
        if not isinstance(title := settings.pop("title", ""), str):
            raise fence.create_error("title must be text in quotes.", fence.find_key_line("title"))
        blocks.append(FigureBlock(fence, name, kind, settings, title))
    return blocks


def _parse_toml(fence: Fence) -> dict[str, Any]:
    try:
        settings = tomllib.loads(fence.text)
        json.dumps(settings)
    except tomllib.TOMLDecodeError as error:
        cause, _, location = str(error).rpartition(" (at ")
        line = re.match(r"line (\d+)", location)
        last_line = fence.end - fence.start - 1
        raise fence.create_error(
            f"This is not valid TOML: {cause}.", int(line[1]) if line else last_line
        ) from None
    except TypeError:
        raise fence.create_error("No setting takes a date or a time. Put it in quotes.") from None
    return settings
