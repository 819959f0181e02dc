"""What to replay, and how each policy is scaled to a log's rewards."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from bandits.core import limits, validation
from bandits.core.errors import InputError
from bandits.core.parameters import get_parameters
from bandits.environments.delays import Delay
from bandits.experiment import TIE_RULES, parse_policies
from bandits.logs import Log
from bandits.off_policy.replay.events import UsableEvents, has_unit_range
from bandits.policies import Policy, parse_policy

DEFAULT_POLICIES = ("uniform", "epsilon-greedy", "ucb1", "thompson")
"""For every interface. The verdict allows for the number of policies, so it depends on this list."""
DEFAULT_RUNS = 20
MAX_RUNS = 2_000
_MAX_CELLS = 50_000  # runs × arms


@dataclass(frozen=True)
class RunSettings:
    """The settings that all policies of a replay share."""

    runs: int
    seed: int
    ties: str
    delay: Delay

    @classmethod
    def parse(cls, log: Log, *, runs: int, seed: int, ties: str, delay: Delay | str) -> Self:
        settings = cls(
            runs=validation.validate_integer(runs, "runs", 1, MAX_RUNS),
            seed=validation.validate_integer(seed, "seed", 0, limits.MAX_SEED),
            ties=validation.validate_choice(ties, "tie rule", TIE_RULES, "ties"),
            delay=Delay.parse(delay),
        )
        arm_count = len(log.names)
        if settings.runs * arm_count > _MAX_CELLS:
            raise InputError(
                f"With {arm_count:,} arms, runs must be at most {_MAX_CELLS // arm_count:,}; "
                f"got {settings.runs:,}.",
                "runs",
            )
        settings.delay.validate_for_arms(arm_count, log.is_binary)
        return settings


def parse_replay_policies(policies: Sequence[Policy | str] | None, log: Log) -> list[tuple[str, Policy]]:
    """Each policy with its name, after checking that `log` has the rewards and features that it needs."""
    if policies is None:
        policies = substitute_bounded_policies(DEFAULT_POLICIES, log)
    parsed_policies, names = parse_policies(policies)
    for policy in parsed_policies:
        policy.validate_rewards(*log.extremes)
        if policy.needs_context and not log.features:
            raise InputError(
                f"{policy.name} chooses by each visitor's features, and the log has none. Name their columns "
                "with --features A,B or read_log(features=[...]).",
                "policies",
            )
    return list(zip(names, parsed_policies, strict=True))


def substitute_bounded_policies(policies: Sequence[Policy | str], log: Log) -> list[Policy]:
    """Replace each policy that cannot take the rewards of `log` with its unbounded alternative."""
    parsed_policies = [parse_policy(policy) for policy in policies]
    if has_unit_range(log):
        return parsed_policies
    substitutes = (parse_policy(policy.unbounded_alternative or policy) for policy in parsed_policies)
    return list(dict.fromkeys(substitutes))


def scale_parameters(policy: Policy, spec: str, events: UsableEvents) -> dict[str, float]:
    """For rewards outside 0 to 1: values for the scale-dependent parameters that `spec` does not set."""
    log = events.log
    if has_unit_range(log):
        return {}
    centre = float(events.orient_rewards(np.array(log.mean_reward)))
    scaled_values = policy.get_scaled_parameters(centre, log.spread)
    normalised_spec = spec.lower().replace("-", "_").replace(" ", "")
    values = {}
    for parameter in get_parameters(policy):
        name = parameter.name
        is_set = f"{name}=" in normalised_spec or getattr(policy, name) != parameter.default
        if name in scaled_values and not is_set:
            value = np.clip(scaled_values[name], parameter.minimum, parameter.maximum)
            values[name] = float(f"{value:.3g}")
    return values
