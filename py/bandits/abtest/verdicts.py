"""An analysis's answer, in sentences."""

import numpy as np

from bandits.abtest.findings import AnyFindings, Findings, SegmentFindings, Ship
from bandits.abtest.metric_analysis import Decision
from bandits.abtest.notes import describe_progress
from bandits.abtest.ranking_verdict import describe_ranking
from bandits.abtest.shipping_verdict import describe_control_result, describe_scorecard
from bandits.abtest.wording import (
    MAX_LISTED_NAMES,
    build_formatter,
    format_names,
    format_p_clause,
    format_rough_count,
    format_subject,
    truncate_name,
)
from bandits.core.formatting import format_count, format_number, format_percent
from bandits.logs.units import MetricFormatter

_PERSONALISED_REMARK = (
    "The logger chose arms by who the visitor was, or with no randomness, so one arm for everyone may earn "
    "less than it did, and no split is advised. To learn which arm suits which visitor, use bandits learn."
)


def build_verdict(findings: AnyFindings) -> list[str]:
    return [*build_warnings(findings), build_answer(findings), *build_remarks(findings)]


def build_warnings(findings: AnyFindings) -> list[str]:
    """About the split. They come before any result."""
    if isinstance(findings, Findings):
        return _describe_mismatch(findings)
    values = [value for value, analysis in findings.analyses.items() if analysis.mismatch]
    if not values:
        return []
    sentences = [f"In {truncate_name(values[0])}:", *_describe_mismatch(findings[values[0]])]
    if len(values) > 1:
        sentences.append(f"It is also off in {format_names(values[1:])}.")
    return [" ".join(sentences)]


def _describe_mismatch(findings: Findings) -> list[str]:
    if (mismatch := findings.mismatch) is None:
        return []
    errors = np.abs(mismatch.observed - mismatch.intended).round(9)
    arm = max(findings.order, key=errors.item)
    decimals = 1 if errors[arm] > 0.002 else 3
    observed = format_number(100 * mismatch.observed[arm], decimals)
    intended = format_number(100 * mismatch.intended[arm], decimals)
    warning = (
        f"The split is off: {truncate_name(findings.log.names[arm])} has {observed}% of the visitors, "
        f"not {intended}% ({format_p_clause(mismatch.p_value)}). Find out why before you trust this result, "
        "since whatever moved visitors can also move the rates."
    )
    return [warning if mismatch.is_stated else f"{warning} If you meant another split, give it."]


def build_answer(findings: AnyFindings) -> str:
    if not isinstance(findings, Findings):
        return _describe_segments(findings)
    if len(findings.metrics) > 1:
        return describe_scorecard(findings)
    return describe_control_result(findings) or describe_ranking(findings)


def build_remarks(findings: AnyFindings) -> list[str]:
    """What else bears on the decision."""
    remarks = []
    if isinstance(findings, Findings):
        if findings.is_personalised:
            remarks.append(_PERSONALISED_REMARK)
        remarks += _describe_dropped_arms(findings) + _describe_dominant_visitors(findings)
        remarks += _describe_covariates(findings) + _describe_other_interval(findings)
        if progress := describe_progress(findings):
            remarks.append(progress)
    if arm_values := findings.off_policy:
        formatter, even_split = MetricFormatter(findings.log), arm_values.even_split
        remarks.append(
            "By the logged propensities, an even split would have had a mean of "
            f"{formatter.format_mean(even_split.snips)} against the log's "
            f"{formatter.format_mean(findings.log.mean_reward)}. That rests on an effective sample of "
            f"{even_split.effective_sample:,.0f} events."
        )
    return remarks


def _describe_dropped_arms(findings: Findings) -> list[str]:
    names, participation = np.array(findings.log.names, object), findings.primary.comparison.participation
    remarks = []
    is_beaten = np.array([decision is Decision.BEATEN for decision in findings.decisions])
    beaten = names[is_beaten & participation.is_active].tolist()
    # An arm that loses on the primary metric is still needed if those that beat it fail a guardrail.
    if beaten and findings.winner is None and not (findings.guardrails or findings.is_personalised):
        remarks.append(f"{format_subject(beaten)} beaten, and can be dropped.")
    if retired := names[participation.is_retired & ~participation.is_ignored].tolist():
        remarks.append(f"{format_subject(retired)} retired: absent from recent data, so given no traffic.")
    if ignored := names[participation.is_ignored].tolist():
        remarks.append(f"{format_subject(ignored)} too small to compare, so given no traffic.")
    return remarks


