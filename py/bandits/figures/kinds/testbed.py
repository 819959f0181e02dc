"""Rules on Sutton and Barto's ten-armed testbed, step by step: the book's figures 2.2 to 2.5."""

from collections.abc import Iterator, Sequence
from typing import Any, override

import numpy as np

from bandits.core.arrays import Counts, Floats
from bandits.core.formatting import MISSING, format_number, format_percent
from bandits.core.validation import format_short
from bandits.experiment import Experiment
from bandits.figures import (
    Axis,
    Cell,
    Choice,
    ChoiceField,
    Controls,
    Exports,
    Figure,
    Line,
    LineChart,
    Node,
    Option,
    Sentence,
    Table,
    experiments,
    setting,
)
from bandits.figures.experiment_settings import PolicySettings, policies_setting
from bandits.figures.kinds import testbed_common
from bandits.figures.kinds.testbed_common import MEASURES, Measure, ProblemSettings, compute_mean_per_step
from bandits.figures.labelled_validation import validate_reward_range
from bandits.figures.lesson_nodes import build_estimate_cell
from bandits.policies import Policy
from bandits.policies.series_styles import assign_styles, number_duplicates
from bandits.simulation.outcome import Outcome
from bandits.simulation.result import Result
from bandits.stats.estimates import Estimate, estimate_mean, estimate_means
from bandits.views.tables import render_csv

EARLY_STEP_COUNT = 40
_LATER_POINT_COUNT = 160
_TITLES = {"reward": "Average reward at each step", "optimal": "Runs that pull their best arm at each step"}


