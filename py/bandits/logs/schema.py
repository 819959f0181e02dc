"""`LogSchema`: everything about how to read a table, and its TOML form."""

import tomllib
from collections.abc import Mapping
from dataclasses import MISSING, dataclass, field, fields, is_dataclass
from enum import StrEnum
from math import isfinite
from types import NoneType, UnionType
from typing import Any, Self, get_args, get_origin, get_type_hints

from bandits.core.errors import InputError
from bandits.core.files import FilePath, read_text, write_atomically
from bandits.logs.metrics import MAX_METRICS, Metric, MetricRole

FORMAT_VERSION = 1
_MAX_FILE_BYTES = 1_000_000


class Layout(StrEnum):
    """What one row stands for."""

    EVENTS = "events"
    """One visitor, or one of a visitor's events."""
    TOTALS = "totals"
    """`count_column` visitors, of whom the metric's column counts the successes."""
    RATES = "rates"
    """`count_column` visitors, of whom the metric's column gives the share of successes."""
    PERCENTAGES = "percentages"
    """Like `RATES`, with 3 for 3%."""
    FAILURES = "successes-and-failures"
    """The metric's column counts the successes, and `count_column` the failures."""
    OUTCOME_COUNTS = "outcome-counts"
    """`count_column` visitors who all had the outcome in the metric's column."""
    SUMMARIES = "summaries"
    """`count_column` visitors, their mean, and their standard deviation in `spread_column`."""
    SUMS = "sums"
    """`count_column` visitors, their sum, and their sum of squares in `spread_column`."""


class Shape(StrEnum):
    """How the file arranges those rows."""

    LONG = "long"
    WIDE = "wide"
    """Each arm has its own columns, which `arm_groups` lists."""
    TRANSPOSED = "transposed"
    """`metric_name_column`, or else the first column, holds the header. Each other column is a row."""
    METRIC_ROWS = "metric-rows"
    """`metric_name_column` names a column, and `metric_value_column` holds its value."""


class Coding(StrEnum):
    """How a cell of the primary metric's column becomes a number."""

    NUMBER = "number"
    NUMBER_OR_BLANK = "number-or-blank"
    """A blank means 0."""
    SUCCESS = "success"
    """1 if it equals `success`, else 0."""
    PRESENCE = "presence"
    """1 if it is filled, else 0."""


class TimeFormat(StrEnum):
    DATES = "dates"
    """Dates, timestamps or Unix times."""
    CLOCK = "clock"
    NUMBERS = "numbers"
    LABELS = "labels"
    """Such as "Week 1" or "before"."""
    ROW_ORDER = "row-order"


class DateOrder(StrEnum):
    DAY_FIRST = "day-first"
    MONTH_FIRST = "month-first"


class DatedBy(StrEnum):
    """Whether totals count a conversion on its visitor's first day, or on the day on which it happened."""

    EXPOSURE = "exposure"
    CONVERSION = "conversion"


type RowFilter = Mapping[str, tuple[str, ...]]
"""Maps a column's name to some of its values."""


