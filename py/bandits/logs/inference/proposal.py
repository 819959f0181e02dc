"""Complete one schema for a table, or raise `Ambiguity` at the first matter that is open."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from bandits.core.errors import InputError
from bandits.logs.builder.arrange import filter_rows, reshape_table
from bandits.logs.builder.rows import Rows
from bandits.logs.inference import outcomes, propensities, stray_rows, times, visitors
from bandits.logs.inference.ambiguity import Ambiguity, Choice
from bandits.logs.inference.candidates import Candidates, find_explicit_roles
from bandits.logs.inference.draft import Draft
from bandits.logs.inference.join import infer_join
from bandits.logs.inference.layouts import Reading, choose_reading
from bandits.logs.inference.multiple_tests import ask_about_tests
from bandits.logs.inference.profile import profile_columns
from bandits.logs.inference.shapes import WIDE_CHOICE, Arrangement, detect_shape, may_have_column_per_arm
from bandits.logs.io.source import ALL_SHEETS, Source
from bandits.logs.io.table import NONE, Table
from bandits.logs.io.workbook import UNCALCULATED_ADVICE, UNCALCULATED_FORMULA
from bandits.logs.labels import quote_list, quote_text
from bandits.logs.metrics import Direction, Metric, MetricRole
from bandits.logs.names import Hint
from bandits.logs.options import ReadOptions
from bandits.logs.schema import Coding, DatedBy, DateOrder, Layout, LogSchema, RowFilter

# Each step settles one matter, and may rely on those before it.
_STEPS = (
    propensities.infer_propensity_column,
    outcomes.infer_decimal_marks,
    outcomes.infer_coding,
    stray_rows.find_summary_rows,
    times.infer_time,
    visitors.infer_inherited_arms,
    stray_rows.find_null_like_arms,
    ask_about_tests,
    stray_rows.ask_about_stray_arms,
    stray_rows.ask_about_bad_rows,
    times.ask_about_running_totals,
    propensities.check_propensities,
    visitors.infer_user_column,
    stray_rows.ask_about_unordered_visitors,
    times.ask_about_row_order,
    times.ask_about_dating,
    outcomes.infer_directions,
)


def propose_reading(source: Source, options: ReadOptions) -> Rows:
    """The table's rows under the one schema that fits."""
    if options.schema is not None:
        draft = _override_schema(source, options.schema, options)
    else:
        draft = _start_draft(source, options)
        for step in _STEPS:
            step(draft)
    _validate_features(draft.schema)
    return replace(draft.rows, notes=(*draft.rows.notes, *draft.notes))


def _start_draft(source: Source, options: ReadOptions) -> Draft:
    if options.sheet is None and (sheets := source.sheet_names):
        choices = [Choice(f"the sheet {quote_text(name)}", {"sheet": name}) for name in sheets]
        raise Ambiguity(
            f"Which sheet holds the test? The workbook has {quote_list(sheets)}.",
            [*choices, Choice("all sheets together", {"sheet": ALL_SHEETS})],
        )
    source_table = source.get_table(options.sheet)
    if len(source_table.columns) < 2:
        raise InputError(f"The log needs two columns, arm and reward; got {quote_list(source_table.header)}.")
    _reject_uncalculated_columns(source_table, options)
    if source.outcomes is not None:
        arrangement = Arrangement(*infer_join(source_table, source.outcomes, options))
    elif options.metrics and all(
        metric.denominator or source_table.search_column(metric.column) for metric in options.parse_metrics()
    ):
        arrangement = Arrangement(source_table, options)
    else:
        arrangement = detect_shape(source_table, options)
    options, filters = arrangement.options, _parse_filters(arrangement.table, options)
    table = filter_rows(arrangement.table, filters["only"], filters["exclude"])
    stated_metrics = _resolve_metrics(table, options)
    reading, candidates = _choose_reading(table, options, stated_metrics)
    metrics = _complete_metrics(reading, stated_metrics)
    is_aggregated = reading.layout is not Layout.EVENTS
    measures = [profile for profile in (reading.reward, reading.count, reading.spread) if profile]
    grid = (
        candidates.find_grid(reading.arm, *measures, by_outcome=reading.layout is Layout.OUTCOME_COUNTS)
        if is_aggregated
        else None
    )
    explicit_roles = {role: profile.name for role, profile in candidates.explicit_roles.items() if profile}
    schema = LogSchema(
        reading.layout,
        reading.arm.name,
        metrics,
        count_column=reading.count.name if reading.count and is_aggregated else None,
        spread_column=reading.spread.name if reading.spread else None,
        user_column=None if is_aggregated else explicit_roles.get("user"),
        test_column=explicit_roles.get("test"),
        key_columns=tuple(profile.name for profile in grid.keys) if grid else (),
        sheet=options.sheet,
        shape=arrangement.shape,
        arm_groups=arrangement.arm_groups,
        metric_name_column=arrangement.metric_name_column,
        metric_value_column=arrangement.metric_value_column,
        join_column=None if source.outcomes is None else str(options.join_column),
        **filters,
        **_list_direct_settings(table, options),
    )
    draft = Draft(source_table, source.outcomes, schema, options)
    draft.stated_metrics = stated_metrics
    return draft


