import os
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from bandits_site import renderer
from bandits_site.blocks import find_fences
from bandits_site.cache import MAX_UNUSED_SECONDS, compute_digest, evict_unused, get_or_create_entry
from bandits_site.errors import BuildError
from bandits_site.node import install_node_modules
from bandits_site.runtime import fetch_browser_wheels


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("BANDITS_CACHE", str(tmp_path / "cache"))


def test_concurrent_builds_populate_an_entry_once():
    staging_directories = []

    def populate(directory):
        staging_directories.append(directory)
        time.sleep(0.1)
        (directory / "file").write_text("whole")

    with ThreadPoolExecutor(4) as pool:
        contents = list(
            pool.map(lambda _: (get_or_create_entry("kind", "key", populate) / "file").read_text(), range(4))
        )
    assert contents == ["whole"] * 4
    assert len(staging_directories) == 1


def test_an_interrupted_or_killed_step_leaves_no_stale_files():
    staging_directories = []

    def interrupt_populate(directory):
        staging_directories.append(directory)
        (directory / "half").touch()
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        get_or_create_entry("kind", "key", interrupt_populate)
    (staging_directories[0] / "left by a killed build").mkdir(parents=True)
    entry = get_or_create_entry("kind", "key", lambda directory: (directory / "whole").touch())
    assert list(entry.iterdir()) == [entry / "whole"]


def test_a_directorys_digest_depends_on_its_contents_and_not_its_path(tmp_path):
    for name in "abc":
        (tmp_path / name).mkdir()
        (tmp_path / name / "rule.py").write_text("other" if name == "c" else "same")
    assert compute_digest(tmp_path / "a") == compute_digest(tmp_path / "b") != compute_digest(tmp_path / "c")


def test_a_result_is_reused_until_the_simulator_changes(tmp_path, monkeypatch):
    def compute_value():
        build_renderer = renderer.Renderer()
        page = ["```bandit-numbers", "import uuid", "value = uuid.uuid4().hex", "```"]
        try:
            return build_renderer.compute_variables(list(find_fences(page)))["value"]
        finally:
            build_renderer.close()

    monkeypatch.setattr(renderer, "LIBRARY_DIRECTORY", source := tmp_path / "rule.py")
    source.write_text("before")
    first = compute_value()
    assert compute_value() == first
    source.write_text("after")
    assert compute_value() != first


def test_only_unused_entries_are_evicted():
    unused, used = (get_or_create_entry("kind", key, lambda directory: None) for key in "ab")
    for entry in (unused, used):
        os.utime(entry, (0, time.time() - MAX_UNUSED_SECONDS - 60))
    get_or_create_entry("kind", "b", lambda directory: None)
    evict_unused("kind")
    assert (unused.exists(), used.exists()) == (False, True)


@pytest.mark.parametrize(
    "fetch, package", [(install_node_modules, "Pyodide"), (fetch_browser_wheels, "NumPy")]
)
def test_without_a_network_the_first_build_says_what_it_could_not_fetch(
    no_registries, tmp_path, fetch, package
):
    with pytest.raises(BuildError, match=f"Could not fetch {package}"):
        fetch()
    assert not [path for path in tmp_path.glob("cache/*/*") if path.is_dir()]


@pytest.mark.parametrize(
    "corrupt", [lambda file: file.write_text("wh"), lambda file: file.write_text("w#ole"), os.remove]
)
def test_a_corrupt_entry_is_recreated(corrupt):
    def get_entry():
        return get_or_create_entry("kind", "key", lambda directory: (directory / "file").write_text("whole"))

    file = get_entry() / "file"
    os.utime(file, (1, 1))
    assert (get_entry() / "file").stat().st_mtime == 1  # a new timestamp, but valid
    corrupt(file)
    assert (get_entry() / "file").read_text() == "whole"


def test_an_old_entry_is_evicted_where_locks_leave_no_file():
    entry = get_or_create_entry("kind", "key", lambda directory: None)
    entry.with_suffix(".lock").unlink(missing_ok=True)
    os.utime(entry, (1, 1))
    evict_unused("kind")
    assert list(entry.parent.iterdir()) == []
