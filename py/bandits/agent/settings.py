"""An agent's validated settings and arms."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from datetime import timedelta
from typing import Any

import numpy as np

from bandits.agent.records import Arm
from bandits.core import limits
from bandits.core.errors import InputError
from bandits.core.validation import validate_choice, validate_integer, validate_list, validate_number
from bandits.experiment import TIE_RULES

DEFAULT_MAX_PENDING = 100_000
DEFAULT_MAX_HISTORY = 100_000
_MAX_RECORD_COUNT = 10**8
_MAX_INTEGER_ARM = 2**53 - 1


@dataclass(frozen=True)
class AgentSettings:
    """The field names are keys of the stored formats."""

    seed: int = 0
    horizon: int = 100_000
    ties: str = "random"
    max_pending: int | None = None
    max_history: int = DEFAULT_MAX_HISTORY
    reward_window: float | None = None
    """In seconds. Infinity states that a missing reward is unknown, and not 0."""
    min_probability: float = 0.0
    auto_scale: bool = True

    @property
    def has_finite_window(self) -> bool:
        return self.reward_window is not None and self.reward_window < math.inf

    def to_dict(self) -> dict[str, Any]:
        data = asdict(self)
        if self.reward_window == math.inf:
            data["reward_window"] = "inf"  # JSON has no infinity
        return data


def parse_settings(values: dict[str, Any]) -> dict[str, Any]:
    """The validated fields of `AgentSettings` among `values`, without those that are None."""
    return {name: _parse_setting(name, value) for name, value in values.items() if value is not None}


def _parse_setting(name: str, value: Any) -> object:
    match name:
        case "seed":
            return validate_integer(value, name, 0, limits.MAX_SEED)
        case "horizon":
            return validate_integer(value, name, 1, limits.MAX_ROUNDS)
        case "ties":
            return validate_choice(value, "tie rule", TIE_RULES, name)
        case "max_pending":
            return validate_integer(value, name, 1, _MAX_RECORD_COUNT)
        case "max_history":
            return validate_integer(value, name, 0, _MAX_RECORD_COUNT)
        case "reward_window":
            return _parse_reward_window(value)
        case "min_probability":
            return validate_number(value, name, 0, 1)
        case "auto_scale":
            return validate_choice(value, name, ("true", "false")) == "true"
    raise KeyError(name)


def _parse_reward_window(value: Any) -> float:
    if value in (math.inf, "inf"):
        return math.inf
    seconds = validate_number(
        value.total_seconds() if isinstance(value, timedelta) else value, "reward_window"
    )
    if seconds <= 0:
        raise InputError(f"reward_window must be above 0 seconds; got {seconds:g}.", "reward_window")
    return seconds


def parse_arm(value: object) -> Arm:
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, str) or (isinstance(value, int) and abs(value) <= _MAX_INTEGER_ARM):
        return value
    raise InputError(f"An arm's name must be text or an integer below 2⁵³; got {value!r:.40}.", "arms")


def parse_arms(value: object, min_count: int = 2) -> tuple[Arm, ...]:
    arms = tuple(map(parse_arm, validate_list(value, "arms")))
    distinct_count = min(len(set(arms)), len(set(map(str, arms))))  # a log cannot tell 1 from "1"
    if not min_count <= distinct_count == len(arms) <= limits.MAX_ARMS:
        raise InputError(
            f"arms must hold 2 to {limits.MAX_ARMS:,} arms, each with a name of its own; "
            f"got {len(arms):,}, of which {distinct_count:,} distinct.",
            "arms",
        )
    return arms


def validate_min_probability(min_probability: float, arms: Sequence[Arm]) -> None:
    if min_probability > 1 / len(arms):
        raise InputError(
            f"min_probability must be at most 1/{len(arms)} with {len(arms)} arms; got {min_probability:g}.",
            "min_probability",
        )
