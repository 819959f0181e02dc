"""Fast-forwarding by score bounds.

In one *pass*, each run assumes that its leading arm takes every round that is not an exploration. It lays
a grid over the coming rounds and reads the pull counts and reward sums at the grid points. In each *span*
between two points, the leader's score has a lower bound and its rivals' scores have an upper bound. The
run advances to the first span in which the bounds overlap. For a span of one round, the bounds are exact.

A *lane* is a run, or a range of one run's rounds, that advances independently of the others. Arrays over
the grid have shape (points, lanes).
"""

from time import perf_counter
from typing import NamedTuple

import numpy as np

from bandits.core.arrays import ONE, Bools, Counts, Floats, Indices
from bandits.engine.fast_forward.prefix_counts import RewardRankIndex
from bandits.environments.stationary import StationaryEnvironment
from bandits.policies import IndexPolicy, State

# Over all lanes. Fewer points waste time on call overhead, and more on spans that are never reached.
GRID_POINTS = 1900
NO_SCORE = np.array(-np.inf)
_MIN_SPANS, _MAX_SPANS = 12, 64
_SCORE_TOLERANCE: Floats = np.array(1e-10)  # a smaller lead could be rounding error
_GRID_REFINEMENT = 0.125  # scales the spans of a lane that failed its first one


class ActiveLanes:
    """The state of the unfinished lanes during one `advance`. Arrays have a row for each lane."""

    def __init__(self, runs: Indices, t: Floats, pulls: Floats, sums: Floats, span_count: int) -> None:
        arm_count = pulls.shape[1]
        self.runs, self.t, self.pulls, self.sums = runs, t, pulls, sums
        self.rows = np.arange(runs.size, dtype=np.intp)
        self.row_starts = self.rows * arm_count
        self.cells = runs[:, None] * arm_count + np.arange(arm_count, dtype=np.intp)
        self.span_count = np.array(float(span_count))
        self.point_indices = np.repeat(np.arange(span_count + 1.0)[:, None], runs.size, 1)
        # The last row stays False, so that argmin always finds a stop.
        self.is_span_proved: Bools = np.zeros(self.point_indices.shape, dtype=np.bool_)


class Ranking(NamedTuple):
    """Each lane's two highest-scoring arms in its next round, as indices into flattened lane arrays."""

    means: Floats
    leader: Indices
    rival: Indices
    safe_span_width: Floats  # an estimate, which affects only the speed


class PassStart(NamedTuple):
    """The lanes before one pass. Stacked, the arrays have a first axis for the passes."""

    t: Floats
    pulls: Floats
    leader: Indices


