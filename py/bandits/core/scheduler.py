"""Cooperative scheduling of long computations in slices, and caching of their tasks."""

from collections.abc import Callable, Generator, Hashable, Iterator, Sequence
from math import inf
from operator import attrgetter
from time import perf_counter
from typing import Protocol


class SlicedTask(Protocol):
    @property
    def progress(self) -> float: ...

    def advance(self) -> None:
        """Compute for a few milliseconds. The result does not depend on the slice boundaries."""


def run_slices[Task: SlicedTask](
    tasks: Sequence[Task],
    report_interval: float = inf,
    priority: Callable[[Task], float] = attrgetter("progress"),
) -> Iterator[float]:
    """Repeatedly advance the task with the lowest `priority` value.

    Once every task has started, yields the mean progress every `report_interval` seconds.
    """
    deadline = perf_counter() + report_interval
    while (next_task := min(tasks, key=priority)).progress < 1:
        if next_task.progress and perf_counter() > deadline:
            yield sum(task.progress for task in tasks) / len(tasks)
            deadline = perf_counter() + report_interval
            if next_task.progress == 1:  # another job that shares the task completed it during the yield
                continue
        next_task.advance()
    yield 1.0


def get_or_create_cached[Key: Hashable, Value](
    cache: dict[Key, Value],
    keys: Sequence[Key],
    create: Callable[[Key], Value],
    is_full: Callable[[], bool] = lambda: True,
) -> list[Value]:
    """Return the entry for each key, creating missing ones. While `is_full()`, evict others in LRU order.

    `create` receives only the key, so the key necessarily holds every input.
    """
    for key in keys:
        cache[key] = cache.pop(key) if key in cache else create(key)
    while len(cache) > len(set(keys)) and is_full():
        del cache[next(iter(cache))]
    return [cache[key] for key in keys]


def map_progress[Step, Value, Report](
    work: Generator[Step, None, Value], transform: Callable[[Step], Report]
) -> Generator[Report, None, Value]:
    """Apply `transform` to each value that `work` yields, and return its return value."""
    while True:
        try:
            step = next(work)
        except StopIteration as stop:
            return stop.value  # type: ignore[no-any-return]
        yield transform(step)


def run_to_completion[Value](work: Generator[object, None, Value]) -> Value:
    """Exhaust the generator `work` and return its return value."""
    try:
        while True:
            next(work)
    except StopIteration as stop:
        return stop.value  # type: ignore[no-any-return]
