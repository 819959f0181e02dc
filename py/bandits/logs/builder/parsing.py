"""Parse the columns that a schema names into arrays, and mark the cells that do not fit."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np

from bandits.core.arrays import Bools, Floats
from bandits.core.errors import InputError
from bandits.logs.builder.rows import Fault, FaultKind, Rows
from bandits.logs.builder.times import parse_time_columns
from bandits.logs.builder.totals import mark_duplicates, parse_aggregates
from bandits.logs.io.column import Column
from bandits.logs.io.numbers import NULL_MARKERS, get_currency
from bandits.logs.io.table import Table
from bandits.logs.labels import normalise_label, quote_list, quote_text
from bandits.logs.log import create_unit_weights
from bandits.logs.schema import Coding, Layout, LogSchema

# What experiment tools write for a visitor without a single variant.
_NO_ARM_MARKER = re.compile(
    r"\$[a-z_]{3,}|[(<\[_]+(not set|none|null|blank|empty|unknown|other|missing|multiple)[)>\]_]+",
    re.IGNORECASE,
)
_MAX_BLANK_ARM_SHARE = 0.2
_MAX_MERGE_NOTES = 5


def parse_rows(table: Table, schema: LogSchema) -> Rows:
    """`table` is already arranged."""
    rows = _parse_arms(table, schema)
    if table.cell_counts is not None:
        advice = f" (put quotes around a cell that contains {table.delimiter!r})" if table.delimiter else ""
        description = f"{{cell_count}} cells, which is more than the header has{advice}"
        rows = replace(rows, faults=(Fault(FaultKind.ROW, table.cell_counts > 0, description), *rows.faults))
    if schema.layout in (Layout.EVENTS, Layout.OUTCOME_COUNTS):
        rows = _parse_variables(_parse_reward(rows))
    if schema.is_aggregated:
        rows = parse_aggregates(rows)
    rows = _parse_propensities(parse_time_columns(rows))
    return mark_duplicates(rows) if schema.is_aggregated else rows


def is_no_arm_marker(label: str) -> bool:
    return label.casefold() in NULL_MARKERS or bool(_NO_ARM_MARKER.fullmatch(label))


def _parse_arms(table: Table, schema: LogSchema) -> Rows:
    column = table.find_column(schema.arm_column)
    names, arm = list(column.labels.values), column.labels.codes
    kept_labels = set(map(normalise_label, schema.keep.get(schema.arm_column, ())))
    is_marker = np.array(
        [is_no_arm_marker(name) and normalise_label(name) not in kept_labels for name in names]
    )
    is_kept, weight = np.ones(len(table), np.bool_), create_unit_weights(len(table))
    rows = Rows(
        table, schema, names, arm, ~is_marker[arm] if is_marker.any() else is_kept, is_kept, weight, weight
    )
    for codes in [codes for codes in column.spellings if len(codes) > 1][:_MAX_MERGE_NOTES]:
        rows = rows.add_note(f"Read as one arm: {quote_list([column.values[code] for code in codes], 5)}.")
    if not is_marker.any():
        return rows
    is_dropped = ~rows.has_arm
    if column.padding is not None:
        is_dropped &= ~column.padding
    if schema.inherit_arm:
        is_dropped &= ~column.is_null
    is_blank = is_dropped & column.match_values([""])
    if is_blank.mean() > _MAX_BLANK_ARM_SHARE:  # perhaps a spreadsheet's merged cells
        rows = rows.add_faults(Fault(FaultKind.VALUE, is_blank, "the name of an arm", column))
        is_dropped &= ~is_blank
    markers = [names[code] for code in np.unique(arm[is_dropped]).tolist()]
    return rows.leave_out(is_dropped, f"with no arm of the test ({quote_list(markers, 10)})")


def _parse_reward(rows: Rows) -> Rows:
    schema = rows.schema
    column = rows.table.find_column(schema.metrics[0].column)
    if schema.coding is Coding.SUCCESS:
        is_success = column.match_values([str(schema.success)])
        if not is_success.any():
            raise InputError(
                f"No row has {quote_text(str(schema.success))} in {column.describe()}.", "success"
            )
        rows = rows.add_note(f"A success is {quote_text(str(schema.success))} in {column}.")
        return replace(rows, reward=is_success.astype(np.float64))
    if schema.coding is Coding.PRESENCE:
        rows = rows.add_note(f"Anything in {column} is a success, and a blank is none.")
        return replace(rows, reward=(~column.is_null).astype(np.float64))
    reward = parse_values(column, schema)
    if schema.coding is Coding.NUMBER_OR_BLANK:
        reward = np.where(column.is_null, 0.0, reward)
        rows = rows.add_note(f"A blank in {column} means no order, so it counts as 0.")
    if column.has_only_bits:
        return replace(rows, reward=reward)
    is_unreadable = np.isnan(reward)
    rows = rows.add_faults(
        Fault(FaultKind.VALUE, is_unreadable, "a reward such as 0, 1, TRUE, FALSE or 0.5", column),
        *_find_currency_faults(column),
    )
    if schema.binary:
        is_other = (reward != 0) & (reward != 1) & ~is_unreadable
        rows = rows.add_faults(Fault(FaultKind.NOT_BINARY, is_other, "0 or 1", column))
    return replace(rows, reward=reward)


def parse_values(column: Column, schema: LogSchema) -> Floats:
    """A metric's cells as numbers, with NaN for those that are none."""
    values = column.parse_numbers(schema.decimal_marks.get(column.name, ""))
    is_zero = column.is_null if schema.blank_is_zero else column.padding
    return values if is_zero is None else np.where(is_zero, 0.0, values)


