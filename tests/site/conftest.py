import pytest


@pytest.fixture
def no_registries(monkeypatch, tmp_path):
    """Neither pip nor npm may fetch anything, and npm has nothing saved."""
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("npm_config_offline", "true")
    monkeypatch.setenv("npm_config_cache", str(tmp_path / "npm"))
