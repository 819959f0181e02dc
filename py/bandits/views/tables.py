"""Tables as text, HTML or CSV. Each renderer escapes users' text."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from html import escape
from itertools import chain

from bandits.core.formatting import escape_unprintable
from bandits.views.blocks import Cell, Columns, Group, Heading, Note, Sentence, Table
from bandits.views.charts import LineChart, RowChart
from bandits.views.nodes import Node
from bandits.views.svg import render_svg

_FORMULA_STARTS = tuple("=+-@")


type ReportParts = Sequence[Node | str]
"""Sentences, tables and charts, in reading order. Plain text leaves the charts out."""


def _flatten_report(report: ReportParts) -> Iterator[Node | str]:
    for part in report:
        if isinstance(part, Group):
            yield from _flatten_report([Heading(part.title), *part.children])
        else:
            yield from _flatten_report(part.children) if isinstance(part, Columns) else [part]


def extract_text_and_tables(report: ReportParts) -> list[str | Table]:
    parts: list[str | Table] = []
    for part in _flatten_report(report):
        if isinstance(part, Heading | Sentence | Note):
            parts.append(part.text)
        elif isinstance(part, str | Table):
            parts.append(part)
    return parts


def extract_text_rows(table: Table) -> list[list[str]]:
    """The header and the rows, with control characters escaped."""

    def get_text(cell: Cell | str) -> str:
        return cell if isinstance(cell, str) else " ".join(filter(None, [cell.text, cell.detail]))

    return [[escape_unprintable(get_text(cell)) for cell in row] for row in (table.columns, *table.rows)]


def _render_table_text(table: Table) -> str:
    header, *rows = extract_text_rows(table)
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]

    def render_row(cells: Sequence[str]) -> str:
        return "  ".join(
            cell.ljust(width) if index in (0, *table.prose) else cell.rjust(width)
            for index, (cell, width) in enumerate(zip(cells, widths, strict=True))
        ).rstrip()

    return "\n".join(
        [
            escape_unprintable(table.caption),
            *map(render_row, [header, ["─" * width for width in widths], *rows]),
        ]
    )


def render_text(report: ReportParts, separator: str = "\n\n") -> str:
    parts = extract_text_and_tables(report)
    return separator.join(
        escape_unprintable(part) if isinstance(part, str) else _render_table_text(part) for part in parts
    )


def _render_table_html(table: Table) -> str:
    def render_row(tag: str, cells: Sequence[str]) -> str:
        elements = []
        for index, cell in enumerate(cells):
            alignment = "left" if index in (0, *table.prose) else "right"
            elements.append(f'<{tag} style="text-align: {alignment}">{escape(cell)}</{tag}>')
        return f"<tr>{''.join(elements)}</tr>"

    header, *rows = extract_text_rows(table)
    caption = f"<caption>{escape(escape_unprintable(table.caption))}</caption>"
    body = "".join(render_row("td", row) for row in rows)
    return f"<table>{caption}<thead>{render_row('th', header)}</thead><tbody>{body}</tbody></table>"


def _escape_csv_cell(cell: object) -> object:
    if not isinstance(cell, str):
        return cell
    if cell.startswith(_FORMULA_STARTS):
        return "'" + escape_unprintable(cell)
    return escape_unprintable(cell)


def render_csv(header: Iterable[str], rows: Iterable[Iterable[object]]) -> str:
    """Escapes control characters, and text that a spreadsheet would evaluate as a formula."""
    output = io.StringIO()
    writer = csv.writer(output, lineterminator="\n")
    writer.writerows(map(_escape_csv_cell, row) for row in chain([header], rows))
    return output.getvalue()


def _render_node_html(part: Node | str) -> str:
    if isinstance(part, Table):
        return _render_table_html(part)
    if isinstance(part, LineChart | RowChart):
        return render_svg(part)
    text = escape(escape_unprintable(part if isinstance(part, str) else getattr(part, "text", "")))
    if isinstance(part, Heading):
        return f"<h2>{text}</h2>"
    is_emphasised = isinstance(part, Sentence) or (isinstance(part, Note) and part.tone == "warning")
    return f"<p><strong>{text}</strong></p>" if is_emphasised else f"<p>{text}</p>"


def render_html(report: ReportParts) -> str:
    return "".join(map(_render_node_html, _flatten_report(report)))


_STYLE = """
:root { color-scheme: light dark; font: 16px/1.5 system-ui, sans-serif }
body { max-width: 46rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: break-word }
table { display: block; margin: 1.5rem 0; border-collapse: collapse; overflow-x: auto }
h1 { font-size: 1.5rem }
h2 { font-size: 1.15rem }
caption { font-weight: 600; text-align: left }
th, td { padding: 0.3rem 1rem 0.3rem 0; border-bottom: 1px solid #8884; font-variant-numeric: tabular-nums }
"""


def render_page(report: ReportParts) -> str:
    """Return a self-contained HTML document."""
    title = "A report from Exploration vs Exploitation"
    return (
        '<!doctype html>\n<html lang="en"><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{title}</title><style>{_STYLE}</style>\n"
        f"<main><h1>{title}</h1>{render_html(report)}</main>\n</html>\n"
    )