@dataclass(frozen=True)
class LogSchema:
    """Everything about how to read a table. `infer_schema` proposes one, and `read_log` follows it."""

    layout: Layout
    """What one row stands for."""
    arm_column: str
    metrics: tuple[Metric, ...]
    """The primary metric first. Each has its columns, its role and its direction."""
    count_column: str | None = None
    spread_column: str | None = None
    user_column: str | None = None
    propensity_column: str | None = None
    propensity_arm: str | None = None
    test_column: str | None = None
    key_columns: tuple[str, ...] = ()
    """In totals, the columns that tell one arm's rows apart."""
    features: tuple[str, ...] = ()

    sheet: str | None = None
    shape: Shape = Shape.LONG
    """`long`, or else `wide`, `transposed` or `metric-rows`. Other keys name the columns of the long form."""
    arm_groups: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """In a wide table, each arm's own column for each column of the long form."""
    metric_name_column: str | None = None
    metric_value_column: str | None = None
    join_column: str | None = None

    coding: Coding = Coding.NUMBER
    """How the primary metric's cells are read: `number`, `number-or-blank`, `success` or `presence`."""
    success: str | None = None
    decimal_marks: Mapping[str, str] = field(default_factory=dict)
    binary: bool = False
    """Whether those cells must be 0 or 1. A visitor then converted if any of their rows did."""
    amounts: bool = False
    blank_is_zero: bool = False

    time_column: str | None = None
    clock_column: str | None = None
    """The time of day, if it has a column of its own."""
    join_time_column: str | None = None
    time_format: TimeFormat | None = None
    """`dates`, `clock`, `numbers`, `labels` or `row-order`."""
    date_order: DateOrder | None = None
    running_totals: bool = False
    dated_by: DatedBy | None = None
    conversion_window: float | None = None

    only: RowFilter = field(default_factory=dict)
    exclude: RowFilter = field(default_factory=dict)
    keep: RowFilter = field(default_factory=dict)
    inherit_arm: bool = False
    """Whether a row that names no arm belongs to its visitor's arm."""
    skip_bad_rows: bool = False

    def __post_init__(self) -> None:
        if problem := self._find_problem():
            raise InputError(f"The schema is invalid: {problem}.", "schema")

    def _find_problem(self) -> str | None:
        roles = [metric.role for metric in self.metrics]
        if not 1 <= len(roles) <= MAX_METRICS or roles[0] is not MetricRole.PRIMARY:
            return f"metrics must hold 1 to {MAX_METRICS} entries, the primary one first; got {len(roles)}"
        is_events, has_spread = self.layout is Layout.EVENTS, self.layout in (Layout.SUMMARIES, Layout.SUMS)
        has_time_column = self.time_format not in (None, TimeFormat.ROW_ORDER)
        window = self.conversion_window
        rules = {
            "each metric needs a direction": all(metric.direction is not None for metric in self.metrics),
            "only the first metric can be primary": roles.count(MetricRole.PRIMARY) == 1,
            f"count_column must be {'unset' if is_events else 'set'} in the layout '{self.layout}'": (
                is_events == (self.count_column is None)
            ),
            "spread_column goes with the layouts 'summaries' and 'sums'": (
                has_spread == (self.spread_column is not None)
            ),
            "a visitor's counts are not independent trials, so user_column needs the layout 'events'": (
                is_events or self.user_column is None
            ),
            "join_column and inherit_arm need a user_column": (
                self.user_column is not None or not (self.join_column or self.inherit_arm)
            ),
            "success goes with coding = 'success'": (
                (self.coding is Coding.SUCCESS) == (self.success is not None)
            ),
            "time_column goes with a time_format other than 'row-order'": (
                has_time_column == (self.time_column is not None)
            ),
            "arm_groups goes with shape = 'wide'": (self.shape is Shape.WIDE) == bool(self.arm_groups),
            "each of arm_groups needs the same keys": (
                len({frozenset(group) for group in self.arm_groups.values()}) <= 1
            ),
            "shape = 'metric-rows' needs metric_name_column and metric_value_column": (
                self.shape is not Shape.METRIC_ROWS
                or bool(self.metric_name_column and self.metric_value_column)
            ),
            "decimal_marks must hold '.' or ','": set(self.decimal_marks.values()) <= {".", ","},
            f"conversion_window must be a number of days above 0; got {window}": (
                window is None or (isfinite(window) and window > 0)
            ),
        }
        return next((message for message, holds in rules.items() if not holds), None)

    @property
    def is_aggregated(self) -> bool:
        return self.layout is not Layout.EVENTS

    @property
    def role_columns(self) -> dict[str, str]:
        # The column of each role, in the order in which results list them.
        count_role = "failures" if self.layout is Layout.FAILURES else "impressions"
        columns = {
            "arm": self.arm_column,
            "reward": self.metrics[0].column,
            "denominator": self.metrics[0].denominator,
            count_role: self.count_column,
            "spread": self.spread_column,
            "propensity": self.propensity_column,
            "time": self.time_column,
            "user": self.user_column,
            "test": self.test_column,
        }
        return {role: name for role, name in columns.items() if name is not None}

    @property
    def used_columns(self) -> list[str]:
        metric_columns = [name for metric in self.metrics for name in metric.columns]
        others = [name for name in (self.clock_column, self.join_time_column) if name is not None]
        return list(dict.fromkeys([*self.role_columns.values(), *metric_columns, *others, *self.features]))

    def to_toml(self) -> str:
        """The schema as TOML, without the keys that have their default."""
        import tomli_w

        return tomli_w.dumps({"version": FORMAT_VERSION, **_encode(self)})

    @classmethod
    def from_toml(cls, text: str) -> Self:
        """The schema that `to_toml` wrote."""
        try:
            document = tomllib.loads(text)
        except tomllib.TOMLDecodeError as error:
            raise InputError(f"The schema is not valid TOML: {error}.", "schema") from None
        version = document.pop("version", None)
        if version != FORMAT_VERSION:
            raise InputError(f"The schema's version must be {FORMAT_VERSION}; got {version!r:.40}.", "schema")
        schema: Self = _decode(cls, document, "schema")
        return schema

    def save(self, path: FilePath) -> None:
        """Write it to a TOML file."""
        write_atomically(path, self.to_toml())

    @classmethod
    def load(cls, path: FilePath) -> Self:
        """Read it from a TOML file."""
        return cls.from_toml(read_text(path, _MAX_FILE_BYTES))


