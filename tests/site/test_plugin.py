"""The plugin, in a site that is not ours."""

import json
import re
import socket
import subprocess
import sys
import time
from contextlib import suppress
from urllib.request import urlopen

import pytest
from mkdocs.exceptions import MkDocsException

from support.course import PAGES, build_course, write_course


def get_mkdocs_command(*arguments):
    return [sys.executable, "-m", "mkdocs", *arguments]


@pytest.fixture(scope="module")
def built_site(tmp_path_factory):
    directory = tmp_path_factory.mktemp("course")
    write_course(directory)
    return build_course(directory)


def test_an_error_fails_the_build_with_its_file_and_line(tmp_path):
    page = "---\ntitle: Week\n---\n\n# Week\n\n```bandit\narms = [0.6, 0.4]\nronds = 5\n```\n"
    write_course(tmp_path, pages={"notes/week.md": page})
    completed = subprocess.run(
        get_mkdocs_command("build", "--strict"), cwd=tmp_path, capture_output=True, text=True
    )
    assert completed.returncode == 1
    assert "notes/week.md:9: Unknown setting 'ronds'. Did you mean 'rounds'?" in completed.stderr
    assert "Traceback" not in completed.stderr


def test_a_later_build_needs_no_network_and_gives_the_same_site(built_site, no_registries, tmp_path):
    write_course(tmp_path)
    rebuilt_site = build_course(tmp_path)
    assert (rebuilt_site / "sw.js").read_text() == (
        built_site / "sw.js"
    ).read_text()  # It holds every file's hash.


def test_search_indexes_the_prose_and_not_the_figures_or_formulas(built_site):
    entries = json.loads((built_site / "search" / "search_index.json").read_bytes())["docs"]
    text = " ".join(entry["text"] for entry in entries)
    assert "Optimism pays" in text
    assert "UCB1" not in text and "Delta" not in text


def test_the_site_carries_the_licences_of_what_it_ships(built_site):
    notices = (built_site / "assets" / "bandits" / "licences.txt").read_text("utf-8")
    names = [
        "Pyodide",
        "PYTHON SOFTWARE FOUNDATION",
        "NumPy Developers",
        "Mozilla Public License Version 2.0",
    ]
    names += ["charset_normalizer", "tomli_w", "preact", "katex", "Material for MkDocs"]
    assert [name for name in names if name not in notices] == []


def test_formulas_and_the_offline_copy_can_be_turned_off(tmp_path):
    write_course(tmp_path, pages={"index.md": PAGES["index.md"]})
    site = build_course(tmp_path, plugins=[{"bandits": {"math": False, "offline": False}}])
    html = (site / "index.html").read_text("utf-8")
    assert "katex" not in html and "bandits-offline" not in html
    assert "unregister" in (site / "sw.js").read_text() and "fetch" not in (site / "sw.js").read_text()


def wait_for_page_text(url, text):
    for _ in range(900):
        with suppress(OSError), urlopen(url) as response:
            if text in (html := response.read().decode()):
                return html
        time.sleep(0.2)
    pytest.fail(f"{url} never showed {text!r}")


def test_mkdocs_serve_shows_an_edit_and_keeps_no_offline_copy(tmp_path):
    write_course(tmp_path)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address = f"127.0.0.1:{listener.getsockname()[1]}"
    with subprocess.Popen(
        get_mkdocs_command("serve", "--livereload", "--dev-addr", address), cwd=tmp_path
    ) as preview:
        try:
            html = wait_for_page_text(f"http://{address}/week-1/", "<bandit-figure")
            assert "bandits-offline" not in html
            write_course(tmp_path, pages={"week-1.md": PAGES["week-1.md"].replace('"greedy"', '"moss"')})
            wait_for_page_text(f"http://{address}/week-1/", "MOSS")
        finally:
            preview.terminate()


def test_figures_survive_preserved_tabs(tmp_path):
    write_course(tmp_path)
    site = build_course(
        tmp_path, markdown_extensions=["admonition", {"pymdownx.superfences": {"preserve_tabs": True}}]
    )
    assert (site / "week-1" / "index.html").read_text("utf-8").count("<bandit-figure") == 2


@pytest.mark.parametrize(
    ("option", "name", "message"),
    [
        ("wheels", "fast-1.0-cp315-cp315-linux_x86_64.whl", "pure-Python wheels.*fast-1.0"),
        ("wheels", "broken-1.0-py3-none-any.whl", "broken-1.0.* is not a zip archive"),
        ("code", "rule.txt", r"\.py files; got 'rule.txt'"),
    ],
)
def test_an_unusable_author_file_is_named(tmp_path, option, name, message):
    write_course(tmp_path)
    (tmp_path / name).write_text("text")
    with pytest.raises(MkDocsException) as failure:
        build_course(tmp_path, plugins=[{"bandits": {option: [name]}}])
    # MkDocs logs the plugin's error, and then raises its own.
    assert re.search(message, str(failure.value.__context__))
