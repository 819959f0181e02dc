"""The child process that runs `bandits` for the build. It replies to one JSON task on each line.

A new process runs the source that is on disk now, which a long-lived `mkdocs serve` would not.
"""

import json
import os
import signal
import sys
import traceback
from typing import Any

import numpy as np

from bandits import figures
from bandits.core.errors import InputError
from bandits.figures.author_code import AuthorCode
from bandits.figures.workspace import get_workspace

_MAX_ARRAY_SIZE = 10_000


def compute_view(kind: str, settings: dict[str, Any]) -> dict[str, Any]:
    try:
        return {"view": figures.render_figure(kind, settings)}
    except InputError as error:
        return {"error": str(error), "field": error.field}


def compute_variables(blocks: list[str]) -> dict[str, Any]:
    """Runs the blocks in one namespace, and returns its variables that can be serialised as JSON."""
    namespace: dict[str, Any] = {"__name__": "__main__"}
    for index, block in enumerate(blocks):
        file_name = f"<block {index}>"
        try:
            exec(compile(block, file_name, "exec"), namespace)
        except Exception as error:
            frames = traceback.extract_tb(error.__traceback__)
            lines = [frame.lineno for frame in frames if frame.filename == file_name]
            line = lines[-1] if lines else getattr(error, "lineno", 0)
            cause = error.msg if isinstance(error, SyntaxError) else error
            return {"error": f"{type(error).__name__}: {cause}", "block": index, "line": line}
    public = {name: value for name, value in namespace.items() if not name.startswith("__")}
    return {"variables": {name: value for name, value in public.items() if _is_serializable(value)}}


def _is_serializable(value: object) -> bool:
    try:
        _to_json(value)
    except TypeError, ValueError:
        return False
    return True


def _to_json(value: object) -> str:
    def convert_numpy(item: object) -> object:
        if isinstance(item, np.generic | np.ndarray) and item.size <= _MAX_ARRAY_SIZE:
            return item.tolist()
        raise TypeError(f"{type(item).__name__} is not serialisable")

    return json.dumps(value, default=convert_numpy)


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # The parent reports Ctrl+C.
    responses = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # What a block prints must not be parsed as a response.
    for line in sys.stdin:
        task = json.loads(line)
        get_workspace().author_code = AuthorCode(task["author_sources"])
        if "blocks" in task:
            response = compute_variables(task["blocks"])
        else:
            response = compute_view(task["kind"], task["settings"])
        print(_to_json(response), file=responses, flush=True)


if __name__ == "__main__":
    main()
