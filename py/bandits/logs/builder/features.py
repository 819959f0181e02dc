"""Features from a table's columns."""

import numpy as np

from bandits.core.errors import InputError
from bandits.logs.features import Feature
from bandits.logs.io.column import Column
from bandits.logs.labels import get_natural_sort_key, quote_text

_MIN_NUMERIC_SHARE = 0.95
_MAX_CATEGORICAL_NUMBERS = 20


def parse_feature(column: Column, decimal_mark: str = "") -> Feature:
    """Numeric if every filled cell is a number, or else categorical."""
    numbers = column.parse_numbers(decimal_mark)
    is_missing = np.isnan(numbers)
    if not is_missing.any() or not (is_text := is_missing & ~column.is_null).any():
        return Feature(numbers)
    filled_count = np.count_nonzero(~column.is_null)
    is_mostly_numeric = np.count_nonzero(~is_missing) >= _MIN_NUMERIC_SHARE * filled_count
    if is_mostly_numeric and len(column.values) > _MAX_CATEGORICAL_NUMBERS:
        cell = quote_text(column.get_cell(int(is_text.argmax())))
        raise InputError(
            f"The feature {column} holds numbers, but also {cell}. Correct or blank it.", "features"
        )
    labels = column.labels
    # "NA" and "None" can be categories, so only an empty cell is blank here.
    levels = sorted(filter(None, labels.values), key=get_natural_sort_key)
    indices = {level: index for index, level in enumerate(levels)}
    values = np.array([indices.get(label, np.nan) for label in labels.values], np.float64)
    return Feature(values[labels.codes], tuple(levels))
