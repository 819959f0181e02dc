"""Packs: the archives in which a browser downloads Python code.

A pack is a line of JSON with each file's path and size, then the files, all deflated as one stream. A browser
inflates it natively during the download, which is much faster than unzipping wheels in Python.
"""

import json
import zlib
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path, PurePosixPath
from zipfile import ZipFile

STDLIB = "stdlib"
INDEX_NAME = "index.json"
_STDLIB_ROOT = "/lib/stdlib"
_SITE_PACKAGES_ROOT = "/lib/python3.14/site-packages"


def get_module_name(path: str) -> str | None:
    """The module that a file in an archive defines, or None for a data file.

    >>> [get_module_name(path) for path in ("a/__init__.pyc", "a/b.cpython-314.so", "a/b.txt")]
    ['a', 'a.b', None]
    """
    file = PurePosixPath(path)
    parts = [*file.parent.parts, file.name.partition(".")[0]]
    if file.suffix not in (".py", ".pyc", ".so") or any("." in part for part in parts):
        return None
    return ".".join(parts).removesuffix(".__init__")


def list_root_modules(paths: Iterable[str]) -> list[str]:
    """The modules in `paths` whose parent package is not there too. Other imports go through these."""
    names = set(filter(None, map(get_module_name, paths)))
    return sorted(name for name in names if name.rpartition(".")[0] not in names)


def write_packs(archives: Iterable[Path], startup_modules: Collection[str], directory: Path) -> None:
    """Splits each zip file into NAME.pack, with its start-up modules, and NAME-deferred.pack with the rest.

    `INDEX_NAME` maps each deferred pack to its root modules.
    """
    index: dict[str, list[str]] = {}
    for archive_path in archives:
        name = archive_path.stem
        root = _STDLIB_ROOT if name == STDLIB else _SITE_PACKAGES_ROOT
        with ZipFile(archive_path) as archive:
            files = {path: archive.read(path) for path in archive.namelist()}
        startup = {path: files.pop(path) for path in list(files) if get_module_name(path) in startup_modules}
        if startup:
            _write_pack(directory / f"{name}.pack", root, startup)
        if modules := list_root_modules(files):
            index[get_deferred_pack_name(name)] = modules
            _write_pack(directory / get_deferred_pack_name(name), root, files)
    (directory / INDEX_NAME).write_text(json.dumps(index))


def get_deferred_pack_name(project: str) -> str:
    return f"{project}-deferred.pack"


def _write_pack(path: Path, root: str, files: Mapping[str, bytes]) -> None:
    header = json.dumps([[f"{root}/{name}", len(content)] for name, content in files.items()])
    path.write_bytes(zlib.compress(b"".join([header.encode(), b"\n", *files.values()]), 9))
