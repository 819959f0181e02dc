"""The result of a replay, with its reports and exports."""

from typing import Any

from bandits.experiment import VERSION
from bandits.off_policy.replay.outcomes import ReplayData
from bandits.off_policy.replay.report import build_notes, build_report_parts, describe_verdict
from bandits.views.report import Report
from bandits.views.tables import render_csv


class ReplayResult(ReplayData):
    """What a replay gave. `result["thompson"]` or `result[0]` is one policy's `ReplayOutcome`."""

    def verdict(self) -> str:
        """Whether a policy would have beaten the log's own allocation, or that the log cannot tell."""
        return describe_verdict(self)

    def notes(self) -> list[str]:
        """How many events were usable and why, and what else bears on the numbers."""
        return build_notes(self)

    def report(self) -> Report:
        """The verdict, the numbers and what was read, as tables and sentences. `print(result)` shows them."""
        return Report(build_report_parts(self))

    def __repr__(self) -> str:
        return str(self.report())

    def _repr_html_(self) -> str:
        return self.report()._repr_html_()

    def rows(self) -> list[dict[str, Any]]:
        """A row for each policy. A 95% interval is a value ± 1.96 of its `se`."""
        return [
            {
                "policy": outcome.name,
                "events": self.log.events,
                "matches": outcome.matches,
                **outcome.mean_reward.named("mean_reward"),
                **outcome.lift.named("lift"),
                "log_mean_reward": self.events.log.mean_reward,
            }
            for outcome in self
        ]

    def to_csv(self) -> str:
        """The rows as CSV, followed by each arm's share of the matches."""
        rows = self.rows()
        header = [*rows[0], *(f"share_{name}" for name in self.log.names)]
        body = [[*row.values(), *outcome.shares.tolist()] for row, outcome in zip(rows, self, strict=True)]
        return render_csv(header, body)

    def to_dict(self) -> dict[str, Any]:
        """The settings, what was read, the rows and the verdict, as JSON-ready data."""
        settings, gain = self.settings, self.whole_traffic
        return {
            "version": VERSION,
            "settings": {
                "policies": [outcome.name for outcome in self],
                "runs": settings.runs,
                "seed": settings.seed,
                "ties": settings.ties,
                "delay": str(settings.delay),
            },
            "columns": {role: self.log.header[index] for role, index in self.log.columns.items()},
            "arms": self.log.rows(),
            "results": [
                row | {"shares": outcome.shares.tolist()}
                for row, outcome in zip(self.rows(), self, strict=True)
            ],
            "whole_traffic_simulated": None if gain is None else gain._asdict(),
            "notes": [*self.log.notes, *self.notes()],
            "verdict": self.verdict(),
        }
