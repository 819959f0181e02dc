"""The reading options: what a user can say about a table, overriding what would be inferred."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from enum import StrEnum
from os import PathLike
from typing import Any

from bandits.core.errors import InputError
from bandits.logs.features import MAX_FEATURES
from bandits.logs.labels import quote_text
from bandits.logs.metrics import MAX_METRICS, Direction, Metric, MetricRole, parse_metric
from bandits.logs.schema import DatedBy, DateOrder, Layout, LogSchema

type ColumnReference = str | int | None
"""A column's name, its number from 1, "none" to turn it off, or None to infer it."""

ROW_ORDER = "row-order"
ROLES = ("arm", "reward", "impressions", "propensity", "time", "user", "test")
DECIMAL_MARKS = {"point": ".", "comma": ","}
_FILTER_OPTIONS = ("only", "exclude", "keep")
_REPEATABLE_OPTIONS = (*_FILTER_OPTIONS, "metrics", "guardrails")


@dataclass(frozen=True)
class ReadOptions:
    """The keyword arguments of `read_log`, which describes them."""

    schema: LogSchema | None = None
    arm_column: ColumnReference = None
    reward_column: ColumnReference = None
    impressions_column: ColumnReference = None
    mean_column: ColumnReference = None
    sd_column: ColumnReference = None
    squares_column: ColumnReference = None
    propensity_column: ColumnReference = None
    time_column: ColumnReference = None
    user_column: ColumnReference = None
    test_column: ColumnReference = None
    join_column: ColumnReference = None
    join_time_column: ColumnReference = None
    metrics: Sequence[str] = ()
    guardrails: Sequence[str] = ()
    features: Sequence[str] = ()
    only: Sequence[str] = ()
    exclude: Sequence[str] = ()
    keep: Sequence[str] = ()
    layout: str | None = None
    transposed: bool | None = None
    success: str | None = None
    propensity_arm: str | None = None
    running_totals: bool | None = None
    lower_is_better: bool | None = None
    dated_by: str | None = None
    conversion_window: float | None = None
    date_order: str | None = None
    decimal_mark: str | None = None
    amounts: bool = False
    blank_is_zero: bool = False
    skip_bad_rows: bool = False
    sheet: str | None = None
    by: str | int | bool | None = None
    """For a caller that can take several tests: the column that it splits by, or True for any."""

    def __post_init__(self) -> None:
        choices: dict[str, type[StrEnum] | Mapping[str, str]] = {
            "layout": Layout,
            "dated_by": DatedBy,
            "date_order": DateOrder,
            "decimal_mark": DECIMAL_MARKS,
        }
        for name, allowed in choices.items():
            if (value := getattr(self, name)) is not None and value not in list(allowed):
                raise InputError(f"{name} must be one of {', '.join(allowed)}; got {value!r:.40}.", name)
        window = self.conversion_window
        if window is not None and not (isinstance(window, int | float) and 0 < window <= 10_000):
            raise InputError(
                f"conversion_window must be above 0 and at most 10,000 days; got {window!r:.40}.",
                "conversion_window",
            )
        limits = {"metrics": MAX_METRICS, "guardrails": MAX_METRICS, "features": MAX_FEATURES}
        for name, limit in limits.items():
            if (count := len(getattr(self, name))) > limit:
                raise InputError(f"{name} must hold at most {limit} entries; got {count:,}.", name)

    def add_options(self, options: Mapping[str, Any]) -> ReadOptions:
        return ReadOptions(**merge_options(vars(self), options))

    def parse_metrics(self) -> list[Metric]:
        """The metrics, then the guardrails. A later SPEC for the same metric adds to the earlier one."""
        merged: dict[tuple[str, MetricRole], Metric] = {}
        for role, specs in ((MetricRole.SECONDARY, self.metrics), (MetricRole.GUARDRAIL, self.guardrails)):
            for metric in (parse_metric(spec, role) for spec in specs):
                settings = {key: value for key, value in vars(metric).items() if value is not None}
                merged[metric.name, role] = replace(merged.get((metric.name, role), metric), **settings)
        return list(merged.values())

    @property
    def direction(self) -> Direction | None:
        if self.lower_is_better is None:
            return None
        return Direction.LOWER if self.lower_is_better else Direction.HIGHER


def merge_options(earlier: Mapping[str, Any], later: Mapping[str, Any]) -> dict[str, Any]:
    """Later options replace earlier ones, except that those which can be repeated accumulate."""
    repeated = {name: [*earlier.get(name, ()), *later[name]] for name in _REPEATABLE_OPTIONS if name in later}
    return {**earlier, **later, **repeated}


def parse_read_options(raw_options: Mapping[str, Any]) -> ReadOptions:
    """Options in any of the forms that `read_log` and the command line accept."""
    options = {name: value for name, value in raw_options.items() if value is not None and value != ""}
    known_names = [option_field.name for option_field in fields(ReadOptions)]
    if unknown_names := [name for name in options if name not in known_names]:
        raise TypeError(f"got an unexpected keyword argument {unknown_names[0]!r}")
    for name in _FILTER_OPTIONS:
        if isinstance(options.get(name), Mapping):
            options[name] = [f"{column}={value}" for column, value in options[name].items()]
    if isinstance(options.get("features"), str):
        options["features"] = [name.strip() for name in options["features"].split(",")]
    for name in (*_REPEATABLE_OPTIONS, "features"):
        value = options.get(name, ())
        options[name] = [value] if isinstance(value, str) else list(value)
    for name in ("running_totals", "transposed"):
        if isinstance(value := options.get(name), str):
            if value.lower() not in ("yes", "no"):
                raise InputError(f"{name} must be yes or no; got {quote_text(value)}.", name)
            options[name] = value.lower() == "yes"
    for name in ("success", "propensity_arm"):
        if name in options:
            options[name] = str(options[name])
    if isinstance(schema := options.get("schema"), str | PathLike):
        options["schema"] = LogSchema.load(schema)
    elif not isinstance(schema, LogSchema | None):
        raise InputError(f"schema must be a LogSchema or a path; got {type(schema).__name__}.", "schema")
    return ReadOptions(**options)
