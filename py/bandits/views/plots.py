"""Renders a line chart with Matplotlib, which the extra `plot` installs."""

import io
import textwrap
from pathlib import Path

import numpy as np

from bandits.core.errors import InputError
from bandits.core.files import FilePath, validate_writable, write_atomically
from bandits.core.formatting import escape_unprintable
from bandits.views.charts import Line, LineChart

try:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from matplotlib.lines import Line2D
    from matplotlib.ticker import PercentFormatter, StrMethodFormatter
except ModuleNotFoundError as error:
    raise ModuleNotFoundError("Plots need matplotlib: pip install matplotlib", name=error.name) from None

# The site's light theme, so that a policy looks the same everywhere. A test keeps the two equal.
COLOURS = ("#0b68b0", "#c4480a", "#00785a", "#ab3f86", "#8f6a00", "#5540c4", "#0a7a94", "#59636e")
DASHES = ((), (7, 3), (2, 3), (10, 3, 2, 3), (4, 4), (13, 4), (7, 3, 2, 3, 2, 3), (2, 6))
_FIGURE_SIZE = (8, 4.5)
_MAX_Y_LABEL_WIDTH = 50  # characters
_IMAGE_FORMATS = ("png", "svg", "pdf")


def plot_chart(chart: LineChart, axes: Axes | None = None) -> Axes:
    """Draw the lines and bands of `chart` into `axes`, by default those of a new pyplot figure."""
    if axes is None:
        from matplotlib import pyplot

        axes = pyplot.figure(figsize=_FIGURE_SIZE, layout="constrained").add_subplot()
    handles = [_plot_line(axes, line) for line in chart.lines]
    if chart.x.log:
        axes.set_xscale("log")
    else:
        axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.10g}"))
    if chart.y.log:
        axes.set_yscale("log")
    if chart.y.percent:
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.set_xlim(chart.x.minimum, chart.x.maximum)
    axes.set_ylim(chart.y.minimum, chart.y.maximum)
    axes.spines[["top", "right"]].set_visible(False)
    texts = [
        axes.set_xlabel(escape_unprintable(chart.x.label)),
        axes.set_ylabel(textwrap.fill(escape_unprintable(chart.y.label), _MAX_Y_LABEL_WIDTH)),
        axes.set_title(escape_unprintable(chart.title), loc="left", fontsize="medium"),
        *axes.legend(handles=handles, frameon=False).get_texts(),
    ]
    for text in texts:
        text.set_parse_math(False)  # a user's label may contain dollar signs
    return axes


def _plot_line(axes: Axes, line: Line) -> Line2D:
    colour = COLOURS[-1 if line.colour is None else line.colour]
    (handle,) = axes.plot(
        line.x,
        line.y,
        color=colour,
        dashes=[length / 2 for length in DASHES[line.dash or 0]],
        marker="o" if line.style == "line-points" else "",
        markersize=4,
        label=escape_unprintable(line.label),
    )
    if line.low is not None and line.high is not None:
        axes.fill_between(np.asarray(line.x), line.low, line.high, color=colour, alpha=0.15, linewidth=0)
    return handle


def get_image_format(path: FilePath) -> str:
    """Return the format that the suffix of `path` selects. Raises if the file could not be written."""
    validate_writable(path)
    image_format = Path(path).suffix[1:].lower()
    if image_format not in _IMAGE_FORMATS:
        raise InputError(f"The path of a plot must end in .png, .svg or .pdf; got {path}.")
    return image_format


def save_plot(chart: LineChart, path: FilePath) -> None:
    """Write `chart` to `path` atomically, without opening a window."""
    figure = Figure(figsize=_FIGURE_SIZE, layout="constrained")
    plot_chart(chart, figure.add_subplot())
    image = io.BytesIO()
    figure.savefig(image, format=get_image_format(path), dpi=150)
    write_atomically(path, image.getvalue())
