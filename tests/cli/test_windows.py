"""Behaviour that is specific to Windows, with its system calls mocked."""

import errno

import pytest

import bandits
from bandits_cli import jobs, output


def test_as_on_windows(monkeypatch):
    def raise_invalid_argument(*_, **__):
        raise OSError(errno.EINVAL, "Invalid argument")

    monkeypatch.setattr(output.typer, "echo", raise_invalid_argument)
    with pytest.raises(BrokenPipeError):
        output.write_output("text")
    sizes = []
    monkeypatch.setattr(jobs.sys, "platform", "win32")
    monkeypatch.setattr(jobs.multiprocessing, "RawArray", lambda *_: None)
    monkeypatch.setattr(
        jobs, "ProcessPoolExecutor", lambda size, **_: sizes.append(size) or raise_invalid_argument()
    )
    with pytest.raises(OSError):
        jobs.run_on_processes(bandits.Experiment([0, 1], ["ucb1"], runs=500), 200, print)
    assert sizes == [61]
