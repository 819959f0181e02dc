"""Reshape, join and filter a table into the rows that its schema describes."""

from collections.abc import Mapping
from dataclasses import replace
from functools import reduce

import numpy as np

from bandits.core.arrays import Indices
from bandits.core.errors import InputError
from bandits.logs.io.column import Column
from bandits.logs.io.encoding import EncodedText, combine_codes, count_distinct, find_first_rows
from bandits.logs.io.table import (
    MAX_COLUMNS,
    RowLinks,
    Table,
    cache_on_table,
    concatenate_rows,
    validate_row_count,
)
from bandits.logs.labels import quote_list, quote_text
from bandits.logs.schema import LogSchema, RowFilter, Shape

ARM_TITLE = "arm"
JOINED_ROW_TITLE = "converted"
"""A join adds this column, which is 1 in each row of outcomes."""
MAX_METRIC_NAMES = 20


def arrange_table(table: Table, schema: LogSchema, outcomes: Table | None = None) -> Table:
    table = reshape_table(table, schema, outcomes)
    required = [*schema.used_columns, *schema.key_columns, *schema.only, *schema.exclude, *schema.keep]
    if missing := [name for name in dict.fromkeys(required) if table.search_column(name) is None]:
        raise InputError(
            f"The file does not fit the schema: it lacks {quote_list(missing, 8)}, "
            f"and has {quote_list(table.header, 12)}.",
            "schema",
        )
    return filter_rows(table, schema.only, schema.exclude)


def reshape_table(table: Table, schema: LogSchema, outcomes: Table | None) -> Table:
    if (schema.join_column is None) != (outcomes is None):
        problem = (
            "has no join_column, but join is given"
            if outcomes
            else "joins a second table, but join is not given"
        )
        raise InputError(f"The schema {problem}.", "join")
    match schema.shape:
        case Shape.WIDE:
            table = stack_arm_groups(table, schema.arm_groups)
        case Shape.TRANSPOSED:
            table = transpose_table(table, schema.metric_name_column or table.header[0])
        case Shape.METRIC_ROWS:
            table = spread_metric_rows(table, str(schema.metric_name_column), str(schema.metric_value_column))
    if outcomes is not None:
        table = join_outcomes(table, outcomes, str(schema.user_column), str(schema.join_column))
    return table


@cache_on_table
def filter_rows(table: Table, only: RowFilter, exclude: RowFilter) -> Table:
    for name, values in only.items():
        column = table.find_column(name)
        is_other = ~column.match_values(values)
        if column.padding is not None:
            is_other &= ~column.padding
        table = table.leave_out(is_other, f"with {column} other than {quote_list(values, 5)}")
    for name, values in exclude.items():
        column = table.find_column(name)
        is_excluded = column.match_values(values)
        if column.padding is not None:
            is_excluded &= ~column.padding
        table = table.leave_out(is_excluded, f"with {quote_list(values, 5)} in {column}")
    if not len(table):
        reasons = ", ".join(f"{count:,} {reason}" for reason, count in table.left_out.items())
        raise InputError(f"The log has no events. Rows left out: {reasons}.")
    return table


