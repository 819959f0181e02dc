"""Named features as the columns of a design matrix: standardised numbers, and indicators of levels."""

import math
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from enum import StrEnum
from numbers import Real
from typing import Any, Self

import numpy as np

from bandits.core import limits
from bandits.core.arrays import Floats
from bandits.core.errors import InputError, build_unknown_name_error
from bandits.logs.features import Feature

type FeatureValue = str | float | None
type FeatureRow = dict[str, FeatureValue]

MAX_LEVELS = 50  # of one feature; rarer levels share the encoding of an unseen one
_MIN_LEVEL_COUNT = 10
_MAX_MAGNITUDE = 1e18
_MAX_UNSCALED_VALUE = 100  # a number whose first value is larger is measured in units of that value


class ColumnKind(StrEnum):
    NUMBER = "number"
    LEVEL = "level"
    BLANK = "blank"


@dataclass(frozen=True)
class FeatureColumn:
    """The field names are keys of an agent's stored formats."""

    feature: str
    kind: ColumnKind
    level: str = ""
    centre: float = 0.0
    scale: float = 1.0


@dataclass(frozen=True)
class FeatureEncoder:
    """A blank number is encoded as the centre, and a level that has no column as all zeros."""

    names: tuple[str, ...]
    columns: tuple[FeatureColumn, ...] = ()

    @classmethod
    def fit(cls, features: Mapping[str, Feature]) -> Self:
        """Leaves out the columns that would be constant."""
        columns = [column for name, feature in features.items() for column in _fit_columns(name, feature)]
        return cls(tuple(features), tuple(columns))

    def encode(self, features: Mapping[str, Feature], rows: slice, out: Floats) -> None:
        """Write those rows into `out`, shape (columns, rows)."""
        codes: dict[str, Floats] = {}
        for column, target in zip(self.columns, out, strict=True):
            feature = features[column.feature]
            values = feature.values[rows]
            if column.kind is ColumnKind.BLANK:
                np.isnan(values, out=target)
            elif column.kind is ColumnKind.NUMBER:
                np.subtract(_get_numbers(column.feature, feature, rows), column.centre, out=target)
                target *= 1 / column.scale
                if math.isnan(target.sum()):
                    target[np.isnan(target)] = 0
            else:
                if column.feature not in codes:
                    codes[column.feature] = self._match_levels(column.feature, values, feature.levels)
                np.equal(
                    codes[column.feature],
                    self._get_level_codes(column.feature)[_get_level_key(column.level)],
                    out=target,
                )

    def build_matrix(self, features: Mapping[str, Feature], start: int, stop: int) -> Floats:
        """Those rows with a constant 1 first, shape (rows, 1 + columns)."""
        matrix = np.ones((1 + len(self.columns), stop - start))
        self.encode(features, slice(start, stop), matrix[1:])
        return matrix.T

    def _get_level_codes(self, name: str) -> dict[str, int]:
        levels = (c.level for c in self.columns if c.feature == name and c.kind is ColumnKind.LEVEL)
        return {_get_level_key(level): code for code, level in enumerate(levels)}

    def _match_levels(self, name: str, values: Floats, levels: Sequence[str] | None) -> Floats:
        """Each value's code among this encoder's levels, or −1."""
        level_codes = self._get_level_codes(name)
        distinct, inverse = np.unique(values, return_inverse=True)
        codes = np.full(len(distinct), -1.0)
        for index, value in enumerate(distinct.tolist()):
            if not math.isnan(value):
                codes[index] = level_codes.get(
                    _get_level_key(value if levels is None else levels[int(value)]), -1
                )
        row_codes: Floats = codes[inverse]
        return row_codes

    def extend(self, rows: Sequence[FeatureRow]) -> Self:
        """With further columns, up to `MAX_FEATURES`, for the values in `rows` that have none."""
        columns = list(self.columns)
        keys = {(column.feature, column.kind, _get_level_key(column.level)) for column in columns}
        kinds: dict[str, ColumnKind] = {
            column.feature: column.kind for column in columns if column.kind is not ColumnKind.BLANK
        }
        for row in rows:
            for name, value in row.items():
                if value is None:
                    column = FeatureColumn(name, ColumnKind.BLANK)
                else:
                    own_kind = ColumnKind.LEVEL if isinstance(value, str) else ColumnKind.NUMBER
                    column = _create_column(name, kinds.setdefault(name, own_kind), value)
                key = (name, column.kind, _get_level_key(column.level))
                if key not in keys and (
                    column.kind is ColumnKind.NUMBER or len(columns) < limits.MAX_FEATURES
                ):
                    keys.add(key)
                    columns.append(column)
        return type(self)(self.names, tuple(columns))

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        columns = (
            FeatureColumn(**column | {"kind": ColumnKind(column["kind"])}) for column in data["columns"]
        )
        return cls(tuple(data["names"]), tuple(columns))


