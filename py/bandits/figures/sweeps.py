"""A sweep's settings and view, shared by the lab and the sweep figure."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from bandits.core.errors import InputError
from bandits.core.validation import format_short, validate_number_list
from bandits.figures import experiments
from bandits.figures.controls import Choice, Controls, Entry, Option
from bandits.figures.experiment_settings import ExperimentSettings
from bandits.figures.fields import FloatListField, TextField
from bandits.figures.labelled_validation import validate_parameter_value
from bandits.figures.settings import setting
from bandits.simulation import sweep_report
from bandits.simulation.sweep_targets import find_target, list_targets
from bandits.simulation.sweeps import Sweep, plan_sweep
from bandits.views.blocks import Note, Sentence
from bandits.views.nodes import Node

SWEEP_KEYS = ("sweep", "values")
_MAX_VALUES = 12


class SweepSettings(ExperimentSettings):
    sweep_target: str | None = setting(
        "sweep",
        TextField(
            None,
            label="The setting to vary",
            help="The setting to vary, such as ucb1.c, gap, arms, rounds or delay",
        ),
    )
    sweep_values: list[float] | None = setting(
        "values",
        FloatListField(
            None,
            min_length=1,
            max_length=_MAX_VALUES,
            label="The values",
            help=f"Up to {_MAX_VALUES} values. By default a few that suit the setting",
        ),
    )

    def plan_sweep(self) -> Sweep:
        return plan_sweep(self.build_experiment(), [(self.sweep_target, self.sweep_values)])


def validate_sweep[S: SweepSettings](settings: S) -> S:
    if settings.sweep_target is None and settings.sweep_values is None:
        return settings
    return replace(settings, sweep_target=settings.plan_sweep().key)


def compute_sweep(settings: SweepSettings) -> Iterator[tuple[float, Sweep]]:
    sweep = settings.plan_sweep()
    return ((progress, sweep) for progress in sweep.run_points(experiments.simulate))


def apply_sweep_control[S: SweepSettings](settings: S, key: str, value: Any) -> S:
    """For `Figure.apply_control`, with one of `SWEEP_KEYS`."""
    experiment = settings.build_experiment()
    if key == "sweep":
        return replace(settings, sweep_target=find_target(experiment, str(value)), sweep_values=None)
    target_key = find_target(experiment, settings.sweep_target)
    target = list_targets(experiment)[target_key]
    values = validate_number_list(value or (), "The values", integer=target.is_integer)
    settings = settings.with_value("values", values or None)
    if target.policy_index is not None:
        policy, parameter_name = settings.policies[target.policy_index], target_key.rpartition(".")[2]
        for number in settings.sweep_values or ():
            validate_parameter_value(policy, parameter_name, number)
    return settings


def reset_stale_sweep[S: SweepSettings](previous: S, settings: S) -> S:
    """After an edit to the experiment, resets the sweep's values, then its target, if they no longer fit."""
    if settings.sweep_target is None:
        return settings
    if settings.sweep_target.startswith("delay") and settings.delay.kind != previous.delay.kind:
        settings = replace(settings, sweep_values=None)  # each kind of delay has its own unit
    for candidate in (settings, replace(settings, sweep_values=None)):
        try:
            candidate.plan_sweep()
        except InputError:
            continue
        return candidate
    return replace(settings, sweep_target=None, sweep_values=None)


def build_sweep_nodes(sweep: Sweep) -> list[Node]:
    options = [Option(key, target.label) for key, target in list_targets(sweep.experiment).items()]
    values_text = ", ".join(map(format_short, sweep.values))
    controls = [
        Choice("sweep", "Vary", sweep.key, options, style="select"),
        Entry("values", "Values", values_text, wide=True),
    ]
    return [
        Controls(controls),
        sweep_report.build_chart(sweep),
        Sentence(sweep.verdict()),
        sweep_report.build_table(sweep),
        Note(experiments.format_method_caption(sweep.experiment, "point")),
    ]
