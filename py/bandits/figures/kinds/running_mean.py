"""One arm's running mean, settling on its true chance."""

from collections.abc import Iterator
from dataclasses import replace
from typing import override

import numpy as np

from bandits.core.arrays import Floats
from bandits.core.formatting import format_percent
from bandits.environments.arms import Arms
from bandits.environments.stationary import SimulatedRewards
from bandits.figures import (
    Axis,
    Controls,
    Figure,
    FigureSettings,
    FloatField,
    Line,
    LineChart,
    Node,
    Sentence,
    Slider,
    experiments,
    setting,
)
from bandits.figures.experiment_settings import seed_setting

PULL_COUNT = 128
EARLY_PULL_COUNT = 5
_SAMPLE_COUNT = 8


class RunningMeanSettings(FigureSettings):
    mean: float = setting("mean", FloatField(0.55, 0, 1, label="The true chance"))
    seed: int = seed_setting()


class RunningMeanFigure(Figure[RunningMeanSettings, Floats]):
    """Its result is the running mean of independent samples, with shape (samples, pulls)."""

    settings_type = RunningMeanSettings
    is_small = True

    @override
    def compute_results(self, settings: RunningMeanSettings) -> Iterator[tuple[float, Floats]]:
        source = SimulatedRewards(Arms([settings.mean] * _SAMPLE_COUNT), settings.seed, range(1))
        rewards = source(np.arange(_SAMPLE_COUNT), np.zeros(_SAMPLE_COUNT, np.int64), PULL_COUNT)
        yield 1.0, rewards.cumsum(axis=1) / np.arange(1.0, PULL_COUNT + 1)

    @override
    def apply_action(self, settings: RunningMeanSettings, action: str) -> RunningMeanSettings:
        if action == experiments.NEXT_SEED_ACTION:
            return replace(settings, seed=settings.seed + 1)
        return super().apply_action(settings, action)

    @override
    def is_cheap(self, settings: RunningMeanSettings) -> bool:
        return True

    @override
    def build_nodes(self, settings: RunningMeanSettings, result: Floats) -> list[Node]:
        mean, pulls = settings.mean, np.arange(1, PULL_COUNT + 1)
        first_sample, *other_samples = result.round(3)
        lines = [
            *(Line("", pulls, sample, style="faint") for sample in other_samples),
            Line("Truth", [1, PULL_COUNT], [mean, mean], style="guide"),
            Line("Estimate", pulls, first_sample, colour=0),
        ]
        controls = [
            Slider("mean", "True chance of a reward", mean, 0, 1, 0.05, text=format_percent(mean)),
            experiments.build_next_seed_button(),
        ]
        x_axis, y_axis = (
            Axis("Pulls", minimum=1, maximum=PULL_COUNT),
            Axis(minimum=0, maximum=1, percent=True),
        )
        early_range, final_range = (
            _format_range(result[:, count - 1]) for count in (EARLY_PULL_COUNT, PULL_COUNT)
        )
        return [
            Controls(controls),
            LineChart(f"The mean so far, in {_SAMPLE_COUNT} tries", x_axis, y_axis, lines, height=190),
            Sentence(
                f"After {EARLY_PULL_COUNT} pulls, the estimates run from {early_range}. "
                f"After {PULL_COUNT}, from {final_range}."
            ),
        ]


def _format_range(estimates: Floats) -> str:
    return f"{format_percent(estimates.min())} to {format_percent(estimates.max())}"


FIGURE = RunningMeanFigure