def _reject_uncalculated_columns(table: Table, options: ReadOptions) -> None:
    """Otherwise another column would be taken for the outcome."""
    if table.delimiter or options.reward_column or options.metrics:
        return
    for profile in profile_columns(table):
        if (
            profile.column.is_text
            and profile.probe == [UNCALCULATED_FORMULA]
            and not (profile.is_rate or profile.is_sparse)
        ):
            raise InputError(
                f"{profile} holds {UNCALCULATED_ADVICE}. If it is not needed, set reward_column."
            )


def _list_direct_settings(table: Table, options: ReadOptions) -> dict[str, Any]:
    """The schema's fields that options set with no inference."""
    settings = {
        "features": tuple(table.find_column(name, "features").name for name in options.features) or None,
        "running_totals": options.running_totals,
        "dated_by": options.dated_by and DatedBy(options.dated_by),
        "date_order": options.date_order and DateOrder(options.date_order),
        "conversion_window": options.conversion_window and float(options.conversion_window),
        "amounts": options.amounts or None,
        "blank_is_zero": options.blank_is_zero or None,
        "skip_bad_rows": options.skip_bad_rows or None,
    }
    return {name: value for name, value in settings.items() if value is not None}


def _parse_filters(table: Table, options: ReadOptions) -> dict[str, Any]:
    return {name: _parse_filter(table, getattr(options, name), name) for name in ("only", "exclude", "keep")}


def _parse_filter(table: Table, conditions: Sequence[str], option: str) -> RowFilter:
    values = defaultdict(list)
    for condition in conditions:
        name, equals, value = str(condition).partition("=")
        if not equals:
            raise InputError(f"{option} must be written COLUMN=VALUE; got {quote_text(name)}.", option)
        column = table.find_column(name, option)
        if option == "only" and not column.match_values([value]).any():
            raise InputError(f"No row has {quote_text(value)} in {column.describe()}.", option)
        values[column.name].append(value)
    return {name: tuple(labels) for name, labels in values.items()}


def _resolve_metrics(table: Table, options: ReadOptions) -> list[Metric]:
    """The stated metrics, with the table's names for their columns. A stated primary one comes first."""
    metrics = []
    for metric in options.parse_metrics():
        if metric.denominator is not None and metric.name in table.header:  # such as "clicks/day"
            metric = replace(metric, column=metric.name, denominator=None)
        option = "guardrails" if metric.role is MetricRole.GUARDRAIL else "metrics"
        columns = {key: getattr(metric, key) for key in ("column", "denominator", "covariate")}
        names: dict[str, Any] = {
            key: table.find_column(name, option).name for key, name in columns.items() if name
        }
        if len(set(names.values())) < len(names):
            raise InputError(f"The metric {quote_text(metric.to_spec())} uses one column twice.", option)
        metrics.append(replace(metric, **names))
    if (reference := options.reward_column or options.mean_column) is not None:
        name = table.find_column(reference, "reward_column").name
        same = [
            metric for metric in metrics if metric.column == name and metric.role is MetricRole.SECONDARY
        ][:1]
        metrics = [
            *(same or [Metric(name, role=MetricRole.SECONDARY)]),
            *(metric for metric in metrics if metric not in same),
        ]
    if metrics and metrics[0].role is MetricRole.SECONDARY:
        metrics[0] = replace(metrics[0], role=MetricRole.PRIMARY)
    return metrics


