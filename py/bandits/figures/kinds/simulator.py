"""A race of greedy, ε-greedy and UCB1 on a few arms whose means start hidden."""

from dataclasses import replace
from typing import Any, override

import numpy as np

from bandits import rng
from bandits.core import limits
from bandits.experiment import Experiment
from bandits.figures import (
    BooleanField,
    Button,
    Controls,
    Entry,
    FigureSettings,
    FloatField,
    FloatListField,
    Group,
    IntegerField,
    Node,
    Note,
    Toggle,
    experiments,
    results,
    setting,
)
from bandits.figures.experiment_settings import (
    normalize_round,
    round_setting,
    rounds_setting,
    runs_setting,
    seed_setting,
)
from bandits.policies.greedy import EpsilonGreedy, Greedy
from bandits.policies.series_styles import assign_styles
from bandits.policies.ucb import UCB1
from bandits.simulation.result import Result

ROUNDS_OPTIONS = (500, 2_000, 10_000, 100_000)
RUNS_OPTIONS = (1, 20, 100, 1_000)
_DRAWN_ARM_COUNT = 4
_NEW_ARMS_ACTION = "new-arms"


def draw_means(seed: int, draw_index: int) -> list[float]:
    """Distinct means in hundredths, in random order, with the top two 0.05 to 0.15 apart."""
    keys = rng.derive_keys(seed, rng.Stream.NEW_ARMS, range(draw_index, draw_index + 1))
    uniforms = iter(rng.draw_uniform(keys, np.arange(2 * _DRAWN_ARM_COUNT)).tolist())

    def pop_random(candidates: list[int]) -> int:
        return candidates.pop(int(next(uniforms) * len(candidates)))

    best = pop_random(list(range(45, 86)))
    second = best - pop_random(list(range(5, 16)))
    lower_candidates = list(range(5, second))
    percents = [best, second, *(pop_random(lower_candidates) for _ in range(_DRAWN_ARM_COUNT - 2))]
    return [pop_random(percents) / 100 for _ in range(_DRAWN_ARM_COUNT)]


class SimulatorSettings(FigureSettings):
    epsilon: float = setting("epsilon", FloatField(0.1, 0, 1, label="ε"))
    c: float = setting("c", FloatField(0.5, 0, limits.MAX_MAGNITUDE, label="c"))
    rounds: int = rounds_setting(500)
    runs: int = runs_setting(100)
    seed: int = seed_setting(7)
    round: int | None = round_setting()
    means: list[float] = setting(
        "arms",
        FloatListField([0.35, 0.15, 0.55, 0.45], 0, 1, max_length=results.MAX_ARM_COLUMNS, label="The means"),
    )
    has_random_means: bool = setting(
        "fresh_arms", BooleanField(False, help="Whether each run draws its own means")
    )
    draw_count: int = setting(
        "deals", IntegerField(0, 0, 10**9, view_only=True, help="How often New arms was pressed")
    )
    show_means: bool = setting(
        "show_means", BooleanField(False, view_only=True, help="Whether the table gives the true means")
    )


class SimulatorFigure(experiments.ExperimentFigure[SimulatorSettings]):
    settings_type = SimulatorSettings

    @override
    def build_experiment(self, settings: SimulatorSettings) -> Experiment:
        return Experiment(
            arms={"random": len(settings.means)} if settings.has_random_means else settings.means,
            policies=[Greedy(), EpsilonGreedy(epsilon=settings.epsilon), UCB1(c=settings.c)],
            rounds=settings.rounds,
            runs=settings.runs,
            seed=settings.seed,
        )

    @override
    def validate_settings(self, settings: SimulatorSettings) -> SimulatorSettings:
        return replace(
            super().validate_settings(settings), round=normalize_round(settings.round, settings.rounds)
        )

    @override
    def apply_control(self, settings: SimulatorSettings, key: str, value: Any) -> SimulatorSettings:
        if key == "arms":  # typed means are the ones to play, and there is no reason to hide them
            settings = replace(settings, has_random_means=False, show_means=True)
        return settings.with_value(key, value)

    @override
    def apply_action(self, settings: SimulatorSettings, action: str) -> SimulatorSettings:
        if action != _NEW_ARMS_ACTION:
            return super().apply_action(settings, action)
        draw_count = settings.draw_count + 1
        means = draw_means(settings.seed, draw_count)
        return replace(settings, means=means, draw_count=draw_count, has_random_means=False)

    @override
    def build_nodes(self, settings: SimulatorSettings, result: Result) -> list[Node]:
        experiment = result.experiment
        _, epsilon_greedy, ucb = experiment.policies
        _, epsilon_style, ucb_style = assign_styles(experiment.policies)
        sliders = [
            experiments.build_parameter_control(
                epsilon_greedy, "epsilon", "epsilon", "ε: random pulls", **epsilon_style
            ),
            experiments.build_parameter_control(ucb, "c", "c", "c: optimism", **ucb_style),
        ]
        problem_controls = [
            experiments.build_count_choice("rounds", "Rounds", settings.rounds, ROUNDS_OPTIONS),
            experiments.build_count_choice("runs", "Runs", settings.runs, RUNS_OPTIONS),
            experiments.build_seed_entry(settings.seed),
            Button("New arms", _NEW_ARMS_ACTION),
            Toggle("show_means", "Show the true means", settings.show_means),
        ]
        caption = experiments.format_method_caption(experiment)
        if settings.has_random_means:
            caption += " Each run has its own arms, with means between 0 and 1."
        return [
            Controls(sliders),
            Controls(problem_controls),
            *results.build_race_report(result, settings.round, show_means=settings.show_means),
            Note(caption),
            Group("Your own arms", _build_means_controls(settings), folded=True),
            Group(
                "Repeat this in Python",
                [experiments.build_python_code(experiment, settings.round)],
                folded=True,
            ),
        ]


def _build_means_controls(settings: SimulatorSettings) -> list[Node]:
    text = ", ".join(f"{mean:.12g}" for mean in settings.means)
    help = f"Each arm's chance of a reward: 2 to {results.MAX_ARM_COLUMNS} numbers from 0 to 1."
    return [
        Entry("arms", "Means", text, wide=True, help=help),
        Toggle("fresh_arms", "Draw new means for every run", settings.has_random_means),
    ]


FIGURE = SimulatorFigure
