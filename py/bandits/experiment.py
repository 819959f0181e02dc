"""An experiment: the one schema behind figure blocks, links, TOML files and JSON results."""

import tomllib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from math import log10
from typing import Any

import numpy as np

from bandits.core import limits, validation
from bandits.core.arrays import Counts
from bandits.core.errors import InputError
from bandits.environments.arms import Arms
from bandits.environments.custom.interface import Environment
from bandits.environments.custom.loading import OwnEnvironment
from bandits.environments.delays import Delay
from bandits.policies import Policy, is_built_in, parse_policy
from bandits.policies.custom import own_rule

VERSION = 1
KEYS = ("version", "arms", "policies", "rounds", "runs", "seed", "ties", "delay", "at")
TIE_RULES = ("random", "first")
MAX_FULLY_RECORDED_ROUNDS = 2_000
_MAX_RECORDED_VALUES = 4_000_000  # checkpoints × runs


def _parse_trusted_policy(value: object) -> Policy:
    """The engine does not validate what a policy returns, so any other class is wrapped as an own rule."""
    value_class = value if isinstance(value, type) else type(value)
    if issubclass(value_class, Policy) and not (is_built_in(value_class) or value_class.is_guarded):
        return own_rule(value if isinstance(value, Policy) else value_class)
    return parse_policy(value)


def parse_policies(policies: object) -> tuple[tuple[Policy, ...], tuple[str, ...]]:
    """The policies in a list or in a table by label, and each one's spec as it was typed."""
    values: list[object]
    if isinstance(policies, Mapping):
        values = [_parse_trusted_policy(value).replace(label=label) for label, value in policies.items()]
    elif isinstance(policies, str | Policy):
        values = [policies]
    else:
        values = validation.validate_list(policies, "policies")
    if not 1 <= len(values) <= limits.MAX_POLICIES:
        raise InputError(f"Give from 1 to {limits.MAX_POLICIES} policies; got {len(values)}.", "policies")
    parsed = tuple(map(_parse_trusted_policy, values))
    specs = tuple(
        value.strip() if isinstance(value, str) else policy.spec
        for value, policy in zip(values, parsed, strict=True)
    )
    names = _get_names(parsed, specs)
    for policy in parsed:
        if policy.custom_label and names.count(policy.custom_label) > 1:
            raise InputError(f"The label {policy.custom_label!r} names more than one policy.", "policies")
    return parsed, specs


def _get_names(policies: Sequence[Policy], specs: Sequence[str]) -> tuple[str, ...]:
    return tuple(policy.custom_label or spec for policy, spec in zip(policies, specs, strict=True))


def compute_log_spaced_rounds(last: int, per_decade: int) -> list[int]:
    """Rounds from 1 to `last` that are evenly spaced on a log axis."""
    # Rounding to three digits gives readable numbers that are the same on every platform.
    exponents = (step / per_decade for step in range(int(log10(last) * per_decade) + 1))
    rounds = (round(float(f"{10**exponent:.3g}")) for exponent in exponents)
    return sorted({last, *(min(last, t) for t in rounds)})