def _choose_reading(
    table: Table, options: ReadOptions, metrics: Sequence[Metric]
) -> tuple[Reading, Candidates]:
    if metrics and (primary := metrics[0]).role is MetricRole.PRIMARY:
        if options.mean_column is None:
            options = replace(options, reward_column=primary.column)
        if primary.denominator is not None:
            options = replace(options, impressions_column=primary.denominator)
    candidates = Candidates(table, options, metrics)
    has_no_arm_column = not any(arm.is_label or arm.has_hint(Hint.ARM) for arm in candidates.arms)
    is_open = options.arm_column is None and table.is_outcome_row is None
    if is_open and has_no_arm_column and may_have_column_per_arm(candidates):
        return choose_reading(candidates, [WIDE_CHOICE]), candidates
    reading = choose_reading(candidates)
    if metrics and metrics[0].role is MetricRole.PRIMARY and metrics[0].denominator is not None:
        # A stated ratio is totals only if its denominator counts visitors in a grid.
        is_totals = reading.layout is Layout.TOTALS and reading.count and reading.count.is_large_count
        if not (
            is_totals
            and reading.count
            and candidates.find_grid(reading.arm, reading.reward, reading.count).is_full
        ):
            reading = replace(reading, layout=Layout.EVENTS)
    return reading, candidates


def _complete_metrics(reading: Reading, stated: Sequence[Metric]) -> tuple[Metric, ...]:
    """With the primary metric first, and a provisional direction for each."""
    has_primary = bool(stated) and stated[0].role is MetricRole.PRIMARY
    primary, *others = stated if has_primary else [Metric(reading.reward.name), *stated]
    count = reading.count.name if reading.count else None
    if reading.layout is Layout.EVENTS:
        metrics = [replace(primary, denominator=count), *others]
    else:  # Totals already divide by their count.
        metrics = [
            replace(metric, denominator=None) if metric.denominator == count else metric
            for metric in (primary, *others)
        ]
    return tuple(replace(metric, direction=metric.direction or Direction.HIGHER) for metric in metrics)


def _validate_features(schema: LogSchema) -> None:
    reserved = [schema.arm_column, schema.propensity_column, *(metric.column for metric in schema.metrics)]
    if leaked := [name for name in schema.features if name in reserved]:
        raise InputError(
            f"features must be known before the arm is chosen, but {quote_text(leaked[0])} is the arm, its "
            "propensity or an outcome.",
            "features",
        )


def _override_schema(source: Source, schema: LogSchema, options: ReadOptions) -> Draft:
    """A given schema, with the fields that the options set. Nothing else is inferred."""
    sheet = options.sheet or schema.sheet
    source_table = source.get_table(sheet)
    table = reshape_table(source_table, schema, source.outcomes)
    explicit_roles = find_explicit_roles(table, options)
    changes = {"sheet": sheet, **_list_direct_settings(table, options)}
    changes |= {
        name: {**getattr(schema, name), **filters} for name, filters in _parse_filters(table, options).items()
    }
    fields = {
        "arm": "arm",
        "user": "user",
        "test": "test",
        "propensity": "propensity",
        "impressions": "count",
        "sd": "spread",
        "squares": "spread",
    }
    changes |= {
        f"{fields[role]}_column": profile and profile.name
        for role, profile in explicit_roles.items()
        if role in fields
    }
    if options.layout is not None or options.impressions_column == NONE:
        changes["layout"] = Layout(options.layout or Layout.EVENTS)
    if options.propensity_arm is not None:
        changes["propensity_arm"] = options.propensity_arm
    stated = _resolve_metrics(table, options)
    has_primary = bool(stated) and stated[0].role is MetricRole.PRIMARY
    is_new_primary = has_primary and stated[0].name != schema.metrics[0].name
    stated = _merge_metrics(schema.metrics, stated, replaces_secondary=bool(options.metrics))
    changes["metrics"] = tuple(
        replace(metric, direction=metric.direction or Direction.HIGHER) for metric in stated
    )
    if is_new_primary or options.success is not None or options.amounts:
        changes |= {"coding": Coding.NUMBER, "success": None, "binary": False}
    draft = Draft(source_table, source.outcomes, replace(schema, **changes), options)
    draft.stated_metrics = stated
    if options.decimal_mark is not None:
        outcomes.infer_decimal_marks(draft)
    if is_new_primary or options.success is not None:
        outcomes.infer_coding(draft)
    if options.time_column is not None:
        times.infer_time(draft)
    times.ask_about_dating(draft)
    outcomes.infer_directions(draft)
    return draft


def _merge_metrics(
    saved: Sequence[Metric], stated: Sequence[Metric], *, replaces_secondary: bool
) -> list[Metric]:
    """Stated metrics replace the saved ones of their role. A saved direction stays unless restated."""
    directions = {metric.name: metric.direction for metric in saved}
    stated = [replace(metric, direction=metric.direction or directions.get(metric.name)) for metric in stated]
    metrics = []
    for role in MetricRole:
        own = [metric for metric in stated if metric.role is role]
        is_replaced = bool(own) or (role is MetricRole.SECONDARY and replaces_secondary)
        metrics += own if is_replaced else [metric for metric in saved if metric.role is role]
    return metrics
