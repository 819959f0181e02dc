"""The licence notices of the third-party code that a built site carries."""

import json
import re
from collections.abc import Iterable, Iterator
from importlib.metadata import distribution
from pathlib import Path
from zipfile import ZipFile

from .node import install_node_modules
from .paths import ASSETS_DIRECTORY
from .runtime import fetch_browser_wheels

_LICENCE_FILE = re.compile(r"licen[cs]e|copying|notice", re.IGNORECASE)
type Notices = Iterator[tuple[str, str]]  # titles and texts


def write_notices(target: Path, bundle_directory: Path, author_wheels: Iterable[Path]) -> None:
    wheels = [*sorted(fetch_browser_wheels().glob("*.whl")), *author_wheels]
    notices = [
        *_read_interpreter_notices(),
        *_read_wheel_notices(wheels),
        *_read_npm_notices(bundle_directory),
        *_read_theme_notices(),
    ]
    separator = "=" * 79
    sections = [f"{separator}\n{title}\n{separator}\n\n{text.strip()}\n" for title, text in notices]
    # The byte-order mark tells a browser the encoding where the host does not.
    target.write_text("\n".join(["Third-party software in this site\n", *sections]), encoding="utf-8-sig")


def _read_interpreter_notices() -> Notices:
    """Pyodide's npm package has no licence files, so its notices are kept with the sources."""
    for path in sorted((ASSETS_DIRECTORY / "licences").iterdir()):
        yield path.stem, path.read_text(encoding="utf-8")


def _read_wheel_notices(wheels: Iterable[Path]) -> Notices:
    for path in wheels:
        with ZipFile(path) as wheel:
            for name in wheel.namelist():
                if ".dist-info/" in name and _LICENCE_FILE.search(name) and not name.endswith("/"):
                    yield name.replace(".dist-info/", ": "), wheel.read(name).decode(errors="replace")


def _read_npm_notices(bundle_directory: Path) -> Notices:
    inputs = json.loads((bundle_directory / "meta.json").read_bytes())["inputs"]
    matches = (re.search(r"node_modules/(.*node_modules/)?(@[^/]+/)?[^/]+", path) for path in inputs)
    for package in sorted({install_node_modules().parent / match[0] for match in matches if match}):
        metadata = json.loads((package / "package.json").read_bytes())
        texts = [
            path.read_text("utf-8") for path in sorted(package.glob("*")) if _LICENCE_FILE.match(path.name)
        ]
        yield (
            f"{metadata['name']} {metadata['version']}",
            "\n".join(texts) or f"Licence: {metadata['license']}",
        )


def _read_theme_notices() -> Notices:
    theme = distribution("mkdocs-material")
    for path in theme.files or []:
        if path.name.startswith("LICENSE"):
            yield f"Material for MkDocs {theme.version}: {path.parent.name}", path.read_text("utf-8")
