"""Whether the visitors were split as intended. If not, something other than chance chose their arms."""

from dataclasses import dataclass

import numpy as np

from bandits.core.arrays import Floats
from bandits.stats.comparison import ArmComparison
from bandits.stats.split import MISMATCH_ALPHA, compute_split_p_value, is_split_broken


@dataclass(frozen=True, eq=False)
class Mismatch:
    """Counts that do not fit the `intended` shares."""

    intended: Floats
    observed: Floats
    p_value: float
    is_stated: bool
    """Whether the user gave the intended shares. If not, they are even."""


def find_mismatch(
    comparison: ArmComparison, stated_shares: Floats | None, segment_count: int
) -> Mismatch | None:
    counts = comparison.statistics.visitor_counts.sum(0)
    if stated_shares is None:
        is_checked = ~comparison.participation.is_ignored
        intended = is_checked / np.count_nonzero(is_checked)
    else:
        is_checked, intended = np.ones(len(counts), np.bool_), stated_shares
    if not is_split_broken(counts[is_checked], intended[is_checked], MISMATCH_ALPHA / segment_count):
        return None
    p_value = compute_split_p_value(counts[is_checked], intended[is_checked])
    observed = np.where(is_checked, counts, 0) / counts[is_checked].sum()
    return Mismatch(intended, observed, p_value, is_stated=stated_shares is not None)
