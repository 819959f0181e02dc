"""A sweep as a chart and as tables."""

from dataclasses import replace

import numpy as np

from bandits.core.formatting import MISSING, format_count, format_estimate
from bandits.policies.series_styles import COLOUR_COUNT, DASH_COUNT, assign_styles
from bandits.simulation.measures import REGRET
from bandits.simulation.report import format_caption, format_plot_title
from bandits.simulation.sweep_data import SweepAxis, SweepData, SweepPoint
from bandits.simulation.sweep_verdicts import (
    build_policy_labels,
    format_settings,
    format_verdict,
)
from bandits.stats.estimates import estimate_mean, estimate_means
from bandits.views.blocks import Cell, Table
from bandits.views.charts import Axis, Line, LineChart, Reference, Tick
from bandits.views.tables import ReportParts

_MIN_LOG_AXIS_RATIO = 20  # of the largest value to the smallest
_MIN_TICK_COUNT = 4


def build_full_report(sweep: SweepData) -> ReportParts:
    rows = []
    for point in sweep.completed_points:
        estimates = [format_estimate(estimate_mean(sample)) for sample in point.samples[sweep.measure.key]]
        rows.append([*sweep.format_values(point), *estimates])
    interval_note = " (± a 95% interval)" if sweep.experiment.runs > 1 else ""
    columns = [*(axis.key for axis in sweep.axes), *build_policy_labels(sweep)]
    table = Table(f"Final {sweep.measure.noun}{interval_note}", columns, rows)
    return [f"From {format_caption(sweep.experiment)}.", build_chart(sweep), table, format_verdict(sweep)]


def build_table(sweep: SweepData) -> Table:
    """Tabulate a sweep of one setting for the page: a row for each policy and a column for each value."""
    (axis,) = sweep.axes
    styles = assign_styles(sweep.experiment.policies)
    rows = []
    for index, (label, style) in enumerate(zip(build_policy_labels(sweep), styles, strict=True)):
        cells = [Cell(label, **style)]
        for point in sweep.points:
            if not point.samples:
                cells.append(Cell(MISSING))
            elif point is sweep.points[0] or _affects_policy(axis, index):
                estimate = estimate_mean(point.samples[sweep.measure.key][index])
                mean, _, margin = format_estimate(estimate).partition(" ")
                cells.append(Cell(mean, detail=margin or None))
            else:
                cells.append(Cell("same"))
        rows.append(cells)
    return Table(
        f"Final {sweep.measure.noun} at each value", ["Rule", *map(axis.format_value, axis.values)], rows
    )


def build_chart(sweep: SweepData) -> LineChart:
    """Chart the measure against the first setting. A second setting gives a line for each of its values."""
    experiment, measure, axis = sweep.experiment, sweep.measure, sweep.axes[0]
    references = []
    if axis.current is not None and axis.values[0] <= axis.current <= axis.values[-1]:
        references.append(Reference(axis.current, "as set"))
    if any(sweep_axis.key == "rounds" for sweep_axis in sweep.axes):
        title = f"{measure.noun} at the end"
    else:
        title = f"{measure.noun} after {format_count(experiment.rounds, 'round')}"
    if measure.better:
        title += f" ({measure.better} is better)"
    starts_at_zero = measure.is_fraction or (measure is REGRET and not experiment.arms.adversary)
    return LineChart(
        title[0].upper() + title[1:],
        _build_x_axis(axis),
        Axis(minimum=0 if starts_at_zero else None, percent=measure.is_fraction),
        _build_lines(sweep) if sweep.completed_points else [],
        references=references,
        height=300,
    )


def build_plot(sweep: SweepData, *, log: bool = False) -> LineChart:
    """Adapt `build_chart` for `plot_chart`, which has room for a caption and a label on the y axis."""
    chart = build_chart(sweep)
    y_axis = replace(chart.y, label=chart.title)
    if log and any(np.max(line.y) > 0 for line in chart.lines):
        y_axis = replace(y_axis, minimum=None, log=True)
    x_axis = Axis(chart.x.label, log=chart.x.log or (log and sweep.axes[0].values[0] > 0))
    return replace(chart, title=format_plot_title(sweep.experiment), x=x_axis, y=y_axis)


def _affects_policy(axis: SweepAxis, policy_index: int) -> bool:
    return axis.policy_index in (None, policy_index)


def _build_x_axis(axis: SweepAxis) -> Axis:
    lowest, highest = axis.values[0], axis.values[-1]
    if lowest == highest:
        return Axis(axis.label)
    if lowest <= 0 or highest < _MIN_LOG_AXIS_RATIO * lowest:
        return Axis(axis.label, minimum=lowest, maximum=highest)
    # On a logarithmic axis, values with the one digit 1, 2 or 5 are far enough apart to label.
    ticks = [Tick(value, axis.format_value(value)) for value in axis.values if _is_round_value(value)]
    return Axis(
        axis.label,
        minimum=lowest,
        maximum=highest,
        log=True,
        ticks=ticks if len(ticks) >= _MIN_TICK_COUNT else None,
    )


def _is_round_value(value: float) -> bool:
    return float(f"{value:e}".partition("e")[0]) in (1, 2, 5)


def _build_lines(sweep: SweepData) -> list[Line]:
    labels, points = build_policy_labels(sweep), sweep.completed_points
    if len(sweep.axes) == 1:
        return [
            replace(_build_line(sweep, index, labels[index], points), **style)
            for index, style in enumerate(assign_styles(sweep.experiment.policies))
        ]
    second_axis = sweep.axes[1]
    lines = []
    for index, label in enumerate(labels):
        is_affected = _affects_policy(second_axis, index)
        for value in second_axis.values if is_affected else second_axis.values[:1]:
            if line_points := [point for point in points if point.values[1] == value]:
                suffix = f", {format_settings(sweep, line_points[0], [1])}" if is_affected else ""
                lines.append(_build_line(sweep, index, label + suffix, line_points))
    # Consecutive lines differ in colour and dash, and a pair repeats only when all have been used.
    for position, line in enumerate(lines):
        cycle, line.colour = divmod(position, COLOUR_COUNT)
        line.dash = (position + cycle) % DASH_COUNT
    return lines


def _build_line(sweep: SweepData, policy_index: int, label: str, points: list[SweepPoint]) -> Line:
    estimate = estimate_means(np.array([point.samples[sweep.measure.key][policy_index] for point in points]))
    has_band = sweep.experiment.runs > 1
    return Line(
        label,
        [point.values[0] for point in points],
        estimate.mean,
        low=estimate.low if has_band else None,
        high=estimate.high if has_band else None,
        style="line-points" if _affects_policy(sweep.axes[0], policy_index) else "line",
    )
