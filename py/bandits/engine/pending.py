"""Queues of delayed rewards. Only rewards that arrive by the horizon are stored.

`exchange` takes the feedback of round t's pulls, and returns the feedback that arrives at the end of round
t, in the order of its pulls.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bandits import rng
from bandits.core.arrays import Counts, Floats, Indices
from bandits.engine.timing_wheel import BLOCK_SIZE, PendingRewards, TimingWheel
from bandits.environments.base import BatchEnvironment
from bandits.environments.delays import Delay

type Feedback = tuple[Indices, Floats, Floats]
"""The cells, rewards and notes of some pulls: the arguments of `Learner.observe`."""

_LATER_BLOCK = BLOCK_SIZE  # the offset of a reward that is due after the current block
_OFFSETS = [np.array(offset, dtype=np.uint8) for offset in range(BLOCK_SIZE)]


def estimate_bytes_per_reward(delay: Delay, *, binary: bool, note_size: int) -> int:
    note_bytes = 8 * note_size
    if delay.is_in_order:
        reward_bytes = 1 if binary else 8
        return 2 + reward_bytes + note_bytes
    return 2 * (25 + note_bytes)  # the timing wheel copies its entries when it moves them


class Lookahead(NamedTuple):
    """The coming rounds in which no choice depends on the reward of another."""

    round_count: int
    has_arrivals: bool  # whether earlier rewards arrive between those rounds


class OrderedFeedbackQueue:
    """For batches and one fixed delay: a ring buffer with a row for each round."""

    def __init__(self, delay: Delay, horizon: int, environment: BatchEnvironment) -> None:
        self._get_last_reported_round = delay.get_last_reported_round
        self._last_stored_round = delay.get_last_reported_round(horizon)
        self._row_count = int(delay.estimate_pending_count(horizon)) + environment.max_slice_rounds
        self._delay_rounds = int(delay.values[0])
        self._is_batch = delay.kind == "batch"
        shape = (self._row_count, len(environment.means))
        self._cells = np.empty(shape, np.min_scalar_type(environment.means.size))
        self._rewards: NDArray[np.bool_ | np.float64] = np.empty(
            shape, np.bool_ if environment.binary else np.float64
        )
        self._notes: Floats = np.empty((*shape, 0))  # the first note determines the last axis

    def exchange(self, t: int, cells: Indices, rewards: Floats, notes: Floats) -> Feedback:
        if t <= self._last_stored_round:
            self._store_rows(t % self._row_count, cells, rewards, notes)
        last_reported = self._get_last_reported_round(t)
        arriving_round_count = last_reported - self._get_last_reported_round(t - 1)
        if arriving_round_count == 0:
            return cells[:0], rewards[:0], notes[:0]
        if arriving_round_count > 1:
            return self.collect_arrivals(t, t)
        row = last_reported % self._row_count
        return (
            self._cells[row].astype(np.intp),
            self._rewards[row].astype(np.float64),
            self._notes[row].copy(),
        )

    def _store_rows(self, rows: int | Counts, cells: Indices, rewards: Floats, notes: Floats) -> None:
        self._cells[rows] = cells
        self._rewards[rows] = rewards
        if note_size := notes.shape[-1]:
            if not self._notes.size:
                self._notes = np.empty((*self._cells.shape, note_size))
            self._notes[rows] = notes

    def push_rounds(self, first_round: int, cells: Indices, rewards: Floats, notes: Floats) -> None:
        """Store the feedback of consecutive rounds, which are on the first axis of each array."""
        stop_round = min(first_round + len(cells), self._last_stored_round + 1)
        rows = np.arange(first_round, stop_round, dtype=np.int64) % self._row_count
        self._store_rows(rows, cells[: len(rows)], rewards[: len(rows)], notes[: len(rows)])

    def collect_arrivals(self, first_round: int, last_round: int) -> Feedback:
        """Return the feedback that arrives at the ends of rounds `first_round` to `last_round`."""
        start = self._get_last_reported_round(first_round - 1) + 1
        stop = self._get_last_reported_round(last_round) + 1
        rows = np.arange(start, stop, dtype=np.int64) % self._row_count
        cells = self._cells[rows].astype(np.intp).ravel()
        rewards = self._rewards[rows].astype(np.float64).ravel()
        return cells, rewards, self._notes[rows].reshape(cells.size, self._notes.shape[2])

    def get_lookahead(self, t: int) -> Lookahead:
        """Return the independent rounds that start with round `t`."""
        if self._is_batch:
            return Lookahead(self._delay_rounds - (t - 1) % self._delay_rounds, has_arrivals=False)
        if t > self._delay_rounds:
            return Lookahead(self._delay_rounds, has_arrivals=True)
        return Lookahead(self._delay_rounds + 1 - t, has_arrivals=False)


class UnorderedFeedbackQueue:
    """For rewards that each have their own delay.

    A buffer holds the earlier rewards that are due in the current block of rounds, followed by the rewards
    of that block's own pulls. At the end of the block, those that are due later move to a timing wheel.
    """

    def __init__(
        self, delay: Delay, horizon: int, environment: BatchEnvironment, seed: int, runs: range
    ) -> None:
        self._delay, self._horizon = delay, horizon
        self._run_count, self._arm_count = environment.means.shape
        self._get_best_mask = environment.get_best_mask
        self.is_reward_dependent = delay.kind == "reward-dependent"
        self._keys = rng.derive_keys(seed, rng.Stream.DELAY, runs)
        self._wheel = TimingWheel()
        self._block = 0
        # For each round of the block and each cell: the due round of a pull, and its offset in the block.
        self._due_rounds: Counts = np.empty(0, dtype=np.int64)
        self._due_offsets: NDArray[np.uint8] = np.empty(0, dtype=np.uint8)
        # The buffer.
        self._size = 0
        self._offsets = np.empty(0, dtype=np.uint8)
        self._cells: Indices = np.empty(0, dtype=np.intp)
        self._rewards: Floats = np.empty(0)
        self._notes: Floats = np.empty((0, 0))

    def draw_due_rounds(self, first_round: int, round_count: int) -> Counts:
        """Return the due round of each possible pull, or horizon + 1 if later. Shape (rounds, runs, arms)."""
        rounds = np.arange(first_round, first_round + round_count, dtype=np.int64)[:, None]
        # If all arms have the same delay, one column is computed and broadcast.
        lags = self._delay.compute_lags(rng.draw_uniform(self._keys, rounds), len(self._delay.values))
        lags += rounds[..., None]
        due_rounds = np.minimum(lags, self._horizon + 1.0).astype(np.int64)
        return np.broadcast_to(due_rounds, (round_count, self._run_count, self._arm_count))

    def exchange(self, t: int, cells: Indices, rewards: Floats, notes: Floats) -> Feedback:
        offset = (t - 1) % BLOCK_SIZE
        if offset == 0:
            self._start_block(t, notes.shape[1])
        due_offsets = self._due_offsets[offset][cells]
        if self.is_reward_dependent:
            is_immediate = self._get_best_mask(t)[cells] != rewards
            due_offsets[is_immediate] = offset
        added = slice(self._size, self._size + cells.size)
        self._size = added.stop
        self._offsets[added] = due_offsets
        self._cells[added] = cells
        self._rewards[added] = rewards
        arriving = (self._offsets[: self._size] == _OFFSETS[offset]).nonzero()[0]
        if not notes.size:
            return self._cells[arriving], self._rewards[arriving], self._notes[: arriving.size]
        self._notes[added] = notes
        return self._cells[arriving], self._rewards[arriving], self._notes.take(arriving, 0)

    def pop_rounds(self, first_round: int, round_count: int) -> list[PendingRewards]:
        """Remove and return the rewards due in these rounds. `first_round` must start the next block."""
        self._flush_buffer()
        first_block = (first_round - 1) // BLOCK_SIZE
        self._block = (first_round + round_count - 2) // BLOCK_SIZE
        return [
            part for block in range(first_block, self._block + 1) for part in self._wheel.pop_block(block)
        ]

    def push_rewards(self, pending: PendingRewards) -> None:
        """Store rewards that are due after the rounds popped so far."""
        self._wheel.push(pending.select(pending.due_rounds <= self._horizon), self._block)

    def _start_block(self, first_round: int, note_size: int) -> None:
        earlier = self.pop_rounds(first_round, BLOCK_SIZE)
        round_count = min(BLOCK_SIZE, self._horizon + 1 - first_round)
        self._due_rounds = self.draw_due_rounds(first_round, round_count).reshape(round_count, -1)
        self._due_offsets = np.minimum(self._due_rounds - first_round, _LATER_BLOCK).astype(np.uint8)
        pull_count = round_count * self._run_count
        free_space = PendingRewards(
            np.zeros(pull_count, dtype=np.int64),
            np.empty(pull_count, dtype=np.intp),
            np.empty(pull_count),
            np.empty((pull_count, note_size)),
        )
        buffer = PendingRewards.concatenate([*earlier, free_space])
        self._offsets = (buffer.due_rounds - first_round).astype(np.uint8)
        self._cells, self._rewards, self._notes = buffer.cells, buffer.rewards, buffer.notes
        self._size = len(buffer.cells) - pull_count

    def _flush_buffer(self) -> None:
        if not self._size:
            return
        later = (self._offsets == _LATER_BLOCK).nonzero()[0]
        # Only the block's own pulls, which end the buffer, can be due later.
        pull_offsets = BLOCK_SIZE + (later - self._size) // self._run_count
        cells = self._cells[later]
        due_rounds = self._due_rounds[pull_offsets, cells]
        self.push_rewards(PendingRewards(due_rounds, cells, self._rewards[later], self._notes[later]))
        self._size = 0