def _describe_dominant_visitors(findings: Findings) -> list[str]:
    remarks = []
    for analysis in findings.metrics:
        result, dominant = analysis.against_control, analysis.dominant_rows
        is_decided = (result.is_better | result.is_worse | result.is_equivalent)[findings.order[1:]]
        if dominant is None or is_decided.all():
            continue
        name, count = analysis.metric.name, len(dominant.indices)
        extreme_values = analysis.data.rows.values[dominant.indices]
        largest = build_formatter(analysis).format_mean(
            float(extreme_values[np.abs(extreme_values).argmax()])
        )
        remarks.append(
            f"The result for {truncate_name(name)} rests on a few visitors: "
            f"{format_count(count, 'visitor')}, with values up to {largest}, "
            f"{'holds' if count == 1 else 'hold'} {format_percent(dominant.variance_share)} of its variance. "
            f"Cap it, as in {truncate_name(name)}:cap=99%."
        )
    return remarks


def _describe_covariates(findings: Findings) -> list[str]:
    remarks = []
    for analysis in findings.metrics:
        if (ratio := analysis.covariate_variance_ratio) is None:
            continue
        subject = f"The covariate {truncate_name(analysis.metric.covariate or '')}"
        name = truncate_name(analysis.metric.name)
        if ratio < 1.01:
            remarks.append(f"{subject} explains almost none of {name}, so it saved no visitors.")
        else:
            remarks.append(
                f"{subject} removed {format_percent(1 - 1 / ratio)} of the variance of {name}, "
                f"which saved about {format_rough_count(findings.log.events * (ratio - 1))} visitors."
            )
    return remarks


def _describe_other_interval(findings: Findings) -> list[str]:
    """Where one planned look and the interval for any look disagree."""
    other = findings.other_way
    if len(findings.metrics) > 1 or (findings.winner is None) == (other.winner is None):
        return []
    one_look = findings if findings.planned else other
    if one_look.winner is None:
        return []
    if findings.planned:
        return [
            "If you have looked before, or would have gone on without a winner, this does not hold. "
            "The interval that allows for that names no winner yet."
        ]
    if any(decision.ship is not Ship.WAIT for decision in findings.ship_decisions.values()):
        return []
    lifts = one_look.primary.comparison.compute_lifts(one_look.leader)
    p_clause = format_p_clause(lifts.compute_p_value(one_look.primary.runner_up))
    return [
        f"A textbook calculator would call {truncate_name(one_look.winner)} the winner ({p_clause}). "
        "That is right only if this is the one look that you planned."
    ]


def _describe_segments(findings: SegmentFindings[Findings]) -> str:
    segment_count, column = len(findings.analyses), repr(truncate_name(findings.column))
    has_scorecard = len(findings.log.metrics) > 1
    values_by_arm: dict[str, list[str]] = {}
    for value, analysis in findings.analyses.items():
        if has_scorecard:
            shipped = [arm for arm, decision in analysis.ship_decisions.items() if decision.ship is Ship.YES]
            arms = [analysis.log.names[arm] for arm in shipped]
        else:
            arms = [] if analysis.winner is None else [analysis.winner]
        for arm in arms:
            values_by_arm.setdefault(arm, []).append(value)
    verb = "can ship" if has_scorecard else "wins"
    if everywhere := [arm for arm, values in values_by_arm.items() if len(values) == segment_count]:
        return f"{format_names(everywhere)} {verb} for every value of {column}."

    clauses = [
        f"{truncate_name(arm)} {verb} in {format_names(values)}" for arm, values in values_by_arm.items()
    ]
    if len(clauses) > MAX_LISTED_NAMES:
        clauses[MAX_LISTED_NAMES:] = ["and so on"]
    nothing_decided = "Nothing can ship in any of them." if has_scorecard else "None has a winner yet."
    decided = f"{'; '.join(clauses)}." if clauses else nothing_decided
    if has_scorecard or len(findings.beaten_in) < 2 or segment_count < 2:
        return f"{column} has {format_count(segment_count, 'value')} with arms to compare. {decided}"
    if findings.best_differs:
        return f"The best arm really differs by {column}: each arm is beaten somewhere. {decided}"
    unbeaten = [arm for arm, values in findings.beaten_in.items() if not values]
    return (
        f"Nothing shows that the best arm differs by {column}: {format_subject(unbeaten)} "
        f"beaten in none of its {segment_count:,} values. {decided}"
    )
