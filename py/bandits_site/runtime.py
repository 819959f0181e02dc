"""The Python that a browser downloads: Pyodide, its wheels and the library, compiled and packed once."""

import json
import re
import shutil
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from zipfile import ZipFile

from . import packs
from .cache import compute_digest, get_or_create_entry
from .node import find_node_program, install_node_modules
from .paths import ASSETS_DIRECTORY, LIBRARY_DIRECTORY, PACKAGE_DIRECTORY, list_files
from .processes import Command, logger, run_command

REQUIREMENTS_FILE = PACKAGE_DIRECTORY / "browser-requirements.txt"
PIP_PLATFORM_OPTIONS = ["--python-version=3.14", "--platform=pyemscripten_2026_0_wasm32"]
# By their names in the npm package.
INTERPRETER_FILES = {"pyodide.asm.mjs": "pyodide.asm.js", "pyodide.asm.wasm": "pyodide.asm.wasm"}
# NumPy imports LAPACK eagerly, though few figures call it. bootstrap.py substitutes a lazy module.
LAZY_MODULES = ("numpy.linalg._umath_linalg",)
_PYODIDE_SCRIPT = PACKAGE_DIRECTORY / "in_pyodide.py"
_LAUNCHER = ASSETS_DIRECTORY / "src" / "build" / "run-python.ts"
# These need a terminal, sockets or a second process, which a worker does not have.
_EXCLUDED_STDLIB = re.compile(
    r"(_pyrepl|antigravity|bdb|cProfile|cmd|compileall|doctest|ftplib|imaplib|mailbox|modulefinder|optparse|pdb"
    r"|pickletools|plistlib|poplib|profile|pstats|pty|pyclbr|pydoc|rlcompleter|smtplib|socketserver|tabnanny"
    r"|trace|unittest|wave|wsgiref|xml/(dom|sax)|xmlrpc|zipapp|http/(cookiejar|cookies|server)"
    r"|logging/(config|handlers)|multiprocessing/(dummy|forkserver|heap|managers|pool|sharedctypes))(/|\.py$)"
)
_EXCLUDED_FROM_WHEELS = re.compile(
    r"/(tests|f2py|include|_examples|_pyinstaller|testing)/|/conftest\.py$|_tests\.cpython|/(_simd|lapack_lite)\."
    r"|\.(pyi|pxd|pyx|h|c|a|pc|ini)$|/RECORD$|\.dist-info/licenses/"
)
# These only attach docstrings.
_EMPTIED_FILES = {"numpy/_core/_add_newdocs.py", "numpy/_core/_add_newdocs_scalars.py"}


@dataclass(frozen=True)
class BrowserPython:
    """Cache entries, each named after its contents."""

    interpreter_directory: Path
    dependency_packs: Path
    library_packs: Path


def prepare_browser_python() -> BrowserPython:
    dependencies = _compile_dependencies()
    library = _compile_library(dependencies)
    startup_modules = {"sitecustomize", *json.loads((library / "startup-modules.json").read_bytes())}
    startup_modules -= set(LAZY_MODULES)
    # Keyed without the library's own modules, so that most edits to the library leave these packs valid.
    dependency_modules = {name for name in startup_modules if name.partition(".")[0] != "bandits"}
    return BrowserPython(
        interpreter_directory=_copy_interpreter(),
        dependency_packs=_build_packs(dependencies, dependency_modules),
        library_packs=_build_packs(library, startup_modules),
    )


def fetch_browser_wheels() -> Path:
    """The directory of the pinned wheels, unmodified."""

    def download_wheels(directory: Path) -> None:
        logger.info("Fetching NumPy for the browser from PyPI (once)")
        pip: Command = [sys.executable, "-m", "pip", "download", "--no-deps", "--only-binary=:all:"]
        run_command(
            [
                *pip,
                "--require-hashes",
                "--retries=1",
                "--quiet",
                *PIP_PLATFORM_OPTIONS,
                "-r",
                REQUIREMENTS_FILE,
            ],
            directory,
            "Could not fetch NumPy and the browser's other wheels from PyPI. "
            "Only the first build needs a network.",
        )

    return get_or_create_entry(
        "wheels", compute_digest(REQUIREMENTS_FILE, PIP_PLATFORM_OPTIONS), download_wheels
    )


