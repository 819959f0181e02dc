"""Installed without extras, from a wheel and a git URL, into a new environment; run in an empty directory."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from urllib.request import urlopen

import pytest

ROOT = Path(__file__).parents[2]
ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
UV = [sys.executable, "-m", "uv"]


def run_command(*command, cwd=ROOT):
    completed = subprocess.run(command, cwd=cwd, env=ENVIRONMENT, capture_output=True, encoding="utf-8")
    assert completed.returncode == 0, completed.stderr
    return completed.stdout


def build_wheel(directory):
    run_command(sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", directory)
    return next(directory.glob("*.whl"))


def create_git_url(directory):
    """A repository of the working tree, so that changes are tested before they are committed."""
    for name in run_command("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard").split(
        "\0"
    ):
        if (ROOT / name).is_file():
            (directory / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, directory / name)
    git = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.org", "-c", "commit.gpgsign=false"]
    for step in (["init"], ["add", "."], ["commit", "--message", "Snapshot"]):
        run_command(*git, *step, cwd=directory)
    return f"git+{directory.as_uri()}"


@pytest.fixture(scope="module", params=[build_wheel, create_git_url])
def bandits(request, tmp_path_factory):
    source, venv = tmp_path_factory.mktemp("source"), tmp_path_factory.mktemp("venv")
    run_command(*UV, "venv", "--python", sys.executable, venv)
    constraints = ["--constraints", ROOT / "requirements" / "run.txt"]
    run_command(*UV, "pip", "install", "--python", venv, *constraints, request.param(source))
    shutil.rmtree(source)
    yield venv / "bin" / "bandits"
    shutil.rmtree(venv)


def test_run_and_replay_work(bandits, tmp_path):
    output = run_command(
        bandits, "run", "--arms", "0.6,0.4", "-p", "ucb1", "--rounds", "50", "--format", "csv", cwd=tmp_path
    )
    assert output.splitlines()[1].startswith("ucb1,50,")
    rows = (f"{'ABBA'[event % 4]},{int(event % 3 == 0)}\n" for event in range(400))
    (tmp_path / "log.csv").write_text("arm,reward\n" + "".join(rows))
    replay = run_command(bandits, "replay", "log.csv", "-p", "thompson", "--format", "csv", cwd=tmp_path)
    assert replay.splitlines()[1].startswith("thompson,400,")


def test_build_gives_the_whole_site(bandits, tmp_path):
    run_command(bandits, "build", "--out", "site", "--site-url", "https://example.org/bandits/", cwd=tmp_path)
    (site,) = tmp_path.iterdir()
    assert len(list(site.rglob("index.html"))) == len(list(ROOT.glob("docs/**/*.md")))
    assert 'data-bandit-state="static"' in (site / "index.html").read_text("utf-8")
    assert "pyodide.asm.wasm" in (site / "sw.js").read_text("utf-8")


def test_serve_gives_the_site_and_stops_quietly(bandits, tmp_path):
    command = [bandits, "serve", "--port", "0"]
    # A test run in the background inherits an ignored Ctrl+C.
    options = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL), "env": ENVIRONMENT}
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True, **options) as server:
        try:
            url = next(word for word in server.stdout.readline().split() if word.startswith("http"))
            with urlopen(url) as response:
                assert b"<bandit-figure" in response.read()
        finally:
            server.send_signal(signal.SIGINT)
    assert server.returncode == 0
    assert list(tmp_path.iterdir()) == []
