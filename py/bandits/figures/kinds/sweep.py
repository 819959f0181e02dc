"""An experiment's final regret as one setting varies."""

from collections.abc import Iterator
from typing import Any, override

from bandits.figures import Exports, Figure, Node, experiments, sweeps
from bandits.figures.sweeps import SweepSettings
from bandits.simulation.sweeps import Sweep


class SweepFigure(Figure[SweepSettings, Sweep]):
    settings_type = SweepSettings

    @override
    def validate_settings(self, settings: SweepSettings) -> SweepSettings:
        return sweeps.validate_sweep(experiments.validate_experiment(settings))

    @override
    def apply_control(self, settings: SweepSettings, key: str, value: Any) -> SweepSettings:
        if key in sweeps.SWEEP_KEYS:
            return sweeps.apply_sweep_control(settings, key, value)
        return sweeps.reset_stale_sweep(settings, experiments.apply_policy_control(settings, key, value))

    @override
    def compute_results(self, settings: SweepSettings) -> Iterator[tuple[float, Sweep]]:
        return sweeps.compute_sweep(settings)

    @override
    def get_exports(self, settings: SweepSettings, result: Sweep) -> Exports:
        return {"sweep.csv": result.to_csv, "experiment.toml": result.experiment.to_toml}

    @override
    def build_nodes(self, settings: SweepSettings, result: Sweep) -> list[Node]:
        return sweeps.build_sweep_nodes(result)


FIGURE = SweepFigure
