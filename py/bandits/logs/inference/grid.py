"""Whether rows form a grid, as totals do: one row for each arm in each day, segment or test."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bandits.core.arrays import Indices
from bandits.logs.inference.profile import Profile
from bandits.logs.io.encoding import combine_codes, count_distinct
from bandits.logs.names import Hint


@dataclass(frozen=True, eq=False)
class Grid:
    keys: list[Profile]
    """The columns that tell an arm's rows apart."""
    cells: Indices
    """The same code for rows that share their arm and keys."""

    @property
    def is_full(self) -> bool:
        """Whether nearly every cell has exactly one row."""
        return count_distinct(self.cells) >= 0.9 * len(self.cells)

    def has_row_per_value(self, outcome: Profile) -> bool:
        """Whether each cell has a row for each outcome, as a database's GROUP BY gives."""
        return not self.is_full and count_distinct(combine_codes(self.cells, outcome.codes)) == len(
            self.cells
        )


def find_grid(
    profiles: Sequence[Profile], arm: Profile, measures: Sequence[Profile], *, by_outcome: bool = False
) -> Grid:
    """The first of the `measures` is the outcome. With `by_outcome`, each of its values has its own rows."""
    keys: list[Profile] = []
    groups, row_count = np.zeros_like(arm.codes), len(arm.codes)
    others = [
        profile
        for profile in profiles
        if profile is not arm and profile not in measures and not profile.has_hint(Hint.USER)
    ]
    for profile in sorted(
        others, key=lambda profile: (not profile.is_time, profile.is_numeric and not profile.is_counter)
    ):
        cells = combine_codes(groups, arm.codes)
        if by_outcome:
            cells = combine_codes(cells, measures[0].codes)
        if count_distinct(cells) == row_count:
            break
        finer_groups = combine_codes(groups, profile.codes)
        # The arms share a key's values. They do not share an id, and a column that follows the arm is no key.
        is_shared = count_distinct(groups) < count_distinct(finer_groups) <= row_count / 1.5
        varies_within_arms = count_distinct(combine_codes(arm.codes, profile.codes)) > count_distinct(
            arm.codes
        )
        if is_shared and varies_within_arms:
            keys, groups = [*keys, profile], finer_groups
    return Grid(keys, combine_codes(groups, arm.codes))
