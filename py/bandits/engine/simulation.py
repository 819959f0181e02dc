"""One policy in one shard of the runs, from round 1 to the horizon, in slices of work."""

from time import perf_counter

import numpy as np

from bandits.core.arrays import Counts, Floats
from bandits.engine.fast_forward.exploration import ExploringFastForwarder
from bandits.engine.fast_forward.forwarder import FastForwarder
from bandits.engine.fast_forward.lanes import MultiLaneFastForwarder
from bandits.engine.fast_forward.speculation import MAX_SPECULATIVE_CELLS, SpeculativeFastForwarder
from bandits.engine.fast_forward.throughput import ThroughputEstimator
from bandits.engine.pending import UnorderedFeedbackQueue
from bandits.engine.record import Record
from bandits.engine.stepping import Stepper
from bandits.engine.timing_wheel import BLOCK_SIZE
from bandits.environments.base import ExpectedTotals
from bandits.environments.stationary import StationaryEnvironment
from bandits.experiment import MAX_FULLY_RECORDED_ROUNDS, Experiment
from bandits.policies import IndexPolicy, Policy

_MAX_SINGLE_ARM_CHECKPOINTS = 64  # in one slice
# Upper estimates of the working memory, which is mostly rewards drawn ahead.
_BYTES_PER_CELL, _STEPPING_BYTES, _FAST_FORWARD_BYTES = 4000, 1_000_000, 30_000_000


def supports_fast_forward(experiment: Experiment, policy: Policy) -> bool:
    """Return whether one of the algorithms in `fast_forward` applies."""
    arms, delay = experiment.arms, experiment.delay
    if not (arms.stationary and arms.binary):
        return False
    if not (isinstance(policy, IndexPolicy) and policy.supports_fast_forward()):
        return False
    return delay.is_instant or not (delay.is_in_order or policy.exploration(arms.count))


