"""What a covariate of known correlation leaves of a simulated metric."""

import numpy as np

from bandits.core.arrays import Floats
from bandits.stats.power import compute_variance_factor
from bandits.stats.sufficient import SufficientStatistics


def simulate_residual_statistics(
    statistics: SufficientStatistics, means: Floats, variances: Floats, correlation: float, normals: Floats
) -> SufficientStatistics:
    """The statistics of y − θx, for a metric y with these true `means` and `variances` (CUPED).

    With x = ρ (y − μ) / σ + √(1 − ρ²) e for a standard normal e, the residual is
    μ + (1 − ρ²)(y − μ) − ρ √(1 − ρ²) σ e. `normals` holds each cell's standardised sum of e.
    """
    counts, factor = statistics.visitor_counts, compute_variance_factor(correlation)
    noise_variances = correlation**2 * factor * variances
    (sample_means,) = statistics.compute_means()
    noise_means = np.sqrt(noise_variances / np.maximum(counts, 1)) * normals
    centres = means + factor * (sample_means - means) + noise_means
    # The central moments of one visitor's residual, within its cell.
    second = factor**2 * counts * statistics.compute_cumulant([1.0], 2) + noise_variances
    third = factor**3 * counts**2 * statistics.compute_cumulant([1.0], 3)
    return SufficientStatistics.from_amounts(
        counts,
        statistics.nonzero_sums,
        total=counts * centres,
        squares=counts * (centres**2 + second),
        cubes=counts * (centres**3 + 3 * centres * second + third),
    )
