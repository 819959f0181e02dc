"""Carries a learner's state over to a learner with one arm more or fewer."""

from collections import deque
from collections.abc import Sequence
from typing import Any

import numpy as np

from bandits.agent.records import Arm
from bandits.agent.snapshots import get_memory
from bandits.core.arrays import Indices
from bandits.policies import Arrivals, Policy, State


def reindex_parameters(policy: Policy, initial_arms: Sequence[Arm], arms: Sequence[Arm]) -> Policy:
    """A per-arm parameter has a value for each of `initial_arms`. Any other arm gets the default."""
    changes = {}
    for parameter in policy.parameters:
        if isinstance(values := policy.get_parameter_value(parameter.name), tuple):
            values_by_arm = dict(zip(initial_arms, values, strict=True))
            changes[parameter.name] = tuple(values_by_arm.get(arm, parameter.default) for arm in arms)
    return policy.replace(**changes) if changes else policy


def transfer_counts(source: State, target: State, new_indices: Indices) -> None:
    """`new_indices` has each of `source`'s arms' index in `target`, or −1 for the arm that is removed."""
    target.t = source.t
    for name in ("pulls", "counts", "sums"):
        _copy_arms(getattr(source, name), getattr(target, name), new_indices)


def transfer_memory(source: State, target: State, new_indices: Indices) -> None:
    """A new arm keeps the values that `Policy.start` gave it in `target`."""
    memory = vars(get_memory(target))
    for name, value in vars(get_memory(source)).items():
        memory[name] = _transfer_value(value, memory.get(name), new_indices, target.arms)


def _transfer_value(value: Any, initial: Any, new_indices: Indices, arm_count: int) -> Any:
    if isinstance(value, np.ndarray) and isinstance(initial, np.ndarray) and value.shape != initial.shape:
        _copy_arms(value, initial, new_indices)
        return initial
    if isinstance(value, tuple) and isinstance(initial, tuple) and len(value) == len(initial):
        pairs = zip(value, initial, strict=True)
        return tuple(_transfer_value(item, first, new_indices, arm_count) for item, first in pairs)
    if isinstance(value, deque) and all(isinstance(item, Arrivals) for item in value):
        return deque((_reindex_arrivals(item, new_indices, arm_count) for item in value), value.maxlen)
    return value


def _copy_arms(source: np.ndarray, target: np.ndarray, new_indices: Indices) -> None:
    """The axes that run over arms are those whose lengths differ."""
    retained_indices = np.flatnonzero(new_indices >= 0)
    source_indices, target_indices = [], []
    for source_length, target_length in zip(source.shape, target.shape, strict=True):
        is_arm_axis = source_length != target_length
        source_indices.append(retained_indices if is_arm_axis else np.arange(source_length))
        target_indices.append(new_indices[retained_indices] if is_arm_axis else np.arange(target_length))
    target[np.ix_(*target_indices)] = source[np.ix_(*source_indices)]


def _reindex_arrivals(arrivals: Arrivals, new_indices: Indices, arm_count: int) -> Arrivals:
    cells = new_indices[arrivals.cell]
    is_retained = cells >= 0
    return Arrivals(cells[is_retained], arrivals.reward[is_retained], arrivals.note[is_retained], arm_count)
