import numpy as np
import pytest
from scipy import stats

from bandits.stats.beta_quantile import compute_beta_upper_quantiles

SHAPES = [1, 1.3, 2, 3, 7, 30, 1e3, 1e5]


@pytest.mark.parametrize("tail_probability", [0.5, 0.2, 1e-2, 1e-4, 1e-6])
def test_quantiles_match_scipy_to_a_thousandth_of_a_standard_deviation(tail_probability):
    alpha, beta = np.meshgrid(SHAPES, SHAPES)
    errors = compute_beta_upper_quantiles(alpha, beta, tail_probability) - stats.beta.isf(
        tail_probability, alpha, beta
    )
    assert np.max(np.abs(errors) / stats.beta.std(alpha, beta)) < 1e-3


@pytest.mark.parametrize("tail_probability", [0.5, 1e-9])
def test_the_largest_counts_stay_near_their_means(tail_probability):
    alpha, beta = np.meshgrid([1, 1e9, 2e9], [1, 1e9, 2e9])
    deviations = compute_beta_upper_quantiles(alpha, beta, tail_probability) - alpha / (alpha + beta)
    assert np.max(np.abs(deviations) / stats.beta.std(alpha, beta)) < 21
