"""The base of everything that a figure shows, and its conversion to JSON-ready data."""

from dataclasses import is_dataclass
from math import isfinite
from typing import Any

import numpy as np


class Node:
    """A control or a block. The page draws it with the component that has its class's name."""


def to_data(value: Any) -> Any:
    """Nodes, arrays and containers as plain data. Fields that are None are left out; NaN becomes null."""
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float):
        return float(value) if isfinite(value) else None
    if isinstance(value, np.ndarray):
        return value.tolist() if np.isfinite(value).all() else to_data(value.tolist())
    if isinstance(value, np.generic):
        return to_data(value.item())
    if isinstance(value, dict):
        return {name: to_data(item) for name, item in value.items()}
    if is_dataclass(value):
        data = {name: to_data(item) for name, item in vars(value).items() if item is not None}
        return {"type": type(value).__name__, **data} if isinstance(value, Node) else data
    return [to_data(item) for item in value]
