"""A log in memory. A row stands for `weight` visitors, so totals stay as small as their table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import isfinite
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bandits.core.arrays import Bools, Counts, Floats, Indices
from bandits.core.errors import InputError
from bandits.logs.features import Feature
from bandits.logs.io.table import RowCounts, Table
from bandits.logs.io.times import format_date
from bandits.logs.labels import Labels, get_natural_sort_key, quote_text
from bandits.logs.metrics import Direction, Metric, MetricValues
from bandits.logs.periods import find_periods
from bandits.logs.schema import LogSchema

MAX_ARMS = 1_000
MAX_EVENTS = 10**15  # A float64 counts exactly up to here.
_MAX_SEGMENT_COLUMNS = 200
_MISSING_ARMS = frozenset(["", "nan", "None", "<NA>"])  # A data frame's missing values, as text.
_DEFAULT_METRIC = Metric("reward", direction=Direction.HIGHER)


@dataclass(frozen=True, eq=False)
class Origin:
    """The table that a log was read from."""

    table: Table
    rows: Indices | None
    """The table's row for each row of the log, or None if they are the same."""

    def select_rows(self, rows: Bools | Indices) -> Self:
        own_rows = np.arange(len(self.table), dtype=np.intp) if self.rows is None else self.rows
        return replace(self, rows=own_rows[rows])


def create_unit_weights(row_count: int) -> Floats:
    """A read-only array of ones that takes no memory."""
    return np.broadcast_to(np.float64(1), row_count)


