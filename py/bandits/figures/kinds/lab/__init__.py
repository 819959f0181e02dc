"""The lab: one experiment, seen as a race, from inside one run, or as one setting varies."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, override

from bandits.figures import Choice, Exports, Figure, IntegerField, Node, Option, experiments, sweeps
from bandits.figures.editors.arms import validate_arm_count
from bandits.figures.editors.rules import validate_policy_count
from bandits.figures.kinds.lab import edits, inside, race, setup
from bandits.figures.kinds.lab.settings import VIEW_LABELS, LabSettings
from bandits.simulation.result import Result
from bandits.simulation.sweeps import Sweep
from bandits.simulation.traces import select_traced_rounds

type LabResult = Result | inside.TracedRun | Sweep

# Inside opens at this fraction of the horizon, when beliefs are still changing.
_EARLY_ROUND_DIVISOR = 25


class LabFigure(Figure[LabSettings, LabResult]):
    settings_type = LabSettings

    def __init__(self) -> None:
        self._tracer = inside.Tracer()

    @override
    def validate_settings(self, settings: LabSettings) -> LabSettings:
        settings = experiments.validate_experiment(settings)
        validate_policy_count(settings.policies)
        validate_arm_count(settings.arms)
        IntegerField(1, 1, settings.runs).parse_value(settings.run_number, "The run")
        return sweeps.validate_sweep(settings)

    @override
    def apply_control(self, settings: LabSettings, key: str, value: Any) -> LabSettings:
        if key == "view":
            return _switch_view(settings, value)
        if key == "round":
            return _move_to_round(settings, value)
        if key in sweeps.SWEEP_KEYS:
            return sweeps.apply_sweep_control(settings, key, value)
        if key == "runs":
            settings = replace(settings, run_number=1)
        return sweeps.reset_stale_sweep(settings, edits.apply_experiment_control(settings, key, value))

    @override
    def apply_action(self, settings: LabSettings, action: str) -> LabSettings:
        if action == inside.NEXT_RUN_ACTION:
            return replace(settings, run_number=settings.run_number % settings.runs + 1)
        return sweeps.reset_stale_sweep(settings, edits.apply_experiment_action(settings, action))

    @override
    def compute_results(self, settings: LabSettings) -> Iterator[tuple[float, LabResult]]:
        match settings.view:
            case "inside":
                return self._tracer.trace_run(settings.build_experiment(), settings.run_number)
            case "sweep":
                return sweeps.compute_sweep(settings)
        return experiments.simulate(settings.build_experiment())

    @override
    def build_nodes(self, settings: LabSettings, result: LabResult) -> list[Node]:
        match result:
            case Result():
                body = race.build_race_view(result, settings.round)
            case Sweep():
                body = sweeps.build_sweep_nodes(result)
            case inside.TracedRun():
                body = inside.build_inside_view(result, settings.round)
        options = [Option(view, label) for view, label in VIEW_LABELS.items()]
        tabs = Choice("view", "View", settings.view, options, style="tabs")
        return [*setup.build_setup_nodes(result.experiment, settings.original_policies), tabs, *body]

    @override
    def get_exports(self, settings: LabSettings, result: LabResult) -> Exports:
        if isinstance(result, Result):
            return experiments.get_experiment_exports(result)
        return {f"{settings.view}.csv": result.to_csv, "experiment.toml": result.experiment.to_toml}


def _switch_view(settings: LabSettings, view: object) -> LabSettings:
    """Inside opens at the selected round, or else at an early one. The other views open at the end."""
    if view == settings.view:
        return settings
    early_round = max(1, settings.rounds // _EARLY_ROUND_DIVISOR)
    round = (settings.round or early_round) if view == "inside" else None
    return replace(settings.with_value("view", view), round=round)


def _move_to_round(settings: LabSettings, value: object) -> LabSettings:
    """In Inside, where not every round is traced, a step forward goes to the next traced round."""
    moved = settings.with_value("round", value)
    if settings.view != "inside":
        return moved
    traced_rounds = select_traced_rounds(settings.rounds, settings.arms.count)
    next_index = int(traced_rounds.searchsorted(settings.round or settings.rounds, side="right"))
    is_step_forward = next_index < len(traced_rounds) and moved.round == traced_rounds[next_index - 1] + 1
    return replace(moved, round=int(traced_rounds[next_index])) if is_step_forward else moved


FIGURE = LabFigure
