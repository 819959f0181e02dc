"""Importance-weighted estimates of the mean reward that a fixed policy would have earned."""

from typing import NamedTuple

import numpy as np

from bandits.core.arrays import Floats, Indices


class PolicyValue(NamedTuple):
    """Three estimates of a policy's mean reward, each with its standard error.

    Attributes:
        ips: The mean of weight × reward, where an event's weight is the policy's probability of the logged
            arm over the propensity.
        snips: The same sum, divided by the sum of the weights. It is steadier than `ips`.
        doubly_robust: A model's prediction, corrected by its weighted errors. It is usually the most precise.
        effective_sample: The number of equally weighted events that would be as informative.
    """

    ips: float
    ips_se: float
    snips: float
    snips_se: float
    doubly_robust: float
    doubly_robust_se: float
    effective_sample: float


def estimate_policy_values(
    policy_indices: Indices,
    counts: Floats,
    rewards: Floats,
    weights: Floats,
    corrections: Floats,
    baselines: Floats,
) -> list[PolicyValue]:
    """One value for each of `baselines`. The other arrays have an entry for each row of the log.

    Args:
        policy_indices: The one policy for which the row has a weight and a correction other than 0.
        counts: The number of equal events in the row.
        rewards: Their reward.
        weights: Their importance weight.
        corrections: Their doubly robust score, less the policy's baseline.
        baselines: Each policy's doubly robust score on the rows of the other policies.
    """
    event_count = float(counts.sum())

    def sum_by_policy(values: Floats) -> Floats:
        return np.bincount(policy_indices, counts * values).astype(np.float64)

    def compute_mean_and_error(scores: Floats) -> tuple[Floats, Floats]:
        mean = sum_by_policy(scores) / event_count
        variance = np.maximum(sum_by_policy(scores**2) / event_count - mean**2, 0)
        return mean, np.sqrt(variance / max(event_count - 1, 1))

    weight_sums = sum_by_policy(weights)
    ips, ips_se = compute_mean_and_error(weights * rewards)
    snips = ips * event_count / weight_sums
    snips_se = np.sqrt(sum_by_policy((weights * (rewards - snips[policy_indices])) ** 2)) / weight_sums
    correction, correction_se = compute_mean_and_error(corrections)
    effective_sample = weight_sums**2 / sum_by_policy(weights**2)
    columns = ips, ips_se, snips, snips_se, baselines + correction, correction_se, effective_sample
    return [PolicyValue(*row) for row in np.transpose(columns).tolist()]