@cache_on_table
def stack_arm_groups(table: Table, groups: Mapping[str, Mapping[str, str]]) -> Table:
    """A row for each row and arm. `groups` maps each arm to its column for each new title."""
    validate_row_count(len(table) * len(groups))
    titles = list(next(iter(groups.values())))
    parts = {
        title: [table.find_column(group[title], "schema") for group in groups.values()] for title in titles
    }
    stacked = [Column.concatenate(title, columns) for title, columns in parts.items()]
    grouped = {column for columns in parts.values() for column in columns}
    source_rows = np.tile(np.arange(len(table), dtype=np.intp), len(groups))
    rows = np.arange(len(source_rows), dtype=np.intp)
    repeated = table.select_rows(source_rows)
    shared = [
        copy for copy, column in zip(repeated.columns, table.columns, strict=True) if column not in grouped
    ]
    arms = Column.from_cells(ARM_TITLE, EncodedText(rows // len(table), list(groups)))
    long_table = replace(repeated, columns=[arms, *stacked, *shared], links=RowLinks(rows, source_rows))
    is_empty = np.logical_and.reduce([column.is_null for column in long_table.columns[1 : 1 + len(stacked)]])
    return long_table.leave_out(is_empty, "with no value for any arm")


@cache_on_table
def transpose_table(table: Table, name_column: str) -> Table:
    """The cells of `name_column` become the header, and each other column a row."""
    if len(table) > MAX_COLUMNS:
        raise InputError(f"A transposed table has at most {MAX_COLUMNS:,} rows; got {len(table):,}.")
    names = table.find_column(name_column, "schema")
    table = replace(table, columns=[names, *(column for column in table.columns if column is not names)])
    arms = table.header[1:]
    columns = [
        Column.from_cells(title, EncodedText.from_texts(cells))
        for title, *cells in [[ARM_TITLE, *arms], *table.get_head(len(table))]
    ]
    rows, source_rows = np.indices((len(arms), len(table)), np.intp).reshape(2, -1)
    line_numbers, cell_counts = table.get_line_numbers(), table.cell_counts
    # A row with too many cells spoils every arm, so they all report its line.
    reported_row = 0 if cell_counts is None else int(cell_counts.argmax())
    transposed = replace(
        table,
        columns=columns,
        line_numbers=np.full(len(arms), line_numbers[reported_row]),
        cell_counts=None if cell_counts is None else np.full(len(arms), cell_counts[reported_row]),
        part_column_name=None,
        links=RowLinks(rows, source_rows),
    )
    is_blank = np.logical_and.reduce([column.is_null for column in transposed.columns[1:]])
    return transposed.leave_out(is_blank & [not column.title for column in table.columns[1:]], "empty")


def group_metric_rows(table: Table, names: Column, values: Column) -> Indices:
    """A code for each combination of the other columns, in the order of the file."""
    keys = (column.codes for column in table.columns if column not in (names, values))
    groups = reduce(combine_codes, keys, np.zeros(len(table), np.intp))
    return find_first_rows(groups, count_distinct(groups)).argsort().argsort()[groups]


@cache_on_table
def spread_metric_rows(table: Table, name_column: str, value_column: str) -> Table:
    """From rows such as "A, visitors, 3000" to a column for each metric."""
    names = table.find_column(name_column, "schema")
    table = table.leave_out(names.is_null, f"with nothing in {names}")  # such as a total
    names, values = table.find_column(name_column), table.find_column(value_column, "schema")
    if not 0 < len(names.values) <= MAX_METRIC_NAMES:
        raise InputError(f"{names} must name 1 to {MAX_METRIC_NAMES} metrics; got {len(names.values):,}.")
    groups, source_rows = group_metric_rows(table, names, values), np.arange(len(table), dtype=np.intp)
    rows = np.full((len(names.values), count_distinct(groups)), -1, np.intp)
    rows[names.codes, groups] = source_rows
    if (is_repeated := rows[names.codes, groups] != source_rows).any():
        row = int(is_repeated.argmax())
        raise InputError(
            f"{table.describe_row(row)}: a later row has {quote_text(names.get_cell(row))} again."
        )
    # A group takes the line of a row with too many cells, if it has one, so that the row is reported.
    first_rows = find_first_rows(groups, rows.shape[1])
    if table.cell_counts is not None:
        first_rows[groups[table.cell_counts > 0]] = source_rows[table.cell_counts > 0]
    spread = table.select_rows(first_rows)
    keys = [column for column in spread.columns if column.name not in (names.name, values.name)]
    cells = [*(values.values[code] for code in values.codes.tolist()), ""]  # Row −1 is a missing metric.
    metrics = [
        Column.from_cells(name, EncodedText.from_texts(cells[row] for row in rows[names.values.index(name)]))
        for name in names.get_values_in_file_order()
    ]
    return replace(spread, columns=[*keys, *metrics], links=RowLinks(groups, source_rows))


@cache_on_table
def join_outcomes(assignments: Table, outcomes: Table, user_column: str, join_column: str) -> Table:
    """The assignments, then the outcomes as events of the same visitors that name no arm."""
    validate_row_count(len(assignments) + len(outcomes))
    users, keys = (
        assignments.find_column(user_column, "user_column"),
        outcomes.find_column(join_column, "join_column"),
    )
    is_outcome_row = np.arange(len(assignments) + len(outcomes)) >= len(assignments)
    before, after = (Column.from_constant("", "", len(table)) for table in (assignments, outcomes))
    columns = [
        Column.concatenate(column.title, [users, keys])
        if column is users
        else replace(Column.concatenate(column.title, [column, after]), padding=is_outcome_row)
        for column in assignments.columns
    ]
    ones = Column.from_cells(JOINED_ROW_TITLE, EncodedText(np.zeros(len(outcomes), np.intp), ["1"]))
    columns += [
        replace(Column.concatenate(column.title, [before, column]), padding=~is_outcome_row)
        for column in (*outcomes.columns, ones)
        if column is not keys
    ]
    return replace(concatenate_rows([assignments, outcomes], columns), is_outcome_row=is_outcome_row)
