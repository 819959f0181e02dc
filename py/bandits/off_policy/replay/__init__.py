"""Replay: what a policy would have earned on a logged experiment (Li, Chu, Langford and Wang 2011)."""

from bandits.off_policy.errors import NoEstimate
from bandits.off_policy.replay.outcomes import ReplayOutcome
from bandits.off_policy.replay.result import ReplayResult
from bandits.off_policy.replay.runner import replay, stream_replay
from bandits.off_policy.replay.settings import DEFAULT_POLICIES, DEFAULT_RUNS, MAX_RUNS

__all__ = [
    "DEFAULT_POLICIES",
    "DEFAULT_RUNS",
    "MAX_RUNS",
    "NoEstimate",
    "ReplayOutcome",
    "ReplayResult",
    "replay",
    "stream_replay",
]
