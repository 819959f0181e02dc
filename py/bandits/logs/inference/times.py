"""When each row happened, and what its date means."""

from dataclasses import replace

import numpy as np

from bandits.core.arrays import Floats, Indices
from bandits.core.errors import InputError
from bandits.logs.builder.rows import Rows
from bandits.logs.builder.times import (
    compute_row_order_times,
    is_constant,
    is_period_label,
    parse_time_column,
)
from bandits.logs.builder.totals import find_change_times, order_running_totals, prepare_totals
from bandits.logs.builder.visitors import find_visitors
from bandits.logs.inference.ambiguity import Ambiguity, Choice
from bandits.logs.inference.draft import Draft
from bandits.logs.inference.profile import Profile, is_monotonic
from bandits.logs.io.column import Column
from bandits.logs.io.encoding import combine_codes, count_distinct
from bandits.logs.io.table import NONE
from bandits.logs.io.times import get_date_separator
from bandits.logs.labels import quote_text
from bandits.logs.names import Hint
from bandits.logs.options import ROW_ORDER
from bandits.logs.periods import find_periods, has_steady_row_order, is_split_heterogeneous
from bandits.logs.schema import DatedBy, DateOrder, TimeFormat

_OFFERED_WINDOWS = (1, 7, 14)


def infer_time(draft: Draft) -> None:
    reference = draft.options.time_column
    if reference == ROW_ORDER:
        draft.update(
            time_format=TimeFormat.ROW_ORDER, time_column=None, clock_column=None, join_time_column=None
        )
        return
    if reference == NONE:
        draft.update(time_format=None, time_column=None, clock_column=None, join_time_column=None)
        return
    profile = draft.get_profile(reference, "time_column") if reference else _choose_time_column(draft)
    if profile is None:
        return
    time_format = _infer_time_format(profile)
    columns = [draft.get_column(profile), *_choose_join_time_column(draft, time_format)]
    is_dates = time_format is TimeFormat.DATES
    draft.update(
        time_column=profile.name,
        time_format=time_format,
        date_order=next(filter(None, (_infer_date_order(draft, column) for column in columns)), None)
        if is_dates
        else None,
        clock_column=_find_clock_column(draft, profile) if is_dates and not profile.has_clock else None,
        join_time_column=columns[1].name if len(columns) > 1 else None,
    )


def _infer_time_format(profile: Profile) -> TimeFormat:
    if profile.is_time:
        return TimeFormat.DATES if profile.is_date else TimeFormat.CLOCK
    if profile.is_numeric:
        return TimeFormat.NUMBERS
    if profile.is_mostly(profile.column.map_values(is_period_label) > 0):
        return TimeFormat.LABELS
    raise InputError(
        f"The times in {profile.describe()} cannot be parsed. Write them like 2026-03-01 08:19:00, or set "
        "time_column to another column, or to none if the split never changed.",
        "time_column",
    )


def _choose_time_column(draft: Draft) -> Profile | None:
    unused = [profile for profile in draft.list_unused() if not profile.is_sparse]
    dates = sorted(
        (profile for profile in unused if profile.is_date), key=lambda profile: -profile.distinct_count
    )
    if not dates:
        named = [profile for profile in unused if profile.has_hint(Hint.TIME) or profile.is_unparsed_time]
        clocks = [profile for profile in unused if profile.is_time and _is_mostly_ordered(profile)]
        counters = [
            profile for profile in unused if profile.name in draft.schema.key_columns and profile.is_counter
        ]
        counters = [profile for profile in counters if not profile.has_hint(Hint.TEST)]
        # A first day's export has one date, but its schema must read the later ones.
        constant = [profile for profile in draft.list_unused(1) if profile.is_date and not profile.is_sparse]
        return next(iter([*named, *clocks, *counters, *constant]), None)
    if len(dates) == 1:
        return dates[0]
    # Of several times, such as signing up and visiting, the choice matters only if the split changed.
    times = {profile: _parse_any_order(draft.get_column(profile)) for profile in dates}
    if not any((np.abs(np.floor(times[dates[0]]) - np.floor(days)) > 1).any() for days in times.values()):
        return dates[0]
    if changing := [profile for profile, days in times.items() if _find_periods(draft.rows, days).any()]:
        dates.sort(key=lambda profile: profile not in changing)
        raise Ambiguity(
            f"Which column says when a visitor was given an arm? It could be "
            f"{', '.join(profile.describe() for profile in dates)}.",
            [Choice(f"{profile} is the time", {"time_column": profile.reference}) for profile in dates],
        )
    return min(dates, key=lambda profile: not profile.has_hint(Hint.TIME))


