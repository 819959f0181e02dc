"""Which arms take part in a decision. Retired arms, and arms with a handful of visitors, must block none."""

from dataclasses import dataclass

import numpy as np

from bandits.core.arrays import Bools, Floats
from bandits.stats.stopping import MIN_OUTCOME_COUNT
from bandits.stats.sufficient import SufficientStatistics, divide_or_zero
from bandits.stats.timeline import Timeline

_MAX_STRAY_SHARE = 0.05  # of an even share, which is far below the floor of any advised split
_MAX_STRAY_COUNT = 100
_MIN_MISSING_COUNT = 20  # an arm that lacks this many expected visitors did not lack them by chance


@dataclass(frozen=True, eq=False)
class Participation:
    """Each array has shape (..., arms)."""

    is_stray: Bools
    """The arm had a negligible share while it ran, and too few visitors to be compared."""
    is_retired: Bools
    """The arm was removed while at least two others continued."""
    lacks_outcomes: Bools
    """The arm neither has nor can expect `MIN_OUTCOME_COUNT` outcomes."""
    day_spans: Floats
    """The calendar days from its first visitor to its last. Infinite without dates."""

    @property
    def is_ignored(self) -> Bools:
        """Stray arms, if at least two other arms remain."""
        return self.is_stray & (np.count_nonzero(~self.is_stray, -1, keepdims=True) >= 2)

    @property
    def is_active(self) -> Bools:
        return ~(self.is_ignored | self.is_retired)


def assess_participation(statistics: SufficientStatistics, timeline: Timeline) -> Participation:
    counts = statistics.visitor_counts
    stratum_count, arm_count = counts.shape[-2:]
    is_present, arm_counts = counts > 0, counts.sum(-2)
    first, last = is_present.argmax(-2), stratum_count - 1 - is_present[..., ::-1, :].argmax(-2)

    stratum_totals = counts.sum(-1)
    cumulative = stratum_totals.cumsum(-1)
    until_last = np.take_along_axis(cumulative, last, -1)
    before_first = np.take_along_axis(cumulative - stratum_totals, first, -1)
    shares_while_running = divide_or_zero(arm_counts, until_last - before_first)

    lacks_outcomes = _find_arms_lacking_outcomes(statistics)
    # With many short-lived arms, an even share is one over the arms that ran at the same time.
    concurrent_count = divide_or_zero((is_present.sum(-1) * stratum_totals).sum(-1), cumulative[..., -1])
    is_negligible = shares_while_running * concurrent_count[..., None] < _MAX_STRAY_SHARE
    is_stray = is_negligible & (lacks_outcomes | (arm_counts < _MAX_STRAY_COUNT))

    # After the last comparison, a single arm may have been rolled out. That retires no other arm.
    ends = np.sort(np.where(is_stray, 0.0, until_last), -1)
    comparison_end = ends[..., max(arm_count - 2, 0), None]
    is_retired = shares_while_running * (comparison_end - until_last) > _MIN_MISSING_COUNT

    day_spans = np.full(arm_counts.shape, np.inf)
    if timeline.day is not None and timeline.has_dates:
        first_days = timeline.day[first]
        if timeline.first_day is not None:
            first_days = np.where(first == 0, timeline.first_day, first_days)
        day_spans = timeline.day[last] - first_days + 1
    return Participation(is_stray, is_retired, lacks_outcomes, day_spans)


def _find_arms_lacking_outcomes(statistics: SufficientStatistics) -> Bools:
    counts = statistics.visitor_counts.sum(-2)
    outcomes = counts * divide_or_zero(statistics.nonzero_sums.sum(-2), statistics.weight_sums.sum(-2))
    common_rate = divide_or_zero(outcomes.sum(-1, keepdims=True), counts.sum(-1, keepdims=True))
    if statistics.is_binary:
        outcomes = np.where(common_rate > 0.5, counts - outcomes, outcomes)
        common_rate = np.minimum(common_rate, 1 - common_rate)
    return np.asarray(np.maximum(outcomes, common_rate * counts) < MIN_OUTCOME_COUNT)