@dataclass(frozen=True, eq=False, repr=False)
class Log:
    """Logged events. Make one with `read_log`, or with one of the `from_` methods."""

    names: tuple[str, ...]
    arm: Indices
    metrics: tuple[MetricValues, ...]
    """Each metric's definition and values, the primary one first."""
    weight: Floats
    propensity: Floats | None = None
    time: Floats | None = None
    """Each row's time in days, if known. For dates, since 1970."""
    has_dates: bool = False
    has_batches: bool = False
    features: Mapping[str, Feature] = field(default_factory=dict)
    """The columns named by `features`, which describe each visitor."""
    origin: Origin | None = None
    columns: Mapping[str, int] = field(default_factory=dict)
    """The position in `header` of the column taken for each role."""
    notes: tuple[str, ...] = ()
    """What the user should know: rows left out, names merged, where the events came from."""
    empty_arms: tuple[str, ...] = ()
    """The arms that the file lists with no visitors."""
    row_counts: RowCounts | None = None
    """How many rows were `read`, `used` and `left_out`, by reason."""
    schema: LogSchema | None = None
    """How the table was read."""

    @classmethod
    def from_events(cls, arms: ArrayLike, rewards: ArrayLike, propensities: ArrayLike | None = None) -> Self:
        """A log from columns of equal length, such as those of a data frame.

        >>> Log.from_events(["A", "B", "B"], [0, 1, 0]).rates.tolist()
        [0.0, 0.5]
        """
        names, codes = np.unique(np.asarray(arms).astype(str), return_inverse=True)
        if missing := sorted(_MISSING_ARMS.intersection(names.tolist())):
            raise InputError(f"arms holds {missing[0]!r}, which marks a missing value. Drop or rename it.")
        try:
            values = np.asarray(rewards, np.float64)
            probabilities = None if propensities is None else np.asarray(propensities, np.float64)
        except TypeError, ValueError:
            raise InputError("rewards and propensities must hold numbers.") from None
        shapes = [array.shape for array in (codes, values, probabilities) if array is not None]
        if codes.ndim != 1 or len(set(shapes)) > 1:
            raise InputError(f"arms, rewards and propensities must be lists of one length; got {shapes}.")
        if not (is_finite := np.isfinite(values)).all():
            index = int(is_finite.argmin())
            raise InputError(f"rewards[{index}] must be a finite number; got {values[index]}.")
        if probabilities is not None and not (is_valid := (probabilities > 0) & (probabilities <= 1)).all():
            index = int(is_valid.argmin())
            raise InputError(
                f"propensities[{index}] must be above 0 and at most 1; got {probabilities[index]}."
            )
        return cls.from_codes(names.tolist(), codes, values, probabilities)

    @classmethod
    def from_totals(cls, totals: Mapping[str, tuple[int, int]]) -> Self:
        """A log of each arm's `(clicks, impressions)`."""
        weights = []
        for name, (clicks, impressions) in totals.items():
            if not (0 <= clicks <= impressions and clicks % 1 == impressions % 1 == 0):
                raise InputError(
                    f"Arm {name!r:.40} cannot have {clicks} clicks in {impressions} impressions."
                )
            weights += [clicks, impressions - clicks]
        arm = np.arange(len(weights), dtype=np.intp) // 2
        reward = np.tile([1.0, 0.0], len(totals))
        return cls.from_arrays(list(map(str, totals)), arm, reward, np.array(weights, np.float64))

    @classmethod
    def from_summaries(cls, summaries: Mapping[str, tuple[int, float, float]]) -> Self:
        """A log of each arm's `(count, mean, sd)`, where `sd` is the sample standard deviation."""
        for name, (count, mean, sd) in summaries.items():
            if not (count >= 0 and count % 1 == 0 and isfinite(mean) and isfinite(sd) and sd >= 0):
                raise InputError(
                    f"Arm {name!r:.40} needs a whole count, a finite mean and an sd of at least 0; "
                    f"got {count}, {mean} and {sd}."
                )
        counts, means, sds = np.array(list(summaries.values()), np.float64).reshape(-1, 3).T
        variances = sds**2 * (counts - 1) / np.maximum(counts, 1)
        metric = MetricValues(_DEFAULT_METRIC, means, covariance=variances.reshape(-1, 1, 1))
        arm = np.arange(len(counts), dtype=np.intp)
        return cls.from_arrays(list(map(str, summaries)), arm, means, counts, metrics=(metric,))

    @classmethod
    def from_codes(
        cls,
        names: Sequence[str],
        codes: NDArray[np.integer[Any]],
        rewards: Floats,
        propensities: Floats | None,
    ) -> Self:
        """A log whose event i showed the arm `names[codes[i]]`."""
        weight = create_unit_weights(len(codes))
        return cls.from_arrays(names, codes.astype(np.intp), rewards, weight, propensities)

    @classmethod
    def from_arrays(
        cls,
        names: Sequence[str],
        arm: Indices,
        reward: Floats,
        weight: Floats,
        propensity: Floats | None = None,
        time: Floats | None = None,
        **fields: Any,
    ) -> Self:
        # Validates the limits, sorts the arms, and drops the rows and arms without visitors.
        fields.setdefault("metrics", (MetricValues(_DEFAULT_METRIC, reward),))
        log = cls(tuple(names), arm, weight=weight, propensity=propensity, time=time, **fields)
        event_count = len(arm) if log.has_unit_weights else weight.sum()
        if not 0 < event_count <= MAX_EVENTS:
            raise InputError(f"The log has {event_count:,.0f} events, and needs from 1 to 10¹⁵.")
        order = sorted(range(len(names)), key=lambda code: get_natural_sort_key(names[code]))
        if order != list(range(len(names))):
            log = replace(log, names=tuple(names[code] for code in order), arm=np.argsort(order)[arm])
        if empty_arms := tuple(name for name, count in zip(log.names, log.counts, strict=True) if not count):
            notes = (f"Arm {quote_text(name)} has no visitors, so it has no result." for name in empty_arms)
            log = replace(log, empty_arms=empty_arms, notes=(*log.notes, *notes))
        if empty_arms or not (log.has_unit_weights or weight.all()):
            log = log.where(weight > 0)
        if len(log.names) == 1:
            raise InputError(
                f"The log has only one arm, {quote_text(log.names[0])}. A test needs two or more."
            )
        if len(log.names) > MAX_ARMS and log.test_column is None:
            raise InputError(f"The log has over {MAX_ARMS:,} arms, which is the limit. {log.taken}".strip())
        return log

    def where(self, kept: Bools | Indices) -> Self:
        """These rows alone, without the arms that they lack."""
        arm = self.arm[kept]
        is_used = np.bincount(arm, minlength=len(self.names)) > 0
        return replace(
            self,
            names=tuple(self.names[code] for code in np.flatnonzero(is_used).tolist()),
            arm=(np.cumsum(is_used, dtype=np.intp) - 1)[arm],
            metrics=tuple(metric.select_rows(kept) for metric in self.metrics),
            weight=create_unit_weights(len(arm)) if self.has_unit_weights else self.weight[kept],
            propensity=None if self.propensity is None else self.propensity[kept],
            time=None if self.time is None else self.time[kept],
            features={name: feature.select_rows(kept) for name, feature in self.features.items()},
            origin=None if self.origin is None else self.origin.select_rows(kept),
        )

    def get_labels(self, column: str | int) -> Labels:
        # Each row's value in a column of the table, by the column's name or its number from 1.
        if self.origin is None:
            raise InputError("Only a log that was read from a table has columns to split by.", "by")
        labels = self.origin.table.find_column(column, "by").labels
        return labels if self.origin.rows is None else replace(labels, codes=labels.codes[self.origin.rows])

    def list_segment_columns(self, max_value_count: int) -> list[str]:
        # The table's columns whose few values recur, as references for `split`.
        if self.origin is None:
            return []
        table = self.origin.table
        used = {position for role, position in self.columns.items() if role != "test"}
        return [
            str(table.get_reference(column))
            for position, column in enumerate(table.sample.columns[:_MAX_SEGMENT_COLUMNS])
            if position not in used and 1 < len(column.values) <= min(max_value_count, column.row_count / 2)
        ]

    def split(self, column: str | int) -> dict[str, Self]:
        """A log for each value of one of the table's columns."""
        labels = self.get_labels(column)
        order = np.argsort(labels.codes, kind="stable")
        groups = np.split(order, np.flatnonzero(np.diff(labels.codes[order])) + 1)
        columns = {role: position for role, position in self.columns.items() if role != "test"}
        base = replace(self, notes=(), columns=columns, row_counts=None, empty_arms=())
        logs = {labels.values[labels.codes[rows[0]]]: base.where(rows) for rows in groups}
        return {name: logs[name] for name in sorted(logs, key=get_natural_sort_key)}

    @property
    def reward(self) -> Floats:
        return self.metrics[0].values

    @property
    def lower_is_better(self) -> bool:
        return self.metrics[0].metric.lower_is_better

    @property
    def is_binary(self) -> bool:
        return self.metrics[0].is_binary

    @cached_property
    def has_unit_weights(self) -> bool:
        distinct = self.weight[:1] if self.weight.strides == (0,) else self.weight
        return bool((distinct == 1).all())

    @property
    def has_events(self) -> bool:
        # False if rows hold means.
        return self.metrics[0].covariance is None

    def require_events(self, tool: str) -> None:
        primary = self.metrics[0]
        if not self.has_events:
            raise InputError(
                f"{tool.capitalize()} needs each visitor's outcome, but this log holds only summaries. "
                "Read a table with a row for each visitor, and collect a lazy frame first."
            )
        if primary.denominator is not None:
            raise InputError(
                f"{tool.capitalize()} needs one reward for each visitor, but the metric "
                f"{quote_text(primary.metric.name)} is a ratio. Choose a single column."
            )

    @cached_property
    def periods(self) -> Indices:
        """Each row's period, from 0. Within one, the split between the arms is steady."""
        if self.time is None:
            return np.zeros(len(self.arm), np.intp)
        return find_periods(self.time, self.arm, self.weight, has_batches=self.has_batches)

    def tabulate(self, groups: Indices, values: Floats | float = 1.0) -> Floats:
        """The sum of a value over the events of each group of rows and each arm, shape (groups, arms)."""
        arm_count = len(self.names)
        cell_count = (int(groups.max()) + 1) * arm_count
        sums = np.bincount(groups * arm_count + self.arm, self.weight * values, cell_count)
        return sums.astype(np.float64, copy=False).reshape(-1, arm_count)

    @cached_property
    def by_arm(self) -> list[Indices]:
        """Each arm's rows from the lowest reward up, which leaves no trace of the order of the file."""
        keys = [key for key in (self.time, self.propensity, self.reward) if key is not None]
        return np.split(np.lexsort([*keys, self.arm]), np.cumsum(np.bincount(self.arm))[:-1])

    def _expand_to_events(self, values: Floats) -> tuple[Floats, ...]:
        return tuple(np.repeat(values[rows], self.weight[rows].astype(np.intp)) for rows in self.by_arm)

    @property
    def rewards(self) -> tuple[Floats, ...]:
        """For each arm, the reward of each of its events."""
        self.require_events("this")
        return self._expand_to_events(self.reward)

    @property
    def propensities(self) -> tuple[Floats, ...] | None:
        """Likewise, the probability with which the logger chose the arm, if known."""
        return None if self.propensity is None else self._expand_to_events(self.propensity)

    def sum_by_arm(self, values: Floats) -> Floats:
        weighted = values if self.has_unit_weights else self.weight * values
        return np.bincount(self.arm, weighted, len(self.names)).astype(np.float64, copy=False)

    @cached_property
    def counts(self) -> Counts:
        """Each arm's number of events."""
        weight = None if self.has_unit_weights else self.weight
        return np.bincount(self.arm, weight, len(self.names)).astype(np.int64)

    @cached_property
    def totals(self) -> Floats:
        """The sum of each arm's rewards."""
        return self.sum_by_arm(self.reward)

    @property
    def rates(self) -> Floats:
        """Each arm's mean reward."""
        return self.totals / self.counts

    @property
    def events(self) -> int:
        return int(self.counts.sum())

    @property
    def mean_reward(self) -> float:
        """What the log's own allocation earned per event."""
        return float(self.totals.sum() / self.events)

    @cached_property
    def spread(self) -> float:
        """The standard deviation of the rewards."""
        squares = (self.reward - self.mean_reward) ** 2
        if (covariance := self.metrics[0].covariance) is not None:
            squares += covariance[:, 0, 0]
        return float(np.sqrt(self.sum_by_arm(squares).sum() / self.events))

    @cached_property
    def extremes(self) -> tuple[float, float]:
        """The lowest reward and the highest."""
        return float(self.reward.min()), float(self.reward.max())

    @cached_property
    def date_range(self) -> tuple[float, float] | None:
        if self.time is None or not self.has_dates:
            return None
        first, last = float(np.fmin.reduce(self.time)), float(np.fmax.reduce(self.time))
        return (first, last) if isfinite(first) else None

    @property
    def days(self) -> float | None:
        """How many calendar days it covers, if it has dates."""
        if self.date_range is None:
            return None
        first, last = self.date_range
        return last // 1 - first // 1 + 1

    @property
    def header(self) -> tuple[str, ...]:
        return () if self.origin is None else tuple(self.origin.table.header)

    @property
    def test_column(self) -> str | None:
        return self.header[self.columns["test"]] if "test" in self.columns else None

    @property
    def taken(self) -> str:
        """A sentence on the columns used, if the log has any."""
        header = self.header
        roles = ", ".join(f"{role} from {quote_text(header[index])}" for role, index in self.columns.items())
        return f"Columns: {roles}." if roles else ""

    def rows(self) -> list[dict[str, Any]]:
        """A row for each arm."""
        arms = zip(self.names, self.counts.tolist(), self.rates.tolist(), strict=True)
        return [{"arm": name, "events": events, "mean_reward": rate} for name, events, rate in arms]

    def summary(self) -> str:
        """One or two sentences on what was read."""
        dates = ""
        if self.date_range is not None:
            first, last = map(format_date, self.date_range)
            dates = f", on {first}" if first == last else f", from {first} to {last}"
        return f"{self.events:,} events on {len(self.names):,} arms{dates}. {self.taken}".strip()

    def __repr__(self) -> str:
        return f"<Log: {self.summary()}>"
