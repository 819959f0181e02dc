"""The arms of an experiment, as validated plain data."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from inspect import signature
from typing import Any, Self

import numpy as np

from bandits import rng
from bandits.core import limits, validation
from bandits.core.arrays import Floats
from bandits.core.errors import InputError
from bandits.core.parameters import get_parameters
from bandits.environments.custom.interface import Environment
from bandits.environments.custom.loading import EnvironmentSummary, OwnEnvironment
from bandits.environments.distributions import (
    DISTRIBUTION_PARAMETERS,
    Bernoulli,
    CustomRewards,
    Distribution,
    create_distribution,
)

_FIELD = "arms"
_DEFAULT_FEATURE_COUNT = 5


def format_arm_name(index: int) -> str:
    """A, B, … Z, AA, AB, …"""
    prefix_number, letter_index = divmod(index, 26)
    prefix = format_arm_name(prefix_number - 1) if prefix_number else ""
    return prefix + chr(ord("A") + letter_index)


@dataclass(frozen=True)
class Switch:
    """From `round` on, the arms have these means. With none, they swap ranks: the best becomes the worst."""

    round: int
    means: Sequence[float] = ()


@dataclass(frozen=True, init=False)
class Arms:
    """What each arm pays. Give one of `means`, `random` and `linear`.

    Attributes:
        means: Each arm's mean reward or chance of one, the same in every run.
        random: A number of arms whose means are drawn afresh for each run: uniformly from `low` to `high`
            for Bernoulli rewards, from a normal distribution with `centre` and `spread` for Gaussian ones.
        rewards: "bernoulli" (0 or 1), "gaussian", or "revenue", which also takes `order_value` and
            `order_spread`.
        noise: The standard deviation of a Gaussian reward.
        switches: Rounds at which the means change at once.
        drift: The standard deviation of each mean's random step per round. Chances reflect at 0 and 1.
        linear: A number of arms whose means depend on each round's context. Their rewards are Gaussian.
        features: The number of context features. By default 5.
        adversary: Whether each arm pays exactly its mean, except in the rounds in which UCB1 would pull it.

    Examples:
        >>> Arms([0.7, 0.3], switches=[Switch(500)]).stationary
        False
    """

    means: Sequence[float] = ()
    random: int = 0
    switches: Sequence[Switch] = ()
    drift: float = 0.0
    linear: int = 0
    features: int = 0
    adversary: bool = False
    distribution: Distribution = field(init=False)
    # A user's environment sets both. After loading a saved experiment, only the summary is set.
    environment: OwnEnvironment | None = field(default=None, repr=False)
    environment_summary: EnvironmentSummary | None = field(default=None, repr=False)

    def __init__(
        self,
        means: Sequence[float] = (),
        random: int = 0,
        rewards: str | None = None,
        noise: float = 1.0,
        centre: float = 0.0,
        spread: float = 1.0,
        low: float = 0.0,
        high: float = 1.0,
        switches: Sequence[Switch] = (),
        drift: float = 0.0,
        *,
        linear: int = 0,
        features: int = 0,
        adversary: bool = False,
        **distribution_parameters: float,
    ) -> None:
        attributes = vars(self)  # the class is frozen
        attributes["random"] = validation.validate_integer(random, "random", 0, limits.MAX_ARMS, _FIELD)
        attributes["linear"] = validation.validate_integer(linear, "linear", 0, limits.MAX_ARMS, _FIELD)
        attributes["features"] = validation.validate_integer(
            features, "features", 0, limits.MAX_FEATURES, _FIELD
        )
        if self.linear and not self.features:
            attributes["features"] = _DEFAULT_FEATURE_COUNT
        is_adversary = validation.validate_choice(adversary, "value for adversary", ("true", "false"), _FIELD)
        attributes["adversary"] = is_adversary == "true"
        attributes["drift"] = validation.validate_number(drift, "drift", 0, field=_FIELD)
        attributes["distribution"] = create_distribution(
            self._default_rewards if rewards is None else rewards,
            {"noise": noise, "centre": centre, "spread": spread, "low": low, "high": high}
            | distribution_parameters,
            has_random_arms=bool(self.random),
        )
        attributes["means"] = self._validate_means(means)
        if self.means and self.random:
            raise InputError("Give the arms' means or a number of random arms, not both.", _FIELD)
        if self.count < 2:
            raise InputError(f"A bandit needs at least two arms; got {self.count}.", _FIELD)
        attributes["switches"] = self._validate_switches(switches)
        self._validate_combination()

    @property
    def _default_rewards(self) -> str:
        return "gaussian" if self.linear else "bernoulli"

    def _validate_combination(self) -> None:
        has_modifiers = bool(self.switches or self.drift) or self.rewards != self._default_rewards
        if self.linear and (self.means or self.random or self.adversary or has_modifiers):
            raise InputError("Linear arms take only features and noise. Their rewards are Gaussian.", _FIELD)
        if self.features and not self.linear:
            raise InputError("features applies only to linear arms, as in linear = 5, features = 5.", _FIELD)
        if (product := self.linear * self.features**2) > limits.MAX_CELLS:
            raise InputError(
                f"arms × features² must be at most {limits.MAX_CELLS:,}; got {product:,}.", _FIELD
            )
        if self.adversary and has_modifiers:
            raise InputError("An adversary takes only means from 0 to 1, without switches or drift.", _FIELD)

    def __getattr__(self, name: str) -> Any:
        """Expose the distribution's parameters, such as `noise`. Those of other kinds have defaults."""
        if name not in DISTRIBUTION_PARAMETERS:
            raise AttributeError(name)
        return getattr(self.distribution, name, DISTRIBUTION_PARAMETERS[name].default)

    def _validate_means(self, value: object) -> tuple[float, ...]:
        means = validation.validate_number_list(value, "The arms' means", _FIELD)
        if len(means) > limits.MAX_ARMS:
            raise InputError(f"There can be at most {limits.MAX_ARMS:,} arms; got {len(means):,}.", _FIELD)
        minimum, maximum = self.distribution.level_range
        label = self.distribution.level_label
        return tuple(
            validation.validate_number(
                mean, f"Arm {format_arm_name(arm)}'s {label}", minimum, maximum, _FIELD
            )
            for arm, mean in enumerate(means)
        )

    def _validate_switches(self, value: object) -> tuple[Switch, ...]:
        switches: dict[int, Switch] = {}
        for item in validation.validate_list(value, "switches", _FIELD):
            data = vars(item) if isinstance(item, Switch) else item
            table = validation.validate_mapping(data, "switch", ("round", "means"), _FIELD)
            t = validation.validate_integer(
                table.get("round"), "A switch's round", 2, limits.MAX_ROUNDS, _FIELD
            )
            means = self._validate_means(table.get("means", ()))
            if len(means) not in (0, self.count):
                raise InputError(
                    f"The switch at round {t:,} needs {self.count} means; got {len(means)}.", _FIELD
                )
            if t in switches:
                raise InputError(f"There are two switches at round {t:,}.", _FIELD)
            switches[t] = Switch(t, means)
        return tuple(switches[t] for t in sorted(switches))

    @classmethod
    def parse(cls, value: object) -> Arms:
        """Arms from a list of means, text such as "0.6,0.5", a table, or a user's environment."""
        if isinstance(value, Arms):
            return value
        if isinstance(value, Environment) or (isinstance(value, type) and issubclass(value, Environment)):
            value = OwnEnvironment(value)
        if isinstance(value, OwnEnvironment):
            return cls._from_environment(value.summary, value)
        if not isinstance(value, Mapping):
            return cls(validation.validate_number_list(value, "arms"))
        if "environment" in value:
            table = validation.validate_mapping(value, "arms", ["environment"], _FIELD)
            return cls._from_environment(EnvironmentSummary.parse(table["environment"]), None)
        known_keys = dict.fromkeys([*_get_constructor_defaults(), *DISTRIBUTION_PARAMETERS])
        return cls(**validation.validate_mapping(value, "arms", known_keys, _FIELD))

    @classmethod
    def _from_environment(cls, summary: EnvironmentSummary, environment: OwnEnvironment | None) -> Self:
        arms = object.__new__(cls)
        vars(arms).update(
            distribution=Bernoulli() if summary.is_binary else CustomRewards(),
            features=summary.feature_count,
            environment=environment,
            environment_summary=summary,
        )
        return arms

    def to_table(self) -> dict[str, Any]:
        """The attributes that differ from their defaults."""
        if self.environment_summary:
            return {"environment": self.environment_summary.to_data()}
        defaults = _get_constructor_defaults() | {"rewards": self._default_rewards}
        defaults |= {entry.name: entry.default for entry in get_parameters(self.distribution)}
        table = {name: value for name in defaults if (value := getattr(self, name)) != defaults[name]}
        if self.means:
            table["means"] = list(self.means)
        if self.switches:
            table["switches"] = [
                {"round": switch.round} | ({"means": list(switch.means)} if switch.means else {})
                for switch in self.switches
            ]
        return table

    def to_data(self) -> list[float] | dict[str, Any]:
        """The shortest form that `parse` reads back. A user's environment is described without its code."""
        table = self.to_table()
        return list(self.means) if table.keys() == {"means"} else table

    @property
    def count(self) -> int:
        if self.environment_summary:
            return self.environment_summary.arm_count
        return self.random or self.linear or len(self.means)

    @property
    def names(self) -> list[str]:
        return [format_arm_name(arm) for arm in range(self.count)]

    @property
    def rewards(self) -> str:
        return self.distribution.name

    @property
    def reward_range(self) -> tuple[float, float]:
        """The lowest and highest possible reward."""
        if self.environment:
            return self.environment.reward_range
        if self.environment_summary:  # it cannot run, so it rules out no policy
            return Bernoulli.reward_range
        return self.distribution.reward_range

    @property
    def binary(self) -> bool:
        return self.distribution.binary and not self.adversary

    @property
    def stationary(self) -> bool:
        """Whether the means are constant."""
        return not (self.switches or self.drift or self.linear or self.adversary or self.environment_summary)

    still = stationary

    def draw_initial_levels(self, seed: int, runs: range) -> Floats:
        """Shape (runs, arms). Zeros where the means are computed in each round."""
        if self.random:
            return self.distribution.draw_random_levels(
                rng.derive_keys(seed, rng.Stream.MEANS, runs, self.count)
            )
        return np.tile(np.array(self.means or [0] * self.count, dtype=np.float64), (len(runs), 1))

    def draw_initial_means(self, seed: int, runs: range) -> Floats:
        return self.distribution.compute_means(self.draw_initial_levels(seed, runs))


def _get_constructor_defaults() -> dict[str, Any]:
    parameters = signature(Arms).parameters
    return {name: entry.default for name, entry in parameters.items() if entry.default is not entry.empty}
