"""Validates the contexts that a caller passes, as rows of numbers or by feature name."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from bandits.agent.records import Context
from bandits.core import limits
from bandits.core.errors import InputError
from bandits.logs.encoding import FeatureEncoder, parse_feature_row


def get_named_rows(context: object) -> Sequence[Mapping[Any, Any]] | None:
    """The rows of a context that is given by feature name; None for any other."""
    if isinstance(context, Mapping):
        return [context]
    if isinstance(context, Sequence) and context and all(isinstance(row, Mapping) for row in context):
        return context
    return None


def parse_named_contexts(
    rows: Sequence[Mapping[Any, Any]], count: int, encoder: FeatureEncoder | None
) -> list[Context]:
    """Without an `encoder`, the first row sets the names."""
    if len(rows) != count:
        raise InputError(
            f"context must have one mapping for each of {count:,} choices; got {len(rows):,}.", "context"
        )
    names = tuple(rows[0]) if encoder is None else encoder.names
    if encoder is None and not (
        1 <= len(names) <= limits.MAX_FEATURES and all(isinstance(name, str) for name in names)
    ):
        raise InputError(
            f"context must have 1 to {limits.MAX_FEATURES} features, named by text; got {names!r:.60}.",
            "context",
        )
    return [parse_feature_row(row, names) for row in rows]


def parse_numeric_contexts(context: object, count: int, width: int | None) -> list[Context]:
    """`width` is the length that a row must have, or None if these rows set it."""
    try:
        rows = np.array(context, np.float64, ndmin=2)
    except TypeError, ValueError, OverflowError:
        rows = np.empty((0, 0))
    has_valid_shape = rows.ndim == 2 and len(rows) == count and 1 <= rows.shape[1] <= limits.MAX_FEATURES
    if not (
        has_valid_shape and width in (None, rows.shape[1]) and (np.abs(rows) <= limits.MAX_MAGNITUDE).all()
    ):
        expected = f"1 to {limits.MAX_FEATURES}" if width is None else width
        raise InputError(
            f"This agent needs a context of {expected} numbers for each choice; got {context!r:.60}.",
            "context",
        )
    parsed: list[Context] = rows.tolist()
    return parsed
