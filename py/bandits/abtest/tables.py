"""The tables of an analysis."""

from math import isnan

from bandits.abtest.charts import MAX_CHART_ROWS, get_arm_colour
from bandits.abtest.findings import AnyFindings, Findings, SegmentFindings, Ship
from bandits.abtest.metric_analysis import Decision, MetricAnalysis
from bandits.abtest.wording import (
    build_formatter,
    format_names,
    format_p_value,
    format_relative,
    format_relative_range,
    format_setting,
    truncate_name,
)
from bandits.core.formatting import MISSING, format_number, format_percent
from bandits.core.value_formatter import ValueFormatter
from bandits.logs.units import MetricFormatter
from bandits.stats.estimates import NORMAL_975
from bandits.views.blocks import Cell, Group, Note, Table
from bandits.views.nodes import Node


def _format_probability(probability: float) -> str:
    if probability > 0.999:
        return "> 99.9%"
    return "< 0.1%" if probability < 0.001 else format_percent(probability, 1)


def _build_relative_cell(analysis: MetricAnalysis, arm: int) -> Cell:
    low, high = analysis.relative_interval.low[arm], analysis.relative_interval.high[arm]
    detail = None if isnan(low) else f"({format_relative_range(low, high)})"
    return Cell(format_relative(analysis.relative_lifts[arm]), detail=detail)


def _build_lift_cell(analysis: MetricAnalysis, formatter: ValueFormatter, arm: int) -> Cell:
    low, high = analysis.interval.low[arm], analysis.interval.high[arm]
    detail = None if isnan(low) else f"({formatter.format_bounds(low, high)})"
    return Cell(formatter.format_difference(analysis.lifts.value[arm]), detail=detail)


def _format_arm_p_value(analysis: MetricAnalysis, arm: int) -> str:
    if arm == analysis.control or isnan(analysis.interval.low[arm]):
        return MISSING
    return format_p_value(analysis.lifts.compute_p_value(arm))


def _build_mean_cell(findings: Findings, formatter: ValueFormatter, arm: int) -> Cell:
    log, primary = findings.log, findings.primary
    detail = f"of {log.counts[arm]:,}"
    if primary.metric.denominator is None and primary.data.cap is None:
        if not primary.comparison.has_constant_split or primary.metric.covariate is not None:
            detail = f"raw {formatter.format_mean(log.rates[arm])} {detail}"
        elif primary.data.is_binary:
            detail = f"{round(log.totals[arm]):,} {detail}"
    return Cell(formatter.format_mean(primary.means[arm]), detail=f"({detail})")


def _build_decision_cell(findings: Findings, arm: int) -> Cell:
    decision, participation = findings.primary.get_decision(arm), findings.primary.comparison.participation
    if participation.is_ignored[arm]:
        return Cell("too small")
    text = "retired" if participation.is_retired[arm] else decision.value
    ship = findings.ship_decisions.get(arm)
    detail = None if ship is None else f"(ship: {ship.ship.value})"
    return Cell(text, detail=detail, strong=decision is Decision.WINNER)


def build_arms_table(findings: Findings) -> Table:
    primary, rows = findings.primary, []
    formatter = build_formatter(primary)
    for arm in findings.order:
        row: list[str | Cell] = [findings.log.names[arm], _build_mean_cell(findings, formatter, arm)]
        if arm == findings.control:
            row += ["control", MISSING]
        else:
            row += [_build_lift_cell(primary, formatter, arm), _build_relative_cell(primary, arm)]
        if findings.planned:
            row.append(_format_arm_p_value(primary, arm))
        rows.append([*row, _build_decision_cell(findings, arm)])
    columns = ["Arm", "Rate", "Lift, in points"] if primary.data.is_binary else ["Arm", "Mean", "Lift"]
    columns += ["Relative", "p", "Decision"] if findings.planned else ["Relative", "Decision"]
    return Table("Each arm against the control", columns, rows)


