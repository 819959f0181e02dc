"""A figure's computation, advanced in time slices."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from time import perf_counter
from typing import Any

from bandits.figures.figure import SLICE_SECONDS

# More workers are started for a job that has run for this long and needs this much longer.
_LONG_JOB_ELAPSED_SECONDS = 1.0
_LONG_JOB_REMAINING_SECONDS = 2.0
_MIN_SECONDS_FOR_ESTIMATE = 0.5


@dataclass(frozen=True)
class Timing:
    slice_seconds: float = SLICE_SECONDS
    # A result that is complete within this interval is rendered once, without partial views.
    min_view_interval: float = 0.12
    clock: Callable[[], float] = perf_counter


class Computation:
    """The work for one set of inputs. It outlives a job, so a view-only change does not restart it."""

    def __init__(self, inputs: object, steps: Iterator[tuple[float, Any]], timing: Timing) -> None:
        self.inputs = inputs
        self.result: Any = None
        self.progress = 0.0
        self.elapsed_seconds = 0.0
        self.has_started = False
        self.is_complete = False
        self._steps = steps
        self._timing = timing
        # The first step may include cached work, so the time estimate excludes it.
        self._first_step_seconds = 0.0
        self._first_step_progress = 0.0

    def run_slice(self) -> None:
        clock = self._timing.clock
        start = clock()
        for progress, result in self._steps:
            self.progress, self.result = float(progress), result
            if not self.has_started:
                self.has_started = True
                self._first_step_seconds, self._first_step_progress = clock() - start, self.progress
            if progress < 1 and clock() - start >= self._timing.slice_seconds:
                break
        else:
            self.is_complete = True
        self.elapsed_seconds += clock() - start

    @property
    def is_long(self) -> bool:
        remaining_seconds = self.elapsed_seconds * (1 - self.progress) / (self.progress or 1)
        return (
            self.elapsed_seconds > _LONG_JOB_ELAPSED_SECONDS
            and remaining_seconds > _LONG_JOB_REMAINING_SECONDS
        )

    def estimate_remaining_seconds(self) -> float | None:
        """None until enough progress has been measured."""
        seconds = self.elapsed_seconds - self._first_step_seconds
        progress = self.progress - self._first_step_progress
        if seconds <= _MIN_SECONDS_FOR_ESTIMATE or progress <= 0:
            return None
        return seconds / progress * (1 - self.progress)
