"""What the first rule believes about each arm, round by round, in one run."""

from collections.abc import Iterator
from typing import override

from bandits.core.formatting import format_count, format_percent
from bandits.core.scheduler import run_slices
from bandits.environments.arms import format_arm_name
from bandits.experiment import Experiment
from bandits.figures import Controls, Node, RowChart, Scrubber, Sentence
from bandits.figures.belief_charts import build_belief_chart, build_context_notes, build_reward_axis
from bandits.figures.figure import SLICE_SECONDS
from bandits.figures.tunable import TunableFigure, TunableSettings, build_tunable_controls
from bandits.simulation.traces import Moment, Trace

_MAX_CHEAP_ROUNDS = 2000


class BeliefsFigure(TunableFigure[TunableSettings, Trace]):
    settings_type = TunableSettings
    is_small = True

    @override
    def compute_results(self, settings: TunableSettings) -> Iterator[tuple[float, Trace]]:
        trace = Trace(settings.build_experiment(), settings.policies[0])
        return ((progress, trace) for progress in run_slices([trace], SLICE_SECONDS))

    @override
    def is_cheap(self, settings: TunableSettings) -> bool:
        return settings.rounds <= _MAX_CHEAP_ROUNDS

    @override
    def build_nodes(self, settings: TunableSettings, result: Trace) -> list[Node]:
        moment = result.at(settings.round or settings.rounds)
        nodes: list[Node] = [
            self.build_chart(settings.build_experiment(), result, moment),
            *build_context_notes(moment),
            Scrubber("round", "Round", moment.round, 1, settings.rounds, per_second=4),
            Sentence(self.describe_moment(result, moment)),
        ]
        controls = build_tunable_controls(settings)
        return [Controls(controls), *nodes] if controls else nodes

    def build_chart(self, experiment: Experiment, trace: Trace, moment: Moment) -> RowChart:
        axis = build_reward_axis(experiment, trace.at(1).means)
        chart = build_belief_chart(moment, trace.policy.colour_index, axis)
        for row, pull_count in zip(chart.rows, moment.pulls.tolist(), strict=True):
            row.label += f", {format_count(int(pull_count), 'pull')}"
        chart.shape_height = 34
        return chart

    def describe_moment(self, trace: Trace, moment: Moment) -> str:
        return f"Round {moment.round:,}. {moment.why}{_describe_beta_posterior(moment)}"


def _describe_beta_posterior(moment: Moment) -> str:
    """Empty for a policy that has no Beta posterior."""
    if "alpha" not in moment.beliefs:
        return ""
    alpha, beta = (float(moment.beliefs[name][moment.arm]) for name in ("alpha", "beta"))
    return (
        f" Its belief about {format_arm_name(moment.arm)} was Beta({alpha:g}, {beta:g}), "
        f"with a mean of {format_percent(alpha / (alpha + beta))}."
    )


FIGURE = BeliefsFigure
