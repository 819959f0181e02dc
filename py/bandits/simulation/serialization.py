"""Results as JSON: a readable summary, then every run's compressed history. Loading never runs code."""

import json
import zlib
from base64 import b64decode, b64encode
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from math import prod
from typing import Any, NamedTuple, Self

import numpy as np

from bandits.core.arrays import Counts
from bandits.core.errors import InputError
from bandits.engine.record import Record
from bandits.experiment import Experiment
from bandits.policies import Policy, is_built_in
from bandits.simulation.outcome import Outcome
from bandits.simulation.report import build_summary
from bandits.simulation.result_data import ResultData

RESULT_FORMAT = "bandits-result"
SWEEP_FORMAT = "bandits-sweep"
VERSION = 1
MAX_BYTES = 2_000_000_000


class _ArrayLayout(NamedTuple):
    attribute: str  # of Record
    dtype: str
    axes: tuple[str, str]


# By stored key.
_ARRAY_LAYOUTS = {
    "regret": _ArrayLayout("regret", "<f8", ("checkpoints", "runs")),
    "reward": _ArrayLayout("reward", "<f8", ("checkpoints", "runs")),
    "best_pulls": _ArrayLayout("best_pulls", "<i8", ("checkpoints", "runs")),
    "arm_pulls": _ArrayLayout("arm_pulls", "<i8", ("checkpoints", "arms")),
    "last_pulls": _ArrayLayout("last_pulls", "<i8", ("runs", "arms")),
    "last_means": _ArrayLayout("last_means", "<f8", ("runs", "arms")),
    "eliminated": _ArrayLayout("eliminated", "?", ("runs", "arms")),
}


@dataclass(frozen=True)
class SavedRule(Policy):
    """The placeholder for an own rule in a loaded result. `code` is its source text, if that was known."""

    is_guarded = True

    saved_name: str
    saved_label: str
    code: str | None

    def __post_init__(self) -> None:
        vars(self).update(name=self.saved_name, title=self.saved_label)

    @property
    def spec(self) -> str:
        return self.saved_name

    def fit(self, arms: int, horizon: int) -> Self:
        raise InputError(
            f"{self.name} is an own rule, and saved code is never run. Name its file to run it again.",
            "policies",
        )


def encode_array(array: np.ndarray, dtype: str) -> str:
    return b64encode(zlib.compress(array.astype(dtype).tobytes(), 1)).decode()


def decode_array(text: str, dtype: str, shape: tuple[int, ...]) -> np.ndarray:
    expected_bytes = prod(shape) * np.dtype(dtype).itemsize
    decompressor = zlib.decompressobj()
    data = decompressor.decompress(b64decode(text), expected_bytes + 1)
    if not decompressor.eof:
        raise ValueError(f"an array of shape {shape} must hold {expected_bytes} bytes")
    return np.frombuffer(data, dtype).reshape(shape)


def encode_experiment(experiment: Experiment) -> dict[str, Any]:
    """Return the key "experiment", and "own_rules" if a policy is not built in."""
    document: dict[str, Any] = {"experiment": experiment.to_dict()}
    own_rules = [_encode_own_rule(policy) for policy in experiment.policies]
    if any(own_rules):
        document["own_rules"] = own_rules
    return document


def _encode_own_rule(policy: Policy) -> dict[str, Any] | None:
    if is_built_in(type(policy)):
        return None
    encoded = {"label": policy.label, "code": getattr(policy, "code", None)}
    if policy.custom_label:
        encoded["custom_label"] = policy.custom_label
    return encoded


def _decode_own_rule(spec: object, encoded: Mapping[str, Any]) -> SavedRule:
    custom_label = str(encoded.get("custom_label", ""))
    return SavedRule(str(spec), str(encoded["label"]), encoded["code"], custom_label=custom_label)


def decode_settings(document: Mapping[str, Any]) -> dict[str, Any]:
    """Return the experiment settings that `encode_experiment` stored."""
    names = document["experiment"]["policies"]
    own_rules = document.get("own_rules", [None] * len(names))
    policies = [
        _decode_own_rule(name, own_rule) if own_rule else name
        for name, own_rule in zip(names, own_rules, strict=True)
    ]
    return {**document["experiment"], "policies": policies}


