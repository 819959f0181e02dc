"""The results of `analyse`: findings, and the forms in which they are reported."""

from dataclasses import dataclass
from typing import Any, cast

from bandits.abtest.findings import AnyFindings, Findings, SegmentFindings
from bandits.abtest.notes import build_notes
from bandits.abtest.report import build_report
from bandits.abtest.rows import build_rows
from bandits.abtest.verdicts import build_verdict
from bandits.experiment import VERSION
from bandits.views import tables
from bandits.views.report import Report


class Reported:
    """What every analysis can be turned into."""

    @property
    def _findings(self) -> AnyFindings:
        return cast(AnyFindings, self)

    def rows(self) -> list[dict[str, Any]]:
        """A row for each metric and arm, the primary metric and the control first. Unknowns are None."""
        return build_rows(self._findings)

    def verdict(self) -> str:
        """The answer in a few sentences, after any warning about the split."""
        return " ".join(build_verdict(self._findings))

    def notes(self) -> list[str]:
        """What was read, and how the arms were compared."""
        return build_notes(self._findings)

    def report(self) -> Report:
        """The answer, its tables and charts, what was read and the method. `print` shows the text."""
        return Report(build_report(self._findings))

    def to_html(self) -> str:
        """The report as one file that loads nothing."""
        return tables.render_page(build_report(self._findings))

    def to_csv(self) -> str:
        rows = self.rows()
        return tables.render_csv(rows[0], (row.values() for row in rows))

    def to_dict(self) -> dict[str, Any]:
        """What was read, the rows, the notes and the verdict, as JSON-ready data."""
        log, arm_values = self._findings.log, self._findings.off_policy
        return {
            "version": VERSION,
            "columns": {role: log.header[index] for role, index in log.columns.items()},
            "results": self.rows(),
            **({"even_split": arm_values.even_split._asdict()} if arm_values else {}),
            "notes": self.notes(),
            "verdict": self.verdict(),
        }

    def __repr__(self) -> str:
        return str(self.report())

    def _repr_html_(self) -> str:
        return tables.render_html(build_report(self._findings))


@dataclass(frozen=True, eq=False, repr=False)
class Analysis(Findings, Reported):
    """What `analyse` found. Its arrays follow `log.names`, and its rows put the control first."""


@dataclass(frozen=True, eq=False, repr=False)
class Segments(SegmentFindings[Analysis], Reported):
    """An `Analysis` for each value of a column. `result["mobile"]` is one of them."""