def _find_currency_faults(column: Column) -> list[Fault]:
    """Amounts in different currencies cannot be added."""
    if not column.is_text or not any(map(get_currency, column.sampled_values[:200])):
        return []
    currencies = list(map(get_currency, column.values))
    counts = Counter(filter(None, currencies))
    main_currency = counts.most_common(1)[0][0]
    is_other = np.array([currency not in ("", main_currency) for currency in currencies])[column.codes]
    return [Fault(FaultKind.VALUE, is_other, f"an amount in {main_currency}, like the others", column)]


def _parse_variables(rows: Rows) -> Rows:
    """The columns of the metrics, apart from the primary metric's own."""
    schema, variables = rows.schema, {rows.schema.metrics[0].column: rows.reward}
    for metric in schema.metrics:
        for name in (name for name in metric.columns if name not in variables):
            column = rows.table.find_column(name)
            variables[name] = values = parse_values(column, schema)
            is_bad: Bools = np.isnan(values)
            expected = "a number"
            if name == metric.denominator:
                is_bad, expected = is_bad | (values < 0), "a denominator of at least 0"
            elif name == metric.covariate:
                is_bad, expected = is_bad & rows.has_arm, "a number, since each visitor needs a covariate"
            rows = rows.add_faults(
                Fault(FaultKind.VALUE, is_bad, expected, column), *_find_currency_faults(column)
            )
    return replace(rows, variables=variables)


def _parse_propensities(rows: Rows) -> Rows:
    schema = rows.schema
    if schema.propensity_column is None:
        return rows
    column = rows.table.find_column(schema.propensity_column)
    propensity = column.parse_numbers(schema.decimal_marks.get(column.name, ""))
    if schema.propensity_arm is not None:
        is_named_arm = rows.table.find_column(schema.arm_column).match_values([schema.propensity_arm])
        other_arm_count = len(np.unique(rows.arm[rows.is_exposure & ~is_named_arm]))
        if other_arm_count != 1 or not is_named_arm.any():
            raise InputError(
                f"propensity_arm must be one of exactly two arms; got {quote_text(schema.propensity_arm)} "
                f"among {quote_list(rows.names, 5)}.",
                "propensity_arm",
            )
        propensity = np.where(is_named_arm, propensity, 1 - propensity)
        rows = rows.add_note(f"{column} is the probability of {quote_text(schema.propensity_arm)}.")
    is_bad = rows.has_arm & ~((propensity > 0) & (propensity <= 1))
    fault = Fault(FaultKind.PROPENSITY, is_bad, "a probability above 0 and at most 1", column)
    return replace(rows.add_faults(fault), propensity=propensity)
