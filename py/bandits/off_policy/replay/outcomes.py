"""The numbers of a replay, from which its verdict and its report are made."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from bandits.core.arrays import Floats
from bandits.core.errors import build_unknown_name_error
from bandits.logs import Log
from bandits.logs.personalisation import is_personalised
from bandits.off_policy.replay.events import UsableEvents
from bandits.off_policy.replay.intervals import LogEstimate, PolicyScore
from bandits.off_policy.replay.settings import RunSettings
from bandits.off_policy.replay.whole_traffic import Gain, simulate_whole_traffic
from bandits.policies import Policy


@dataclass(frozen=True, eq=False)
class ReplayOutcome:
    """How one policy did on a log."""

    name: str
    """The policy as it was typed."""
    policy: Policy
    matches: int
    """The events matched in each run."""
    score: PolicyScore
    shares: Floats
    """Each arm's share of the matches."""
    curve: Mapping[int, LogEstimate]
    """The mean reward so far, by the number of matches."""
    eliminated: float | None
    """How many arms a run dropped for good, on average. None for a rule that never drops one."""
    scaled: Mapping[str, float]
    """The parameters that were fitted to the size of the log's rewards."""

    @property
    def label(self) -> str:
        return self.policy.label

    @cached_property
    def mean_reward(self) -> LogEstimate:
        """The mean reward of a matched event."""
        return self.score.estimate_mean_reward()

    @cached_property
    def lift(self) -> LogEstimate:
        """The mean reward, less that of the log's own allocation."""
        return self.score.estimate_lift()


@dataclass(frozen=True, eq=False, repr=False)
class ReplayData:
    log: Log
    events: UsableEvents
    settings: RunSettings
    outcomes: Sequence[ReplayOutcome]

    def __getitem__(self, key: int | str) -> ReplayOutcome:
        if isinstance(key, int):
            return self.outcomes[key]
        names = [outcome.name for outcome in self]
        if key not in names:
            raise build_unknown_name_error("policy", key, names)
        return self.outcomes[names.index(key)]

    def __iter__(self) -> Iterator[ReplayOutcome]:
        return iter(self.outcomes)

    @property
    def policies(self) -> list[Policy]:
        return [outcome.policy for outcome in self]

    @property
    def matches(self) -> int:
        """The events that each run of each policy matches by its end."""
        return self.events.match_count

    @property
    def progress(self) -> float:
        """Below 1 for the partial results of `stream_replay`."""
        return sum(outcome.matches for outcome in self) / (len(self.outcomes) * self.matches)

    @cached_property
    def whole_traffic(self) -> Gain | None:
        """The `mean`, `low` and `high` change in the total reward, had Thompson sampling had every event.

        It is simulated from the arms' posteriors. None if the log has too few outcomes for that, or if its
        logger chose by who the visitor was, which the simulation cannot reproduce.
        """
        if is_personalised(self.log):
            return None
        return simulate_whole_traffic(self.log, self.settings.seed)

    def difference(self, first: int | str, second: int | str) -> LogEstimate:
        """The first policy's mean reward minus the second's."""
        return self[first].score.estimate_difference(self[second].score)
