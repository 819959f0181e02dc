"""The arms of one test, compared on one metric."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bandits.core.arrays import Floats
from bandits.stats.day_variation import DailyCells, DayVariation, estimate_day_variation
from bandits.stats.fit import build_fit
from bandits.stats.heavy_tails import TailModel
from bandits.stats.intervals import Intervals, compute_intervals
from bandits.stats.lifts import ArmTerm, Lifts
from bandits.stats.linearisation import CellEstimates, estimate_cells, linearise_metric
from bandits.stats.participation import Participation, assess_participation
from bandits.stats.stopping import StoppingRule
from bandits.stats.sufficient import SufficientStatistics, divide_or_zero
from bandits.stats.timeline import Timeline, find_run_starts


@dataclass(frozen=True, eq=False)
class _Pair[Value]:
    own: Value
    base: Value


class ArmComparison:
    """One fit of all arms, and the lifts and intervals that follow from it.

    >>> statistics = SufficientStatistics.from_rates(np.array([[3000.0, 3000.0]]), np.array([[90.0, 150.0]]))
    >>> interval = ArmComparison(statistics, Timeline.undated(), StoppingRule()).compute_intervals(0).reported
    >>> f"{interval.low[1]:.4f} to {interval.high[1]:.4f}"
    '0.0034 to 0.0366'
    """

    def __init__(self, statistics: SufficientStatistics, timeline: Timeline, rule: StoppingRule) -> None:
        self.statistics, self.timeline, self.rule = statistics, timeline, rule
        self._periods = statistics.merge_strata(find_run_starts(timeline.period))
        self._fit = build_fit(self._periods.compute_effective_counts(), stabilise_variance=rule.planned)
        self.metric = linearise_metric(self._periods, self._fit)
        self._lifts_by_base: dict[int, Lifts] = {}

    @property
    def means(self) -> Floats:
        """Each arm's mean, adjusted to one mix of periods. Shape (..., arms)."""
        return self.metric.means

    @property
    def has_constant_split(self) -> bool:
        """Whether every visitor had the same probabilities of the arms, so that raw means are comparable."""
        counts = self._periods.visitor_counts
        return counts.shape[-2] == 1 and np.allclose(
            self._periods.compute_effective_counts(), counts, 1e-9, 0
        )

    @cached_property
    def cells(self) -> CellEstimates:
        return estimate_cells(self._periods, self.metric)

    @cached_property
    def participation(self) -> Participation:
        return assess_participation(self.statistics, self.timeline)

    @cached_property
    def arm_count(self) -> int:
        """The arms that take part in decisions, and so share alpha."""
        return int(np.count_nonzero(~self.participation.is_ignored, -1).max())

    @property
    def control_rule(self) -> StoppingRule:
        """The rule for one of the comparisons of each arm with one base."""
        return self.rule.share_alpha(self.arm_count - 1)

    @property
    def pairwise_rule(self) -> StoppingRule:
        """The rule for one of the comparisons of all pairs."""
        return self.rule.share_alpha(self.arm_count * (self.arm_count - 1) // 2)

    def compute_intervals(self, base: int) -> Intervals:
        return compute_intervals(self.compute_lifts(base), self.control_rule)

    def compute_lifts(self, base: int) -> Lifts:
        """Each arm's mean less that of `base`."""
        if base not in self._lifts_by_base:
            self._lifts_by_base[base] = self._build_lifts(base)
        return self._lifts_by_base[base]

    def _build_lifts(self, base: int) -> Lifts:
        cells, means, coefficients = self.cells, self.means, self._fit.compute_coefficients(base)
        base_cells = CellEstimates(
            counts=cells.counts[..., base, None],
            variances=cells.variances[..., base, None],
            third_cumulants=cells.third_cumulants[..., base, None],
            nonzero_shares=cells.nonzero_shares[..., base, None],
        )
        floors = self._compute_variance_floors(base)
        own_term = ArmTerm.from_cells(cells, coefficients.own, means, floors.own)
        base_term = ArmTerm.from_cells(base_cells, coefficients.base, means[..., base, None], floors.base)
        direct_variance = own_term.variance + base_term.variance
        indirect_variance = np.zeros(means.shape)
        if (covariance := self._covariance) is not None:
            variances = np.diagonal(covariance, 0, -2, -1)
            total = variances + variances[..., base, None] - 2 * covariance[..., base, :]
            indirect_variance = np.maximum(total - direct_variance, 0)
        return Lifts(
            value=np.where(coefficients.is_estimable, means - means[..., base, None], np.nan),
            own=own_term,
            base=base_term,
            indirect_variance=indirect_variance,
            days=self._estimate_day_variation(base, direct_variance + indirect_variance),
            test_size=self._periods.visitor_counts.sum((-2, -1))[..., None],
            is_binary=self.statistics.is_binary,
            is_rate=self.statistics.is_rate,
        )

    @cached_property
    def _covariance(self) -> Floats | None:
        if self.means.shape[-1] == 2:  # there is no third arm
            return None
        return self._fit.compute_covariance(self.cells.variances)

    @cached_property
    def _tail_model(self) -> TailModel | None:
        return None if self.statistics.log_moments is None else TailModel.fit(self._periods)

    @cached_property
    def _visitor_variances(self) -> Floats:
        """Each arm's variance for one visitor, over all periods."""
        cells = self.cells
        return divide_or_zero((cells.variances * cells.counts**2).sum(-2), cells.counts.sum(-2))

    def _compute_variance_floors(self, base: int) -> _Pair[Floats]:
        if (model := self._tail_model) is None:
            return _Pair(np.zeros(1), np.zeros(1))
        is_unequal, floors = model.find_unequal_tails(base), model.variance_factors * self._visitor_variances
        return _Pair(np.where(is_unequal, floors, 0.0), np.where(is_unequal, floors[..., base, None], 0.0))

    @cached_property
    def _daily_cells(self) -> DailyCells | None:
        if self.timeline.day is None or len(day_starts := find_run_starts(self.timeline.day)) < 2:
            return None
        # One day's own variance is too noisy to weight it by, so each arm has one variance for a visitor.
        cells, counts = self.cells, self.statistics.compute_effective_counts()
        variances = np.where(
            counts > 0, divide_or_zero(self._visitor_variances[..., None, :], counts), np.inf
        )
        means = np.nan_to_num(self.metric.compute_cell_means(self.statistics))
        return DailyCells(means, variances, day_starts, is_steady=cells.counts.shape[-2] == 1)

    def _estimate_day_variation(self, base: int, lift_variance: Floats) -> DayVariation:
        spans = self.participation.day_spans
        day_span = np.minimum(spans, spans[..., base, None])
        if self._daily_cells is None:
            return DayVariation.from_span(day_span)
        return estimate_day_variation(self._daily_cells, base, lift_variance, day_span)
