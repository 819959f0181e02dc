"""The lab's Race view: the ranking by regret, with the differences and their uncertainty."""

from dataclasses import dataclass
from functools import lru_cache
from math import isnan

import numpy as np

from bandits.core.formatting import (
    MISSING,
    format_count,
    format_estimate,
    format_list,
    format_number,
    format_percent,
)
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
    experiments,
    results,
)
from bandits.policies.series_styles import SeriesStyle, zip_with_styles
from bandits.simulation.outcome import Outcome
from bandits.simulation.result import Result
from bandits.stats.estimates import Estimate, Share, estimate_mean, estimate_means


@dataclass(frozen=True)
class _Series:
    outcome: Outcome
    label: str
    style: SeriesStyle


def build_race_view(result: Result, round: int | None) -> list[Node]:
    experiment, recorded_round = result.experiment, result.recorded(round)
    all_series = [_Series(*parts) for parts in zip_with_styles(result, experiment.policies)]
    ranking = result.ranking(recorded_round)
    ranked = sorted(all_series, key=lambda series: ranking.index(series.outcome))
    eliminating = [series for series in all_series if series.outcome.eliminated is not None]
    nodes: list[Node] = [
        Sentence(result.verdict(recorded_round)),
        results.build_regret_chart(result, results.build_round_cursor(experiment, round)),
        results.build_round_scrubber(experiment, round),
        _build_ranking_table(result, ranked, recorded_round),
        results.build_spread_chart(result, recorded_round),
    ]
    details: list[Node] = [_build_best_share_chart(result)]
    if len(ranked) > 1:
        details.append(_build_difference_chart(result, ranked, recorded_round))
    if eliminating and result.progress < 1:
        nodes.append(Note("Which arms were dropped is counted when the race ends.", "info"))
    elif eliminating:
        nodes.append(Note(_describe_eliminations(result, eliminating), "info"))
        details.append(_build_elimination_table(result, eliminating))
    return [
        *nodes,
        Note(experiments.format_method_caption(experiment)),
        Group("More charts: the best arm and the differences", details, folded=True),
        Group("Repeat this in Python", [experiments.build_python_code(experiment, round)], folded=True),
    ]


def _build_ranking_table(result: Result, ranked: list[_Series], round: int) -> Table:
    leader, rows = ranked[0].outcome, []
    for series in ranked:
        gap_cell = Cell(MISSING)
        if series.outcome is not leader:
            gap = result.difference(series.outcome, leader, round)
            gap_cell = Cell(f"+{format_estimate(gap)}", detail=None if gap.clear else "too close to call")
        best_share = estimate_mean(series.outcome.record.best_pulls[result.index(round)] / round)
        share_cell = Cell(_format_share(best_share), bar=best_share.mean, colour=series.style["colour"])
        regret_cell = Cell(format_estimate(result.regret(series.outcome, round)))
        rows.append([Cell(series.label, **series.style), regret_cell, gap_cell, share_cell])
    columns = ["Rule", "Regret", "Behind by", "On the best arm"]
    return Table(f"Ranking after {format_count(round, 'round')}", columns, rows)


def _format_share(share: Estimate[float]) -> str:
    margin = "" if isnan(share.se) else f" ± {format_number(100 * share.margin)}"
    return f"{format_percent(share.mean, 1)}{margin}"


def _count_best_arm_eliminations(outcome: Outcome) -> Share:
    assert outcome.lost_best is not None
    return Share(int(outcome.lost_best.sum()), outcome.runs)


def _describe_eliminations(result: Result, eliminating: list[_Series]) -> str:
    labels_without_elimination: list[str] = []
    labels_by_error_count: dict[int, list[str]] = {}
    for series in eliminating:
        assert series.outcome.eliminated is not None
        if series.outcome.eliminated.any():
            error_count = _count_best_arm_eliminations(series.outcome).count
            labels_by_error_count.setdefault(error_count, []).append(series.label)
        else:
            labels_without_elimination.append(series.label)
    best_arm = "the best arm" if result.experiment.arms.stationary else "the arm that ends best"
    run_count = result.experiment.runs
    sentences = []
    for error_count, labels in sorted(labels_by_error_count.items(), reverse=True):
        if error_count:
            noun = "run" if run_count == 1 else "runs"
            sentences.append(
                f"{format_list(labels)} dropped {best_arm} in {Share(error_count, run_count)} {noun}."
            )
        else:
            sentences.append(f"{format_list(labels)} dropped arms, but never {best_arm}.")
    if labels_without_elimination:
        sentences.append(f"{format_list(labels_without_elimination)} dropped no arm in any run.")
    return " ".join(sentences)


def _build_elimination_table(result: Result, eliminating: list[_Series]) -> Table:
    rows = []
    for series in eliminating:
        assert series.outcome.eliminated is not None
        eliminated_count = estimate_mean(series.outcome.eliminated.sum(axis=1))
        errors = _count_best_arm_eliminations(series.outcome)
        rows.append(
            [
                Cell(series.label, **series.style),
                Cell(format_estimate(eliminated_count) if eliminated_count.mean else "none"),
                Cell(str(errors), detail=" to ".join(map(format_percent, errors.interval))),
            ]
        )
    caption = f"Arms dropped for good by round {result.experiment.rounds:,}"
    return Table(caption, ["Rule", "Arms dropped in a run", "Runs that lost the best arm"], rows)


@lru_cache(maxsize=1)  # it is the same at every position of the scrubber
def _build_best_share_chart(result: Result) -> LineChart:
    lines = []
    for outcome, label, style in zip_with_styles(result, result.experiment.policies):
        plotted_rows = results.select_plotted_rows(result.experiment, outcome)
        # Every fourth point is enough: these curves are smooth, and scrubbing resends them.
        rows = np.append(plotted_rows[1:-1:4], plotted_rows[-1])
        share = estimate_means(outcome.record.best_pulls[rows] / outcome.rounds[rows, None])
        low, high = (share.low, share.high) if outcome.runs > 1 else (None, None)
        lines.append(Line(label, outcome.rounds[rows], share.mean, low=low, high=high, **style))
    x_axis, y_axis = results.build_round_axis(result.experiment), Axis(minimum=0, maximum=1, percent=True)
    return LineChart("Share of the pulls so far that went to the best arm", x_axis, y_axis, lines)


def _build_difference_chart(result: Result, ranked: list[_Series], round: int) -> RowChart:
    leader, *rivals = ranked
    rows = []
    for series in rivals:
        gap = result.difference(series.outcome, leader.outcome, round)
        text = f"+{format_estimate(gap)}"
        rows.append(
            Row(series.label, gap.mean, text=text, low=gap.low, high=gap.high, colour=series.style["colour"])
        )
    title = f"More regret than {leader.label} on the same luck, with 95% intervals"
    return RowChart(title, Axis("Extra regret"), rows, references=[Reference(0)])
