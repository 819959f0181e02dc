"""How the metrics' cells become numbers, and which direction is better."""

import re
from dataclasses import replace

import numpy as np

from bandits.core.arrays import Floats
from bandits.core.errors import InputError
from bandits.logs.builder.parsing import parse_values
from bandits.logs.inference.ambiguity import Ambiguity, Choice
from bandits.logs.inference.draft import Draft
from bandits.logs.inference.shapes import OUTCOME_TITLE
from bandits.logs.io.column import Column
from bandits.logs.io.numbers import get_ambiguous_mark, get_currency, parse_number
from bandits.logs.io.workbook import UNCALCULATED_ADVICE, UNCALCULATED_FORMULA
from bandits.logs.labels import quote_text
from bandits.logs.metrics import Direction, Metric, MetricRole
from bandits.logs.names import Hint, has_hint, is_gain_name, simplify_name
from bandits.logs.options import DECIMAL_MARKS
from bandits.logs.schema import Coding, Layout

_MAX_SUCCESS_CHOICES = 5
_INTEGER_LAYOUTS = (Layout.TOTALS, Layout.FAILURES)


def infer_decimal_marks(draft: Draft) -> None:
    schema = draft.schema
    names = [name for metric in schema.metrics for name in metric.columns]
    if schema.layout in _INTEGER_LAYOUTS:
        names = []
    names += [*filter(None, [schema.spread_column, schema.propensity_column]), *schema.features]
    marks = {name: _infer_decimal_mark(draft, draft.table.find_column(name)) for name in names}
    draft.update(decimal_marks={name: mark for name, mark in marks.items() if mark})


def _infer_decimal_mark(draft: Draft, column: Column) -> str:
    if not column.is_text:
        return ""
    if draft.options.decimal_mark is not None:
        return DECIMAL_MARKS[draft.options.decimal_mark]
    ambiguous = next(filter(get_ambiguous_mark, column.sampled_values), None)
    if column.proven_decimal_mark or ambiguous is None:
        return column.proven_decimal_mark
    # Spreadsheets separate cells by semicolons where the decimal mark is a comma.
    mark, usual_mark = get_ambiguous_mark(ambiguous), "," if draft.table.delimiter == ";" else "."
    if mark == usual_mark:
        return mark
    choices = [
        Choice(
            f"{quote_text(ambiguous)} is {parse_number(ambiguous, decimal_mark):g}", {"decimal_mark": name}
        )
        for name, decimal_mark in DECIMAL_MARKS.items()
    ]
    raise Ambiguity(f"Does {quote_text(ambiguous)} in {column} have decimals, or thousands?", choices)


def infer_coding(draft: Draft) -> None:
    schema, success = draft.schema, draft.options.success
    if schema.layout not in (Layout.EVENTS, Layout.OUTCOME_COUNTS):
        return
    column = draft.table.find_column(schema.metrics[0].column)
    if success is not None:
        draft.update(coding=Coding.SUCCESS, success=success, binary=schema.metrics[0].denominator is None)
        return
    profile = draft.get_profile(column.name)
    if profile.is_evidence and column.padding is None:
        draft.update(coding=Coding.PRESENCE, binary=True)
        return
    values = parse_values(column, schema)
    if not profile.is_numeric:
        is_filled = ~column.is_null
        if UNCALCULATED_FORMULA in column.values:
            raise InputError(f"{column} holds {UNCALCULATED_ADVICE}.")
        if 4 * np.count_nonzero(is_filled & ~np.isnan(values)) < np.count_nonzero(is_filled):
            raise Ambiguity(
                f"Which value of {column.describe()} counts as a success?", list_success_choices(column)
            )
    # An export of amounts with many blanks and no 0 leaves the cell blank for a visitor with no order.
    is_money = profile.has_hint(Hint.MONEY) or any(map(get_currency, profile.probe))
    if is_money and profile.is_numeric and profile.is_sparse and not (values == 0).any():
        draft.update(coding=Coding.NUMBER_OR_BLANK)
    elif not schema.amounts and schema.metrics[0].denominator is None:
        if not (is_money or column.has_only_bits) and _holds_only_1_and_2(values):
            raise Ambiguity(
                f"{column} holds only 1 and 2. Are those codes for yes and no, or amounts?",
                [*list_success_choices(column), Choice("they are amounts", {"amounts": True})],
            )
        draft.update(binary=column.has_only_bits or _is_binary_with_errors(values))


