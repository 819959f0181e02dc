"""One run beside the mean of many, to show how often a single run names the wrong winner."""

from dataclasses import replace
from typing import override

import numpy as np

from bandits.core.arrays import Floats
from bandits.core.formatting import format_number, format_percent
from bandits.experiment import Experiment
from bandits.figures import (
    Axis,
    Button,
    Cell,
    Columns,
    Controls,
    FigureSettings,
    FloatField,
    IntegerField,
    Line,
    LineChart,
    Node,
    Note,
    Sentence,
    Table,
    experiments,
    results,
    setting,
)
from bandits.figures.experiment_settings import seed_setting
from bandits.figures.lesson_nodes import build_estimate_cell, describe_difference, format_share_interval
from bandits.policies.greedy import Greedy
from bandits.policies.series_styles import assign_styles, zip_with_styles
from bandits.policies.ucb import UCB1
from bandits.simulation import growth
from bandits.simulation.result import Result
from bandits.stats.estimates import Share

MEANS = (0.35, 0.15, 0.55, 0.45)
ROUNDS = 500
_NEXT_RUN_ACTION = "next-run"


def compute_advantages(result: Result, policy_index: int) -> Floats:
    """The other policy's regret minus this one's, in each run that both have finished."""
    row, run_count = result.index(), min(outcome.runs for outcome in result)
    regrets = result[policy_index].run_regret[row, :run_count]
    rival_regrets = result[1 - policy_index].run_regret[row, :run_count]
    return (rival_regrets - regrets).round(9)


def count_wins(result: Result, policy_index: int) -> Share:
    advantages = compute_advantages(result, policy_index)
    return Share(int(np.count_nonzero(advantages > 0)), len(advantages))


class SingleRunSettings(FigureSettings):
    c: float = setting("c", FloatField(0.5, 0, 1000, label="c"))
    runs: int = setting("runs", IntegerField(1_000, 2, 5_000))
    seed: int = seed_setting()
    run_number: int = setting("run", IntegerField(1, 1, view_only=True, help="The run to show"))


class SingleRunFigure(experiments.ExperimentFigure[SingleRunSettings]):
    settings_type = SingleRunSettings

    @override
    def validate_settings(self, settings: SingleRunSettings) -> SingleRunSettings:
        return replace(settings, run_number=(settings.run_number - 1) % settings.runs + 1)

    @override
    def apply_action(self, settings: SingleRunSettings, action: str) -> SingleRunSettings:
        if action != _NEXT_RUN_ACTION:
            return super().apply_action(settings, action)
        return replace(settings, run_number=settings.run_number + 1)

    @override
    def build_experiment(self, settings: SingleRunSettings) -> Experiment:
        return Experiment(MEANS, [Greedy(), UCB1(c=settings.c)], ROUNDS, settings.runs, settings.seed)

    @override
    def build_nodes(self, settings: SingleRunSettings, result: Result) -> list[Node]:
        experiment = result.experiment
        finished_count = min(outcome.runs for outcome in result)
        run_number = min(settings.run_number, finished_count)
        _, ucb = experiment.policies
        _, ucb_style = assign_styles(experiment.policies)
        controls = [
            Button("Next run", _NEXT_RUN_ACTION, primary=True),
            experiments.build_parameter_control(ucb, "c", "c", "c: optimism", **ucb_style),
            experiments.build_seed_entry(settings.seed),
        ]
        mean_title = f"Mean regret of {finished_count:,} runs"
        mean_chart = replace(results.build_regret_chart(result), title=mean_title, height=220)
        return [
            Controls(controls),
            Columns([_build_run_chart(result, run_number), mean_chart], min_width=300),
            _build_table(result, run_number),
            Sentence(_format_verdict(result, run_number)),
            Note(
                f"Synthetic data from seed {experiment.seed}, on arms {', '.join(map(str, MEANS))}. "
                "Both rules get the same luck in a run. Bands, ± and ranges show 95% intervals."
            ),
        ]


def _build_run_chart(result: Result, run_number: int) -> LineChart:
    experiment, lines = result.experiment, []
    for outcome, label, style in zip_with_styles(result, experiment.policies):
        rows = results.select_plotted_rows(experiment, outcome)
        lines.append(Line(label, outcome.rounds[rows], outcome.run_regret[rows, run_number - 1], **style))
    title = f"Regret in run {run_number:,} alone"
    return LineChart(title, results.build_round_axis(experiment), Axis(minimum=0), lines, height=220)


def _build_table(result: Result, run_number: int) -> Table:
    rows = [
        [
            Cell(label, **style),
            Cell(format_number(outcome.run_regret[-1, run_number - 1])),
            build_estimate_cell(result.regret(outcome)),
            _build_share_cell(count_wins(result, index)),
            _build_share_cell(growth.stuck(result, outcome)),
        ]
        for index, (outcome, label, style) in enumerate(zip_with_styles(result, result.experiment.policies))
    ]
    columns = ["Rule", f"Run {run_number:,}", "Mean", "Wins", "Stuck"]
    return Table(f"Regret after {ROUNDS} rounds, and how the runs went", columns, rows)


def _build_share_cell(share: Share) -> Cell:
    return Cell(format_percent(share.fraction), detail=format_share_interval(share))


def _format_verdict(result: Result, run_number: int) -> str:
    greedy_advantage = compute_advantages(result, 0)[run_number - 1]
    if greedy_advantage == 0:
        run_verdict = f"Run {run_number:,} is a tie."
    else:
        run_verdict = f"{'Greedy' if greedy_advantage > 0 else 'UCB1'} wins run {run_number:,}."
    return (
        f"{run_verdict} Greedy wins {count_wins(result, 0)} single runs, "
        f"and on average it {describe_difference(result.difference(0, 1))} UCB1."
    )


FIGURE = SingleRunFigure
