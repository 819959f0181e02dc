"""Contextual arms: each round has a context x ~ N(0, I/d), and an arm's mean is θ·x, with θ ~ N(0, I)."""

from typing import override

import numpy as np

from bandits import rng
from bandits.core.arrays import Counts, Floats
from bandits.environments.arms import Arms
from bandits.environments.nonstationary import ObliviousEnvironment


class LinearEnvironment(ObliviousEnvironment):
    def __init__(self, arms: Arms, seed: int, runs: range) -> None:
        super().__init__(arms, seed, runs)
        self.features = arms.features
        keys = rng.derive_keys(seed, rng.Stream.MEANS, runs, arms.count)
        # θ, shape (features, runs, arms)
        self._coefficients = rng.draw_normal(keys, np.arange(self.features)[:, None, None])
        self._context_keys = rng.derive_keys(seed, rng.Stream.CONTEXT, runs, self.features)

    @override
    def compute_levels(self, t: Counts) -> Floats:
        self._contexts = rng.draw_normal(self._context_keys, t) / self.features**0.5
        levels = np.zeros((len(t), *self.means.shape))
        # Feature by feature, so that the sums round the same way however the runs are grouped.
        for feature, coefficients in enumerate(self._coefficients):
            levels += self._contexts[..., feature, None] * coefficients
        return levels

    @override
    def get_context(self, t: int) -> Floats:
        return self._contexts[t - self._first_round]  # type: ignore[no-any-return]
