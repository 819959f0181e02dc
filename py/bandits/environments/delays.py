"""When a reward is reported. The reward of round s with delay d arrives at the end of round s + d."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from bandits.core import limits, parsing, validation
from bandits.core.arrays import Floats
from bandits.core.errors import InputError
from bandits.environments.arms import format_arm_name

INFINITE_DELAY = 2.0**40
"""Longer than any horizon."""
_FIELD = "delay"


@dataclass(frozen=True, kw_only=True)
class DelayKind:
    label: str
    value_label: str
    help: str
    example: float
    minimum: float = 0
    maximum: float = limits.MAX_ROUNDS
    is_integer: bool = True
    is_per_arm: bool = False

    def validate_value(self, value: object) -> float:
        description = f"The delay's {self.value_label}"
        if self.is_integer:
            return validation.validate_integer(
                value, description, int(self.minimum), int(self.maximum), _FIELD
            )
        return validation.validate_number(value, description, self.minimum, self.maximum, _FIELD)


DELAY_KINDS = {
    "instant": DelayKind(
        label="Instant",
        value_label="",
        help="Each reward arrives before the next round.",
        example=0,
        maximum=0,
    ),
    "fixed": DelayKind(
        label="Fixed delay",
        value_label="rounds late",
        help="Each reward is this many rounds late.",
        example=100,
        is_per_arm=True,
    ),
    "pareto": DelayKind(
        label="Pareto delay",
        value_label="tail α",
        help="A reward is more than x rounds late with chance x^−α. A smaller α is slower.",
        example=0.5,
        minimum=0.01,
        maximum=100,
        is_integer=False,
        is_per_arm=True,
    ),
    "loss": DelayKind(
        label="Lost feedback",
        value_label="chance of loss",
        help="A reward is never reported with this chance.",
        example=0.3,
        maximum=1,
        is_integer=False,
        is_per_arm=True,
    ),
    "reward-dependent": DelayKind(
        label="Reward-dependent delay",
        value_label="rounds late",
        help="The best arm's 1s and the other arms' 0s are this many rounds late.",
        example=1000,
    ),
    "batch": DelayKind(
        label="Batches",
        value_label="rounds per batch",
        help="Rewards arrive together every this many rounds, as with a nightly job.",
        example=100,
        minimum=1,
    ),
}


@dataclass(frozen=True)
class Delay:
    """A kind of feedback, with one value for all arms or one for each. Its text form is "pareto:0.5,1,2"."""

    kind: str = "instant"
    values: tuple[float, ...] = ()

    def __post_init__(self) -> None:
        name = validation.validate_choice(self.kind, "kind of delay", DELAY_KINDS, _FIELD)
        kind = DELAY_KINDS[name]
        values = validation.validate_list(self.values, "The delay's values", _FIELD)
        if name == "instant" and values:
            raise InputError(f"Instant feedback takes no value; got {len(values)}.", _FIELD)
        if name != "instant" and (not values or (len(values) > 1 and not kind.is_per_arm)):
            expected = "one value, or one for each arm" if kind.is_per_arm else "one value"
            raise InputError(f"The delay {name!r} needs {expected}, as in {name}:{kind.example:g}.", _FIELD)
        vars(self).update(kind=name, values=tuple(map(kind.validate_value, values)))

    @classmethod
    def parse(cls, value: object) -> Self:
        if isinstance(value, cls):
            return value
        if not isinstance(value, str):
            raise InputError(f"delay must be text such as 'fixed:100'; got {value!r:.40}.", _FIELD)
        name, _, text = value.partition(":")
        kind = DELAY_KINDS[validation.validate_choice(name, "kind of delay", DELAY_KINDS, _FIELD)]
        values = validation.validate_number_list(text, _FIELD, integer=kind.is_integer)
        try:
            return cls(name, tuple(values))
        except InputError:
            if len(values) != 2 or not parsing.is_possibly_one_number(text, integer=kind.is_integer):
                raise
        # The text is invalid as two values, so its comma is inside one number: batch:1,500 or loss:0,25.
        number_text = text.replace(",", "" if kind.is_integer else ".")
        return cls(name, (validation.validate_number(number_text, _FIELD),))

    def __str__(self) -> str:
        if not self.values:
            return self.kind
        return f"{self.kind}:{','.join(map(validation.format_exact, self.values))}"

    @property
    def description(self) -> str:
        """Like `str`, but it names the arm of each value, because "fixed:1,500" looks like one number."""
        if len(self.values) <= 1:
            return str(self)
        parts = [
            f"{format_arm_name(arm)} {validation.format_exact(delay)}"
            for arm, delay in enumerate(self.values)
        ]
        return f"{self.kind} by arm ({', '.join(parts)})"

    @property
    def is_instant(self) -> bool:
        if self.kind == "pareto":
            return False
        no_delay = 1 if self.kind == "batch" else 0
        return all(value == no_delay for value in self.values)

    def validate_for_arms(self, arm_count: int, binary: bool) -> None:
        if len(self.values) not in (0, 1, arm_count):
            raise InputError(
                f"The delay has {len(self.values)} values, but there are {arm_count} arms. "
                "Give one for each arm, or a single one without a comma.",
                _FIELD,
            )
        if self.kind == "reward-dependent" and not binary:
            raise InputError("A reward-dependent delay needs rewards of 0 or 1. A fixed delay fits.", _FIELD)

    def get_arm_values(self, arm_count: int) -> Floats:
        return np.broadcast_to(np.array(self.values or (0,), dtype=np.float64), (arm_count,))

    @property
    def is_in_order(self) -> bool:
        """Whether a round's rewards all arrive together, and so in the order of the rounds."""
        return self.kind in ("batch", "fixed") and len(set(self.values)) == 1

    def get_last_reported_round(self, t: int) -> int:
        """For an in-order delay, the last round whose rewards have arrived by the end of round t."""
        round_count = int(self.values[0])
        return t - t % round_count if self.kind == "batch" else max(0, t - round_count)

    def estimate_pending_count(self, horizon: int) -> float:
        """An approximate upper bound on one run's pending rewards that arrive by the horizon."""
        if self.kind == "pareto":
            lags, tail_index = np.geomspace(1, horizon, 100), min(self.values)
            return float(np.trapezoid(lags**-tail_index - horizon**-tail_index, lags)) + 1
        if self.kind == "loss":
            return 0
        delays = [value for value in self.values if value <= horizon]
        if self.kind == "batch":
            return max(delays, default=0)
        return max((min(delay, horizon - delay) for delay in delays), default=0)

    def compute_lags(self, uniform_draws: Floats, arm_count: int) -> Floats:
        """The delay that each uniform draw would give each arm, on a new last axis."""
        values, draws = self.get_arm_values(arm_count), uniform_draws[..., None]
        if self.kind == "pareto":
            log_lags: Floats = np.minimum(np.log(draws) / -values, np.log(INFINITE_DELAY))
            return np.ceil(np.exp(log_lags))
        if self.kind == "loss":
            return np.where(draws < values, INFINITE_DELAY, 0.0)
        return np.full((*uniform_draws.shape, arm_count), values)

    def compute_arrived_fraction(self, lags: Floats, means: Floats) -> Floats:
        """The fraction of each arm's rewards that has arrived after each lag. Shape (lags, arms)."""
        values = self.get_arm_values(len(means))
        lag: Floats = np.floor(lags)[:, None]
        match self.kind:
            case "pareto":
                return 1 - np.maximum(lag, 1) ** -values
            case "loss":
                return np.tile(1 - values, (len(lag), 1))
            case "batch":
                return np.minimum((lag + 1) / values, 1.0)
            case "reward-dependent":
                undelayed_fraction = np.where(means == means.max(), 1 - means, means)
                return np.where(lag >= values, 1.0, undelayed_fraction)
            case _:
                return np.where(lag >= values, 1.0, 0.0)
