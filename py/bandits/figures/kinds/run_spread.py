"""The first rule's single runs beside their mean, with the stuck runs or the cost of its random pulls."""

from collections.abc import Iterator
from typing import override

from bandits.core.formatting import format_count, format_estimate, format_number
from bandits.environments.arms import Arms
from bandits.figures import (
    Axis,
    Controls,
    Line,
    LineChart,
    Node,
    Sentence,
    downsample_indices,
    experiments,
    results,
)
from bandits.figures.tunable import TunableFigure, TunableSettings, build_tunable_controls
from bandits.policies import IndexPolicy, Policy
from bandits.simulation import growth
from bandits.simulation.result import Result

_MAX_LINES = 30
_MAX_POINTS = 30


class RunSpreadFigure(TunableFigure[TunableSettings, Result]):
    settings_type = TunableSettings
    is_small = True

    @override
    def compute_results(self, settings: TunableSettings) -> Iterator[tuple[float, Result]]:
        return experiments.simulate(settings.build_experiment())

    @override
    def build_nodes(self, settings: TunableSettings, result: Result) -> list[Node]:
        experiment, outcome = result.experiment, result[0]
        policy, last_round = outcome.policy, int(outcome.rounds[-1])
        rows = downsample_indices(outcome.rounds, max_points=_MAX_POINTS)
        rounds, regrets = outcome.rounds[rows], outcome.run_regret[rows]
        lines = [
            Line("", rounds, run, colour=policy.colour_index, style="faint") for run in regrets.T[:_MAX_LINES]
        ]
        lines.append(
            Line("Mean", rounds, regrets.mean(axis=1), colour=policy.colour_index, dash=policy.dash_index)
        )
        mean_regret = format_estimate(result.regret(0, last_round))
        sentences = [
            f"After {format_count(last_round, 'round')}, {policy.title} has lost {mean_regret} on average."
        ]
        if (cost_per_round := _compute_exploration_cost(policy, experiment.arms)) is not None:
            cost = cost_per_round * last_round
            lines.append(Line("Toll", [0, last_round], [0, cost], style="guide"))
            sentences.append(f"Its random pulls cost about {format_number(cost)} of that, and never stop.")
        if experiment.arms.stationary:
            sentences.append(f"{growth.stuck(result, outcome)} runs have favoured a worse arm.")
        title = (
            f"Reward lost so far, in {min(_MAX_LINES, outcome.runs)} of {format_count(outcome.runs, 'run')}"
        )
        y_axis = Axis(minimum=results.get_regret_minimum(experiment))
        chart = LineChart(title, results.build_round_axis(experiment), y_axis, lines, height=190)
        return [Controls(build_tunable_controls(settings)), chart, Sentence(" ".join(sentences))]


def _compute_exploration_cost(policy: Policy, arms: Arms) -> float | None:
    """The expected regret per round of random pulls, if their probability and the means are constant."""
    if not (isinstance(policy, IndexPolicy) and arms.means and arms.stationary):
        return None
    probability = policy.exploration(arms.count)
    if not probability or callable(probability):
        return None
    means = arms.draw_initial_means(0, range(1))
    return probability * float((means.max() - means).mean())


FIGURE = RunSpreadFigure
