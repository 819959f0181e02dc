"""The command as a process: terminals, signals, pipes and what it imports."""

import os
import re
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

pty = pytest.importorskip("pty", reason="these need POSIX terminals and signals")

ENVIRONMENT = {"PYTHONPATH": str(Path(__file__).parents[2] / "py"), "TERM": "xterm", "LANG": "C.UTF-8"}
COMMAND = [sys.executable, "-m", "bandits_cli"]
SHORT_ARGUMENTS = ["run", "--arms", "0.6,0.5", "-p", "greedy", "-p", "ucb1", "--rounds", "100"]
LONG_ARGUMENTS = ["run", "--arms", "0.6,0.5", "-p", "thompson", "--rounds", "1e7"]


@contextmanager
def start_command(arguments, **streams):
    """The command in a process group of its own, as a shell would start it."""
    with subprocess.Popen(
        [*COMMAND, *arguments], env=ENVIRONMENT, start_new_session=True, **streams
    ) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


@contextmanager
def start_on_terminal(arguments):
    """The process, and a function that reads its screen up to a pattern, or else to the end."""
    screen, terminal = pty.openpty()

    def read_screen(pattern="(?!)"):
        output = b""
        with suppress(OSError):  # the end, once every process has closed the terminal
            while not re.search(pattern.encode(), output) and (chunk := os.read(screen, 4096)):
                output += chunk
        return output.decode(errors="replace")

    with start_command(arguments, stdout=terminal, stderr=terminal) as process:
        os.close(terminal)
        yield process, read_screen
    os.close(screen)


def test_a_terminal_gets_a_styled_table():
    with start_on_terminal(SHORT_ARGUMENTS) as (process, read_screen):
        screen = read_screen()
        assert process.wait() == 0
    assert "\x1b[1m" in screen
    assert "After 100 rounds" in screen


@pytest.mark.parametrize("jobs", ["1", "2"])
def test_long_work_shows_the_time_left_and_ctrl_c_ends_it_quietly(jobs, tmp_path):
    with start_on_terminal([*LONG_ARGUMENTS, "--jobs", jobs, "-o", str(tmp_path / "out.csv")]) as (
        process,
        read_screen,
    ):
        assert "Running" in read_screen(r"\d:\d\d:\d\d.* left")
        os.killpg(process.pid, signal.SIGINT)
        remaining_output = read_screen()
        assert process.wait() == 130
    assert "Traceback" not in remaining_output
    assert "\x1b[?25h" in remaining_output  # the cursor is back
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("signal_number", "status"), [(signal.SIGINT, 130), (signal.SIGKILL, -signal.SIGKILL)]
)
def test_workers_in_a_nonterminating_rule_end_with_the_command(signal_number, status, tmp_path):
    (rule := tmp_path / "rule.py").write_text("def score(mean, pulls, t):\n  print('in')\n  while True: pass")
    with start_command(
        [*SHORT_ARGUMENTS[:3], "-p", str(rule), "--jobs", "2"], stderr=subprocess.PIPE
    ) as process:
        assert process.stderr.read(6) == b"in\nin\n"
        process.send_signal(signal_number)
        stderr = process.stderr.read()  # it returns once no worker holds the pipe
        if signal_number == signal.SIGKILL:  # From 3.14 on, Python reports the semaphores that it then frees.
            stderr = re.sub(rb".*resource_tracker: .* leaked semaphore .*\n.*\n", b"", stderr)
        assert stderr == b""
        assert process.wait() == status


def test_a_closed_pipe_is_quiet():
    reader, writer = os.pipe()
    os.close(reader)
    with start_command(SHORT_ARGUMENTS, stdout=writer, stderr=subprocess.PIPE) as process:
        os.close(writer)
        assert (process.stderr.read(), process.wait()) == (b"", 1)


def test_run_imports_nothing_that_it_does_not_need():
    command = [sys.executable, "-X", "importtime", *COMMAND[1:], *SHORT_ARGUMENTS]
    process = subprocess.run(command, env=ENVIRONMENT, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in process.stderr.split("\n")}
    assert "numpy" in imported
    assert imported.isdisjoint(
        ["mkdocs", "rich", "matplotlib", "multiprocessing", "bandits.figures", "http.server"]
    )
