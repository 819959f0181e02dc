"""The web service in the guide, with its workers as real processes."""

import json
import os
import re
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path

import pytest

import bandits

GUIDE = Path(__file__).parents[3] / "docs/guide/agent.md"


@pytest.fixture
def port(tmp_path):
    source = re.search(r'```python title="service.py"\n(.*?)```', GUIDE.read_text("utf-8"), re.DOTALL)[1]
    (tmp_path / "service.py").write_text(source)
    with subprocess.Popen(
        [sys.executable, "-c", "import service; service.serve(0)"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(Path(bandits.__file__).parents[1])},
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    ) as process:
        try:
            yield int(process.stdout.readline().split()[-1])
        finally:
            os.killpg(process.pid, signal.SIGKILL)


def test_the_workers_share_choices_and_clicks(port, tmp_path):
    def send_request(path):
        with closing(HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
            connection.request("GET", path)
            response = connection.getresponse()
            return response.status, json.load(response)

    with ThreadPoolExecutor(4) as pool:
        choices = [body for _, body in pool.map(send_request, ["/choose"] * 60)]
        clicks = [f"/click?id={choice['id']}" for choice in choices]
        assert [status for status, _ in pool.map(send_request, clicks)] == [200] * 60
    assert send_request(clicks[0])[0] == send_request("/click")[0] == 400
    ids = sorted(choice["id"] for choice in choices)
    assert len(set(ids)) == 60 and ids[-1] - ids[0] > 60  # several workers, each with ids of its own
    log = bandits.Agent(store=tmp_path / "shop.db").export_log()
    assert log.totals.tolist() == [sum(choice["arm"] == name for choice in choices) for name in log.names]