def _encode(value: Any) -> Any:
    if is_dataclass(value):
        items = {
            data_field.name: (getattr(value, data_field.name), data_field.default)
            for data_field in fields(value)
        }
        return {key: _encode(item) for key, (item, default) in items.items() if item not in (default, {})}
    if isinstance(value, Mapping):
        return {key: _encode(item) for key, item in value.items()}
    if isinstance(value, tuple):
        return [_encode(item) for item in value]
    return str(value) if isinstance(value, StrEnum) else value


def _decode(annotation: Any, value: Any, key: str) -> Any:
    """Convert a TOML value to the annotated type. `key` names it in errors."""
    annotation = getattr(annotation, "__value__", annotation)  # the target of a `type` alias
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is UnionType:
        return _decode(next(argument for argument in arguments if argument is not NoneType), value, key)
    if origin is tuple and isinstance(value, list):
        return tuple(_decode(arguments[0], item, f"{key}[{index}]") for index, item in enumerate(value))
    if origin is Mapping and isinstance(value, dict):
        return {name: _decode(arguments[1], item, f"{key}.{name}") for name, item in value.items()}
    if is_dataclass(annotation) and isinstance(value, dict):
        return _decode_dataclass(annotation, value, key)
    if annotation is float and type(value) is int:
        return float(value)
    if type(value) is annotation:
        return value
    if origin is None and issubclass(annotation, StrEnum):
        if isinstance(value, str) and value in annotation:
            return annotation(value)
        expected = f"one of {', '.join(annotation)}"
    else:
        descriptions = {tuple: "a list", str: "text", bool: "true or false", float: "a number"}
        expected = descriptions.get(origin or annotation, "a table")
    raise InputError(f"{key} must be {expected}; got {value!r:.40}.", "schema")


def _decode_dataclass(cls: Any, table: dict[str, Any], key: str) -> Any:
    annotations = get_type_hints(cls)
    if unknown_keys := [name for name in table if name not in annotations]:
        raise InputError(f"{key} has the unknown key {unknown_keys[0]!r:.40}.", "schema")
    for data_field in fields(cls):
        if data_field.default is data_field.default_factory is MISSING and data_field.name not in table:
            raise InputError(f"{key} lacks the key {data_field.name!r}.", "schema")
    return cls(**{name: _decode(annotations[name], item, f"{key}.{name}") for name, item in table.items()})
