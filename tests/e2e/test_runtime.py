"""Loading Python: when it starts, and what happens when it cannot."""

import pkgutil
import re
import time

import pytest
from playwright.sync_api import expect

import bandits
from support.browser import append_to_simulator
from support.figures import FigureDriver

FAILURES = {
    "interpreter missing": ("**/pyodide.asm.wasm", lambda route: route.fulfill(status=404)),
    "interpreter replaced": ("**/pyodide.asm.wasm", lambda route: route.fulfill(body="Log in to this Wi-Fi")),
    "library cut short": ("**/stdlib.pack", lambda route: route.fulfill(body=route.fetch().body()[:9999])),
    "library fails late": ("**/stdlib.pack", lambda route: time.sleep(3) or route.abort()),
    "worker missing": ("**/assets/bandits/worker-*.js", lambda route: route.abort()),
}


@pytest.mark.parametrize("pattern, fail", FAILURES.values(), ids=FAILURES)
def test_a_failed_download_keeps_the_figure_and_can_be_retried(page, pattern, fail):
    page.context.route(pattern, fail)
    page.goto("")
    figure = page.locator("#simulator")
    figure.scroll_into_view_if_needed()
    retry = figure.get_by_role("button", name=re.compile("retry|try again", re.IGNORECASE))
    expect(retry).to_be_visible()
    expect(figure.locator("table").first).to_be_attached()

    page.context.unroute(pattern)
    page.problems.clear()
    retry.click()
    expect(figure).to_have_attribute("data-bandit-state", "live")


def test_with_save_data_python_is_downloaded_only_on_first_use(new_page):
    page = new_page(service_workers="allow")
    page.add_init_script("Object.defineProperty(navigator, 'connection', {value: {saveData: true}})")
    requested = []
    page.context.on("request", lambda request: requested.append(request.url))
    page.goto("")
    figure = page.locator("#simulator")
    figure.scroll_into_view_if_needed()
    page.wait_for_timeout(1500)
    assert not [url for url in requested if re.search(r"pyodide|sw\.js", url)]

    figure.get_by_role("slider").first.press("ArrowRight")
    expect(figure).to_have_attribute("data-bandit-state", "live")
    assert [url for url in requested if "pyodide" in url]


# Runs in the first job. Each import of a deferred module restarts the job.
PROBE = """
def run_probe():
    import concurrent.futures, csv, difflib, importlib, statistics, tomllib
    import numpy as np, tomli_w

    for name in MODULE_NAMES:
        importlib.import_module(name)
    assert np.median([1, 2, 9]) == 2 and np.linalg.det(np.eye(2)) == 1 and np.fft.fft([1, 1])[0] == 2
    assert 0 < np.random.default_rng(0).beta(2, 3) < 1
    assert all("東京".encode(name).decode(name) == "東京" for name in ("shift_jis", "gbk", "utf-16"))
    assert tomllib.loads(tomli_w.dumps({"a": 1})) == {"a": 1}
    print("probe passed")

advance_job = Session.advance_job
Session.advance_job = lambda self, job_id: run_probe() or advance_job(self, job_id)
"""


def test_the_trimmed_runtime_has_what_the_library_and_user_code_need(page):
    names = [module.name for module in pkgutil.walk_packages(bandits.__path__, "bandits.")]
    # The page draws no Matplotlib figure and reads no data frame, so it has neither Matplotlib nor Narwhals.
    names = [name for name in names if not name.endswith(("plots", "io.frames")) and ".logs.lazy" not in name]
    append_to_simulator(page, "worker/session.py", f"\nMODULE_NAMES = {names}{PROBE}")
    with page.expect_console_message(lambda message: message.text == "probe passed"):
        page.goto("")


def test_the_first_result_waits_for_no_deferred_download(page):
    # Held requests never complete, so the figures could not go live if they depended on one.
    page.context.route("**/*-deferred.pack", lambda route: None)
    requested = []
    page.context.on("request", lambda request: requested.append(request.url))
    page.goto("")
    for figure_id in ("cafes", "simulator"):
        figure = FigureDriver(page, figure_id)
        figure.root.scroll_into_view_if_needed()
        figure.wait_for_state()
    assert [url for url in requested if "deferred" in url] == []


def test_the_search_index_is_not_downloaded_before_python_unless_search_is_used(page):
    page.context.route("**/bandits.pack", lambda route: None)
    requested = []
    page.context.on("request", lambda request: requested.append(request.url))
    page.goto("")
    expect(page.locator("#simulator").get_by_role("progressbar")).to_be_attached()
    assert [url for url in requested if "search_index" in url] == []
    with page.expect_request("**/search_index.json"):
        page.get_by_role("textbox", name="Search").click()


def test_a_failed_deferred_download_is_reported_and_retried_at_the_next_change(page):
    page.context.route("**/*-deferred.pack", lambda route: route.abort())
    page.goto("lab/")
    lab = FigureDriver(page, "lab").click_button("Reset").wait_for_state("error")
    expect(lab.root.get_by_role("alert")).to_contain_text("Could not download")
    page.context.unroute("**/*-deferred.pack")
    page.problems.clear()
    lab.click_button("Reset").assert_matches_cpython()


RECORD_REQUEST_TYPES = """
window.requestTypes = new Set();
const post = Worker.prototype.postMessage;
Worker.prototype.postMessage = function (message) {
  const request = JSON.parse(message.request ?? "{}");
  requestTypes.add(request.record ? "record" : request.type);
  post.call(this, message);
};"""


def count_python_workers(page):
    return len([worker for worker in page.workers if "search" not in worker.url])


def test_a_long_job_is_shared_with_a_second_worker_and_keeps_its_numbers(new_page):
    page = new_page(cores=2)
    page.add_init_script("Object.defineProperty(navigator, 'deviceMemory', {value: 8})")
    page.add_init_script(RECORD_REQUEST_TYPES)
    page.goto("growth/")
    figure = FigureDriver(page, "growth").select_option("Rounds", "10³").wait_for_state()
    assert count_python_workers(page) == 1
    figure.select_option("Rounds", "10⁷").select_option("Runs", "1,000")
    page.wait_for_function("requestTypes.has('RunShard')")
    figure.select_option("Rounds", "10⁵").assert_matches_cpython(rounds=10**5, runs=1000)
    assert page.evaluate("requestTypes.has('record')")


def test_no_second_worker_starts_if_the_browser_does_not_report_its_memory(new_page):
    page = new_page(cores=8)
    page.add_init_script("delete Navigator.prototype.deviceMemory")
    page.add_init_script("""self.Worker = class extends Worker {
      constructor(...options) {
        super(...options);
        this.addEventListener("message", ({data}) => {
          window.isLong ||= data.reply?.includes('"is_long_job":true');
        });
      }
    }""")
    page.goto("growth/")
    FigureDriver(page, "growth").select_option("Runs", "1,000").select_option("Rounds", "10⁷")
    page.wait_for_function("window.isLong")
    page.wait_for_timeout(300)
    assert count_python_workers(page) == 1
