"""Captures what user code prints. That code runs every round, so the output is capped."""

import io
import sys
from typing import Any

MAX_LINES = 60
MAX_CHARACTERS = 4_000
TRUNCATION_NOTICE = "[further output is not shown]\n"


class OutputCapture:
    """A replacement for `print`. It stores the text and, with `echo`, also writes it to standard error."""

    def __init__(self, *, echo: bool = True) -> None:
        self.text = ""
        self._echo = echo
        self._is_full = False

    def __call__(self, *values: object, file: Any = None, **options: Any) -> None:
        if file not in (None, sys.stdout, sys.stderr):
            print(*values, file=file, **options)
        elif not self._is_full:
            buffer = io.StringIO()
            print(*values, file=buffer, **options)
            self._append_text(buffer.getvalue())

    def _append_text(self, text: str) -> None:
        combined = self.text + text
        truncated = "".join(combined[:MAX_CHARACTERS].splitlines(keepends=True)[:MAX_LINES])
        if truncated != combined:
            self._is_full = True
            truncated += TRUNCATION_NOTICE if truncated.endswith("\n") else f"\n{TRUNCATION_NOTICE}"
        if self._echo:
            sys.stderr.write(truncated[len(self.text) :])
        self.text = truncated
