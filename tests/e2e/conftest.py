"""The built site on a local server, under a sub-path, and pages that must stay free of errors."""

import os
import shutil
from contextlib import ExitStack

import pytest
from filelock import FileLock
from playwright.sync_api import expect, sync_playwright

from bandits_site import build_site
from bandits_site.offline import compute_fingerprint
from bandits_site.server import SiteServer
from support.browser import collect_page_errors, find_serious_axe_violations, get_launch_options

BUILD_URL = "http://127.0.0.1/bandits/"
# Generous, because a busy machine is no failure. Speed is measured in benchmarks/.
TIMEOUT_MS = int(os.environ.get("BANDITS_TIMEOUT_MS", 60_000))
expect.set_options(timeout=TIMEOUT_MS)
# The theme indexes the whole site on every load, which takes a second of work that few tests need.
EMPTY_SEARCH_INDEX = """{
  const post = Worker.prototype.postMessage;
  Worker.prototype.postMessage = function (message) {
    post.call(this, message.data?.docs ? { ...message, data: { ...message.data, docs: [] } } : message);
  };
}"""


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    """The server, with `.url` and `.directory`. BANDITS_PAGES=index.md,lab.md builds only those pages."""
    # pytest-xdist gives each process a subdirectory of the run's directory.
    base = tmp_path_factory.getbasetemp()
    shared_build = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "shared-site"
    with FileLock(shared_build.with_suffix(".lock")):
        if not shared_build.exists():
            build_site(shared_build, BUILD_URL, os.environ.get("BANDITS_PAGES", "").replace(",", " ").split())
    with SiteServer(tmp_path_factory.mktemp("site"), prefix="/bandits/").serve_in_background() as server:
        shutil.copytree(shared_build, server.directory, dirs_exist_ok=True)
        replace_site_url(server.directory, server.url)
        yield server


def replace_site_url(directory, url):
    """Instant navigation needs the server's port in the sitemap, and the service worker needs its hash."""
    sitemap, service_worker = directory / "sitemap.xml", directory / "sw.js"
    old_hash = compute_fingerprint(sitemap)
    sitemap.write_text(sitemap.read_text("utf-8").replace(BUILD_URL, url), "utf-8")
    script = service_worker.read_text("utf-8")
    service_worker.write_text(script.replace(old_hash, compute_fingerprint(sitemap)), "utf-8")


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright:
        options = get_launch_options(playwright)
        # Most pages close before optimised WebAssembly repays its compilation.
        options["args"] = [*options["args"], "--js-flags=--liftoff-only"]
        yield playwright.chromium.launch(**options)


def manage_pages(browser, default_url):
    """Yields a function that opens a page in a fresh profile, then fails if any page had a problem."""
    pages = []
    with ExitStack() as contexts:

        def open_page(base_url=None, *, search=False, cores=None, **options):
            base_url = base_url or default_url()
            defaults = {"service_workers": "block", "viewport": {"width": 1280, "height": 900}}
            context = contexts.enter_context(browser.new_context(base_url=base_url, **defaults | options))
            context.set_default_timeout(TIMEOUT_MS)
            if not search:
                context.add_init_script(EMPTY_SEARCH_INDEX)
            if cores:
                context.add_init_script(
                    f"Object.defineProperty(navigator, 'hardwareConcurrency', {{value: {cores}}})"
                )
            page = context.new_page()
            page.problems = collect_page_errors(context, base_url)
            pages.append(page)
            return page

        yield open_page
        problems = [problem for page in pages for problem in page.problems]
    assert problems == []


@pytest.fixture
def new_page(browser, request):
    """Takes Playwright's context options. A test that expects errors checks and clears `page.problems`."""
    yield from manage_pages(browser, lambda: request.getfixturevalue("site").url)


@pytest.fixture
def page(new_page):
    """A page whose `goto("lab/")` is relative to the site."""
    return new_page()


@pytest.fixture(scope="module")
def module_page(browser, site):
    """One page for a whole file of tests, so that Python boots once."""
    for open_page in manage_pages(browser, lambda: site.url):
        yield open_page()


@pytest.fixture(scope="session")
def axe():
    """`assert axe(page) == []`"""
    return find_serious_axe_violations
