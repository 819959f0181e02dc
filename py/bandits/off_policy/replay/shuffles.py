"""A log as an environment: in each run, every arm pays the rewards of its own events in a random order.

That equals replay without the skipped events. A policy that holds its choice until the log next shows that
arm gets an unseen event of the arm, and the events in between change nothing.
"""

from functools import cached_property

import numpy as np

from bandits import rng
from bandits.core.arrays import Counts, Floats, Indices, Words
from bandits.environments.stationary import RewardSource, StationaryEnvironment
from bandits.off_policy.replay.contextual import EventStream
from bandits.off_policy.replay.events import UsableEvents
from bandits.rng.packed import unpack_bits
from bandits.rng.permutations import find_positions, permute_positions

# A table of all clicks costs one permutation lookup for each click and run, and serves every policy.
_MAX_TABLE_CLICKS = 3_000_000
_MAX_TABLE_BITS = 400_000_000
_MAX_CLICKS_PER_MATCH = 4
_LOOKUP_BLOCK_SIZE = 16_384


class ShuffledLog:
    """The n-th pull of an arm in a run gets the same event, whichever policy makes it."""

    def __init__(self, events: UsableEvents, seed: int, runs: range) -> None:
        self._events, self._seed, self._runs = events, seed, runs
        self._keys = rng.derive_keys(seed, rng.Stream.RESAMPLE, runs, len(events.counts))

    def create_environment(self) -> StationaryEnvironment:
        return StationaryEnvironment(self._get_means(), self._source, binary=self._events.log.is_binary)

    def create_event_stream(self) -> EventStream:
        return EventStream(self._events, self._seed, self._runs, self._get_means(), self._source)

    def _get_means(self) -> Floats:
        return np.tile(self._events.orient_rewards(self._events.rates), (len(self._runs), 1))

    @cached_property
    def _source(self) -> RewardSource:
        events = self._events
        click_count = events.totals.sum()
        is_table_cheaper = (
            events.log.is_binary
            and click_count <= _MAX_CLICKS_PER_MATCH * events.match_count + 1000 * len(events.counts)
            and click_count * len(self._runs) <= _MAX_TABLE_CLICKS
            and self._keys.size * events.match_count <= _MAX_TABLE_BITS
        )
        return (ClickTable if is_table_cheaper else PermutedRewards)(events, self._keys)


class PermutedRewards:
    """Looks up the event at each position on demand. An arm's events are numbered by ascending reward."""

    def __init__(self, events: UsableEvents, keys: Words) -> None:
        self._keys, self._sizes = keys.ravel(), events.counts.astype(np.uint64)
        self._first_events = np.cumsum(self._sizes) - self._sizes
        rows = np.concatenate(events.log.by_arm)
        rewards = events.orient_rewards(events.log.reward[rows])
        # Run-length encoding, which makes the search short for rewards of 0 or 1.
        is_last_of_value = np.append(np.diff(rewards) != 0, True)
        self._values = rewards[is_last_of_value]
        self._value_ends = events.weights[rows].cumsum().astype(np.uint64)[is_last_of_value]

    def __call__(self, cells: Indices, first: Counts, count: int) -> Floats:
        arms = np.repeat(cells % len(self._sizes), count)
        sizes = self._sizes[arms]
        # The environment reads past the last match. Those positions wrap around, and are never used.
        positions = (first[:, None] + np.arange(count)).ravel().astype(np.uint64) % sizes
        arm_events = permute_positions(np.repeat(self._keys[cells], count), positions, sizes)
        rewards: Floats = self._values[
            self._value_ends.searchsorted(self._first_events[arms] + arm_events, "right")
        ]
        return rewards.reshape(-1, count)


class ClickTable:
    """The same rewards as packed bits, built by finding the position of each click in each run."""

    def __init__(self, events: UsableEvents, keys: Words) -> None:
        run_count, arm_count = keys.shape
        word_count = events.match_count // 64 + 1
        self._words = np.zeros((keys.size, word_count), dtype=np.uint64)
        click_counts = events.totals.astype(np.intp)
        click_arms = np.repeat(np.arange(arm_count, dtype=np.intp), click_counts)
        sizes = events.counts.astype(np.uint64)[click_arms]
        # Clicks are each arm's last events.
        distances = np.cumsum(click_counts)[click_arms] - np.arange(len(click_arms))
        click_events = sizes - distances.astype(np.uint64)
        lookup_count = run_count * len(click_arms)
        for start in range(0, lookup_count, _LOOKUP_BLOCK_SIZE):
            lookups = np.arange(start, min(start + _LOOKUP_BLOCK_SIZE, lookup_count), dtype=np.intp)
            runs, clicks = np.divmod(lookups, len(click_arms))
            cells = runs * arm_count + click_arms[clicks]
            self._set_bits(cells, find_positions(keys.ravel()[cells], click_events[clicks], sizes[clicks]))
        if events.log.lower_is_better:
            np.invert(self._words, out=self._words)

    def _set_bits(self, cells: Indices, positions: Words) -> None:
        word_count = self._words.shape[1]
        is_reachable = positions < 64 * word_count
        cells, positions = cells[is_reachable], positions[is_reachable]
        indices = cells * word_count + (positions >> np.uint64(6)).astype(np.intp)
        np.add.at(self._words.ravel(), indices, np.uint64(1) << (positions & np.uint64(63)))

    def draw_packed_rewards(self, cells: Indices, first_word: Counts, count: int) -> Words:
        """Shape (cells, count). Words past the last match repeat the last word, and are never used."""
        columns = np.minimum(first_word[:, None] + np.arange(count), self._words.shape[1] - 1)
        words: Words = self._words[cells[:, None], columns.astype(np.intp)]
        return words

    def __call__(self, cells: Indices, first: Counts, count: int) -> np.ndarray:
        return unpack_bits(self.draw_packed_rewards(cells, first // 64, count // 64))
