import time
from types import SimpleNamespace

import pytest


@pytest.fixture(params=["memory", "sqlite"])
def store(request, tmp_path):
    """The `store` argument for each kind of store."""
    return tmp_path / "agent.db" if request.param == "sqlite" else None


@pytest.fixture
def clock(monkeypatch):
    """`time.time()` returns `clock.now`."""
    clock = SimpleNamespace(now=1_800_000_000.0)
    monkeypatch.setattr(time, "time", lambda: clock.now)
    return clock
