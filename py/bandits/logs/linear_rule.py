"""A fitted policy: a linear model of the reward for each arm."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from bandits.core.arrays import Floats, Indices
from bandits.logs.encoding import FeatureEncoder
from bandits.logs.features import Feature

_BLOCK_ROW_COUNT = 16_384


@dataclass(frozen=True)
class LinearRule:
    """Picks the arm with the highest sign × predicted reward − cost."""

    encoder: FeatureEncoder
    coefficients: Floats
    """Shape (arms, 1 + columns), with the intercept first."""
    sign: float
    costs: Floats
    products: Floats
    """Each arm's sum of x xᵀ over its events, where x is 1 and the encoded features."""
    residual_variance: float

    @property
    def net_coefficients(self) -> Floats:
        coefficients = self.sign * self.coefficients
        coefficients[:, 0] -= self.costs
        return coefficients

    def select_arms(self, features: Mapping[str, Feature]) -> Indices:
        row_count = len(features[self.encoder.names[0]].values)
        arms, coefficients = np.empty(row_count, np.intp), self.net_coefficients
        for start in range(0, row_count, _BLOCK_ROW_COUNT):
            stop = min(start + _BLOCK_ROW_COUNT, row_count)
            arms[start:stop] = (self.encoder.build_matrix(features, start, stop) @ coefficients.T).argmax(1)
        return arms