def _encode_history(result: ResultData) -> dict[str, Any]:
    """Return the keys "checkpoints" and "history"."""
    return {
        "checkpoints": ",".join(map(str, result[0].rounds.tolist())),  # a list would take a line for each
        "history": [_encode_record(outcome.record) for outcome in result],
    }


def _encode_record(record: Record) -> dict[str, str]:
    encoded = {}
    for key, layout in _ARRAY_LAYOUTS.items():
        if (array := getattr(record, layout.attribute)) is not None:
            encoded[key] = encode_array(array, layout.dtype)
    return encoded


def _decode_result(document: Mapping[str, Any]) -> ResultData:
    experiment = Experiment.from_dict(decode_settings(document))
    rounds = _decode_checkpoints(document["checkpoints"], experiment.rounds)
    axis_sizes = {"checkpoints": len(rounds), "runs": experiment.runs, "arms": experiment.arms.count}
    outcomes = [
        Outcome(name, policy, rounds, _decode_record(encoded, axis_sizes), experiment.arms.stationary)
        for name, policy, encoded in zip(
            experiment.names, experiment.policies, document["history"], strict=True
        )
    ]
    return ResultData(experiment, outcomes)


def _decode_checkpoints(text: str, horizon: int) -> Counts:
    rounds = np.array(text.split(","), dtype=np.int64)
    if rounds[0] != 1 or rounds[-1] != horizon or np.diff(rounds).min(initial=1) < 1:
        raise ValueError(f"checkpoints must increase from 1 to {horizon}")
    return rounds


def _decode_record(encoded: Mapping[str, str], axis_sizes: Mapping[str, int]) -> Record:
    arrays: dict[str, Any] = {"eliminated": None}
    for key, text in encoded.items():
        layout = _ARRAY_LAYOUTS[key]
        shape = tuple(axis_sizes[axis] for axis in layout.axes)
        arrays[layout.attribute] = decode_array(text, layout.dtype, shape)
    return Record(**arrays)


def format_document(format_name: str, content: Mapping[str, Any]) -> str:
    return (
        json.dumps({"format": format_name, "version": VERSION, **content}, indent=2, allow_nan=False) + "\n"
    )


def _parse_json_object(text: str) -> dict[str, Any]:
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"This is not valid JSON: {error}.") from None
    if not isinstance(document, dict):
        raise InputError("This JSON holds neither an experiment nor a result.")
    if document.get("format") in (RESULT_FORMAT, SWEEP_FORMAT) and document.get("version") != VERSION:
        version = f"{document.get('version')!r:.20}"
        raise InputError(f"This result has format version {version}; this release reads {VERSION}.")
    return document


def parse_document(text: str, format_name: str, history_key: str) -> dict[str, Any]:
    """Parse JSON that must have `format_name` and the runs under `history_key`."""
    document = _parse_json_object(text)
    if (actual_format := document.get("format")) != format_name:
        kind = format_name.removeprefix("bandits-")
        raise InputError(
            f"This JSON is not a saved {kind}: format must be {format_name!r}; got {actual_format!r:.40}."
        )
    if history_key not in document:
        raise InputError("This is a summary without the runs. `bandits run --save FILE` writes them too.")
    return document


@contextmanager
def translate_decoding_errors() -> Iterator[None]:
    """Turn the errors that a corrupt document causes into an `InputError`."""
    try:
        yield
    except InputError:
        raise
    except LookupError, TypeError, ValueError, OverflowError, AttributeError, zlib.error:
        raise InputError("This saved result is damaged.") from None


def parse_settings(text: str) -> Any:
    """Return the experiment settings in JSON that holds them alone, or a result, or a sweep."""
    document = _parse_json_object(text)
    if document.get("format") not in (RESULT_FORMAT, SWEEP_FORMAT):
        return document
    with translate_decoding_errors():
        return decode_settings(document)


def serialize_result(result: ResultData, *, history: bool = True) -> str:
    if result.progress < 1:
        raise InputError(f"This result is partial ({result.progress:.0%}). Save the last one of the stream.")
    content = encode_experiment(result.experiment) | build_summary(result)
    if history:
        content |= _encode_history(result)
    return format_document(RESULT_FORMAT, content)


def deserialize_result(text: str) -> ResultData:
    document = parse_document(text, RESULT_FORMAT, "history")
    with translate_decoding_errors():
        return _decode_result(document)
