"""Write the service worker, which lists every file of one version of the site with its hash."""

import json
import re
from base64 import b64encode
from hashlib import sha256
from pathlib import Path

from .cache import compute_digest
from .paths import ASSETS_DIRECTORY, list_files

SERVICE_WORKER_NAME = "sw.js"
# Hidden files, which hosts often refuse to serve, and files that no browser requests.
_UNCACHED_FILES = re.compile(
    r"(^|/)\.|\.map$|^(sw\.js|sitemap\.xml\.gz|objects\.inv|CNAME|_headers|_redirects)$"
)
_STAMP = re.compile(rb'<template id="bandits-\w{16}"></template>')
_SEARCH_LANGUAGES_DIRECTORY = "assets/javascripts/lunr/"


def write_service_worker(site_directory: Path, bundle_directory: Path) -> None:
    """Call this last: a file that changes afterwards fails its integrity check."""
    is_english = _is_search_in_english(site_directory)
    hashes = {
        name: compute_fingerprint(path)
        for name, path in list_files(site_directory).items()
        if not (_UNCACHED_FILES.search(name) or (is_english and name.startswith(_SEARCH_LANGUAGES_DIRECTORY)))
    }
    release = json.dumps({"version": compute_digest(hashes), "hashes": hashes}, indent=1)
    code = (bundle_directory / SERVICE_WORKER_NAME).read_text(encoding="utf-8")
    (site_directory / SERVICE_WORKER_NAME).write_text(f"const RELEASE = {release};\n{code}", encoding="utf-8")


def write_unregistering_worker(site_directory: Path) -> None:
    """For a site with no offline copy. If the site has its own sw.js, that takes precedence."""
    if not (site_directory / SERVICE_WORKER_NAME).exists():
        (site_directory / SERVICE_WORKER_NAME).write_bytes(
            (ASSETS_DIRECTORY / "src" / "offline" / "worker" / "unregister.js").read_bytes()
        )


def compute_fingerprint(file: Path) -> str:
    """A file's integrity hash. A page is stamped instead, because a host may rewrite it."""
    content = _STAMP.sub(b"", file.read_bytes()) if file.suffix == ".html" else file.read_bytes()
    page, end, rest = content.rpartition(b"</body>")
    if file.suffix != ".html" or not end:
        return "sha256-" + b64encode(sha256(content).digest()).decode()
    stamp = f"bandits-{sha256(content).hexdigest()[:16]}"
    file.write_bytes(page + f'<template id="{stamp}"></template>'.encode() + end + rest)
    return stamp


def _is_search_in_english(site_directory: Path) -> bool:
    index = site_directory / "search" / "search_index.json"
    return not index.exists() or json.loads(index.read_bytes())["config"]["lang"] == ["en"]
