"""What was read, and what the replay found."""

import numpy as np

from bandits.figures import (
    Axis,
    Cell,
    Group,
    Line,
    LineChart,
    Node,
    Note,
    Reference,
    Row,
    RowChart,
    Sentence,
    Table,
)
from bandits.logs import Log
from bandits.logs.units import MetricFormatter
from bandits.off_policy.replay import ReplayResult, report
from bandits.policies.series_styles import zip_with_styles

_MAX_UNFOLDED_ARMS = 12


def build_arm_nodes(log: Log) -> list[Node]:
    table = report.build_arm_table(log)
    if len(log.names) > _MAX_UNFOLDED_ARMS:
        return [Group("Each arm's events and rate", [table], folded=True)]
    return [table]


def build_verdict_nodes(result: ReplayResult) -> list[Node]:
    if result.progress < 1:
        return [Sentence("The verdict comes when the replay is complete.")]
    return [
        Sentence(result.verdict()),
        *(Note(text, "info") for text in report.describe_whole_traffic(result)),
    ]


def build_result_nodes(result: ReplayResult) -> list[Node]:
    return [
        _build_lift_chart(result),
        _build_curve_chart(result),
        _build_policy_table(result),
        *(Note(note) for note in result.notes()),
        Note(_describe_method(result.settings.runs)),
    ]


def _build_policy_table(result: ReplayResult) -> Table:
    """Two values share a cell, so that the table fits a phone."""
    formatter = MetricFormatter(result.log)
    rows: list[list[str | Cell]] = [
        [
            Cell(label, **style),
            Cell(formatter.format_estimate(outcome.mean_reward), detail=f"{outcome.matches:,} matches"),
            Cell(
                formatter.format_difference(outcome.lift.mean), detail=formatter.format_interval(outcome.lift)
            ),
        ]
        for outcome, label, style in zip_with_styles(result, result.policies)
    ]
    columns: list[str | Cell] = ["Rule", "Mean reward", Cell("Lift", detail="95% interval")]
    return Table(report.describe_baseline(result), columns, rows)


def _build_curve_chart(result: ReplayResult) -> LineChart:
    log, lines = result.events.log, []
    visible_values = [log.mean_reward]
    for outcome, label, style in zip_with_styles(result, result.policies):
        curve = {**outcome.curve, outcome.matches: outcome.mean_reward}
        means = np.array([point.mean for point in curve.values()])
        margins = np.array([point.margin for point in curve.values()])
        low, high = (means - margins, means + margins) if result.settings.runs > 1 else (None, None)
        lines.append(Line(label, list(curve), means, low=low, high=high, **style))
        # The first tenth of the points is noisy, and would compress the rest of the chart.
        later_means, final_margin = means[len(means) // 10 :], np.nan_to_num(margins[-1])
        visible_values += [later_means.min() - final_margin, later_means.max() + final_margin]
    padding = (max(visible_values) - min(visible_values)) / 10 or 0.01
    minimum = min(visible_values) - padding
    if min(log.extremes) >= 0:
        minimum = max(minimum, 0)
    return LineChart(
        f"Mean reward so far ({'lower' if log.lower_is_better else 'higher'} is better)",
        Axis("Matched events", minimum=0, maximum=result.matches),
        Axis(minimum=minimum, maximum=max(visible_values) + padding, percent=log.is_binary),
        [*lines, Line("The log", [0, result.matches], [log.mean_reward] * 2, style="guide")],
    )


def _build_lift_chart(result: ReplayResult) -> RowChart:
    formatter, rows = MetricFormatter(result.log), []
    for outcome, label, style in zip_with_styles(result, result.policies):
        lift, scale = outcome.lift, formatter.scale
        low, high = (scale * lift.low, scale * lift.high) if lift.runs > 1 else (None, None)
        text = formatter.format_difference(lift.mean)
        rows.append(Row(label, scale * lift.mean, text=text, low=low, high=high, colour=style["colour"]))
    axis = Axis("Percentage points" if result.log.is_binary else "Reward an event")
    return RowChart("Lift over the log's own allocation", axis, rows, references=[Reference(0, "no gain")])


def _describe_method(run_count: int) -> str:
    if run_count == 1:
        return "Each line is one replay on a shuffle of the log, so it has no error band."
    return (
        f"Each line is the mean of {run_count:,} replays, each on another shuffle of the log, so trends "
        "over time are averaged out. Bands, bars and ± show 95% intervals, which count the log's own "
        "noise."
    )
