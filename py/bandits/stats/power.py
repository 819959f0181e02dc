"""The normal approximations to power and sample size."""

from bandits.stats.distributions import compute_normal_cdf, compute_normal_quantile

DEFAULT_POWER = 0.8


def compute_power(lift: float, standard_error: float, z: float) -> float:
    """The probability that an interval of `z` standard errors excludes 0 on the side of `lift`."""
    if standard_error == 0:
        return float(lift != 0)
    return compute_normal_cdf(abs(lift) / standard_error - z)


def compute_sample_size(variance: float, lift: float, z: float, power: float = DEFAULT_POWER) -> float:
    """The number of units that reaches `power`, if one unit estimates the lift with this `variance`.

    >>> round(compute_sample_size(2 * 0.03 * 0.97, 0.003, z=1.96))
    50757
    """
    return variance * ((z + compute_normal_quantile(power)) / lift) ** 2


def compute_variance_factor(correlation: float) -> float:
    """The share of a metric's variance that a covariate with this `correlation` leaves."""
    return 1 - correlation**2
