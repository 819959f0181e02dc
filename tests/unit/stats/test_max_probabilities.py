"""The probability that each arm's draw is the highest, by quadrature."""

from math import erf, hypot, sqrt

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bandits.stats.best_arm import compute_beta_max_probabilities, compute_normal_max_probabilities

spreads = st.floats(-4, 2).map(lambda exponent: 10**exponent)


def test_beta_draws_match_the_reference_values():
    a, b = np.array([31.0, 39, 26]), np.array([971.0, 963, 976])
    assert compute_beta_max_probabilities(a, b) == pytest.approx([0.15477, 0.81201, 0.03322], abs=1e-5)


def test_a_batch_of_beta_draws_matches_the_closed_forms():
    a, b = np.array([[1.0, 2], [1, 3e6]]), np.array([[11.0, 10], [1, 7e6]])
    expected = np.array([[5 / 21, 16 / 21], [0.7, 0.3]])
    assert compute_beta_max_probabilities(a, b) == pytest.approx(expected, abs=1e-5)


@settings(max_examples=50, deadline=None, derandomize=True)
@given(st.floats(-4, 4), spreads, spreads)
def test_two_normal_draws_match_the_closed_form(z, first_spread, second_spread):
    means = np.array([z * hypot(first_spread, second_spread), 0])
    probabilities = compute_normal_max_probabilities(means, np.array([first_spread, second_spread]))
    assert probabilities[0] == pytest.approx((1 + erf(z / sqrt(2))) / 2, abs=1e-4)