def _create_column(name: str, kind: ColumnKind, first_value: str | float) -> FeatureColumn:
    if kind is ColumnKind.LEVEL:
        return FeatureColumn(name, kind, _format_level(first_value))
    if isinstance(first_value, float) and abs(first_value) > _MAX_UNSCALED_VALUE:
        return FeatureColumn(name, kind, scale=abs(first_value))
    return FeatureColumn(name, kind)


def _fit_columns(name: str, feature: Feature) -> list[FeatureColumn]:
    values, columns = feature.values, []
    if math.isnan(values.sum()):
        values = values[~np.isnan(values)]
        if not values.size:
            return []
        columns.append(FeatureColumn(name, ColumnKind.BLANK))
    if feature.levels is None:
        centre = float(values.mean())
        deviations = values - centre
        scale = math.sqrt(deviations @ deviations / len(values))
        if scale > 1e-12 * abs(centre):
            columns.insert(0, FeatureColumn(name, ColumnKind.NUMBER, centre=centre, scale=scale))
        return columns
    counts = np.bincount(values.astype(np.intp))
    common_codes = np.argsort(-counts, kind="stable")[:MAX_LEVELS].tolist()
    levels = {
        _get_level_key(feature.levels[code]): feature.levels[code]
        for code in common_codes
        if _MIN_LEVEL_COUNT <= counts[code] < len(feature.values)
    }
    return [*(FeatureColumn(name, ColumnKind.LEVEL, level) for level in levels.values()), *columns]


def _get_numbers(name: str, feature: Feature, rows: slice) -> Floats:
    if feature.levels is None:
        return feature.values[rows]
    numbers = np.empty(len(feature.levels) + 1)
    for code, level in enumerate(feature.levels):
        try:
            numbers[code] = float(_get_level_key(level))
        except ValueError:
            numbers[code] = math.inf
        if not abs(numbers[code]) <= _MAX_MAGNITUDE:
            raise InputError(f"Feature {name!r:.40} must be a number; got {level!r:.40}.", "context")
    numbers[-1] = math.nan
    return numbers[np.nan_to_num(feature.values[rows], nan=-1).astype(np.intp)]


def _format_level(value: str | float) -> str:
    return value if isinstance(value, str) else f"{value:.16g}"


def _get_level_key(value: str | float) -> str:
    """Equal for the spellings of one level, also for True in code and "true" in a file."""
    text = _format_level(value).strip().casefold()
    return {"true": "1", "false": "0"}.get(text, text)


def parse_feature_row(row: Mapping[Any, Any], names: Collection[str]) -> FeatureRow:
    """One visitor's features, which must be exactly `names`. None, NaN and "" are blanks."""
    for name in row:
        if name not in names:
            raise build_unknown_name_error("feature", name, names, "context")
    for name in names:
        if name not in row:
            raise InputError(f"Feature {name!r:.40} is missing. For a blank, pass None.", "context")
    return {name: _parse_feature_value(name, row[name]) for name in names}


def _parse_feature_value(name: str, value: object) -> FeatureValue:
    if value is None or isinstance(value, str):
        return value.strip() or None if value else None
    if isinstance(value, Real | np.bool_):
        with suppress(OverflowError):
            number = float(value)
            if math.isnan(number):
                return None
            if abs(number) <= _MAX_MAGNITUDE:
                return number
    raise InputError(
        f"Feature {name!r:.40} must be text, a finite number or None; got {value!r:.40}.", "context"
    )


def build_features(rows: Sequence[Mapping[str, FeatureValue]], names: Sequence[str]) -> dict[str, Feature]:
    """The columns of `rows`. A feature with any text is categorical, and a missing key is a blank."""
    features = {}
    for name in names:
        values = [row.get(name) for row in rows]
        if any(isinstance(value, str) for value in values):
            codes: dict[str, int] = {}
            numbers = [None if v is None else codes.setdefault(_format_level(v), len(codes)) for v in values]
            features[name] = Feature(np.array(numbers, np.float64), tuple(codes))
        else:
            features[name] = Feature(np.array(values, np.float64), None)
    return features


def list_feature_values(feature: Feature, rows: slice) -> list[FeatureValue]:
    """A blank is NaN for a numeric feature, so that comparisons work, and None for a categorical one."""
    values: list[Any] = feature.values[rows].tolist()
    if feature.levels is None:
        return values
    return [None if math.isnan(code) else feature.levels[int(code)] for code in values]
