"""The query that reduces a lazy frame to counts, sums and sums of products for each cell."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property, reduce
from itertools import combinations_with_replacement
from operator import or_
from typing import Any

import narwhals as nw

from bandits.core.errors import InputError
from bandits.core.formatting import format_count
from bandits.logs.builder.parsing import is_no_arm_marker
from bandits.logs.io.frames import collect_frame, read_frame_table
from bandits.logs.io.table import MAX_ROWS
from bandits.logs.labels import normalise_label, quote_list, quote_text
from bandits.logs.metrics import Metric
from bandits.logs.schema import Coding, LogSchema, Shape, TimeFormat

type LazyFrame = nw.LazyFrame[Any]

MAX_LAZY_ARMS = 50
PARTITION_ROWS = 10_000_000
"""Visitors with integer ids are grouped in partitions of this size, to bound the engine's memory."""
_MAX_DISTINCT_LABELS = 10_000
_BINS_PER_E_FOLD = 50  # Amounts within 2% of each other share a cell, which keeps their skew.
_ISO_TIME = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d+)?)?Z?)?")
_BAD_ROW = "that cannot be read"


def list_variables(metric_index: int, metric: Metric) -> list[str]:
    """The query's names for a metric's value, denominator and covariate, as far as it has them."""
    return [f"metric_{metric_index}_{index}" for index in range(len(metric.columns))]


