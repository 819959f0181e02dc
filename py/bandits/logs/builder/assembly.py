"""Turn parsed rows into a `Log`."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from bandits.core.arrays import Floats, Indices
from bandits.core.errors import InputError
from bandits.core.formatting import format_count
from bandits.logs.builder import totals, visitors
from bandits.logs.builder.arrange import arrange_table
from bandits.logs.builder.features import parse_feature
from bandits.logs.builder.parsing import parse_rows
from bandits.logs.builder.rows import Rows
from bandits.logs.io.table import RowCounts, Table
from bandits.logs.labels import quote_text
from bandits.logs.log import Log, Origin, create_unit_weights
from bandits.logs.metrics import Direction, Metric, MetricValues
from bandits.logs.schema import Layout, LogSchema, TimeFormat


def build_log(table: Table, schema: LogSchema, outcomes: Table | None = None) -> Log:
    """Read a table exactly as its schema says. `outcomes` is the table to join, if the schema has one."""
    return assemble_log(parse_rows(arrange_table(table, schema, outcomes), schema))


def assemble_log(rows: Rows) -> Log:
    rows = rows.drop_bad_rows()
    log = _assemble_totals(rows) if rows.schema.is_aggregated else _assemble_events(rows)
    validate_denominators(log)
    return log


def validate_denominators(log: Log) -> None:
    for metric_data in log.metrics:
        if (
            metric_data.denominator is not None
            and not (sums := log.sum_by_arm(metric_data.denominator)).all()
        ):
            raise InputError(
                f"The metric {quote_text(metric_data.metric.name)} has no value for the arm "
                f"{quote_text(log.names[int(sums.argmin())])}, whose denominator sums to 0.",
                "metrics",
            )


def _select[T: np.generic](array: NDArray[T], rows: Indices | None) -> NDArray[T]:
    return array if rows is None else array[rows]


def _assemble_events(rows: Rows) -> Log:
    if (grouping := visitors.find_visitors(rows)) is not None:
        rows = visitors.mark_unordered_crossovers(rows, grouping).drop_bad_rows()
    rows = visitors.keep_outcomes_after_exposure(rows, grouping)
    if grouping is None:
        selected = None if rows.is_kept.all() else np.flatnonzero(rows.is_kept)
    else:
        selected = np.sort(grouping.first_rows[grouping.first_rows >= 0])
        selected = selected[rows.is_kept[selected]]
        rows = visitors.describe_merge(rows, grouping, len(selected))
        visitor_codes = grouping.codes[selected]

    def sum_column(name: str) -> Floats:
        if grouping is None:
            return _select(rows.variables[name], selected)
        return grouping.sum_values(rows.variables[name], rows.is_kept)[visitor_codes]

    metrics = []
    for metric in rows.schema.metrics:
        values = sum_column(metric.column)
        if grouping is not None and _is_conversion(rows, metric):
            values = np.minimum(values, 1)
        denominator = None if metric.denominator is None else sum_column(metric.denominator)
        covariate = None if metric.covariate is None else _select(rows.variables[metric.covariate], selected)
        metrics.append(MetricValues(metric, values, denominator, covariate))
    return _create_log(rows, selected, metrics, create_unit_weights(len(metrics[0].values)))


def _is_conversion(rows: Rows, metric: Metric) -> bool:
    """Whether a visitor counts as 1 if any of their rows does, and not as the sum of their rows."""
    if metric.denominator is not None or rows.schema.amounts:
        return False
    if metric is rows.schema.metrics[0]:
        return rows.schema.binary
    values = rows.variables[metric.column]
    return bool(((values == 0) | (values == 1) | ~rows.is_kept).all())


def _assemble_totals(rows: Rows) -> Log:
    totals.reject_unlisted_totals(rows)
    rows = totals.apply_dating(totals.prepare_totals(rows))
    selected, (primary, *others) = np.flatnonzero(rows.is_kept), rows.schema.metrics
    reward, weight = rows.reward[selected], rows.weight[selected]
    if rows.variance is not None:
        covariance = rows.variance[selected].reshape(-1, 1, 1)
        return _create_log(rows, selected, [MetricValues(primary, reward, covariance=covariance)], weight)
    if rows.schema.layout is Layout.OUTCOME_COUNTS:
        return _create_log(rows, selected, [MetricValues(primary, reward)], weight)
    # Each row becomes its successes and its failures. Other rates apply to both alike.
    metrics = [MetricValues(primary, np.repeat([1.0, 0.0], len(selected)))]
    for metric in others:
        rates = np.tile(rows.variables[metric.column][selected] / np.maximum(weight, 1), 2)
        metrics.append(MetricValues(metric, rates, covariance=(rates * (1 - rates)).reshape(-1, 1, 1)))
    return _create_log(rows, np.tile(selected, 2), metrics, np.append(reward, weight - reward))


def describe_left_out(left_out: Counter[str]) -> list[str]:
    reasons = [f"{format_count(count, 'row')} {reason}" for reason, count in left_out.items()]
    return [f"Left out: {', '.join(reasons)}."] if reasons else []


def describe_direction(metric: Metric) -> list[str]:
    return ["Lower is better."] if metric.direction is Direction.LOWER else []


def _create_log(rows: Rows, selected: Indices | None, metrics: Sequence[MetricValues], weight: Floats) -> Log:
    table, schema = rows.table, rows.schema
    left_out = table.left_out + rows.left_out
    notes = (*describe_left_out(left_out), *rows.notes, *describe_direction(schema.metrics[0]))
    if not len(weight):
        raise InputError(" ".join(["The log has no events.", *notes]))
    names, arm = rows.names, _select(rows.arm, selected)
    if selected is not None:
        is_used = np.bincount(arm, minlength=len(names)) > 0
        names = [name for name, used in zip(names, is_used, strict=True) if used]
        arm = (np.cumsum(is_used, dtype=np.intp) - 1)[arm]
    features = {}
    for name in schema.features:
        column = table.find_column(name)
        column = column if selected is None else column.select_rows(selected)
        features[name] = parse_feature(column, schema.decimal_marks.get(name, ""))
    used_count = table.count_source_rows(rows.is_kept)
    read_count = table.count_source_rows() + table.left_out.total()
    return Log.from_arrays(
        names,
        arm,
        metrics[0].values,
        weight,
        None if rows.propensity is None else _select(rows.propensity, selected),
        None if rows.time is None else _select(rows.time, selected),
        metrics=tuple(metrics),
        has_dates=schema.time_format is TimeFormat.DATES,
        has_batches=schema.is_aggregated,
        features=features,
        origin=Origin(table, selected),
        columns={
            role: table.columns.index(table.find_column(name)) for role, name in schema.role_columns.items()
        },
        notes=notes,
        row_counts=RowCounts(read_count, used_count, dict(left_out)),
        schema=schema,
    )
