"""The static files that a site's figures need in order to run."""

import json
from dataclasses import asdict, dataclass, field
from html import escape
from pathlib import Path

from . import packs
from .author_code import AuthorFiles
from .bundles import build_page_bundle
from .cache import compute_digest, evict_unused
from .licences import write_notices
from .paths import ASSETS_DIRECTORY, list_files
from .runtime import LAZY_MODULES, create_empty_lock, prepare_browser_python

OUTPUT_DIRECTORY = "assets/bandits"
_MICROPIP_PACK = packs.get_deferred_pack_name("micropip")
_STDLIB_PACK = packs.get_deferred_pack_name(packs.STDLIB)


@dataclass(frozen=True)
class Assets:
    """Paths are relative to the site's root. A path changes whenever its file does."""

    files: dict[str, Path]
    script: str
    stylesheet: str
    worker: str
    bundle_directory: Path
    author_wheels: tuple[Path, ...]

    def format_early_start_tag(self, worker_url: str) -> str:
        """A script for the top of <head>, ahead of the stylesheets that would otherwise block it."""
        code = (ASSETS_DIRECTORY / "src" / "runtime" / "early-start.js").read_text("utf-8")
        return f'<script data-worker="{escape(worker_url)}">{code}</script>'

    def copy_into(self, site_directory: Path) -> None:
        for name, source in self.files.items():
            (site_directory / name).parent.mkdir(parents=True, exist_ok=True)
            (site_directory / name).write_bytes(source.read_bytes())
        notices = site_directory / OUTPUT_DIRECTORY / "licences.txt"
        write_notices(notices, self.bundle_directory, self.author_wheels)


@dataclass(frozen=True)
class _DeferredArchive:
    size: int
    modules: list[str]
    requires: list[str]


@dataclass
class _Manifest:
    """`MANIFEST` in runtime/python.ts."""

    interpreter_directory: str
    interpreter_size: int
    lock: dict[str, object]
    author_code: dict[str, str]
    lazy_modules: tuple[str, ...] = LAZY_MODULES
    startup_pack_sizes: dict[str, int] = field(default_factory=dict)
    deferred_archives: dict[str, _DeferredArchive] = field(default_factory=dict)


def prepare_assets(author_code: AuthorFiles) -> Assets:
    """Fetch, pack and bundle whatever the cache lacks."""
    python = prepare_browser_python()
    interpreter = python.interpreter_directory
    manifest = _Manifest(
        interpreter_directory=f"python-{interpreter.name}/",
        interpreter_size=(interpreter / "pyodide.asm.wasm").stat().st_size,
        lock=create_empty_lock(),
        author_code=dict(author_code.sources),
    )
    files = {manifest.interpreter_directory + name: path for name, path in list_files(interpreter).items()}

    def get_pack_url(directory: Path, name: str) -> str:
        return f"packs-{directory.name}/{name}"

    stdlib_url = get_pack_url(python.dependency_packs, _STDLIB_PACK)
    for directory in (python.dependency_packs, python.library_packs):
        modules_by_pack = json.loads((directory / packs.INDEX_NAME).read_bytes())
        for path in sorted(directory.glob("*.pack")):
            url, size = get_pack_url(directory, path.name), path.stat().st_size
            files[url] = path
            if path.name not in modules_by_pack:
                manifest.startup_pack_sizes[url] = size
                continue
            # An extension module cannot be imported twice, so a missing stdlib module must not interrupt it.
            needs_stdlib = directory == python.dependency_packs and url != stdlib_url
            requires = [stdlib_url] if needs_stdlib else []
            manifest.deferred_archives[url] = _DeferredArchive(size, modules_by_pack[path.name], requires)

    wheel_requires = [stdlib_url, get_pack_url(python.dependency_packs, _MICROPIP_PACK)]
    for wheel in author_code.wheels:
        url = f"wheel-{compute_digest(wheel.path)}/{wheel.path.name}"
        files[url] = wheel.path
        # micropip reports no progress, so the wheel's size does not count.
        manifest.deferred_archives[url] = _DeferredArchive(0, list(wheel.modules), wheel_requires)

    bundle_directory = build_page_bundle(asdict(manifest))
    files |= list_files(bundle_directory / "public")
    evict_unused("bundles", "library", "packs", "results", "author-wheels")

    def find_bundle_file(pattern: str) -> str:
        (path,) = (bundle_directory / "public").glob(pattern)
        return f"{OUTPUT_DIRECTORY}/{path.name}"

    return Assets(
        files={f"{OUTPUT_DIRECTORY}/{name}": path for name, path in files.items()},
        script=find_bundle_file("page-*.js"),
        stylesheet=find_bundle_file("page-*.css"),
        worker=find_bundle_file("worker-*.js"),
        bundle_directory=bundle_directory,
        author_wheels=tuple(wheel.path for wheel in author_code.wheels),
    )
