"""The build's cache. An entry is named after everything it depends on, and is checked before use."""

import hashlib
import json
import os
import shutil
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from .paths import list_files

MAX_UNUSED_SECONDS = 14 * 24 * 3600


def get_cache_directory() -> Path:
    return Path(os.environ.get("BANDITS_CACHE") or user_cache_path("explore-exploit")).resolve()


def compute_digest(*parts: object) -> str:
    """A short hash of plain data, in which a path stands for the contents of its file or directory."""

    def hash_path(path: Path) -> object:
        return list_files(path) if path.is_dir() else hashlib.sha256(path.read_bytes()).hexdigest()

    return hashlib.sha256(json.dumps(parts, default=hash_path).encode()).hexdigest()[:16]


def is_cached(category: str, key: str) -> bool:
    return _is_valid(get_cache_directory() / category / key)


def get_or_create_entry(category: str, key: str, populate: Callable[[Path], object]) -> Path:
    """The directory for `key`. If it is missing or corrupt, `populate` fills it under a lock."""
    entry = get_cache_directory() / category / key
    if not _is_valid(entry):
        entry.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(entry.with_suffix(".lock")):
            if not _is_valid(entry):
                _create_atomically(entry, populate)
    os.utime(entry)
    return entry


def _is_valid(entry: Path) -> bool:
    """Whether each file matches its checksum. Only files with a new size or modification time are hashed."""
    try:
        for name, (size, modified_at, checksum) in json.loads(
            entry.with_suffix(".json").read_bytes()
        ).items():
            status = os.stat(f"{entry}/{name}")  # noqa: PTH116 (node_modules has thousands, and this is faster)
            if (status.st_size, status.st_mtime_ns) != (size, modified_at) and compute_digest(
                entry / name
            ) != checksum:
                return False
    except OSError, ValueError:
        return False
    return entry.is_dir()


def _create_atomically(entry: Path, populate: Callable[[Path], object]) -> None:
    staging, manifest = entry.with_suffix(".draft"), entry.with_suffix(".json")
    manifest.unlink(missing_ok=True)
    for stale in (staging, entry):
        shutil.rmtree(stale, ignore_errors=True)
    staging.mkdir()
    try:
        populate(staging)
        staging.rename(entry)
    finally:
        shutil.rmtree(staging, ignore_errors=True)
    files = list_files(entry).items()
    manifest.write_text(
        json.dumps(
            {
                name: (path.stat().st_size, path.stat().st_mtime_ns, compute_digest(path))
                for name, path in files
            }
        )
    )


def evict_unused(*categories: str) -> None:
    """Delete the entries of these categories that no build has used for two weeks."""
    for category in categories:
        for entry in (get_cache_directory() / category).glob("*"):
            with suppress(OSError):  # Another build may be evicting it too.
                if entry.is_dir() and time.time() - entry.stat().st_mtime > MAX_UNUSED_SECONDS:
                    shutil.rmtree(entry)
                    for suffix in (".json", ".lock"):
                        entry.with_suffix(suffix).unlink(missing_ok=True)
