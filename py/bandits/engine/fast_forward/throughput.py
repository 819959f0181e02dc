"""Chooses between stepping and fast-forwarding by measured time. Both give the same pulls.

Costs are in units of one stepped round. An attempt at fast-forwarding ends when its loss against stepping
exceeds its allowance. Attempts stop once their total loss reaches a small share of the horizon.
"""

_SLICE_SECONDS = 0.01
_FIRST_ATTEMPT_ROUND = 48
_MAX_LOSS_SHARE = 0.1
_MIN_ALLOWANCE = 100
_MIN_SECONDS_PER_ROUND = 1e-6  # a browser's coarse clock can measure 0


class ThroughputEstimator:
    def __init__(self, horizon: int) -> None:
        self.rounds_per_slice = 16
        self._seconds_per_round = float("inf")
        self._next_attempt_round = _FIRST_ATTEMPT_ROUND
        self._loss_budget = _MAX_LOSS_SHARE * horizon
        self._attempt_allowance = 0.0
        self._attempt_gain = 0.0
        self._attempt_setup_cost = 0.0  # of drawing rewards ahead

    @property
    def fast_forward_seconds(self) -> float:
        """The time limit of the next fast-forward slice."""
        return min(_SLICE_SECONDS, (self._attempt_allowance + self._attempt_gain) * self._seconds_per_round)

    def record_stepping(self, round_count: int, seconds: float) -> None:
        self._seconds_per_round = max(seconds / round_count, _MIN_SECONDS_PER_ROUND)
        affordable_rounds = int(_SLICE_SECONDS / self._seconds_per_round)
        self.rounds_per_slice = max(4, min(affordable_rounds, 4 * self.rounds_per_slice))

    def should_try_fast_forward(self, current_round: int) -> bool:
        self._attempt_allowance = max(_MIN_ALLOWANCE, min(current_round / 4, self._loss_budget / 2))
        return current_round >= self._next_attempt_round and self._loss_budget >= 2 * _MIN_ALLOWANCE

    def record_fast_forward(
        self, round_count: float, current_round: int, setup_seconds: float, advance_seconds: float
    ) -> bool:
        """Account for a slice that covered `round_count` rounds. Return whether the attempt continues."""
        self._attempt_gain += round_count - advance_seconds / self._seconds_per_round
        self._attempt_setup_cost += setup_seconds / self._seconds_per_round
        if self._attempt_gain > -self._attempt_allowance:
            return True
        self._loss_budget += self._attempt_gain - self._attempt_setup_cost
        self._attempt_gain = self._attempt_setup_cost = 0.0
        self._next_attempt_round = 3 * current_round
        return False
