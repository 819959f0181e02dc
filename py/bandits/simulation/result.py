"""The result of an experiment, with its reports and files."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from bandits.core import files
from bandits.simulation import report, serialization
from bandits.simulation.result_data import ResultData
from bandits.simulation.verdicts import format_verdict
from bandits.views.report import Report
from bandits.views.tables import render_csv, render_html, render_text

if TYPE_CHECKING:
    from matplotlib.axes import Axes
else:
    Axes = Any  # Matplotlib is optional


class Result(ResultData):
    """What an experiment gave. `result["ucb1"]` or `result[0]` is one policy's `Outcome`.

    A `round` must be a recorded one, such as one in the experiment's `at`. By default, the last reached.
    """

    def verdict(self, round: int | None = None) -> str:
        """One sentence on who leads. A difference within the noise is never called a win."""
        return format_verdict(self, round)

    def report(self) -> Report:
        """The text of `bandits run`: regret, its growth, changes of lead, stuck runs and the verdict."""
        return Report(report.build_full_report(self))

    def plot(self, axes: Axes | None = None, *, log: bool = False) -> Axes:
        """Draw each policy's regret with its 95% band, and return the axes. Needs the extra `plot`.

        Args:
            axes: Where to draw. By default, in a new pyplot figure.
            log: Make both axes logarithmic, to compare growth.
        """
        from bandits.views.plots import plot_chart

        return plot_chart(report.build_regret_plot(self, log=log), axes)

    def to_csv(self, at: Sequence[int] | None = None) -> str:
        """The rows as CSV."""
        header = self._build_row(self[0], 0).keys()
        return render_csv(header, (row.values() for row in self.rows(at)))

    def to_json(self, *, history: bool = True) -> str:
        """The whole result as JSON. Without `history` it is a short summary, which cannot be loaded."""
        return serialization.serialize_result(self, history=history)

    @staticmethod
    def from_json(text: str) -> Result:
        """The result that `to_json` wrote. An own rule's code in it is never run."""
        data = serialization.deserialize_result(text)
        return Result(data.experiment, data.outcomes)

    def save(self, path: files.FilePath) -> None:
        """Write `to_json` to a file, atomically."""
        files.write_atomically(path, self.to_json())

    @staticmethod
    def load(path: files.FilePath) -> Result:
        """Read a file that `save` wrote."""
        return Result.from_json(files.read_text(path, serialization.MAX_BYTES))

    def __repr__(self) -> str:
        return render_text(report.build_brief_report(self), "\n")

    def _repr_html_(self) -> str:
        return render_html(report.build_brief_report(self))
