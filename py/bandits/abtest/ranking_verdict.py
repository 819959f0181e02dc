"""Sentences on whether one arm beats all the others, and on what it would take to know."""

from math import ceil, isfinite, isnan

from bandits.abtest.findings import Findings, Ship, ShipReason
from bandits.abtest.metric_analysis import Guard, MetricAnalysis
from bandits.abtest.projection import MAX_GROWTH_FACTOR, compute_daily_visitors
from bandits.abtest.wording import (
    build_formatter,
    format_p_clause,
    format_relative_range,
    format_rough_count,
    truncate_name,
)
from bandits.core.formatting import format_count
from bandits.stats.day_variation import MIN_DAY_COUNT
from bandits.stats.distributions import compute_critical_value
from bandits.stats.intervals import compute_relative_interval, is_too_early
from bandits.stats.power import compute_sample_size
from bandits.stats.stopping import MIN_OUTCOME_COUNT

_GUARD_REASONS = {
    Guard.SKEW: "the values are so skewed that a few more large ones could reverse it",
    Guard.DAY_VARIATION: "the lift varies from day to day by more than chance, so it needs more days",
    Guard.FEW_DAYS: f"a lift can vary by day, and under {MIN_DAY_COUNT} days cannot show by how much",
    Guard.DOMINANT_VISITORS: "it does not hold without a few visitors with extreme values",
}


def describe_guard(guard: Guard) -> str:
    return f"That is not called, because {_GUARD_REASONS[guard]}."


def describe_few_days(analysis: MetricAnalysis, arm: int, base: int) -> str:
    day_span = int(analysis.comparison.compute_lifts(base).days.day_span[arm])
    return f"it has run for {format_count(day_span, 'day')}, and a decision needs {MIN_DAY_COUNT}"


def describe_ranking(findings: Findings) -> str:
    primary, names = findings.primary, findings.log.names
    leader, rival = primary.leader, primary.runner_up
    leader_name, rival_name = truncate_name(names[leader]), truncate_name(names[rival])
    lifts = primary.comparison.compute_lifts(leader)
    lead = -primary.sign * float(lifts.value[rival])
    if isnan(lead):
        return f"No winner: {leader_name} and {rival_name} never ran together, so they cannot be compared."
    if isnan(primary.comparison.compute_intervals(leader).reported.low[rival]):
        return _describe_too_few_outcomes(findings, leader_name, rival_name)

    formatter = build_formatter(primary)
    leader_mean, rival_mean = (formatter.format_mean(primary.means[arm]) for arm in (leader, rival))
    means = f"{leader_mean} against {rival_mean} for {rival_name}"
    lead_range = _describe_lead(findings)
    if primary.winner is not None:
        if primary.comparison.participation.is_active.sum() > 2:
            means += ", the nearest"
        return f"{leader_name} wins, with {means}. Its lead is {lead_range}. {_describe_action(findings)}"

    opening = "No winner." if findings.planned else "No winner yet."
    if guard := primary.find_guard(rival, leader):
        standing = f"{leader_name} is ahead, with {means}, and its lead is {lead_range}."
        return f"{opening} {standing} {describe_guard(guard)}"
    standing = f"is about level with {rival_name}, and" if lead <= 1e-12 else f"is ahead, with {means}, but"
    return (
        f"{opening} {leader_name} {standing} its lead could be anywhere from {lead_range}. "
        f"{describe_visitors_needed(findings)}"
    )


def _describe_lead(findings: Findings) -> str:
    """The interval of the leader's lead over the runner-up, absolute and relative."""
    primary, formatter = findings.primary, build_formatter(findings.primary)
    leader, comparison = primary.leader, primary.comparison
    lifts, interval = (
        comparison.compute_lifts(primary.runner_up),
        comparison.compute_intervals(primary.runner_up),
    )
    lead = interval.reported.orient(primary.sign)
    relative = compute_relative_interval(lifts, interval.reported, comparison.control_rule).orient(
        primary.sign
    )
    text = formatter.format_bounds(lead.low[leader], lead.high[leader]) + formatter.difference_unit
    if isfinite(relative.low[leader]):
        text += f", or {format_relative_range(relative.low[leader], relative.high[leader])}"
    if findings.planned:
        text += f" ({format_p_clause(lifts.compute_p_value(leader))})"
    return text


def _describe_action(findings: Findings) -> str:
    """What to do about a winner."""
    primary, winner = findings.primary, findings.leader
    name, decision = truncate_name(findings.log.names[winner]), findings.ship_decisions.get(winner)
    if findings.is_personalised:
        return "That compares the arms on average, over all visitors."
    if is_too_early(primary.comparison.compute_lifts(winner), primary.comparison.rule)[primary.runner_up]:
        return f"Wait before you act on that: {describe_few_days(primary, primary.runner_up, winner)}."
    if decision is not None and decision.ship is not Ship.YES:
        if decision.reason is ShipReason.BROKEN_SPLIT:
            return "Do not ship it until the split is explained."
        control = truncate_name(findings.log.names[findings.control])
        return f"It is not shown to be worth shipping in place of {control}, the control."
    action = f"keep {name}" if decision is None else f"ship {name}"
    if findings.planned:
        return f"You may {action}."
    return f"That holds however often you have looked, so you may stop and {action}."


def _describe_too_few_outcomes(findings: Findings, leader_name: str, rival_name: str) -> str:
    primary = findings.primary
    lifts, rival = primary.comparison.compute_lifts(primary.leader), primary.runner_up
    if lifts.is_binary:
        outcomes = "conversions" if findings.log.mean_reward <= 0.5 else "misses"
        outcome_count, requirement = float(lifts.expected_outcome_count[rival]), "can expect"
    else:
        outcomes, requirement = "outcomes that are not 0", "has"
        outcome_count = float(min(lifts.own.nonzero_count[rival], lifts.base.nonzero_count[rival]))
    sentence = (
        f"No winner yet: there are too few {outcomes} to compare {leader_name} with {rival_name}. "
        f"An interval holds only once each {requirement} {MIN_OUTCOME_COUNT}."
    )
    if outcome_count > 0 and primary.comparison.has_constant_split:
        sentence += f" That takes about {_describe_growth(findings, MIN_OUTCOME_COUNT / outcome_count)}."
    return sentence


def _describe_growth(findings: Findings, growth_factor: float) -> str:
    extra_visitors = findings.log.events * (growth_factor - 1)
    text = f"{format_rough_count(extra_visitors)} more visitors"
    if daily_visitors := compute_daily_visitors(findings.primary.comparison):
        text += f" ({format_count(ceil(extra_visitors / daily_visitors), 'day')} at this pace)"
    return text


def describe_visitors_needed(findings: Findings) -> str:
    primary = findings.primary
    if findings.planned:
        lifts, rival = primary.comparison.compute_lifts(primary.leader), primary.runner_up
        z = compute_critical_value(primary.comparison.control_rule.alpha)
        lift = float(lifts.value[rival])
        if (
            lift
            and (factor := compute_sample_size(float(lifts.variance[rival]), lift, z)) < MAX_GROWTH_FACTOR
        ):
            visitors = format_rough_count(findings.log.events * factor)
            return f"To prove a lead of this size, a new test needs about {visitors} visitors."
    elif isfinite(findings.growth_needed):
        growth = _describe_growth(findings, max(findings.growth_needed, 1.01))
        return f"If the lead holds, it takes about {growth} to prove it."
    return (
        f"Proving so small a lead would take over {MAX_GROWTH_FACTOR} times the visitors. "
        f"About {_describe_growth(findings, 4)} would roughly halve that range."
    )
