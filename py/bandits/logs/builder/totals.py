"""Rows that each stand for many visitors: totals, counts of outcomes and summaries."""

from dataclasses import replace

import numpy as np

from bandits.core.arrays import Floats, Indices
from bandits.core.errors import InputError
from bandits.logs.builder.rows import Fault, FaultKind, Rows
from bandits.logs.io.column import Column
from bandits.logs.io.encoding import combine_codes, count_distinct, factorise, find_first_rows
from bandits.logs.labels import normalise_label, quote_text
from bandits.logs.names import Hint, has_hint
from bandits.logs.periods import find_split_changes
from bandits.logs.schema import DatedBy, Layout

MIN_GROUP_SIZE = 20
"""A row of totals usually stands for at least this many visitors. Fewer could be one visitor's sessions."""
_SUMMARY_LAYOUTS = (Layout.SUMMARIES, Layout.SUMS)
_ROUNDING_TOLERANCE = 1e-6


def parse_aggregates(rows: Rows) -> Rows:
    schema = rows.schema
    _validate_metrics(rows)
    count_column = rows.table.find_column(str(schema.count_column))
    weight = count_column.counts
    rows = replace(rows, weight=weight)
    rows = rows.add_faults(
        Fault(FaultKind.COUNT, np.isnan(weight), "a whole number of impressions", count_column)
    )
    if schema.layout is Layout.OUTCOME_COUNTS:
        return rows.add_note(f"Each row stands for as many events as {count_column} says.")
    if schema.layout in _SUMMARY_LAYOUTS:
        return _parse_summaries(rows)
    variables = {}
    for metric in schema.metrics:
        column = rows.table.find_column(metric.column)
        variables[metric.column] = successes = _parse_successes(rows, column)
        expected = "a whole number of clicks, at most the impressions"
        rows = rows.add_faults(
            Fault(FaultKind.VALUE, np.isnan(successes) & ~np.isnan(weight), expected, column)
        )
        if schema.layout is Layout.FAILURES:
            rows = replace(rows, weight=weight + np.nan_to_num(successes))
            rows = rows.add_note(f"The events are {column} plus {count_column}.")
        elif schema.layout is not Layout.TOTALS:
            rows = rows.add_note(f"Conversions are {count_column} times the rate in {column}, rounded.")
    rows = replace(rows, reward=variables[schema.metrics[0].column], variables=variables)
    # Conversions that are dated when they happen can exceed that day's visitors just after a change.
    return rows if schema.dated_by is DatedBy.CONVERSION else _mark_excess_successes(rows)


def _validate_metrics(rows: Rows) -> None:
    schema = rows.schema
    for index, metric in enumerate(schema.metrics):
        settings = {"a ratio": metric.denominator, "a covariate": metric.covariate, "a cap": metric.cap}
        needs = [description for description, value in settings.items() if value is not None]
        if index and schema.layout not in (Layout.TOTALS, Layout.RATES, Layout.PERCENTAGES):
            needs.append(f"a second metric in the layout '{schema.layout}'")
        if index and has_hint(metric.column, Hint.MONEY):
            needs.append("an amount")
        if needs:
            raise InputError(
                f"The metric {quote_text(metric.name)} cannot be read from totals: {needs[0]} needs a row "
                "for each visitor.",
                "metrics",
            )


def _parse_successes(rows: Rows, column: Column) -> Floats:
    schema = rows.schema
    if schema.layout in (Layout.RATES, Layout.PERCENTAGES):
        rates = column.parse_numbers(schema.decimal_marks.get(column.name, ""))
        if schema.layout is Layout.PERCENTAGES:  # A cell with a percent sign is already a fraction.
            rates = rates / column.map_values(lambda cell: 1 if "%" in cell else 100)
        successes = np.where(rates >= 0, np.rint(rates * rows.weight), np.nan)
    else:
        successes = column.counts
    if not schema.blank_is_zero and schema.layout is Layout.FAILURES:
        return successes
    is_zero = column.is_null if schema.blank_is_zero else np.isnan(successes) & (rows.weight == 0)
    return np.where(is_zero, 0.0, successes)


def _mark_excess_successes(rows: Rows) -> Rows:
    expected = "a whole number of clicks, at most the impressions"
    return rows.add_faults(
        *(
            Fault(
                FaultKind.TOO_MANY_SUCCESSES, successes > rows.weight, expected, rows.table.find_column(name)
            )
            for name, successes in rows.variables.items()
        )
    )


