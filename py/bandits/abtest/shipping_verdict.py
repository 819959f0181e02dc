"""Sentences on whether a variant can replace the control."""

from math import isnan

from bandits.abtest.findings import Findings, Ship, ShipDecision, ShipReason
from bandits.abtest.metric_analysis import MetricAnalysis, VsControl
from bandits.abtest.ranking_verdict import describe_few_days, describe_guard, describe_ranking
from bandits.abtest.wording import (
    MAX_LISTED_NAMES,
    describe_relative_lift,
    format_names,
    format_setting,
    format_subject,
    truncate_name,
)

_OPENINGS = {Ship.YES: "Ship {}", Ship.WAIT: "Wait on {}", Ship.NO: "Do not ship {}"}


def describe_control_result(findings: Findings) -> str | None:
    """For one metric: the answer, if the comparison with the control says more than the ranking does."""
    primary, names, decisions = findings.primary, findings.log.names, findings.ship_decisions
    control_name, is_active = (
        truncate_name(names[findings.control]),
        primary.comparison.participation.is_active,
    )
    variants = [arm for arm in decisions if is_active[arm]]
    is_flat = [primary.get_vs_control(arm) is not VsControl.WORSE for arm in variants]
    if any(is_flat) and all(decisions[arm].ship is Ship.NO for arm in variants):
        return _describe_flat_test(findings, variants)

    better = [arm for arm in variants if primary.get_vs_control(arm) is VsControl.BETTER]
    if primary.winner is not None or not better:
        return None
    better_names = [names[arm] for arm in better]
    if len(better) == 1:
        lift = describe_relative_lift(primary, better[0])
        result = f"{format_names(better_names)} beats {control_name}, by {lift}"
        pronoun = "it"
    else:
        result = f"{format_names(better_names)} {'both' if len(better) == 2 else 'all'} beat {control_name}"
        pronoun = "either" if len(better) == 2 else "any of them"
    if waiting := [arm for arm in better if decisions[arm].ship is not Ship.YES]:
        result += f". {_describe_decision(findings, waiting[0])}"
    else:
        result += f", so you may ship {pronoun}."
    return f"{result} Which arm is best is another question. {describe_ranking(findings)}"


def _describe_flat_test(findings: Findings, variants: list[int]) -> str:
    primary, names = findings.primary, findings.log.names
    control_name = truncate_name(names[findings.control])
    best = max(variants, key=lambda arm: primary.sign * primary.means[arm])
    subject = truncate_name(names[best])
    if len(variants) > 1:
        subject = f"the best variant, {subject},"
    action = f"Keep {control_name}." if findings.planned else f"You may stop and keep {control_name}."
    return (
        f"No difference worth having: {subject} differs from {control_name} by "
        f"{describe_relative_lift(primary, best)}, which rules out a gain of "
        f"{format_setting(primary.min_lift or 0)}. {action}"
    )


def describe_scorecard(findings: Findings) -> str:
    """For several metrics: ship, wait or do not ship for each variant, with the metric that decided it."""
    primary, decisions = findings.primary, findings.ship_decisions
    priorities = {ship: index for index, ship in enumerate(_OPENINGS)}
    variants = [arm for arm in decisions if primary.comparison.participation.is_active[arm]]
    variants.sort(
        key=lambda arm: (priorities[decisions[arm].ship], -primary.best_probabilities[arm].round(6))
    )
    sentences = [_describe_decision(findings, arm) for arm in variants[:MAX_LISTED_NAMES]]
    if len(variants) > MAX_LISTED_NAMES:
        sentences.append(f"The scorecard has the other {len(variants) - MAX_LISTED_NAMES:,}.")
    return " ".join(sentences)


def _describe_decision(findings: Findings, arm: int) -> str:
    decision = findings.ship_decisions[arm]
    opening = _OPENINGS[decision.ship].format(truncate_name(findings.log.names[arm]))
    match decision.reason:
        case ShipReason.BROKEN_SPLIT:
            return f"{opening}: the split must be explained first."
        case ShipReason.PERSONALISED:
            return f"{opening}: it is better than the control, but may be worse than the current logger."
        case ShipReason.FEW_DAYS:
            few_days = describe_few_days(decision.metric, arm, findings.control)
            return f"{opening}: {few_days}. So far, {_describe_metric(decision.metric, arm)}."
        case ShipReason.GUARDRAIL:
            return f"{opening}: {_describe_guardrail(findings, decision, arm)}"
        case ShipReason.PRIMARY:
            return f"{opening}: {_describe_primary(findings, decision, arm)}"


def _describe_metric(analysis: MetricAnalysis, arm: int) -> str:
    name = truncate_name(analysis.metric.name)
    if isnan(analysis.lifts.value[arm]):
        return f"{name} cannot be compared with the control's"
    if isnan(analysis.interval.low[arm]):
        return f"{name} has too few outcomes for an interval"
    states = {
        VsControl.BETTER: "is better",
        VsControl.WORSE: "is worse",
        VsControl.EQUIVALENT: "shows no difference worth having",
        VsControl.OPEN: "is undecided",
    }
    return f"{name} {states[analysis.get_vs_control(arm)]}, at {describe_relative_lift(analysis, arm)}"


def _describe_guardrail(findings: Findings, decision: ShipDecision, arm: int) -> str:
    guardrail, margin = decision.metric, decision.metric.metric.margin
    allowance = f"its margin of {format_setting(margin or 0)}"
    state = _describe_metric(guardrail, arm)
    if decision.ship is Ship.NO:
        text = f"the guardrail {state}, which is past {allowance}."
    else:
        text = f"the guardrail {state}, so it is not yet shown to be within {allowance}."
        if not margin:
            name = truncate_name(guardrail.metric.name)
            text += f" To allow a small loss, give it a margin, as in {name}:margin=2%."
    return f"{text} The primary metric {_describe_metric(findings.primary, arm)}."


def _describe_primary(findings: Findings, decision: ShipDecision, arm: int) -> str:
    primary = findings.primary
    text = _describe_metric(primary, arm)
    if decision.ship is Ship.YES and findings.guardrails:
        names = [guardrail.metric.name for guardrail in findings.guardrails]
        return f"{text}, and {format_subject(names, 'is within its margin', 'are within their margins')}."
    if primary.get_vs_control(arm) is not VsControl.OPEN:
        if decision.ship is Ship.WAIT:
            return f"{text}, but {describe_few_days(primary, arm, findings.control)}."
        return f"{text}."
    if decision.ship is Ship.NO:
        return f"{text}, which rules out a gain of {format_setting(primary.min_lift or 0)}."
    guard = primary.find_guard(arm, findings.control)
    return f"{text}. {describe_guard(guard)}" if guard else f"{text}."
