"""UCB1 on one problem whose rewards are counted in ever larger units, to show that c has units too."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import override

import numpy as np

from bandits.core.arrays import Floats
from bandits.core.formatting import MISSING, format_percent
from bandits.environments.arms import Arms
from bandits.experiment import Experiment
from bandits.figures import (
    Axis,
    Cell,
    Controls,
    Figure,
    FigureSettings,
    FloatField,
    IntegerField,
    Line,
    LineChart,
    Node,
    Note,
    Reference,
    Sentence,
    Slider,
    Table,
    Tick,
    experiments,
    setting,
)
from bandits.figures.experiment_settings import seed_setting
from bandits.figures.lesson_nodes import build_estimate_cell
from bandits.policies.series_styles import assign_styles
from bandits.policies.ucb import UCB1
from bandits.simulation.runner import run
from bandits.stats.estimates import estimate_mean, estimate_means

MEANS = (1.0, 0.5, 0.0)
SCALES = (0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100)
TABLE_SCALES = (0.01, 1, 100)
ROUNDS = 500
_RANDOM_POLICY_REGRET = ROUNDS * (max(MEANS) - sum(MEANS) / len(MEANS))
_FIXED_STYLE, _SCALED_STYLE = assign_styles([UCB1(), UCB1()])
_SCALED_LABEL = "c = scale"


class ScaleSettings(FigureSettings):
    c: float = setting("c", FloatField(1, 0, 1000, label="c"))
    runs: int = setting("runs", IntegerField(200, 2, 500))
    seed: int = seed_setting()


@dataclass(frozen=True)
class RelativeRegrets:
    """Each run's regret as a fraction of the regret of uniformly random pulls."""

    scaled: Floats
    """With c equal to the scale. All scores then scale together, so the result is the same at every scale."""
    fixed: dict[float, Floats]
    """With a fixed c, by scale."""


def compute_relative_regret(settings: ScaleSettings, scale: float, c: float) -> Floats:
    arms = Arms([scale * mean for mean in MEANS], rewards="gaussian", noise=scale)
    result = run(Experiment(arms, [UCB1(c=c)], ROUNDS, settings.runs, settings.seed))
    final_regrets: Floats = result[0].run_regret[-1]
    return final_regrets / (scale * _RANDOM_POLICY_REGRET)


class ScaleFigure(Figure[ScaleSettings, RelativeRegrets]):
    settings_type = ScaleSettings

    @override
    def compute_results(self, settings: ScaleSettings) -> Iterator[tuple[float, RelativeRegrets]]:
        scaled = compute_relative_regret(settings, scale=1, c=1)
        fixed: dict[float, Floats] = {}
        for scale in SCALES:
            fixed[scale] = compute_relative_regret(settings, scale, settings.c)
            yield len(fixed) / len(SCALES), RelativeRegrets(scaled, dict(fixed))

    @override
    def build_nodes(self, settings: ScaleSettings, result: RelativeRegrets) -> list[Node]:
        c = settings.c
        slider = Slider("c", "c: optimism", c, stops=sorted({*SCALES, c}), text=f"{c:g}", **_FIXED_STYLE)
        means = {scale: round(float(regrets.mean()), 9) for scale, regrets in result.fixed.items()}
        best_scale, worst_scale = min(means, key=means.__getitem__), max(means, key=means.__getitem__)
        return [
            Controls([slider, experiments.build_seed_entry(settings.seed)]),
            _build_chart(result, f"c = {c:g}"),
            _build_table(result, f"c = {c:g}"),
            Sentence(
                f"With c = {c:g}, UCB1 loses {format_percent(means[best_scale])} as much as random pulls "
                f"at a scale of {best_scale:g}, "
                f"and {format_percent(means[worst_scale])} at a scale of {worst_scale:g}."
            ),
            Note(
                f"Synthetic data from seed {settings.seed}. Each point is the mean of "
                f"{settings.runs:,} runs of {ROUNDS} rounds, with the same luck at every scale. "
                "Bands and ± show 95% intervals."
            ),
        ]


def _build_chart(result: RelativeRegrets, fixed_label: str) -> LineChart:
    fixed = estimate_means(np.array(list(result.fixed.values())))
    scaled = estimate_means(np.array([result.scaled, result.scaled]))
    min_scale, max_scale = SCALES[0], SCALES[-1]
    lines = [
        Line(
            fixed_label,
            list(result.fixed),
            fixed.mean,
            low=fixed.low,
            high=fixed.high,
            style="line-points",
            **_FIXED_STYLE,
        ),
        Line(
            _SCALED_LABEL,
            [min_scale, max_scale],
            scaled.mean,
            low=scaled.low,
            high=scaled.high,
            **_SCALED_STYLE,
        ),
    ]
    ticks = [Tick(scale, f"× {scale:g}") for scale in SCALES[::2]]
    return LineChart(
        "UCB1's regret, as a share of what random pulls lose",
        Axis("Scale of the rewards", minimum=min_scale, maximum=max_scale, log=True, ticks=ticks),
        Axis(minimum=0, maximum=1.1, percent=True),
        lines,
        references=[Reference(1, "no better than random", axis="y")],
    )


def _build_table(result: RelativeRegrets, fixed_label: str) -> Table:
    rows = [
        [
            Cell(fixed_label, **_FIXED_STYLE),
            *(_build_cell(result.fixed.get(scale)) for scale in TABLE_SCALES),
        ],
        [Cell(_SCALED_LABEL, **_SCALED_STYLE), *(_build_cell(result.scaled) for _ in TABLE_SCALES)],
    ]
    return Table(
        "The same share, at three scales", ["UCB1", *(f"× {scale:g}" for scale in TABLE_SCALES)], rows
    )


def _build_cell(relative_regrets: Floats | None) -> Cell:
    if relative_regrets is None:
        return Cell(MISSING)
    return build_estimate_cell(estimate_mean(100 * relative_regrets), unit="%")


FIGURE = ScaleFigure
