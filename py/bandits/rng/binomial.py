"""Binomial counts by inversion: one uniform draw each, so the cost does not depend on the trial count."""

from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike

from bandits.core.arrays import Floats

_MIN_VARIANCE = 4.0  # below it, the expansion's error has no useful bound


def compute_binomial_quantile(u: Floats, trials: ArrayLike, probability: ArrayLike) -> Floats:
    """Return the least k with P(Binomial(trials, probability) ≤ k) ≥ u, for 0 < u < 1. All broadcast.

    A Cornish–Fisher expansion determines nearly every count. Where its value is within its error bound of
    an integer, the probability mass function is summed instead.

    >>> compute_binomial_quantile(np.array([0.025, 0.5, 0.975]), 100, 0.5).tolist()
    [40.0, 50.0, 60.0]
    """
    z = np.fromiter(map(NormalDist().inv_cdf, u.ravel().tolist()), np.float64, u.size).reshape(u.shape)
    n, p = np.asarray(trials, np.float64), np.asarray(probability, np.float64)
    trial_variance, z_squared = p * (1 - p), z * z
    variance = np.maximum(n * trial_variance, _MIN_VARIANCE)
    deviation = np.sqrt(variance)
    expansion = n * p + deviation * z + (2 + 2 * p + (1 - 2 * p) * z_squared) / 6
    expansion += z * (14 * trial_variance - 2 - (1 + 2 * trial_variance) * z_squared) / (72 * deviation)
    error_bound = (4 + z_squared * (2 + z_squared)) / (80 * variance) + 1e-14 * n
    counts: Floats = np.floor(expansion + error_bound)
    is_ambiguous = (counts > expansion - error_bound) | (variance == _MIN_VARIANCE)
    is_ambiguous |= (counts < 0) | (counts > n)
    if is_ambiguous.any():
        u, n, p = np.broadcast_arrays(u, n, p)
        counts[is_ambiguous] = _compute_quantile_by_summation(
            u[is_ambiguous], n[is_ambiguous], p[is_ambiguous]
        )
    return counts


def _compute_quantile_by_summation(u: Floats, n: Floats, p: Floats) -> Floats:
    # Count the rarer outcome, whose odds are finite.
    is_flipped = p > 0.5
    u, p = np.where(is_flipped, 1 - u, u), np.minimum(p, 1 - p)
    half_width = 9 * np.sqrt(n * p * (1 - p))
    first_count = np.floor(np.maximum(n * p - half_width, 0))
    last_count = np.minimum(n * p + half_width + 12, n)
    # Rows are grouped by width, rounded up to a power of two, so that one wide row slows no other.
    width_exponents = np.frexp(last_count - first_count)[1]
    counts = np.empty_like(u)
    for exponent in set(width_exponents.tolist()):
        rows = width_exponents == exponent
        k = first_count[rows, None] + np.arange(2**exponent)
        odds = p[rows] / (1 - p[rows])
        mass_ratios = np.maximum(n[rows, None] - k, 0) / (k + 1) * odds[:, None]
        # The cumulative mass after first_count, in units of the mass at first_count.
        cumulative = mass_ratios.cumprod(1).cumsum(1)
        threshold = u[rows] * (1 + cumulative[:, -1]) - 1
        counts[rows] = first_count[rows] + (threshold > 0) + (cumulative < threshold[:, None]).sum(1)
    return np.where(is_flipped, n - counts, counts)


def compute_multinomial_quantile(u: Floats, trials: float, probabilities: Floats) -> Floats:
    """Split `trials` by the `probabilities` on the last axis. `u` has one entry fewer on that axis."""
    remaining_mass = probabilities[..., ::-1].cumsum(-1)[..., ::-1]
    remaining_trials = np.full(probabilities.shape[:-1], float(trials))
    counts = np.empty_like(probabilities)
    for index in range(u.shape[-1]):
        conditional = probabilities[..., index] / remaining_mass[..., index]
        counts[..., index] = compute_binomial_quantile(u[..., index], remaining_trials, conditional)
        remaining_trials -= counts[..., index]
    counts[..., -1] = remaining_trials
    return counts
