"""A policy's random draws. They are generated in blocks of rounds, which amortises NumPy's call overhead."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from bandits import rng
from bandits.core.arrays import Bools, Counts, Floats, Indices, Words
from bandits.rng import Stream
from bandits.rng.exploration import ExplorationSampler, Schedule
from bandits.rng.gamma import BetaBlock, draw_beta

_DRAWS_PER_BLOCK = 12_000
_MAX_BLOCK_ROUNDS = 256
_ROUNDS_PER_WORD = 64
_MIN_CELLS_FOR_TIE_DETECTION = 1000  # runs × arms; with fewer, its extra calls cost more than they save

type _Sampler = Callable[[Words, Counts], Floats]


class RoundBlockCache:
    """Looks up round t in aligned blocks of rounds. It creates each block on first use, and keeps one."""

    def __init__(self, create_block: Callable[[Counts], np.ndarray], block_size: int) -> None:
        self._create_block, self._block_size = create_block, block_size
        self._first_round = -block_size
        self._block: np.ndarray = np.empty(0)

    def __call__(self, t: int | Counts) -> np.ndarray:
        """For an array of consecutive rounds, the result has a leading axis for them."""
        if isinstance(t, np.ndarray):
            return self._get_rounds(t.item(0), t.item(-1))
        offset = t - self._first_round
        if not 0 <= offset < self._block_size:
            offset = (t - 1) % self._block_size
            self._first_round = start = t - offset
            self._block = self._create_block(np.arange(start, start + self._block_size, dtype=np.int64))
        return self._block[offset]  # type: ignore[no-any-return]

    def _get_rounds(self, first_round: int, last_round: int) -> np.ndarray:
        parts = []
        while first_round <= last_round:
            self(first_round)  # loads its block
            parts.append(self._block[first_round - self._first_round : last_round + 1 - self._first_round])
            first_round += len(parts[-1])
        return np.concatenate(parts)


class TieBreaker:
    """Selects the highest score. All tie-breaking goes through this class.

    NumPy orders complex numbers by their real part and then their imaginary part. So with the scores
    as real parts and random priorities as imaginary parts, one `argmax` also breaks the ties.
    """

    def __init__(self, seed: int, runs: range, arm_count: int, ties: str) -> None:
        self._keys = rng.derive_keys(seed, Stream.TIE, runs, (arm_count + 1) // 2)  # 32 bits per arm
        self._arm_count = arm_count
        self.is_random = ties == "random"

    def draw_priorities(self, rounds: Counts | Floats, runs: Indices | slice = slice(None)) -> np.ndarray:
        """Shape (…, runs, arms), for `rounds` that broadcast against (runs, 1)."""
        half_words = rng.draw_words(self._keys[runs], rounds).view(np.uint32)[..., : self._arm_count]
        priorities = np.empty(half_words.shape, dtype=np.complex128)
        priorities.imag = half_words if self.is_random else 0
        return priorities

    @staticmethod
    def select_best(scores: Floats | Bools, priorities: np.ndarray) -> Indices:
        priorities.real = scores
        return priorities.argmax(-1)  # type: ignore[no-any-return]

    def select_best_sparsely(self, scores: Floats, t: int) -> Indices:
        """`select_best` in round `t`, with priorities drawn only for the runs whose top score is tied."""
        choice: Indices = scores.argmax(1)
        if not self.is_random:
            return choice
        # Reversing the flat array reverses every row, and is faster than reversing each.
        last_from_end = scores.ravel()[::-1].copy().reshape(scores.shape).argmax(1)[::-1]
        tied_runs = (choice + last_from_end != self._arm_count - 1).nonzero()[0]
        if tied_runs.size:
            priorities = self.draw_priorities(np.array(t, dtype=np.int64), tied_runs)
            choice[tied_runs] = self.select_best(scores[tied_runs], priorities)
        return choice


class RandomDraws:
    """Random draws for round `t`. They depend only on the seed, the run, the round and the arm.

    When several rounds are chosen at once, `t` has shape (rounds, 1, 1), and draws have that axis too.
    """

    def __init__(self, seed: int, runs: range, arms: int, ties: str) -> None:
        self.t: Any = 0
        self.runs, self.arms = len(runs), arms
        self._seed, self._run_numbers = seed, runs
        self._block_rounds = min(_MAX_BLOCK_ROUNDS, max(1, _DRAWS_PER_BLOCK // (len(runs) * arms)))
        # The lambda must not capture `self`: Pyodide seldom collects reference cycles.
        self.tie_breaker = tie_breaker = TieBreaker(seed, runs, arms, ties)
        self._priorities = RoundBlockCache(
            lambda rounds: tie_breaker.draw_priorities(rounds[:, None, None]), self._block_rounds
        )
        self._detects_ties = len(runs) * arms >= _MIN_CELLS_FOR_TIE_DETECTION
        self._per_arm_draws: dict[tuple[_Sampler, int], RoundBlockCache] = {}
        self._exploration_arms: RoundBlockCache | None = None
        self._beta_block: BetaBlock | None = None
        self._beta_block_start = self._beta_block_end = 0

    def best(self, scores: Floats | Bools) -> Indices:
        """Each run's arm with the highest score, with ties broken by the experiment's tie rule."""
        # Boolean scores nearly always tie, and an array `t` means several rounds at once.
        if self._detects_ties and isinstance(self.t, int) and scores.dtype == np.float64:
            return self.tie_breaker.select_best_sparsely(np.asarray(scores, np.float64), self.t)
        return TieBreaker.select_best(scores, self._priorities(self.t))

    def compute_tie_probabilities(self, scores: Floats | Bools) -> Floats:
        """Each arm's probability of being the one that `best` returns."""
        is_candidate = scores == scores.max(-1, keepdims=True)
        if not self.tie_breaker.is_random:
            is_candidate &= is_candidate.cumsum(-1) == 1
        return np.asarray(is_candidate / is_candidate.sum(-1, keepdims=True))

    def sample(self, chances: Floats) -> Indices:
        """An arm for each run, with probability in proportion to `chances`, shape (runs, arms)."""
        cumulative = np.add.accumulate(chances, 1)
        choice: Indices = (cumulative >= cumulative[:, -1:] * self._choice_uniforms(self.t)).argmax(1)
        return choice

    def uniform(self, draw: int = 0) -> Floats:
        """Uniform on (0, 1), shape (runs, arms). For further draws in a round, increment `draw`."""
        return self._draw_per_arm(rng.draw_uniform, 2 * draw)

    def normal(self, draw: int = 0) -> Floats:
        """Standard normal, shape (runs, arms). For further draws in a round, increment `draw`."""
        return self._draw_per_arm(rng.draw_normal, 2 * draw + 1)

    def beta(self, a: Floats, b: Floats) -> Floats:
        """Exact Beta(a, b) draws, shape (runs, arms), for a and b of at least 1."""
        if isinstance(self.t, np.ndarray):
            return draw_beta(rng.compute_address(self._posterior_keys, self.t), a, b)
        if self.t >= self._beta_block_end or self._beta_block is None:
            # Early blocks are short, because a and b change quickly then.
            self._beta_block_start = self.t
            self._beta_block_end = self.t + min(self._block_rounds, 8 + self.t // 4)
            rounds = np.arange(self._beta_block_start, self._beta_block_end, dtype=np.int64)[:, None, None]
            self._beta_block = BetaBlock(rng.compute_address(self._posterior_keys, rounds), a, b)
        return self._beta_block.draw_row(self.t - self._beta_block_start, a, b)

    def draw_exploration_arms(self, schedule: Schedule) -> Indices:
        """Each run's random arm this round, or −1 if it does not explore. Only the first schedule is used."""
        if self._exploration_arms is None:
            sampler = self.create_explorations(schedule)
            word_count = min(16, max(1, 2048 // self.runs))
            self._exploration_arms = RoundBlockCache(
                lambda rounds: sampler.draw_by_round(int(rounds[0]) // _ROUNDS_PER_WORD, word_count),
                _ROUNDS_PER_WORD * word_count,
            )
        return self._exploration_arms(self.t)

    def create_explorations(self, schedule: Schedule) -> ExplorationSampler:
        return ExplorationSampler(self._seed, self._run_numbers, self.arms, schedule)

    def _derive_keys(self, stream: Stream, column_count: int) -> Words:
        return rng.derive_keys(self._seed, stream, self._run_numbers, column_count)

    def _draw_per_arm(self, sampler: _Sampler, substream: int) -> Floats:
        if (sampler, substream) not in self._per_arm_draws:
            keys = rng.draw_words(self._derive_keys(Stream.POLICY, self.arms), substream)
            self._per_arm_draws[sampler, substream] = RoundBlockCache(
                lambda rounds: sampler(keys, rounds[:, None, None]), self._block_rounds
            )
        return self._per_arm_draws[sampler, substream](self.t)

    @cached_property
    def _choice_uniforms(self) -> RoundBlockCache:
        keys = self._derive_keys(Stream.CHOICE, 1)
        return RoundBlockCache(
            lambda rounds: rng.draw_uniform(keys, rounds[:, None, None]), self._block_rounds
        )

    @cached_property
    def _posterior_keys(self) -> Words:
        return self._derive_keys(Stream.POSTERIOR, self.arms)
