"""Sweeps as JSON: a readable summary, then every run's final values. Loading never runs code."""

from collections.abc import Mapping
from itertools import product
from typing import Any

from bandits.core.errors import InputError
from bandits.experiment import Experiment
from bandits.simulation import serialization
from bandits.simulation.measures import REGRET, find_measure
from bandits.simulation.sweep_data import MAX_SWEEP_SETTINGS, SweepAxis, SweepData, SweepPoint
from bandits.simulation.sweep_verdicts import format_verdict

_SAMPLE_DTYPE = "<f8"


def serialize_sweep(sweep: SweepData, *, history: bool = True) -> str:
    if len(sweep.completed_points) < len(sweep.points):
        raise InputError(
            f"This sweep is partial: {len(sweep.completed_points)} of {len(sweep.points)} points."
        )
    content = serialization.encode_experiment(sweep.experiment)
    content |= {"measure": sweep.measure.key, "rows": sweep.rows(), "verdict": format_verdict(sweep)}
    if history:
        content["settings"] = [_encode_axis(axis) for axis in sweep.axes]
        content["points"] = [_encode_point(point) for point in sweep.points]
    return serialization.format_document(serialization.SWEEP_FORMAT, content)


def deserialize_sweep(text: str) -> SweepData:
    document = serialization.parse_document(text, serialization.SWEEP_FORMAT, "points")
    with serialization.translate_decoding_errors():
        experiment = Experiment.from_dict(serialization.decode_settings(document))
        measure = find_measure(experiment, document["measure"])
        axes = [_decode_axis(encoded, experiment) for encoded in document["settings"]]
        combinations = product(*(axis.values for axis in axes))
        points = [
            _decode_point(encoded, values, experiment)
            for encoded, values in zip(document["points"], combinations, strict=True)
        ]
        has_samples = all({REGRET.key, measure.key} <= point.samples.keys() for point in points)
        if not (1 <= len(axes) <= MAX_SWEEP_SETTINGS and points and has_samples):
            raise ValueError("settings and points must be complete")
        return SweepData(experiment, axes, points, measure)


def _encode_axis(axis: SweepAxis) -> dict[str, Any]:
    return {
        "key": axis.key,
        "values": axis.values,
        "label": axis.label,
        "symbol": axis.symbol,
        "policy": axis.policy_index,
        "current": axis.current,
        "integer": axis.is_integer,
    }


def _decode_axis(encoded: Mapping[str, Any], experiment: Experiment) -> SweepAxis:
    policy_indices = range(len(experiment.policies))
    return SweepAxis(
        key=str(encoded["key"]),
        values=[float(value) for value in encoded["values"]],
        label=str(encoded["label"]),
        symbol=str(encoded["symbol"]),
        policy_index=None if encoded["policy"] is None else policy_indices[encoded["policy"]],
        current=None if encoded["current"] is None else float(encoded["current"]),
        is_integer=bool(encoded["integer"]),
    )


def _encode_point(point: SweepPoint) -> dict[str, Any]:
    samples = {key: serialization.encode_array(array, _SAMPLE_DTYPE) for key, array in point.samples.items()}
    return {"policies": point.policy_names, "rounds": point.rounds, "samples": samples}


def _decode_point(
    encoded: Mapping[str, Any], values: tuple[float, ...], experiment: Experiment
) -> SweepPoint:
    shape = (len(experiment.policies), experiment.runs)
    names = [str(name) for name, _ in zip(encoded["policies"], experiment.policies, strict=True)]
    samples = {
        key: serialization.decode_array(text, _SAMPLE_DTYPE, shape)
        for key, text in encoded["samples"].items()
    }
    return SweepPoint(values, names, int(encoded["rounds"]), samples)