def build_scorecard_table(findings: Findings, arm: int) -> Table:
    rows, names, decision = [], findings.log.names, findings.ship_decisions[arm]
    for analysis in findings.metrics:
        formatter, role = build_formatter(analysis), analysis.metric.role.value
        result = Cell(analysis.get_vs_control(arm).value, strong=analysis is decision.metric)
        if check := findings.guardrails.get(analysis):
            role += f", margin {format_setting(analysis.metric.margin or 0)}"
            if check.is_within_margin[arm] or check.is_past_margin[arm]:
                result.detail = "(within margin)" if check.is_within_margin[arm] else "(past margin)"
        control_mean = formatter.format_mean(analysis.means[findings.control])
        row: list[str | Cell] = [
            Cell(analysis.metric.name, detail=f"({role})"),
            Cell(formatter.format_mean(analysis.means[arm]), detail=f"(against {control_mean})"),
            _build_relative_cell(analysis, arm),
        ]
        if findings.planned:
            row.append(_format_arm_p_value(analysis, arm))
        rows.append([*row, result])
    columns = ["Metric", "Mean", "Relative lift", *(["p"] if findings.planned else []), "Result"]
    outcome = {Ship.YES: "ship", Ship.NO: "do not ship", Ship.WAIT: "wait"}[decision.ship]
    caption = f"{truncate_name(names[arm])} against {truncate_name(names[findings.control])}: {outcome}"
    return Table(caption, columns, rows)


def build_allocation_table(findings: Findings) -> Table:
    rows: list[list[str | Cell]] = []
    for arm in findings.order:
        probability, share = float(findings.chance_best[arm]), float(findings.next_shares[arm])
        colour = get_arm_colour(findings, arm)
        probability_cell = Cell(_format_probability(probability), bar=round(probability, 3), colour=colour)
        share_cell = Cell(format_percent(share, 1), bar=round(share, 3), colour=colour)
        if any(check.is_past_margin[arm] for check in findings.guardrails.values()):
            share_cell.detail = "(fails a guardrail)"
        rows.append([findings.log.names[arm], probability_cell, share_cell])
    return Table("If you go on as a bandit", ["Arm", "Chance of being best", "Tomorrow's split"], rows)


def build_progress_table(findings: Findings) -> list[Node]:
    horizon, progress = findings.settings.rule.horizon, findings.progress
    if horizon is None or progress is None:
        return []
    bar = Cell(format_percent(progress), bar=round(min(progress, 1), 3), colour=0)
    row: list[str | Cell] = [f"{findings.log.events:,}", f"{horizon:,}", bar]
    return [Table("Progress towards the horizon", ["Visitors", "Planned", "Progress"], [row])]


def build_segments_table(findings: SegmentFindings[Findings]) -> Table:
    rows = []
    for value, analysis in findings.analyses.items():
        names, decisions = analysis.log.names, analysis.ship_decisions
        shipped = [names[arm] for arm, decision in decisions.items() if decision.ship is Ship.YES]
        is_waiting = any(decision.ship is Ship.WAIT for decision in decisions.values())
        rows.append(
            [
                value,
                f"{analysis.log.events:,}",
                names[analysis.leader],
                _format_probability(analysis.chance_best[analysis.leader]),
                "open" if analysis.winner is None else "wins",
                format_names(shipped) or ("wait" if is_waiting else "no"),
            ]
        )
    columns = [
        truncate_name(findings.column),
        "Visitors",
        "Ahead",
        "Chance of being best",
        "Decision",
        "Ship",
    ]
    return Table("Each value", columns, rows, prose=[2, 5])


def build_off_policy_group(findings: AnyFindings) -> list[Node]:
    if (arm_values := findings.off_policy) is None:
        return []
    formatter = MetricFormatter(findings.log)

    def build_cell(mean: float, standard_error: float) -> Cell:
        margin = formatter.format_difference(NORMAL_975 * standard_error).lstrip("+")
        return Cell(formatter.format_mean(mean), detail=f"± {margin}" if standard_error else None)

    rows: list[list[str | Cell]] = [
        [
            name,
            build_cell(value.ips, value.ips_se),
            build_cell(value.snips, value.snips_se),
            build_cell(value.doubly_robust, value.doubly_robust_se),
            format_number(value.effective_sample, 0),
        ]
        for name, value in [("An even split", arm_values.even_split), *arm_values.arms.items()]
    ]
    columns = ["Policy", "IPS", "SNIPS", "Doubly robust", "Effective sample"]
    note = "± is 95% for one look. It is too narrow where the effective sample would hold few outcomes."
    children = [Table("The mean of an even split, and of each arm alone", columns, rows), Note(note)]
    return [Group("From the logged propensities", children, folded=len(rows) > MAX_CHART_ROWS)]