def list_success_choices(column: Column) -> list[Choice]:
    """A choice for each value that could mark a success, the likeliest first."""
    counts = {value: count for value, count in zip(column.values, column.value_counts, strict=True) if value}
    values = sorted(counts, key=lambda value: (not is_gain_name(value), counts[value], value))
    return [
        Choice(f"{quote_text(value)} is a success", {"success": value})
        for value in values[:_MAX_SUCCESS_CHOICES]
    ]


def _holds_only_1_and_2(values: Floats) -> bool:
    """Surveys code yes as 1 and no as 2, so a higher mean may be worse."""
    is_two = values == 2
    is_one = values == 1
    return bool(is_one.any() and is_two.any() and (is_one | is_two | np.isnan(values)).all())


def _is_binary_with_errors(values: Floats) -> bool:
    """Whether all are 0 or 1, apart from a few others, or from many that are one code such as −1."""
    one_count, zero_count = np.count_nonzero(values == 1), np.count_nonzero(values == 0)
    if one_count + zero_count == len(values):
        return True
    is_other = (values != 0) & (values != 1) & ~np.isnan(values)
    other_count = np.count_nonzero(is_other)
    if other_count <= one_count and 20 * other_count <= len(values):
        return True
    if one_count <= 1 or not zero_count:
        return False
    codes = np.unique(values[is_other])
    return len(codes) <= 2 and bool(((codes < 0) | (codes >= 9)).all())


def infer_directions(draft: Draft) -> None:
    """The schema's metrics hold a provisional direction. Those in the options hold the stated one."""
    stated = {
        (metric.name, metric.role is MetricRole.GUARDRAIL): metric.direction
        for metric in draft.stated_metrics
    }
    metrics = []
    for metric in draft.schema.metrics:
        direction = stated.get((metric.name, metric.role is MetricRole.GUARDRAIL))
        if metric.role is MetricRole.PRIMARY:
            direction = draft.options.direction or direction or _infer_primary_direction(draft, metric)
        metrics.append(replace(metric, direction=direction or _infer_other_direction(metric)))
    draft.update(metrics=tuple(metrics))


def _infer_primary_direction(draft: Draft, metric: Metric) -> Direction:
    schema, title = draft.schema, draft.table.find_column(metric.column).title
    name = schema.success if schema.success and has_hint(schema.success, Hint.COST) else title
    if schema.coding is Coding.SUCCESS:  # The user has called this value a success.
        is_plain = not has_hint(name, Hint.COST)
    elif schema.coding is Coding.PRESENCE:
        is_plain = has_hint(name, Hint.GAIN) and not has_hint(name, Hint.COST)
    elif name == OUTCOME_TITLE and schema.arm_groups:
        name = next((arm for arm in schema.arm_groups if not _is_plain_arm_title(arm)), "")
        is_plain = not name
    else:
        # No name, or only a statistic's, says nothing against the usual meaning of a reward.
        is_plain = not name or is_gain_name(name) or has_hint(name, Hint.STATISTIC)
    if is_plain:
        return Direction.HIGHER
    choices = [
        Choice("higher is better", {"lower_is_better": False}),
        Choice("lower is better", {"lower_is_better": True}),
    ]
    raise Ambiguity(
        f"Is a higher or a lower {quote_text(name)} better?",
        choices[::-1] if has_hint(name, Hint.COST) else choices,
    )


def _is_plain_arm_title(title: str) -> bool:
    stem = re.sub(r"\d+$", "", simplify_name(title))
    names_arm = any(has_hint(title, Hint.ARM, Hint.CONTROL, Hint.TEST) for title in (stem, stem[:-1]))
    return (len(stem) <= 1 or stem == "new" or names_arm or is_gain_name(title)) and not has_hint(
        title, Hint.COST
    )


def _infer_other_direction(metric: Metric) -> Direction:
    if has_hint(metric.column, Hint.COST):
        return Direction.LOWER
    if is_gain_name(metric.column) or metric.role is MetricRole.SECONDARY:  # The latter decides nothing.
        return Direction.HIGHER
    choices = [
        Choice(
            f"{direction} {quote_text(metric.name)} is better",
            {"guardrails": [f"{metric.name}:direction={direction}"]},
        )
        for direction in (Direction.LOWER, Direction.HIGHER)
    ]
    raise Ambiguity(f"Is a higher or a lower {quote_text(metric.name)} better?", choices)
