"""Adapts a policy's default parameters to the scale of the rewards that it has received."""

from dataclasses import dataclass
from math import sqrt

import numpy as np

from bandits.core.arrays import Floats
from bandits.policies import Policy
from bandits.policies.dats import DATS
from bandits.policies.linear import LinearPolicy
from bandits.policies.thompson import GaussianThompson

_TOLERANCE = (
    0.05  # the parameters follow once the mean or the spread has moved by this fraction of the spread
)
# Policies that assume normal noise of 1, which is far too wide for clicks below _MAX_RARE_RATE.
_UNIT_NOISE_POLICIES = (GaussianThompson, LinearPolicy, DATS)
_MAX_RARE_RATE = 0.15
_MIN_CLICK_COUNT = 10


@dataclass
class RewardScale:
    """The pooled moments of all rewards. The field names are keys of the stored formats."""

    count: float = 0.0
    mean: float = 0.0
    squared_deviations: float = 0.0
    is_binary: bool = True
    applied_mean: float = 0.0
    applied_spread: float = 0.0
    """What the policy's parameters are scaled to. 0 while it has its defaults."""

    def add_rewards(self, rewards: Floats) -> None:
        if not rewards.size:
            return
        batch_mean = float(np.add.reduce(rewards)) / rewards.size
        deviations = rewards - batch_mean
        self.add_moments(rewards.size, batch_mean, float(deviations @ deviations))
        self.is_binary = self.is_binary and not np.count_nonzero(rewards * (1 - rewards))

    def add_moments(self, count: float, mean: float, squared_deviations: float) -> None:
        """Chan's pairwise update, which keeps its precision where the mean dwarfs the spread."""
        total, shift = self.count + count, mean - self.mean
        self.squared_deviations += squared_deviations + shift * shift * self.count * count / total
        self.mean += shift * count / total
        self.count = total

    def update_applied_scale(self, policy: Policy) -> bool:
        """Follow the moments if `policy` needs it. Returns whether the applied scale changed."""
        if not self.count or (self.is_binary and not self.applied_spread and not self._is_too_rare(policy)):
            return False
        spread = sqrt(self.squared_deviations / self.count) or abs(self.mean)
        drift = max(abs(spread - self.applied_spread), abs(self.mean - self.applied_mean))
        if drift <= _TOLERANCE * spread:
            return False
        self.applied_mean, self.applied_spread = self.mean, spread
        return True

    def _is_too_rare(self, policy: Policy) -> bool:
        has_enough_clicks = self.count * self.mean >= _MIN_CLICK_COUNT
        return isinstance(policy, _UNIT_NOISE_POLICIES) and has_enough_clicks and self.mean < _MAX_RARE_RATE

    def scale_policy(self, policy: Policy) -> Policy:
        if not self.applied_spread:
            return policy
        values = policy.get_scaled_parameters(self.applied_mean, self.applied_spread)
        clipped = {
            parameter.name: min(max(values[parameter.name], parameter.minimum), parameter.maximum)
            for parameter in policy.parameters
            if parameter.name in values
        }
        return policy.replace(**clipped)


def is_scalable(policy: Policy) -> bool:
    """Whether some of the policy's parameters depend on the reward scale, and all have their defaults."""
    names = policy.get_scaled_parameters(0.0, 1.0)
    return bool(names) and all(
        getattr(policy, parameter.name) == parameter.default
        for parameter in policy.parameters
        if parameter.name in names
    )