def _is_mostly_ordered(profile: Profile) -> bool:
    steps = np.sign(np.diff(profile.column.parse_times()))
    return bool(abs(np.nansum(steps)) > profile.distinct_count / 2)


def _parse_any_order(column: Column) -> Floats:
    days = column.parse_times()
    if (
        np.isnan(days).any()
        and np.isnan(other := column.parse_times(day_first=True)).sum() < np.isnan(days).sum()
    ):
        return other
    return days


def _choose_join_time_column(draft: Draft, time_format: TimeFormat) -> list[Column]:
    is_outcome_row, reference = draft.table.is_outcome_row, draft.options.join_time_column
    if is_outcome_row is None or reference == NONE:
        return []
    if reference is not None:
        return [draft.table.find_column(reference, "join_time_column")]
    rows = np.flatnonzero(is_outcome_row)[:1_000]
    profiles = [
        Profile(column.select_rows(rows), column.name)
        for column in draft.table.columns
        if column.padding is not None and column.padding[0] and column.name not in draft.schema.used_columns
    ]
    times = [
        profile
        for profile in profiles
        if (profile.is_date if time_format is TimeFormat.DATES else profile.has_hint(Hint.TIME))
    ]
    if len(times) > 1:
        choices = [
            Choice(f"{profile} is the outcome's time", {"join_time_column": profile.name})
            for profile in times
        ]
        raise Ambiguity("Which column says when an outcome happened?", choices)
    return [draft.get_column(profile) for profile in times]


