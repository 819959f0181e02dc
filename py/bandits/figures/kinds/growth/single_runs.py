"""The growth figure's view of one policy's single runs."""

import numpy as np

from bandits.core.arrays import Floats
from bandits.core.formatting import choose_decimals, format_count, format_number
from bandits.figures import (
    Axis,
    Cell,
    Choice,
    Controls,
    Line,
    LineChart,
    Marker,
    Node,
    Note,
    Option,
    Sentence,
    Table,
    downsample_indices,
    results,
)
from bandits.figures.experiments import format_method_caption
from bandits.figures.lesson_nodes import build_estimate_cell, format_share_interval
from bandits.policies.series_styles import build_short_labels, zip_with_styles
from bandits.simulation import growth
from bandits.simulation.result import Result

MAX_PLOTTED_RUNS = 50
_MAX_POINTS = 40
# Runs are in separate clusters if their regrets differ by more than this fraction of the largest.
_MIN_CLUSTER_GAP = 1 / 5


def build_single_runs_view(result: Result, policy_index: int) -> list[Node]:
    labels = build_short_labels(result.experiment.policies)
    options = [Option(index, label) for index, label in enumerate(labels)]
    return [
        Controls([Choice("single", "Single runs of", policy_index, options, style="select")]),
        _build_chart(result, policy_index),
        Sentence(_describe_stuck_runs(result, policy_index, labels[policy_index])),
        _build_final_table(result),
        Note(format_method_caption(result.experiment)),
    ]


def _build_chart(result: Result, policy_index: int) -> LineChart:
    experiment = result.experiment
    outcome, label, style = zip_with_styles(result, experiment.policies)[policy_index]
    plotted_rows = downsample_indices(experiment.checkpoints, max_points=_MAX_POINTS)
    rows = results.truncate_rows(plotted_rows, len(outcome.rounds))
    rounds, regrets = outcome.rounds[rows], outcome.run_regret[rows]
    lines = [
        Line("", rounds, run, colour=style["colour"], style="faint") for run in regrets.T[:MAX_PLOTTED_RUNS]
    ]
    lines.append(Line("Mean", rounds, regrets.mean(axis=1), **style))
    subset = f", the first {MAX_PLOTTED_RUNS} of {outcome.runs:,}" if outcome.runs > MAX_PLOTTED_RUNS else ""
    title = f"{label}: each run's regret{subset}, on plain axes"
    markers = _build_cluster_markers(int(rounds[-1]), regrets[-1, :MAX_PLOTTED_RUNS], style["colour"])
    return LineChart(title, results.build_round_axis(experiment), Axis(), lines, markers=markers)


def _build_cluster_markers(round: int, regrets: Floats, colour: int) -> list[Marker]:
    """The number of runs in each cluster of overlapping lines, if there are several clusters."""
    ordered = np.sort(regrets.round(9))
    clusters = np.split(ordered, np.flatnonzero(np.diff(ordered) > _MIN_CLUSTER_GAP * ordered[-1]) + 1)
    if len(clusters) == 1:
        return []
    return [
        Marker(round, float(cluster.mean()), format_count(len(cluster), "run"), colour=colour)
        for cluster in clusters
    ]


def _describe_stuck_runs(result: Result, policy_index: int, label: str) -> str:
    is_stuck, regrets = result[policy_index].stuck, result[policy_index].run_regret[-1]

    def format_regret(regret: float) -> str:
        return format_number(regret, choose_decimals(regrets.mean()))

    if is_stuck.all() or not is_stuck.any():
        return (
            f"{'Every' if is_stuck.any() else 'No'} run of {label} is stuck on a worse arm. "
            f"Its runs lost from {format_regret(regrets.min())} to {format_regret(regrets.max())}."
        )
    return (
        f"{label} is stuck on a worse arm in {growth.stuck(result, policy_index)} runs, "
        "with a mean regret of "
        f"{format_regret(regrets[is_stuck].mean())} there and {format_regret(regrets[~is_stuck].mean())} "
        f"elsewhere. Its overall mean, {format_regret(regrets.mean())}, is a mix of the two."
    )


def _build_final_table(result: Result) -> Table:
    policies, best, rows = result.experiment.policies, result.ranking()[0], []
    for outcome, label, style in zip_with_styles(result, policies):
        stuck = growth.stuck(result, outcome)
        ratio_cell = (
            Cell("1") if outcome is best else build_estimate_cell(growth.ratio(result, outcome, best))
        )
        rows.append([Cell(label, **style), ratio_cell, Cell(str(stuck), detail=format_share_interval(stuck))])
    best_label = build_short_labels(policies)[result.outcomes.index(best)]
    columns: list[str | Cell] = [
        "Rule",
        Cell("Regret", detail=f"× {best_label}'s"),
        Cell("Stuck runs", detail="95% interval"),
    ]
    return Table(f"After {format_count(result.reached, 'round')}", columns, rows)
