"""The interface of a store."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Protocol

from bandits.agent.records import ChoiceRecord


class Store(Protocol):
    """Call `commit_reward`, `read_history` and `close` outside a transaction, and the others inside one."""

    def transaction(self) -> AbstractContextManager[object]:
        """Excludes every other thread and process. Its writes are durable once it has exited."""

    def add_pending(self, records: Sequence[ChoiceRecord]) -> None:
        """`records` are in the order of their rounds."""

    def commit_reward(self, choice_id: int, reward: float, min_time: float | None) -> bool:
        """Move a pending choice to the history, in a transaction of its own.

        Returns False if there is no such choice, or it is older than `min_time`.
        """

    def expire_pending(self, min_time: float) -> None:
        """Give the reward 0 to the pending choices that are older than `min_time`."""

    def limit_pending(self, max_count: int, reward: float | None) -> None:
        """Give `reward` to all but the newest `max_count` pending choices, or delete them if it is None."""

    def read_pending(self, rounds: range) -> list[ChoiceRecord]:
        """In the order of their rounds."""

    def read_unlearned(self, learned_count: int) -> list[ChoiceRecord]:
        """The rewarded choices after the first `learned_count`, in the order of their rewards."""

    def read_history(self, learned_count: int) -> list[ChoiceRecord]:
        """Those that it has kept of the first `learned_count` rewarded choices. It blocks no one for long."""

    def close(self) -> None: ...


@dataclass(frozen=True)
class JournalUpdate:
    snapshot: str | None
    """The model to start from, or None if `steps` continue the caller's own."""
    steps: list[str]
    version: int
    """The version of the model after `steps`."""


class SharedStore(Store, Protocol):
    """Also keeps the model, as a snapshot and the steps since. Each step or snapshot adds 1 to the version.

    A process keeps a copy of the model, and replays the others' steps. So a choice writes one small row,
    however large the policy's memory is.
    """

    def transaction(self, on_rollback: Callable[[], None] | None = None) -> AbstractContextManager[object]:
        """If it fails, it calls `on_rollback` before another thread can start a transaction."""

    def add_history(self, records: Sequence[ChoiceRecord]) -> None:
        """`records` have their rewards."""

    def read_journal(self, version: int | None) -> JournalUpdate:
        """What a model at `version` lacks. With None, or a version that is too old, it has a snapshot."""

    def append_step(self, version: int, step: str) -> None: ...

    def write_snapshot(self, version: int, snapshot: str) -> None:
        """If no step has this version, every other process must load the snapshot."""
