"""The base of figures whose block gives an experiment, and names the controls to show."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, override

from bandits.core.errors import InputError
from bandits.core.validation import validate_list, validate_number
from bandits.experiment import Experiment
from bandits.figures import experiments
from bandits.figures.controls import Slider
from bandits.figures.experiment_settings import ExperimentSettings
from bandits.figures.fields import Field
from bandits.figures.figure import Figure
from bandits.figures.settings import setting
from bandits.policies import series_styles
from bandits.simulation.sweep_targets import SweepTarget, find_target, list_targets
from bandits.views.nodes import Node

_TARGET_KEY_PREFIX = "vary."
_SEED_BUTTON = "luck"
_CONTROLS_HELP = (
    "The controls to show: any that a sweep can vary, such as ucb1.c or gap, and luck for a button"
)
# A rounds slider also goes above the block's value, which is where a sweep's suggestions end.
_ROUNDS_MULTIPLES = (2, 4, 10)


class TunableSettings(ExperimentSettings):
    controls: list[str] | None = setting("controls", Field(None, help=_CONTROLS_HELP, private=True))
    # By sweep target. They are computed once, from the block, so that a slider's stops never move with it.
    slider_stops: dict[str, list[float]] = setting("stops", Field({}, private=True, view_only=True))


class TunableFigure[S: TunableSettings, R](Figure[S, R]):
    @override
    def validate_settings(self, settings: S) -> S:
        return experiments.validate_experiment(settings)

    @override
    def parse_block_settings(self, block: Mapping[str, Any]) -> S:
        settings = super().parse_block_settings(block)
        if settings.controls is None:
            return settings
        experiment = settings.build_experiment()
        targets = list_targets(experiment)
        names = validate_list(settings.controls, "controls")
        keys = [find_target(experiment, name) for name in names if name != _SEED_BUTTON]
        stops = {key: _list_stops(key, targets[key]) for key in keys if targets[key].policy_index is None}
        return replace(settings, controls=names, slider_stops=stops)

    @override
    def apply_control(self, settings: S, key: str, value: Any) -> S:
        if not key.startswith(_TARGET_KEY_PREFIX):
            return experiments.apply_policy_control(settings, key, value)
        experiment = settings.build_experiment()
        target = list_targets(experiment)[find_target(experiment, key.removeprefix(_TARGET_KEY_PREFIX))]
        varied = target.vary(validate_number(value, target.label))
        return replace(settings, arms=varied.arms, rounds=varied.rounds, delay=varied.delay)

    @override
    def apply_action(self, settings: S, action: str) -> S:
        if action == experiments.NEXT_SEED_ACTION:
            return replace(settings, seed=settings.seed + 1)
        return super().apply_action(settings, action)

    @override
    def is_cheap(self, settings: S) -> bool:
        return experiments.is_cheap_experiment(settings.build_experiment())


def build_tunable_controls(settings: TunableSettings) -> list[Node]:
    """The controls that the block names, or else each policy's main parameters, sizes and seed."""
    experiment = settings.build_experiment()
    if settings.controls is None:
        return _build_default_controls(experiment)
    targets = list_targets(experiment)
    controls: list[Node] = []
    for name in settings.controls:
        if name == _SEED_BUTTON:
            controls.append(experiments.build_next_seed_button())
            continue
        try:
            key = find_target(experiment, name)
        except InputError:  # a link has replaced its policy
            continue
        target = targets[key]
        if target.policy_index is not None:
            controls.append(_build_policy_control(experiment, target.policy_index, key.rpartition(".")[2]))
            continue
        stops = settings.slider_stops.get(key) or _list_stops(key, target)
        value = stops[0] if target.current is None else target.current
        controls.append(Slider(_TARGET_KEY_PREFIX + key, target.label, value, stops=sorted({*stops, value})))
    return controls


def _list_stops(key: str, target: SweepTarget) -> list[float]:
    stops = target.select_values(())
    if key != "rounds":
        return stops
    for rounds in [stops[-1] * multiple for multiple in _ROUNDS_MULTIPLES]:
        try:
            target.vary(rounds)
        except InputError:  # past a limit
            break
        stops.append(rounds)
    return stops


def _build_default_controls(experiment: Experiment) -> list[Node]:
    parameter_controls = [
        _build_policy_control(experiment, index, parameter.name)
        for index, policy in enumerate(experiment.policies)
        for parameter in policy.main_parameters
    ]
    return [
        *parameter_controls,
        experiments.build_count_entry("rounds", "Rounds", experiment.rounds),
        experiments.build_count_entry("runs", "Runs", experiment.runs),
        experiments.build_seed_entry(experiment.seed),
    ]


def _build_policy_control(experiment: Experiment, index: int, name: str) -> Node:
    policies = experiment.policies
    style = series_styles.assign_styles(policies)[index]
    key = experiments.get_policy_key(index, name)
    control = experiments.build_parameter_control(policies[index], name, key, **style)
    if len(policies) > 1:
        control.label = f"{series_styles.build_short_labels(policies)[index]}: {control.label}"
        control.help = None
    return control
