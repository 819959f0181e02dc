"""Validation of the arrays that pass between user code and the engine."""

from collections.abc import Callable
from typing import Any

import numpy as np

from bandits.core.user_code.errors import InvalidValueError

type UserFunction = Callable[..., Any]


def validate_real_array(value: object, description: str, function: UserFunction | None) -> np.ndarray:
    """Convert `value`, which `function` returned, to an array of real numbers."""
    if value is None:
        raise InvalidValueError(f"{description} is None. Is a `return` missing?", function)
    try:
        array = np.asarray(value)
    except ValueError:  # rows of unequal length
        array = np.empty(0, dtype=object)
    if array.dtype.kind not in "biuf":
        value_text = " ".join(repr(value).split())
        raise InvalidValueError(f"{description} must hold real numbers; got {value_text:.40}.", function)
    return array


def build_shape_error(
    array: np.ndarray, description: str, requirement: str, function: UserFunction | None
) -> InvalidValueError:
    actual = f"has shape {array.shape}" if array.ndim else "is a single number"
    return InvalidValueError(f"{description} {actual}, but it needs shape {requirement}.", function)


def create_read_only_view[A: np.ndarray](array: A) -> A:
    view = array.view()
    view.flags.writeable = False
    return view
