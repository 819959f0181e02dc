"""One metric of one test: its lifts, and what they decide."""

from dataclasses import replace
from enum import Enum, StrEnum, auto
from functools import cached_property
from math import inf

import numpy as np

from bandits.abtest.summaries import Strata, build_observations
from bandits.core.arrays import Floats
from bandits.core.errors import InputError
from bandits.logs import Log, MetricValues, quote_text
from bandits.stats.comparison import ArmComparison
from bandits.stats.decisions import ControlComparison, Ranking, compare_with_control, rank_arms
from bandits.stats.estimates import round_significant
from bandits.stats.heavy_tails import DominantRows, compute_cap, find_dominant_rows
from bandits.stats.intervals import Interval, Intervals, compute_relative_interval, compute_relative_lifts
from bandits.stats.lifts import Lifts
from bandits.stats.posteriors import Posterior
from bandits.stats.split import MISMATCH_ALPHA
from bandits.stats.stopping import StoppingRule
from bandits.stats.sufficient import Observations, SufficientStatistics

MAX_CONTENDERS = 10


class Decision(StrEnum):
    WINNER = "winner"
    BEATEN = "beaten"
    OPEN = "open"


class VsControl(StrEnum):
    BETTER = "better"
    WORSE = "worse"
    EQUIVALENT = "equivalent"
    OPEN = "open"


class Guard(Enum):
    """What keeps a lift from being decided, although its plain interval excludes 0."""

    SKEW = auto()
    DAY_VARIATION = auto()
    FEW_DAYS = auto()
    DOMINANT_VISITORS = auto()


class MetricData:
    """A metric's statistics, which do not depend on the stopping rule."""

    def __init__(self, log: Log, values: MetricValues, strata: Strata) -> None:
        self.log, self.metric, self.strata, self.is_binary = log, values.metric, strata, values.is_binary
        rows = build_observations(log, values)
        self.cap: float | None = None
        self.capped_count = 0
        if self.metric.cap is not None and not self.is_binary:
            self.cap = compute_cap(rows.values, rows.counts, self.metric.cap)
            self.capped_count = int(log.weight[rows.values > self.cap].sum())
            rows = replace(rows, values=np.minimum(rows.values, self.cap))
        self.rows = rows
        self.statistics = self.summarise_rows(rows)

    def summarise_rows(self, rows: Observations) -> SufficientStatistics:
        statistics = self.strata.summarise_rows(rows, is_binary=self.is_binary)
        if self.cap is not None:  # capped amounts have no unobserved tail
            return replace(statistics, log_moments=None)
        return statistics

    def validate_covariate(self, control: int, segment_count: int) -> None:
        """Adjusting for a covariate that the arms affected would remove part of the lift."""
        if self.metric.covariate is None:
            return
        rule = StoppingRule(MISMATCH_ALPHA).share_alpha(segment_count)
        comparison = ArmComparison(self.statistics.extract_covariate(), self.strata.timeline, rule)
        differs = comparison.compute_intervals(control).with_tails.excludes_zero
        if differs.any():
            arm, names, means = int(differs.argmax()), self.log.names, comparison.means
            raise InputError(
                f"The covariate {quote_text(self.metric.covariate)} of {quote_text(self.metric.name)} "
                "differs between the arms beyond chance: "
                f"its mean is {means[arm]:.4g} in {quote_text(names[arm])} and "
                f"{means[control]:.4g} in {quote_text(names[control])}. A covariate must be measured before "
                "the visitor sees an arm.",
                "metrics",
            )


