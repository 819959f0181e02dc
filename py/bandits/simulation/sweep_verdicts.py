"""What a sweep shows: the best values of a policy's parameters, or else the leader at each extreme."""

from collections.abc import Sequence
from itertools import groupby

from bandits.core.arrays import Floats
from bandits.core.formatting import format_estimate, format_list
from bandits.policies.series_styles import build_short_labels
from bandits.simulation.sweep_data import SweepData, SweepPoint
from bandits.stats.estimates import estimate_mean, find_lowest_means


def format_settings(sweep: SweepData, point: SweepPoint, axis_indices: Sequence[int]) -> str:
    """Return text such as "c = 0.5 and gap = 0.1"."""
    symbols = [axis.symbol for axis in sweep.axes]
    if len(set(symbols)) < len(symbols):
        symbols = [axis.key for axis in sweep.axes]
    values = sweep.format_values(point)
    return format_list([f"{symbols[index]} = {values[index]}" for index in axis_indices])


def build_policy_labels(sweep: SweepData) -> list[str]:
    """Return a distinct label for each policy, which names no single value of a varied parameter."""
    policies = sweep.experiment.policies
    labels = build_short_labels(policies)
    titles = [policy.title for policy in policies]
    for index, title in enumerate(titles):
        symbols = [axis.symbol for axis in sweep.axes if axis.policy_index == index]
        if symbols and titles.count(title) == 1:
            labels[index] = title
        elif symbols:
            labels[index] = f"{title} {titles[: index + 1].count(title)} ({format_list(symbols)} varied)"
    return labels


def format_verdict(sweep: SweepData) -> str:
    completed_count, point_count = len(sweep.completed_points), len(sweep.points)
    if completed_count < point_count:
        return f"{completed_count} of {point_count} values are done."
    if sweep.experiment.runs == 1:
        return "One run is too few to say which setting is better."
    varied_policies = sorted({axis.policy_index for axis in sweep.axes if axis.policy_index is not None})
    if varied_policies:
        return " ".join(
            sentence for index in varied_policies for sentence in _describe_parameters(sweep, index)
        )
    return " ".join(_describe_leaders(sweep, point) for point in _select_extremes(sweep.points))


def _select_extremes[Item](items: Sequence[Item]) -> list[Item]:
    return [items[index] for index in sorted({0, len(items) - 1})]


def _find_best(sweep: SweepData, samples: Sequence[Floats]) -> list[int]:
    """Return the index of the best sample, then those that are too close to it to call."""
    if sweep.measure.better == "lower":
        return find_lowest_means(samples)
    return find_lowest_means([-sample for sample in samples])


def _format_best(sweep: SweepData, sample: Floats) -> str:
    """Return text such as "the least regret: 16.2 ± 2.5"."""
    measure = sweep.measure
    superlative = "least" if measure.better == "lower" else "highest"
    return f"the {superlative} {measure.noun}: {format_estimate(estimate_mean(sample))}"


def _describe_parameters(sweep: SweepData, policy_index: int) -> list[str]:
    """Name the policy's best parameters, at each extreme of a setting that is varied with them."""
    own_axes = [index for index, axis in enumerate(sweep.axes) if axis.policy_index == policy_index]
    shared_axes = [index for index, axis in enumerate(sweep.axes) if axis.policy_index is None]

    def select_values(point: SweepPoint, axis_indices: list[int]) -> tuple[float, ...]:
        return tuple(point.values[index] for index in axis_indices)

    # Points that differ only in another policy's parameter are duplicates here.
    points = {select_values(point, shared_axes + own_axes): point for point in sweep.points}
    sorted_points = [points[values] for values in sorted(points)]
    groups = [
        list(group) for _, group in groupby(sorted_points, lambda point: select_values(point, shared_axes))
    ]
    label = build_policy_labels(sweep)[policy_index]
    sentences = []
    for group in _select_extremes(groups):
        samples = [point.samples[sweep.measure.key][policy_index] for point in group]
        best, *close = _find_best(sweep, samples)
        opening = (
            f"With {format_settings(sweep, group[0], shared_axes)}" if shared_axes else "Of these values"
        )
        best_settings = format_settings(sweep, group[best], own_axes)
        sentence = f"{opening}, {best_settings} gives {label} {_format_best(sweep, samples[best])}"
        if close:
            rivals = [_format_tuple(sweep, group[index], own_axes) for index in sorted(close)]
            sentence += f", but against {format_list(rivals)} it is too close to call"
        sentences.append(f"{sentence}.")
    return sentences


def _format_tuple(sweep: SweepData, point: SweepPoint, axis_indices: Sequence[int]) -> str:
    text = ", ".join(sweep.format_values(point)[index] for index in axis_indices)
    return f"({text})" if len(axis_indices) > 1 else text


def _describe_leaders(sweep: SweepData, point: SweepPoint) -> str:
    labels, samples = build_policy_labels(sweep), list(point.samples[sweep.measure.key])
    opening = f"With {format_settings(sweep, point, range(len(sweep.axes)))}"
    if len(samples) == 1:
        value = format_estimate(estimate_mean(samples[0]))
        return f"{opening}, {labels[0]} has a {sweep.measure.noun} of {value}."
    leaders = _find_best(sweep, samples)
    if len(leaders) > 1:
        return f"{opening}, {format_list([labels[index] for index in leaders])} are too close to call."
    return f"{opening}, {labels[leaders[0]]} has {_format_best(sweep, samples[leaders[0]])}."
