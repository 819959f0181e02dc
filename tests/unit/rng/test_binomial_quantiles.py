import numpy as np
import pytest
from scipy import stats

from bandits.rng.binomial import compute_binomial_quantile, compute_multinomial_quantile


@pytest.mark.parametrize(("digits", "cases"), [(2.5, 30_000), (5, 3_000), (9, 100)])
def test_binomial_counts_equal_scipys_even_near_a_step(digits, cases):
    rng = np.random.default_rng(0)
    n, p = np.floor(10 ** rng.uniform(0, digits, cases)), 10 ** rng.uniform(-3, 0, cases)
    p = np.where(rng.random(cases) < 0.3, 1 - p, p)
    u = stats.norm.cdf(rng.uniform(-5, 5, cases))
    k = stats.binom.ppf(u, n, p)
    assert np.array_equal(compute_binomial_quantile(u, n, p), k)
    for fraction in (0.001, 0.999):
        near_step = stats.binom.cdf(k, n, p) - fraction * stats.binom.pmf(k, n, p)
        assert np.array_equal(compute_binomial_quantile(near_step, n, p), k)


def test_binomial_counts_of_certain_outcomes_and_extreme_draws():
    u = np.array([[2.0**-53], [0.5], [1 - 2.0**-53]])
    assert (
        compute_binomial_quantile(u, [0, 7, 7, 1e9, 1e9], [0.3, 0, 1, 0, 1]).tolist()
        == [[0, 0, 7, 0, 1e9]] * 3
    )
    counts = compute_binomial_quantile(u, np.arange(200), 0.3)
    assert (counts >= 0).all() and (counts <= np.arange(200)).all() and (np.diff(counts, axis=0) >= 0).all()


def test_visitors_are_allocated_as_a_multinomial():
    probabilities = np.array([0.05, 0.6, 0.1, 0.25])
    counts = compute_multinomial_quantile(
        np.random.default_rng(0).random((20_000, 3)), 200, np.tile(probabilities, (20_000, 1))
    )
    assert (counts.sum(1) == 200).all()
    assert counts.mean(0) == pytest.approx(200 * probabilities, abs=0.2)
    assert np.cov(counts.T) == pytest.approx(stats.multinomial(200, probabilities).cov(), rel=0.05, abs=0.5)
