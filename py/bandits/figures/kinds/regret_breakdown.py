"""Where the first rule's regret comes from in one run: each arm's gap times its pulls."""

from typing import override

from bandits.core.errors import InputError
from bandits.core.formatting import format_number
from bandits.environments.arms import format_arm_name
from bandits.experiment import Experiment
from bandits.figures import Axis, Row, RowChart
from bandits.figures.kinds.beliefs import BeliefsFigure
from bandits.figures.tunable import TunableSettings
from bandits.simulation.traces import Moment, Trace


class RegretBreakdownFigure(BeliefsFigure):
    @override
    def validate_settings(self, settings: TunableSettings) -> TunableSettings:
        if not settings.arms.stationary:
            raise InputError("This figure needs arms that keep their means.", "arms")
        return super().validate_settings(settings)

    @override
    def build_chart(self, experiment: Experiment, trace: Trace, moment: Moment) -> RowChart:
        gaps = moment.means.max() - moment.means
        pull_counts = moment.pulls.copy()
        pull_counts[moment.arm] += 1
        rows = []
        for name, gap, pull_count in zip(
            experiment.arms.names, gaps.tolist(), pull_counts.tolist(), strict=True
        ):
            regret = gap * pull_count
            text = f"{gap:.2g} × {pull_count:,.0f} = {format_number(regret)}"
            rows.append(Row(name, regret, text=text, colour=trace.policy.colour_index))
        rows[moment.arm].emphasis = "strong"
        max_final_regret = float((gaps * (trace.at(experiment.rounds).pulls + 1)).max())
        axis = Axis("Reward lost", minimum=0, maximum=max_final_regret or 1)
        return RowChart("Gap × pulls", axis, rows, style="bars")

    @override
    def describe_moment(self, trace: Trace, moment: Moment) -> str:
        gap = moment.means.max() - moment.means[moment.arm]
        cost = f"which costs {gap:.2g}" if gap else "the best arm, which costs nothing"
        return (
            f"In round {moment.round:,}, {trace.policy.title} pulls {format_arm_name(moment.arm)}, {cost}. "
            f"Its regret is now {format_number(moment.regret)}."
        )


FIGURE = RegretBreakdownFigure
