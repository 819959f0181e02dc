"""Fast-forwarding by speculative execution, for rewards that each have their own delay.

In one pass, each run assumes that its leading arm takes the next rounds, schedules the rewards of those
pulls, and scores every arm in every such round exactly. It commits the rounds before the first in which the
leader is not strictly highest, and rolls back the rest. Runs advance at their own rates within a window of
rounds, and meet at its end.

A set of rewards is held as one complex number, count + sum × i, so that one operation updates both.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from bandits.core.arrays import Counts, Floats, Indices
from bandits.engine.fast_forward.forwarder import NO_SCORE
from bandits.engine.pending import UnorderedFeedbackQueue
from bandits.engine.stepping import select_checkpoints
from bandits.engine.timing_wheel import BLOCK_SIZE, PendingRewards
from bandits.environments.base import SliceHistory
from bandits.environments.stationary import StationaryEnvironment
from bandits.policies import IndexPolicy, State

MAX_SPECULATIVE_CELLS = 1000  # runs × arms; with more, stepping has no call overhead left to save
_MAX_WINDOW_SIZE = 400_000  # rounds × runs × arms
_MIN_DEPTH, _MAX_DEPTH = 16, 256  # rounds assumed in one pass
_DEPTH_FACTOR = 3  # the depth, as a multiple of the slowest run's rounds per pass
_PASSES_PER_WINDOW = 200  # longer windows wait less for their slowest run, but delay cancellation


class SpeculativeFastForwarder:
    """Advances `state` and `queue` by whole blocks of rounds, so stepping can resume after any window."""

    def __init__(
        self,
        policy: IndexPolicy,
        environment: StationaryEnvironment,
        state: State,
        queue: UnorderedFeedbackQueue,
    ) -> None:
        self._policy, self._environment, self._state, self._queue = policy, environment, state, queue
        self._depth = _MIN_DEPTH
        self._block_count = 1

    def advance(self, checkpoints: Counts) -> SliceHistory:
        """Play one window. `state.t` must be a multiple of `BLOCK_SIZE`."""
        state = self._state
        round_count = min(self._block_count * BLOCK_SIZE, state.horizon - state.t)
        checkpoints = select_checkpoints(checkpoints, state.t + 1, state.t + round_count)
        initial_pulls = state.pulls.copy()
        window = _Window(self._policy, self._environment, state, self._queue, round_count, self._depth)
        cells, rewards = window.play()
        pulls = _count_pulls(initial_pulls, cells, np.append(checkpoints - state.t, round_count))
        state.pulls[:] = pulls[-1]
        state.t += round_count
        rounds_per_pass = round_count / window.pass_count
        self._depth = min(max(int(_DEPTH_FACTOR * rounds_per_pass), _MIN_DEPTH), _MAX_DEPTH)
        window_rounds = min(_PASSES_PER_WINDOW * rounds_per_pass, _MAX_WINDOW_SIZE / state.pulls.size)
        self._block_count = max(1, int(window_rounds / BLOCK_SIZE))
        return SliceHistory(cells, rewards, checkpoints, pulls[:-1])


def _count_pulls(initial_pulls: Floats, cells: Indices, round_counts: Counts) -> Floats:
    """Return the pull counts after each of the sorted `round_counts` rows of `cells`."""
    segments = round_counts.searchsorted(np.arange(1, len(cells) + 1))
    bins = cells + (segments * initial_pulls.size)[:, None]
    segment_pulls = np.bincount(bins.ravel(), minlength=round_counts.size * initial_pulls.size)
    pulls: Floats = initial_pulls + segment_pulls.reshape(-1, *initial_pulls.shape).cumsum(0)
    return pulls


class _Window:
    """The tables for one window. Offset j is its (j + 1)-th round; padding lets a pass overrun the end."""

    def __init__(
        self,
        policy: IndexPolicy,
        environment: StationaryEnvironment,
        state: State,
        queue: UnorderedFeedbackQueue,
        round_count: int,
        depth: int,
    ) -> None:
        self._score, self._state, self._queue = policy.score, state, queue
        self._first_round, self._round_count, self._depth = state.t + 1, round_count, depth
        self._width = width = round_count + depth + 1
        self._runs = np.arange(state.runs, dtype=np.intp)
        self._row_starts = self._runs * state.arms
        self._is_best = environment.get_best_mask(self._first_round)
        # The rewards that become visible at each offset. At a run's current offset, all visible so far.
        self._arrivals = np.zeros((state.runs, state.arms, width), dtype=np.complex128)
        self._arrivals[..., 0] = state.counts + 1j * state.sums
        for pending in queue.pop_rounds(self._first_round, round_count):
            indices = self._get_arrival_indices(pending.cells, pending.due_rounds)
            np.add.at(self._arrivals.ravel(), indices, 1 + 1j * pending.rewards)
        first_words, bit_offsets = np.divmod(state.pulls.ravel().astype(np.int64), 64)
        all_cells = np.arange(state.pulls.size, dtype=np.intp)
        rewards = environment.source(all_cells, 64 * first_words, 64 * (width // 64 + 2))
        self._reward_offsets = bit_offsets.astype(np.intp)
        self._reward_views = sliding_window_view(rewards, depth, 1)
        self._due_round_views = sliding_window_view(queue.draw_due_rounds(self._first_round, width), depth, 0)
        self._arrival_views = sliding_window_view(self._arrivals, depth + 1, 2).transpose(1, 0, 2, 3)
        self._round_views = sliding_window_view(np.arange(float(width)) + self._first_round, depth + 1)
        self.pass_count = 0

    def _get_arrival_indices(self, cells: Indices, due_rounds: Counts) -> Indices:
        offsets = np.minimum(due_rounds - (self._first_round - 1), self._width - 1)
        indices: Indices = offsets.astype(np.intp, copy=False) + cells * self._width
        return indices

    def play(self) -> tuple[Indices, Floats]:
        """Update the queue and the state's counts and sums. Return each pull's cell and reward."""
        runs, depth, flat_arrivals = self._runs, self._depth, self._arrivals.ravel()
        offsets = np.zeros(runs.size, dtype=np.intp)
        steps = np.arange(depth, dtype=np.intp)
        # Shape (runs, width). A later pass overwrites the pulls that an earlier one rolled back.
        history = [np.empty((runs.size, self._width), dtype) for dtype in (np.int64, np.intp, np.uint8)]
        due_round_history, cell_history, reward_history = (
            sliding_window_view(column, depth, 1, writeable=True) for column in history
        )
        values = np.ones((runs.size, depth), dtype=np.complex128)
        initial_totals = self._arrivals[..., 0].T
        scores = self._compute_scores(initial_totals, np.array(float(self._first_round)))
        while np.count_nonzero(remaining_rounds := self._round_count - offsets):
            self.pass_count += 1
            leaders = self._select_leaders(scores, offsets)
            cells = leaders + self._row_starts
            cell_column = cells[:, None]
            reward_offsets = self._reward_offsets[cells]
            values.imag = rewards = self._reward_views[cells, reward_offsets]
            due_rounds = self._due_round_views[offsets, runs, leaders]
            if self._queue.is_reward_dependent:
                is_immediate = rewards != self._is_best[cell_column]
                np.copyto(due_rounds, self._round_views[offsets, :-1], "unsafe", is_immediate)
            indices = self._get_arrival_indices(cell_column, due_rounds).ravel()
            np.add.at(flat_arrivals, indices, values.ravel())

            # Shape (arms, runs, depth + 1).
            totals = np.add.accumulate(self._arrival_views[:, runs, offsets], 2)
            all_scores = self._compute_scores(totals, self._round_views[offsets])
            committed: Indices = np.minimum(self._count_leading_rounds(all_scores, leaders), remaining_rounds)
            rolled_back = (steps >= committed[:, None]).ravel().nonzero()[0]
            np.subtract.at(flat_arrivals, indices[rolled_back], values.ravel()[rolled_back])

            due_round_history[runs, offsets] = due_rounds
            cell_history[runs, offsets] = cell_column
            reward_history[runs, offsets] = rewards
            offsets += committed
            self._reward_offsets[cells] = reward_offsets + committed
            self._arrivals[runs, :, offsets] = totals[:, runs, committed].T
            scores = all_scores[:, runs, committed]
        final_totals = self._arrivals[..., self._round_count]
        self._state.counts[:], self._state.sums[:] = final_totals.real, final_totals.imag
        return self._finish(*(column[:, : self._round_count].T for column in history))

    def _compute_scores(self, totals: np.ndarray, rounds: Floats) -> Floats:
        counts = totals.real
        return self._score(totals.imag / counts, counts, rounds)

    def _select_leaders(self, scores: Floats, offsets: Indices) -> Indices:
        """Return the arm that each run pulls at its offset, from `scores` of shape (arms, runs)."""
        if np.count_nonzero(scores == np.maximum.reduce(scores, 0)) == offsets.size:
            leaders: Indices = scores.argmax(0)
            return leaders
        tie_breaker = self._state.tie_breaker
        priorities = tie_breaker.draw_priorities(self._round_views[offsets, :1])
        return tie_breaker.select_best(scores.T, priorities)

    def _count_leading_rounds(self, scores: Floats, leaders: Indices) -> Indices:
        """Return how many consecutive rounds, from 1 to the depth, each leader is certain to take."""
        leader_index = leaders, self._runs
        leader_scores = scores[leader_index]
        scores[leader_index] = NO_SCORE
        is_leading = leader_scores > np.maximum.reduce(scores, 0)
        scores[leader_index] = leader_scores
        is_leading[:, 0] = True  # the leader was selected for this round, with ties broken
        is_leading[:, -1] = False
        round_counts: Indices = is_leading.argmin(1)
        return round_counts

    def _finish(self, due_rounds: Counts, cells: Indices, rewards: np.ndarray) -> tuple[Indices, Floats]:
        rewards = rewards.astype(np.float64)
        is_later = due_rounds >= self._first_round + self._round_count
        no_notes = np.empty((np.count_nonzero(is_later), 0))
        self._queue.push_rewards(
            PendingRewards(due_rounds[is_later], cells[is_later], rewards[is_later], no_notes)
        )
        return cells, rewards
