"""The type that `report()` returns for every kind of result."""

from typing import Self

from bandits.views.nodes import Node
from bandits.views.tables import ReportParts, render_html, render_page, render_text


class Report(str):
    """A result in words and tables. It is a string of plain text, and Jupyter shows it with its charts.

    >>> report = Report(["A < B."])
    >>> print(report)
    A < B.
    >>> "<p>A &lt; B.</p>" in report.to_html()
    True

    Attributes:
        parts: The sentences, tables and charts, in reading order.
    """

    parts: tuple[Node | str, ...]

    def __new__(cls, parts: ReportParts) -> Self:
        report = super().__new__(cls, render_text(parts))
        report.parts = tuple(parts)
        return report

    def __reduce__(self) -> tuple[type[Self], tuple[ReportParts]]:
        return type(self), (self.parts,)

    def to_html(self) -> str:
        """The report as one HTML document that loads nothing."""
        return render_page(self.parts)

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        return render_html(self.parts)
