"""Four rules on the ten-armed testbed, each over a range of its parameter: Sutton and Barto's figure 2.6."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, override

import numpy as np

from bandits.core.arrays import Floats
from bandits.core.formatting import MISSING
from bandits.core.parameters import get_parameters
from bandits.experiment import Experiment
from bandits.figures import (
    Axis,
    Cell,
    Exports,
    Figure,
    Line,
    LineChart,
    Marker,
    Node,
    Sentence,
    Table,
    Tick,
    experiments,
)
from bandits.figures.kinds import testbed_common
from bandits.figures.kinds.testbed_common import ProblemSettings
from bandits.figures.lesson_nodes import build_estimate_cell
from bandits.policies import Policy, parse_policy
from bandits.policies.series_styles import assign_styles
from bandits.stats.estimates import estimate_mean, estimate_means
from bandits.views.tables import render_csv


@dataclass(frozen=True)
class PolicyFamily:
    """A policy with one parameter set to 2 to the power of each of the `exponents`."""

    base_policy: Policy
    parameter_name: str
    exponents: range

    @property
    def values(self) -> list[float]:
        return [2.0**exponent for exponent in self.exponents]

    @property
    def policies(self) -> list[Policy]:
        return [self.base_policy.replace(**{self.parameter_name: value}) for value in self.values]

    @property
    def symbol(self) -> str:
        parameters = get_parameters(self.base_policy)
        return next(parameter.label for parameter in parameters if parameter.name == self.parameter_name)


FAMILIES = (
    PolicyFamily(parse_policy("epsilon-greedy:first_pass=false"), "epsilon", range(-7, -1)),
    PolicyFamily(parse_policy("gradient"), "step_size", range(-5, 3)),
    PolicyFamily(parse_policy("ucb1"), "c", range(-4, 3)),
    PolicyFamily(parse_policy("optimistic"), "initial", range(-2, 3)),
)
_STYLES = assign_styles([family.base_policy for family in FAMILIES])
_MAX_VALUE = 4
_PREVIEW_RUN_COUNT = 100
_X_AXIS = Axis(
    f"Parameter: {', '.join(family.symbol for family in FAMILIES)}",
    minimum=2**-7,
    maximum=_MAX_VALUE,
    log=True,
    ticks=[Tick(2.0**exponent, str(Fraction(2.0**exponent))) for exponent in range(-6, 3, 2)],
)


@dataclass(frozen=True)
class Study:
    experiment: Experiment
    rewards: dict[Policy, Floats] = field(default_factory=dict)
    """Each run's mean reward, for the policies that have been run."""

    @property
    def finished_runs(self) -> int:
        """The number of runs that every policy has finished."""
        return min(len(self.rewards.get(policy, ())) for policy in self.experiment.policies)

    def get_family_rewards(self, family: PolicyFamily) -> Floats:
        """Each run's mean reward at the values reached so far: shape (values, runs)."""
        # Runs that only some values have finished would distort the line.
        runs = slice(self.finished_runs or None)
        return np.array([self.rewards[policy][runs] for policy in family.policies if policy in self.rewards])

    def to_csv(self) -> str:
        """A row for each point of the chart."""
        rows = []
        for family in FAMILIES:
            for value, rewards in zip(family.values, self.get_family_rewards(family), strict=False):
                reward = estimate_mean(rewards)
                name = family.base_policy.name
                rows.append([name, family.parameter_name, value, len(rewards), reward.mean, reward.se])
        return render_csv(["policy", "parameter", "value", "runs", "reward", "reward_se"], rows)


