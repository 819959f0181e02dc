from functools import cache

import numpy as np
import pytest
from scipy import optimize

from bandits.stats.gittins import MIN_DISCOUNT, compute_gittins_indices


def compute_index(alpha, beta, discount):
    return compute_gittins_indices(np.array([alpha], float), np.array([beta], float), discount)[0]


def solve_by_definition(alpha, beta, discount, depth=100):
    """The retirement reward at which pulling once more is worth as much as retiring."""

    def compute_advantage(retirement_reward):
        retirement_value = retirement_reward / (1 - discount)

        @cache
        def compute_pull_value(successes, failures):
            mean = (alpha + successes) / (alpha + beta + successes + failures)
            if successes + failures == depth:
                return mean / (1 - discount)
            after_success = max(retirement_value, compute_pull_value(successes + 1, failures))
            after_failure = max(retirement_value, compute_pull_value(successes, failures + 1))
            return mean + discount * (mean * after_success + (1 - mean) * after_failure)

        return compute_pull_value(0, 0) - retirement_value

    return optimize.brentq(compute_advantage, 0, 1, xtol=1e-8)


@pytest.mark.parametrize(
    ("alpha", "beta", "discount", "expected"),
    [
        (1, 1, 0.9, 0.7029),
        (1, 2, 0.9, 0.5001),
        (2, 1, 0.9, 0.8001),
        (5, 5, 0.9, 0.5676),
        (1, 1, 0.99, 0.8699),
    ],
)
def test_reference_indices(alpha, beta, discount, expected):
    assert compute_index(alpha, beta, discount) == pytest.approx(expected, abs=6e-5)


@pytest.mark.parametrize(("alpha", "beta"), [(7, 9), (1.5, 2.5), (13, 250), (900, 33)])
def test_interpolated_indices_match_the_definition(alpha, beta):
    expected = solve_by_definition(alpha, beta, 0.9)
    bonus = expected - alpha / (alpha + beta)
    assert compute_index(alpha, beta, 0.9) == pytest.approx(expected, abs=min(1e-3, 0.1 * bonus))


@pytest.mark.parametrize("discount", [MIN_DISCOUNT, 0.9, 0.99])
def test_the_index_is_above_the_mean_and_monotonic(discount):
    counts = np.unique(np.rint(np.geomspace(1, 1e9, 200)))
    alpha, beta = np.meshgrid(counts, counts, indexing="ij")
    indices = compute_gittins_indices(alpha, beta, discount)
    assert np.all((alpha / (alpha + beta) <= indices) & (indices <= 1))
    assert np.diff(indices, axis=0).min() > 0 > np.diff(indices, axis=1).max()
