"""One policy's runs on a shuffled log, in slices of work."""

from bisect import bisect_right
from collections.abc import Mapping
from time import perf_counter

import numpy as np

from bandits.engine.fast_forward.exploration import ExploringFastForwarder
from bandits.engine.fast_forward.throughput import ThroughputEstimator
from bandits.engine.stepping import Stepper
from bandits.environments.stationary import StationaryEnvironment
from bandits.off_policy.replay.contextual import MatchingPolicy
from bandits.off_policy.replay.events import UsableEvents
from bandits.off_policy.replay.intervals import LogEstimate, PolicyScore
from bandits.off_policy.replay.outcomes import ReplayOutcome
from bandits.off_policy.replay.settings import RunSettings
from bandits.off_policy.replay.shuffles import ClickTable, ShuffledLog
from bandits.policies import IndexPolicy, Policy

_CELLS_PER_SLICE = 25_000  # rounds × runs × arms
_CHOICES_PER_MATCH_AND_ARM = 4  # roughly, until the slowest run has a match
_MIN_CHECKPOINTS, _MAX_CHECKPOINTS = 4, 100
_MIN_MATCHES_PER_CHECKPOINT = 25


class Replayer:
    def __init__(
        self, policy: Policy, events: UsableEvents, shuffled_log: ShuffledLog, settings: RunSettings
    ) -> None:
        self._events, self._is_contextual = events, policy.needs_context
        runs, match_count = range(settings.runs), events.match_count
        environment: StationaryEnvironment
        if policy.needs_context:
            environment = stream = shuffled_log.create_event_stream()
            policy.validate_arm_count(len(events.counts))
            policy = MatchingPolicy(policy.fit(len(events.counts), match_count), stream)
        else:
            environment = shuffled_log.create_environment()
        self._stepper = Stepper(
            policy, environment, runs, match_count, settings.seed, settings.ties, settings.delay
        )
        choices_per_round = _CHOICES_PER_MATCH_AND_ARM * len(events.counts) if self._is_contextual else 1
        self._rounds_per_slice = max(1, _CELLS_PER_SLICE // (environment.means.size * choices_per_round))
        point_count = min(_MAX_CHECKPOINTS, max(_MIN_CHECKPOINTS, match_count // _MIN_MATCHES_PER_CHECKPOINT))
        self._checkpoints = [match_count * (index + 1) // point_count for index in range(point_count)]
        self._totals = np.zeros(settings.runs)
        self._curve: dict[int, LogEstimate] = {}
        self._environment, self._throughput = environment, ThroughputEstimator(match_count)
        self._exploring_policy = self._get_exploring_policy()
        self._forwarder: ExploringFastForwarder | None = None
        self._forwarder_start_row = 0

    @property
    def progress(self) -> float:
        return self._stepper.progress

    def advance(self) -> None:
        state, checkpoint = self._stepper.state, self._checkpoints[len(self._curve)]
        if self._forwarder or self._start_forwarder():
            self._fast_forward()
            return
        start_time = perf_counter()
        history = self._stepper.advance(min(self._rounds_per_slice, checkpoint - state.t))
        self._throughput.record_stepping(len(history.cells), perf_counter() - start_time)
        self._totals += history.rewards.sum(axis=0)
        if state.t == checkpoint:
            self._record_checkpoint()

    def _get_exploring_policy(self) -> IndexPolicy | None:
        """The policy, if it can be fast-forwarded. Without exploration, the leader changes too often."""
        state, policy = self._stepper.state, self._stepper.learner.policy
        if not (state.instant and isinstance(self._environment.source, ClickTable)):
            return None
        if (
            isinstance(policy, IndexPolicy)
            and policy.supports_fast_forward()
            and policy.exploration(state.arms)
        ):
            return policy
        return None

    def _start_forwarder(self) -> bool:
        state = self._stepper.state
        if not (
            self._exploring_policy
            and self._throughput.should_try_fast_forward(state.t)
            and state.unheard is None
        ):
            return False
        self._forwarder_start_row = len(self._curve)
        checkpoints = np.array(self._checkpoints[len(self._curve) :], np.int64)
        self._forwarder = ExploringFastForwarder(
            self._exploring_policy, self._environment, state, checkpoints
        )
        return True

    def _fast_forward(self) -> None:
        """Move the state from checkpoint to checkpoint, so that stepping can resume if it is faster."""
        state, forwarder = self._stepper.state, self._forwarder
        assert forwarder is not None
        start_time, initial_round_count = perf_counter(), forwarder.mean_rounds_played
        forwarder.prepare()
        prepared_time = perf_counter()
        forwarder.advance(self._throughput.fast_forward_seconds)
        advance_seconds = perf_counter() - prepared_time
        completed_count = bisect_right(self._checkpoints, forwarder.completed_round)
        for index in range(len(self._curve), completed_count):
            state.pulls[:] = forwarder.checkpoint_pulls[index - self._forwarder_start_row]
            state.sums[:] = forwarder.checkpoint_sums[index - self._forwarder_start_row]
            state.t, self._totals = self._checkpoints[index], state.sums.sum(1)
            self._record_checkpoint()
        round_count = forwarder.mean_rounds_played - initial_round_count
        if not self._throughput.record_fast_forward(
            round_count, state.t, prepared_time - start_time, advance_seconds
        ):
            self._forwarder = None

    def _record_checkpoint(self) -> None:
        self._curve[int(self._stepper.state.t)] = self._compute_score().estimate_mean_reward()

    def _compute_score(self) -> PolicyScore:
        pulls = self._stepper.state.pulls
        return PolicyScore.from_runs(self._events, self._totals, pulls, is_contextual=self._is_contextual)

    def build_outcome(
        self, name: str, policy: Policy, scaled_parameters: Mapping[str, float]
    ) -> ReplayOutcome:
        """The outcome so far. `policy` is as the user gave it, before `scaled_parameters` were applied."""
        state = self._stepper.state
        active_arms = self._stepper.learner.policy.get_active_arms(state)
        return ReplayOutcome(
            name,
            policy,
            matches=int(state.t),
            score=self._compute_score(),
            shares=state.pulls.mean(axis=0) / state.t,
            curve=dict(self._curve),
            eliminated=None if active_arms is None else np.count_nonzero(~active_arms) / state.runs,
            scaled=scaled_parameters,
        )
