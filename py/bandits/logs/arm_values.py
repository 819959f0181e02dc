"""What each arm alone, or an even split, would have earned, from logged propensities."""

from typing import NamedTuple

import numpy as np

from bandits.logs.log import Log
from bandits.stats.importance import PolicyValue, estimate_policy_values


class ArmValues(NamedTuple):
    arms: dict[str, PolicyValue]
    even_split: PolicyValue


def estimate_arm_values(log: Log) -> ArmValues | None:
    """None if the log has no propensities."""
    if log.propensity is None:
        return None
    arm_count, weights = len(log.names), 1 / log.propensity
    # The doubly robust model is the arm's mean over its other events, so no event predicts itself.
    predictions = (log.totals[log.arm] - log.reward) / np.maximum(log.counts[log.arm] - 1, 1)
    corrections = predictions + weights * (log.reward - predictions) - log.rates[log.arm]
    arm_values = estimate_policy_values(log.arm, log.weight, log.reward, weights, corrections, log.rates)
    (even_split,) = estimate_policy_values(
        np.zeros_like(log.arm),
        log.weight,
        log.reward,
        weights / arm_count,
        corrections / arm_count,
        log.rates.mean(keepdims=True),
    )
    return ArmValues(dict(zip(log.names, arm_values, strict=True)), even_split)
