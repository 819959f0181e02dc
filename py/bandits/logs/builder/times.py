"""Each row's time in days, in the format that the schema states."""

import re
from dataclasses import replace
from math import nan

import numpy as np

from bandits.core.arrays import Floats
from bandits.core.errors import InputError
from bandits.logs.builder.rows import Fault, FaultKind, Rows
from bandits.logs.builder.totals import number_rows_in_series
from bandits.logs.io.column import Column
from bandits.logs.io.times import get_date_separator
from bandits.logs.schema import DateOrder, TimeFormat

_NUMBERED_LABEL = re.compile(r"\D{0,30}(\d{1,4})\D{0,30}")
_EXPECTED = {
    TimeFormat.DATES: "a date or a timestamp",
    TimeFormat.CLOCK: "a time of day",
    TimeFormat.NUMBERS: "a number",
    TimeFormat.LABELS: "a period such as 'Week 1'",
}


def parse_time_columns(rows: Rows) -> Rows:
    schema, table = rows.schema, rows.table
    if schema.time_format is None:
        return rows
    if schema.time_format is TimeFormat.ROW_ORDER:
        return replace(rows, time=compute_row_order_times(rows))
    time = np.zeros(0)
    for name in filter(None, (schema.time_column, schema.join_time_column)):
        column = table.find_column(name)
        days = parse_time_column(column, schema.time_format, schema.date_order)
        if (is_missing := np.isnan(days)).any():
            expected = _EXPECTED[schema.time_format]
            rows = rows.add_faults(Fault(FaultKind.TIME, is_missing & ~column.is_null, expected, column))
        time = np.where(column.padding, time, days) if len(time) and column.padding is not None else days
    if schema.clock_column is not None:
        column = table.find_column(schema.clock_column)
        clock = parse_time_column(column, TimeFormat.CLOCK, None)
        fault = Fault(FaultKind.TIME, np.isnan(clock) & ~column.is_null, _EXPECTED[TimeFormat.CLOCK], column)
        rows, time = rows.add_faults(fault), time + np.nan_to_num(clock)
    if not is_constant(time):
        return replace(rows, time=time)
    if schema.time_format is not TimeFormat.DATES:
        return rows
    # Dropping the date would exempt a test's first day from the guard against variation between days.
    return replace(rows, time=time).add_note(
        "Every row has the same date, so this counts as one day of the test. "
        "If that is only the date of the report, set the time column to none."
    )


def is_constant(time: Floats) -> bool:
    return bool(time[0] == time[-1] and (time == time[0]).all())


def compute_row_order_times(rows: Rows) -> Floats:
    if rows.schema.is_aggregated:
        return number_rows_in_series(rows).astype(np.float64)
    return np.arange(len(rows.arm)) / len(rows.arm)


def parse_time_column(column: Column, time_format: TimeFormat, date_order: DateOrder | None) -> Floats:
    if time_format is TimeFormat.NUMBERS:
        return column.parse_numbers()
    if time_format is TimeFormat.LABELS:
        return _parse_labels(column)
    days = column.parse_times(day_first=date_order is DateOrder.DAY_FIRST)
    if time_format is TimeFormat.CLOCK:
        return np.where(days < 1, days, nan)
    is_open = date_order is None and column.is_text and any(map(get_date_separator, column.sampled_values))
    if is_open and np.ptp(np.floor(days[~column.is_null])) != 0:  # With one date, the order does not matter.
        raise InputError(
            f"{column.describe()} needs date_order to be day-first or month-first.", "date_order"
        )
    return np.where(days < 1, nan, days) if (days < 1).any() else days


def is_period_label(label: str) -> bool:
    return bool(_NUMBERED_LABEL.fullmatch(label)) or not re.search(r"\d", label)


def _parse_labels(column: Column) -> Floats:
    """By their number if each has its own, as "Week 1" does, or else in the order of the file."""
    labels = [label for label in column.get_values_in_file_order() if label and is_period_label(label)]
    numbers = [int(match[1]) for label in labels if (match := _NUMBERED_LABEL.fullmatch(label))]
    days = dict(zip(labels, numbers if len(set(numbers)) == len(labels) else range(len(labels)), strict=True))
    return column.map_values(lambda label: days.get(label, nan))
