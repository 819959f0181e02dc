"""One experiment, repeated as one or two of its settings vary."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product
from math import inf, prod
from typing import TYPE_CHECKING, Any

import numpy as np

from bandits.core import files, validation
from bandits.core.errors import InputError
from bandits.engine.tasks import Cache
from bandits.experiment import Experiment
from bandits.simulation import sweep_report, sweep_serialization
from bandits.simulation.measures import find_measure, list_recorded_measures
from bandits.simulation.result import Result
from bandits.simulation.runner import Executor, run, stream
from bandits.simulation.serialization import MAX_BYTES
from bandits.simulation.sweep_data import MAX_SWEEP_SETTINGS, SweepAxis, SweepData, SweepPoint
from bandits.simulation.sweep_targets import find_target, list_targets
from bandits.simulation.sweep_verdicts import format_verdict
from bandits.views.report import Report
from bandits.views.tables import render_csv

if TYPE_CHECKING:
    from matplotlib.axes import Axes
else:
    Axes = Any  # Matplotlib is optional

MAX_SWEEP_VALUES = 200
type SweepValues = Sequence[float] | str | None
type Runner = Callable[[Experiment], Iterator[tuple[float, Result]]]
"""Runs an experiment, and yields the fraction done with the result so far."""


class Sweep(SweepData):
    """An experiment's final results at each value, or pair of values, of its varied settings."""

    def run_points(self, runner: Runner) -> Iterator[float]:
        # Fills in the points of a planned sweep, and yields the fraction done.
        measures = [*list_recorded_measures(self.experiment), self.measure]
        for index, point in enumerate(self.points):
            experiment = _vary_experiment(self.experiment, self.axes, point.values)
            for fraction, result in runner(experiment.with_checkpoints()):
                if fraction == 1:
                    for measure in measures:
                        point.samples[measure.key] = np.array(
                            [measure.compute(outcome) for outcome in result]
                        )
                yield (index + fraction) / len(self.points)

    def with_measure(self, measure: str) -> Sweep:
        """The same runs, reported by another measure. An arm's share must be chosen before running."""
        selected = find_measure(self.experiment, measure)
        if any(selected.key not in point.samples for point in self.completed_points):
            raise InputError(
                f"This sweep did not keep {selected.key}. Pass it to sweep() as measure.", "measure"
            )
        return replace(self, measure=selected)

    def verdict(self) -> str:
        """The best value of a parameter, or else who leads at each end."""
        return format_verdict(self)

    def report(self) -> Report:
        """The settings, a chart, a table and the verdict."""
        return Report(sweep_report.build_full_report(self))

    def plot(self, axes: Axes | None = None, *, log: bool = False) -> Axes:
        """Draw the measure against the first setting, and return the axes. Needs the extra `plot`.

        Args:
            axes: Where to draw. By default, in a new pyplot figure.
            log: Make both axes logarithmic.
        """
        from bandits.views.plots import plot_chart

        return plot_chart(sweep_report.build_plot(self, log=log), axes)

    def to_csv(self) -> str:
        """The rows as CSV."""
        return render_csv(self.columns, (row.values() for row in self.rows()))

    def to_json(self, *, history: bool = True) -> str:
        """The whole sweep as JSON. Without `history` it is a short summary, which cannot be loaded."""
        return sweep_serialization.serialize_sweep(self, history=history)

    @staticmethod
    def from_json(text: str) -> Sweep:
        """The sweep that `to_json` wrote. An own rule's code in it is never run."""
        data = sweep_serialization.deserialize_sweep(text)
        return Sweep(data.experiment, data.axes, data.points, data.measure)

    def save(self, path: files.FilePath) -> None:
        """Write `to_json` to a file, atomically."""
        files.write_atomically(path, self.to_json())

    @staticmethod
    def load(path: files.FilePath) -> Sweep:
        """Read a file that `save` wrote."""
        return Sweep.from_json(files.read_text(path, MAX_BYTES))

    def __repr__(self) -> str:
        return str(self.report())

    def _repr_html_(self) -> str:
        return self.report()._repr_html_()


