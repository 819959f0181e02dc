"""The small print of an analysis: what was read, and how the arms were compared."""

import numpy as np

from bandits.abtest.findings import AnyFindings, Findings
from bandits.abtest.wording import build_formatter, format_names, format_setting, truncate_name
from bandits.core.formatting import format_count, format_percent

_MIN_NOTED_DAY_SCORE = 2.0


def build_notes(findings: AnyFindings) -> list[str]:
    log = findings.log
    notes = [log.summary(), *log.notes]
    if isinstance(findings, Findings):
        notes += build_comparison_notes(findings)
    else:
        notes.append("Every interval is widened for the number of values.")
        if findings.left_out:
            notes.append(f"Left out, with only one arm: {format_names(findings.left_out)}.")
    if lower := [
        metric_data.metric.name for metric_data in log.metrics if metric_data.metric.lower_is_better
    ]:
        notes.append(
            "Lower is better." if len(log.metrics) == 1 else f"Lower is better for {format_names(lower)}."
        )
    return list(dict.fromkeys(notes))  # The log's own notes may state the direction too.


def build_comparison_notes(findings: Findings) -> list[str]:
    notes, log, primary = [], findings.log, findings.primary
    if (period_count := len(primary.comparison.cells.counts)) > 1:
        notes.append(
            f"The split changed, so the arms are compared within {period_count:,} periods. "
            "The means are adjusted for that, and differ from the raw ones."
        )
    elif not primary.comparison.has_constant_split:
        notes.append("The propensities vary, so each event is weighted by one over its own.")
    if disconnected := [log.names[arm] for arm in np.flatnonzero(np.isnan(primary.lifts.value)).tolist()]:
        notes.append(f"No period compares {format_names(disconnected)} with the control.")
    for analysis in findings.metrics:
        name, data = truncate_name(analysis.metric.name), analysis.data
        if data.cap is not None and np.isfinite(data.cap):
            notes.append(
                f"{name} is capped at {build_formatter(analysis).format_mean(data.cap)} in every arm, "
                f"which changes {format_count(data.capped_count, 'visitor')}."
            )
        if not findings.planned and (analysis.lifts.days.score > _MIN_NOTED_DAY_SCORE).any():
            notes.append(
                f"The lift in {name} varies from day to day by more than chance, which widens its interval."
            )
    return notes


def describe_progress(findings: Findings) -> str | None:
    """How far the test is towards its horizon, if it has one."""
    horizon, progress, visitors = findings.settings.rule.horizon, findings.progress, findings.log.events
    if horizon is None or progress is None:
        return None
    if progress < 1:
        percentage = format_percent(min(progress, 0.99))
        return f"The test has {visitors:,} of its {horizon:,} planned visitors ({percentage})."
    return (
        f"The test has reached its horizon, with {visitors:,} of {horizon:,} planned visitors. "
        "Later looks are still valid, but need a larger lead for their size."
    )


def describe_method(findings: Findings) -> str:
    rule = findings.settings.rule
    intervals = "confidence sequences (Robbins's normal mixture), which hold however often you look"
    if rule.planned:
        intervals = "the textbook's, and hold for one planned look only"
    elif rule.horizon is not None:
        intervals = "narrowest at the planned horizon, and hold however often you look"
    method = (
        "Method: a lift is an arm's mean less the control's, within periods if the split changed. "
        f"Intervals are {intervals}. Decisions allow for skewed amounts and for a lift that varies by day. "
        f"A winner beats every other arm, with the {format_setting(rule.alpha)} chance of error shared among "
        "the comparisons. "
    )
    if findings.guardrails:
        method += "A variant ships if the primary metric is better and every guardrail is within its margin. "
    return (
        f"{method}Chances of being best start from flat priors. "
        "Tomorrow's split gives each arm a floor, and the rest by those chances."
    )