def _parse_summaries(rows: Rows) -> Rows:
    schema, counts = rows.schema, np.maximum(rows.weight, 1)
    columns = [rows.table.find_column(str(name)) for name in (schema.metrics[0].column, schema.spread_column)]
    centres, spreads = (column.parse_numbers(schema.decimal_marks.get(column.name, "")) for column in columns)
    with np.errstate(over="ignore", invalid="ignore"):  # Such cells become bad rows.
        if schema.layout is Layout.SUMS:
            means, expected = centres / counts, "a sum of squares of at least sum² / count"
            variances = spreads / counts - means**2
            is_valid = variances >= -_ROUNDING_TOLERANCE * means**2
        else:
            spreads = np.where(np.isnan(spreads) & (counts == 1), 0.0, spreads)
            means, expected = centres, "a standard deviation of at least 0"
            variances, is_valid = spreads**2 * (counts - 1) / counts, spreads >= 0
    has_visitors = rows.weight > 0
    rows = rows.add_faults(
        Fault(FaultKind.VALUE, has_visitors & np.isnan(means), "a number", columns[0]),
        Fault(FaultKind.VALUE, has_visitors & ~(is_valid & np.isfinite(variances)), expected, columns[1]),
    )
    return replace(rows, reward=means, variance=np.maximum(variances, 0))


def get_series_codes(rows: Rows) -> Indices:
    """The same code for the rows of one arm in one segment."""
    schema, codes = rows.schema, rows.arm
    time_columns = (schema.time_column, schema.clock_column, rows.table.part_column_name)
    names = [
        *(name for name in schema.key_columns if name not in time_columns),
        *filter(None, [schema.test_column]),
    ]
    if schema.layout is Layout.OUTCOME_COUNTS:
        names.append(schema.metrics[0].column)
    for name in names:
        codes = combine_codes(codes, rows.table.find_column(name).codes)
    return codes


def number_rows_in_series(rows: Rows) -> Indices:
    """How many earlier rows each row's series has."""
    codes = np.where(rows.is_kept, get_series_codes(rows), -1)
    order = np.argsort(codes, kind="stable")
    numbers = np.empty_like(codes)
    numbers[order] = np.arange(len(codes)) - codes[order].searchsorted(codes[order])
    return numbers


def mark_duplicates(rows: Rows) -> Rows:
    """Exports that overlap give a day's totals twice. The later file's are the more complete."""
    if rows.time is None:
        return rows
    cells = combine_codes(get_series_codes(rows), factorise(rows.time)[1])
    if (parts := rows.table.part_column) is not None:
        ranks = find_first_rows(parts.codes, len(parts.values))[parts.codes]
        latest = np.zeros(count_distinct(cells), np.intp)
        np.maximum.at(latest, cells, ranks)
        description = f"a later {parts.title} has this arm and time too"
        return rows.add_faults(Fault(FaultKind.ROW, ranks < latest[cells], description))
    # Rows that no column tells apart may be segments. If their counts all agree, they are copies.
    first = find_first_rows(cells, count_distinct(cells))[cells]
    is_repeat = rows.is_kept & (first != np.arange(len(cells))) & ~np.isnan(rows.time)
    if any((counts[is_repeat] != counts[first[is_repeat]]).any() for counts in (rows.weight, rows.reward)):
        return rows
    is_copy = is_repeat & (rows.weight >= MIN_GROUP_SIZE)
    return rows.add_faults(Fault(FaultKind.DUPLICATE, is_copy, "it repeats an earlier row"))


def reject_unlisted_totals(rows: Rows) -> None:
    """A row of totals that the schema does not mention must not become an arm."""
    kept_labels = set(map(normalise_label, rows.schema.keep.get(rows.schema.arm_column, ())))
    for name in rows.names:
        if has_hint(name, Hint.AGGREGATE) and normalise_label(name) not in kept_labels:
            raise InputError(
                f"The file does not fit the schema: {quote_text(rows.schema.arm_column)} holds "
                f"{quote_text(name)}, which may summarise the other rows. List it under exclude or keep.",
                "exclude",
            )


def order_running_totals(rows: Rows) -> list[Indices] | None:
    """Each series' rows from the earliest, if its counts hardly ever fall in that order."""
    kept_rows = np.flatnonzero(rows.is_kept & ~rows.is_bad)
    codes = get_series_codes(rows)[kept_rows]
    # Without dates, the newest row may come first.
    for time in [kept_rows, -kept_rows] if rows.time is None else [rows.time[kept_rows]]:
        order = np.lexsort((time, codes))
        ordered, is_continued = kept_rows[order], np.diff(codes[order]) == 0
        visitors = np.diff(rows.weight[ordered])[is_continued]
        is_rising = visitors >= 0
        if rows.schema.layout not in _SUMMARY_LAYOUTS:
            is_rising &= np.diff(rows.reward[ordered])[is_continued] >= 0
        if not is_continued.any() or (is_rising.mean() >= 0.9 and (visitors > 0).mean() > 0.5):
            return np.split(ordered, np.flatnonzero(~is_continued) + 1)
    return None


