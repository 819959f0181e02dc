"""Columns that describe a visitor before the arm was chosen."""

from dataclasses import dataclass
from typing import Self

from bandits.core.arrays import Bools, Floats, Indices

MAX_FEATURES = 200


@dataclass(frozen=True, eq=False)
class Feature:
    """A numeric or categorical column, with NaN for a blank cell."""

    values: Floats
    """Each row's number, or the index of its category in `levels`."""
    levels: tuple[str, ...] | None = None
    """The categories, or None if the feature is numeric."""

    def select_rows(self, rows: Bools | Indices) -> Self:
        return type(self)(self.values[rows], self.levels)
