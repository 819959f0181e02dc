"""Fast-forwarding for policies that also pull random arms. Those pulls are drawn ahead, in windows."""

from typing import override

import numpy as np

from bandits.core.arrays import ONE, Counts, Floats, Indices
from bandits.engine.fast_forward.forwarder import GRID_POINTS, NO_SCORE, ActiveLanes, FastForwarder, Ranking
from bandits.engine.fast_forward.prefix_counts import BitRankIndex
from bandits.environments.stationary import StationaryEnvironment
from bandits.policies import IndexPolicy, State


class ExploringFastForwarder(FastForwarder):
    def __init__(
        self, policy: IndexPolicy, environment: StationaryEnvironment, state: State, checkpoints: Counts
    ) -> None:
        super().__init__(policy, environment, state, checkpoints)
        schedule = policy.exploration(state.arms)
        assert schedule, "policy must have an exploration schedule"
        self._sampler = state.create_explorations(schedule)
        self._always_explores = schedule == 1
        self._max_window_words = max(1, self._rewards.capacity // 128)
        self._explorations = BitRankIndex(state.pulls.size, self._max_window_words + 1)
        self._start_round = state.t
        self._set_end_round(state.t)

    @override
    def prepare(self) -> None:
        if self.completed_round == self._end_round:
            self._draw_next_window()
        super().prepare()

    def _draw_next_window(self) -> None:
        t, cells = self._end_round, self._cells.ravel()
        window_start = np.full(cells.size, float(t))
        if t > self._start_round:
            earlier_explorations = self._count_explorations(cells, window_start)
        else:
            earlier_explorations = np.zeros(cells.size)
        word_count = min(self._max_window_words, (self._horizon - t) // 64 + 1, max(t, 64)) + 1
        words = self._sampler.draw_by_arm(t // 64, word_count).reshape(cells.size, word_count)
        self._explorations.store_words(cells, words, window_start, earlier_explorations)
        self._set_end_round(min(self._horizon, 64 * (t // 64 + word_count) - 1))

    @override
    def _get_grid_point_count(self) -> int:
        arm_count: int = self._cells.shape[1]
        return GRID_POINTS // arm_count

    @override
    def _count_explorations(self, cells: Indices, rounds: Floats) -> Floats:
        return self._explorations.count_ones(self._explorations.origin[cells] + rounds)

    @override
    def _count_greedy_pulls(self, lanes: ActiveLanes) -> Floats:
        return lanes.pulls - self._count_explorations(lanes.cells, lanes.t[:, None])

    @override
    def _rank_arms(self, lanes: ActiveLanes) -> Ranking:
        ranking = super()._rank_arms(lanes)
        if self._always_explores:
            return ranking._replace(safe_span_width=np.full(lanes.t.size, np.inf))
        return ranking

    @override
    def _advance_lanes(self, lanes: ActiveLanes, ranking: Ranking, grid: Floats, slack: Floats) -> Indices:
        # Every arm gets pulls, so these arrays have shape (arms, points, lanes).
        cells, rounds = lanes.cells.T[:, None], lanes.t + grid
        leader_index = (ranking.leader - lanes.row_starts, slice(None), lanes.rows)
        pulls = self._count_explorations(cells, rounds) + self._count_greedy_pulls(lanes).T[:, None]
        greedy_rounds = rounds - np.add.reduce(pulls, 0)
        pulls[leader_index] += greedy_rounds.T
        sums = self._rewards.count_ones(pulls + self._rewards.origin[cells])
        # A rival's score is highest if the span's 1s precede its 0s.
        gained_ones = np.minimum(sums[:, 1:] - sums[:, :-1], slack)
        highest_means = (sums[:, :-1] + gained_ones) / (pulls[:, :-1] + gained_ones)
        upper_bounds = self._score(highest_means, pulls[:, :-1], rounds[1:])
        upper_bounds[leader_index] = NO_SCORE
        lower_bound = self._compute_lower_bound(
            pulls[leader_index].T, sums[leader_index].T, rounds[:-1] + ONE, slack
        )
        has_only_explorations = greedy_rounds[1:] == greedy_rounds[:-1]
        lanes.is_span_proved[:-1] = (lower_bound > np.maximum.reduce(upper_bounds, 0)) | has_only_explorations
        stop_points: Indices = lanes.is_span_proved.argmin(0)
        lanes.pulls[:] = pulls[:, stop_points, lanes.rows].T
        lanes.sums[:] = sums[:, stop_points, lanes.rows].T
        lanes.t = rounds[stop_points, lanes.rows]
        return stop_points
