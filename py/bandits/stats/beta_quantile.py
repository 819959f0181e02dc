"""Upper quantiles of the Beta distribution, for whole arrays in a fixed number of NumPy calls.

The work is done on the log odds, whose density is smooth and log-concave for every alpha and beta.
"""

from functools import cache
from math import log, pi
from statistics import NormalDist

import numpy as np

from bandits.core.arrays import Floats

_NODE_COUNT = 16
_HALLEY_STEP_COUNT = 2
_LOG_DENSITY_DROP = 16  # the tail integral stops where the log density has fallen by about this much
_STIRLING_SHIFT = 6


def compute_beta_upper_quantiles(alpha: Floats, beta: Floats, tail_probability: float) -> Floats:
    """The x with P(X > x) = `tail_probability`, which must be in (0, 0.5]. alpha and beta are at least 1.

    Examples:
        >>> compute_beta_upper_quantiles(np.array([1.0, 2.0]), np.array([1.0, 1.0]), 0.19).round(4)
        array([0.81, 0.9 ])
    """
    total = alpha + beta
    log_gammas = _compute_log_gamma(np.stack([alpha, beta, total]))
    log_target = log(tail_probability) + log_gammas[0] + log_gammas[1] - log_gammas[2]
    log_odds = _approximate_log_odds(alpha, beta, tail_probability)
    for _ in range(_HALLEY_STEP_COUNT):
        odds = np.exp(log_odds)
        complement = 1 / (1 + odds)
        x = odds * complement
        # The log density, without its normalising constant, and its negated first and second derivatives.
        log_density = -beta * log_odds - total * np.log1p(1 / odds)
        slope = beta * x - alpha * complement
        curvature = total * x * complement
        mills_ratio = _integrate_tail(beta, total, complement, slope, curvature)
        error = log_density + np.log(mills_ratio) - log_target
        halley_correction = np.clip(0.5 * error * (mills_ratio * slope - 1), -0.5, 0.5)
        log_odds = log_odds + error * mills_ratio / (1 - halley_correction)
    return np.asarray(1 / (1 + np.exp(-log_odds)))


def _approximate_log_odds(alpha: Floats, beta: Floats, tail_probability: float) -> Floats:
    """Abramowitz and Stegun, 26.5.22."""
    z = -NormalDist().inv_cdf(tail_probability)
    alpha_term, beta_term = 1 / (2 * alpha - 1), 1 / (2 * beta - 1)
    harmonic_mean = 2 / (alpha_term + beta_term)
    kurtosis_term = (z * z - 3) / 6
    skew_term = (beta_term - alpha_term) * (kurtosis_term + 5 / 6 - 2 / (3 * harmonic_mean))
    offset = z * np.sqrt(harmonic_mean + kurtosis_term) / harmonic_mean + skew_term
    return np.asarray(np.log(alpha / beta) + 2 * offset)


def _integrate_tail(
    beta: Floats, total: Floats, complement: Floats, slope: Floats, curvature: Floats
) -> Floats:
    """The upper tail's probability divided by the density at its start."""
    drop = _LOG_DENSITY_DROP
    # The first term covers a near-normal tail, and the second an exponential one.
    width = 2 * drop / (slope + np.sqrt(slope * slope + 2 * drop * curvature)) + drop / beta
    nodes, weights = _get_quadrature_rule(width.ndim)
    offsets = nodes * width
    log_x_ratio: Floats = -np.log1p(complement * np.expm1(-offsets))
    relative_density: Floats = np.exp(total * log_x_ratio - beta * offsets)
    return np.asarray(np.add.reduce(weights * relative_density, 0) * width)


@cache
def _get_quadrature_rule(trailing_axis_count: int) -> tuple[Floats, Floats]:
    """Gauss–Legendre on [0, 1] after the substitution u = v², which concentrates the nodes near 0."""
    # Newton's method on the Legendre polynomial: numpy.polynomial would add to the browser's download.
    roots = np.cos(pi * (np.arange(_NODE_COUNT) + 0.75) / (_NODE_COUNT + 0.5))
    for _ in range(6):
        previous, current = np.ones_like(roots), roots
        for degree in range(2, _NODE_COUNT + 1):
            previous, current = (
                current,
                ((2 * degree - 1) * roots * current - (degree - 1) * previous) / degree,
            )
        derivative = _NODE_COUNT * (roots * current - previous) / (roots * roots - 1)
        roots = roots - current / derivative
    v, v_weights = (roots + 1) / 2, 1 / ((1 - roots * roots) * derivative**2)
    shape = (_NODE_COUNT,) + (1,) * trailing_axis_count
    return (v * v).reshape(shape), (2 * v * v_weights).reshape(shape)


def _compute_log_gamma(x: Floats) -> Floats:
    """Stirling's series at x + 6, then the recurrence back to x."""
    shifted = x + _STIRLING_SHIFT
    inverse_square = 1 / (shifted * shifted)
    series = (1 / 12 - inverse_square * (1 / 360 - inverse_square / 1260)) / shifted
    product = x
    for step in range(1, _STIRLING_SHIFT):
        product = product * (x + step)
    return np.asarray(
        (shifted - 0.5) * np.log(shifted) - shifted + log(2 * pi) / 2 + series - np.log(product)
    )
