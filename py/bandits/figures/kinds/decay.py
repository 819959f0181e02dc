"""Fixed against decaying ε on two problems, to show that a schedule fits only the gap that it assumes."""

from collections.abc import Iterator
from dataclasses import replace
from typing import override

from bandits.core.formatting import format_percent
from bandits.experiment import Experiment
from bandits.figures import (
    Cell,
    Columns,
    Controls,
    Figure,
    FigureSettings,
    FloatField,
    Node,
    Note,
    Sentence,
    Slider,
    Table,
    experiments,
    results,
    setting,
)
from bandits.figures.experiment_settings import rounds_setting, runs_setting, seed_setting
from bandits.figures.lesson_nodes import build_estimate_cell, describe_difference
from bandits.policies.greedy import DecayingEpsilon, EpsilonGreedy
from bandits.policies.series_styles import assign_styles
from bandits.simulation import growth
from bandits.simulation.result import Result

PROBLEMS = {"Wide gaps": (0.8, 0.5, 0.2), "Narrow gaps": (0.5, 0.45, 0.45)}
GAP_STOPS = (0.02, 0.03, 0.05, 0.07, 0.1, 0.15, 0.2, 0.3, 0.5)
SCHEDULE_C = 0.3


class DecaySettings(FigureSettings):
    epsilon: float = setting("epsilon", FloatField(0.1, 0, 1, label="ε"))
    assumed_gap: float = setting("d", FloatField(0.3, 0.001, 1, label="The assumed gap"))
    rounds: int = rounds_setting(10_000)
    runs: int = runs_setting(200)
    seed: int = seed_setting()


class DecayFigure(Figure[DecaySettings, list[Result]]):
    """Its result has one `Result` for each of `PROBLEMS`."""

    settings_type = DecaySettings

    @override
    def compute_results(self, settings: DecaySettings) -> Iterator[tuple[float, list[Result]]]:
        policies = [
            EpsilonGreedy(epsilon=settings.epsilon),
            DecayingEpsilon(c=SCHEDULE_C, d=settings.assumed_gap),
        ]
        return experiments.simulate_all(
            [
                Experiment(means, policies, settings.rounds, settings.runs, settings.seed)
                for means in PROBLEMS.values()
            ]
        )

    @override
    def build_nodes(self, settings: DecaySettings, result: list[Result]) -> list[Node]:
        experiment, gap = result[0].experiment, settings.assumed_gap
        fixed_policy, _ = experiment.policies
        fixed_style, decaying_style = assign_styles(experiment.policies)
        controls = [
            experiments.build_parameter_control(fixed_policy, "epsilon", "epsilon", "Fixed ε", **fixed_style),
            Slider(
                "d", "Assumed gap", gap, stops=sorted({*GAP_STOPS, gap}), text=f"{gap:g}", **decaying_style
            ),
            experiments.build_seed_entry(settings.seed),
        ]
        charts = []
        for problem_result, (name, means) in zip(result, PROBLEMS.items(), strict=True):
            title = f"{name}: regret on {', '.join(map(str, means))}"
            charts.append(replace(results.build_regret_chart(problem_result), title=title, height=220))
        wide, narrow = (describe_difference(problem_result.difference(1, 0)) for problem_result in result)
        return [
            Controls(controls),
            Columns(charts, min_width=300),
            _build_table(result),
            Sentence(f"On wide gaps, the schedule {wide} fixed ε. On narrow gaps, it {narrow} fixed ε."),
            Note(experiments.format_method_caption(experiment)),
        ]


def _build_table(problem_results: list[Result]) -> Table:
    policies = problem_results[0].experiment.policies
    rows = []
    for index, (policy, style) in enumerate(zip(policies, assign_styles(policies), strict=True)):
        row = [Cell(policy.title, **style)]
        for result in problem_results:
            stuck_fraction = growth.stuck(result, index).fraction
            row += [build_estimate_cell(result.regret(index)), Cell(format_percent(stuck_fraction))]
        rows.append(row)
    columns = [Cell(heading, detail=name.lower()) for name in PROBLEMS for heading in ("Regret", "Stuck")]
    return Table("Regret at the end, and runs stuck on a worse arm", ["Rule", *columns], rows)


FIGURE = DecayFigure
