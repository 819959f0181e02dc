"""Counter addresses, and the hash that turns an address into 64 random bits.

The hash is SplitMix64's finaliser (Steele, Lea and Flood 2014, with Stafford's constants).
"""

from enum import IntEnum

import numpy as np
from numpy.typing import ArrayLike

from bandits.core.arrays import Words


def make_word(value: int) -> Words:
    """Return `value` as a 0-d array, which NumPy applies faster than a scalar and overflows silently."""
    return np.array(value % 2**64, dtype=np.uint64)


_INDEX_STRIDE = make_word(0x9E3779B97F4A7C15)
_PART_STRIDE = 0xD1B54A32D192ED03
_FIRST_MULTIPLIER = make_word(0xBF58476D1CE4E5B9)
_SECOND_MULTIPLIER = make_word(0x94D049BB133111EB)
_SHIFT_27, _SHIFT_30, _SHIFT_31, _SHIFT_32 = map(make_word, (27, 30, 31, 32))


class Stream(IntEnum):
    """The purpose of a draw. The values determine every seeded result, so they must never change."""

    REWARD = 1
    MEANS = 2
    DRIFT = 3
    TIE = 4
    EXPLORE = 5
    EXPLORE_ARM = 6
    DELAY = 7
    POSTERIOR = 8
    CHOICE = 9
    POLICY = 10
    NEW_ARMS = 11
    LOG = 12
    RESAMPLE = 13
    THINNING = 14
    PLANNER = 15
    WHOLE_TRAFFIC = 16
    CONTEXT = 17


def mix_words(state: Words, scratch: Words | None = None) -> Words:
    """Hash `state` in place, and return it."""
    if scratch is None:
        scratch = np.empty_like(state)
    state ^= np.right_shift(state, _SHIFT_30, scratch)
    state *= _FIRST_MULTIPLIER
    state ^= np.right_shift(state, _SHIFT_27, scratch)
    state *= _SECOND_MULTIPLIER
    state ^= np.right_shift(state, _SHIFT_31, scratch)
    return state


def remix_words(state: Words, scratch: Words | None = None) -> Words:
    """Derive the next words, in place, from the output of `mix_words`.

    The input is already uniform, so the outer shifts are omitted. Both multiplications are needed: with
    only one, bits 32 positions apart are correlated.
    """
    if scratch is None:
        scratch = np.empty_like(state)
    state *= _FIRST_MULTIPLIER
    state ^= np.right_shift(state, _SHIFT_32, scratch)
    state *= _SECOND_MULTIPLIER
    return state


def compute_address(key: Words, index: ArrayLike) -> Words:
    """Return the address of draw number `index` under each `key`. The arguments broadcast."""
    return np.add(key, np.multiply(np.asarray(index).astype(np.uint64), _INDEX_STRIDE))


def compute_part_offset(part: int) -> Words:
    """Return the offset from an address to word number `part` of a draw that needs several words."""
    return make_word(part * _PART_STRIDE)


def draw_words(key: Words, index: ArrayLike) -> Words:
    """Draw 64 random bits for each `key` and `index`."""
    return mix_words(compute_address(key, index))


def derive_keys(seed: int, stream: Stream, runs: range, arms: int | None = None) -> Words:
    """Return a key for each run, shape (runs,), or for each run and arm, shape (runs, arms).

    A run's key does not depend on which other runs are requested:

    >>> bool(derive_keys(0, Stream.REWARD, range(5))[3] == derive_keys(0, Stream.REWARD, range(3, 4))[0])
    True
    """
    seed_key = draw_words(np.zeros(1, dtype=np.uint64), seed + 1)
    stream_key = draw_words(seed_key, int(stream))
    run_keys = draw_words(stream_key, np.arange(runs.start, runs.stop, dtype=np.int64))
    if arms is None:
        return run_keys
    return draw_words(run_keys[:, None], np.arange(arms))
