"""Fast-forwarding for runs whose leader changes every few rounds, as with UCB1 on click rates.

Fix a threshold, and consider the first round in which no arm scores above it. Until then, the policy pulls
only arms that score above it. Scores do not fall as rounds pass, so such an arm stays above it until it is
pulled. Hence the order of the pulls is irrelevant, and so are ties: pulling any arm above the threshold,
until none is, ends in exactly the state that the policy reaches.

The round of that state cannot be chosen. So thresholds take a run close to its next checkpoint, and
ordinary passes take it across.
"""

from time import perf_counter
from typing import override

import numpy as np

from bandits.core.arrays import ONE, Counts, Floats, Indices
from bandits.engine.fast_forward.forwarder import GRID_POINTS, FastForwarder
from bandits.environments.stationary import StationaryEnvironment
from bandits.policies import IndexPolicy, State

_MIN_PASSES_FOR_THRESHOLDS = 40  # between two checkpoints
_MAX_CROSSING_PASSES = 16
_THRESHOLD_COST_IN_PASSES = 16
_THRESHOLD_GRID_POINTS = 100_000  # over all cells; a finer grid stops closer to the target round
_THRESHOLD_MARGIN = 1e-12  # separates a threshold from the rounding error of any score
_MIN_PULL_SPANS, _MAX_PULL_SPANS = 12, 48