def plan_sweep(
    experiment: Experiment, settings: Sequence[tuple[str | None, SweepValues]], measure: str = "regret"
) -> Sweep:
    """Validate every point of a sweep without running any. A setting of None selects the default target."""
    if not 1 <= len(settings) <= MAX_SWEEP_SETTINGS:
        raise InputError(f"A sweep varies 1 or {MAX_SWEEP_SETTINGS} settings; got {len(settings)}.", "sweep")
    axes = [_create_axis(experiment, setting, values) for setting, values in settings]
    if len({axis.key for axis in axes}) < len(axes):
        raise InputError(f"A sweep's two settings must differ; got {axes[0].key} twice.", "sweep")
    _validate_point_count(prod(len(axis.values) for axis in axes))
    selected_measure = find_measure(experiment, measure)
    points = []
    for values in product(*(axis.values for axis in axes)):
        varied = _vary_experiment(experiment, axes, values)
        find_measure(varied, measure)  # a sweep of the arm count may remove the measure's arm
        points.append(SweepPoint(values, varied.names, varied.rounds))
    return Sweep(experiment, axes, points, selected_measure)


def _validate_point_count(point_count: int) -> None:
    if point_count > MAX_SWEEP_VALUES:
        raise InputError(
            f"A sweep takes at most {MAX_SWEEP_VALUES} values or pairs of values; got {point_count:,}.",
            "values",
        )


def _create_axis(experiment: Experiment, setting: str | None, values: SweepValues) -> SweepAxis:
    key = find_target(experiment, setting)
    target = list_targets(experiment)[key]
    entries = (
        [] if values is None else validation.validate_number_list(values, "values", integer=target.is_integer)
    )
    _validate_point_count(len(entries))
    numbers = [validation.validate_number(entry, f"Each value of {key}", field="values") for entry in entries]
    return SweepAxis(
        key=key,
        values=target.select_values(numbers),
        label=target.label,
        symbol=target.symbol,
        policy_index=target.policy_index,
        current=target.current,
        is_integer=target.is_integer,
    )


def _vary_experiment(
    experiment: Experiment, axes: Sequence[SweepAxis], values: Sequence[float]
) -> Experiment:
    for axis, value in zip(axes, values, strict=True):
        target = list_targets(experiment).get(axis.key)
        if target is None:
            raise InputError(
                f"A sweep cannot vary {axis.key} after {axes[0].key}. Swap or drop one.", "sweep"
            )
        experiment = target.vary(value)
    return experiment


def create_cached_runner(report_interval: float = inf) -> Runner:
    """Return a runner that plays a policy only once if the varied settings do not affect it."""
    cache = Cache()
    return lambda experiment: (
        (partial_result.progress, partial_result)
        for partial_result in stream(experiment, cache, every=report_interval)
    )


def sweep(
    experiment: Experiment,
    setting: str | Mapping[str, SweepValues],
    values: SweepValues = None,
    *,
    measure: str = "regret",
    executor: Executor | None = None,
) -> Sweep:
    """Run an experiment at each of several values of one or two settings, on the same random draws.

    Args:
        experiment: Holds all the other settings.
        setting: A parameter such as "ucb1.c", or "gap", "arms", "rounds", "features" or "delay". For two
            settings, a dictionary from each to its values; every pair of values is run.
        values: By default, a few that suit the setting.
        measure: What to report at the last round: "regret", "reward", "best_share", "stuck", "lost_best",
            or an arm's share of the pulls, such as "share_A".
        executor: Spreads each point's work, as in `run`.

    Examples:
        >>> experiment = Experiment([0.6, 0.4], ["ucb1"], rounds=200, runs=20)
        >>> result = sweep(experiment, {"c": [0.5, 2], "gap": [0.1, 0.3]}, measure="best_share")
        >>> [(row["value"], row["value_2"]) for row in result.rows()]
        [(0.5, 0.1), (0.5, 0.3), (2, 0.1), (2, 0.3)]
    """
    if not isinstance(setting, Mapping):
        result = plan_sweep(experiment, [(setting, values)], measure)
    elif values is None:
        result = plan_sweep(experiment, list(setting.items()), measure)
    else:
        raise InputError(f"values must be None if setting is a dictionary; got {values!r:.40}.", "values")

    def run_on_executor(varied: Experiment) -> Iterator[tuple[float, Result]]:
        yield 1.0, run(varied, executor)

    for _ in result.run_points(create_cached_runner() if executor is None else run_on_executor):
        pass
    return result
