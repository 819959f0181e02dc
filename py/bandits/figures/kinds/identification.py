"""How often each rule would name a wrong arm as the best, beside what it lost on the way."""

from collections.abc import Iterator
from typing import override

import numpy as np

from bandits.core.formatting import format_estimate, format_number, format_percent
from bandits.core.scheduler import get_or_create_cached, run_slices
from bandits.experiment import Experiment
from bandits.figures import (
    Axis,
    Cell,
    Controls,
    Exports,
    Line,
    LineChart,
    Node,
    Note,
    Sentence,
    Table,
    results,
)
from bandits.figures.figure import SLICE_SECONDS
from bandits.figures.tunable import TunableFigure, TunableSettings, build_tunable_controls
from bandits.policies.series_styles import build_short_labels, zip_with_styles
from bandits.simulation.identification import BestArmIdentification

type Tasks = list[BestArmIdentification]

_MIN_AXIS_MAXIMUM = 0.02


class IdentificationFigure(TunableFigure[TunableSettings, Tasks]):
    settings_type = TunableSettings

    def __init__(self) -> None:
        self._task_cache: dict[Experiment, BestArmIdentification] = {}

    @override
    def compute_results(self, settings: TunableSettings) -> Iterator[tuple[float, Tasks]]:
        keys = settings.build_experiment().split_by_policy()
        tasks = get_or_create_cached(self._task_cache, keys, BestArmIdentification)
        return ((progress, tasks) for progress in run_slices(tasks, SLICE_SECONDS))

    @override
    def get_exports(self, settings: TunableSettings, result: Tasks) -> Exports:
        return {"experiment.toml": settings.build_experiment().to_toml}

    @override
    def build_nodes(self, settings: TunableSettings, result: Tasks) -> list[Node]:
        lines, rows = [], []
        for task, label, style in zip_with_styles(result, settings.policies):
            if not task.regret:  # no run has finished
                continue
            error_rates, final_rate = task.error_rates, task.error_rates[-1]
            low, high = np.transpose([rate.interval for rate in error_rates])
            fractions = [rate.fraction for rate in error_rates]
            lines.append(Line(label, task.rounds[: len(fractions)], fractions, low=low, high=high, **style))
            interval = "–".join(format_number(100 * end) for end in final_rate.interval)
            rate_cell = Cell(format_percent(final_rate.fraction, 1), detail=interval)
            rows.append([Cell(label, **style), rate_cell, Cell(format_estimate(task.regret))])
        # The early rates are much higher than the final ones, and are clipped.
        y_maximum = max([_MIN_AXIS_MAXIMUM, *(3 * float(line.y[-1]) for line in lines)])
        x_axis = results.build_round_axis(settings.build_experiment())
        y_axis = Axis(minimum=0, maximum=min(1.0, y_maximum), percent=True)
        return [
            Controls(build_tunable_controls(settings)),
            LineChart("The chance of naming a wrong arm, if stopped here", x_axis, y_axis, lines),
            Table("At the end", ["Rule", "Wrong pick", "Regret"], rows),
            Sentence(_format_verdict(result, build_short_labels(settings.policies))),
            Note(f"{settings.runs:,} simulated runs. Bands, ranges and ± show 95% intervals."),
        ]


def _format_verdict(tasks: Tasks, labels: list[str]) -> str:
    if any(task.progress < 1 for task in tasks):
        return "The rules are still playing."
    if any(task.regret and task.regret.runs == 1 for task in tasks):
        return "One run is too few to rank the rules."
    regrets = {index: task.regret.mean for index, task in enumerate(tasks) if task.regret}
    errors = [task.error_rates[-1] for task in tasks]
    lowest_regret = min(regrets, key=regrets.__getitem__)
    min_error_index = min(regrets, key=lambda index: errors[index].count)
    opening = f"{labels[lowest_regret]} has the least regret, and is wrong in {errors[lowest_regret]} runs."
    if errors[lowest_regret].count == errors[min_error_index].count:
        return f"{opening} No rule is wrong less often."
    _, upper_end = errors[min_error_index].interval
    lower_end, _ = errors[lowest_regret].interval
    caveat = "" if upper_end < lower_end else ", which is too close to call"
    return f"{opening} {labels[min_error_index]} is wrong in {errors[min_error_index].count:,}{caveat}."


FIGURE = IdentificationFigure
