"""The built site and a browser, outside pytest."""

from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright

from bandits_site import build_site
from support.browser import get_launch_options
from support.host import MeteredServer


@contextmanager
def serve_built_site(pages=(), compress=False):
    """A server, with `.url`, for the whole site or for some pages such as ["index.md"]."""
    with (
        TemporaryDirectory() as directory,
        MeteredServer(Path(directory), prefix="/bandits/", compress=compress).serve_in_background() as server,
    ):
        build_site(directory, server.url, pages)
        yield server


@contextmanager
def open_fresh_page(**options):
    """A page in a new browser with an empty profile on disk, which caches as a reader's does."""
    with (
        sync_playwright() as playwright,
        TemporaryDirectory() as profile,
        playwright.chromium.launch_persistent_context(
            profile, **get_launch_options(playwright), **options
        ) as context,
    ):
        context.set_default_timeout(120_000)
        yield context.pages[0]
