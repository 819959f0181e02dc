"""Runs an experiment to completion, or as a stream of partial results."""

from collections.abc import Callable, Iterator, Sequence
from itertools import batched
from math import ceil, inf
from typing import TYPE_CHECKING, Any, NamedTuple

from bandits.core.scheduler import run_slices
from bandits.engine.record import Record
from bandits.engine.tasks import Cache, Task, simulate_shard, split_runs
from bandits.experiment import Experiment
from bandits.policies import Policy
from bandits.simulation.outcome import Outcome
from bandits.simulation.result import Result

if TYPE_CHECKING:
    from concurrent.futures import Executor as Executor
else:
    Executor = Any  # importing concurrent.futures would delay the page's first result

_PROGRESS_INTERVAL_SECONDS = 0.1


class Shard(NamedTuple):
    """A unit of work that any process can do: one policy in some of the runs."""

    policy: Policy
    runs: range


def _build_result(experiment: Experiment, records: Sequence[Record], progress: float = 1.0) -> Result:
    outcomes = []
    for name, policy, record in zip(experiment.names, experiment.policies, records, strict=True):
        rounds = experiment.checkpoints[: len(record.regret)]
        outcomes.append(Outcome(name, policy, rounds, record, experiment.arms.stationary))
    return Result(experiment, outcomes, progress)


def _build_partial_result(experiment: Experiment, tasks: Sequence[Task]) -> Result:
    progress = sum(task.progress for task in tasks) / len(tasks)
    return _build_result(experiment, [task.get_record() for task in tasks], progress)


def stream(experiment: Experiment, cache: Cache | None = None, *, every: float = 0.04) -> Iterator[Result]:
    """Yield partial results, and finally the complete one. Stop iterating to cancel.

    Args:
        experiment: What to run.
        cache: Keeps each policy's work, so that a later experiment recomputes only what has changed.
        every: The seconds of work between two results.

    Examples:
        >>> results = list(stream(Experiment([0.6, 0.4], ["greedy"], rounds=100), every=0))
        >>> results[0].progress < results[-1].progress == 1
        True
    """
    return (result for (result,) in stream_all([experiment], cache or Cache(), every))


def stream_all(experiments: Sequence[Experiment], cache: Cache, every: float) -> Iterator[list[Result]]:
    """Like `stream`, for several experiments that advance at the same rate."""
    task_lists = [cache.get_tasks(experiment) for experiment in experiments]
    for _ in run_slices([task for tasks in task_lists for task in tasks], every, Task.get_priority):
        yield list(map(_build_partial_result, experiments, task_lists, strict=True))


def split_experiment(experiment: Experiment, worker_count: int) -> list[Shard]:
    """Return shards for about `worker_count` workers. The split never changes the result."""
    min_shards_per_policy = ceil(worker_count / len(experiment.policies))
    run_ranges = split_runs(experiment, min_shards_per_policy, worker_count)
    return [Shard(policy, runs) for policy in experiment.policies for runs in run_ranges]


def assemble_result(experiment: Experiment, records: Sequence[Record]) -> Result:
    """Build the result from each shard's record, in the order of `split_experiment`."""
    records_by_policy = batched(records, len(records) // len(experiment.policies), strict=True)
    return _build_result(experiment, [Record.concatenate(parts) for parts in records_by_policy])


def run(
    experiment: Experiment,
    executor: Executor | None = None,
    *,
    pieces: int = 8,
    progress: Callable[[float], object] | None = None,
) -> Result:
    """Run an experiment to its end.

    Args:
        experiment: What to run.
        executor: Any `concurrent.futures` executor to spread the work over. The result is the same.
        pieces: With an executor, split the work into at least this many pieces: about one for each worker.
        progress: Called with the fraction done: ten times a second or, with an executor, after each piece.

    Examples:
        >>> result = run(Experiment([0.6, 0.5, 0.4], ["greedy", "ucb1:c=0.5"], rounds=1000))
        >>> [outcome.name for outcome in result.ranking()]
        ['ucb1:c=0.5', 'greedy']
        >>> round(result.regret("ucb1").mean, 1)
        16.2
    """
    on_progress = progress or (lambda fraction: None)
    if executor is not None:
        return _run_on_executor(experiment, executor, pieces, on_progress)
    for result in stream(experiment, every=_PROGRESS_INTERVAL_SECONDS if progress else inf):
        on_progress(result.progress)
    return result


def _run_on_executor(
    experiment: Experiment, executor: Executor, worker_count: int, on_progress: Callable[[float], object]
) -> Result:
    from concurrent.futures import as_completed

    futures = []
    try:
        for shard in split_experiment(experiment, worker_count):
            futures.append(executor.submit(simulate_shard, experiment, shard.policy, shard.runs))
        for completed_count, future in enumerate(as_completed(futures), 1):
            future.result()  # raises a shard's error without waiting for the others
            on_progress(completed_count / len(futures))
    finally:
        for future in futures:
            future.cancel()
    return assemble_result(experiment, [future.result() for future in futures])