@dataclass(frozen=True, init=False)
class Experiment:
    """Which rules play which arms, for how long and how often.

    Args:
        arms: Each arm's chance of a reward, `Arms` for other kinds, or your own `Environment`.
        policies: Names such as "ucb1:c=0.5", or `Policy` objects. A dictionary gives each one a label.
        rounds: Pulls in each run.
        runs: Independent repetitions. Within a run, every policy gets the same random draws.
        seed: Determines all random draws.
        ties: "random", or "first" to take the first of equally good arms, as some papers do.
        delay: When rewards arrive, such as "fixed:100". See `Delay`.
        at: The rounds to report. By default, the last.

    Raises:
        InputError: If a value is invalid or exceeds a limit.

    Examples:
        >>> Experiment([0.6, 0.5], ["greedy", "ucb1:c=0.5,label=Cautious"], rounds=500).names
        ('greedy', 'Cautious')
    """

    arms: Arms
    policies: tuple[Policy, ...]
    names: tuple[str, ...]
    """Each policy's label, or else its spec as it was typed."""
    specs: tuple[str, ...] = field(repr=False)
    rounds: int
    runs: int
    seed: int
    ties: str
    delay: Delay
    at: tuple[int, ...]
    explicit_checkpoints: tuple[int, ...] | None = field(default=None, repr=False)

    def __init__(
        self,
        arms: Arms | Sequence[float] | Mapping[str, Any] | str | Environment | OwnEnvironment,
        policies: Sequence[Policy | str] | Mapping[str, Policy | str],
        rounds: int = 1000,
        runs: int = 100,
        seed: int = 0,
        ties: str = "random",
        delay: Delay | str = "instant",
        at: Sequence[int] | str = (),
    ) -> None:
        parsed_policies, specs = parse_policies(policies)
        rounds = validation.validate_integer(rounds, "rounds", 1, limits.MAX_ROUNDS)
        vars(self).update(
            arms=Arms.parse(arms),
            policies=parsed_policies,
            names=_get_names(parsed_policies, specs),
            specs=specs,
            rounds=rounds,
            runs=validation.validate_integer(runs, "runs", 1, limits.MAX_RUNS),
            seed=validation.validate_integer(seed, "seed", 0, limits.MAX_SEED),
            ties=validation.validate_choice(ties, "tie rule", TIE_RULES, "ties"),
            delay=Delay.parse(delay),
            at=_parse_reported_rounds(at, rounds),
        )
        self._validate_combination()

    def _validate_combination(self) -> None:
        arms = self.arms
        self.delay.validate_for_arms(arms.count, arms.binary)
        for policy in self.policies:
            policy.validate_arm_count(arms.count)
            _validate_reward_range(policy, arms)
        _validate_product(
            "rounds × runs × arms", self.rounds * self.runs * arms.count, limits.MAX_WORK, "rounds"
        )
        _validate_product("runs × arms", self.runs * arms.count, limits.MAX_CELLS, "runs")
        _validate_product("runs × reported rounds", self.runs * len(self.at), limits.MAX_CELLS, "at")

    @cached_property
    def checkpoints(self) -> Counts:
        """The recorded rounds: all of a short experiment, else some hundreds and those in `at`."""
        if self.explicit_checkpoints is not None:
            return np.array(sorted({1, *self.explicit_checkpoints, *self.at, self.rounds}), dtype=np.int64)
        capacity = _MAX_RECORDED_VALUES // self.runs
        if self.rounds <= min(MAX_FULLY_RECORDED_ROUNDS, capacity):
            return np.arange(1, self.rounds + 1, dtype=np.int64)
        linear_count, per_decade = (200, 40) if capacity >= 600 else (10, 2)
        linear_rounds = [self.rounds * step // linear_count for step in range(1, linear_count + 1)]
        rounds = {*linear_rounds, *compute_log_spaced_rounds(self.rounds, per_decade), *self.at} - {0}
        return np.array(sorted(rounds), dtype=np.int64)

    def replace(self, **changes: Any) -> Experiment:
        """A copy with other settings."""
        settings: dict[str, Any] = {key: getattr(self, key) for key in KEYS if key != "version"}
        # A policy that was typed in a non-canonical form keeps that text as its name.
        settings["policies"] = [
            policy if spec == policy.spec else spec
            for spec, policy in zip(self.specs, self.policies, strict=True)
        ]
        return Experiment(**(settings | changes))

    def _copy_unvalidated(self, **changes: Any) -> Experiment:
        copy = object.__new__(Experiment)
        vars(copy).update(vars(self), **changes)
        vars(copy).pop("checkpoints", None)  # the cached value
        return copy

    def split_by_policy(self) -> list[Experiment]:
        # One experiment per policy, independent of its typed name and of the others: a cache key.
        return [
            self._copy_unvalidated(policies=(policy,), names=(policy.spec,), specs=(policy.spec,))
            for policy in self.policies
        ]

    def with_checkpoints(self, rounds: Iterable[int] = ()) -> Experiment:
        # A copy that records only the first round, `rounds`, `at` and the last, to save memory and time.
        return self._copy_unvalidated(explicit_checkpoints=tuple(sorted(set(rounds))))

    def to_dict(self) -> dict[str, Any]:
        """Plain data that `from_dict` reads back."""
        return {
            "version": VERSION,
            "arms": self.arms.to_data(),
            "policies": list(self.specs),
            "rounds": self.rounds,
            "runs": self.runs,
            "seed": self.seed,
            "ties": self.ties,
            "delay": str(self.delay),
        } | ({"at": list(self.at)} if self.at else {})

    @staticmethod
    def extract_settings(data: object) -> dict[str, Any]:
        # For data that may still lack some settings. It validates only the version and the keys.
        if isinstance(data, Mapping) and data.get("version", VERSION) not in (VERSION, str(VERSION)):
            version = f"{data['version']!r:.20}"
            raise InputError(
                f"This experiment has format version {version}; this release reads {VERSION}.", "version"
            )
        settings = dict(validation.validate_mapping(data, "experiment", KEYS))
        settings.pop("version", None)
        return settings

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Experiment:
        """The experiment in plain data with the keys of a TOML file."""
        settings = cls.extract_settings(data)
        for key in ("arms", "policies"):
            if key not in settings:
                raise InputError(f"The experiment has no {key}.", key)
        return cls(**settings)

    def to_toml(self) -> str:
        """The text of a file for `bandits run`."""
        import tomli_w

        return tomli_w.dumps(self.to_dict())

    @classmethod
    def from_toml(cls, text: str) -> Experiment:
        """The experiment in the text of a TOML file."""
        try:
            return cls.from_dict(tomllib.loads(text))
        except tomllib.TOMLDecodeError as error:
            raise InputError(f"This is not valid TOML: {error}.") from None


def _parse_reported_rounds(at: object, last_round: int) -> tuple[int, ...]:
    values = validation.validate_number_list(at, "at", integer=True)
    if len(values) > limits.MAX_REPORTED_ROUNDS:
        raise InputError(
            f"at can name at most {limits.MAX_REPORTED_ROUNDS:,} rounds; got {len(values):,}.", "at"
        )
    rounds = {
        validation.validate_integer(value, "A round to report", 1, last_round, "at") for value in values
    }
    return tuple(sorted(rounds))


def _validate_reward_range(policy: Policy, arms: Arms) -> None:
    try:
        policy.validate_rewards(*arms.reward_range)
    except InputError as error:
        if not arms.environment:
            raise
        hint = "If the environment's rewards do lie between 0 and 1, set `reward_range = (0, 1)` in it."
        raise InputError(f"{error} {hint}", error.field) from None


def _validate_product(description: str, product: int, limit: int, key: str) -> None:
    if product > limit:
        raise InputError(f"{description} must be at most {limit:,}; got {product:,}.", key)
