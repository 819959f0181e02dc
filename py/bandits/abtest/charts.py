"""The charts of an analysis."""

from dataclasses import dataclass
from math import isfinite, isnan

import numpy as np

from bandits.abtest.findings import Findings
from bandits.abtest.metric_analysis import MetricAnalysis
from bandits.abtest.wording import build_formatter, format_relative, format_setting, truncate_name
from bandits.policies.series_styles import COLOUR_COUNT
from bandits.views.charts import Axis, Line, LineChart, Mark, Reference, Row, RowChart
from bandits.views.nodes import Node

MAX_CHART_ROWS = 16
_MAX_SCORECARD_ARMS = 4


def get_arm_colour(findings: Findings, arm: int) -> int:
    """The control has the last colour, which is grey."""
    if arm == findings.control:
        return COLOUR_COUNT - 1
    variant_index = arm - 1 if arm > findings.control else arm
    return variant_index % (COLOUR_COUNT - 1)


def _format_confidence(findings: Findings) -> str:
    return format_setting(1 - findings.settings.rule.alpha)


@dataclass(frozen=True)
class _RankedRow:
    gain: float
    row: Row


def build_lift_chart(findings_by_prefix: dict[str, Findings]) -> list[Node]:
    """The primary metric's lifts. Each key is put before the names of its arms."""
    first = next(iter(findings_by_prefix.values()))
    formatter, candidates = build_formatter(first.primary), []
    for prefix, findings in findings_by_prefix.items():
        primary = findings.primary
        for arm in findings.order[1:]:
            lift, low, high = primary.lifts.value[arm], primary.interval.low[arm], primary.interval.high[arm]
            if isnan(low):
                continue
            row = Row(
                prefix + findings.log.names[arm],
                float(formatter.scale * lift),
                text=formatter.format_difference(lift),
                low=float(formatter.scale * low),
                high=float(formatter.scale * high),
                colour=get_arm_colour(findings, arm),
            )
            candidates.append(_RankedRow(round(float(primary.sign * lift), 12), row))
    if not candidates:
        return []
    best = sorted(range(len(candidates)), key=lambda index: -candidates[index].gain)[:MAX_CHART_ROWS]
    controls = {findings.log.names[findings.control] for findings in findings_by_prefix.values()}
    control = truncate_name(*controls) if len(controls) == 1 else "the control"
    title = f"Lift over {control}, with its {_format_confidence(first)} interval"
    if len(best) < len(candidates):
        title += f" (the best {len(best)})"
    axis = Axis("Percentage points" if first.primary.data.is_binary else "Amount a visitor")
    rows = [candidates[index].row for index in sorted(best)]
    return [RowChart(title, axis, rows, references=[Reference(0, "no difference")])]


def build_scorecard_chart(findings: Findings) -> list[Node]:
    """A row for each metric, with its relative lift, its interval and its margin."""
    variants = findings.order[1:]
    charted = sorted(sorted(variants, key=(-findings.chance_best.round(6)).item)[:_MAX_SCORECARD_ARMS])
    rows = [
        _build_scorecard_row(findings, analysis, arm)
        for arm in charted
        for analysis in findings.metrics
        if isfinite(analysis.relative_interval.low[arm])
    ]
    if not rows:
        return []
    control = truncate_name(findings.log.names[findings.control])
    title = f"Relative lift over {control}, with its {_format_confidence(findings)} interval"
    if len(charted) < len(variants):
        title += f" (the best {len(charted)} variants)"
    return [RowChart(title, Axis("Percent"), rows, references=[Reference(0, "no difference")])]


def _build_scorecard_row(findings: Findings, analysis: MetricAnalysis, arm: int) -> Row:
    marks, label, lift = [], analysis.metric.name, float(analysis.relative_lifts[arm])
    if analysis in findings.guardrails:
        marks.append(Mark(-100 * analysis.sign * (analysis.metric.margin or 0), "Guardrail's margin", "tick"))
    elif analysis.min_lift is not None:
        marks.append(Mark(100 * analysis.sign * analysis.min_lift, "Smallest lift worth having", "diamond"))
    if len(findings.order) > 2:
        label = f"{findings.log.names[arm]:.24}: {label}"
    return Row(
        label,
        100 * lift,
        text=format_relative(lift),
        low=100 * float(analysis.relative_interval.low[arm]),
        high=100 * float(analysis.relative_interval.high[arm]),
        marks=marks,
        colour=get_arm_colour(findings, arm),
        emphasis="strong" if analysis is findings.ship_decisions[arm].metric else None,
    )


def build_daily_chart(findings: Findings) -> list[Node]:
    daily = findings.daily
    if daily is None or np.isnan(daily.low[-1]).all():
        return []
    primary = findings.primary
    scale = build_formatter(primary).scale
    lines = [
        Line(
            truncate_name(findings.log.names[arm]),
            daily.times,
            scale * daily.lifts[:, column],
            low=scale * daily.low[:, column],
            high=scale * daily.high[:, column],
            colour=get_arm_colour(findings, arm),
            dash=column,
        )
        for column, arm in enumerate(daily.arms)
    ]
    # The first bands are very wide, so the axis is fitted to the last look.
    final_lifts = scale * np.append(daily.lifts[-1], 0)
    padding = 1.5 * scale * float(np.nanmax(daily.high[-1] - daily.low[-1])) or 1
    subject = (
        "The lift" if len(findings.metrics) == 1 else f"The lift in {truncate_name(primary.metric.name)}"
    )
    unit = ", in points" if primary.data.is_binary else ""
    x_label = "Day" if daily.counts_days else "Visitors so far"
    return [
        LineChart(
            f"{subject} so far{unit}, with the band that allows daily looks",
            Axis(x_label, minimum=float(daily.times[0]), maximum=float(daily.times[-1])),
            Axis(
                minimum=float(np.nanmin(final_lifts)) - padding,
                maximum=float(np.nanmax(final_lifts)) + padding,
            ),
            lines,
            references=[Reference(0, axis="y")],
            height=220,
        )
    ]
