"""The lab's Inside view: each policy's state in one round of one run."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from bandits.core.formatting import format_number
from bandits.core.scheduler import get_or_create_cached, run_slices
from bandits.environments.arms import format_arm_name
from bandits.experiment import Experiment
from bandits.figures import (
    Axis,
    Button,
    Cell,
    Columns,
    Controls,
    Line,
    LineChart,
    Node,
    Note,
    Reference,
    Scrubber,
    Sentence,
    Table,
    downsample_indices,
    results,
)
from bandits.figures.belief_charts import build_belief_card, build_context_notes, build_reward_axis
from bandits.figures.experiments import build_count_entry
from bandits.figures.figure import SLICE_SECONDS
from bandits.policies.series_styles import zip_with_styles
from bandits.simulation.explanations import format_arm_names
from bandits.simulation.traces import Moment, Trace
from bandits.views.tables import render_csv

NEXT_RUN_ACTION = "next-run"
_MAX_LINE_POINTS = 80


@dataclass(frozen=True)
class TracedRun:
    """Every policy's trace of one run. `number` counts from 1."""

    experiment: Experiment
    number: int
    traces: list[Trace]

    def to_csv(self) -> str:
        """A row for each policy and round, with a column for each arm and each belief of any policy."""
        belief_names = list(dict.fromkeys(name for trace in self.traces for name in trace.history))
        belief_columns = [f"{name}_{arm}" for name in belief_names for arm in self.experiment.arms.names]
        header = ["policy", "run", "round", "arm", "reward", "regret", *belief_columns]
        return render_csv(header, self._iterate_rows(belief_names))

    def _iterate_rows(self, belief_names: list[str]) -> Iterator[list[object]]:
        for policy_name, trace in zip(self.experiment.names, self.traces, strict=True):
            missing = np.full((trace.filled, self.experiment.arms.count), None)
            history = {name: values.round(9) for name, values in trace.history.items()}
            beliefs = np.hstack([history.get(name, missing) for name in belief_names])
            columns = (trace.rounds, trace.arms, trace.rewards, trace.regret.round(9), beliefs)
            for t, arm, reward, regret, values in zip(*(column.tolist() for column in columns), strict=False):
                yield [policy_name, self.number, t, format_arm_name(arm), reward, regret, *values]


class Tracer:
    """Caches the latest traces, so that a change to one policy traces only that policy again."""

    def __init__(self) -> None:
        self._trace_cache: dict[tuple[Experiment, int], Trace] = {}

    def trace_run(self, experiment: Experiment, run_number: int) -> Iterator[tuple[float, TracedRun]]:
        keys = [(single_policy, run_number - 1) for single_policy in experiment.split_by_policy()]
        traces = get_or_create_cached(self._trace_cache, keys, _create_trace)
        run = TracedRun(experiment, run_number, traces)
        return ((progress, run) for progress in run_slices(traces, SLICE_SECONDS))


def _create_trace(key: tuple[Experiment, int]) -> Trace:
    experiment, run_index = key
    return Trace(experiment, experiment.policies[0], run_index)


def build_inside_view(run: TracedRun, round: int | None) -> list[Node]:
    experiment, traced_rounds = run.experiment, run.traces[0].rounds
    selected_round = int(
        traced_rounds[traced_rounds.searchsorted(round or experiment.rounds, side="right") - 1]
    )
    reached_round = int(traced_rounds[min(trace.filled for trace in run.traces) - 1])
    moments = [trace.at(min(selected_round, reached_round)) for trace in run.traces]
    axis = build_reward_axis(experiment, run.traces[0].at(1).means)
    cards = [
        build_belief_card(moment, label, style, axis)
        for moment, label, style in zip_with_styles(moments, experiment.policies)
    ]
    run_controls = [
        build_count_entry("run", f"Run, of {experiment.runs:,}", run.number),
        Button("Next run", NEXT_RUN_ACTION, disabled=experiment.runs == 1),
    ]
    return [
        Scrubber("round", "Round", selected_round, 1, experiment.rounds, per_second=4),
        Sentence(_format_summary(run, moments)),
        *build_context_notes(moments[0]),
        Columns(cards, 250),
        _build_pull_table(experiment, moments),
        _build_regret_chart(run, moments[0].round),
        Controls(run_controls),
        Note(_format_caption(run)),
    ]


def _build_regret_chart(run: TracedRun, round: int) -> LineChart:
    experiment = run.experiment
    plotted_rows = downsample_indices(run.traces[0].rounds, max_points=_MAX_LINE_POINTS)
    lines = []
    for trace, label, style in zip_with_styles(run.traces, experiment.policies):
        rows = results.truncate_rows(plotted_rows, trace.filled)
        lines.append(Line(label, trace.rounds[rows], trace.regret[rows], **style))
    return LineChart(
        f"Regret in run {run.number:,}",
        results.build_round_axis(experiment),
        Axis(minimum=results.get_regret_minimum(experiment)),
        lines,
        references=[Reference(round, "now")],
        height=200,
    )


def _format_summary(run: TracedRun, moments: list[Moment]) -> str:
    is_best = moments[0].means == moments[0].means.max()
    best_pull_count = sum(bool(is_best[moment.arm]) for moment in moments)
    if len(moments) == 1:
        subject = f"{run.experiment.policies[0].title} {'pulled' if best_pull_count else 'did not pull'}"
    else:
        subject = f"{best_pull_count} of the {len(moments)} rules pulled"
    best_arm = "the best arm" if is_best.sum() == 1 else "one of the best arms"
    return (
        f"Run {run.number:,}, round {moments[0].round:,}: {subject} {best_arm}, {format_arm_names(is_best)}."
    )


def _build_pull_table(experiment: Experiment, moments: list[Moment]) -> Table:
    is_delayed = not experiment.delay.is_instant
    missing_status = "lost" if experiment.delay.kind == "loss" else "due"
    rows = []
    for moment, label, style in zip_with_styles(moments, experiment.policies):
        pull_cells = [
            Cell(
                f"{pull_count:,.0f}",
                detail=f"{missing_count:,.0f} {missing_status}" if is_delayed else None,
                bar=pull_count / max(1, moment.round - 1),
                colour=style["colour"],
            )
            for pull_count, missing_count in zip(moment.pulls.tolist(), moment.missing.tolist(), strict=True)
        ]
        reward = format_number(moment.reward, 0 if experiment.arms.binary else 2)
        reward_cell = Cell(f"{format_arm_name(moment.arm)} pays {reward}")
        rows.append([Cell(label, **style), *pull_cells, reward_cell, Cell(format_number(moment.regret))])
    caption = f"Pulls before round {moments[0].round:,}"
    if is_delayed:
        caption += ", and how many of their rewards have not arrived"
    return Table(caption, ["Rule", *experiment.arms.names, "This round", "Regret"], rows)


def _format_caption(run: TracedRun) -> str:
    traced_count = len(run.traces[0].rounds)
    caption = (
        f"Synthetic data from seed {run.experiment.seed}. This is run {run.number:,} of the race, pull for "
        "pull. A dot is the rule's estimate, a bar its bounds, and a hill its belief about the mean. "
        "No rule sees the true means. A value past the axis sits at its edge."
    )
    if traced_count < run.experiment.rounds:
        half = traced_count // 2
        caption += f" Of so long a run, the first {half:,} rounds are kept, and {half:,} later ones."
    return caption