def _infer_date_order(draft: Draft, column: Column) -> DateOrder | None:
    if draft.options.date_order is not None:
        return DateOrder(draft.options.date_order)
    example = next(filter(get_date_separator, column.sampled_values), None) if column.is_text else None
    if example is None:
        return None
    readings = {order: column.parse_times(day_first=order is DateOrder.DAY_FIRST) for order in DateOrder}
    day_first_gaps, month_first_gaps = (np.count_nonzero(np.isnan(days)) for days in readings.values())
    if day_first_gaps != month_first_gaps:
        return DateOrder.DAY_FIRST if day_first_gaps < month_first_gaps else DateOrder.MONTH_FIRST
    if get_date_separator(example) == ".":  # No convention puts the month first with dots.
        return DateOrder.DAY_FIRST
    ranges = {
        order: (float(np.fmin.reduce(days)) // 1, float(np.fmax.reduce(days)) // 1)
        for order, days in readings.items()
    }
    if (
        all(first == last for first, last in ranges.values())
        and not np.isnan(readings[DateOrder.DAY_FIRST]).any()
    ):
        return None  # With one date, the order changes no result.
    choices = [
        Choice(f"the {order.removesuffix('-first')} comes first", {"date_order": order.value})
        for order in sorted(ranges, key=lambda order: ranges[order][1] - ranges[order][0])
    ]
    raise Ambiguity(f"Does the day or the month come first in {column.describe()}?", choices)


def _find_clock_column(draft: Draft, dates: Profile) -> str | None:
    for clock in (
        profile
        for profile in draft.list_unused()
        if profile.is_time and not profile.is_date and not profile.is_sparse
    ):
        is_named = clock.name.casefold() in ("time", "hour") or clock.name in draft.schema.key_columns
        days = _parse_any_order(dates.column) + parse_time_column(clock.column, TimeFormat.CLOCK, None)
        if is_named or is_monotonic(days):
            return clock.name
    return None


def _find_periods(rows: Rows, days: Floats) -> Indices:
    if not rows.is_exposure.any():
        return np.zeros(0, np.intp)
    days, arm, weight = (
        rows.select_exposures(days),
        rows.select_exposures(rows.arm),
        rows.select_exposures(rows.weight),
    )
    return find_periods(days, arm, weight, has_batches=rows.schema.is_aggregated)


def ask_about_row_order(draft: Draft) -> None:
    """Without times, the order of the rows is the only sign of a ramp."""
    schema, rows = draft.schema, draft.rows
    has_times = rows.time is not None and not is_constant(rows.time)
    if draft.options.time_column or has_times or schema.propensity_column:
        return
    if (visitors := find_visitors(rows)) is not None:  # A visitor's later rows are no new draws.
        rows = replace(rows, is_kept=visitors.first_row_of_each_row == np.arange(len(rows.arm)))
    if not schema.is_aggregated and (
        has_steady_row_order(rows.select_exposures(rows.arm)) or _is_sorted(draft, rows)
    ):
        return
    if not (periods := _find_periods(rows, compute_row_order_times(rows))).any():
        return
    groups = np.zeros_like(rows.arm)
    groups[rows.is_exposure] = periods
    counts = rows.tabulate_visitors(groups)
    shares = counts / counts.sum(1, keepdims=True)
    arm = int(np.ptp(shares, axis=0).argmax())
    raise Ambiguity(
        f"The split changes down the file: {quote_text(rows.names[arm])} has {shares[:, arm].min():.0%} of "
        f"one "
        f"stretch and {shares[:, arm].max():.0%} of another. Are the rows in order of time? If so, the arms "
        f"are "
        "compared within stretches.",
        [
            Choice("the rows are in order of time", {"time_column": ROW_ORDER}),
            Choice("the split was constant", {"time_column": NONE}),
        ],
    )


def _is_sorted(draft: Draft, rows: Rows) -> bool:
    """By arm, by outcome, or by arm within groups that share one split."""
    arms, rewards = rows.select_exposures(rows.arm), rows.select_exposures(rows.reward)
    run_count = 1 + np.count_nonzero(np.diff(arms))
    if run_count == count_distinct(arms) or (is_monotonic(rewards) and np.ptp(rewards) > 0):
        return True
    groupings = [
        draft.get_column(profile).id_codes
        for profile in draft.list_unused()
        if 20 * profile.distinct_count <= profile.filled_count
    ]
    return any(
        run_count <= count_distinct(combine_codes(rows.select_exposures(codes), arms))
        and not is_split_heterogeneous(rows.tabulate_visitors(codes))
        for codes in groupings
    )


def ask_about_running_totals(draft: Draft) -> None:
    if not draft.schema.is_aggregated or draft.options.running_totals is not None:
        return
    rows = draft.rows
    series = max(order_running_totals(rows) or [], key=len, default=np.zeros(0, np.intp))
    if len(series) > 1:
        counts = ", ".join(f"{count:,.0f}" for count in rows.weight[series[:4]])
        raise Ambiguity(
            f"{quote_text(str(draft.schema.count_column))} only grows from row to row ({counts} for "
            f"{quote_text(rows.names[rows.arm[series[0]]])}). Are these running totals?",
            [
                Choice("each row includes the earlier ones", {"running_totals": True}),
                Choice("each row stands alone", {"running_totals": False}),
            ],
        )


def ask_about_dating(draft: Draft) -> None:
    """Nothing in totals shows how they date a conversion. It matters only once the split has changed."""
    schema = draft.schema
    is_settled = schema.dated_by is DatedBy.EXPOSURE or (schema.dated_by and schema.conversion_window)
    if not schema.is_aggregated or is_settled or not len(find_change_times(prepare_totals(draft.rows))):
        return
    windows = [schema.conversion_window] if schema.conversion_window else _OFFERED_WINDOWS
    choices = [
        Choice(
            f"conversions are dated when they happen, with a {window:g}-day window",
            {"dated_by": DatedBy.CONVERSION.value, "conversion_window": window},
        )
        for window in windows
    ]
    if schema.dated_by is not None:
        raise Ambiguity(
            "The split changed during the test. Within how many days do visitors convert?", choices
        )
    raise Ambiguity(
        "The split changed during the test. Does a row count the conversions of that day's new visitors, or "
        "the conversions that happened on that day?",
        [
            Choice("conversions are dated by the visitor's first day", {"dated_by": DatedBy.EXPOSURE.value}),
            *choices,
        ],
    )
