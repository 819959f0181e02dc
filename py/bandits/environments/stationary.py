"""Arms with constant means. A reward's address is the number of earlier pulls of its arm."""

from collections.abc import Callable
from functools import cached_property
from typing import override

import numpy as np

from bandits import rng
from bandits.core.arrays import Bools, Counts, Floats, Indices, Words
from bandits.environments.arms import Arms
from bandits.environments.base import BatchEnvironment, ExpectedTotals, SliceHistory
from bandits.rng.packed import draw_bernoulli_bits, encode_word_probabilities, unpack_bits

type RewardSource = Callable[[Indices, Counts, int], np.ndarray]
"""Takes cells, each one's first reward index and a count, all multiples of 64. Returns (cells, count)."""

_BITS_PER_WORD = 64
# Sampling one probability per call is faster per word, and pays for the extra calls above this size.
_MIN_WORDS_PER_CALL = 4096
_MAX_SMALL_CELL_COUNT = 1024


class SimulatedRewards:
    """A `RewardSource` that draws from the arms' distribution."""

    def __init__(self, arms: Arms, seed: int, runs: range) -> None:
        self._levels, self._distribution = arms.draw_initial_levels(seed, runs).ravel(), arms.distribution
        self._keys = rng.derive_keys(seed, rng.Stream.REWARD, runs, arms.count).ravel()

    @cached_property
    def _probability_table(self) -> tuple[Words, Indices]:
        """The encoded distinct probabilities, and each cell's column among them."""
        distinct_levels, cell_columns = np.unique(self._levels, return_inverse=True)
        return encode_word_probabilities(distinct_levels), cell_columns

    def draw_packed_rewards(self, cells: Indices, first_word: Counts, word_count: int) -> Words:
        """Binary rewards packed 64 to a word, shape (cells, word_count)."""
        probabilities, cell_columns = self._probability_table
        columns = cell_columns[cells]
        first_addresses = rng.compute_address(self._keys[cells], first_word)
        words = rng.compute_address(first_addresses[:, None], np.arange(word_count))
        distinct_columns = set(columns.tolist())
        if len(distinct_columns) == 1:
            return draw_bernoulli_bits(words, probabilities, columns[0])
        if words.size < _MIN_WORDS_PER_CALL * len(distinct_columns):
            return draw_bernoulli_bits(words, probabilities, columns[:, None])
        for column in distinct_columns:
            words[columns == column] = draw_bernoulli_bits(words[columns == column], probabilities, column)
        return words

    def __call__(self, cells: Indices, first_index: Counts, count: int) -> np.ndarray:
        if self._distribution.binary:
            words = self.draw_packed_rewards(cells, first_index // _BITS_PER_WORD, count // _BITS_PER_WORD)
            return unpack_bits(words)
        keys = rng.compute_address(self._keys[cells], first_index)[:, None]
        return self._distribution.draw_rewards(self._levels[cells, None], keys, np.arange(count))


class StationaryEnvironment(BatchEnvironment):
    """Buffers two pages of rewards per cell. A page is at least as long as a slice."""

    def __init__(self, means: Floats, source: RewardSource, *, binary: bool) -> None:
        self.means, self.source, self.binary = means, source, binary
        is_small = means.size <= _MAX_SMALL_CELL_COUNT
        self.max_slice_rounds = 256 if is_small else 64
        # With many cells, bytes keep the pages in the processor's cache, which outweighs converting them.
        self._stores_bytes = binary and not is_small
        self._page_size = 128 if self._stores_bytes else self.max_slice_rounds
        self._best_means = means.max(axis=1)
        self._gaps = self._best_means[:, None] - means
        self._is_best: Bools = self._gaps.ravel() == 0
        self._pages = np.empty(
            (means.size, 2, self._page_size), np.uint8 if self._stores_bytes else np.float64
        )
        self._flat_pages = self._pages.ravel()
        self._loaded_page = np.full(means.size, -2, dtype=np.int64)  # the first of each cell's two pages
        self._cell_offsets = np.arange(means.size, dtype=np.intp) * (2 * self._page_size)
        self._cursor = self._cell_offsets.copy()
        self._ones = np.ones(len(means), dtype=np.intp)

    @override
    def prepare_slice(self, first_round: int, round_count: int, pulls: Floats) -> None:
        pull_counts = pulls.ravel().astype(np.int64)
        offsets = pull_counts - self._loaded_page * self._page_size
        # Loading has a large fixed cost, so it waits until some cell could run out.
        if offsets.max() + round_count > 2 * self._page_size:
            self._load_pages(pull_counts // self._page_size)
            offsets = pull_counts % self._page_size
        self._cursor = self._cell_offsets + offsets.astype(np.intp)

    def _load_pages(self, page: Counts) -> None:
        page_size = self._page_size
        needs_one_page = (page == self._loaded_page + 1).nonzero()[0]
        needs_both_pages = (page > self._loaded_page + 1).nonzero()[0]
        if needs_one_page.size:
            first_indices = (page[needs_one_page] + 1) * page_size
            self._pages[needs_one_page, 0] = self._pages[needs_one_page, 1]
            self._pages[needs_one_page, 1] = self.source(needs_one_page, first_indices, page_size)
        if needs_both_pages.size:
            rewards = self.source(needs_both_pages, page[needs_both_pages] * page_size, 2 * page_size)
            self._pages[needs_both_pages] = rewards.reshape(-1, 2, page_size)
        self._loaded_page = page

    @override
    def pull_arms(self, t: int, cells: Indices) -> Floats:
        position = self._cursor[cells]
        self._cursor[cells] = position + self._ones
        rewards: Floats = self._flat_pages[position]
        return rewards.astype(np.float64) if self._stores_bytes else rewards

    def pull_arms_ahead(self, cells: Indices, pulls: Floats) -> Floats:
        """`pull_arms` for a whole slice, given the pulls before each round, shape (rounds, runs, arms)."""
        flat_indices = cells + np.arange(0, pulls.size, self.means.size, dtype=np.intp)[:, None]
        origin = self._cursor - pulls[0].ravel().astype(np.intp)
        positions = origin[cells] + pulls.ravel()[flat_indices].astype(np.intp)
        return np.asarray(self._flat_pages[positions], dtype=np.float64)

    @override
    def get_best_mask(self, t: int) -> Bools:
        return self._is_best

    @override
    def get_means(self, t: int) -> Floats:
        return self.means

    @override
    def compute_totals(self, history: SliceHistory) -> ExpectedTotals:
        return self.compute_totals_from_pulls(history.checkpoints, history.pulls)

    def compute_totals_from_pulls(self, rounds: Counts, pulls: Floats) -> ExpectedTotals:
        """The totals at `rounds`, from the pulls at those rounds, shape (checkpoints, runs, arms)."""
        regret, best_pulls = np.zeros((2, *pulls.shape[:2]))
        # Arm by arm, so that the sums round the same way however the runs are grouped.
        for arm, gaps in enumerate(self._gaps.T if len(rounds) else ()):
            suboptimal_count = np.count_nonzero(gaps)
            if suboptimal_count:
                regret += pulls[..., arm] * gaps
            if not suboptimal_count:
                best_pulls += pulls[..., arm]
            elif suboptimal_count < gaps.size:
                np.add(best_pulls, pulls[..., arm], out=best_pulls, where=gaps == 0)
        reward: Floats = rounds.astype(np.float64)[:, None] * self._best_means
        reward -= regret
        return ExpectedTotals(regret, reward, best_pulls)
