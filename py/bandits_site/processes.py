"""Child processes: one-off commands, and long-lived ones that reply to JSON requests."""

import json
import logging
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from .errors import BuildError

# MkDocs shows what is logged under this name.
logger = logging.getLogger("mkdocs.plugins.bandits")

type Command = Sequence[str | Path]


def run_command(command: Command, directory: Path, failure_message: str, stdin: str = "") -> None:
    """On failure, raises BuildError with `failure_message` and the end of the command's error output."""
    completed = subprocess.run(
        command, cwd=directory, input=stdin, capture_output=True, encoding="utf-8", errors="replace"
    )
    if completed.returncode:
        raise BuildError("\n".join([failure_message, *completed.stderr.strip().splitlines()[-20:]]))


class JsonLinesProcess:
    """A child process that replies to each line of JSON with a line of JSON. It starts on first use."""

    def __init__(self, command: Command, environment: Mapping[str, str] | None = None) -> None:
        self._command = command
        self._environment = environment
        self._process: subprocess.Popen[bytes] | None = None

    def send_request(self, request: object) -> Any:
        if self._process is None:
            self._process = subprocess.Popen(
                self._command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=self._environment
            )
        process = self._process
        assert process.stdin and process.stdout
        with suppress(BrokenPipeError):  # A child that has died is reported below.
            process.stdin.write(json.dumps(request).encode() + b"\n")
            process.stdin.flush()
        response = process.stdout.readline()
        if not response:
            self.close()
            raise BuildError(f"{self._command[-1]} exited without a response.")
        return json.loads(response)

    def interrupt(self) -> None:
        """End the child from any thread, so that a request in progress fails."""
        if process := self._process:
            process.kill()

    def close(self) -> None:
        process, self._process = self._process, None
        if process:
            with suppress(BrokenPipeError), process:
                process.kill()
