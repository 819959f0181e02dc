"""How far a replay's result may lie from what the policy would earn on fresh traffic.

Three errors add in squares:

1. The randomness of the shuffles, from the spread between runs.
2. The log's own sampling error, which no reshuffling shows. Each arm's error is weighted by its influence.
3. Runs that lock on to a worse arm, too rarely to occur among a few.

The influence is an approximation, so its inflation factors are calibrated by coverage over fresh logs, which
benchmarks/bench_replay_coverage.py measures.
"""

from dataclasses import dataclass
from math import sqrt
from typing import Self

from bandits.core.arrays import Floats
from bandits.off_policy.replay.events import UsableEvents
from bandits.stats import replay_error
from bandits.stats.estimates import NORMAL_975, Estimate, estimate_mean

_MEAN_INFLATION = 1.05
# A small lift grows with the square of the gaps, so its errors are skewed and need a wider interval.
_DIFFERENCE_INFLATION = 1.2


@dataclass(frozen=True)
class LogEstimate(Estimate[float]):
    """An estimate whose `se` includes the log's sampling error. Its 95% interval is the mean ± 1.96 `se`."""

    @property
    def margin(self) -> float:
        return NORMAL_975 * self.se


@dataclass(frozen=True, eq=False)
class PolicyScore:
    """A policy's runs after some matches, with the terms of their error."""

    events: UsableEvents
    run_means: Floats
    """Each run's mean matched reward."""
    influences: Floats
    """The derivative of the expected result by each arm's rate."""
    influence_variances: Floats
    selection_variance: float
    """0 unless the policy chooses by context."""
    lock_in_loss: float

    @classmethod
    def from_runs(cls, events: UsableEvents, totals: Floats, pulls: Floats, *, is_contextual: bool) -> Self:
        """From each run's total oriented reward, and its `pulls`, shape (runs, arms)."""
        match_count = pulls[0].sum()
        run_shares = pulls / match_count
        shares = run_shares.mean(axis=0)
        selection_variance = 0.0
        if is_contextual:
            selection_variance = replay_error.compute_selection_variance(
                shares, events.variances, events.counts
            )
        return cls(
            events,
            run_means=events.orient_rewards(totals / match_count),
            influences=replay_error.compute_arm_influences(shares),
            influence_variances=replay_error.compute_influence_variances(run_shares),
            selection_variance=selection_variance,
            lock_in_loss=replay_error.estimate_lock_in_loss(
                pulls, events.orient_rewards(events.rates), events.variances
            ),
        )

    def estimate_mean_reward(self) -> LogEstimate:
        variance = self._compute_log_variance(0.0) * _MEAN_INFLATION**2
        return _combine_errors(self.run_means, variance, self.lock_in_loss)

    def estimate_lift(self) -> LogEstimate:
        """Over the log's own mean reward. The two share events, so much of their error cancels."""
        events, log = self.events, self.events.log
        shared_variance = self._compute_log_variance(events.counts / log.events) * _DIFFERENCE_INFLATION**2
        discarded_variance = float((log.counts - events.counts) @ events.variances) / log.events**2
        lifts = self.run_means - log.mean_reward
        return _combine_errors(lifts, shared_variance + discarded_variance, self.lock_in_loss)

    def estimate_difference(self, other: Self) -> LogEstimate:
        """This policy's mean reward minus that of `other`, paired run by run."""
        variance = self._compute_log_variance(other.influences, other.influence_variances)
        variance = (variance + other.selection_variance) * _DIFFERENCE_INFLATION**2
        lock_in_loss = max(self.lock_in_loss, other.lock_in_loss)
        return _combine_errors(self.run_means - other.run_means, variance, lock_in_loss)

    def _compute_log_variance(
        self, baseline_influences: Floats | float, baseline_variances: Floats | float = 0.0
    ) -> float:
        weights = (self.influences - baseline_influences) ** 2 + self.influence_variances + baseline_variances
        return float(weights @ (self.events.variances / self.events.counts)) + self.selection_variance


def _combine_errors(run_values: Floats, log_variance: float, lock_in_loss: float) -> LogEstimate:
    over_runs = estimate_mean(run_values)
    run_variance = (over_runs.margin**2 + lock_in_loss**2) / NORMAL_975**2
    return LogEstimate(over_runs.mean, sqrt(run_variance + log_variance), over_runs.runs)