class Simulation:
    """Without `shortcuts`, every round is stepped singly. The record is the same."""

    def __init__(
        self, experiment: Experiment, policy: Policy, runs: range, *, shortcuts: bool = True
    ) -> None:
        self._stepper = Stepper.from_experiment(experiment, policy, runs)
        self._state = self._stepper.state
        self._policy = self._stepper.learner.policy
        self._environment = self._stepper.environment
        self._uses_shortcuts = shortcuts
        self._checkpoints = experiment.checkpoints
        self._recorded_count = 0
        shape = (len(self._checkpoints), len(runs))
        self._regret, self._reward = np.empty(shape), np.empty(shape)
        self._best_pulls = np.empty(shape, dtype=np.int64)
        self._arm_pulls = np.empty((len(self._checkpoints), experiment.arms.count), dtype=np.int64)
        self._throughput = ThroughputEstimator(experiment.rounds)
        self._forwarder: FastForwarder | None = None
        self._forwarder_start_row = 0  # the number of checkpoints recorded before the forwarder's first
        self._forwarded_round = 0  # may lie between two checkpoints, and so after state.t
        self._speculator: SpeculativeFastForwarder | None = None
        self._may_fast_forward = (
            shortcuts
            and experiment.rounds > MAX_FULLY_RECORDED_ROUNDS
            and supports_fast_forward(experiment, policy)
            and (self._state.instant or self._state.pulls.size <= MAX_SPECULATIVE_CELLS)
        )

    @property
    def progress(self) -> float:
        return max(self._stepper.progress, self._forwarded_round / self._state.horizon)

    @property
    def working_bytes(self) -> int:
        """An upper estimate of the memory held besides the record."""
        fixed_bytes = _FAST_FORWARD_BYTES if self._forwarder else _STEPPING_BYTES
        return _BYTES_PER_CELL * self._state.pulls.size + fixed_bytes

    def advance(self) -> None:
        if self._forwarder or self._speculator or self._should_start_fast_forward():
            if self._state.instant:
                self._fast_forward()
            elif rounds_into_block := self._state.t % BLOCK_SIZE:
                self._step(BLOCK_SIZE - rounds_into_block)
            else:
                self._speculate()
        elif not (self._uses_shortcuts and self._finish_single_arm_runs()):
            self._step(self._throughput.rounds_per_slice)

    def get_record(self) -> Record:
        """Return the record of the checkpoints reached so far."""
        rows = slice(self._recorded_count)
        active_arms = self._policy.get_active_arms(self._state)
        return Record(
            regret=self._regret[rows],
            reward=self._reward[rows],
            best_pulls=self._best_pulls[rows],
            arm_pulls=self._arm_pulls[rows],
            last_pulls=self._state.pulls.astype(np.int64),
            last_means=self._environment.means.copy(),
            eliminated=None if active_arms is None else ~active_arms,
        )

    def _should_start_fast_forward(self) -> bool:
        return (
            self._may_fast_forward
            and self._throughput.should_try_fast_forward(self._state.t)
            and self._state.unheard is None
        )

    def _get_due_checkpoints(self, last_round: int) -> Counts:
        """Return the unrecorded checkpoints up to `last_round`."""
        stop = self._checkpoints.searchsorted(last_round, side="right")
        return self._checkpoints[self._recorded_count : stop]

    def _write_checkpoints(self, pulls: Floats, totals: ExpectedTotals) -> None:
        rows = slice(self._recorded_count, self._recorded_count + len(pulls))
        self._regret[rows] = totals.regret
        self._reward[rows] = totals.reward
        self._best_pulls[rows] = totals.best_pulls
        self._arm_pulls[rows] = np.einsum("cra->ca", pulls)
        self._recorded_count = rows.stop

    def _step(self, max_rounds: int) -> None:
        start_time = perf_counter()
        advance = self._stepper.advance_ahead if self._uses_shortcuts else self._stepper.advance
        history = advance(max_rounds, checkpoints=self._checkpoints)
        self._throughput.record_stepping(len(history.cells), perf_counter() - start_time)
        self._write_checkpoints(history.pulls, self._environment.compute_totals(history))

    def _fast_forward(self) -> None:
        """Advance the forwarder, and move the state to its last checkpoint so that stepping can resume."""
        state, environment, policy = self._state, self._environment, self._policy
        assert isinstance(environment, StationaryEnvironment) and isinstance(policy, IndexPolicy)
        start_time = perf_counter()
        if self._forwarder is None:
            create = ExploringFastForwarder if policy.exploration(state.arms) else MultiLaneFastForwarder
            self._forwarder = create(policy, environment, state, self._get_due_checkpoints(state.horizon))
            self._forwarder_start_row = self._recorded_count
        forwarder = self._forwarder
        initial_round_count = forwarder.mean_rounds_played
        forwarder.prepare()
        prepared_time = perf_counter()
        forwarder.advance(self._throughput.fast_forward_seconds)
        self._forwarded_round = max(self._forwarded_round, forwarder.completed_round)
        checkpoints = self._get_due_checkpoints(forwarder.completed_round)
        if checkpoints.size:
            first_row = self._recorded_count - self._forwarder_start_row
            rows = slice(first_row, first_row + checkpoints.size)
            pulls = forwarder.checkpoint_pulls[rows]
            self._write_checkpoints(pulls, environment.compute_totals_from_pulls(checkpoints, pulls))
            state.pulls[:] = pulls[-1]
            state.sums[:] = forwarder.checkpoint_sums[rows][-1]
            state.t = int(checkpoints[-1])
        should_continue = self._throughput.record_fast_forward(
            forwarder.mean_rounds_played - initial_round_count,
            state.t,
            setup_seconds=prepared_time - start_time,
            advance_seconds=perf_counter() - prepared_time,
        )
        if not should_continue:
            self._forwarder = None

    def _speculate(self) -> None:
        state, environment, policy, queue = self._state, self._environment, self._policy, self._stepper.queue
        assert isinstance(environment, StationaryEnvironment) and isinstance(policy, IndexPolicy)
        assert isinstance(queue, UnorderedFeedbackQueue)
        start_time = perf_counter()
        if self._speculator is None:
            self._speculator = SpeculativeFastForwarder(policy, environment, state, queue)
        history = self._speculator.advance(self._checkpoints)
        should_continue = self._throughput.record_fast_forward(
            len(history.cells), state.t, setup_seconds=0.0, advance_seconds=perf_counter() - start_time
        )
        self._write_checkpoints(history.pulls, environment.compute_totals(history))
        if not should_continue:
            self._speculator = None

    def _finish_single_arm_runs(self) -> bool:
        """Skip ahead if every run has one active arm left. Return whether it did."""
        state, environment = self._state, self._environment
        active_arms = self._policy.get_active_arms(state)
        if active_arms is None or not isinstance(environment, StationaryEnvironment):
            return False
        if np.count_nonzero(active_arms) > state.runs:
            return False
        checkpoints = self._get_due_checkpoints(state.horizon)[:_MAX_SINGLE_ARM_CHECKPOINTS]
        added_pulls = np.where(active_arms, (checkpoints - state.t)[:, None, None], 0)
        pulls = state.pulls + added_pulls
        self._write_checkpoints(pulls, environment.compute_totals_from_pulls(checkpoints, pulls))
        state.pulls[:] = pulls[-1]
        state.t = int(checkpoints[-1])
        return True
