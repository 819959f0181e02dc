"""What the testbed's figures share: the problem's settings and controls, and the paired verdict."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal, override

import numpy as np
from numpy.typing import ArrayLike

from bandits.core.arrays import Floats
from bandits.core.errors import InputError
from bandits.core.formatting import format_estimate, format_list
from bandits.environments.arms import Arms
from bandits.experiment import Experiment
from bandits.figures import (
    Controls,
    Entry,
    Field,
    FigureSettings,
    FloatField,
    Group,
    IntegerField,
    Note,
    experiments,
    setting,
)
from bandits.figures.experiment_settings import ArmsField, seed_setting
from bandits.simulation.outcome import Outcome
from bandits.stats.estimates import estimate_paired_difference, find_lowest_means, rank_by_mean

type Measure = Literal["reward", "optimal"]

MEASURES: tuple[Measure, ...] = ("reward", "optimal")
RUNS_OPTIONS = (100, 500, 2_000)
STEPS_OPTIONS = (100, 1_000, 10_000)
ARM_FIELDS: dict[str, Field] = {
    "random": IntegerField(10, 2, 100, label="Arms"),
    "centre": FloatField(0, -10, 10, label="Centre of the means"),
    "noise": FloatField(1, 0, 100, label="Noise"),
}
"""The attributes of the arms that have a control, by the control's key."""


@dataclass
class _TestbedArmsField(ArmsField):
    @override
    def parse_value(self, value: Any, name: str) -> Arms:
        arms = Arms.parse(value)
        table = arms.to_table()
        if table.keys() - ARM_FIELDS.keys() != {"rewards"}:
            raise InputError("The testbed's arms are random and Gaussian, and they do not change.")
        for key, field in ARM_FIELDS.items():
            field.parse_value(table.get(key, field.default), field.label)
        return arms


class ProblemSettings(FigureSettings):
    arms: Arms = setting("arms", _TestbedArmsField({"random": 10, "rewards": "gaussian"}))
    rounds: int = setting("rounds", IntegerField(1_000, 10, 100_000, label="Steps"))
    runs: int = setting("runs", IntegerField(2_000, 10, 20_000))
    seed: int = seed_setting()


def apply_arm_control[S: ProblemSettings](settings: S, key: str, value: Any) -> S:
    """For `Figure.apply_control`, with a key of `ARM_FIELDS`."""
    field = ARM_FIELDS[key]
    table = settings.arms.to_table() | {key: field.parse_value(value, field.label)}
    return replace(settings, arms=Arms.parse(table))


def build_problem_controls(settings: ProblemSettings) -> Group:
    table = settings.arms.to_table()
    arm_entries = [
        Entry(key, field.label, f"{table.get(key, field.default):.12g}") for key, field in ARM_FIELDS.items()
    ]
    size_controls = [
        experiments.build_count_choice("rounds", "Steps", settings.rounds, STEPS_OPTIONS),
        experiments.build_count_choice("runs", "Runs", settings.runs, RUNS_OPTIONS),
        experiments.build_seed_entry(settings.seed),
    ]
    return Group("Change the problem", [Controls(arm_entries), Controls(size_controls)], folded=True)


def compute_mean_per_step(outcome: Outcome, measure: Measure, after: ArrayLike, until: ArrayLike) -> Floats:
    """Each run's mean over the steps in (`after`, `until`]. Both must be recorded steps, or 0."""
    totals = outcome.record.reward if measure == "reward" else outcome.record.best_pulls
    after, until = np.asarray(after), np.asarray(until)
    start_totals = np.where(after[..., None] > 0, totals[outcome.rounds.searchsorted(after)], 0)
    end_totals = totals[outcome.rounds.searchsorted(until)]
    return np.asarray((end_totals - start_totals) / (until - after)[..., None])


def build_caption(experiment: Experiment, finished_runs: int) -> Note:
    progress = f"{finished_runs:,} of " if finished_runs < experiment.runs else ""
    return Note(
        f"Synthetic data from seed {experiment.seed}: the mean of {progress}{experiment.runs:,} runs, "
        f"each on {experiment.arms.count} new arms. Every rule gets the same luck. "
        "Bands and ± show 95% intervals."
    )


def format_verdict(scores: Mapping[str, Floats], predicate: str, unit: str = "") -> str:
    """Names the entry of `scores` with the highest mean over the runs, and its lead."""
    names = list(scores)
    losses = [-run_scores for run_scores in scores.values()]
    if len(names) == 1:
        return f"{names[0]} has no rival here."
    if len(leaders := find_lowest_means(losses)) > 1:
        return f"{format_list([names[index] for index in leaders])} are too close to call."
    best, runner_up, *_ = rank_by_mean(losses)
    lead = format_estimate(estimate_paired_difference(losses[runner_up], losses[best]))
    return f"{names[best]} {predicate}: {lead}{unit} more than {names[runner_up]}."
