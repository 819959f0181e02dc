"""The Python-Markdown extension for figures, computed numbers and formulas. It does not depend on MkDocs."""

from dataclasses import dataclass, field
from html import unescape
from itertools import groupby
from xml.etree.ElementTree import Element, SubElement

from markdown import Extension, Markdown
from markdown.preprocessors import Preprocessor
from markdown.treeprocessors import Treeprocessor
from pymdownx.arithmatex import ArithmatexExtension  # type: ignore[import-untyped]

from .blocks import NUMBERS_LANGUAGE, Fence, find_fences, parse_figure_blocks
from .errors import BuildError, PageError
from .prose import fill_placeholders
from .renderer import Renderer

# Axis labels and TeX would only clutter search results.
_SEARCH_EXCLUDE = "data-search-exclude"
_MARKER = "\ufdd0"  # a Unicode noncharacter
_RESERVED_ID_TAG = "bandit-reserved-id"


@dataclass
class _Page:
    """What the processors share while one page is converted."""

    source: str = ""
    html_by_figure_id: dict[str, str] = field(default_factory=dict)


class BanditsExtension(Extension):
    def __init__(self, renderer: Renderer, math: bool = True) -> None:
        super().__init__()
        self.renderer = renderer
        self.math = math

    def extendMarkdown(self, md: Markdown) -> None:
        md.block_level_elements.append("bandit-figure")
        md.registerExtensions(["attr_list"], {})  # for `data-try`
        page = _Page()
        # Superfences may take the fences just before whitespace is normalised (30), which would strip the
        # stash's placeholders. So the blocks are rendered before both, and stashed afterwards.
        md.preprocessors.register(_BlockRenderer(md, page, self.renderer), "bandit-blocks", 31.5)
        md.preprocessors.register(_FigureStasher(md, page), "bandit-figures", 28)
        # Around the table of contents (5), which gives each heading an id that the tree does not have yet.
        md.treeprocessors.register(_IdReserver(md, page), "bandit-reserve-ids", 5.5)
        md.treeprocessors.register(_ReservationRemover(md), "bandit-remove-reservations", 4.5)
        if self.math:
            arithmatex = ArithmatexExtension(generic=True, tex_inline_wrap=["", ""], tex_block_wrap=["", ""])
            md.registerExtensions([arithmatex], {})
            # After inline patterns (20), which find the formulas.
            md.treeprocessors.register(_FormulaRenderer(md, page, self.renderer), "bandit-formulas", 15)


class _BlockRenderer(Preprocessor):
    def __init__(self, md: Markdown, page: _Page, renderer: Renderer) -> None:
        super().__init__(md)
        self.page = page
        self.renderer = renderer

    def run(self, lines: list[str]) -> list[str]:
        self.page.source, self.page.html_by_figure_id = "\n".join(lines), {}
        fences = list(find_fences([line.rstrip("\r").expandtabs(4) for line in lines]))
        scripts = [fence for fence in fences if fence.language == NUMBERS_LANGUAGE]
        replacements = dict.fromkeys(scripts, "")
        variables = self.renderer.compute_variables(scripts) if scripts else None
        for block in parse_figure_blocks(fences):
            html = self.renderer.render_figure(block)
            html = html.replace("<bandit-figure", f"<bandit-figure {_SEARCH_EXCLUDE}", 1)
            self.page.html_by_figure_id[block.id] = html
            replacements[block.fence] = f"{_MARKER}{block.id}"

        fence_by_line: dict[int, Fence] = {
            index: fence for fence in fences for index in range(fence.start, fence.end + 1)
        }
        output: list[str] = []
        for fence, group in groupby(range(len(lines)), fence_by_line.get):
            indices = list(group)
            section = [lines[index] for index in indices]
            if fence is not None and fence in replacements:
                blank_line = fence.margin.rstrip()
                section = [blank_line, (fence.margin + replacements[fence]).rstrip(), blank_line]
            elif fence is None and variables is not None:
                section = fill_placeholders("\n".join(section), variables, indices[0] + 1).split("\n")
            output += section
        return output


class _FigureStasher(Preprocessor):
    def __init__(self, md: Markdown, page: _Page) -> None:
        super().__init__(md)
        self.page = page

    def run(self, lines: list[str]) -> list[str]:
        return [self._replace_marker(line) for line in lines]

    def _replace_marker(self, line: str) -> str:
        margin, marker, figure_id = line.partition(_MARKER)
        return margin + self.md.htmlStash.store(self.page.html_by_figure_id[figure_id]) if marker else line


class _IdReserver(Treeprocessor):
    """Figures are stashed outside the tree, so a heading could otherwise get a figure's id."""

    def __init__(self, md: Markdown, page: _Page) -> None:
        super().__init__(md)
        self.page = page

    def run(self, root: Element) -> None:
        for figure_id in self.page.html_by_figure_id:
            SubElement(root, _RESERVED_ID_TAG, id=figure_id)


class _ReservationRemover(Treeprocessor):
    def run(self, root: Element) -> None:
        for element in root.findall(_RESERVED_ID_TAG):
            root.remove(element)


class _FormulaRenderer(Treeprocessor):
    def __init__(self, md: Markdown, page: _Page, renderer: Renderer) -> None:
        super().__init__(md)
        self.page = page
        self.renderer = renderer

    def run(self, root: Element) -> None:
        for element in root.iterfind(".//*[@class='arithmatex']"):
            tex, is_display = unescape(element.text or "").strip(), element.tag == "div"
            try:
                html = self.renderer.render_formula(tex, is_display)
            except BuildError as error:
                preceding_text, is_found, _ = self.page.source.partition(tex.split("\n")[0])
                raise PageError(str(error), preceding_text.count("\n") + 1 if is_found else 1) from None
            element.text = self.md.htmlStash.store(html)
            if is_display:
                # A wide formula scrolls horizontally, which a keyboard can do only if it is focusable.
                element.attrib = {"class": "bandit-formula", "tabindex": "0", _SEARCH_EXCLUDE: "true"}
            else:
                # Search ends an exclusion at the first closing tag of the same name, so this is no <span>.
                element.tag, element.attrib = "bandit-math", {_SEARCH_EXCLUDE: "true"}