def create_empty_lock() -> dict[str, Any]:
    """Pyodide's lock file without its packages, so that nothing can be fetched from its CDN."""
    lock = json.loads((install_node_modules() / "pyodide" / "pyodide-lock.json").read_bytes())
    return {"info": lock["info"], "packages": {}}


def _copy_interpreter() -> Path:
    pyodide = install_node_modules() / "pyodide"

    def copy_files(directory: Path) -> None:
        for name, published_name in INTERPRETER_FILES.items():
            shutil.copyfile(pyodide / name, directory / published_name)

    key = compute_digest(pyodide / "package.json", INTERPRETER_FILES)
    return get_or_create_entry("interpreter", key, copy_files)


def _compile_dependencies() -> Path:
    """A zip file of bytecode for the standard library and for each wheel, without their unusable files."""
    pyodide, wheels = install_node_modules() / "pyodide", fetch_browser_wheels()

    def compile_all(directory: Path) -> None:
        logger.info("Compiling the browser's Python (once)")
        stdlib = _read_archive(pyodide / "python_stdlib.zip")
        stdlib = {name: content for name, content in stdlib.items() if not _EXCLUDED_STDLIB.match(name)}
        # Start-up creates no garbage. bootstrap.py enables the collector again.
        archives = {packs.STDLIB: stdlib | {"sitecustomize.py": b"import gc; gc.disable()"}}
        for wheel in wheels.glob("*.whl"):
            archives[wheel.name.split("-")[0]] = {
                name: b"" if name in _EMPTIED_FILES else content
                for name, content in _read_archive(wheel).items()
                if not _EXCLUDED_FROM_WHEELS.search(name)
            }
        _run_in_pyodide("compile_archives", archives, output=directory)

    key = compute_digest(Path(__file__), _PYODIDE_SCRIPT, _LAUNCHER, pyodide / "package.json", wheels.name)
    return get_or_create_entry("bytecode", key, compile_all)


def _compile_library(dependencies: Path) -> Path:
    """bandits.zip, compiled from the same files that the build runs, and startup-modules.json."""

    def compile_and_trace(directory: Path) -> None:
        sources = list_files(LIBRARY_DIRECTORY)
        files = {
            f"bandits/{name}": path.read_bytes() for name, path in sources.items() if path.suffix == ".py"
        }
        _run_in_pyodide("compile_archives", {"bandits": files}, output=directory)
        with TemporaryDirectory() as packages:
            for path in dependencies.glob("*.zip"):
                if path.stem != packs.STDLIB:
                    shutil.unpack_archive(path, packages)
            shutil.unpack_archive(directory / "bandits.zip", packages)
            _run_in_pyodide("trace_startup", {}, output=directory, packages=Path(packages))

    return get_or_create_entry(
        "library", compute_digest(LIBRARY_DIRECTORY, dependencies.name), compile_and_trace
    )


def _build_packs(bytecode: Path, startup_modules: set[str]) -> Path:
    key = compute_digest(Path(packs.__file__), bytecode.name, sorted(startup_modules))
    archives = sorted(bytecode.glob("*.zip"))
    return get_or_create_entry(
        "packs", key, lambda output: packs.write_packs(archives, startup_modules, output)
    )


def _read_archive(path: Path) -> dict[str, bytes]:
    with ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist() if not name.endswith("/")}


def _run_in_pyodide(function: str, archives: Mapping[str, Mapping[str, bytes]], **mounts: Path) -> None:
    """Calls a function of in_pyodide.py, with `archives` zipped in /input and each mount at /<keyword>."""
    with TemporaryDirectory() as input_directory:
        for project, files in archives.items():
            with ZipFile(Path(input_directory, f"{project}.zip"), "w") as archive:
                for name, content in files.items():
                    archive.writestr(name, content)
        mounts["input"] = Path(input_directory)
        mounts_json = json.dumps({f"/{name}": str(directory) for name, directory in mounts.items()})
        run_command(
            [
                find_node_program(),
                "--input-type=module-typescript",
                "-",
                _PYODIDE_SCRIPT,
                function,
                mounts_json,
            ],
            install_node_modules().parent,
            "Could not compile for the browser.",
            stdin=_LAUNCHER.read_text("utf-8"),
        )