class ParameterStudyFigure(Figure[ProblemSettings, Study]):
    settings_type = ProblemSettings

    @override
    def apply_control(self, settings: ProblemSettings, key: str, value: Any) -> ProblemSettings:
        if key in testbed_common.ARM_FIELDS:
            return testbed_common.apply_arm_control(settings, key, value)
        return settings.with_value(key, value)

    @override
    def compute_results(self, settings: ProblemSettings) -> Iterator[tuple[float, Study]]:
        policies = [policy for family in FAMILIES for policy in family.policies]
        study = Study(Experiment(settings.arms, policies, settings.rounds, settings.runs, settings.seed))
        # One policy at a time saves memory, and a pass with few runs first shows complete lines early.
        jobs = [
            job
            for run_count in sorted({min(_PREVIEW_RUN_COUNT, settings.runs), settings.runs})
            for job in study.experiment.replace(runs=run_count).with_checkpoints().split_by_policy()
        ]
        finished_runs, total_runs = 0, sum(job.runs for job in jobs)
        for job in jobs:
            for progress, result in experiments.simulate(job):
                if progress == 1:
                    rewards = testbed_common.compute_mean_per_step(result[0], "reward", 0, job.rounds)
                    study.rewards[job.policies[0]] = rewards
                yield (finished_runs + progress * job.runs) / total_runs, study
            finished_runs += job.runs

    @override
    def get_exports(self, settings: ProblemSettings, result: Study) -> Exports:
        return {"parameter-study.csv": result.to_csv, "experiment.toml": result.experiment.to_toml}

    @override
    def build_nodes(self, settings: ProblemSettings, result: Study) -> list[Node]:
        return [
            _build_chart(result),
            _build_table(result),
            Sentence(_format_verdict(result)),
            testbed_common.build_caption(result.experiment, result.finished_runs),
            testbed_common.build_problem_controls(settings),
        ]


def _build_chart(study: Study) -> LineChart:
    lines, markers = [], []
    for family, style in zip(FAMILIES, _STYLES, strict=True):
        rewards = study.get_family_rewards(family)
        if not rewards.size:
            continue
        curve, values, label = (
            estimate_means(rewards),
            family.values[: len(rewards)],
            family.base_policy.title,
        )
        if family.values[-1] < _MAX_VALUE:  # a label in the margin would be far from the line's end
            markers.append(Marker(values[-1], float(curve.mean[-1]), label, colour=style["colour"]))
            label = ""
        lines.append(
            Line(label, values, curve.mean, low=curve.low, high=curve.high, style="line-points", **style)
        )
    title = f"Average reward over the first {study.experiment.rounds:,} steps"
    return LineChart(title, _X_AXIS, Axis(), lines, markers=markers, height=320)


def _find_worst_and_best(rewards: Floats) -> tuple[int, int]:
    """Indices of the values with the lowest and the highest mean reward."""
    order = np.argsort(rewards.mean(axis=1).round(9), kind="stable")
    return int(order[0]), int(order[-1])


def _format_value(family: PolicyFamily, index: int) -> str:
    return f"{family.symbol} = {Fraction(family.values[index])}"


def _build_table(study: Study) -> Table:
    rows = []
    for family, style in zip(FAMILIES, _STYLES, strict=True):
        rewards = study.get_family_rewards(family)
        cells = [Cell(MISSING)] * 3
        if rewards.size:
            worst, best = _find_worst_and_best(rewards)
            reward_cells = [build_estimate_cell(estimate_mean(rewards[index]), 3) for index in (best, worst)]
            cells = [Cell(_format_value(family, best)), *reward_cells]
        rows.append([Cell(family.base_policy.title, **style), *cells])
    columns = ["Rule", "Best setting", "Best", "Worst"]
    return Table("Mean reward at each rule's best and worst setting", columns, rows)


def _format_verdict(study: Study) -> str:
    if not study.finished_runs:
        return "The first runs are under way."
    best_rewards = {}
    for family in FAMILIES:
        rewards = study.get_family_rewards(family)
        _, best = _find_worst_and_best(rewards)
        best_rewards[f"{family.base_policy.title} ({_format_value(family, best)})"] = rewards[best]
    verdict = testbed_common.format_verdict(best_rewards, "earns the most", " a step")
    return f"With each rule at its best, {verdict}"


FIGURE = ParameterStudyFigure
