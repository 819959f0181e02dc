"""The stopping rule of `analyse`, applied after each stratum of many simulated tests."""

import numpy as np

from bandits.core.arrays import Bools, Floats, Indices
from bandits.stats.comparison import ArmComparison
from bandits.stats.decisions import compare_with_control
from bandits.stats.stopping import StoppingRule
from bandits.stats.sufficient import SufficientStatistics, divide_or_zero
from bandits.stats.timeline import Timeline

# The rule's guards only widen an interval, so a look whose unguarded z-score is well below the critical
# value cannot detect anything. The margin covers the evidence that passes through third arms.
_MIN_SCORE_RATIO = 0.85
_MAX_BLOCK_CELLS = 100_000  # looks × strata × arms


def detect_lifts(
    statistics: SufficientStatistics, timeline: Timeline, rule: StoppingRule, *, arm: int, sign: int = 1
) -> Bools:
    """For each run, whether some look ships `arm` over arm 0. With `sign` -1, lower is better.

    `statistics` has shape (runs, strata, arms), and `rule` has a horizon.
    """
    run_count, stratum_count, arm_count = statistics.visitor_counts.shape
    visitor_counts = statistics.visitor_counts.sum(2).cumsum(1)
    critical_values = rule.share_alpha(arm_count - 1).compute_z(visitor_counts, visitor_counts)
    ratios = sign * _compute_running_scores(statistics.select_arms([0, arm])) / critical_values
    is_detected = np.zeros(run_count, np.bool_)
    block_size = max(1, _MAX_BLOCK_CELLS // (stratum_count * arm_count))

    def apply_rule(runs: Indices, strata: Indices) -> None:
        for start in range(0, len(runs), block_size):
            block = slice(start, start + block_size)
            comparison = ArmComparison(statistics.select_looks(runs[block], strata[block]), timeline, rule)
            is_detected[runs[block][compare_with_control(comparison, sign=sign).can_ship[:, arm]]] = True

    # Each run's highest look settles most runs, and leaves few looks for the second pass.
    runs = np.flatnonzero(ratios.max(1) > 1)
    apply_rule(runs, ratios[runs].argmax(1))
    apply_rule(*np.nonzero((ratios > _MIN_SCORE_RATIO) & ~is_detected[:, None]))
    return is_detected


def _compute_running_scores(pair: SufficientStatistics) -> Floats:
    """The z-score of the lift after each stratum, with each stratum weighted by its precision."""
    counts, (means,) = pair.visitor_counts, pair.compute_means()
    variances = np.maximum(pair.compute_cumulant([1.0], 2), 0)
    weights = divide_or_zero(counts[..., 0] * counts[..., 1], counts[..., 0] + counts[..., 1])
    weighted_lifts = (weights * (means[..., 1] - means[..., 0])).cumsum(1)
    weighted_variances = (weights**2 * (variances[..., 0] + variances[..., 1])).cumsum(1)
    scores: Floats = weighted_lifts / np.sqrt(weighted_variances + 1e-200)
    return scores