class CellQuery:
    """A cell holds the visitors with one arm, hour, propensity, set of segments and nearly one reward."""

    def __init__(self, frame: LazyFrame, schema: LogSchema, row_count: int) -> None:
        self.frame, self.schema, self.row_count = frame, schema, row_count
        self.dtypes = frame.collect_schema()
        self.segments = list(
            filter(None, dict.fromkeys([*schema.features, schema.test_column, schema.propensity_column]))
        )
        self.left_out = Counter[str]()
        self._validate_schema()

    def _validate_schema(self) -> None:
        schema = self.schema
        unsupported = {
            f"the layout '{schema.layout}'": schema.is_aggregated,
            f"the shape '{schema.shape}'": schema.shape is not Shape.LONG,
            "a cap": any(metric.cap is not None for metric in schema.metrics),
            "a clock_column": schema.clock_column is not None,
            "a propensity_arm": schema.propensity_arm is not None,
            f"the time_format '{schema.time_format}'": schema.time_format
            not in (None, TimeFormat.DATES, TimeFormat.NUMBERS),
        }
        if description := next((text for text, applies in unsupported.items() if applies), None):
            raise InputError(
                f"A log of {self.row_count:,} rows is grouped by its own engine, which does not support "
                f"{description}. Up to {MAX_ROWS:,} rows, collect it first."
            )

    def _list_labels(self, name: str) -> dict[Any, str]:
        """Each distinct value of a column, with its text."""
        values = collect_frame(self.frame.select(name).unique().drop_nulls().head(_MAX_DISTINCT_LABELS + 1))
        if len(values) > _MAX_DISTINCT_LABELS:
            raise InputError(
                f"{quote_text(name)} has over {_MAX_DISTINCT_LABELS:,} values, which is the limit."
            )
        texts = read_frame_table(values).columns[0].get_head(len(values)) if len(values) else []
        return dict(zip(values[name].to_list(), texts, strict=True))

    def _match_labels(self, name: str, labels: Sequence[str]) -> nw.Expr:
        keys = set(map(normalise_label, labels))
        values = [value for value, text in self._list_labels(name).items() if normalise_label(text) in keys]
        matches = nw.col(name).is_in(values).fill_null(False)
        return matches | nw.col(name).is_null() if "" in keys else matches

    @cached_property
    def arms(self) -> dict[str, list[Any]]:
        """Each arm's name, with the values that spell it."""
        name = self.schema.arm_column
        included_labels = set(map(normalise_label, self.schema.keep.get(name, ())))
        labels, spellings = self._list_labels(name), defaultdict(list)
        for value, text in sorted(labels.items(), key=lambda item: item[1]):
            if normalise_label(text) in included_labels or not is_no_arm_marker(text):
                spellings[normalise_label(text)].append(value)
        if not 2 <= len(spellings) <= MAX_LAZY_ARMS:
            raise InputError(
                f"A lazy log needs 2 to {MAX_LAZY_ARMS} arms; {quote_text(name)} has {len(spellings):,}."
            )
        return {labels[values[0]]: values for values in spellings.values()}

    @cached_property
    def _arm_code(self) -> nw.Expr:
        code = nw.lit(-1, nw.Int16)
        for index, values in enumerate(self.arms.values()):
            code = (
                nw.when(nw.col(self.schema.arm_column).is_in(values))
                .then(nw.lit(index, nw.Int16))
                .otherwise(code)
            )
        return code

    @cached_property
    def _time(self) -> nw.Expr:
        if (name := self.schema.time_column) is None:
            return nw.lit(0)
        dtype = self.dtypes[name]
        if isinstance(dtype, nw.Datetime):
            return (
                nw.col(name).dt.convert_time_zone("UTC").dt.replace_time_zone(None)
                if dtype.time_zone
                else nw.col(name)
            )
        if dtype == nw.Date:
            return nw.col(name).cast(nw.Datetime())
        if self.schema.time_format is TimeFormat.NUMBERS and dtype.is_numeric():
            return nw.col(name)
        example = str(collect_frame(self.frame.select(name).drop_nulls().head(1)).item())
        if not (match := _ISO_TIME.fullmatch(example)):
            raise InputError(
                f"Cast {quote_text(name)} to a date or a datetime; it holds {quote_text(example)}.",
                "time_column",
            )
        if match[1] is None:
            return nw.col(name).str.to_datetime("%Y-%m-%d")
        return nw.col(name).str.slice(0, 16).str.to_datetime(f"%Y-%m-%d{example[10]}%H:%M")

    def _add_window(self, time: nw.Expr, days: float) -> nw.Expr:
        if self.schema.time_format is None:
            raise InputError(
                f"A conversion_window of {days:g} needs a time_column with dates.", "conversion_window"
            )
        is_dated = self.schema.time_format is TimeFormat.DATES
        return time.dt.offset_by(f"{round(86_400 * days)}s") if is_dated else time + days

    @cached_property
    def _values(self) -> dict[str, nw.Expr]:
        """Each metric column as numbers."""
        schema, values = self.schema, {}
        for name in dict.fromkeys(name for metric in schema.metrics for name in metric.columns):
            coding = schema.coding if name == schema.metrics[0].column else Coding.NUMBER
            if coding is Coding.SUCCESS:
                value = self._match_labels(name, [str(schema.success)])
            elif coding is Coding.PRESENCE:
                value = ~nw.col(name).is_null()
            elif self.dtypes[name].is_numeric() or self.dtypes[name] == nw.Boolean:
                value = nw.col(name)
            else:
                raise InputError(f"Cast {quote_text(name)} to numbers; its type is {self.dtypes[name]}.")
            value = value.cast(nw.Float64)
            values[name] = (
                value.fill_null(0.0) if schema.blank_is_zero or coding is Coding.NUMBER_OR_BLANK else value
            )
        return values

    def _select_rows(self) -> LazyFrame:
        """The rows that count, under the query's own column names. The others go into `left_out`."""
        schema, reasons = self.schema, {}
        for name, labels in schema.only.items():
            reasons[f"with {quote_text(name)} other than {quote_list(labels, 5)}"] = ~self._match_labels(
                name, labels
            )
        for name, labels in schema.exclude.items():
            reasons[f"with {quote_list(labels, 5)} in {quote_text(name)}"] = self._match_labels(name, labels)
        if not schema.inherit_arm:
            reasons["with no arm of the test"] = self._arm_code < 0
        if schema.user_column is not None:
            reasons["with no visitor"] = nw.col(schema.user_column).is_null()
        reasons[_BAD_ROW] = reduce(or_, self._list_bad_row_conditions())
        code = nw.lit(-1)
        for index, condition in reversed(list(enumerate(reasons.values()))):
            code = nw.when(condition).then(index).otherwise(code)
        columns = {f"value_{index}": value for index, value in enumerate(self._values.values())}
        columns |= {f"segment_{index}": nw.col(name) for index, name in enumerate(self.segments)}
        if schema.user_column is not None:
            columns["visitor"] = nw.col(schema.user_column)
        rows = self.frame.select(arm=self._arm_code, time=self._time, reason=code, **columns)
        for index, count in collect_frame(rows.group_by("reason").agg(nw.len())).rows():
            if index >= 0:
                self.left_out[list(reasons)[index]] = count
        bad_count = self.left_out[_BAD_ROW] + self.left_out["with no visitor"]
        if bad_count and not schema.skip_bad_rows:
            names = list(filter(None, [*self._values, schema.time_column, schema.user_column]))
            raise InputError(
                f"{format_count(bad_count, 'row')} cannot be read, for a missing or invalid value in "
                f"{quote_list(names, 8)}. Correct them, or set blank_is_zero or skip_bad_rows."
            )
        return rows.filter(nw.col("reason") < 0)

    def _list_bad_row_conditions(self) -> list[nw.Expr]:
        schema, values = self.schema, self._values
        conditions = [~value.is_finite().fill_null(False) for value in values.values()]
        conditions += [values[metric.denominator] < 0 for metric in schema.metrics if metric.denominator]
        if schema.binary:
            conditions.append(~values[schema.metrics[0].column].is_in([0.0, 1.0]))
        if schema.time_column is not None:
            conditions.append(self._time.is_null())
        if schema.propensity_column is not None:
            is_valid = nw.col(schema.propensity_column).is_between(0, 1, "right").fill_null(False)
            conditions.append((self._arm_code >= 0) & ~is_valid)
        return [condition.fill_null(False) for condition in conditions]

    def _get_value(self, name: str) -> nw.Expr:
        return nw.col(f"value_{list(self._values).index(name)}")

    def _find_conversion_columns(self, rows: LazyFrame) -> set[str]:
        """The metrics for which a visitor counts as 1 if any of their rows does."""
        primary, *other_metrics = self.schema.metrics
        names = {primary.name} if self.schema.binary else set()
        if not (others := [metric.column for metric in other_metrics if metric.denominator is None]):
            return names
        flags = collect_frame(
            rows.select(**{name: self._get_value(name).is_in([0.0, 1.0]).all() for name in others})
        )
        return names | {name for name in others if flags[name].item() and not self.schema.amounts}

    def _merge_visitors(self, rows: LazyFrame, conversions: set[str]) -> LazyFrame:
        schema, time = self.schema, nw.col("time")
        keys = [
            "visitor",
            *([f"segment_{self.segments.index(schema.test_column)}"] if schema.test_column else []),
        ]
        descriptive = [
            name for name in (f"segment_{index}" for index in range(len(self.segments))) if name not in keys
        ]
        has_covariate = any(metric.covariate for metric in schema.metrics)
        if descriptive or has_covariate or schema.inherit_arm or schema.conversion_window:
            first_time = nw.col("first_time")
            rows = rows.with_columns(first_time=nw.when(nw.col("arm") >= 0).then(time))
            rows = rows.with_columns(first_time.min().over(keys)).filter(time >= first_time)
            if schema.conversion_window:
                rows = rows.filter(time <= self._add_window(first_time, schema.conversion_window))
            is_first = (time == first_time) & (nw.col("arm") >= 0)
        columns = {f"time_{arm}": nw.when(nw.col("arm") == arm).then(time) for arm in range(len(self.arms))}
        columns |= {name: nw.when(is_first).then(nw.col(name)) for name in descriptive}
        sums = {}
        for index, metric in enumerate(schema.metrics):
            for variable, name in zip(list_variables(index, metric), metric.columns, strict=True):
                value = self._get_value(name)
                if name == metric.covariate:
                    columns[variable] = nw.when(is_first).then(value)
                else:
                    sums[variable] = value.max() if metric.name in conversions else value.sum()
        visitors = (
            rows.with_columns(**columns)
            .group_by(keys)
            .agg(nw.col(*columns).min(), row_count=nw.len(), **sums)
        )
        times = [nw.col(f"time_{arm}") for arm in range(len(self.arms))]
        visitors = visitors.with_columns(time=nw.min_horizontal(times))
        are_first = [(arm_time == time).fill_null(False).cast(nw.Int16) for arm_time in times]
        return visitors.with_columns(
            arm=nw.sum_horizontal([is_first * arm for arm, is_first in enumerate(are_first)]),
            is_tied=nw.sum_horizontal(are_first) > 1,
            is_crossover=nw.sum_horizontal([(~arm_time.is_null()).cast(nw.Int16) for arm_time in times]) > 1,
        )

    def _name_variables(self, rows: LazyFrame) -> LazyFrame:
        variables = {
            variable: self._get_value(name)
            for index, metric in enumerate(self.schema.metrics)
            for variable, name in zip(list_variables(index, metric), metric.columns, strict=True)
        }
        return rows.with_columns(
            row_count=nw.lit(1), is_tied=nw.lit(False), is_crossover=nw.lit(False), **variables
        )

    def _group_cells(self, visitors: LazyFrame) -> LazyFrame:
        schema, reward = self.schema, nw.col("metric_0_0")
        products = {
            f"{first}*{second}": nw.col(first) * nw.col(second)
            for index, metric in enumerate(schema.metrics)
            for first, second in combinations_with_replacement(list_variables(index, metric), 2)
        }
        variables = [
            name for index, metric in enumerate(schema.metrics) for name in list_variables(index, metric)
        ]
        keys = {"is_positive": reward > 0, "is_negative": reward < 0}
        if not schema.binary:
            keys["bin"] = (reward.abs().clip(lower_bound=1e-300).log() * _BINS_PER_E_FOLD).round()
        if schema.time_format is TimeFormat.DATES:
            keys["time"] = nw.col("time").dt.truncate("1h")
        segments = [f"segment_{index}" for index in range(len(self.segments))]
        visitors = visitors.with_columns(
            nw.col("is_crossover", "row_count").cast(nw.Float64), **products, **keys
        )
        return visitors.group_by(list(dict.fromkeys(["arm", "time", "is_tied", *keys, *segments]))).agg(
            nw.col("is_crossover", "row_count", *variables, *products).sum(), visitor_count=nw.len()
        )

    def collect_cells(self) -> nw.DataFrame[Any]:
        schema, rows = self.schema, self._select_rows()
        if schema.user_column is None:
            partitions = [self._name_variables(rows)]
        else:
            count = (
                -(-self.row_count // PARTITION_ROWS) if self.dtypes[schema.user_column].is_integer() else 1
            )
            parts = (
                [rows.filter(nw.col("visitor").abs() % count == index) for index in range(count)]
                if count > 1
                else [rows]
            )
            conversions = self._find_conversion_columns(rows)
            partitions = [self._merge_visitors(part, conversions) for part in parts]
        if schema.conversion_window:
            end = collect_frame(rows.select(nw.col("time").max())).item()
            partitions = [
                partition.filter(self._add_window(nw.col("time"), schema.conversion_window) <= end)
                for partition in partitions
            ]
        cells: list[nw.DataFrame[Any]] = []
        for partition in partitions:
            cells.append(collect_frame(self._group_cells(partition).head(MAX_ROWS + 1)))
            if sum(map(len, cells)) > MAX_ROWS:
                raise InputError(
                    f"The log has over {MAX_ROWS:,} combinations of arm, hour, amount and features, which is "
                    "the limit. Use fewer features, or dates in place of timestamps."
                )
        return nw.concat(cells)
