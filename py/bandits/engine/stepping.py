"""The simulation loop: all runs, one round at a time. It supports every policy, environment and delay."""

from typing import Self

import numpy as np

from bandits.core.arrays import Counts
from bandits.engine.pending import OrderedFeedbackQueue, UnorderedFeedbackQueue
from bandits.environments import create_environment
from bandits.environments.base import BatchEnvironment, SliceHistory
from bandits.environments.delays import Delay
from bandits.environments.stationary import StationaryEnvironment
from bandits.experiment import Experiment
from bandits.policies import Policy, State
from bandits.policies.learner import ChoiceObserver, Learner, compute_running_totals

_MIN_LOOKAHEAD_ROUNDS = 16  # for shorter delays, single rounds are faster
_NO_CHECKPOINTS: Counts = np.empty(0, np.int64)


def select_checkpoints(checkpoints: Counts, first_round: int, last_round: int) -> Counts:
    """Return the sorted `checkpoints` from `first_round` to `last_round`, inclusive."""
    return checkpoints[checkpoints.searchsorted(first_round) : checkpoints.searchsorted(last_round, "right")]


class Stepper:
    """One policy playing some runs of an environment."""

    def __init__(
        self,
        policy: Policy,
        environment: BatchEnvironment,
        runs: range,
        horizon: int,
        seed: int,
        ties: str,
        delay: Delay,
    ) -> None:
        arm_count = environment.means.shape[1]
        self.state = State(
            seed, runs, arm_count, horizon, ties, binary=environment.binary, instant=delay.is_instant
        )
        self.state.features = environment.features
        self.environment = environment
        self.learner = Learner(policy, self.state)
        self._has_long_delay = min(delay.values, default=0) >= _MIN_LOOKAHEAD_ROUNDS
        self.queue: OrderedFeedbackQueue | UnorderedFeedbackQueue | None
        if delay.is_instant:
            self.queue = None
        elif delay.is_in_order:
            self.queue = OrderedFeedbackQueue(delay, horizon, environment)
        else:
            self.queue = UnorderedFeedbackQueue(delay, horizon, environment, seed, runs)

    @classmethod
    def from_experiment(cls, experiment: Experiment, policy: Policy, runs: range) -> Self:
        environment = create_environment(experiment.arms, experiment.seed, runs)
        return cls(
            policy, environment, runs, experiment.rounds, experiment.seed, experiment.ties, experiment.delay
        )

    @property
    def progress(self) -> float:
        return float(self.state.t / self.state.horizon)

    def advance(
        self, max_rounds: int, observer: ChoiceObserver | None = None, checkpoints: Counts = _NO_CHECKPOINTS
    ) -> SliceHistory:
        """Play up to `max_rounds` rounds, and keep the pull counts at the sorted `checkpoints`."""
        state, environment, queue = self.state, self.environment, self.queue
        round_count = min(max_rounds, environment.max_slice_rounds, state.horizon - state.t)
        rounds = range(state.t + 1, state.t + 1 + round_count)
        environment.prepare_slice(rounds.start, round_count, state.pulls)
        checkpoints = select_checkpoints(checkpoints, rounds[0], rounds[-1])
        # Each arm's counts are contiguous in memory, because totals are computed arm by arm.
        checkpoint_pulls = np.empty((len(checkpoints), state.arms, state.runs)).transpose(0, 2, 1)
        checkpoint_rows = {t: row for row, t in enumerate(checkpoints.tolist())}
        choose, observe, pull_arms = self.learner.choose, self.learner.observe, environment.pull_arms
        cell_history, reward_history = [], []
        for t in rounds:
            cells, notes = choose(environment.get_context(t), observer)
            rewards = pull_arms(t, cells)
            cell_history.append(cells)
            reward_history.append(rewards)
            if t in checkpoint_rows:
                checkpoint_pulls[checkpoint_rows[t]] = state.pulls
            if queue:
                cells, rewards, notes = queue.exchange(t, cells, rewards, notes)
            observe(cells, rewards, notes)
        return SliceHistory(
            np.concatenate(cell_history).reshape(round_count, -1),
            np.concatenate(reward_history).reshape(round_count, -1),
            checkpoints,
            checkpoint_pulls,
        )

    def advance_ahead(self, max_rounds: int, checkpoints: Counts = _NO_CHECKPOINTS) -> SliceHistory:
        """Like `advance`, with identical pulls, but choose many rounds in one call if the delay allows."""
        state, environment, queue = self.state, self.environment, self.queue
        if not (
            self._has_long_delay
            and isinstance(queue, OrderedFeedbackQueue)
            and isinstance(environment, StationaryEnvironment)
        ):
            return self.advance(max_rounds, checkpoints=checkpoints)
        first_round = state.t + 1
        lookahead = queue.get_lookahead(first_round)
        if not self.learner.can_choose_ahead(while_rewards_arrive=lookahead.has_arrivals):
            return self.advance(min(max_rounds, lookahead.round_count), checkpoints=checkpoints)
        round_count = min(lookahead.round_count, environment.max_slice_rounds, state.horizon - state.t)
        last_round = state.t + round_count
        arrivals = None
        if lookahead.has_arrivals and round_count > 1:
            cells, rewards, _ = queue.collect_arrivals(first_round, last_round - 1)
            arrivals = cells.reshape(round_count - 1, -1), rewards.reshape(round_count - 1, -1)
        initial_pulls = state.pulls.copy()
        environment.prepare_slice(first_round, round_count, initial_pulls)
        cells, notes = self.learner.choose_ahead(round_count, arrivals)
        pull_history = compute_running_totals(initial_pulls, cells, 1.0)
        rewards = environment.pull_arms_ahead(cells, pull_history[:-1])
        queue.push_rounds(first_round, cells, rewards, notes)
        self.learner.observe(*queue.collect_arrivals(first_round, last_round))
        checkpoints = select_checkpoints(checkpoints, first_round, last_round)
        checkpoint_rows = (checkpoints - first_round + 1).astype(np.intp)
        return SliceHistory(cells, rewards, checkpoints, pull_history[checkpoint_rows])
