"""The result of `learn_policy`."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from bandits.agent import Agent
from bandits.agent.pretrained import build_linear_agent
from bandits.core.errors import InputError
from bandits.core.files import FilePath
from bandits.logs import read_features
from bandits.logs.encoding import build_features, parse_feature_row
from bandits.off_policy.learning import report
from bandits.off_policy.learning.findings import Findings
from bandits.views.report import Report
from bandits.views.tables import render_csv, render_html


@dataclass(frozen=True, eq=False, repr=False)
class LearnedPolicy(Findings):
    """A rule that picks an arm from a visitor's features, and what it gains over the best single arm."""

    def predict(self, visitors: Any) -> Any:
        """The arm for each visitor.

        Args:
            visitors: A data frame, a mapping from features to columns, or a list of mappings, which give a
                list of arms; or one visitor's mapping, which gives one arm. Other columns are ignored.
        """
        names = self.rule.encoder.names
        if isinstance(visitors, Mapping):
            columns = {name: visitors[name] for name in names if name in visitors}
            shapes = {np.shape(column) for column in columns.values()}
            if shapes <= {()}:
                return self.predict([columns])[0]
            if len(shapes) > 1:
                raise InputError(f"The columns of visitors must have one length; got {shapes}.", "visitors")
            rows = zip(*columns.values(), strict=True)
            return self.predict([dict(zip(columns, row, strict=True)) for row in rows])
        if isinstance(visitors, list | tuple) and all(isinstance(row, Mapping) for row in visitors):
            parsed_rows = [
                parse_feature_row({name: row[name] for name in names if name in row}, names)
                for row in visitors
            ]
            features = build_features(parsed_rows, names)
        else:
            features = read_features(visitors, names)
        return [self.log.names[index] for index in self.rule.select_arms(features).tolist()]

    def to_agent(
        self,
        *,
        store: FilePath | None = None,
        reward_window: float | None = None,
        min_probability: float | None = None,
        seed: int = 0,
    ) -> Agent:
        """A `linear-thompson` agent that starts from this fit, with its costs, and goes on learning.

        Its `choose` takes the features by name. The arguments are those of `Agent`; `store` must be new.
        """
        settings = {"reward_window": reward_window, "min_probability": min_probability, "seed": seed}
        return build_linear_agent(self.log, self.rule, store, settings)

    def verdict(self) -> str:
        """Whether personalising pays, in a sentence or two."""
        return report.format_verdict(self)

    def report(self) -> Report:
        """The verdict, who gets which arm, and the method."""
        return Report(report.build_report(self))

    def rows(self) -> list[dict[str, Any]]:
        """A row for each of `groups`."""
        return [asdict(group) for group in self.groups]

    def to_dict(self) -> dict[str, Any]:
        gain = self.gain
        return {
            "verdict": self.verdict(),
            "pays": self.pays,
            "gain": {"mean": gain.mean, "se": gain.se, "low": gain.low, "high": gain.high},
            "best_arm": self.best_arm,
            "single_arm_value": self.single_arm_value,
            "policy_value": self.policy_value,
            "features": list(self.rule.encoder.names),
            "groups": self.rows(),
            "notes": list(self.notes),
        }

    def to_csv(self) -> str:
        rows = self.rows()
        return render_csv(rows[0], (row.values() for row in rows))

    def _repr_html_(self) -> str:
        return render_html(self.report().parts)

    def __repr__(self) -> str:
        return f"<LearnedPolicy: {self.verdict()}>"
