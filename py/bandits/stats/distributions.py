"""The normal, Student's t and chi-squared distributions, and Wilson's bounds for a proportion."""

from math import erfc, exp, inf, lgamma, log, log1p, pi, sqrt
from statistics import NormalDist

import numpy as np

from bandits.core.arrays import Floats

_MAX_STUDENT_DEGREES = 1e7  # with more degrees of freedom, t is treated as normal
_MIN_SERIES_DEGREES = 200  # from here on, the series for a t quantile has eight correct digits


def compute_normal_cdf(z: float) -> float:
    return erfc(-z / sqrt(2)) / 2


def compute_normal_quantile(probability: float) -> float:
    return NormalDist().inv_cdf(probability)


def compute_two_sided_p_value(t: float, degrees_of_freedom: float = inf) -> float:
    """P(|T| > |t|) for Student's t, which is an incomplete beta function."""
    if degrees_of_freedom > _MAX_STUDENT_DEGREES or not 0 < t * t < inf:
        return 2 * compute_normal_cdf(-abs(t))
    x = degrees_of_freedom / (degrees_of_freedom + t * t)
    a = degrees_of_freedom / 2
    factor = abs(t) * _compute_t_density(t, degrees_of_freedom)
    if x < (a + 1) / (a + 2.5):
        return factor * _evaluate_beta_fraction(a, 0.5, x) / a
    return 1 - 2 * factor * _evaluate_beta_fraction(0.5, a, t * t / (degrees_of_freedom + t * t))


def _compute_t_density(t: float, degrees_of_freedom: float) -> float:
    exponent = (degrees_of_freedom + 1) / 2
    log_gamma_ratio = lgamma(exponent) - lgamma(degrees_of_freedom / 2)
    return exp(log_gamma_ratio - exponent * log1p(t * t / degrees_of_freedom)) / sqrt(pi * degrees_of_freedom)


def _evaluate_beta_fraction(a: float, b: float, x: float) -> float:
    """The continued fraction of Abramowitz and Stegun, 26.5.8, evaluated from its last term."""
    remainder = 1.0
    for m in range(100, 0, -1):
        remainder = 1 + m * (b - m) * x / ((a + 2 * m - 1) * (a + 2 * m)) / remainder
        remainder = 1 - (a + m - 1) * (a + b + m - 1) * x / ((a + 2 * m - 2) * (a + 2 * m - 1)) / remainder
    return 1 / remainder


def compute_critical_value(alpha: float, degrees_of_freedom: float = inf) -> float:
    """The t whose two-sided p-value is `alpha`, by Newton's method from the normal quantile.

    >>> round(compute_critical_value(0.05), 3), round(compute_critical_value(0.05, 9), 3)
    (1.96, 2.262)
    """
    t, step = -compute_normal_quantile(alpha / 2), inf
    while degrees_of_freedom <= _MAX_STUDENT_DEGREES and step > 1e-7 * t:
        excess = compute_two_sided_p_value(t, degrees_of_freedom) - alpha
        step = excess / (2 * _compute_t_density(t, degrees_of_freedom))
        t += step
    return t


def compute_t_critical_values(alpha: float, degrees_of_freedom: Floats) -> Floats:
    """`compute_critical_value` for an array. Large degrees of freedom use Abramowitz and Stegun, 26.7.5."""
    z, inverse = compute_critical_value(alpha), 1 / degrees_of_freedom
    first = (z**3 + z) / 4
    second = (5 * z**5 + 16 * z**3 + 3 * z) / 96
    third = (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384
    values: Floats = z + inverse * (first + inverse * (second + inverse * third))
    is_small = degrees_of_freedom < _MIN_SERIES_DEGREES
    distinct, indices = np.unique(degrees_of_freedom[is_small], return_inverse=True)
    values[is_small] = np.array([compute_critical_value(alpha, degrees) for degrees in distinct.tolist()])[
        indices
    ]
    return values


def compute_chi_squared_tail(statistic: float, degrees_of_freedom: int) -> float:
    """By the finite series of Abramowitz and Stegun, 26.4.4 and 26.4.5."""
    half = max(statistic / 2, 1e-300)
    is_odd = degrees_of_freedom % 2 == 1
    first_power = 0.5 if is_odd else 0.0
    powers = (first_power + index for index in range(degrees_of_freedom // 2))
    series = sum(exp(power * log(half) - half - lgamma(power + 1)) for power in powers)
    return series + erfc(sqrt(half)) if is_odd else series


def standardise_chi_squared(statistic: Floats | float, degrees_of_freedom: Floats | float) -> Floats:
    """The normal score of a chi-squared statistic, by Wilson and Hilferty's cube root."""
    variance = 2 / (9 * degrees_of_freedom)
    return np.asarray((np.cbrt(statistic / degrees_of_freedom) - (1 - variance)) / variance**0.5)


def compute_wilson_bounds(
    rate: Floats | float, count: Floats | float, z: Floats | float
) -> tuple[Floats, Floats]:
    """The low and high ends of the score interval, which has a width even at a `rate` of 0 or 1."""
    margin = z * np.sqrt(count * rate * (1 - rate) + z * z / 4)
    centre, total = count * rate + z * z / 2, count + z * z
    return np.maximum((centre - margin) / total, 0), np.minimum((centre + margin) / total, 1)
