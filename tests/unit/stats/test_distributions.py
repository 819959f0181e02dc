import numpy as np
import pytest
from scipy import stats

from bandits.stats import distributions
from bandits.stats.split import compute_split_p_value, is_split_broken
from bandits.stats.stopping import StoppingRule, compute_horizon_z


@pytest.mark.parametrize("degrees", [1, 2.5, 9, 47.3, 200, 1e3, 1e6])
def test_tails_and_quantiles_match_scipy(degrees):
    integer_degrees = int(min(degrees, 999))
    for t in (0.01, 0.7, 1.7, 1.8, 3, 9):
        p_value = distributions.compute_two_sided_p_value(t, degrees)
        assert p_value == pytest.approx(2 * stats.t.sf(t, degrees), rel=1e-7)
        tail = distributions.compute_chi_squared_tail(t * t, integer_degrees)
        assert tail == pytest.approx(stats.chi2.sf(t * t, integer_degrees))
    for alpha in (0.4, 0.05, 1e-6):
        expected = pytest.approx(stats.t.isf(alpha / 2, degrees), rel=1e-6)
        assert distributions.compute_critical_value(alpha, degrees) == expected
        assert distributions.compute_t_critical_values(alpha, np.array([float(degrees)]))[0] == expected


@pytest.mark.parametrize("successes", [0, 3, 40])
def test_wilson_bounds_match_scipy(successes):
    expected = stats.binomtest(successes, 40).proportion_ci(method="wilson")
    bounds = distributions.compute_wilson_bounds(successes / 40, 40, stats.norm.isf(0.025))
    assert np.array(bounds) == pytest.approx(np.array(expected))


def test_horizon_z_matches_reference_values():
    z = compute_horizon_z(np.array([0.1, 0.25, 0.5, 1, 1.5, 4]), 0.05)
    assert z == pytest.approx([3.8853, 3.7780, 3.4399, 2.4324, 2.9790, 3.9814], abs=1e-4)


def test_alpha_is_divided_among_comparisons():
    z = StoppingRule(0.1, planned=True).share_alpha(4).compute_z(np.array([50.0]), np.array([1e3]))
    assert z == pytest.approx([stats.norm.isf(0.0125)])


def test_split_p_value_matches_scipy():
    counts = np.array([10_000.0, 9_500.0])
    assert compute_split_p_value(counts, np.array([0.5, 0.5])) == pytest.approx(
        stats.chisquare(counts).pvalue
    )


def test_split_check_holds_under_daily_looks_and_finds_a_broken_split():
    rng, even = np.random.default_rng(0), np.array([0.5, 0.5])

    def measure_alarm_rate(shares):
        tests = rng.multinomial(2000, shares, (300, 60)).cumsum(1).astype(float)
        return np.mean([any(is_split_broken(counts, even, 0.05) for counts in test) for test in tests])

    assert measure_alarm_rate([0.5, 0.5]) <= 0.05
    assert measure_alarm_rate([0.51, 0.49]) > 0.95
