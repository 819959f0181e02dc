"""What a benchmark reports, and how it times."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from statistics import median


@dataclass(frozen=True)
class Measurement:
    """One measure, where less is better. `target` caps the ratio, or `value` if there is no comparator."""

    measure: str
    value: float
    unit: str
    comparator: float | None = None
    comparator_name: str = ""
    target: float | None = None

    @property
    def ratio(self) -> float | None:
        return None if self.comparator is None else self.value / self.comparator

    @property
    def misses_target(self) -> bool:
        return self.target is not None and (self.value if self.ratio is None else self.ratio) > self.target

    def format_cells(self) -> list[str]:
        value_text = f"{_format_value(self.value)} {self.unit}"
        if self.comparator is None:
            comparison, unit = ["", ""], f" {self.unit}"
        else:
            comparator_text = f"{_format_value(self.comparator)} {self.unit} ({self.comparator_name})"
            comparison, unit = [comparator_text, _format_value(self.ratio)], ""
        target = (
            ""
            if self.target is None
            else f"≤ {self.target:g}{unit}: {'MISSED' if self.misses_target else 'met'}"
        )
        return [self.measure, value_text, *comparison, target]


def _format_value(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def measure_seconds(
    function: Callable[[], object], repeats: int = 3, clock: Callable[[], float] = time.perf_counter
) -> float:
    """The median time that `function` takes."""
    times = []
    for _ in range(repeats):
        start = clock()
        function()
        times.append(clock() - start)
    return median(times)
