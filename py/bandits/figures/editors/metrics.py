"""The editor of a log's metrics. A control's key is "metric.", the metric's index and an attribute."""

from dataclasses import replace
from typing import Any

from bandits.core.errors import InputError
from bandits.core.validation import validate_number
from bandits.figures.controls import Choice, Controls, Entry, Option
from bandits.figures.editors.log import MAX_SELECT_OPTIONS
from bandits.figures.editors.uploads import UploadState
from bandits.logs import Direction, Log, Metric, MetricRole
from bandits.logs.inference.profile import find_measures
from bandits.views.blocks import Group
from bandits.views.nodes import Node

METRIC_KEY_PREFIX = "metric."

_DEFAULT_MARGIN = 0.02
_ROLE_OPTIONS = [
    Option(MetricRole.PRIMARY.value, "Primary"),
    Option(MetricRole.GUARDRAIL.value, "Guardrail"),
    Option(MetricRole.SECONDARY.value, "For information"),
]
_DIRECTION_OPTIONS = [Option(Direction.HIGHER.value, "Higher"), Option(Direction.LOWER.value, "Lower")]
_CAPS = (0.999, 0.99, 0.95)


def apply_metric_control(upload: UploadState, key: str, value: Any) -> None:
    if upload.log is None:
        raise InputError("Answer the question about the file before changing its metrics.")
    metrics = [values.metric for values in upload.log.metrics]
    match key.removeprefix(METRIC_KEY_PREFIX).split("."):
        case ["add"]:
            metrics.append(Metric(str(value), role=MetricRole.SECONDARY))
        case [index, attribute] if index.isdecimal() and int(index) < len(metrics):
            metrics = _edit_metric(metrics, int(index), attribute, value)
        case _:
            raise InputError(f"No metric has the key {key!r:.40}.")
    # The specifications now hold the primary metric's column and direction.
    options = {
        name: value
        for name, value in upload.options.items()
        if name not in ("reward_column", "lower_is_better")
    }
    options["metrics"] = [metric.to_spec() for metric in metrics if metric.role is not MetricRole.GUARDRAIL]
    options["guardrails"] = [metric.to_spec() for metric in metrics if metric.role is MetricRole.GUARDRAIL]
    upload.set_options(options)


def _edit_metric(metrics: list[Metric], index: int, attribute: str, value: Any) -> list[Metric]:
    metric = metrics[index]
    others = metrics[:index] + metrics[index + 1 :]
    match attribute:
        case "remove" if index > 0:
            return others
        case "role" if value == MetricRole.PRIMARY:
            return [replace(metric, role=MetricRole.PRIMARY, margin=None), *others]
        case "role" if index > 0 and value in MetricRole:
            margin = _DEFAULT_MARGIN if value == MetricRole.GUARDRAIL else None
            metric = replace(metric, role=MetricRole(value), margin=margin)
        case "direction" if value in Direction:
            metric = replace(metric, direction=Direction(value))
        case "margin":
            percentage = validate_number(str(value).strip().removesuffix("%"), "The margin", 0, 99)
            metric = replace(metric, margin=percentage / 100)
        case "denominator" | "covariate" | "cap":
            metric = replace(metric, **{attribute: value})
        case _:
            raise InputError(f"The {attribute} of {metric.name} cannot be {value!r:.40}.")
    return [*others[:index], metric, *others[index:]]


def _list_numeric_columns(log: Log) -> list[str]:
    """The columns that can be a metric or part of one. Aggregated rows have one metric."""
    if log.origin is None or log.schema is None or log.schema.is_aggregated:
        return []
    reserved = {
        name for role, name in log.schema.role_columns.items() if role not in ("reward", "denominator")
    }
    measures = find_measures(log.origin.table)[:MAX_SELECT_OPTIONS]
    return [measure.name for measure in measures if measure.name not in reserved]


def build_add_metric_controls(log: Log) -> list[Node]:
    used_columns = {values.metric.column for values in log.metrics}
    options = [Option(name, f"{name:.40}") for name in _list_numeric_columns(log) if name not in used_columns]
    if not options:
        return []
    options.insert(0, Option(None, "Choose a column…"))
    return [Choice(f"{METRIC_KEY_PREFIX}add", "Add a metric", None, options, style="select")]


def build_metrics_editor(log: Log) -> list[Node]:
    columns = _list_numeric_columns(log)
    if not columns or (len(columns) == 1 and log.is_binary):
        return []
    groups = [_build_metric_group(index, values.metric, columns) for index, values in enumerate(log.metrics)]
    title = "Metrics and guardrails" if len(groups) > 1 else "Ratio, covariate and cap"
    return [Group(title, groups, folded=len(groups) == 1)]


def _build_metric_group(index: int, metric: Metric, columns: list[str]) -> Group:
    prefix = f"{METRIC_KEY_PREFIX}{index}."
    column_options = [
        Option(None, "None"),
        *(Option(name, f"{name:.40}") for name in columns if name != metric.column),
    ]
    caps = sorted({*_CAPS, metric.cap or _CAPS[0]}, reverse=True)
    cap_options = [Option(None, "None"), *(Option(cap, f"{100 * cap:.12g}%") for cap in caps)]
    controls: list[Node] = []
    if index > 0:
        controls.append(Choice(f"{prefix}role", "Role", metric.role.value, _ROLE_OPTIONS, style="select"))
    controls.append(Choice(f"{prefix}direction", "Better is", str(metric.direction), _DIRECTION_OPTIONS))
    if metric.role is MetricRole.GUARDRAIL:
        margin_text = f"{100 * (metric.margin or 0):.12g}%"
        controls.append(Entry(f"{prefix}margin", "May be worse by", margin_text, keyboard="decimal"))
    controls += [
        Choice(f"{prefix}denominator", "Divided by", metric.denominator, column_options, style="select"),
        Choice(
            f"{prefix}covariate", "Measured before the test", metric.covariate, column_options, style="select"
        ),
        Choice(f"{prefix}cap", "Cap at the quantile", metric.cap, cap_options, style="select"),
    ]
    if index == 0:
        return Group(f"{metric.name:.40} (primary)", [Controls(controls)])
    return Group(f"{metric.name:.40}", [Controls(controls)], remove=f"{prefix}remove")
