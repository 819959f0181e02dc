"""A first visit to the front page with an empty profile, on loopback and on a slow link, and a rebuild.

The comparator is Pyodide's documented recipe in a worker on a blank page: the stock files, `loadPackage`,
`micropip.install` of the same simulator, and the same figure computed once. It draws nothing.
"""

import json
import shutil
import subprocess
import sys
from dataclasses import dataclass
from hashlib import sha256
from statistics import median
from tempfile import TemporaryDirectory
from zipfile import ZIP_DEFLATED, ZipFile

from bandits_site.blocks import find_fences, parse_figure_blocks
from bandits_site.node import install_node_modules
from bandits_site.paths import LIBRARY_DIRECTORY, PROJECT_DIRECTORY, list_files
from bandits_site.runtime import INTERPRETER_FILES, fetch_browser_wheels
from report import Measurement, measure_seconds
from support.browser import wait_until_cached
from support.host import ThrottledLink
from support.site import open_fresh_page, serve_built_site

VISIT_COUNT = 3
MAX_EARLY_MEGABYTES = 6.8
LIBRARY_WHEEL = "bandits-0-py3-none-any.whl"
STOCK_PAGE = """<!doctype html><script>
new Worker("worker.js", { type: "module" }).onmessage = () => (window.liveAt = performance.now());
</script>"""
STOCK_WORKER = """
import { loadPyodide } from "./pyodide.mjs";
const pyodide = await loadPyodide();
await pyodide.loadPackage(["micropip", "numpy"]);
await pyodide.pyimport("micropip").install(new URL("WHEEL", location).href);
pyodide.runPython(CODE);
postMessage("done");
"""
WATCH_FIGURES = """
new MutationObserver(() => {
  if (document.querySelector("[data-bandit-state=live]")) window.liveAt ??= performance.now();
}).observe(document, { subtree: true, attributeFilter: ["data-bandit-state"] });
addEventListener("DOMContentLoaded", () => document.querySelector("[data-bandit-state]")?.scrollIntoView());
"""


def write_stock_site(directory):
    pyodide = install_node_modules() / "pyodide"
    directory.mkdir()
    wheels = list(fetch_browser_wheels().glob("*.whl"))
    with ZipFile(directory / LIBRARY_WHEEL, "w", ZIP_DEFLATED) as wheel:
        for name, path in list_files(LIBRARY_DIRECTORY).items():
            wheel.write(path, f"bandits/{name}")
        wheel.writestr("bandits-0.dist-info/METADATA", "Metadata-Version: 2.1\nName: bandits\nVersion: 0\n")
        wheel.writestr("bandits-0.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
    for file in [
        *(pyodide / name for name in [*INTERPRETER_FILES, "pyodide.mjs", "python_stdlib.zip"]),
        *wheels,
    ]:
        shutil.copy(file, directory)
    lock = json.loads((pyodide / "pyodide-lock.json").read_bytes())
    for file in wheels:  # The same versions as the project's site.
        name, version, *_ = file.name.split("-")
        if entry := lock["packages"].get(name):
            entry.update(file_name=file.name, version=version, sha256=sha256(file.read_bytes()).hexdigest())
    (directory / "pyodide-lock.json").write_text(json.dumps(lock))
    figure = parse_figure_blocks(
        list(find_fences((PROJECT_DIRECTORY / "docs" / "index.md").read_text("utf-8").split("\n")))
    )[0]
    code = f"from bandits.figures import render_figure\nrender_figure({figure.kind!r}, {figure.settings!r})"
    (directory / "worker.js").write_text(
        STOCK_WORKER.replace("WHEEL", LIBRARY_WHEEL).replace("CODE", json.dumps(code))
    )
    (directory / "index.html").write_text(STOCK_PAGE)


@dataclass(frozen=True)
class Visit:
    seconds: float  # until the first live result
    megabytes: float  # requested by then
    total_megabytes: float


def measure_visit(site, path="", waits_for_cache=False):
    with open_fresh_page() as page:
        page.add_init_script(WATCH_FIGURES)
        page.wait_for_timeout(1000)  # Let the browser finish starting.
        site.responses.clear()
        page.goto(site.url + path)
        live_ms = page.wait_for_function("window.liveAt", polling=250).json_value()
        live_time = (page.evaluate("performance.timeOrigin") + live_ms) / 1000
        if waits_for_cache:
            wait_until_cached(page)
        early_bytes = sum(size for request_time, size in site.responses if request_time < live_time)
        return Visit(live_ms / 1000, early_bytes / 1e6, site.bytes_sent / 1e6)


def rebuild_site():
    with TemporaryDirectory() as directory:
        command = [sys.executable, "-m", "mkdocs", "build", "--strict", "--quiet", "--site-dir", directory]
        subprocess.run(command, cwd=PROJECT_DIRECTORY, check=True)


def compare_with_stock(site, visit_count):
    """Our visits and the stock recipe's, alternating. Returns both median times and one of our visits."""
    pairs = [(measure_visit(site), measure_visit(site, "stock/")) for _ in range(visit_count)]
    seconds = median(startup.seconds for startup, _ in pairs)
    stock_seconds = median(stock.seconds for _, stock in pairs)
    return seconds, stock_seconds, pairs[-1][0]


def generate_measurements():
    with serve_built_site(compress=True) as site:
        write_stock_site(site.directory / "stock")
        # These two visits also fill the server's cache of compressed files.
        total_megabytes = measure_visit(site, waits_for_cache=True).total_megabytes
        measure_visit(site, "stock/")
        seconds, stock_seconds, _ = compare_with_stock(site, VISIT_COUNT)
        yield Measurement("First live result", seconds, "s", stock_seconds, "stock Pyodide", target=0.35)
        site.link = ThrottledLink(megabits_per_second=10, latency_seconds=0.1)
        seconds, stock_seconds, visit = compare_with_stock(site, 1)
    yield Measurement("The same at 10 Mbit/s and 100 ms", seconds, "s", stock_seconds, "stock Pyodide")
    yield Measurement("Downloaded before that result", visit.megabytes, "MB", target=MAX_EARLY_MEGABYTES)
    yield Measurement("First visit, with the whole site cached", total_megabytes, "MB", target=11)
    yield Measurement("Rebuild with a warm cache", measure_seconds(rebuild_site), "s", target=10)