class FastForwarder:
    """Advances all runs from a common round to the last checkpoint, each at its own rate.

    Attributes:
        mean_rounds_played: The rounds played so far, averaged over the runs.
        checkpoint_pulls: Shape (checkpoints, runs, arms). Valid up to `completed_round`.
        checkpoint_sums: The reward sums that match `checkpoint_pulls`.
    """

    def __init__(
        self, policy: IndexPolicy, environment: StationaryEnvironment, state: State, checkpoints: Counts
    ) -> None:
        self._score = policy.score
        self._tie_breaker = state.tie_breaker
        self._horizon = state.horizon
        self._run_count = state.runs
        self._rewards = RewardRankIndex(environment, state.horizon)
        self._checkpoints = checkpoints.astype(np.float64)
        # These arrays have a row for each lane.
        self._runs = np.arange(state.runs, dtype=np.intp)
        self._t = np.full(state.runs, float(state.t))
        self._pulls, self._sums = state.pulls.copy(), state.sums.copy()
        self._cells = np.arange(state.pulls.size, dtype=np.intp).reshape(state.pulls.shape)
        self._max_slack = np.full(state.runs, np.inf)
        self._max_greedy_pulls = state.zeros()  # limited by the rewards drawn so far
        self._set_end_round(state.horizon)
        self.mean_rounds_played = 0.0
        self.checkpoint_pulls, self.checkpoint_sums = np.empty((2, len(checkpoints), *state.pulls.shape))

    @property
    def completed_round(self) -> int:
        """The last round that every run has played."""
        return int(self._t.min(where=self._t < self._lane_ends, initial=self._end_round))

    def _set_end_round(self, end_round: int) -> None:
        self._end_round = end_round
        self._lane_ends = np.full(len(self._t), float(end_round))

    def _count_rounds(self, round_counts: Floats) -> None:
        self.mean_rounds_played += float(round_counts.sum()) / self._run_count

    def prepare(self) -> None:
        """Draw the rewards that the next `advance` needs."""
        explorations = self._count_explorations(self._cells, self._t[:, None])
        final_explorations = self._count_explorations(self._cells, self._lane_ends[:, None])
        self._refill_rewards(final_explorations - explorations, explorations)
        self._max_greedy_pulls = self._rewards.window_end[self._cells] - final_explorations

    def _refill_rewards(self, reserved: Floats, explorations: Floats | float = 0.0) -> None:
        if len(self._t) > self._run_count:
            return  # the lanes of a run share rewards that were drawn when it was split
        self._rewards.refill(
            pulls=self._pulls.ravel(),
            sums=self._sums.ravel(),
            greedy_pulls=(self._pulls - explorations).ravel(),
            reserved=reserved.ravel(),
            max_needed=np.maximum(self._horizon - self._t[:, None], reserved).ravel(),
        )

    def advance(self, seconds: float, max_passes: float = np.inf) -> int:
        """Make passes for about `seconds`, or until a lane needs more rewards. Return the pass count."""
        deadline = perf_counter() + seconds
        active = (self._t < self._lane_ends).nonzero()[0]
        if not active.size:
            return 0
        span_count = min(max(self._get_grid_point_count() // active.size, _MIN_SPANS), _MAX_SPANS)
        lanes = ActiveLanes(
            self._runs[active], self._t[active], self._pulls[active], self._sums[active], span_count
        )
        max_slack, lane_ends = self._max_slack[active], self._lane_ends[active]
        max_greedy_pulls = self._max_greedy_pulls[active].ravel()
        passes: list[PassStart] = []
        while not passes or (perf_counter() < deadline and len(passes) < max_passes):
            ranking = self._rank_arms(lanes)
            remaining_rounds = lane_ends - lanes.t
            greedy_pulls = self._count_greedy_pulls(lanes).ravel()[ranking.leader]
            max_advance = np.minimum(max_greedy_pulls[ranking.leader] - greedy_pulls, remaining_rounds)
            if passes and _should_regroup(max_advance, remaining_rounds):
                break
            passes.append(PassStart(lanes.t, lanes.pulls.copy(), ranking.leader))
            # slack is a span's width minus 1.
            slack = np.minimum(ranking.safe_span_width, max_slack)
            slack = np.floor(np.minimum(slack, max_advance / lanes.span_count))
            grid = np.minimum((slack + ONE) * lanes.point_indices + ONE, max_advance)
            stop_points = self._advance_lanes(lanes, ranking, grid, slack)
            max_slack = np.where(stop_points, np.inf, slack * _GRID_REFINEMENT)
        self._record_checkpoints(lanes, PassStart(*map(np.array, zip(*passes, strict=True))))
        self._count_rounds(lanes.t - self._t[active])
        self._t[active], self._pulls[active], self._sums[active] = lanes.t, lanes.pulls, lanes.sums
        self._max_slack[active] = max_slack
        return len(passes)

    def _rank_arms(self, lanes: ActiveLanes) -> Ranking:
        means = lanes.sums / lanes.pulls
        next_round = (lanes.t + ONE)[:, None]
        scores = self._score(means, lanes.pulls, next_round).copy()
        flat_scores = scores.ravel()
        leader = scores.argmax(1) + lanes.row_starts
        top_score = flat_scores[leader]
        flat_scores[leader] = NO_SCORE
        rival = scores.argmax(1) + lanes.row_starts
        margin = top_score - flat_scores[rival]
        if np.count_nonzero(margin) < margin.size:
            flat_scores[leader] = top_score
            priorities = self._tie_breaker.draw_priorities(next_round, lanes.runs)
            winner = self._tie_breaker.select_best(scores, priorities) + lanes.row_starts
            rival = np.where(winner == leader, rival, leader)
            leader = winner
        # One more pull lowers the leader's score by at most about score / pulls.
        safe_span_width = margin * lanes.pulls.ravel()[leader] / (top_score + _SCORE_TOLERANCE)
        return Ranking(means, leader, rival, safe_span_width)

    def _compute_lower_bound(
        self, pulls: Floats, sums: Floats, first_rounds: Floats, slack: Floats
    ) -> Floats:
        """Return the lowest possible score in each span, which occurs if the span's 0s precede its 1s."""
        start_pulls, zero_counts = pulls[:-1], pulls - sums
        pulls_at_lowest_mean = np.minimum(zero_counts[1:] - zero_counts[:-1], slack)
        pulls_at_lowest_mean += start_pulls
        lowest_mean = sums[:-1] / pulls_at_lowest_mean
        return self._score(lowest_mean, start_pulls + slack, first_rounds) - _SCORE_TOLERANCE

    def _compute_upper_bound(self, lanes: ActiveLanes, ranking: Ranking, rounds: Floats) -> Floats:
        """Return the rivals' highest score in `rounds`. They get no pulls, so only the round changes it."""
        # The closest rival is scored in each span, and the others only at the last grid point.
        rival_scores = self._score(
            ranking.means.ravel()[ranking.rival], lanes.pulls.ravel()[ranking.rival], rounds
        )
        other_scores = self._score(ranking.means, lanes.pulls, rounds[-1, :, None]).copy()
        flat_scores = other_scores.ravel()
        flat_scores[ranking.leader] = flat_scores[ranking.rival] = NO_SCORE
        upper_bound: Floats = np.maximum(rival_scores, flat_scores[other_scores.argmax(1) + lanes.row_starts])
        return upper_bound

    def _advance_lanes(self, lanes: ActiveLanes, ranking: Ranking, grid: Floats, slack: Floats) -> Indices:
        """Move each lane to its last proved grid point, and return that point's index."""
        leader, flat_pulls = ranking.leader, lanes.pulls.ravel()
        pulls = grid + flat_pulls[leader]
        rounds = grid + lanes.t
        sums = self._rewards.count_ones(pulls + self._rewards.origin[lanes.cells.ravel()[leader]])
        lower_bound = self._compute_lower_bound(pulls, sums, rounds[:-1] + ONE, slack)
        upper_bound = self._compute_upper_bound(lanes, ranking, rounds[1:])
        np.greater(lower_bound, upper_bound, lanes.is_span_proved[:-1])
        stop_points: Indices = lanes.is_span_proved.argmin(0)
        flat_stops = stop_points * len(leader) + lanes.rows
        flat_pulls[leader] = pulls.ravel()[flat_stops]
        lanes.sums.ravel()[leader] = sums.ravel()[flat_stops]
        lanes.t = rounds.ravel()[flat_stops]
        return stop_points

    def _record_checkpoints(self, lanes: ActiveLanes, passes: PassStart) -> None:
        """Fill in the checkpoints that the stacked `passes` crossed."""
        first_indices = self._checkpoints.searchsorted(passes.t[0], side="right")
        stop_indices = self._checkpoints.searchsorted(lanes.t, side="right")
        crossing_counts = stop_indices - first_indices
        # From here on, arrays have a row for each pair of a lane and a checkpoint that it crossed.
        rows = np.repeat(lanes.rows, crossing_counts)
        checkpoint_indices = np.arange(rows.size) + (stop_indices - np.cumsum(crossing_counts))[rows]
        rounds, cells = self._checkpoints[checkpoint_indices], lanes.cells[rows]
        # Offsetting each lane's rounds past those of the previous lane lets one search serve all lanes.
        lane_offset = 2.0 * self._horizon
        sorted_starts = (passes.t + lane_offset * lanes.rows).T.ravel()
        pass_indices = sorted_starts.searchsorted(rounds + lane_offset * rows) - 1 - rows * len(passes.t)
        pulls = passes.pulls[pass_indices, rows] + self._count_explorations(cells, rounds[:, None])
        pulls -= self._count_explorations(cells, passes.t[pass_indices, rows][:, None])
        leading_arms = passes.leader[pass_indices, rows] - lanes.row_starts[rows]
        pulls[np.arange(rows.size), leading_arms] += rounds - pulls.sum(1)
        runs = lanes.runs[rows]
        self.checkpoint_pulls[checkpoint_indices, runs] = pulls
        self.checkpoint_sums[checkpoint_indices, runs] = self._rewards.count_ones(
            pulls + self._rewards.origin[cells]
        )

    def _get_grid_point_count(self) -> int:
        return GRID_POINTS

    def _count_explorations(self, cells: Indices, rounds: Floats) -> Floats:
        """Return each cell's exploring pulls up to `rounds`, counted from an arbitrary fixed round."""
        return np.zeros(cells.shape)

    def _count_greedy_pulls(self, lanes: ActiveLanes) -> Floats:
        """Return the pulls minus `_count_explorations`."""
        return lanes.pulls


def _should_regroup(max_advance: Floats, remaining_rounds: Floats) -> bool:
    """Return whether a lane is out of rewards, or a third of the lanes have finished."""
    moving_count = np.count_nonzero(max_advance)
    if moving_count == max_advance.size:
        return False
    return bool(moving_count < np.count_nonzero(remaining_rounds) or 3 * moving_count <= 2 * max_advance.size)
