"""Bit-sliced Bernoulli and integer draws, 64 to a word. Bit i of word w is draw number 64 w + i."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bandits.core.arrays import Indices, Words
from bandits.rng.mixer import make_word, mix_words, remix_words

ALL_BITS = make_word(-1)
_PRECISION_BITS = 32  # a probability is rounded to a multiple of 2⁻³²
_BLOCK_WORD_COUNT = 16_384  # fits the processor's cache
# After these digit positions, the words that still hold an undecided draw are compacted. Compaction has a
# fixed cost, so small arrays do it less often.
_COMPACTION_POSITIONS = (9, 13, 17, 22)
_SMALL_ARRAY_COMPACTION_POSITIONS = (15, 20)
_MAX_SMALL_ARRAY_SIZE = 1000


def unpack_bits(packed: Words) -> NDArray[np.uint8]:
    """Return the bits of the words along the last axis, least significant first."""
    return np.unpackbits(np.ascontiguousarray(packed).view(np.uint8), axis=-1, bitorder="little")


def _compute_binary_digits(probability: ArrayLike) -> NDArray[np.uint8]:
    """Return binary digits on a new first axis, from the units digit to the last that is 1 anywhere."""
    scaled = np.rint(np.asarray(probability, dtype=np.float64) * 2.0**_PRECISION_BITS).astype(np.uint64)
    used_bits = int(np.bitwise_or.reduce(scaled, axis=None)) | 1 << _PRECISION_BITS
    trailing_zero_count = (used_bits & -used_bits).bit_length() - 1
    digits = unpack_bits(scaled[..., None])[..., trailing_zero_count : _PRECISION_BITS + 1]
    return np.moveaxis(digits[..., ::-1], -1, 0)


def encode_word_probabilities(probability: ArrayLike) -> Words:
    """Return a digit table, shape (digits, columns), whose columns each give 64 draws one `probability`."""
    return _compute_binary_digits(np.ravel(probability)).astype(np.uint64) * ALL_BITS


def encode_bit_probabilities(probability: ArrayLike) -> Words:
    """Return a digit table, shape (digits, columns), with 64 consecutive probabilities in each column."""
    digits = np.ascontiguousarray(_compute_binary_digits(probability))
    return np.packbits(digits, axis=-1, bitorder="little").view(np.uint64)


def draw_bernoulli_bits(addresses: Words, digit_table: Words, column: ArrayLike = 0) -> Words:
    """Draw 64 bits for each address, with the probabilities in its `column` of `digit_table`.

    A bit is 1 if its own random binary fraction is below its probability, so raising the probability only
    turns 0s into 1s. Digits are compared from the most significant, and the first few decide most bits.
    """
    if np.ndim(column) == 0:
        digits = digit_table[:, np.asarray(column)]
        digit_count = 1 + digits.nonzero()[0].max(initial=0)  # trailing 0s cannot set a bit
        return _draw_flat_bits(addresses.ravel(), digits[:digit_count], None).reshape(addresses.shape)
    columns = np.broadcast_to(np.asarray(column, dtype=np.intp), addresses.shape).ravel()
    return _draw_flat_bits(addresses.ravel(), digit_table, columns).reshape(addresses.shape)


def _draw_flat_bits(addresses: Words, digit_table: Words, columns: Indices | None) -> Words:
    bits = np.empty_like(addresses)
    bits[:] = digit_table[0] if columns is None else digit_table[0][columns]
    if len(digit_table) > 1:
        _compare_digits(addresses.copy(), bits, ~bits, digit_table, columns, 1)
    return bits


def _compare_digits(
    state: Words,
    bits: Words,
    undecided: Words,
    digit_table: Words,
    columns: Indices | None,
    first_position: int,
) -> None:
    """Compare the digits from `first_position` on. Updates `state`, `bits` and `undecided` in place."""
    is_small = state.size <= _MAX_SMALL_ARRAY_SIZE
    stops = _SMALL_ARRAY_COMPACTION_POSITIONS if is_small else _COMPACTION_POSITIONS
    final_position = len(digit_table) - 1
    last_position = min([final_position, *(stop for stop in stops if stop >= first_position)])
    buffer = np.empty(min(_BLOCK_WORD_COUNT, state.size), dtype=np.uint64)
    for start in range(0, state.size, _BLOCK_WORD_COUNT):
        block = slice(start, start + _BLOCK_WORD_COUNT)
        # A set bit of zero_digits means that the draw's own digit at this position is 0.
        zero_digits, block_bits, block_undecided = state[block], bits[block], undecided[block]
        scratch = buffer[: zero_digits.size]
        for position in range(first_position, last_position + 1):
            if position == 1:
                mix_words(zero_digits, scratch)
            else:
                remix_words(zero_digits, scratch)
            if columns is not None:
                digit = digit_table[position][columns[block]]
                block_bits |= block_undecided & zero_digits & digit
                block_undecided &= zero_digits ^ digit
            elif digit_table[position]:
                block_bits |= np.bitwise_and(zero_digits, block_undecided, scratch)
                block_undecided ^= scratch
            else:
                block_undecided &= zero_digits
    if last_position == final_position:
        return
    remaining = undecided.astype(np.bool_).nonzero()[0]
    if remaining.size:
        remaining_bits = bits[remaining]
        remaining_columns = None if columns is None else columns[remaining]
        _compare_digits(
            state[remaining],
            remaining_bits,
            undecided[remaining],
            digit_table,
            remaining_columns,
            last_position + 1,
        )
        bits[remaining] = remaining_bits


def draw_integer_bits(addresses: Words, upper_bound: int, mask: Words) -> Words:
    """Draw an integer uniformly from `range(upper_bound)` at each set bit of `mask`, and 0 elsewhere.

    Returns one plane of words for each binary digit, most significant first: (digits, *addresses.shape).
    """
    digits = np.zeros(((upper_bound - 1).bit_length(), addresses.size), dtype=np.uint64)
    _sample_with_rejection(mix_words(addresses.flatten()), upper_bound - 1, mask.flatten(), digits)
    return digits.reshape(-1, *addresses.shape)


def _sample_with_rejection(state: Words, max_value: int, pending: Words, digits: Words) -> None:
    """Fill `digits` at the `pending` bits, and redraw each value that exceeds `max_value`."""
    may_exceed, scratch, rejected = np.empty((3, state.size), dtype=np.uint64)
    # Once fewer than a fifth of the words have a pending bit, they are compacted.
    while 5 * np.count_nonzero(pending.astype(np.bool_)) > pending.size:
        may_exceed[:] = pending
        rejected[:] = 0
        for position, digit in enumerate(digits):
            ones = np.bitwise_and(state, pending, scratch)
            digit |= ones
            if max_value >> (len(digits) - 1 - position) & 1:
                may_exceed &= ones
            else:
                rejected |= np.bitwise_and(may_exceed, ones, scratch)
            remix_words(state, scratch)
        digits &= np.invert(rejected, scratch)
        pending, rejected = rejected, pending
    remaining = pending.astype(np.bool_).nonzero()[0]
    if remaining.size:
        redrawn = np.zeros((len(digits), remaining.size), dtype=np.uint64)
        _sample_with_rejection(state[remaining], max_value, pending[remaining], redrawn)
        for digit, redrawn_digit in zip(digits, redrawn, strict=True):
            digit[remaining] |= redrawn_digit