class MetricAnalysis:
    """Arrays follow `log.names`."""

    def __init__(self, data: MetricData, control: int, rule: StoppingRule, min_lift: float | None) -> None:
        self.data, self.metric, self.control, self.min_lift = data, data.metric, control, min_lift
        self.sign = -1 if self.metric.lower_is_better else 1
        self.comparison = ArmComparison(data.statistics, data.strata.timeline, rule)

    @property
    def means(self) -> Floats:
        return self.comparison.means

    @property
    def lifts(self) -> Lifts:
        return self.comparison.compute_lifts(self.control)

    @cached_property
    def interval(self) -> Interval:
        return self.comparison.compute_intervals(self.control).reported

    @cached_property
    def relative_lifts(self) -> Floats:
        return compute_relative_lifts(self.lifts)

    @cached_property
    def relative_interval(self) -> Interval:
        return compute_relative_interval(self.lifts, self.interval, self.comparison.control_rule)

    @cached_property
    def dominant_rows(self) -> DominantRows | None:
        rows, log = self.data.rows, self.data.log
        if self.data.is_binary or rows.counts is not None or rows.covariances is not None:
            return None
        offsets = self.data.statistics.offsets
        return find_dominant_rows(self.comparison.metric.compute_residuals(rows.variables, offsets, log.arm))

    @cached_property
    def _alternatives(self) -> list[ArmComparison]:
        """The comparison without the dominant visitors, in which a decision must hold too."""
        if self.dominant_rows is None:
            return []
        counts = np.ones(len(self.data.rows.values))
        counts[self.dominant_rows.indices] = 0
        statistics = self.data.summarise_rows(replace(self.data.rows, counts=counts))
        return [ArmComparison(statistics, self.comparison.timeline, self.comparison.rule)]

    @cached_property
    def against_control(self) -> ControlComparison:
        return compare_with_control(
            self.comparison, self.control, self.sign, self.min_lift, alternatives=self._alternatives
        )

    def get_vs_control(self, arm: int) -> VsControl:
        result = self.against_control
        if result.is_equivalent[arm]:
            return VsControl.EQUIVALENT
        if result.is_better[arm]:
            return VsControl.BETTER
        return VsControl.WORSE if result.is_worse[arm] else VsControl.OPEN

    @cached_property
    def posterior(self) -> Posterior:
        return Posterior.from_comparison(self.comparison)

    @cached_property
    def best_probabilities(self) -> Floats:
        return self.posterior.compute_best_probabilities(self.sign, self.comparison.participation.is_active)

    @cached_property
    def _best_mean_arm(self) -> int:
        """Of equal means, the control's."""
        is_active = self.comparison.participation.is_active
        scores = np.where(is_active & np.isfinite(self.means), self.sign * self.means, -inf).tolist()
        return max(range(len(scores)), key=lambda arm: (round_significant(scores[arm]), arm == self.control))

    @cached_property
    def contenders(self) -> list[int]:
        """The control and the arms with the best lower bounds. Only these are tested for beating others."""
        if len(self.means) <= MAX_CONTENDERS:
            return list(range(len(self.means)))
        lower_bounds = self.sign * self.posterior.means - 2 * self.posterior.standard_deviations
        lower_bounds[~self.comparison.participation.is_active] = -inf
        best = np.argsort(-lower_bounds, kind="stable")[:MAX_CONTENDERS].tolist()
        return sorted({*best, self.control, self._best_mean_arm})

    @cached_property
    def ranking(self) -> Ranking:
        return rank_arms(
            self.comparison, self.sign, contenders=self.contenders, alternatives=self._alternatives
        )

    def get_decision(self, arm: int) -> Decision:
        if self.ranking.is_winner[arm]:
            return Decision.WINNER
        return Decision.BEATEN if self.ranking.is_beaten[arm] else Decision.OPEN

    @property
    def winner(self) -> int | None:
        is_winner = self.ranking.is_winner
        return int(is_winner.argmax()) if is_winner.any() else None

    @property
    def leader(self) -> int:
        return self._best_mean_arm if self.winner is None else self.winner

    @cached_property
    def runner_up(self) -> int:
        """The active arm that the leader is furthest from beating."""
        lifts = self.comparison.compute_lifts(self.leader)
        leads = -self.sign * lifts.value
        margins = self.comparison.compute_intervals(self.leader).decisive.orient(self.sign).high + leads
        progress = np.nan_to_num(leads / np.maximum(margins, 1e-100), nan=1 - 1e-6).round(9)
        # An undecided arm with an interval is named before one without, and that before a disconnected one.
        progress[np.isnan(leads)] = 1
        is_active = self.comparison.participation.is_active
        rivals = [arm for arm in range(len(leads)) if arm != self.leader]
        return min(rivals, key=lambda arm: (not is_active[arm], progress[arm], arm != self.control))

    def find_guard(self, arm: int, base: int) -> Guard | None:
        """The first guard that leaves the two arms undecided. None if no guard is the cause."""
        intervals: Intervals = self.comparison.compute_intervals(base)
        if not intervals.sampling.excludes_zero[arm]:
            return None
        if any(
            not alternative.compute_intervals(base).sampling.excludes_zero[arm]
            for alternative in self._alternatives
        ):
            return Guard.DOMINANT_VISITORS
        guarded = {
            Guard.SKEW: intervals.with_tails,
            Guard.DAY_VARIATION: intervals.with_days,
            Guard.FEW_DAYS: intervals.decisive,
        }
        return next((guard for guard, interval in guarded.items() if not interval.excludes_zero[arm]), None)

    @cached_property
    def covariate_variance_ratio(self) -> float | None:
        """The variance of the lifts without the covariate, over their variance with it."""
        if self.metric.covariate is None:
            return None
        unadjusted = ArmComparison(
            self.data.statistics.drop_covariate(), self.comparison.timeline, self.comparison.rule
        )
        is_compared = np.isfinite(self.interval.low) & (np.arange(len(self.means)) != self.control)
        adjusted_variance = float(self.lifts.variance[is_compared].sum())
        if adjusted_variance == 0:
            return None
        return float(unadjusted.compute_lifts(self.control).variance[is_compared].sum()) / adjusted_variance
