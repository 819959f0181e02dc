"""Names and numbers, as the sentences and tables of an analysis show them."""

from collections.abc import Sequence
from math import ceil, isfinite, isnan

import numpy as np

from bandits.abtest.metric_analysis import MetricAnalysis
from bandits.core.formatting import MISSING, format_list, format_signed
from bandits.core.value_formatter import ValueFormatter

MAX_LISTED_NAMES = 5
_MAX_NAME_LENGTH = 40
_MIN_P_VALUE = 1e-4


def truncate_name(name: str) -> str:
    return name if len(name) <= _MAX_NAME_LENGTH else f"{name[: _MAX_NAME_LENGTH - 1]}…"


def format_names(names: Sequence[str]) -> str:
    listed = [truncate_name(name) for name in names[:MAX_LISTED_NAMES]]
    if len(names) > MAX_LISTED_NAMES:
        listed.append(f"{len(names) - MAX_LISTED_NAMES:,} more")
    return format_list(listed)


def format_subject(names: Sequence[str], singular_verb: str = "is", plural_verb: str = "are") -> str:
    """Such as "A is" or "A and B are"."""
    return f"{format_names(names)} {singular_verb if len(names) == 1 else plural_verb}"


def format_p_value(p_value: float) -> str:
    return "< 0.0001" if p_value < _MIN_P_VALUE else f"{p_value:.2g}"


def format_p_clause(p_value: float) -> str:
    return f"p {format_p_value(p_value)}" if p_value < _MIN_P_VALUE else f"p = {format_p_value(p_value)}"


def format_rough_count(count: float) -> str:
    """With two significant digits."""
    return f"{ceil(float(f'{count:.2g}')):,}"


def format_setting(fraction: float) -> str:
    """A fraction that the user gave, as a percentage with all of its digits."""
    return f"{100 * fraction:.10g}%"


def format_relative(fraction: float) -> str:
    if not isfinite(fraction):
        return MISSING
    return f"{format_signed(100 * fraction, 0 if abs(fraction) >= 1 else 1)}%"


def format_relative_range(low: float, high: float) -> str:
    return MISSING if isnan(low) else f"{format_relative(low)} to {format_relative(high)}"


def describe_relative_lift(analysis: MetricAnalysis, arm: int) -> str:
    """Such as "+6.5% (+3.5% to +9.6%)". The absolute lift if the control's mean is not positive."""
    relative, interval = analysis.relative_interval, analysis.interval
    if isfinite(relative.low[arm]):
        bounds = format_relative_range(relative.low[arm], relative.high[arm])
        return f"{format_relative(analysis.relative_lifts[arm])} ({bounds})"
    formatter = build_formatter(analysis)
    lift = formatter.format_difference(analysis.lifts.value[arm]) + formatter.difference_unit
    if isnan(interval.low[arm]):
        return lift
    return f"{lift} ({formatter.format_bounds(interval.low[arm], interval.high[arm])})"


def build_formatter(analysis: MetricAnalysis) -> ValueFormatter:
    cells = analysis.comparison.cells
    standard_error = np.sqrt((cells.variances * cells.counts**2).sum()) / cells.counts.sum()
    largest_mean = float(np.nan_to_num(np.abs(analysis.means)).max())
    return ValueFormatter(analysis.data.is_binary, largest_mean, float(standard_error))
