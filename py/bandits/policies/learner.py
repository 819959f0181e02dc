"""A policy with its state. The engine, replay and the agent all use it, so rewards are counted only here."""

from collections.abc import Callable

import numpy as np

from bandits.core.arrays import ONE, Floats, Indices
from bandits.policies.base import Policy
from bandits.policies.state import Arrivals, State

type ChoiceObserver = Callable[[State, Indices], None]
"""Called with each round's choices, before the state counts them."""


class Learner:
    """Each round is one `choose` and then one `observe`, even if no reward has arrived."""

    def __init__(self, policy: Policy, state: State) -> None:
        policy.validate_arm_count(state.arms)
        self.policy, self.state = policy.fit(state.arms, state.horizon), state
        self.policy.start(state)
        self._needs_updates = self.policy.needs_updates(state)
        # Flat views of the state's arrays, indexed by cell.
        self._pulls, self._counts, self._sums = state.pulls.ravel(), state.counts.ravel(), state.sums.ravel()
        self._row_starts = np.arange(state.runs, dtype=np.intp) * state.arms
        self._ones, self._empty_note = np.ones(state.runs), np.empty((state.runs, 0))

    def choose(
        self, context: Floats | None = None, observer: ChoiceObserver | None = None
    ) -> tuple[Indices, Floats]:
        """Return the cell pulled in each run, and the note to pass to `observe` with its reward."""
        state = self.state
        state.t += 1
        state.context = context
        choice = self.policy.choose(state)
        if observer:
            observer(state, choice)
        note = self.policy.note(state, choice) if self._needs_updates else None
        cell = choice + self._row_starts
        self._pulls[cell] += self._ones
        return cell, self._empty_note if note is None else note

    def observe(self, cell: Indices, reward: Floats, note: Floats) -> None:
        """Count the rewards that arrive at the end of this round."""
        if self.state.instant:
            self._sums[cell] += reward
        elif cell.size:
            np.add.at(self._counts, cell, ONE)
            np.add.at(self._sums, cell, reward)
        if self._needs_updates:
            self.policy.learn(self.state, Arrivals(cell, reward, note, self.state.arms))

    def can_choose_ahead(self, *, while_rewards_arrive: bool) -> bool:
        if while_rewards_arrive and self._needs_updates:
            return False
        return self.policy.can_choose_ahead(self.state)

    def choose_ahead(
        self, round_count: int, arrivals: tuple[Indices, Floats] | None = None
    ) -> tuple[Indices, Floats]:
        """`choose` for several rounds in one call. The caller then `observe`s all that arrived in them.

        Args:
            round_count: The number of rounds.
            arrivals: The cells and the rewards that arrive at the end of each round but the last, each of
                shape (round_count - 1, runs).
        """
        state = self.state
        last_round, counts, sums = state.t + round_count, state.counts, state.sums
        state.t = np.arange(state.t + 1, last_round + 1, dtype=np.int64)[:, None, None]
        if arrivals:
            arrival_cells, arrival_rewards = arrivals
            state.counts = compute_running_totals(counts, arrival_cells, 1.0)
            state.sums = compute_running_totals(sums, arrival_cells, arrival_rewards)
        try:
            choice = self.policy.choose(state)
            note = self.policy.note(state, choice) if self._needs_updates else None
        finally:
            state.t, state.counts, state.sums = last_round, counts, sums
        cells = choice + self._row_starts
        self._pulls += np.bincount(cells.ravel(), minlength=self._pulls.size)
        return cells, np.empty((*cells.shape, 0)) if note is None else note


def compute_running_totals(start: Floats, cells: Indices, values: Floats | float) -> Floats:
    """`start`, shape (runs, arms), followed by its value after each row of `values` is added to `cells`."""
    totals = np.zeros((len(cells) + 1, *start.shape))
    totals[0] = start
    row_offsets = np.arange(start.size, totals.size, start.size, dtype=np.intp)[:, None]
    totals.ravel()[cells + row_offsets] = values
    return np.add.accumulate(totals, 0, out=totals)
