"""Node.js, from the PATH, and the site's npm packages, which are kept in the cache."""

import shutil
import subprocess
from functools import cache
from pathlib import Path

from .cache import compute_digest, get_or_create_entry
from .errors import BuildError
from .paths import ASSETS_DIRECTORY
from .processes import logger, run_command

MIN_NODE_VERSION = 26


@cache
def find_node_program(name: str = "node") -> str:
    """Return the path of `node` or `npm`. Raises BuildError if Node.js is missing or too old."""
    requirement = f"Building the site requires Node.js {MIN_NODE_VERSION} or later"
    node, program = shutil.which("node"), shutil.which(name)
    if node is None or program is None:
        raise BuildError(f"{requirement}; `{name if node else 'node'}` is not on the PATH.")
    version = subprocess.run([node, "--version"], capture_output=True, text=True).stdout.strip()
    major_version = version.removeprefix("v").partition(".")[0]
    if not major_version.isdigit() or int(major_version) < MIN_NODE_VERSION:
        raise BuildError(f"{requirement}; {node} reports version {version!r}.")
    return program


def install_node_modules(*, development: bool = False) -> Path:
    """The packages of package-lock.json, each checked against its hash. No install script is run."""

    def install_packages(directory: Path) -> None:
        logger.info("Fetching Pyodide and the chart libraries from npm (once)")
        for name in ("package.json", "package-lock.json"):
            shutil.copy(ASSETS_DIRECTORY / name, directory)
        options = ["--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier", "--loglevel=error"]
        options += ["--fetch-retries=1", "--fetch-retry-mintimeout=1000"]
        run_command(
            [find_node_program("npm"), "ci", "--include=dev" if development else "--omit=dev", *options],
            directory,
            "Could not fetch Pyodide and the chart libraries from npm. Only the first build needs a network.",
        )

    return (
        get_or_create_entry(
            "npm", compute_digest(ASSETS_DIRECTORY / "package-lock.json", development), install_packages
        )
        / "node_modules"
    )
