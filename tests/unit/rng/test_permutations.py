from math import sqrt

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bandits import rng
from bandits.rng.permutations import find_positions, permute_positions


def build_permutations(size, run_count):
    keys = np.repeat(rng.derive_keys(size, rng.Stream.RESAMPLE, range(run_count)), size)
    positions = np.tile(np.arange(size, dtype=np.uint64), run_count)
    return permute_positions(keys, positions, np.full_like(positions, size)).reshape(run_count, size)


@settings(max_examples=40, deadline=None, derandomize=True, database=None)
@given(st.integers(20, 3000))
def test_a_permutation_holds_every_element_once(size):
    assert (np.sort(build_permutations(size, 2)) == np.arange(size)).all()


@settings(max_examples=40, deadline=None, derandomize=True, database=None)
@given(st.integers(20, 10**15))
def test_find_positions_inverts_the_permutation(size):
    keys = rng.derive_keys(size, rng.Stream.RESAMPLE, range(20))
    positions = np.arange(size - 20, size, dtype=np.uint64)
    sizes = np.full_like(positions, size)
    assert np.array_equal(find_positions(keys, permute_positions(keys, positions, sizes), sizes), positions)


@pytest.mark.parametrize("size", [20, 26, 400])
def test_clicks_in_a_prefix_are_hypergeometric(size):
    run_count, click_count, prefix_length = 3000, size // 4, size // 3
    counts = (build_permutations(size, run_count)[:, :prefix_length] < click_count).sum(axis=1)
    rate = click_count / size
    variance = prefix_length * rate * (1 - rate) * (size - prefix_length) / (size - 1)
    assert counts.mean() == pytest.approx(prefix_length * rate, abs=4 * sqrt(variance / run_count))
    assert counts.var() == pytest.approx(variance, rel=4 * sqrt(2 / run_count))
