import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from bandits import rng
from bandits.policies.randomness import RandomDraws
from bandits.rng import Stream
from bandits.rng.exploration import ExplorationSampler
from bandits.rng.gamma import BetaBlock
from bandits.rng.mixer import mix_words
from bandits.rng.packed import (
    draw_bernoulli_bits,
    encode_bit_probabilities,
    encode_word_probabilities,
    unpack_bits,
)

KEY = rng.derive_keys(1, Stream.REWARD, range(1))
INDICES = np.arange(200_000)
MIN_P_VALUE = 1e-4
ADDRESSES = rng.compute_address(KEY, np.arange(10_000))


def test_the_mixer_is_splitmix64():
    # The first outputs of the reference generator from the state 0.
    first = mix_words(rng.compute_address(np.zeros(1, dtype=np.uint64), [1, 2]))
    assert first.tolist() == [0xE220A8397B1DCDAF, 0x6E789E6AA1B965F4]


def test_seeds_streams_runs_and_arms_all_have_their_own_keys():
    keys = [rng.derive_keys(seed, stream, range(20), 20) for seed in range(5) for stream in Stream]
    assert np.unique(keys).size == np.size(keys)


def test_uniform_and_normal_draws_have_their_distributions():
    assert stats.kstest(rng.draw_uniform(KEY, INDICES), "uniform").pvalue > MIN_P_VALUE
    assert stats.kstest(rng.draw_normal(KEY, INDICES), "norm").pvalue > MIN_P_VALUE


def draw_reference_beta(key, index, a, b):
    addresses, a, b = np.broadcast_arrays(rng.compute_address(key, index), a, b)
    return BetaBlock(addresses.copy()[None], a, b).draw_row(0, a, b)


@pytest.mark.parametrize(("a", "b"), [(1, 1), (1, 2), (2, 5), (1, 300), (40.5, 3), (9000, 7000)])
def test_beta_draws_are_exact(a, b):
    assert stats.kstest(draw_reference_beta(KEY, INDICES, a, b), stats.beta(a, b).cdf).pvalue > MIN_P_VALUE


def test_a_policy_gets_the_beta_draws_at_its_addresses():
    policy_draws, shapes = RandomDraws(3, range(2, 9), 4, "random"), 1.0 + np.arange(28).reshape(7, 4) % 3
    for policy_draws.t in range(1, 600):
        expected = draw_reference_beta(
            rng.derive_keys(3, Stream.POSTERIOR, range(2, 9), 4), policy_draws.t, shapes, shapes[::-1]
        )
        assert np.array_equal(policy_draws.beta(shapes, shapes[::-1]), expected)


@given(st.floats(0, 1), st.floats(0, 1))
def test_bernoulli_bits_have_their_probability_and_are_monotonic_in_it(p, q):
    low, high = (
        draw_bernoulli_bits(ADDRESSES, encode_word_probabilities(probability))
        for probability in sorted((p, q))
    )
    assert not np.any(low & ~high)
    assert stats.binomtest(int(np.bitwise_count(low).sum()), 64 * low.size, min(p, q)).pvalue > 1e-6


@pytest.mark.parametrize("probability", [0.6, 0.1, 0.75])
def test_the_bits_of_a_word_are_independent(probability):
    packed = draw_bernoulli_bits(rng.compute_address(KEY, INDICES), encode_word_probabilities(probability))
    pairs = np.corrcoef(unpack_bits(packed[:, None]).T)[np.triu_indices(64, 1)]
    assert stats.chi2.sf(INDICES.size * (pairs**2).sum(), pairs.size) > MIN_P_VALUE
    assert np.bitwise_count(packed).var() == pytest.approx(64 * probability * (1 - probability), rel=0.015)


@given(st.lists(st.floats(0, 1), min_size=1, max_size=5))
def test_a_bit_is_the_same_however_its_probability_is_encoded(probabilities):
    addresses, count = ADDRESSES[: len(probabilities)], len(probabilities)
    expected = [
        draw_bernoulli_bits(addresses[[index]], encode_word_probabilities(p))[0]
        for index, p in enumerate(probabilities)
    ]
    assert (
        draw_bernoulli_bits(addresses, encode_word_probabilities(probabilities), np.arange(count)).tolist()
        == expected
    )
    assert (
        draw_bernoulli_bits(
            addresses, encode_bit_probabilities(np.repeat(probabilities, 64)), np.arange(count)
        ).tolist()
        == expected
    )


@pytest.mark.parametrize("arms", [2, 3, 5, 50])
def test_explorations_are_uniform_and_agree_by_round_and_by_arm(arms):
    sampler = ExplorationSampler(0, range(4), arms, 0.3)
    arm = sampler.draw_by_round(5, 300)
    explores = arm >= 0
    assert stats.chisquare(np.bincount(arm[explores], minlength=arms)).pvalue > MIN_P_VALUE
    expected = explores.T[:, None] & (arm.T[:, None] == np.arange(arms)[:, None])
    assert np.array_equal(unpack_bits(sampler.draw_by_arm(5, 300)), expected)
