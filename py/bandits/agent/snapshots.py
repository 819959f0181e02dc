"""A policy's state as JSON-ready data, and back. Its random draws have addresses, so they are not saved."""

from collections import deque
from collections.abc import Callable, Iterable
from math import isfinite
from types import SimpleNamespace
from typing import Any

import numpy as np

from bandits.core.errors import InputError
from bandits.policies.state import Arrivals, State

_COUNT_NAMES = ("pulls", "counts", "sums")
_SEQUENCE_TYPES: dict[str, Callable[[Iterable[Any]], object]] = {
    "list": list,
    "tuple": tuple,
    "Arrivals": Arrivals._make,
}
_MAX_LENGTH_KEY = "most"  # as version 1 files spell it


def get_memory(state: State) -> SimpleNamespace:
    """An own rule keeps its memory in its guarded copy of the state."""
    memory: SimpleNamespace = (
        state.memory.guarded.memory if hasattr(state.memory, "guarded") else state.memory
    )
    return memory


def snapshot_state(state: State) -> dict[str, Any]:
    counts = {name: getattr(state, name).tolist() for name in _COUNT_NAMES}
    memory = {name: _encode_value(value) for name, value in vars(get_memory(state)).items()}
    return {"t": state.t, "features": state.features, **counts, "memory": memory}


def restore_state(state: State, data: dict[str, Any]) -> None:
    """Into a state that its policy has started. Raises `ValueError` if `data` cannot be that policy's."""
    state.t = int(data["t"])
    for name in _COUNT_NAMES:
        values = np.array(data[name], np.float64)
        if values.shape != state.pulls.shape or not np.isfinite(values).all():
            raise ValueError(f"{name} must hold a finite number for each of {state.arms} arms")
        getattr(state, name)[:] = values
    if not 0 <= state.counts.min() <= state.pulls.max() <= state.t:
        raise ValueError(f"counts and pulls must lie from 0 to t, which is {state.t}")
    memory = vars(get_memory(state))
    is_built_in = get_memory(state) is state.memory
    restored = {name: _decode_value(value) for name, value in data["memory"].items()}
    for name, initial in memory.items():
        is_fixed_array = is_built_in and isinstance(initial, np.ndarray)
        if name not in restored or (is_fixed_array and np.shape(restored[name]) != initial.shape):
            raise ValueError(f"the memory's {name!r} does not fit the policy")
    memory.update(restored)


def _encode_value(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "biuf":
        values = value.tolist() if np.isfinite(np.asarray(value)).all() else value.astype(str).tolist()
        return {"array": values, "type": value.dtype.name, "shape": value.shape}
    if isinstance(value, deque):
        return {"deque": list(map(_encode_value, value)), _MAX_LENGTH_KEY: value.maxlen}
    if type(value).__name__ in _SEQUENCE_TYPES:
        return {type(value).__name__: list(map(_encode_value, value))}
    if isinstance(value, dict):
        return {"dict": [[_encode_value(key), _encode_value(item)] for key, item in value.items()]}
    if isinstance(value, float) and not isfinite(value):
        return {"float": repr(value)}
    if value is None or isinstance(value, str | int | float):
        return value
    raise InputError(
        f"This rule keeps a {type(value).__name__} in its memory. Only numbers, arrays and lists are saved."
    )


def _decode_value(data: Any) -> Any:
    match data:
        case {"array": values, "type": dtype, "shape": shape}:
            return np.array(values, dtype).reshape(shape)
        case {"float": text}:
            return float(text)
        case {"dict": pairs}:
            return {_decode_value(key): _decode_value(item) for key, item in pairs}
        case {"deque": items}:
            return deque(map(_decode_value, items), data[_MAX_LENGTH_KEY])
        case dict():
            (name,) = data.keys() & _SEQUENCE_TYPES.keys()
            return _SEQUENCE_TYPES[name](map(_decode_value, data[name]))
    return data
