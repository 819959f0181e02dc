"""Find a Chromium, and watch what pages do in it. Run as a script, this installs one if there is none."""

import io
import json
import os
import shutil
import subprocess
import sys
import zlib
from pathlib import Path

from playwright.sync_api import sync_playwright

from bandits_site.node import install_node_modules
from bandits_site.paths import LIBRARY_DIRECTORY

CHROMIUM_EXECUTABLES = [
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "microsoft-edge",
]
DISABLED_FEATURES = [
    # Chromium renders parts of its toolbar as web pages, which costs over a CPU second for each new window.
    "InitialWebUI",
    "PreloadTopChromeWebUI",
    "WebUIOmniboxAimPopup",
    "WebUIOmniboxFullPopup",
    "WebUIOmniboxPopup",
    "WebUIReloadButton",
    # This list replaces Playwright's, so these are repeated from it.
    "AimEnabled",
    "AvoidUnnecessaryBeforeUnloadCheckSync",
    "DestroyProfileOnBrowserClose",
    "HttpsUpgrades",
    "LensOverlay",
    "MediaRouter",
    "NetworkTimeServiceQuerying",
    "OptimizationHints",
    "PaintHolding",
    "PreconnectToSearch",
]
CHROMIUM_ARGUMENTS = [
    f"--disable-features={','.join(DISABLED_FEATURES)}",
    "--disable-gpu",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]


def find_chromium(playwright):
    """The browser that BANDITS_BROWSER names, else one on PATH, else Playwright's own, else None."""
    candidates = [*CHROMIUM_EXECUTABLES, playwright.chromium.executable_path]
    return os.environ.get("BANDITS_BROWSER") or next(filter(None, map(shutil.which, candidates)), None)


def get_launch_options(playwright):
    return {"executable_path": find_chromium(playwright), "args": CHROMIUM_ARGUMENTS}


def collect_page_errors(context, site_url):
    """A list that gains a line for each console error, uncaught exception and request outside the site."""
    problems = []
    origin = "/".join(site_url.split("/")[:3])

    def on_request(request):
        if not request.url.startswith((f"{origin}/", f"blob:{origin}/", "data:")):
            problems.append(f"third-party request: {request.url}")

    def on_console(message):
        if message.type == "error":
            problems.append(f"console error: {message.text} ({message.location.get('url')})")

    context.on("request", on_request)
    context.on("console", on_console)
    context.on("weberror", lambda failure: problems.append(f"uncaught: {failure.error}"))
    return problems


def navigate_instantly(page, path):
    """Opens `path` by the theme's instant navigation, which keeps the worker, so Python boots only once."""
    if page.url == "about:blank":
        page.goto(path)
        return
    page.evaluate(
        """path => {
          const link = document.createElement("a");
          link.href = new URL(path, document.querySelector(".md-logo").href);
          document.querySelector("article").dataset.isPrevious = "";
          document.body.append(link);
          link.click();
          link.remove();
        }""",
        path,
    )
    page.wait_for_selector("article:not([data-is-previous])", state="attached")


def wait_until_live(page):
    """Wait until the first figure shows numbers computed in this browser."""
    page.locator("[data-bandit-state]").first.scroll_into_view_if_needed()
    page.wait_for_function("document.querySelector('[data-bandit-state]').dataset.banditState === 'live'")


def wait_until_cached(page):
    """Wait until the service worker has cached the whole site and controls this page."""
    page.wait_for_function("document.documentElement.dataset.offline && navigator.serviceWorker.controller")


def append_to_simulator(page, module, code):
    """Appends `code` to a start-up module of the library, such as "policies/ucb.py", in this page only."""
    source = (LIBRARY_DIRECTORY / module).read_bytes() + code.encode()

    def patch_pack(route):
        pack = io.BytesIO(zlib.decompress(route.fetch().body()))
        files = {path: pack.read(size) for path, size in json.loads(pack.readline())}
        (bytecode_path,) = (path for path in files if path.endswith(f"/bandits/{module}c"))
        files[bytecode_path.removesuffix("c")] = source  # which takes precedence over the bytecode
        index = json.dumps([[path, len(content)] for path, content in files.items()]).encode()
        route.fulfill(body=zlib.compress(b"".join([index, b"\n", *files.values()]), 1))

    page.context.route("**/bandits.pack", patch_pack)


def find_serious_axe_violations(page):
    """What axe rates serious or critical on the page as it stands, a line for each element."""
    page.evaluate((install_node_modules(development=True) / "axe-core" / "axe.min.js").read_text("utf-8"))
    violations = page.evaluate("axe.run({resultTypes: ['violations']}).then(result => result.violations)")
    return [
        f"{rule['id']}: {node['target']} {node['failureSummary']}"
        for rule in violations
        if rule["impact"] in ("serious", "critical")
        for node in rule["nodes"]
    ]


def install_chromium():
    with sync_playwright() as playwright:
        if find_chromium(playwright):
            return
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    installation = subprocess.run([sys.executable, "-m", "playwright", "install", "--no-shell", "chromium"])
    if installation.returncode == 0:
        if is_root and Path("/etc/debian_version").exists():
            subprocess.run([sys.executable, "-m", "playwright", "install-deps", "chromium"], check=True)
    elif shutil.which("apt-get"):
        print("Playwright could not download its browser. Installing the system's chromium package.")
        apt = ["apt-get"] if is_root else ["sudo", "apt-get"]
        subprocess.run([*apt, "update", "-qq"], check=True)
        subprocess.run([*apt, "install", "-qq", "--yes", "chromium"], check=True)
    else:
        sys.exit("The tests need Chrome or Chromium. Install one, or set BANDITS_BROWSER to its path.")


if __name__ == "__main__":
    install_chromium()
