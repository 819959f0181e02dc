"""Intervals and lines as plain SVG, for reports that must open without the site's scripts."""

from collections.abc import Callable, Iterable
from html import escape
from math import ceil, floor, log10

import numpy as np

from bandits.core.formatting import escape_unprintable, format_number
from bandits.views.charts import Axis, LineChart, Row, RowChart, Values

_WIDTH, _LEFT, _RIGHT, _ROW_HEIGHT = 480, 48, 460, 38
_COLOURS = ("#2b83cc", "#d9601f", "#12966f", "#c0589b", "#a98000", "#7a66e0", "#1897b3", "#7b8591")
_DASHES = ("none", "7 3", "2 3")
type Scale = Callable[[float], float]


def _render_text(x: float, y: float, text: str, anchor: str = "start", fill: str = "currentColor") -> str:
    content = escape(escape_unprintable(text))
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}" fill="{fill}">{content}</text>'


def _render_polyline(points: Iterable[tuple[float, float]], style: str) -> str:
    return f'<polyline points="{" ".join(f"{x:.1f},{y:.1f}" for x, y in points)}" {style}/>'


def _render_grid_line(*points: tuple[float, float], opacity: float = 0.15) -> str:
    return _render_polyline(points, f'stroke="currentColor" opacity="{opacity}"')


def _build_scale(axis: Axis, values: Values, start: float, end: float) -> tuple[Scale, dict[float, str]]:
    """Return the function that maps a value to a pixel, and the tick labels by pixel."""
    low = float(np.nanmin(values)) if axis.minimum is None else axis.minimum
    high = float(np.nanmax(values)) if axis.maximum is None else axis.maximum
    if axis.log:
        log_to_pixel, _ = _build_scale(Axis(), [log10(low), log10(high)], start, end)
        return lambda value: log_to_pixel(log10(value)), {
            log_to_pixel(log10(value)): f"{value:g}" for value in values
        }
    span = high - low or 1.0
    power = floor(log10(span / 5))
    step = next(size * 10.0**power for size in (1, 2, 5, 10) if span / (size * 10.0**power) <= 6)
    ticks = [index * step for index in range(ceil(low / step), floor(high / step) + 1)]

    def to_pixel(value: float) -> float:
        return start + (end - start) * min(1, max(0, (value - low) / span))

    return to_pixel, {
        to_pixel(tick): format_number(tick, max(0, -floor(log10(step) + 1e-9))) for tick in ticks
    }


def _render_x_axis(axis: Axis, ticks: dict[float, str], bottom: float) -> list[str]:
    marks = [
        _render_grid_line((x, 4), (x, bottom)) + _render_text(x, bottom + 15, text, "middle")
        for x, text in ticks.items()
    ]
    return [*marks, _render_text(_WIDTH / 2, bottom + 32, axis.label, "middle")]


def _format_row_label(row: Row) -> str:
    label = f"{row.label:.50}: {row.text}"
    return f"{label} (│ {', '.join(mark.label for mark in row.marks)})" if row.marks else label


def _render_row_chart(chart: RowChart) -> tuple[list[str], float]:
    marks, bottom = [mark.value for mark in chart.references], _ROW_HEIGHT * len(chart.rows) + 6
    ends = [end or 0 for row in chart.rows for end in (row.low, row.high)]
    ends += [mark.value for row in chart.rows for mark in row.marks]
    to_pixel, ticks = _build_scale(chart.x, [*ends, *marks], _WIDTH - _RIGHT, _RIGHT)
    parts = _render_x_axis(chart.x, ticks, bottom) + [
        _render_grid_line((to_pixel(x), 4), (to_pixel(x), bottom), opacity=0.8) for x in marks
    ]
    for y, row in zip(range(30, bottom + 30, _ROW_HEIGHT), chart.rows, strict=False):
        colour = _COLOURS[row.colour or 0]
        parts += [
            _render_text(_WIDTH - _RIGHT + 4, y - 12, _format_row_label(row)),
            _render_polyline(
                [(to_pixel(row.low or 0), y), (to_pixel(row.high or 0), y)],
                f'stroke="{colour}" stroke-width="4"',
            ),
            f'<circle cx="{to_pixel(row.value or 0):.1f}" cy="{y}" r="5" fill="{colour}"/>',
        ]
        for mark in row.marks:
            x = to_pixel(mark.value)
            parts.append(_render_polyline([(x, y - 8), (x, y + 8)], 'stroke="currentColor" stroke-width="2"'))
    return parts, bottom


def _render_line_chart(chart: LineChart) -> tuple[list[str], float]:
    bottom = chart.height - 36
    to_pixel_x, ticks = _build_scale(chart.x, np.concatenate([line.x for line in chart.lines]), _LEFT, _RIGHT)
    to_pixel_y, y_ticks = _build_scale(
        chart.y,
        np.concatenate([y for line in chart.lines for y in (line.y, line.high) if y is not None]),
        bottom,
        8,
    )

    def get_points(x: Values, y: Values) -> list[tuple[float, float]]:
        return [(to_pixel_x(a), to_pixel_y(b)) for a, b in zip(x, y, strict=True) if np.isfinite(b)]

    parts = _render_x_axis(chart.x, ticks, bottom)
    parts += [
        _render_grid_line((_LEFT, y), (_RIGHT, y)) + _render_text(_LEFT - 5, y + 4, text, "end")
        for y, text in y_ticks.items()
    ]
    parts += [
        _render_grid_line(
            (_LEFT, to_pixel_y(reference.value)), (_RIGHT, to_pixel_y(reference.value)), opacity=0.8
        )
        for reference in chart.references
        if reference.axis == "y"
    ]
    for index, line in enumerate(chart.lines):
        colour, dash = _COLOURS[line.colour or 0], _DASHES[(line.dash or 0) % len(_DASHES)]
        if line.low is not None and line.high is not None:
            band = get_points(line.x, line.low) + get_points(line.x, line.high)[::-1]
            parts.append(_render_polyline(band, f'fill="{colour}" opacity="0.18"'))
        style = f'fill="none" stroke="{colour}" stroke-width="2" stroke-dasharray="{dash}"'
        parts += [
            _render_polyline(get_points(line.x, line.y), style),
            _render_text(_RIGHT, 20 + 15 * index, line.label, "end", colour),
        ]
    return parts, bottom


def render_svg(chart: LineChart | RowChart) -> str:
    """Return a `<figure>` that holds the chart's title and SVG."""
    parts, bottom = _render_row_chart(chart) if isinstance(chart, RowChart) else _render_line_chart(chart)
    title = escape(escape_unprintable(chart.title))
    return (
        f'<figure style="margin: 1.5rem 0"><figcaption><b>{title}</b></figcaption>'
        f'<svg viewBox="0 0 {_WIDTH} {bottom + 38}" role="img" aria-label="{title}" font-size="13" '
        f'style="width: 100%; max-width: 36rem">{"".join(parts)}</svg></figure>'
    )
