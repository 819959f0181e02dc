"""Turn the cells that an engine has grouped into a `Log`."""

from collections import Counter
from dataclasses import replace
from itertools import combinations_with_replacement
from typing import Any

import narwhals as nw
import numpy as np

from bandits.core.arrays import Floats
from bandits.core.errors import InputError
from bandits.core.formatting import format_count
from bandits.logs.builder.assembly import describe_direction, describe_left_out, validate_denominators
from bandits.logs.builder.features import parse_feature
from bandits.logs.builder.visitors import describe_crossovers
from bandits.logs.io.column import Column
from bandits.logs.io.frames import convert_series
from bandits.logs.io.table import RowCounts, Table
from bandits.logs.lazy.query import CellQuery, list_variables
from bandits.logs.log import Log, Origin
from bandits.logs.metrics import Metric, MetricValues
from bandits.logs.schema import TimeFormat


def assemble_cells(query: CellQuery, cells: nw.DataFrame[Any]) -> Log:
    schema, left_out = query.schema, Counter(query.left_out)
    if len(tied := cells.filter(nw.col("is_tied"))):
        if not schema.skip_bad_rows:
            raise InputError(
                f"{format_count(int(tied['visitor_count'].sum()), 'visitor')} saw several arms, and a lazy "
                f"log "
                "has no order of rows to show which came first. Give a finer time_column, or set "
                "skip_bad_rows."
            )
        left_out["of visitors whose first arm is unknown"] = int(tied["row_count"].sum())
        cells = cells.filter(~nw.col("is_tied"))
    if not len(cells):
        raise InputError("The log has no events.")
    used_count = int(cells["row_count"].sum())
    left_out["before the visitor's first arm or outside the conversion window"] = (
        query.row_count - used_count - left_out.total()
    )
    weight = _get_floats(cells, "visitor_count")
    table = Table(
        [
            Column.from_cells(name, convert_series(cells[f"segment_{index}"]))
            for index, name in enumerate(query.segments)
        ]
    )
    times, has_dates = (
        Column.from_cells("time", convert_series(cells["time"])),
        schema.time_format is TimeFormat.DATES,
    )
    metrics = [_compute_metric(cells, weight, index, metric) for index, metric in enumerate(schema.metrics)]
    if schema.binary and schema.metrics[0].covariate is None:  # Such a cell's visitors are all alike.
        metrics[0] = replace(metrics[0], covariance=None)
    notes = [
        *describe_left_out(+left_out),
        f"The engine grouped {used_count:,} rows into {weight.sum():,.0f} visitors.",
        *describe_crossovers(int(cells["is_crossover"].sum()), has_times=True),
        *describe_direction(schema.metrics[0]),
    ]
    log = Log.from_arrays(
        list(query.arms),
        _get_floats(cells, "arm").astype(np.intp),
        metrics[0].values,
        weight,
        None
        if schema.propensity_column is None
        else table.find_column(schema.propensity_column).parse_numbers(),
        None if schema.time_format is None else times.parse_times() if has_dates else times.parse_numbers(),
        metrics=tuple(metrics),
        has_dates=has_dates,
        features={name: parse_feature(table.find_column(name)) for name in schema.features},
        origin=Origin(table, None) if query.segments else None,
        columns={} if schema.test_column is None else {"test": query.segments.index(schema.test_column)},
        notes=tuple(notes),
        row_counts=RowCounts(query.row_count, used_count, dict(+left_out)),
        schema=schema,
    )
    validate_denominators(log)
    return log


def _get_floats(cells: nw.DataFrame[Any], name: str) -> Floats:
    return np.asarray(cells[name].cast(nw.Float64).to_numpy(), np.float64)


def _compute_metric(
    cells: nw.DataFrame[Any], counts: Floats, metric_index: int, metric: Metric
) -> MetricValues:
    names = list_variables(metric_index, metric)
    means = [_get_floats(cells, name) / counts for name in names]
    covariance = np.empty((len(counts), len(names), len(names)))
    for first, second in combinations_with_replacement(range(len(names)), 2):
        mean_product = _get_floats(cells, f"{names[first]}*{names[second]}") / counts
        covariance[:, first, second] = covariance[:, second, first] = (
            mean_product - means[first] * means[second]
        )
    by_column = dict(zip(metric.columns, means, strict=True))
    denominator, covariate = (by_column.get(name or "") for name in (metric.denominator, metric.covariate))
    return MetricValues(metric, means[0], denominator, covariate, covariance)
