"""The rounds in which a policy pulls a random arm, and that arm. Round t uses draw number t − 1."""

from collections.abc import Callable

import numpy as np

from bandits.core.arrays import Floats, Indices, Words
from bandits.rng.mixer import Stream, compute_address, derive_keys
from bandits.rng.packed import (
    draw_bernoulli_bits,
    draw_integer_bits,
    encode_bit_probabilities,
    encode_word_probabilities,
    unpack_bits,
)

type Schedule = float | Callable[[Floats], Floats]
"""The probability of exploring: a constant, or a function of the round."""

_BLOCK_WORD_COUNT = 65_536  # fits the processor's cache


class ExplorationSampler:
    """Draws the explorations of some runs. Word w covers rounds 64 w + 1 to 64 w + 64."""

    def __init__(self, seed: int, runs: range, arms: int, schedule: Schedule) -> None:
        self._round_keys = derive_keys(seed, Stream.EXPLORE, runs)[:, None]
        self._arm_keys = derive_keys(seed, Stream.EXPLORE_ARM, runs)[:, None]
        self._arm_count = arms
        self._schedule = schedule

    def _draw_packed(self, first_word: int, word_count: int) -> tuple[Words, Words]:
        """Return the mask of exploring rounds, and the binary digits of the arm in each."""
        word_indices = np.arange(first_word, first_word + word_count, dtype=np.int64)
        addresses = compute_address(self._round_keys, word_indices)
        if callable(self._schedule):
            rounds = np.arange(64 * first_word + 1, 64 * (first_word + word_count) + 1, dtype=np.float64)
            digit_table = encode_bit_probabilities(self._schedule(rounds))
            mask = draw_bernoulli_bits(addresses, digit_table, np.arange(word_count))
        else:
            mask = draw_bernoulli_bits(addresses, encode_word_probabilities(self._schedule))
        return mask, draw_integer_bits(compute_address(self._arm_keys, word_indices), self._arm_count, mask)

    def draw_by_round(self, first_word: int, word_count: int) -> Indices:
        """Return the arm that each run explores, or −1. Shape (64 × word_count, runs)."""
        mask, digits = self._draw_packed(first_word, word_count)
        arms = np.zeros((len(mask), 64 * word_count), dtype=np.int16)
        for digit in digits:
            arms += arms  # shift left by one bit
            arms += unpack_bits(digit)
        arms -= unpack_bits(~mask)  # outside the mask, every digit is 0
        return arms.T.astype(np.intp, order="C")

    def draw_by_arm(self, first_word: int, word_count: int) -> Words:
        """Return each arm's mask of exploring rounds. Shape (runs, arms, word_count)."""
        masks = np.empty((len(self._round_keys), self._arm_count, word_count), dtype=np.uint64)
        block_size = max(1, _BLOCK_WORD_COUNT // len(masks))
        for start in range(0, word_count, block_size):
            block = masks[..., start : start + block_size]
            block[:, 0], digits = self._draw_packed(first_word + start, block.shape[-1])
            # Digit d moves the rounds in which it is set from the mask of arm a to that of arm a + 2^d.
            for position, digit in enumerate(digits[::-1]):
                upper = block[:, 2**position : 2 ** (position + 1)]
                lower = block[:, : upper.shape[1]]
                lower ^= np.bitwise_and(lower, digit[:, None], upper)
        return masks