def select_plotted_steps(step_count: int) -> Counts:
    """Every early step, so that no spike there is skipped, and then evenly spaced ones."""
    early = range(1, EARLY_STEP_COUNT + 1)
    later = (step_count * point // _LATER_POINT_COUNT for point in range(1, _LATER_POINT_COUNT + 1))
    return np.array(sorted({step for step in (*early, *later) if 1 <= step <= step_count}))


def get_first_late_step(step_count: int) -> int:
    """The late steps are the last tenth."""
    return step_count - max(1, step_count // 10) + 1


def estimate_curve(outcome: Outcome, measure: Measure, steps: Counts) -> Estimate[Floats]:
    """The mean over the runs at each of the `steps` that has been reached."""
    steps = steps[steps <= outcome.rounds[-1]]
    return estimate_means(compute_mean_per_step(outcome, measure, steps - 1, steps))


def compute_run_means(outcome: Outcome, measure: Measure, *, late: bool = False) -> Floats:
    """Each run's mean over all steps, or over the `late` ones."""
    step_count = int(outcome.rounds[-1])
    after = get_first_late_step(step_count) - 1 if late else 0
    return compute_mean_per_step(outcome, measure, after, step_count)


class TestbedSettings(PolicySettings, ProblemSettings):
    policies: tuple[Policy, ...] = policies_setting(
        ["greedy:first_pass=false", "epsilon-greedy:first_pass=false"]
    )
    measure: str = setting("measure", ChoiceField("both", [*MEASURES, "both"], view_only=True))
    zoom: str = setting("zoom", ChoiceField("all", ["all", "start"], view_only=True))

    def build_experiment(self) -> Experiment:
        return Experiment(self.arms, self.policies, self.rounds, self.runs, self.seed)


class TestbedFigure(Figure[TestbedSettings, Result]):
    settings_type = TestbedSettings

    @override
    def validate_settings(self, settings: TestbedSettings) -> TestbedSettings:
        validate_reward_range(settings.policies, settings.arms)
        settings.build_experiment()
        return settings

    @override
    def apply_control(self, settings: TestbedSettings, key: str, value: Any) -> TestbedSettings:
        if key in testbed_common.ARM_FIELDS:
            return testbed_common.apply_arm_control(settings, key, value)
        return experiments.apply_policy_control(settings, key, value)

    @override
    def compute_results(self, settings: TestbedSettings) -> Iterator[tuple[float, Result]]:
        steps = [*select_plotted_steps(settings.rounds).tolist(), get_first_late_step(settings.rounds)]
        # One step's value is the difference between two consecutive totals.
        checkpoints = {*steps, *(step - 1 for step in steps)} - {0}
        return experiments.simulate(settings.build_experiment().with_checkpoints(checkpoints))

    @override
    def get_exports(self, settings: TestbedSettings, result: Result) -> Exports:
        return {
            "testbed.csv": lambda: _render_csv(result),
            "experiment.toml": settings.build_experiment().to_toml,
        }

    @override
    def build_nodes(self, settings: TestbedSettings, result: Result) -> list[Node]:
        last_step = min(EARLY_STEP_COUNT, settings.rounds) if settings.zoom == "start" else settings.rounds
        measure_options = [Option("reward", "Reward"), Option("optimal", "Best arm"), Option("both", "Both")]
        zoom_options = [Option("all", "All steps"), Option("start", f"First {EARLY_STEP_COUNT}")]
        view_controls = [
            Choice("measure", "Show", settings.measure, measure_options),
            Choice("zoom", "Zoom", settings.zoom, zoom_options),
        ]
        shown_measures = [measure for measure in MEASURES if settings.measure in (measure, "both")]
        return [
            Controls(_build_sliders(result.experiment.policies)),
            Controls(view_controls),
            *(_build_chart(result, measure, last_step) for measure in shown_measures),
            _build_table(result),
            Sentence(_format_verdict(result, settings.measure)),
            testbed_common.build_caption(result.experiment, min(outcome.runs for outcome in result)),
            testbed_common.build_problem_controls(settings),
        ]


def _format_parameters(policy: Policy) -> str:
    parts = [
        f"{parameter.label} = {format_short(getattr(policy, parameter.name))}"
        for parameter in policy.main_parameters
    ]
    if not getattr(policy, "baseline", True):
        parts.append("no baseline")
    return ", ".join(parts)


def _build_line_labels(policies: Sequence[Policy]) -> list[str]:
    """Titles; or for policies that share a title, their parameters, as in the book."""
    titles = [policy.title for policy in policies]
    labels = []
    for policy in policies:
        parameters = _format_parameters(policy)
        labels.append(parameters if parameters and titles.count(policy.title) > 1 else policy.title)
    return number_duplicates(labels)


def _build_full_labels(policies: Sequence[Policy]) -> list[str]:
    labels = []
    for policy in policies:
        parameters = _format_parameters(policy)
        labels.append(f"{policy.title} ({parameters})" if parameters else policy.title)
    return number_duplicates(labels)


def _build_sliders(policies: Sequence[Policy]) -> list[Node]:
    line_labels, styles = _build_line_labels(policies), assign_styles(policies)
    sliders: list[Node] = []
    for index, (policy, line_label) in enumerate(zip(policies, line_labels, strict=True)):
        for parameter in policy.main_parameters:
            is_named_in_line = f"{parameter.label} =" in line_label
            label = f"Line {line_label}" if is_named_in_line else f"{line_label}: {parameter.label}"
            key = experiments.get_policy_key(index, parameter.name)
            sliders.append(
                experiments.build_parameter_control(policy, parameter.name, key, label, **styles[index])
            )
    return sliders


def _build_chart(result: Result, measure: Measure, last_step: int) -> LineChart:
    policies, steps = result.experiment.policies, select_plotted_steps(result.experiment.rounds)
    lines = []
    for outcome, label, style in zip(
        result, _build_line_labels(policies), assign_styles(policies), strict=True
    ):
        curve = estimate_curve(outcome, measure, steps[steps <= last_step])
        lines.append(
            Line(label, steps[: len(curve.mean)], curve.mean, low=curve.low, high=curve.high, **style)
        )
    y_axis = Axis(minimum=0, maximum=1, percent=True) if measure == "optimal" else Axis()
    return LineChart(_TITLES[measure], Axis("Step", minimum=0, maximum=last_step), y_axis, lines)


def _build_table(result: Result) -> Table:
    policies, step_count = result.experiment.policies, result.experiment.rounds
    rows = []
    for outcome, label, style in zip(
        result, _build_full_labels(policies), assign_styles(policies), strict=True
    ):
        cells = _build_summary_cells(outcome) if result.reached == step_count else [Cell(MISSING)] * 3
        rows.append([Cell(label, **style), *cells])
    caption = f"All steps, and the late ones ({get_first_late_step(step_count):,} to {step_count:,})"
    return Table(caption, ["Rule", "Mean reward", "Late reward", "Late best arm"], rows)


def _build_summary_cells(outcome: Outcome) -> list[Cell]:
    best_arm_share = estimate_mean(compute_run_means(outcome, "optimal", late=True))
    return [
        build_estimate_cell(estimate_mean(compute_run_means(outcome, "reward")), 3),
        build_estimate_cell(estimate_mean(compute_run_means(outcome, "reward", late=True)), 3),
        Cell(
            format_percent(best_arm_share.mean, 1), detail=f"± {format_number(100 * best_arm_share.margin)}"
        ),
    ]


def _format_verdict(result: Result, measure: str) -> str:
    if result.reached < result.experiment.rounds:
        return "The first runs are under way."
    outcomes = dict(zip(_build_full_labels(result.experiment.policies), result, strict=True))
    if measure == "optimal":
        scores = {
            label: 100 * compute_run_means(outcome, "optimal", late=True)
            for label, outcome in outcomes.items()
        }
        verdict = testbed_common.format_verdict(scores, "pulls the best arm most often", " points")
        return f"In the late steps, {verdict}"
    scores = {label: compute_run_means(outcome, "reward") for label, outcome in outcomes.items()}
    verdict = testbed_common.format_verdict(scores, "earns the most", " a step")
    return f"Over all {result.experiment.rounds:,} steps, {verdict}"


def _render_csv(result: Result) -> str:
    steps, rows = select_plotted_steps(result.experiment.rounds), []
    for name, outcome in zip(result.experiment.names, result, strict=True):
        curves = [estimate_curve(outcome, measure, steps) for measure in MEASURES]
        columns = [values.tolist() for curve in curves for values in (curve.mean, curve.se)]
        rows += [[name, *row] for row in zip(steps.tolist(), *columns, strict=False)]
    return render_csv(["policy", "step", "reward", "reward_se", "optimal", "optimal_se"], rows)


FIGURE = TestbedFigure
