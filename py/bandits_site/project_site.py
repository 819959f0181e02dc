"""Build or serve this project's own site."""

from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

from bandits.core.errors import InputError

from .errors import BuildError
from .node import find_node_program
from .paths import PROJECT_DIRECTORY
from .publish import publish_site, validate_destination
from .server import SiteServer

# Not 8000: the site's offline copy would go on answering for whatever else a developer serves there.
DEFAULT_PORT = 8642


def build_site(out: Path | str, site_url: str | None = None, pages: Sequence[str] = ()) -> None:
    """Write the site into a directory that is new, empty, or from an earlier build.

    `site_url` is the address it will be served at. `pages`, such as ["index.md"], leaves out all others.
    """
    # MkDocs takes a quarter of a second to import, which `bandits run` should not pay.
    from mkdocs.commands.build import build
    from mkdocs.config import load_config
    from mkdocs.exceptions import MkDocsException

    if site_url is not None and not _is_http_url(site_url):
        raise InputError(f"site_url must be a URL like https://example.org/bandits/; got {site_url!r}.")
    validate_destination(Path(out))
    find_node_program()  # fails here in one line, and not inside MkDocs in three
    excluded_pages = "\n".join(["*.md", *(f"!/{page}" for page in pages)]) if pages else None
    with TemporaryDirectory() as staging:
        try:
            config = load_config(
                str(PROJECT_DIRECTORY / "mkdocs.yml"),
                site_dir=staging,
                site_url=site_url,
                exclude_docs=excluded_pages,
                strict=not pages,
            )
            build(config)
        except MkDocsException as error:
            raise BuildError(str(error.__context__ or error).strip()) from None
        publish_site(Path(staging), Path(out))


def serve(port: int = DEFAULT_PORT, on_ready: Callable[[str], object] = print) -> None:
    """Build the site and serve it on this machine until interrupted. `on_ready` gets its address."""
    with TemporaryDirectory() as directory:
        try:
            server = SiteServer(Path(directory), port)
        except (OSError, OverflowError) as error:
            cause = getattr(error, "strerror", "ports go from 0 to 65535")
            raise InputError(f"Cannot serve on port {port}: {cause}. Try another port.", "port") from None
        with server:
            build_site(directory, server.url)
            on_ready(server.url)
            server.serve_forever()


def _is_http_url(text: str) -> bool:
    try:
        url = urlsplit(text)
    except ValueError:
        return False
    return url.scheme in ("http", "https") and bool(url.netloc)
