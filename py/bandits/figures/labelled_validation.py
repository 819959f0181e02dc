"""Validation whose messages use the labels on the page. The library's messages use keys and spec names."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from bandits.core.errors import InputError
from bandits.environments.arms import Arms
from bandits.policies import POLICIES, Policy


def validate_parameter_value(policy: Policy, name: str, value: Any) -> None:
    """Raises InputError unless `value` is valid for the parameter `name` of `policy`."""
    parameter = next(parameter for parameter in policy.parameters if parameter.name == name)
    try:
        replace(parameter, name=parameter.label).parse(value, policy.title)
    except InputError as error:
        raise InputError(str(error), "policies") from None


def has_unit_rewards(arms: Arms) -> bool:
    """Whether every possible reward is from 0 to 1."""
    min_reward, max_reward = arms.reward_range
    return min_reward >= 0 and max_reward <= 1


def validate_reward_range(policies: Iterable[Policy], arms: Arms) -> None:
    """Raises InputError if a policy needs rewards from 0 to 1 and `arms` can pay others."""
    if has_unit_rewards(arms):
        return
    for policy in policies:
        if policy.unbounded_alternative in POLICIES:
            raise InputError(
                f"{policy.title} needs rewards between 0 and 1, and these arms can pay others. "
                f"{POLICIES[policy.unbounded_alternative].title} takes rewards of any size.",
                "policies",
            )
