"""Writing the site into a user's directory, and serving it."""

import shutil
from http.client import HTTPConnection

import pytest

from bandits.core.errors import InputError
from bandits_site import build_site, serve
from bandits_site.paths import list_files
from bandits_site.publish import MANIFEST_NAME, publish_site
from bandits_site.server import SiteServer


def write_files(directory, files):
    for name, text in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(text)
    return directory


def read_files(directory):
    return {name: path.read_text() for name, path in list_files(directory).items() if name != MANIFEST_NAME}


def test_a_directory_with_other_files_is_refused_and_left_alone(tmp_path):
    write_files(tmp_path, {"index.html": "mine"})
    with pytest.raises(InputError, match="new or empty directory"):
        build_site(tmp_path)
    with pytest.raises(InputError, match="is a file"):
        build_site(tmp_path / "index.html")
    assert read_files(tmp_path) == {"index.html": "mine"}


@pytest.mark.parametrize("url", ["example.org", "", "http://", "http://[", "/bandits/"])
def test_a_bad_site_url_is_refused(tmp_path, url):
    with pytest.raises(InputError, match="site_url must be a URL"):
        build_site(tmp_path, url)


def test_a_rebuild_replaces_its_own_files_and_keeps_the_users(tmp_path):
    output = tmp_path / "out"
    publish_site(write_files(tmp_path / "1", {"index.html": "1", "old/a.js": "1", "both/b.js": "1"}), output)
    write_files(output, {"CNAME": "mine", "both/notes.txt": "mine"})
    publish_site(write_files(tmp_path / "2", {"index.html": "2"}), output)
    assert read_files(output) == {"CNAME": "mine", "both/notes.txt": "mine", "index.html": "2"}
    assert not (output / "old").exists()


def test_an_interrupted_rebuild_leaves_a_working_site(tmp_path, monkeypatch):
    output, copy = tmp_path / "out", shutil.copyfile
    publish_site(write_files(tmp_path / "1", {"index.html": "uses y.js", "y.js": "1"}), output)
    second = write_files(tmp_path / "2", {"index.html": "uses z.js", "z.js": "2"})

    def interrupt_at_html(source, target):
        if source.suffix == ".html":
            target.write_text("half")
            raise KeyboardInterrupt
        return copy(source, target)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(shutil, "copyfile", interrupt_at_html)
        publish_site(second, output)
    assert read_files(output).items() >= {"index.html": "uses y.js", "y.js": "1"}.items()
    publish_site(second, output)
    assert read_files(output) == read_files(second)


@pytest.fixture
def server(tmp_path):
    files = {"site/lab/index.html": "lab", "site/a.mjs": "code", "site/a.wasm": "wasm", "outside.txt": "no"}
    with SiteServer(write_files(tmp_path, files) / "site", prefix="/sub/").serve_in_background() as running:
        yield running


def send_get(server, path, headers=None):
    connection = HTTPConnection("127.0.0.1", server.server_port)
    connection.request("GET", path, headers=headers or {})
    return connection.getresponse()


def test_the_server_behaves_like_a_static_host(server):
    assert send_get(server, "/sub/lab/").read() == b"lab"
    assert send_get(server, "/sub/lab?a=1").headers["Location"] == "/sub/lab/?a=1"
    assert send_get(server, "/sub/a.mjs").headers["Content-Type"] == "text/javascript"
    wasm = send_get(server, "/sub/a.wasm")
    assert (wasm.headers["Content-Type"], wasm.read()) == ("application/wasm", b"wasm")
    assert send_get(server, "/sub/a.wasm", {"If-None-Match": wasm.headers["ETag"]}).status == 304


@pytest.mark.parametrize(
    "path", ["/lab/", "/sub/nothing", "/sub/../outside.txt", "/sub/%2e%2e/outside.txt", "/sub/%00"]
)
def test_the_server_serves_no_file_outside_the_site(server, path):
    assert send_get(server, path).status == 404


def test_a_port_that_cannot_be_used_is_named_before_any_build(server):
    for port in (server.server_port, 70_000):
        with pytest.raises(InputError, match=f"port {port}"):
            serve(port)
