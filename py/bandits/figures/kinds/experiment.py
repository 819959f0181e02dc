"""Any experiment as a race, with sliders for its rules' parameters."""

from collections.abc import Iterator
from dataclasses import replace
from math import log, sqrt
from typing import Any, override

from bandits.core.formatting import format_count, format_number
from bandits.experiment import Experiment
from bandits.figures import (
    BooleanField,
    Controls,
    Exports,
    Field,
    Group,
    Node,
    Note,
    experiments,
    results,
    setting,
)
from bandits.figures.tunable import TunableFigure, TunableSettings, build_tunable_controls
from bandits.policies.adversarial import EXP3
from bandits.simulation.result import Result


class RaceSettings(TunableSettings):
    # With `version` and `at`, a file for `bandits run` is a valid block.
    version: int | None = setting("version", Field(None))
    reported_rounds: list[int] | None = setting("at", Field(None))
    show_means: bool = setting(
        "show_means", BooleanField(True, view_only=True, help="Whether the table gives the true means")
    )
    show_exp3_bound: bool = setting(
        "exp3_bound",
        BooleanField(False, private=True, view_only=True, help="Whether to state EXP3's regret bound"),
    )

    @override
    def build_experiment(self) -> Experiment:
        experiment = super().build_experiment()
        return experiment if self.reported_rounds is None else experiment.replace(at=self.reported_rounds)


class RaceFigure(TunableFigure[RaceSettings, Result]):
    settings_type = RaceSettings

    @override
    def validate_settings(self, settings: RaceSettings) -> RaceSettings:
        if settings.version is not None:
            Experiment.extract_settings({"version": settings.version})
        data = settings.build_experiment().to_dict()
        return replace(
            super().validate_settings(settings), version=data["version"], reported_rounds=data.get("at")
        )

    @override
    def apply_control(self, settings: RaceSettings, key: str, value: Any) -> RaceSettings:
        if key.endswith("rounds"):  # the page shows every round, so `at` must not block a shorter horizon
            settings = replace(settings, reported_rounds=None)
        return super().apply_control(settings, key, value)

    @override
    def compute_results(self, settings: RaceSettings) -> Iterator[tuple[float, Result]]:
        return experiments.simulate(settings.build_experiment())

    @override
    def get_exports(self, settings: RaceSettings, result: Result) -> Exports:
        return experiments.get_experiment_exports(result)

    @override
    def build_nodes(self, settings: RaceSettings, result: Result) -> list[Node]:
        spread_chart = results.build_spread_chart(result, result.recorded(settings.round))
        code = experiments.build_python_code(result.experiment, settings.round)
        bound_notes = _build_exp3_bound_notes(result.experiment) if settings.show_exp3_bound else []
        return [
            Controls(build_tunable_controls(settings)),
            *results.build_race_report(result, settings.round, show_means=settings.show_means),
            *bound_notes,
            Note(experiments.format_method_caption(result.experiment)),
            Group("Each run's regret", [spread_chart], folded=True),
            Group("Repeat this in Python", [code], folded=True),
        ]


def compute_exp3_bound(experiment: Experiment) -> float:
    """EXP3's bound on expected regret: Auer, Cesa-Bianchi, Freund and Schapire (2002), corollary 3.2."""
    arm_count = experiment.arms.count
    return 2.63 * sqrt(experiment.rounds * arm_count * log(arm_count))


def _build_exp3_bound_notes(experiment: Experiment) -> list[Node]:
    """The bound holds only with the default γ and instant feedback."""
    if EXP3() not in experiment.policies or not experiment.delay.is_instant:
        return []
    bound = format_number(compute_exp3_bound(experiment), 0)
    horizon = format_count(experiment.rounds, "round")
    return [Note(f"Over {horizon}, EXP3 promises to lose at most {bound} on average.", "info")]


FIGURE = RaceFigure
