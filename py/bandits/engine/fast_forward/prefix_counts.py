"""Packed bits with a running count for each word, so that counting the 1s in a prefix takes constant time."""

from typing import Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from bandits.core.arrays import Counts, Floats, Indices, Words
from bandits.environments.stationary import StationaryEnvironment

_PREFIX_MASKS = (np.uint64(1) << np.arange(64, dtype=np.uint64)) - np.uint64(1)
_WORD_SHIFT = np.array(6, dtype=np.intp)
_BIT_MASK = np.array(63, dtype=np.intp)
_MAX_TOTAL_WORDS = 1_000_000
_MIN_ROW_WORDS, _MAX_ROW_WORDS = 128, 16_384
_MIN_REFILL_REWARDS = 4096
_REFILL_GROWTH_FACTOR = 32


@runtime_checkable
class PackedRewardSource(Protocol):
    def draw_packed_rewards(self, cells: Indices, first_word: Counts, count: int, /) -> Words: ...


class BitRankIndex:
    """Holds one window of each row's bit stream. Bit n of a row is at position `origin[row] + n`."""

    def __init__(self, row_count: int, row_word_count: int) -> None:
        self._words = np.empty((row_count, row_word_count), dtype=np.uint64)
        self._ones_before_word = np.empty((row_count, row_word_count), dtype=np.int32)
        self._flat_words = self._words.ravel()
        self._flat_ones_before_word = self._ones_before_word.ravel()
        self._row_word_count = row_word_count
        self.origin = np.zeros(row_count)

    def store_words(self, rows: Indices, words: Words, anchor_bits: Floats, anchor_ones: Floats) -> None:
        """Replace the windows of `rows`. The first word holds bit `anchor_bits`, after `anchor_ones` 1s."""
        first_word, offset = np.divmod(anchor_bits.astype(np.intp), 64)
        ones: NDArray[np.int32] = np.empty(words.shape, dtype=np.int32)
        ones[:, 0] = anchor_ones - np.bitwise_count(words[:, 0] & _PREFIX_MASKS[offset])
        ones[:, 1:] = np.bitwise_count(words[:, :-1])
        self._words[rows, : words.shape[1]] = words
        self._ones_before_word[rows, : words.shape[1]] = np.add.accumulate(ones, 1, np.int32, out=ones)
        self.origin[rows] = 64.0 * (rows * self._row_word_count - first_word)

    def count_ones(self, positions: Floats) -> Floats:
        """Return the number of 1s before each position, in its own row."""
        bit_indices = positions.astype(np.intp)
        word_indices = bit_indices >> _WORD_SHIFT
        bit_indices &= _BIT_MASK
        # In WebAssembly, indexing a flat array is twice as fast as `take`.
        prefixes = self._flat_words[word_indices]
        prefixes &= _PREFIX_MASKS[bit_indices]
        ones = self._flat_ones_before_word[word_indices]
        ones += np.bitwise_count(prefixes)
        return ones.astype(np.float64)


class RewardRankIndex(BitRankIndex):
    """Each cell's rewards, drawn in windows that grow with its pull count, so that idle arms cost little.

    Attributes:
        capacity: The largest number of rewards in one window.
        window_end: For each cell, the largest pull count that `count_ones` covers.
    """

    def __init__(self, environment: StationaryEnvironment, horizon: int) -> None:
        cell_count = environment.means.size
        affordable_words = max(_MAX_TOTAL_WORDS // cell_count, _MIN_ROW_WORDS)
        row_word_count = min(affordable_words, _MAX_ROW_WORDS, horizon // 64 + 3)
        super().__init__(cell_count, row_word_count)
        assert isinstance(environment.source, PackedRewardSource)
        self._source: PackedRewardSource = environment.source
        self.capacity: int = 64 * (row_word_count - 2)
        self.window_end: Floats = np.zeros(cell_count)
        self._window_start: Floats = np.zeros(cell_count)

    def refill(
        self, *, pulls: Floats, sums: Floats, greedy_pulls: Floats, reserved: Floats, max_needed: Floats
    ) -> None:
        """Ensure that each cell has more than `reserved` rewards after `pulls`, up to `max_needed`.

        The surplus is in proportion to `greedy_pulls`, the pulls that were not explorations.
        """
        surplus = self.window_end - pulls - reserved
        needs_refill = (surplus <= 0) & (max_needed > 0)
        if not np.count_nonzero(needs_refill):
            return
        target_surplus = np.maximum(_REFILL_GROWTH_FACTOR * greedy_pulls, _MIN_REFILL_REWARDS)
        window_sizes: Floats = np.minimum(reserved + target_surplus, max_needed)
        window_sizes = np.minimum(window_sizes, self.capacity)
        # Include nearly exhausted cells, because a separate call costs as much as thousands of words.
        needs_refill |= (20 * surplus < window_sizes) & (pulls - self._window_start > surplus)
        cells = needs_refill.nonzero()[0]
        word_counts = (window_sizes[cells] // 64 + 2).astype(np.intp)
        size_classes = np.frexp(word_counts)[1]
        for size_class in set(size_classes.tolist()):
            group = cells[size_classes == size_class]
            word_count = int(word_counts[size_classes == size_class].max())
            first_word = (pulls[group] // 64).astype(np.int64)
            words = self._source.draw_packed_rewards(group, first_word, word_count)
            self.store_words(group, words, pulls[group], sums[group])
            self._window_start[group] = pulls[group]
            self.window_end[group] = 64.0 * (first_word + word_count) - 1
