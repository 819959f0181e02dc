"""All runs of one policy, split into shards that fit the processor's cache and can run on other workers."""

from collections.abc import Callable
from math import ceil, inf
from time import perf_counter

from bandits.core import limits
from bandits.core.errors import InputError
from bandits.core.scheduler import get_or_create_cached, run_slices
from bandits.engine.pending import estimate_bytes_per_reward
from bandits.engine.record import Record
from bandits.engine.simulation import Simulation
from bandits.experiment import MAX_FULLY_RECORDED_ROUNDS, Experiment
from bandits.policies import Policy

_MAX_CELLS_PER_SHARD = 8192
_MIN_CELLS_PER_SHARD = 500  # a smaller shard takes nearly as long as one of twice its size
_MAX_PENDING_BYTES_PER_SHARD = 100e6
_MATRIX_ENTRIES_PER_CELL = 32  # a linear policy's matrix entries that cost as much as one cell
_PROGRESS_INTERVAL_SECONDS = 0.05


def split_runs(experiment: Experiment, min_shard_count: int = 1, worker_count: int = 1) -> list[range]:
    """Return each shard's runs. Long delays give smaller shards, to bound the memory of pending rewards."""
    run_count, arms = experiment.runs, experiment.arms
    # Policies differ in cost, so each worker gets a shard of every policy if the shards are large enough.
    parallel_shard_count = min(worker_count, run_count * arms.count // _MIN_CELLS_PER_SHARD)
    cells_per_run = arms.count * max(1, arms.features**2 / _MATRIX_ENTRIES_PER_CELL)
    shards_per_run = max(
        cells_per_run / _MAX_CELLS_PER_SHARD,
        _estimate_pending_bytes(experiment) / _MAX_PENDING_BYTES_PER_SHARD,
    )
    shard_count = min(run_count, max(min_shard_count, parallel_shard_count, ceil(run_count * shards_per_run)))
    return [
        range(run_count * shard // shard_count, run_count * (shard + 1) // shard_count)
        for shard in range(shard_count)
    ]


def _estimate_pending_bytes(experiment: Experiment) -> float:
    """Return the memory that one run's pending rewards need, or raise if it exceeds the limit."""
    arms, delay = experiment.arms, experiment.delay
    note_size = max(
        max(arms.features, 1)
        if policy.needs_context
        else policy.get_note_size(arms.count, binary=arms.binary)
        for policy in experiment.policies
    )
    bytes_per_reward = estimate_bytes_per_reward(delay, binary=arms.binary, note_size=note_size)
    pending_bytes = delay.estimate_pending_count(experiment.rounds) * bytes_per_reward
    if pending_bytes > limits.MAX_PENDING_BYTES:
        raise InputError(
            f"With delay {delay} and rounds {experiment.rounds:,}, one run's pending rewards need "
            f"{pending_bytes / 1e6:,.0f} MB; the limit is {limits.MAX_PENDING_BYTES / 1e6:,.0f} MB. "
            "Reduce delay or rounds.",
            "delay",
        )
    return pending_bytes


def simulate_shard(
    experiment: Experiment,
    policy: Policy,
    runs: range,
    *,
    shortcuts: bool = True,
    on_progress: Callable[[float], object] = lambda fraction: None,
) -> Record:
    """Play `runs` to the horizon. Without `shortcuts`, every round is stepped, with the same result."""
    simulation = Simulation(experiment, policy, runs, shortcuts=shortcuts)
    for fraction in run_slices([simulation], _PROGRESS_INTERVAL_SECONDS):
        on_progress(fraction)
    return simulation.get_record()


class Task:
    """Plays one policy's shards in order. Its record grows first in rounds, and then in runs.

    Attributes:
        assigned_shards: The indices of the shards that other workers are playing.
        has_failed: Whether a slice raised or was interrupted, which leaves the state unusable.
    """

    def __init__(self, experiment: Experiment, worker_count: int = 1) -> None:
        self._experiment = experiment
        (self._policy,) = experiment.policies
        if experiment.rounds <= MAX_FULLY_RECORDED_ROUNDS:
            worker_count = (
                1  # transferring such a record between a page's workers is slower than computing it
            )
        self._shards = split_runs(experiment, worker_count=worker_count)
        self._current_shard = 0  # all earlier shards are in _merged_records
        self._simulation: Simulation | None = None
        self._merged_records: list[Record] = []
        self._unmerged_records: dict[int, Record] = {}
        self._elapsed_seconds = 0.0
        self._played_shard_count = 0.0
        self.assigned_shards: set[int] = set()
        self.has_failed = False
        checkpoint_count, arm_count = len(experiment.checkpoints), experiment.arms.count
        run_bytes = 24 * (checkpoint_count + arm_count)
        self._record_bytes = experiment.runs * run_bytes + 8 * checkpoint_count * arm_count
        self._pending_bytes = int(_estimate_pending_bytes(experiment)) * len(self._shards[0])

    @property
    def size_bytes(self) -> int:
        """An estimate of the memory held."""
        if self._simulation is None:
            return self._record_bytes
        return self._record_bytes + self._simulation.working_bytes + self._pending_bytes

    @property
    def progress(self) -> float:
        finished_count = self._current_shard + len(self._unmerged_records)
        return (finished_count + self._current_shard_progress) / len(self._shards)

    @property
    def _current_shard_progress(self) -> float:
        return self._simulation.progress if self._simulation else 0.0

    def get_priority(self) -> float:
        """Return the key for `run_slices`, least first. A shard assigned to another worker comes last."""
        progress = self.progress
        if progress == 1:
            return inf
        if progress > 0 and self._current_shard in self.assigned_shards:
            return progress + 1
        return progress

    def get_pending_shards(self) -> list[int]:
        """Return the indices of the shards that are neither finished nor assigned."""
        unmerged = set(range(self._current_shard, len(self._shards)))
        return sorted(unmerged - self.assigned_shards - self._unmerged_records.keys())

    def has_started(self, shard: int) -> bool:
        return shard == self._current_shard

    def estimate_remaining_seconds(self, shard: int) -> float:
        seconds_per_shard = self._elapsed_seconds / (self._played_shard_count or 1)
        if self.has_started(shard):
            return seconds_per_shard * (1 - self._current_shard_progress)
        return seconds_per_shard

    def estimate_record_bytes(self, shard: int) -> int:
        return self._record_bytes * len(self._shards[shard]) // self._experiment.runs

    def assign_shard(self, shard: int) -> tuple[Experiment, Policy, range]:
        """Mark `shard` as assigned, and return the arguments of its `Simulation`."""
        self.assigned_shards.add(shard)
        return self._experiment, self._policy, self._shards[shard]

    def merge_shard(self, shard: int, record: Record | None) -> None:
        """Accept the record of `shard`. None cancels its assignment."""
        self.assigned_shards.discard(shard)
        if record is None or shard < self._current_shard:
            return
        self._unmerged_records[shard] = record
        while self._current_shard in self._unmerged_records:
            records = self._merged_records
            records.append(self._unmerged_records.pop(self._current_shard))
            # Each record has its own arm_pulls. Concatenating sums them before they dominate the memory.
            if len(records) * records[0].arm_pulls.size > records[0].regret.size:
                self._merged_records = [Record.concatenate(records)]
            self._current_shard += 1
            self._simulation = None

    def advance(self) -> None:
        self.has_failed = True  # remains set if anything below raises
        if self._simulation is None:
            self._simulation = Simulation(self._experiment, self._policy, self._shards[self._current_shard])
        start_time, start_progress = perf_counter(), self._simulation.progress
        self._simulation.advance()
        self._elapsed_seconds += perf_counter() - start_time
        self._played_shard_count += self._simulation.progress - start_progress
        if self._simulation.progress == 1:
            self.merge_shard(self._current_shard, self._simulation.get_record())
        self.has_failed = False

    def get_record(self) -> Record:
        if not self._merged_records:
            assert self._simulation, "advance() must be called before get_record()"
            return self._simulation.get_record()
        self._merged_records = [Record.concatenate(self._merged_records)]
        return self._merged_records[0]


class Cache:
    """Keeps recent policies' work, finished or not, so that only what has changed is recomputed.

    Args:
        megabytes: The memory above which the least recently used work is evicted.
        entries: The largest number of policies whose work is kept.
    """

    def __init__(self, megabytes: float = 64, entries: int = 24) -> None:
        self._max_bytes, self._max_entries = megabytes * 1e6, entries
        self._tasks: dict[Experiment, Task] = {}
        self.worker_count = 1

    def get_tasks(self, experiment: Experiment) -> list[Task]:
        """Return a task for each policy of `experiment`."""
        self._tasks = {key: task for key, task in self._tasks.items() if not task.has_failed}
        return get_or_create_cached(
            self._tasks, experiment.split_by_policy(), lambda key: Task(key, self.worker_count), self._is_full
        )

    def _is_full(self) -> bool:
        total_bytes = sum(task.size_bytes for task in self._tasks.values())
        return len(self._tasks) > self._max_entries or total_bytes > self._max_bytes
