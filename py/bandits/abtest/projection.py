"""How many more visitors a decision needs, at the split and the pace of the latest data."""

from math import inf

import numpy as np

from bandits.abtest.metric_analysis import MetricAnalysis
from bandits.core.arrays import Floats
from bandits.stats.comparison import ArmComparison
from bandits.stats.intervals import compute_intervals

MAX_GROWTH_FACTOR = 100
_GROWTH_FACTORS = np.geomspace(1, MAX_GROWTH_FACTOR, 500)[:, None]
_MIN_RECENT_VISITORS_PER_ARM = 100
_TRAFFIC_WINDOW_DAYS = 7


def compute_current_shares(comparison: ArmComparison) -> Floats:
    """The split of the last period, together with earlier ones if it is too short to show a split."""
    counts, period = comparison.statistics.visitor_counts, comparison.timeline.period
    visitors_from = counts.sum(1)[::-1].cumsum()[::-1]
    min_visitors = _MIN_RECENT_VISITORS_PER_ARM * np.count_nonzero(comparison.participation.is_active)
    last_start = max(int(np.count_nonzero(visitors_from >= min_visitors)) - 1, 0)
    recent: Floats = counts[period >= period[last_start]].sum(0)
    return np.asarray(recent / recent.sum())


def compute_daily_visitors(comparison: ArmComparison) -> float | None:
    """The mean of the last week. None without dates, or within one day."""
    timeline = comparison.timeline
    if timeline.day is None or not timeline.has_dates or timeline.day[0] == timeline.day[-1]:
        return None
    is_recent = timeline.day > timeline.day[-1] - _TRAFFIC_WINDOW_DAYS
    day_before = timeline.day[0] - 1 if is_recent.all() else timeline.day[~is_recent][-1]
    return float(comparison.statistics.visitor_counts[is_recent].sum() / (timeline.day[-1] - day_before))


def compute_growth_needed(analysis: MetricAnalysis) -> float:
    """By what factor the log must grow for the leader to win, if its leads stay as they are."""
    comparison, leader = analysis.comparison, analysis.leader
    lifts, counts = comparison.compute_lifts(leader), comparison.statistics.visitor_counts.sum(0)
    # Unequal propensities make a visitor count for less than one.
    shares = compute_current_shares(comparison) * comparison.cells.counts.sum(0) / counts
    projected = lifts.project((_GROWTH_FACTORS - 1) * counts.sum(), shares, leader)
    loses = compute_intervals(projected, comparison.control_rule).decisive.orient(analysis.sign).high < 0
    is_rival = comparison.participation.is_active & (np.arange(len(counts)) != leader)
    wins = loses[:, is_rival].all(1)
    return float(_GROWTH_FACTORS[wins.argmax(), 0]) if wins.any() else inf
