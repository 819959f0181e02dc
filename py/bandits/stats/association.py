"""Whether two variables are associated within strata."""

from dataclasses import dataclass
from math import sqrt

import numpy as np

from bandits.core.arrays import Floats, Indices


@dataclass(frozen=True)
class Association:
    correlation: float
    z: float


def remove_stratum_means(values: Floats, strata: Indices, counts: Floats) -> Floats:
    """`counts` is the number of equal events in each row."""
    means = np.bincount(strata, counts * values) / np.maximum(np.bincount(strata, counts), 1)
    residuals: Floats = values - means[strata]
    residuals[np.abs(residuals) <= 1e-9 * np.abs(values)] = 0  # rounding error is no variation
    return residuals


def measure_association(x: Floats, y: Floats, counts: Floats) -> Association:
    """Takes residuals from `remove_stratum_means`. z uses the larger of the classical and robust errors."""
    products = x * y
    scale = sqrt((counts @ (x * x)) * (counts @ (y * y)))
    if not scale:
        return Association(0.0, 0.0)
    total = float(counts @ products)
    standard_error = max(scale / sqrt(counts.sum()), sqrt(counts @ (products * products)))
    return Association(total / scale, total / standard_error)
