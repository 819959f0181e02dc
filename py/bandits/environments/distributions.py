"""Reward distributions. To add one, write a class and list it in `DISTRIBUTIONS`."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import inf, log, log1p
from typing import ClassVar, override

import numpy as np
from numpy.typing import ArrayLike

from bandits import rng
from bandits.core import limits, validation
from bandits.core.arrays import Floats, Words
from bandits.core.errors import InputError
from bandits.core.parameters import get_parameters, parameter

_FIELD = "arms"


@dataclass(frozen=True)
class Distribution:
    """An arm is one number, its *level*: a probability or a mean. The fields are keys of the arms' table."""

    name: ClassVar[str]
    title: ClassVar[str]
    level_label: ClassVar[str] = "mean"
    level_range: ClassVar[tuple[float, float]] = (-limits.MAX_MAGNITUDE, limits.MAX_MAGNITUDE)
    reward_range: ClassVar[tuple[float, float]] = (-inf, inf)
    binary: ClassVar[bool] = False
    random_arm_parameters: ClassVar[tuple[str, ...]] = ()
    """The parameters that only `draw_random_levels` uses."""

    def draw_random_levels(self, keys: Words) -> Floats:
        raise NotImplementedError

    def compute_means(self, levels: Floats) -> Floats:
        return levels

    def draw_rewards(self, levels: Floats, keys: Words, index: ArrayLike) -> Floats:
        """The reward at each address. The arguments broadcast."""
        raise NotImplementedError

    def compute_kl_divergence(self, level: float, best_level: float) -> float | None:
        """The Kullback–Leibler divergence between two arms, or None if it has no closed form."""
        return None


@dataclass(frozen=True)
class Bernoulli(Distribution):
    name, title, level_label = "bernoulli", "0 or 1", "chance of a reward"
    level_range = reward_range = (0.0, 1.0)
    binary: ClassVar[bool] = True
    random_arm_parameters = ("low", "high")

    low: float = parameter(0.0, minimum=0, maximum=1, label="Lowest chance")
    high: float = parameter(1.0, minimum=0, maximum=1, label="Highest chance")

    def __post_init__(self) -> None:
        validation.validate_number(self.high, "high", self.low, 1, _FIELD)

    @override
    def draw_random_levels(self, keys: Words) -> Floats:
        return self.low + (self.high - self.low) * rng.draw_uniform(keys, 0)

    @override
    def draw_rewards(self, levels: Floats, keys: Words, index: ArrayLike) -> Floats:
        return np.asarray(rng.draw_uniform(keys, index) < levels, np.float64)

    @override
    def compute_kl_divergence(self, level: float, best_level: float) -> float | None:
        if best_level == 1:  # a single failure distinguishes the arms
            return inf
        gap = best_level - level
        success_term = level * log(level / best_level) if level else 0.0
        failure_term = (1 - level) * log1p(gap / (1 - best_level))
        return max(success_term + failure_term, 2 * gap**2)  # Pinsker's bound guards against cancellation


@dataclass(frozen=True)
class Gaussian(Distribution):
    name, title = "gaussian", "Gaussian"
    random_arm_parameters = ("centre", "spread")

    centre: float = parameter(0.0, label="Centre of the means")
    spread: float = parameter(1.0, minimum=0, label="Spread of the means")
    noise: float = parameter(1.0, minimum=0, label="Noise (standard deviation)")

    @override
    def draw_random_levels(self, keys: Words) -> Floats:
        return self.centre + self.spread * rng.draw_normal(keys, 0)

    @override
    def draw_rewards(self, levels: Floats, keys: Words, index: ArrayLike) -> Floats:
        return levels + self.noise * rng.draw_normal(keys, index)

    @override
    def compute_kl_divergence(self, level: float, best_level: float) -> float:
        return (best_level - level) ** 2 / (2 * self.noise**2) if self.noise else inf


@dataclass(frozen=True)
class Revenue(Bernoulli):
    """0, or with the arm's level as the probability, a log-normal order value."""

    name, title, level_label = "revenue", "Revenue", "chance of an order"
    reward_range = (0, inf)
    binary: ClassVar[bool] = False

    order_value: float = parameter(1.0, minimum=1e-9, label="Mean order value")
    order_spread: float = parameter(1.0, minimum=0, maximum=5, label="Spread of its logarithm")

    @override
    def compute_means(self, levels: Floats) -> Floats:
        return self.order_value * levels

    @override
    def draw_rewards(self, levels: Floats, keys: Words, index: ArrayLike) -> Floats:
        size_keys = rng.draw_words(rng.draw_words(keys, index), 1)
        log_sizes = self.order_spread * rng.draw_normal(size_keys, 0) - self.order_spread**2 / 2
        order_counts = super().draw_rewards(levels, keys, index)
        return order_counts * self.order_value * np.exp(log_sizes)

    @override
    def compute_kl_divergence(self, level: float, best_level: float) -> float | None:
        return None


@dataclass(frozen=True)
class CustomRewards(Distribution):
    """Describes the arms of a user's environment that draws its own rewards."""

    name, title = "custom", "Custom"


DISTRIBUTIONS: dict[str, type[Distribution]] = {
    distribution.name: distribution for distribution in (Bernoulli, Gaussian, Revenue)
}
DISTRIBUTION_PARAMETERS = {
    entry.name: entry for distribution in DISTRIBUTIONS.values() for entry in get_parameters(distribution)
}


def create_distribution(name: str, values: Mapping[str, float], *, has_random_arms: bool) -> Distribution:
    """`values` may include parameters that do not apply, provided that they are at their defaults."""
    selected = DISTRIBUTIONS[validation.validate_choice(name, "kind of rewards", DISTRIBUTIONS, _FIELD)]
    changed_values = {}
    for key, raw_value in validation.validate_mapping(
        values, "arms", DISTRIBUTION_PARAMETERS, _FIELD
    ).items():
        entry = DISTRIBUTION_PARAMETERS[key]
        value = validation.validate_number(raw_value, key, entry.minimum, entry.maximum, _FIELD)
        if value == entry.default:
            continue
        owner = next(
            distribution
            for distribution in (selected, *DISTRIBUTIONS.values())
            if entry in get_parameters(distribution)
        )
        needs_random_arms = key in owner.random_arm_parameters
        if owner is not selected or (needs_random_arms and not has_random_arms):
            arm_type = f"random {owner.name.title()}" if needs_random_arms else owner.name.title()
            raise InputError(f"{key} applies only to {arm_type} arms.", _FIELD)
        changed_values[key] = value
    return selected(**changed_values)
