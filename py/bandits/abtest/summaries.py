"""From a log's rows to sufficient statistics."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from bandits.core.arrays import Floats, Indices
from bandits.logs import Log, MetricValues
from bandits.stats.comparison import ArmComparison
from bandits.stats.posteriors import Posterior
from bandits.stats.stopping import StoppingRule
from bandits.stats.sufficient import Observations, SufficientStatistics
from bandits.stats.timeline import Timeline

MAX_LOOKS = 60
_MAX_DAY_GROUPS = 400  # a longer log groups its days, which bounds the cells at groups * arms
_MIN_BATCH_VISITORS_PER_ARM = 20


@dataclass(frozen=True, eq=False)
class Strata:
    """A log's rows, divided wherever the period, the day or the look of the day-by-day chart changes."""

    cell_index: Indices
    """Each row's stratum * arms + arm."""
    shape: tuple[int, int]
    timeline: Timeline
    look: Indices
    """For each stratum, the first look that includes it."""

    @classmethod
    def from_log(cls, log: Log) -> Self:
        arm_count = len(log.names)
        if log.time is None or np.isnan(log.time).all():
            return cls(log.arm, (1, arm_count), Timeline.undated(), np.zeros(1, np.intp))
        time = np.where(np.isnan(log.time), np.nanmax(log.time), log.time)
        days = np.floor(time)
        day_rank = _rank_values(days)
        day_count = int(day_rank.max()) + 1
        # Any other time stands in for days if it divides the visitors into batches.
        counts_days = log.has_dates or _has_day_numbers(log)
        has_days = counts_days or log.events >= _MIN_BATCH_VISITORS_PER_ARM * arm_count * day_count
        look = _group_ranks(day_rank if has_days and day_count > 2 else _rank_values(time), MAX_LOOKS)
        # Each term rises with time, so their sum changes exactly where one of them does.
        key = look + log.periods
        if has_days:
            key += _group_ranks(day_rank, _MAX_DAY_GROUPS)
        stratum = _rank_values(key)
        stratum_count = int(stratum.max()) + 1

        sample_rows = np.empty(stratum_count, np.intp)
        sample_rows[stratum] = np.arange(len(stratum), dtype=np.intp)
        last_days = None
        if has_days:
            last_days = np.full(stratum_count, -np.inf)
            np.maximum.at(last_days, stratum, days)
        timeline = Timeline(log.periods[sample_rows], last_days, counts_days, float(days.min()))
        return cls(stratum * arm_count + log.arm, (stratum_count, arm_count), timeline, look[sample_rows])

    def summarise_rows(self, rows: Observations, *, is_binary: bool) -> SufficientStatistics:
        return SufficientStatistics.from_rows(rows, self.cell_index, self.shape, is_binary=is_binary)


def _has_day_numbers(log: Log) -> bool:
    return "time" in log.columns and "day" in log.header[log.columns["time"]].casefold()


def _rank_values(values: Floats | Indices) -> Indices:
    """Each value's index among the distinct values, in ascending order."""
    offsets = values - values.min()
    if offsets.max() <= len(values) and np.array_equal(integers := offsets.astype(np.intp), offsets):
        return (np.cumsum(np.bincount(integers) > 0, dtype=np.intp) - 1)[integers]  # avoids a sort
    return np.unique(values, return_inverse=True)[1].astype(np.intp)


def _group_ranks(ranks: Indices, max_groups: int) -> Indices:
    rank_count = int(ranks.max()) + 1
    if rank_count <= max_groups:
        return ranks
    return (ranks.astype(np.int64) * max_groups // rank_count).astype(np.intp)


def build_observations(log: Log, metric: MetricValues) -> Observations:
    return Observations(
        values=metric.values,
        counts=None if log.has_unit_weights else log.weight,
        denominators=metric.denominator,
        covariates=metric.covariate,
        weights=None if log.propensity is None else log.propensity.max() / log.propensity,
        covariances=metric.covariance,
    )


def summarise_log(log: Log) -> tuple[SufficientStatistics, Timeline]:
    """The statistics of the rewards, without any cap, denominator or covariate."""
    strata, rows = Strata.from_log(log), build_observations(log, log.metrics[0])
    covariances = None if rows.covariances is None else rows.covariances[:, :1, :1]
    rewards = Observations(log.reward, rows.counts, weights=rows.weights, covariances=covariances)
    return strata.summarise_rows(rewards, is_binary=log.is_binary), strata.timeline


def _compare_rewards(log: Log) -> ArmComparison:
    return ArmComparison(*summarise_log(log), StoppingRule())


def has_constant_split(log: Log) -> bool:
    """Whether the arms' raw means are comparable, because every visitor had the same probabilities."""
    return _compare_rewards(log).has_constant_split


def compute_adjusted_means(log: Log) -> Floats:
    """Each arm's mean reward, adjusted for a split that changed."""
    comparison = _compare_rewards(log)
    return log.rates if comparison.has_constant_split else comparison.means


def compute_posterior(log: Log) -> Posterior:
    return Posterior.from_comparison(_compare_rewards(log))
