"""Advances several ranges of each run's rounds in parallel.

With few runs, a pass costs mostly call overhead, and a run needs at least one pass for each change of
leader. A threshold gives a run's exact state far ahead, without the rounds in between. So each run can be
split into lanes that start from such states and share the same passes.
"""

from typing import override

import numpy as np

from bandits.core.arrays import Floats, Indices
from bandits.engine.fast_forward.thresholds import ThresholdFastForwarder

_SLICE_SECONDS = 0.015
_MAX_TOTAL_LANES = 240
_MAX_TOTAL_CELLS = 1800  # lanes × arms
_MIN_LANES_PER_RUN, _MAX_LANES_PER_RUN = 3, 32
_SPLIT_COST_IN_PASSES = 120
_ROUNDS_PER_SPLIT_COST = 250_000  # drawing this many rewards for every arm costs as much as the split


class MultiLaneFastForwarder(ThresholdFastForwarder):
    _start_thresholds: Floats | None = None  # set until new lanes have reached their starting states

    @override
    def advance(self, seconds: float, max_passes: float = np.inf) -> int:
        if self._start_thresholds is not None:
            return 0
        return super().advance(seconds, max_passes)

    @override
    def prepare(self) -> None:
        if self._start_thresholds is None:
            self._merge_finished_lanes()
            self._split_runs_if_faster()
        elif self._pull_to_thresholds(self._start_thresholds, _SLICE_SECONDS):
            self._start_thresholds = None
            self._assign_lane_ends()
        if self._start_thresholds is None:
            super().prepare()

    def _merge_finished_lanes(self) -> None:
        lane_count = len(self._t)
        if lane_count > self._run_count and self.completed_round == self._end_round:
            self._select_lanes(np.arange(lane_count - self._run_count, lane_count, dtype=np.intp))
            self._set_end_round(self._horizon)

    def _split_runs_if_faster(self) -> None:
        if len(self._t) > self._run_count or self._target_rounds is not None:
            return
        lanes_per_run = min(
            _MAX_TOTAL_LANES // self._run_count, _MAX_TOTAL_CELLS // self._pulls.size, _MAX_LANES_PER_RUN
        )
        if lanes_per_run < _MIN_LANES_PER_RUN:
            return
        start = self.completed_round
        # All lanes of a run must fit one window of its rewards.
        end = min(self._horizon, start + self._rewards.capacity * 7 // 8)
        # Leads last in proportion to the round, so the pass count grows with its logarithm.
        expected_passes = start * np.log(end / start) / self._rounds_per_pass
        if expected_passes > _SPLIT_COST_IN_PASSES * (1 + (end - start) / _ROUNDS_PER_SPLIT_COST):
            self._split_runs(start, end, lanes_per_run)

    def _select_lanes(self, lanes: Indices) -> None:
        self._runs, self._cells = self._runs[lanes], self._cells[lanes]
        self._t, self._pulls, self._sums = self._t[lanes], self._pulls[lanes], self._sums[lanes]
        self._max_slack = self._max_slack[lanes]
        self._target_rounds = None

    def _estimate_split_rounds(self, start: int, end: int, work_shares: Floats) -> Floats:
        """Return the rounds by which `work_shares` of the work from `start` to `end` will be done."""
        inner_indices = ((self._checkpoints > start) & (self._checkpoints < end)).nonzero()[0]
        if inner_indices.size > 2 * len(work_shares) and self._should_use_thresholds(inner_indices[:1]):
            # With thresholds, every checkpoint costs about the same.
            rounds: Floats = np.append(start, self._checkpoints[inner_indices])
            return rounds[(work_shares * inner_indices.size).astype(np.intp)]
        return np.floor(start * (end / start) ** work_shares)

    def _split_runs(self, start: int, end: int, lanes_per_run: int) -> None:
        self._reserve_rewards(np.maximum(end - self._t, 0))
        self._select_lanes(np.tile(np.arange(self._run_count, dtype=np.intp), lanes_per_run))
        split_rounds = self._estimate_split_rounds(start, end, np.arange(lanes_per_run) / lanes_per_run)
        lane_rounds: Floats = np.repeat(split_rounds, self._run_count)
        target_rounds: Floats = np.maximum(lane_rounds, self._t)
        self._start_thresholds = self._find_thresholds(target_rounds)
        self._set_end_round(end)

    def _assign_lane_ends(self) -> None:
        """Sort each run's lanes by round, and end each lane where the next one starts."""
        run_count = self._run_count
        order = np.argsort(self._t.reshape(-1, run_count), axis=0, kind="stable")
        self._select_lanes((order * run_count + np.arange(run_count)).ravel())
        next_starts = np.concatenate([self._t[run_count:], np.full(run_count, float(self._end_round))])
        self._lane_ends = np.maximum(next_starts, self._t)
