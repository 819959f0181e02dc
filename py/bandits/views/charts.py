"""Charts. `colour` and `dash` index the page's eight colours and dashes; no colour means the text colour."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from bandits.stats.estimates import compute_shared_histograms
from bandits.views.nodes import Node

Values = Sequence[float] | NDArray[Any]

MAX_POINTS = 200


@dataclass
class Tick:
    value: float
    label: str


@dataclass
class Axis:
    """An end that is not given is fitted to the data. What lies past a given end is clipped."""

    label: str = ""
    _: KW_ONLY
    minimum: float | None = None
    maximum: float | None = None
    log: bool = False
    percent: bool = False
    ticks: Sequence[Tick] | None = None


@dataclass
class Line:
    """A series, labelled at its end, with a band from `low` to `high`. NaN leaves a gap.

    A "faint" line is one run among many, a "guide" is thin and dotted, and "points" are not joined.
    """

    label: str
    x: Values
    y: Values
    _: KW_ONLY
    low: Values | None = None
    high: Values | None = None
    colour: int | None = None
    dash: int | None = None
    style: Literal["line", "faint", "guide", "points", "line-points"] = "line"


@dataclass
class Reference:
    """A labelled line across the chart at one value of an axis, shaded from `low` to `high`."""

    value: float
    label: str = ""
    _: KW_ONLY
    axis: Literal["x", "y"] = "x"
    low: float | None = None
    high: float | None = None


@dataclass
class Marker:
    x: float
    y: float
    label: str = ""
    _: KW_ONLY
    colour: int | None = None


@dataclass
class Cursor:
    """Binds an integer, view-only setting to the x axis: hovering previews it and a click sets it."""

    key: str
    value: int
    minimum: int
    maximum: int


@dataclass
class LineChart(Node):
    """The title says what the y axis shows, so that axis needs no label."""

    title: str
    x: Axis
    y: Axis
    lines: Sequence[Line]
    _: KW_ONLY
    references: Sequence[Reference] = ()
    markers: Sequence[Marker] = ()
    cursor: Cursor | None = None
    height: int = 260


@dataclass
class Shape:
    """An outline over the axis, scaled to its row. With one more x than y it is a histogram's steps."""

    x: Values
    y: Values


@dataclass
class Mark:
    """A further value on a row. The chart's key explains each symbol by its label."""

    value: float
    label: str
    symbol: Literal["diamond", "tick", "ring"] = "diamond"


@dataclass
class Row:
    """One category: a value, an interval, a shape, or several of these."""

    label: str
    value: float | None = None
    _: KW_ONLY
    text: str = ""
    low: float | None = None
    high: float | None = None
    shape: Shape | None = None
    marks: Sequence[Mark] = ()
    colour: int | None = None
    emphasis: Literal["strong", "muted"] | None = None


@dataclass
class RowChart(Node):
    """Categories down the page along one axis, with values as dots or as bars from zero."""

    title: str
    x: Axis
    rows: Sequence[Row]
    _: KW_ONLY
    style: Literal["dots", "bars"] = "dots"
    references: Sequence[Reference] = ()
    shape_height: int = 36


def downsample_indices(x: Values, *, log: bool = False, max_points: int = MAX_POINTS) -> NDArray[np.intp]:
    """Return at most `max_points` evenly spaced indices of the ascending `x`, including both ends."""
    if len(x) <= max_points:
        return np.arange(len(x))
    first, last = float(x[0]), float(x[-1])
    targets = np.geomspace(first, last, max_points) if log else np.linspace(first, last, max_points)
    # Rounding keeps a last-bit difference between runtimes from picking another point.
    indices: NDArray[np.intp] = np.minimum(np.searchsorted(x, targets.round(6)), len(x) - 1)
    return indices[np.diff(indices, prepend=-1) > 0]


def build_histograms(samples: Sequence[Values], bins: int = 30) -> list[Shape]:
    """One histogram for each sample, all on the same bins."""
    edges, counts = compute_shared_histograms(samples, bins)
    return [Shape(edges, sample_counts) for sample_counts in counts]