class ThresholdFastForwarder(FastForwarder):
    def __init__(
        self, policy: IndexPolicy, environment: StationaryEnvironment, state: State, checkpoints: Counts
    ) -> None:
        super().__init__(policy, environment, state, checkpoints)
        self._min_threshold_spans = max(2 * state.arms, 24)
        affordable_spans = max(_THRESHOLD_GRID_POINTS // state.pulls.size, self._min_threshold_spans)
        self._max_threshold_spans = min(affordable_spans, 96 + state.arms, 256)
        self._checkpoint_gaps = np.diff(self._checkpoints, prepend=state.t)
        self._rounds_per_pass = np.inf  # a moving average over ordinary passes
        self._target_rounds: Floats | None = None  # set while thresholds are in use

    @override
    def prepare(self) -> None:
        if self._target_rounds is None:
            self._target_rounds = self._choose_target_rounds()
        if self._target_rounds is None:
            super().prepare()
        else:
            self._reserve_rewards(self._target_rounds - self._t)

    def _choose_target_rounds(self) -> Floats | None:
        """Return the round that each lane approaches by thresholds, or None if passes are faster."""
        is_active = self._t < self._lane_ends
        if not is_active.any():
            return None
        next_indices = self._checkpoints[:-1].searchsorted(self._t, side="right")
        if not self._should_use_thresholds(next_indices[is_active]):
            return None
        max_rounds: Floats = np.minimum(self._t + self._rewards.capacity // 2, self._lane_ends)
        target_rounds: Floats = np.minimum(self._checkpoints[next_indices] - 1, max_rounds)
        return np.maximum(target_rounds, self._t)

    def _should_use_thresholds(self, checkpoint_indices: Indices) -> bool:
        mean_gap = self._checkpoint_gaps[checkpoint_indices].mean()
        return bool(mean_gap > _MIN_PASSES_FOR_THRESHOLDS * self._rounds_per_pass)

    def _reserve_rewards(self, round_counts: Floats) -> None:
        """Draw enough rewards for any arm to take all of the next `round_counts` rounds."""
        reserved = round_counts[:, None] + self._max_threshold_spans
        self._refill_rewards(np.broadcast_to(reserved, self._pulls.shape))

    @override
    def advance(self, seconds: float, max_passes: float = np.inf) -> int:
        if self._target_rounds is not None:
            if self._approach_targets(self._target_rounds):
                return 0
            self._target_rounds = None
            max_passes = _MAX_CROSSING_PASSES
            super().prepare()
        start_rounds = self._t.copy()
        pass_count = super().advance(seconds, max_passes)
        if pass_count:
            was_active = start_rounds < self._lane_ends
            rounds_per_pass = float(np.mean((self._t - start_rounds)[was_active])) / pass_count
            if self._rounds_per_pass < np.inf:
                rounds_per_pass = (rounds_per_pass + self._rounds_per_pass) / 2
            self._rounds_per_pass = rounds_per_pass
        return pass_count

    def _approach_targets(self, target_rounds: Floats) -> bool:
        """Apply one threshold to each lane. Return whether another is likely to be faster than passes."""
        start_rounds = self._t.copy()
        self._pull_to_thresholds(self._find_thresholds(target_rounds))
        played_rounds = self._t - start_rounds
        self._count_rounds(played_rounds)
        expected_gain = np.minimum(played_rounds, target_rounds - self._t).max()
        return bool(expected_gain > _THRESHOLD_COST_IN_PASSES * self._rounds_per_pass)

    def _find_thresholds(self, target_rounds: Floats) -> Floats:
        """Return about the lowest threshold that each lane is certain to reach by its target round."""
        thresholds = np.full(len(target_rounds), np.inf)
        lanes = (target_rounds > self._t).nonzero()[0]
        if not lanes.size:
            return thresholds
        round_budget = (target_rounds - self._t)[lanes]
        useful_spans = max(self._min_threshold_spans, int(2 * round_budget.mean() ** 0.5))
        span_count = min(self._max_threshold_spans, useful_spans)
        span_width = np.ceil(round_budget / span_count)
        # Shape (arms, points, lanes).
        pulls = self._pulls[lanes].T[:, None] + span_width * np.arange(span_count + 1.0)[:, None]
        sums = self._rewards.count_ones(pulls + self._rewards.origin[self._cells[lanes]].T[:, None])
        scores = self._score(sums / pulls, pulls, target_rounds[lanes] + ONE)
        # An arm stops by its first point at or below the threshold. Each earlier point costs one span.
        running_minima = np.minimum.accumulate(scores, 1).reshape(-1, lanes.size).T
        # Infinite padding uses up the spans that exceed a lane's budget, so one partition serves all lanes.
        exceeds_budget = np.arange(1.0, span_count + 1) * span_width[:, None] > round_budget[:, None]
        padding: Floats = np.where(exceeds_budget, np.inf, -np.inf)
        candidates = np.hstack([running_minima, padding])
        rank = -1 - span_count
        thresholds[lanes] = np.partition(candidates, rank)[:, rank] + _THRESHOLD_MARGIN
        return thresholds

    def _pull_to_thresholds(self, thresholds: Floats, seconds: float = np.inf) -> bool:
        """Pull until no arm scores above its lane's threshold. Return False if `seconds` ran out first.

        After False, the state matches no round of the policy until a further call returns True.
        """
        deadline = perf_counter() + seconds
        flat_pulls, flat_sums = self._pulls.ravel(), self._sums.ravel()
        arm_count = self._pulls.shape[1]
        cell_thresholds = np.repeat(thresholds, arm_count)
        max_pulls = self._rewards.window_end[self._cells.ravel()]
        origins = self._rewards.origin[self._cells.ravel()]
        while perf_counter() < deadline:
            next_rounds = self._t + ONE
            all_scores = self._score(self._sums / self._pulls, self._pulls, next_rounds[:, None]).ravel()
            cells = (all_scores > cell_thresholds).nonzero()[0]
            if not cells.size:
                return True
            span_count = min(max(GRID_POINTS // cells.size, _MIN_PULL_SPANS), _MAX_PULL_SPANS)
            start_pulls, scores, limits = flat_pulls[cells], all_scores[cells], cell_thresholds[cells]
            slack = np.floor((scores - limits) * start_pulls / scores * 0.5)
            grid = (slack + ONE) * np.arange(span_count + 1.0)[:, None]
            pulls = np.minimum(grid + (start_pulls + ONE), max_pulls[cells])
            sums = self._rewards.count_ones(pulls + origins[cells])
            lower_bound = self._compute_lower_bound(pulls, sums, next_rounds[cells // arm_count], slack)
            is_span_proved = np.zeros(pulls.shape, dtype=np.bool_)
            np.greater(lower_bound, limits, is_span_proved[:-1])
            flat_stops = is_span_proved.argmin(0) * cells.size + np.arange(cells.size, dtype=np.intp)
            flat_pulls[cells] = pulls.ravel()[flat_stops]
            flat_sums[cells] = sums.ravel()[flat_stops]
            self._t = np.add.reduce(self._pulls, 1)
        return False
