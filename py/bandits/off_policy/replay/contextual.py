"""Replay for a policy that chooses by each visitor's features.

It must see a visitor before it chooses, so it cannot hold a choice until the log shows that arm. Each run
reads a shuffled stream of events, in which all arms are equally frequent, and skips events until the policy
chooses the logged arm. That happens with the same probability for every visitor, so matches are unbiased.
"""

from dataclasses import dataclass
from typing import override

import numpy as np

from bandits import rng
from bandits.core import limits
from bandits.core.arrays import Floats, Indices
from bandits.core.errors import InputError
from bandits.environments.stationary import RewardSource, StationaryEnvironment
from bandits.logs.encoding import FeatureEncoder
from bandits.off_policy.replay.events import UsableEvents
from bandits.policies import Arrivals, Policy, State
from bandits.rng.permutations import permute_positions

_BUFFER_SIZE = 256  # events read ahead in each run
_MAX_MATRIX_CELLS = 50_000_000  # rows × columns
_MAX_SKIPS_PER_ARM = 100  # a run exceeds this with probability e⁻¹⁰⁰


class EventStream(StationaryEnvironment):
    """Holds each run's current event, and pays the reward of the event that it last matched."""

    def __init__(
        self, events: UsableEvents, seed: int, runs: range, means: Floats, source: RewardSource
    ) -> None:
        log, arm_count = events.log, len(events.counts)
        super().__init__(means, source, binary=log.is_binary)
        self._contexts = _encode_features(events)
        self.features = self._contexts.shape[1]
        self._arms, self._rewards = log.arm, events.orient_rewards(log.reward)
        self._sorted_rows = np.concatenate(log.by_arm)
        self._row_ends = events.weights[self._sorted_rows].cumsum().astype(np.uint64)
        self._sizes = events.counts.astype(np.uint64)
        self._first_events = np.cumsum(self._sizes) - self._sizes
        # One key shuffles each arm's events, and a further key interleaves the arms.
        self._keys = rng.derive_keys(seed, rng.Stream.RESAMPLE, runs, arm_count + 1)
        self._runs = np.arange(len(runs), dtype=np.intp)
        self._buffer_starts = np.zeros(len(runs), np.int64)
        self._offsets = np.zeros(len(runs), np.intp)
        self._fill_buffer()
        self._matched_rewards = np.zeros(len(runs))

    def _fill_buffer(self) -> None:
        self._buffer_starts += self._offsets
        self._offsets[:] = 0
        self._buffered_steps = _BUFFER_SIZE
        runs = np.repeat(self._runs, _BUFFER_SIZE)
        events_per_arm = self._sizes.min()
        stream_length = events_per_arm * np.uint64(len(self._sizes))
        # The match count leaves a margin, so a run almost never wraps around.
        positions = (self._buffer_starts[:, None] + np.arange(_BUFFER_SIZE)).ravel().astype(np.uint64)
        positions %= stream_length
        slots = permute_positions(self._keys[runs, -1], positions, np.full_like(positions, stream_length))
        arms = (slots // events_per_arm).astype(np.intp)
        arm_events = permute_positions(self._keys[runs, arms], slots % events_per_arm, self._sizes[arms])
        indices = self._row_ends.searchsorted(self._first_events[arms] + arm_events, "right")
        self._buffer = self._sorted_rows[indices].reshape(-1, _BUFFER_SIZE)

    def match_events(self, policy: Policy, state: State) -> Indices:
        """Advance each run to its next match, leave its context in `state`, and return the matched arms."""
        for _ in range(_MAX_SKIPS_PER_ARM * state.arms):
            rows = self._buffer[self._runs, self._offsets]
            state.context = self._contexts[rows]
            arms: Indices = self._arms[rows]
            is_skipped = policy.choose(state) != arms
            is_complete = not np.count_nonzero(is_skipped)
            self._offsets += 1 if is_complete else is_skipped
            self._buffered_steps -= 1
            if not self._buffered_steps:
                self._fill_buffer()
            if is_complete:
                self._matched_rewards = self._rewards[rows]
                return arms
        raise InputError(f"{policy.name} must choose the same arm when asked twice in one round.", "policies")

    @override
    def prepare_slice(self, first_round: int, round_count: int, pulls: Floats) -> None:
        pass

    @override
    def pull_arms(self, t: int, cells: Indices) -> Floats:
        return self._matched_rewards


@dataclass(frozen=True)
class MatchingPolicy(Policy):
    """Asks `policy` about one event of `stream` after another, within a single round."""

    policy: Policy
    stream: EventStream

    @override
    def __post_init__(self) -> None:
        pass

    @override
    def start(self, state: State) -> None:
        self.policy.start(state)

    @override
    def choose(self, state: State) -> Indices:
        return self.stream.match_events(self.policy, state)

    @override
    def note(self, state: State, choice: Indices) -> Floats | None:
        return self.policy.note(state, choice)

    @override
    def learn(self, state: State, arrivals: Arrivals) -> None:
        self.policy.learn(state, arrivals)


def _encode_features(events: UsableEvents) -> Floats:
    """Each row's context: a constant 1, standardised numbers, and indicators of levels."""
    features, row_count = events.log.features, len(events.log.arm)
    encoder = FeatureEncoder.fit(features)
    max_column_count = min(limits.MAX_FEATURES, _MAX_MATRIX_CELLS // row_count)
    if len(encoder.columns) > max_column_count:
        raise InputError(
            f"With {row_count:,} rows, features may expand to at most {max_column_count} columns; "
            f"got {len(encoder.columns):,}. Leave out a feature that has many levels.",
            "features",
        )
    return np.ascontiguousarray(encoder.build_matrix(features, 0, row_count))
