"""A result as sentences, tables and a chart for people, and as plain data for programs."""

from itertools import pairwise
from math import ceil, isnan
from typing import Any

from bandits.core.formatting import (
    MISSING,
    choose_decimals,
    format_count,
    format_estimate,
    format_number,
    format_percent,
)
from bandits.experiment import Experiment
from bandits.policies.series_styles import assign_styles
from bandits.simulation import growth
from bandits.simulation.outcome import Outcome
from bandits.simulation.result_data import ResultData
from bandits.simulation.verdicts import format_verdict
from bandits.views.blocks import Table
from bandits.views.charts import Axis, Line, LineChart
from bandits.views.nodes import Node
from bandits.views.tables import ReportParts

_MAX_ARM_COLUMNS = 4  # more would not fit a terminal
_MAX_GROWTH_COLUMNS = 4  # the last decades are the most informative
_HISTOGRAM_BAR_WIDTH = 10  # characters, for a bin that holds every run


def format_caption(experiment: Experiment) -> str:
    """Return text such as "3 arms, 1,000 rounds, 100 runs, seed 0"."""
    parts = [
        format_count(experiment.arms.count, "arm"),
        format_count(experiment.rounds, "round"),
        format_count(experiment.runs, "run"),
        f"seed {experiment.seed}",
    ]
    if not experiment.delay.is_instant:
        parts.append(f"delay {experiment.delay.description}")
    return ", ".join(parts)


def format_plot_title(experiment: Experiment) -> str:
    caption = format_caption(experiment)
    return f"{caption}; bands are 95% intervals" if experiment.runs > 1 else caption


def build_regret_table(result: ResultData) -> Table:
    """Tabulate the regret and the shares of the pulls at the reported rounds."""
    arms = result.experiment.arms
    has_arm_columns = bool(arms.means) and arms.stationary and arms.count <= _MAX_ARM_COLUMNS
    if has_arm_columns:
        share_columns = [f"{name} ({mean:g})" for name, mean in zip(arms.names, arms.means, strict=True)]
    else:
        share_columns = ["Best arm"]

    def format_row(outcome: Outcome, t: int) -> list[str]:
        index = result.index(t)
        shares = outcome.shares[index].tolist() if has_arm_columns else [outcome.best_share.at(index).mean]
        regret = format_estimate(result.regret(outcome, t))
        return [outcome.name, f"{t:,}", regret, *(format_percent(share, 1) for share in shares)]

    interval_note = " (± a 95% interval)" if result.experiment.runs > 1 else ""
    return Table(
        f"Regret{interval_note} and share of the pulls",
        ["Policy", "Round", "Regret", *share_columns],
        [format_row(outcome, t) for t in result.reported for outcome in result],
    )


def build_histogram_table(result: ResultData) -> Table:
    edges, counts = result.histogram()
    decimals = choose_decimals(edges[-1] - edges[0])

    def format_bar(run_count: int) -> str:
        return f"{run_count:,} {'█' * ceil(_HISTOGRAM_BAR_WIDTH * run_count / result.experiment.runs)}"

    rows = []
    for index, (low, high) in enumerate(pairwise(format_number(edge, decimals) for edge in edges)):
        rows.append([f"{low} to {high}", *(format_bar(bins[index]) for bins in counts.values())])
    return Table("The runs, by their final regret", ["Regret", *counts], rows, prose=range(len(counts) + 1))


def _build_growth_table(result: ResultData) -> Table:
    rounds = growth.decades(result)[1:][-_MAX_GROWTH_COLUMNS:]
    rows = []
    for outcome in result:
        factors = growth.per_tenfold(result, outcome)
        cells = [MISSING if isnan(factors[t].mean) else format_estimate(factors[t]) for t in rounds]
        rows.append([outcome.name, *cells])
    title = "Growth of regret per tenfold of rounds (10 is linear; logarithmic heads for 1)"
    return Table(title, ["Policy", *(f"to {t:,}" for t in rounds)], rows)


def _format_stuck_runs(result: ResultData) -> str:
    entries = [
        f"{outcome.name} {share}" for outcome in result if (share := growth.stuck(result, outcome)).count
    ]
    if not entries:
        return "No run is stuck: each has pulled a best arm most."
    return f"Stuck runs, which have pulled a worse arm most: {'; '.join(entries)}."


def _build_report(result: ResultData, details: ReportParts) -> ReportParts:
    parts = [f"{format_caption(result.experiment)}.", build_regret_table(result), *details]
    parts.append(format_verdict(result))
    if result.progress < 1:
        parts.append(f"This result is partial: {result.progress:.0%} done.")
    return parts


def build_brief_report(result: ResultData) -> ReportParts:
    """Report the settings, the regret table and the verdict."""
    return _build_report(result, [])


def build_full_report(result: ResultData, *, histogram: bool = False) -> ReportParts:
    """Add growth, changes of lead, stuck runs and an optional histogram to the brief report."""
    details: list[Node | str] = []
    if len(growth.decades(result)) > 1:
        details.append(_build_growth_table(result))
    if lead_changes := growth.lead_story(result):
        details.append(lead_changes)
    if result.experiment.arms.stationary:
        details.append(_format_stuck_runs(result))
    if histogram:
        details.append(build_histogram_table(result))
    return _build_report(result, details)


def build_regret_plot(result: ResultData, *, log: bool = False) -> LineChart:
    """Chart each policy's regret at every checkpoint, for `plot_chart`."""
    experiment = result.experiment
    lines = []
    for outcome, style in zip(result, assign_styles(experiment.policies), strict=True):
        regret = outcome.regret
        lines.append(
            Line(outcome.label, outcome.rounds, regret.mean, low=regret.low, high=regret.high, **style)
        )
    y_label = "Regret (lower is better)"
    means = [outcome.regret.mean for outcome in result]
    if log and any(mean[-1] > 0 for mean in means):
        min_positive = min(mean[mean > 0].min(initial=1) for mean in means)
        x_axis, y_axis = Axis("Round", log=True), Axis(y_label, minimum=min_positive / 2, log=True)
    else:
        is_ever_negative = any(mean.min() < 0 for mean in means)  # possible against an adversary
        x_axis = Axis("Round", minimum=0, maximum=experiment.rounds)
        y_axis = Axis(y_label, minimum=None if is_ever_negative else 0)
    return LineChart(format_plot_title(experiment), x_axis, y_axis, lines)


def build_summary(result: ResultData) -> dict[str, Any]:
    """Return the result's findings as JSON-ready data."""
    leader, *others = result.ranking()
    differences = []
    for other in others:
        difference = result.difference(other, leader)
        names = {"policy": other.name, "leader": leader.name}
        differences.append({**names, **difference.named("difference"), "clear": difference.clear})
    return {
        "verdict": format_verdict(result),
        "rows": result.rows(),
        "differences": differences,
        "growth": [
            {"policy": outcome.name, "round": t, **factor.named("factor")}
            for outcome in result
            for t, factor in growth.per_tenfold(result, outcome).items()
        ],
        "lead_changes": [
            {
                "from": change.before.name,
                "to": change.after.name,
                "round": change.round,
                "low": change.low,
                "high": change.high,
            }
            for change in growth.lead_changes(result)
        ],
        "stuck": [
            {"policy": outcome.name, "stuck_runs": growth.stuck(result, outcome).count, "runs": outcome.runs}
            for outcome in result
            if result.experiment.arms.stationary
        ],
    }
