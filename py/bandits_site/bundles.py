"""TypeScript and CSS, bundled by esbuild: for the page, for its two workers, and for Node at build time."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from .cache import compute_digest, get_or_create_entry
from .node import find_node_program, install_node_modules
from .paths import ASSETS_DIRECTORY
from .processes import Command, run_command

_SOURCE_NAMES = ["src", "styles", "tsconfig.json"]
_BROWSER_OPTIONS = ["--minify", "--target=es2022", "--entry-names=[name]-[hash]"]
# Every browser that has WebAssembly reads WOFF2, so KaTeX's other font formats are left out.
_FONT_OPTIONS = ["--loader:.woff2=file", "--loader:.woff=empty", "--loader:.ttf=empty"]


def build_page_bundle(manifest: dict[str, object]) -> Path:
    """A directory with the scripts, styles and fonts in public/, each named after its contents."""

    def write_bundle(directory: Path) -> None:
        output_option = f"--outdir={directory / 'public'}"
        with _copy_sources() as sources:
            _run_esbuild(
                sources,
                "src/runtime/worker.ts",
                *_BROWSER_OPTIONS,
                output_option,
                "--loader:.py=text",
                "--external:node:*",
                "--external:ws",
                f"--define:MANIFEST={json.dumps(manifest)}",
            )
            (worker,) = directory.glob("public/worker-*.js")
            _run_esbuild(
                sources,
                "src/page.ts",
                *_BROWSER_OPTIONS,
                *_FONT_OPTIONS,
                output_option,
                "--splitting",
                f"--define:WORKER_FILE={json.dumps(worker.name)}",
                f"--metafile={directory / 'meta.json'}",
            )
            _run_esbuild(sources, "src/offline/worker/sw.ts", f"--outdir={directory}")

    return get_or_create_entry(
        "bundles", compute_digest("page", _compute_source_digest(), manifest), write_bundle
    )


def build_prerender_bundle() -> Path:
    """The script that renders figures and typesets formulas under Node."""

    def write_bundle(directory: Path) -> None:
        with _copy_sources() as sources:
            _run_esbuild(
                sources,
                "src/build/responder.ts",
                "--platform=node",
                "--external:canvas",
                f"--outfile={directory / 'responder.mjs'}",
            )

    return (
        get_or_create_entry("bundles", compute_digest("prerender", _compute_source_digest()), write_bundle)
        / "responder.mjs"
    )


def _compute_source_digest() -> str:
    return compute_digest(
        Path(__file__), *(ASSETS_DIRECTORY / name for name in [*_SOURCE_NAMES, "package-lock.json"])
    )


@contextmanager
def _copy_sources() -> Iterator[Path]:
    """A copy of the sources beside the cached node_modules, so that imports find exactly those packages."""
    with TemporaryDirectory(dir=install_node_modules().parent) as directory:
        for name in _SOURCE_NAMES:
            copy = shutil.copytree if (ASSETS_DIRECTORY / name).is_dir() else shutil.copy
            copy(ASSETS_DIRECTORY / name, Path(directory) / name)
        yield Path(directory)


def _run_esbuild(sources: Path, *arguments: str) -> None:
    esbuild = install_node_modules() / "esbuild" / "bin" / "esbuild"
    command: Command = [
        find_node_program(),
        esbuild,
        "--bundle",
        "--format=esm",
        "--log-level=error",
        *arguments,
    ]
    run_command(command, sources, "Could not bundle the site's scripts.")
