"""Delegates shards of a long job to the page's secondary workers.

The primary worker gives an assigned shard the lowest priority, and runs it itself if it has no other work.
So a slow or lost worker delays nothing, and the result is the same whichever worker finishes first.
"""

import pickle
from base64 import b64decode, b64encode
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from typing import Any

from bandits.core.scheduler import run_slices
from bandits.engine.simulation import Simulation
from bandits.engine.tasks import Task
from bandits.figures.figure import SLICE_SECONDS
from bandits.figures.workspace import Workspace
from bandits.worker.messages import Heartbeat, ShardAssignment, ShardResult

MIN_SHARD_SECONDS = 0.1
_TRANSFER_SECONDS_PER_BYTE = 4e-8


@dataclass(frozen=True)
class _Shard:
    task: Task
    index: int

    @property
    def remaining_seconds(self) -> float:
        return self.task.estimate_remaining_seconds(self.index)

    @property
    def transfer_seconds(self) -> float:
        return _TRANSFER_SECONDS_PER_BYTE * self.task.estimate_record_bytes(self.index)


class Delegator:
    """Tracks the shards of a workspace's active tasks that other workers are running."""

    def __init__(self, workspace: Workspace, min_shard_seconds: float = MIN_SHARD_SECONDS) -> None:
        self._workspace = workspace
        self._min_shard_seconds = min_shard_seconds
        self._ids = count(1)
        self._assigned: dict[int, _Shard] = {}

    def get_pending_shards(self) -> list[int]:
        """The ids of the assigned shards whose records are still needed."""
        return [
            shard_id
            for shard_id, shard in self._assigned.items()
            if shard.task in self._workspace.active_tasks and shard.index in shard.task.assigned_shards
        ]

    def assign_shard(self) -> ShardAssignment | None:
        """The longest shard that is worth transferring. The primary worker keeps the longest started one."""
        tasks = self._workspace.active_tasks
        shards = [_Shard(task, index) for task in tasks for index in task.get_pending_shards()]
        if not shards:
            return None
        shards.sort(key=lambda shard: shard.remaining_seconds, reverse=True)
        shards.remove(next((shard for shard in shards if shard.task.has_started(shard.index)), shards[0]))
        for shard in shards:
            if shard.remaining_seconds > self._min_shard_seconds + shard.transfer_seconds:
                shard_id = next(self._ids)
                self._assigned[shard_id] = shard
                return ShardAssignment(shard_id, _serialize(shard.task.assign_shard(shard.index)))
        return None

    def merge_shard(self, shard_id: int, record: str | None) -> None:
        """If `record` is None, the shard becomes pending again."""
        if shard := self._assigned.pop(shard_id, None):
            shard.task.merge_shard(shard.index, _deserialize(record) if record else None)


def run_shard(shard: str) -> Iterator[Heartbeat | ShardResult]:
    """Runs in a secondary worker."""
    simulation = Simulation(*_deserialize(shard))
    for progress in run_slices([simulation], SLICE_SECONDS):
        yield ShardResult(_serialize(simulation.get_record())) if progress == 1 else Heartbeat()


def _serialize(value: object) -> str:
    return b64encode(pickle.dumps(value)).decode()


def _deserialize(text: str) -> Any:
    """`text` only ever comes from another worker of the same page, so unpickling it is safe."""
    return pickle.loads(b64decode(text))
