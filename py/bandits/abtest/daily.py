"""The lifts as they stood at the end of each day."""

from dataclasses import dataclass, replace

import numpy as np

from bandits.abtest.metric_analysis import MetricAnalysis
from bandits.core.arrays import Floats
from bandits.stats.comparison import ArmComparison
from bandits.stats.intervals import compute_intervals
from bandits.stats.timeline import find_run_starts

_MAX_CHARTED_ARMS = 3


@dataclass(frozen=True, eq=False)
class DailyLifts:
    """`lifts`, `low` and `high` have a row for each look, and a column for each of `arms`."""

    counts_days: bool
    """Whether `times` are days from 1. If not, they are the visitors so far."""
    times: Floats
    arms: list[int]
    lifts: Floats
    low: Floats
    high: Floats


def compute_daily_lifts(analysis: MetricAnalysis) -> DailyLifts | None:
    """For the most promising arms, with the interval that holds at every look. None with only one look."""
    statistics, timeline = analysis.data.statistics, analysis.data.strata.timeline
    stops = np.append(find_run_starts(analysis.data.strata.look)[1:], len(timeline.period))
    if len(stops) < 2:
        return None
    by_promise = np.argsort(-analysis.best_probabilities.round(6), kind="stable").tolist()
    charted = sorted([arm for arm in by_promise if arm != analysis.control][:_MAX_CHARTED_ARMS])
    # Fitting only these arms keeps the cost of a look independent of the number of arms.
    fitted = sorted({*analysis.contenders, *charted})
    columns, base = [fitted.index(arm) for arm in charted], fitted.index(analysis.control)
    selected = statistics.select_arms(fitted)
    rule = replace(analysis.comparison.control_rule, planned=False)
    visitors = statistics.visitor_counts.sum(1).cumsum()[stops - 1]

    values, low, high = (np.empty((len(stops), len(charted))) for _ in range(3))
    for look, stop in enumerate(stops.tolist()):
        comparison = ArmComparison(
            selected.select_strata(slice(stop)), timeline.select_strata(slice(stop)), rule
        )
        lifts = replace(comparison.compute_lifts(base), test_size=visitors[look, None])
        interval = compute_intervals(lifts, rule).reported
        values[look], low[look], high[look] = (
            lifts.value[columns],
            interval.low[columns],
            interval.high[columns],
        )

    if timeline.day is None or timeline.first_day is None or not timeline.has_dates:
        return DailyLifts(False, visitors, charted, values, low, high)
    days = timeline.day[stops - 1] - timeline.first_day + 1
    counts_days = len(np.unique(days)) == len(days)
    return DailyLifts(counts_days, days if counts_days else visitors, charted, values, low, high)
