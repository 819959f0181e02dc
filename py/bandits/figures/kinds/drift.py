"""Rules that remember everything against rules that forget, on arms whose means wander."""

from dataclasses import replace
from functools import lru_cache
from typing import override

import numpy as np

from bandits.environments import create_environment
from bandits.environments.arms import Arms
from bandits.experiment import Experiment
from bandits.figures import (
    Axis,
    Cell,
    Controls,
    FigureSettings,
    FloatField,
    IntegerField,
    Line,
    LineChart,
    Node,
    Note,
    Sentence,
    Slider,
    Table,
    downsample_indices,
    experiments,
    results,
    setting,
)
from bandits.figures.experiment_settings import seed_setting
from bandits.figures.lesson_nodes import build_estimate_cell, describe_difference
from bandits.policies.forgetting import SlidingWindowUCB
from bandits.policies.greedy import EpsilonGreedy
from bandits.policies.series_styles import assign_styles
from bandits.policies.ucb import UCB1
from bandits.simulation.result import Result
from bandits.stats.estimates import estimate_mean

MEANS = (0.7, 0.5, 0.3)
ROUNDS = 3_000
DRIFT_STOPS = (0, 0.001, 0.003, 0.005, 0.01, 0.02, 0.03, 0.05)
STEP_SIZE_STOPS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1)
WINDOW_STOPS = (10, 20, 50, 100, 200, 500, 1_000, 2_000)
BONUS_WEIGHT = 0.5  # the same in both UCB policies, so that they differ only in the window
_ARM_COLOURS = (0, 4, 5)  # distinct from the policies' colours
_LINE_LABELS = ("ε, mean", "ε, step", "UCB, mean", "UCB, window")
_ROW_LABELS = (
    "ε-greedy, running mean",
    "ε-greedy, constant step",
    "UCB, running mean",
    "UCB, sliding window",
)


class DriftSettings(FigureSettings):
    drift: float = setting("drift", FloatField(0.02, 0, 1, help="A mean's typical step in a round"))
    step_size: float = setting("step_size", FloatField(0.1, 0.001, 1, label="The step"))
    window: int = setting(
        "window", IntegerField(200, 1, ROUNDS, help="The rounds that the sliding window keeps")
    )
    runs: int = setting("runs", IntegerField(100, 1, 2_000))
    seed: int = seed_setting()


class DriftFigure(experiments.ExperimentFigure[DriftSettings]):
    settings_type = DriftSettings

    @override
    def build_experiment(self, settings: DriftSettings) -> Experiment:
        policies = [
            EpsilonGreedy(),
            EpsilonGreedy(step_size=settings.step_size),
            UCB1(c=BONUS_WEIGHT),
            SlidingWindowUCB(xi=BONUS_WEIGHT**2, window=settings.window),
        ]
        return Experiment(Arms(MEANS, drift=settings.drift), policies, ROUNDS, settings.runs, settings.seed)

    @override
    def build_nodes(self, settings: DriftSettings, result: Result) -> list[Node]:
        experiment = result.experiment
        _, step_style, _, window_style = assign_styles(experiment.policies)
        controls = [
            _build_slider("drift", "Drift a round", settings.drift, DRIFT_STOPS),
            replace(
                _build_slider("step_size", "Constant step α", settings.step_size, STEP_SIZE_STOPS),
                **step_style,
            ),
            replace(_build_slider("window", "Window τ", settings.window, WINDOW_STOPS), **window_style),
            experiments.build_seed_entry(settings.seed),
        ]
        chart = results.build_regret_chart(result)
        chart.lines = [
            replace(line, label=label) for line, label in zip(chart.lines, _LINE_LABELS, strict=True)
        ]
        step_comparison = describe_difference(result.difference(1, 0))
        window_comparison = describe_difference(result.difference(3, 2))
        return [
            Controls(controls),
            chart,
            _build_means_chart(experiment.arms, experiment.seed),
            _build_table(result),
            Sentence(
                f"In ε-greedy, a constant step {step_comparison} the running mean. "
                f"In UCB, a sliding window {window_comparison} the running mean."
            ),
            Note(experiments.format_method_caption(experiment)),
        ]


def _build_slider(key: str, label: str, value: float, stops: tuple[float, ...]) -> Slider:
    return Slider(key, label, value, stops=sorted({*stops, value}), text=f"{value:,g}")


def _build_table(result: Result) -> Table:
    rows = []
    for outcome, label, style in zip(
        result, _ROW_LABELS, assign_styles(result.experiment.policies), strict=True
    ):
        best_arm_percent = estimate_mean(100 * outcome.record.best_pulls[result.index()] / result.reached)
        regret_cell = build_estimate_cell(result.regret(outcome))
        rows.append([Cell(label, **style), regret_cell, build_estimate_cell(best_arm_percent, 1, unit="%")])
    return Table(f"After {result.reached:,} rounds", ["Rule", "Regret", "Pulls of the best arm"], rows)


@lru_cache(maxsize=1)
def _build_means_chart(arms: Arms, seed: int) -> LineChart:
    environment = create_environment(arms, seed, range(1))
    slice_rounds = environment.max_slice_rounds
    means = []
    for first_round in range(1, ROUNDS + 1, slice_rounds):
        environment.prepare_slice(first_round, slice_rounds, np.zeros((1, arms.count)))
        means += [environment.get_means(t)[0] for t in range(first_round, first_round + slice_rounds)]
    rows = downsample_indices(range(ROUNDS), max_points=100)
    lines = [
        Line(f"Arm {name}", rows + 1, np.array(means)[rows, arm], colour=_ARM_COLOURS[arm])
        for arm, name in enumerate(arms.names)
    ]
    x_axis, y_axis = Axis("Round", minimum=0, maximum=ROUNDS), Axis(minimum=0, maximum=1)
    return LineChart("The arms' true means in the first run", x_axis, y_axis, lines, height=170)


FIGURE = DriftFigure
