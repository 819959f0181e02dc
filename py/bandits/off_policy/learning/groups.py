"""Describes a policy in words, by a small decision tree that imitates its choices."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from bandits.core.arrays import Floats, Indices
from bandits.logs import Feature, Log
from bandits.logs.encoding import ColumnKind, FeatureColumn
from bandits.logs.linear_rule import LinearRule

_MAX_SAMPLE_SIZE = 20_000
_MAX_SAMPLE_CELLS = 2_000_000
_MAX_DEPTH = 3
_THRESHOLD_COUNT = 40
_MIN_IMPROVEMENT = 0.02  # the share of all visitors that one more group must describe correctly


@dataclass(frozen=True)
class VisitorGroup:
    """Visitors who mostly get one arm.

    Attributes:
        description: Such as "age is over 40 and device is phone".
        arm: The arm that most of them get.
        share: Their share of all visitors.
        agreement: The share of them who get `arm`.
    """

    description: str
    arm: str
    share: float
    agreement: float


@dataclass(frozen=True)
class _Condition:
    column: FeatureColumn
    threshold: float
    is_above: bool


@dataclass(frozen=True)
class _Leaf:
    conditions: tuple[_Condition, ...]
    arm_counts: Indices


def describe_groups(rule: LinearRule, log: Log) -> list[VisitorGroup]:
    """The groups, largest first. They are found on an evenly spaced sample of the log."""
    columns = rule.encoder.columns
    size = min(len(log.arm), _MAX_SAMPLE_SIZE, _MAX_SAMPLE_CELLS // len(columns))
    rows = np.linspace(0, len(log.arm) - 1, size).astype(np.intp)
    features = {name: feature.select_rows(rows) for name, feature in log.features.items()}
    matrix = rule.encoder.build_matrix(features, 0, size)[:, 1:].T
    splits = [_list_thresholds(column, values) for column, values in zip(columns, matrix, strict=True)]
    bins = np.array(
        [
            np.searchsorted((thresholds - column.centre) / column.scale + 1e-9, values)
            for column, values, thresholds in zip(columns, matrix, splits, strict=True)
        ]
    )
    tree = _TreeBuilder(columns, splits, len(log.names), _MIN_IMPROVEMENT * size)
    value_pairs = _list_value_pairs(features)
    groups = [
        VisitorGroup(
            _describe_conditions(leaf.conditions, value_pairs),
            log.names[int(leaf.arm_counts.argmax())],
            share=float(leaf.arm_counts.sum() / size),
            agreement=float(leaf.arm_counts.max() / leaf.arm_counts.sum()),
        )
        for leaf in tree.grow(bins, rule.select_arms(features), ())
    ]
    return sorted(groups, key=lambda group: -group.share)


def _list_thresholds(column: FeatureColumn, values: Floats) -> Floats:
    """Rising, in the feature's own units, and rounded so that they read well."""
    if column.kind is not ColumnKind.NUMBER:
        return np.array([0.5])
    quantiles = np.sort(values)[np.linspace(0, len(values) - 1, _THRESHOLD_COUNT).astype(np.intp)]
    decimals = 1 - int(np.floor(np.log10(column.scale)))
    return np.unique((quantiles * column.scale + column.centre).round(decimals)) + 0.0


@dataclass(frozen=True)
class _TreeBuilder:
    columns: tuple[FeatureColumn, ...]
    thresholds: list[Floats]
    arm_count: int
    leaf_penalty: float

    def grow(self, bins: Indices, arms: Indices, conditions: tuple[_Condition, ...]) -> list[_Leaf]:
        """`bins` has, for each column and visitor, the number of thresholds below the value."""
        leaf = _Leaf(conditions, np.bincount(arms, minlength=self.arm_count))
        if len(conditions) == _MAX_DEPTH or len(arms) - leaf.arm_counts.max() < self.leaf_penalty:
            return [leaf]
        purities = [self._compute_purities(column_bins, arms) for column_bins in bins]
        column = int(np.argmax([purity.max() for purity in purities]))
        index = int(purities[column].argmax())
        is_above = bins[column] > index
        if is_above.all() or not is_above.any():
            return [leaf]
        leaves = []
        for side in (False, True):
            condition = _Condition(self.columns[column], float(self.thresholds[column][index]), side)
            leaves += self.grow(bins[:, is_above == side], arms[is_above == side], (*conditions, condition))
        improvement = sum(child.arm_counts.max() for child in leaves) - leaf.arm_counts.max()
        return leaves if improvement >= self.leaf_penalty * (len(leaves) - 1) else [leaf]

    def _compute_purities(self, bins: Indices, arms: Indices) -> Floats:
        """For each threshold, the number of visitors less their Gini impurity after a split there."""
        counts = np.bincount(bins * self.arm_count + arms, minlength=(_THRESHOLD_COUNT + 1) * self.arm_count)
        below = counts.reshape(-1, self.arm_count).cumsum(0, dtype=np.float64)
        sides = np.array([below, below[-1] - below])
        purities: Floats = ((sides**2).sum(2) / np.maximum(sides.sum(2), 1)).sum(0)
        return purities


def _list_value_pairs(features: Mapping[str, Feature]) -> dict[str, tuple[str, ...]]:
    """The two values, in rising order, of each feature that has only two and no blanks."""
    pairs = {}
    for name, feature in features.items():
        values = np.unique(feature.values).tolist()
        if len(values) == 2 and not np.isnan(values).any():
            levels = feature.levels
            pairs[name] = tuple(
                f"{value:,.10g}" if levels is None else levels[int(value)] for value in values
            )
    return pairs


def _describe_conditions(
    conditions: tuple[_Condition, ...], value_pairs: Mapping[str, tuple[str, ...]]
) -> str:
    names = dict.fromkeys(condition.column.feature for condition in conditions)
    phrases = []
    for name in names:
        own = [condition for condition in conditions if condition.column.feature == name]
        phrases.append(f"{name} is {_describe_values(own, value_pairs.get(name))}")
    return " and ".join(phrases) or "everyone"


def _describe_values(conditions: list[_Condition], value_pair: tuple[str, ...] | None) -> str:
    """The values of one feature that meet all of `conditions`."""
    lower_bounds, upper_bounds, excluded = [], [], []
    for condition in conditions:
        column = condition.column
        level = "blank" if column.kind is ColumnKind.BLANK else column.level
        if column.kind is not ColumnKind.NUMBER:
            if condition.is_above:
                return level
            excluded.append(level)
        elif condition.is_above:
            lower_bounds.append(condition.threshold)
        else:
            upper_bounds.append(condition.threshold)
    if value_pair is not None:
        is_second = bool(lower_bounds) or value_pair[0] in excluded
        return value_pair[1] if is_second else value_pair[0]
    parts = [f"over {max(lower_bounds):,.10g}"] if lower_bounds else []
    if upper_bounds:
        parts.append(f"up to {min(upper_bounds):,.10g}")
    if excluded:
        parts.append(f"not {' or '.join(excluded)}")
    return ", ".join(parts)
