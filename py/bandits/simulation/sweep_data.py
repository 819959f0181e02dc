"""The numbers of a sweep. `Sweep` adds the reports and files that are built from them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from bandits.core.arrays import Floats
from bandits.core.validation import format_exact, format_short
from bandits.experiment import Experiment
from bandits.simulation.measures import REGRET, Measure
from bandits.stats.estimates import estimate_mean

_SETTING_COLUMNS = (("varied", "value"), ("varied_2", "value_2"))
MAX_SWEEP_SETTINGS = len(_SETTING_COLUMNS)


@dataclass(frozen=True)
class SweepAxis:
    """A varied setting and its sorted `values`. The other attributes are those of its `SweepTarget`."""

    key: str
    values: Sequence[float]
    label: str
    symbol: str
    policy_index: int | None
    current: float | None
    is_integer: bool

    def format_value(self, value: float) -> str:
        """Format one of `values` briefly, but with enough digits to differ from the others."""
        if value.is_integer():
            return f"{value:,.0f}"
        text = format_short(value)
        is_ambiguous = any(format_short(other) == text for other in self.values if other != value)
        return format_exact(value) if is_ambiguous else text


@dataclass(frozen=True)
class SweepPoint:
    """One combination of values, and the experiment's results there.

    Attributes:
        values: A value for each axis.
        policy_names: The policies' names with these values.
        rounds: The horizon with these values.
        samples: By measure key, each run's final value, shape (policies, runs). Empty until the point is run.
    """

    values: tuple[float, ...]
    policy_names: Sequence[str]
    rounds: int
    samples: dict[str, Floats] = field(default_factory=dict)


@dataclass(frozen=True, eq=False, repr=False)
class SweepData:
    experiment: Experiment
    """The settings that are not varied."""
    axes: Sequence[SweepAxis]
    points: Sequence[SweepPoint]
    measure: Measure

    @property
    def key(self) -> str:
        """The first varied setting."""
        return self.axes[0].key

    @property
    def values(self) -> list[float]:
        """The first varied setting's value at each point."""
        return [point.values[0] for point in self.points]

    @property
    def completed_points(self) -> list[SweepPoint]:
        return [point for point in self.points if point.samples]

    @property
    def regrets(self) -> list[list[Floats]]:
        """`regrets[i][policy]` is each run's final regret at `values[i]`."""
        return [list(point.samples[REGRET.key]) for point in self.completed_points]

    @property
    def columns(self) -> list[str]:
        setting_columns = [name for pair in _SETTING_COLUMNS[: len(self.axes)] for name in pair]
        measure_columns = [name for key in self._reported_keys for name in (key, f"{key}_se")]
        return [*setting_columns, "policy", "round", *measure_columns]

    @property
    def _reported_keys(self) -> list[str]:
        return list(dict.fromkeys([REGRET.key, self.measure.key]))

    def format_values(self, point: SweepPoint) -> list[str]:
        return [axis.format_value(value) for axis, value in zip(self.axes, point.values, strict=True)]

    def rows(self) -> list[dict[str, Any]]:
        """A row for each point and policy, with the regret and the sweep's measure."""
        rows = []
        for point in self.completed_points:
            settings: dict[str, Any] = {}
            for index, (axis, value) in enumerate(zip(self.axes, point.values, strict=True)):
                key_column, value_column = _SETTING_COLUMNS[index]
                settings |= {key_column: axis.key, value_column: int(value) if value.is_integer() else value}
            for policy_index, name in enumerate(point.policy_names):
                row = settings | {"policy": name, "round": point.rounds}
                for key in self._reported_keys:
                    row |= estimate_mean(point.samples[key][policy_index]).named(key)
                rows.append(row)
        return rows
