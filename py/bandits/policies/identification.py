"""Rules for best-arm identification. They aim to name the best arm at the end, not to minimise regret."""

from dataclasses import dataclass
from typing import ClassVar, override

import numpy as np

from bandits.core.arrays import Bools, Floats, Indices
from bandits.core.parameters import parameter
from bandits.policies.base import Beliefs, Policy, compute_softmax
from bandits.policies.elimination import EliminationPolicy
from bandits.policies.state import State
from bandits.policies.thompson import BetaPosteriorPolicy


@dataclass(frozen=True)
class SequentialHalving(EliminationPolicy):
    """Share the rounds among a few stages, and keep the better half of the arms after each.

    It ranks arms by all their rewards so far, where the paper uses only those of the last stage.
    """

    name = "sequential-halving"
    formula = r"\lceil \log_2 K \rceil \text{ equal stages, each shared evenly by the arms left}"
    unbounded_alternative: ClassVar[str] = ""

    @override
    def start(self, state: State) -> None:
        super().start(state)
        state.memory.quota = self._compute_stage_pulls(state, np.full(state.runs, state.arms))

    @staticmethod
    def _compute_stage_pulls(state: State, active_count: Indices) -> Floats:
        """The pulls that each active arm gets in one stage."""
        stage_count = (state.arms - 1).bit_length()
        return np.maximum(state.horizon // stage_count // active_count, 1.0)

    @override
    def start_next_sweep(self, state: State, run_mask: Bools) -> Bools:
        memory, active = state.memory, self.get_active_arms(state)
        active_count = np.count_nonzero(active, 1)
        needs_pulls = active & ((state.pulls < memory.quota[:, None]) | (state.counts == 0))
        is_stage_over = run_mask & (active_count > 1) & ~needs_pulls.any(1)
        if np.count_nonzero(is_stage_over):
            scores = np.where(active, state.mean, -np.inf)
            survivor_count = (active_count + 1) // 2
            active[is_stage_over] = False
            for rank in range(survivor_count[is_stage_over].max()):
                best_arm = state.best(scores)
                scores[memory.rows, best_arm] = -np.inf
                active[memory.rows, best_arm] |= is_stage_over & (rank < survivor_count)
            memory.quota[is_stage_over] += self._compute_stage_pulls(state, survivor_count[is_stage_over])
        return active

    @override
    def get_beliefs(self, state: State) -> Beliefs:
        return Policy.get_beliefs(self, state) | {"active": self.get_active_arms(state)}


@dataclass(frozen=True)
class TopTwoThompson(BetaPosteriorPolicy):
    """Thompson sampling that gives half of its pulls to a challenger of the leader.

    The paper redraws until another arm comes first, which takes ever longer. Here the challenger is drawn in
    proportion to its chance of beating the leader, by a normal approximation.
    """

    name = "top-two-thompson"
    formula = r"\text{Thompson's arm with chance } p, \text{ else an arm that might beat it}"

    lead: float = parameter(
        0.5, minimum=0, maximum=1, label="p", slider=(0.05, 1, 0.05), help="The leader's share"
    )

    def _compute_challenger_probabilities(self, state: State, leader: Indices) -> Floats:
        alpha, beta = self.compute_posterior(state)
        mean, rows = alpha / (alpha + beta), np.arange(state.runs)
        variance = mean * (1 - mean) / (alpha + beta + 1)
        z = (mean[rows, leader, None] - mean) / np.sqrt(variance[rows, leader, None] + variance)
        log_tail = -np.abs(z) * (0.717 + 0.416 * np.abs(z))  # ln 2Φ(−|z|), by Lin (1989)
        log_complement: Floats = np.log(2 - np.exp(log_tail))
        log_weights = np.where(z > 0, log_tail, log_complement)
        log_weights[rows, leader] = -np.inf
        return compute_softmax(log_weights)

    @override
    def choose(self, state: State) -> Indices:
        leader = state.beta(*self.compute_posterior(state)).argmax(-1)
        challenger = state.sample(self._compute_challenger_probabilities(state, leader))
        return np.where(state.uniform(1)[:, 0] < self.lead, leader, challenger)

    @override
    def compute_probabilities(self, state: State) -> Floats:
        as_leader = self.compute_best_arm_probabilities(state)
        as_challenger = sum(
            as_leader[:, arm, None] * self._compute_challenger_probabilities(state, np.full(state.runs, arm))
            for arm in range(state.arms)
        )
        return np.asarray(self.lead * as_leader + (1 - self.lead) * as_challenger)

    @override
    def get_beliefs(self, state: State) -> Beliefs:
        draws = state.beta(*self.compute_posterior(state))
        leader = draws.argmax(-1)
        return super().get_beliefs(state) | {
            "draw": draws,
            "leader": leader[:, None] == np.arange(state.arms),
            "challenger": self._compute_challenger_probabilities(state, leader),
        }
