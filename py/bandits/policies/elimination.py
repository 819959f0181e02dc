"""Rules that pull the active arms round-robin, and eliminate those that are significantly worse."""

from dataclasses import dataclass
from math import log
from typing import ClassVar, override

import numpy as np

from bandits.core.arrays import Bools, Floats, Indices
from bandits.policies.base import Beliefs, Policy
from bandits.policies.state import State


@dataclass(frozen=True)
class EliminationPolicy(Policy):
    """A sweep pulls each of a set of arms once. Arms are eliminated between sweeps."""

    unbounded_alternative: ClassVar[str] = "dats"

    def compute_bounds(self, state: State) -> tuple[Floats, Floats]:
        """Each arm's lower and upper confidence bound."""
        counts = np.maximum(state.counts, 1.0)
        mean, radius = state.sums / counts, np.sqrt(2 * log(state.horizon) / counts)
        return mean - radius, mean + radius

    def eliminate_arms(self, state: State, run_mask: Bools) -> None:
        """In the masked runs, eliminate each arm whose upper bound is below an active arm's lower bound."""
        active = state.memory.active
        lower, upper = self.compute_bounds(state)
        highest_lower = np.maximum.reduce(np.where(active, lower, -np.inf), 1)
        active &= upper >= np.where(run_mask, highest_lower, -np.inf)[:, None]

    def start_next_sweep(self, state: State, run_mask: Bools) -> Bools:
        """The arms of the next sweep. `run_mask` marks the runs that have just ended one."""
        self.eliminate_arms(state, run_mask)
        return self.get_active_arms(state)

    @override
    def start(self, state: State) -> None:
        state.memory.active = state.create_mask(True)
        state.memory.waiting = state.create_mask(True)
        state.memory.rows = np.arange(state.runs)

    def _get_waiting_arms(self, state: State) -> Bools:
        """The arms that the current sweep has yet to pull, after starting a new sweep where it has ended."""
        waiting: Bools = state.memory.waiting
        is_sweep_over = ~np.logical_or.reduce(waiting, 1)
        if np.count_nonzero(is_sweep_over):
            waiting |= self.start_next_sweep(state, is_sweep_over) & is_sweep_over[:, None]
        return waiting

    @override
    def compute_probabilities(self, state: State) -> Floats:
        return state.compute_tie_probabilities(self._get_waiting_arms(state))

    @override
    def choose(self, state: State) -> Indices:
        waiting = self._get_waiting_arms(state)
        choice = state.best(waiting)
        waiting[state.memory.rows, choice] = False
        return choice

    @override
    def get_active_arms(self, state: State) -> Bools:
        return state.memory.active  # type: ignore[no-any-return]

    @override
    def get_beliefs(self, state: State) -> Beliefs:
        lower, upper = self.compute_bounds(state)
        return super().get_beliefs(state) | {
            "lower": lower,
            "upper": upper,
            "active": self.get_active_arms(state),
        }


@dataclass(frozen=True)
class SE(EliminationPolicy):
    """Successive elimination: after each sweep, drop the arms that are clearly worse."""

    name = "se"
    formula = r"\text{bounds } S/n \pm \sqrt{2 \ln T / n}"


@dataclass(frozen=True)
class PSE(EliminationPolicy):
    """Phased successive elimination: wait until every arm has reported enough, then drop the worse ones."""

    name = "pse"
    formula = r"\text{as SE, once each arm has } n \ge 16 \cdot 4^\ell \ln T \text{ in phase } \ell"

    @override
    def start(self, state: State) -> None:
        super().start(state)
        state.memory.working = state.create_mask(True)
        state.memory.quota = np.full(state.runs, 16 * 4 * log(state.horizon))

    @override
    def start_next_sweep(self, state: State, run_mask: Bools) -> Bools:
        working: Bools = state.memory.working
        working &= state.counts < np.where(run_mask, state.memory.quota, np.inf)[:, None]
        is_phase_over = ~np.logical_or.reduce(working, 1)
        if np.count_nonzero(is_phase_over):
            self.eliminate_arms(state, is_phase_over)
            working[is_phase_over] = self.get_active_arms(state)[is_phase_over]
            state.memory.quota[is_phase_over] *= 4
        return working

    @override
    def get_beliefs(self, state: State) -> Beliefs:
        return super().get_beliefs(state) | {"resting": state.memory.active & ~state.memory.working}


@dataclass(frozen=True)
class OPSE(EliminationPolicy):
    """Optimistic-pessimistic SE: a missing reward counts as 1 in the upper bound and 0 in the lower."""

    name = "opse"
    formula = (
        r"\text{bounds } \frac{S}{m} - \sqrt{2 \ln T / m}, \quad \frac{S + m - n}{m} + \sqrt{2 \ln T / m}"
    )

    @override
    def compute_bounds(self, state: State) -> tuple[Floats, Floats]:
        pulls = np.maximum(state.pulls, 1.0)
        radius = np.sqrt(2 * log(state.horizon) / pulls)
        missing_count = state.pulls - state.counts
        return state.sums / pulls - radius, (state.sums + missing_count) / pulls + radius
