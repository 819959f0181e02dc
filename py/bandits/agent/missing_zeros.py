"""Detects an application that reports its successes and never its zeros."""

from collections.abc import Sequence
from dataclasses import dataclass

from bandits.agent.records import ChoiceRecord

MISSING_ZEROS_ADVICE = (
    "Pass reward_window=SECONDS to count a choice with no reward as 0 after that time, or report the zeros. "
    "If a missing reward means unknown, pass reward_window=math.inf."
)
_LAG_FACTOR = 2  # a choice is overdue after this many times the longest lag of any reward
_MIN_CHECK_INTERVAL = 64  # in rounds
_MIN_OVERDUE_COUNT = 100
_MIN_EVIDENCE = 2_000  # rewards × overdue choices, so that a few rewards need many overdue choices


@dataclass
class MissingZerosMonitor:
    """Until a zero is reported, overdue choices are learned as zeros, and stay open for their real reward.

    Raising an error instead would stop an application that reports its zeros later than its successes.
    The field names are keys of the stored formats.
    """

    has_zero: bool = False
    reward_count: int = 0
    max_lag: int = 0
    """In rounds, from a choice to its reward."""
    checked_round: int = 0
    assumed_zero_round: int = 0
    """Choices up to this round that had no reward were learned as zeros."""

    @property
    def is_assuming_zeros(self) -> bool:
        return self.assumed_zero_round > 0 and not self.has_zero

    def add_rewarded(self, records: Sequence[ChoiceRecord], current_round: int) -> None:
        if self.has_zero or not records:
            return
        self.has_zero = any(record.reward is not None and record.reward <= 0 for record in records)
        self.reward_count += len(records)
        self.max_lag = max(self.max_lag, current_round - min(record.round for record in records))

    def get_overdue_rounds(self, current_round: int) -> range:
        """The rounds to search for pending choices. Empty unless a check is due."""
        interval = max(_MIN_CHECK_INTERVAL, self.max_lag // 4)
        if self.has_zero or not self.reward_count or current_round < self.checked_round + interval:
            return range(0)
        return range(self.assumed_zero_round + 1, current_round - _LAG_FACTOR * self.max_lag)

    def select_assumed_zeros(self, overdue: list[ChoiceRecord]) -> list[ChoiceRecord]:
        is_conclusive = (
            len(overdue) >= _MIN_OVERDUE_COUNT and len(overdue) * self.reward_count >= _MIN_EVIDENCE
        )
        return overdue if self.assumed_zero_round or is_conclusive else []