def prepare_totals(rows: Rows) -> Rows:
    """Only the good rows, each counting its own visitors alone."""
    rows = rows.drop_bad_rows()
    return _difference_running_totals(rows) if rows.schema.running_totals else rows


def _difference_running_totals(rows: Rows) -> Rows:
    """Make each row count only for what it adds."""
    if (all_series := order_running_totals(rows)) is None:
        raise InputError(
            f"running_totals is set, but {quote_text(str(rows.schema.count_column))} often falls from row "
            f"to row.",
            "running_totals",
        )
    rows = rows.add_note("These are running totals, so each row counts for what it adds.")
    if rows.variance is not None:
        return _difference_summaries(rows, rows.variance, all_series)

    def difference(counts: Floats) -> Floats:
        steps = counts.copy()
        for series in all_series:  # A later correction lowers the earlier totals.
            steps[series] = np.diff(np.minimum.accumulate(counts[series][::-1])[::-1], prepend=0)
        return steps

    if rows.schema.layout is Layout.OUTCOME_COUNTS:
        return replace(rows, weight=difference(rows.weight))
    # Differencing the failures makes a late conversion wait for its visitor's row.
    reward = difference(rows.reward)
    weight = reward + difference(rows.weight - rows.reward)
    variables = {name: difference(values) for name, values in rows.variables.items()}
    return _mark_excess_successes(
        replace(rows, reward=reward, weight=weight, variables=variables)
    ).drop_bad_rows()


def _difference_summaries(rows: Rows, variance: Floats, all_series: list[Indices]) -> Rows:
    counts, sums = rows.weight.copy(), rows.weight * rows.reward
    squares = rows.weight * (variance + rows.reward**2)
    for series in all_series:
        for totals in (counts, sums, squares):
            totals[series] = np.diff(np.nan_to_num(totals[series]), prepend=0)
    if (is_inconsistent := rows.is_kept & ((counts < 0) | ((counts == 0) & (sums != 0)))).any():
        line = rows.table.describe_row(int(is_inconsistent.argmax()))
        raise InputError(
            f"{line}: the running summary changes, but its count does not grow.", "running_totals"
        )
    means = sums / np.maximum(counts, 1)
    variances = np.maximum(squares / np.maximum(counts, 1) - means**2, 0)
    return replace(rows, weight=counts, reward=means, variance=variances)


def find_change_times(rows: Rows) -> Floats:
    """The times at which the split between the arms changed, in any of the tests."""
    if rows.time is None:
        return np.zeros(0)
    test_column = rows.schema.test_column
    tests = (
        np.zeros_like(rows.arm) if test_column is None else rows.table.find_column(test_column).labels.codes
    )
    exposures = np.flatnonzero(rows.is_exposure & ~np.isnan(rows.time))
    exposures = exposures[np.argsort(tests[exposures], kind="stable")]
    changes = [
        find_split_changes(rows.time[own], factorise(rows.arm[own])[1], rows.weight[own])
        for own in np.split(exposures, np.flatnonzero(np.diff(tests[exposures])) + 1)
        if len(own)
    ]
    return np.unique(np.concatenate([np.zeros(0), *changes]))


def apply_dating(rows: Rows) -> Rows:
    """Just after a change, conversions that are dated when they happen stem from the earlier split."""
    schema, window = rows.schema, rows.schema.conversion_window
    if schema.dated_by is DatedBy.EXPOSURE:
        return rows
    if (time := rows.time) is not None and len(changes := find_change_times(rows)):
        if schema.dated_by is None or window is None:
            missing = "dated_by" if schema.dated_by is None else "conversion_window"
            raise InputError(f"The split changed during the test, so the schema needs {missing}.", missing)
        latest_change = np.append(-np.inf, changes)[changes.searchsorted(time, "right")]
        is_affected = time < latest_change + window
        rows = rows.leave_out(is_affected, f"within {window:g} days after a change of the split")
        remaining_times = np.unique(time[rows.is_exposure])
        if len(remaining_times) < 2 and not (remaining_times >= changes[0]).any():
            raise InputError(
                f"The split changed too often to leave any days outside a conversion_window of {window:g}. "
                "Export totals by the date of each visitor's first exposure, or a row for each visitor.",
                "conversion_window",
            )
    if schema.dated_by is None or schema.layout is Layout.OUTCOME_COUNTS:
        return rows
    return _mark_excess_successes(rows).drop_bad_rows()
