"""Convert an exception in user code into a one-line message with the user's line number."""

import re
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any

import numpy as np

from bandits.core.errors import InputError

_MAX_MESSAGE_LENGTH = 300
_ARRAY_HINT = "Your code plays all runs at once, so its values are arrays."
# Maps a pattern in Python's or NumPy's message to the fix.
_HINTS = {
    "truth value of an array": f"{_ARRAY_HINT} For `if` use np.where(test, a, b), and for max np.maximum.",
    "arrays can be converted to Python scalars": f"{_ARRAY_HINT} Use np.sqrt and np.log, not those of math.",
    "could not be broadcast|could not broadcast": (
        "The arrays have a row for each run and a column for each arm. "
        "To reduce over the arms, pass axis=1 and keepdims=True."
    ),
    r"bitwise_xor|operand type\(s\) for \^": "In Python, a power is written `**`, and not `^`.",
    "read-only": "The engine owns this array. Work on a .copy(), or keep your own in state.memory.",
    "cannot assign to field": "Parameters are immutable. Keep values that change in state.memory.",
    "name 'np' is not defined": "Start with `import numpy as np`.",
    "state.memory has no attribute": "Set it in `start` first.",
    "'GuardedState' object has no attribute '(true_)?means'": (
        "A rule cannot see the true means. state.mean has estimates."
    ),
}
# Maps a pattern for an internal class name to the name under which user code knows that object.
_PUBLIC_NAMES = {
    r"'(Guarded|Environment)State' object": "state",
    r"\b(GuardedState|EnvironmentState|State|RandomDraws)\.": "state.",
    r"'(types\.)?SimpleNamespace' object": "state.memory",
    r"'Arrivals' object": "arrivals",
}


class UserCodeError(InputError):
    """An error in a custom rule or environment. `line` is the line number in its source, if known."""

    def __init__(self, message: str, line: int | None = None, field: str | None = None) -> None:
        super().__init__(message, field)
        self.line = line


class InvalidValueError(Exception):
    """User code produced a value that the engine cannot use. `function` returned it, if any did."""

    def __init__(self, message: str, function: Callable[..., Any] | None = None) -> None:
        super().__init__(message)
        self.function = function


@dataclass(frozen=True)
class ErrorBoundary:
    """Calls user code, and converts any exception in it into a `UserCodeError`.

    Attributes:
        filename: The name under which the code was compiled.
        display_name: What the message calls the code.
        field: The experiment's setting that the code belongs to.
    """

    filename: str
    display_name: str
    field: str

    def call[T](self, function: Callable[..., T], *arguments: Any, round: int = 0) -> T:
        try:
            with np.errstate(all="ignore"):  # validation reports any NaN that affects the result
                return function(*arguments)
        except (Exception, SystemExit) as error:
            line = _find_line_number(error, self.filename)
            location = self.display_name
            if line:
                location += f", line {line}"
            if round:
                location += f", in round {round:,}"
            raise UserCodeError(f"{location}: {_describe_cause(error)}", line, self.field) from error


def _find_line_number(error: BaseException, filename: str) -> int | None:
    if isinstance(error, SyntaxError) and error.filename == filename:
        return error.lineno
    frames = traceback.walk_tb(error.__traceback__)
    if lines := [line for frame, line in frames if frame.f_code.co_filename == filename]:
        return lines[-1]
    # The function has already returned, most likely from its last line.
    code = getattr(getattr(error, "function", None), "__code__", None)
    if code and code.co_filename == filename:
        return max(line or 0 for *_, line in code.co_lines())
    return None


def _describe_cause(error: BaseException) -> str:
    if isinstance(error, InvalidValueError | InputError):
        return str(error)
    if isinstance(error, SystemExit):
        return "The code asked Python to exit."
    original = " ".join(str(error.msg if isinstance(error, SyntaxError) else error).split())
    original = original[:_MAX_MESSAGE_LENGTH]
    message = original.removesuffix(" Use a.any() or a.all()")  # that advice would mix the runs
    for pattern, public_name in _PUBLIC_NAMES.items():
        message = re.sub(pattern, public_name, message)
    cause = f"{type(error).__name__}: {message}" if message else type(error).__name__
    if cause[-1] not in ".?!":
        cause += "."
    hints = (hint for pattern, hint in _HINTS.items() if re.search(pattern, f"{original} {message}"))
    return f"{cause} {next(hints, _suggest_name(error))}".strip()


def _suggest_name(error: BaseException) -> str:
    if isinstance(error, AttributeError):
        names = dir(error.obj)
    elif isinstance(error, NameError):
        *_, (frame, _) = traceback.walk_tb(error.__traceback__)
        names = [*frame.f_locals, *frame.f_globals]
    else:
        return ""
    candidates = [name for name in names if name != error.name and not name.startswith("_")]
    matches = get_close_matches(error.name or "", candidates, n=1)
    return f"Did you mean {matches[0]!r}?" if matches else ""
