"""A teacher's site in the browser: live, offline, and across a redeploy."""

from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

from bandits.figures.author_code import AuthorCode
from bandits.figures.workspace import Workspace, current_workspace
from bandits_site.server import MIME_TYPES
from support.browser import wait_until_cached, wait_until_live
from support.course import AUTHOR_FILES, AUTHOR_PAGE, PAGES, build_course, write_author_code, write_course
from support.figures import FigureDriver
from support.host import MeteredServer


class Course:
    def __init__(self, directory, stack):
        self.directory, self.stop = directory, stack.close
        self.server = stack.enter_context(
            MeteredServer(directory / "site", prefix="/notes/").serve_in_background()
        )
        self.url = self.server.url

    def deploy(self, **options):
        write_course(self.directory, self.url, **options)
        return build_course(self.directory)


@pytest.fixture
def course(tmp_path):
    with ExitStack() as stack:
        yield Course(tmp_path, stack)


def navigate_to(page, title):
    page.locator(".md-sidebar--primary").get_by_role("link", name=title).first.click()
    expect(page.locator("h1")).to_contain_text(title)


@pytest.mark.parametrize("directory_urls, suffix", [(True, ""), (False, ".html")])
def test_figures_go_live_offline_after_one_visit(course, new_page, directory_urls, suffix):
    course.deploy(directory_urls=directory_urls)
    page = new_page(course.url, service_workers="allow")
    page.goto("")
    expect(page.get_by_role("status").filter(has_text="works offline")).to_be_visible()
    course.stop()

    page.goto(f"later/week 2 é{suffix}")
    wait_until_live(page)
    navigate_to(page, "Week one")
    for figure in (page.locator("#experiment"), page.locator("#experiment-2")):
        figure.scroll_into_view_if_needed()
        expect(figure).to_have_attribute("data-bandit-state", "live")
    assert len(page.workers) == 2  # Search, and one Python for all pages and figures.


def test_a_redeploy_is_offered_and_never_mixed_in(course, new_page):
    course.deploy()
    page = new_page(course.url, service_workers="allow")
    page.goto("")
    wait_until_cached(page)
    course.deploy(pages={name: f"{text}\nSecond edition.\n" for name, text in PAGES.items()})
    course.server.responses.clear()

    page.reload()
    update = page.get_by_role("button", name="Update")
    expect(update).to_be_visible()
    assert course.server.bytes_sent < 500_000  # The pages, and not Python again.
    navigate_to(page, "Week one")
    expect(page.locator("article")).not_to_contain_text("Second edition")

    course.stop()
    update.click()
    expect(page.locator("article")).to_contain_text("Second edition")
    wait_until_live(page)


def test_an_incomplete_deploy_is_not_served_and_leaves_no_partial_cache(course, new_page):
    course.deploy()
    page = new_page(course.url, service_workers="allow")
    page.goto("")
    wait_until_cached(page)
    cache_names = page.evaluate("caches.keys()")
    site = course.deploy(pages={"index.md": "# Second edition"})
    (site / "week-1" / "index.html").write_text("Cut off")

    outcome = page.evaluate("""async () => {
      const registration = await navigator.serviceWorker.ready;
      const { installing } = await registration.update();
      return new Promise((resolve) => (installing.onstatechange = () => resolve(installing.state)));
    }""")
    assert outcome == "redundant"
    assert page.evaluate("caches.keys()") == cache_names
    page.reload()
    expect(page.locator("h1")).to_contain_text("Welcome")
    page.problems[:] = [problem for problem in page.problems if "integrity" not in problem]


def test_a_page_built_for_another_script_gets_a_full_load(course, new_page):
    site = course.deploy(pages={"index.md": "# Welcome", "same.md": "# Same", "newer.md": "# Newer"})
    newer = site / "newer" / "index.html"
    newer.write_text(newer.read_text().replace('"bandits-script" content="', '"bandits-script" content="new'))
    page = new_page(course.url)
    page.goto("", wait_until="networkidle")
    page.evaluate("window.firstLoad = true")
    navigate_to(page, "Same")
    assert page.evaluate("window.firstLoad")
    with page.expect_event("load"):
        navigate_to(page, "Newer")
    assert page.evaluate("window.firstLoad") is None


@pytest.mark.parametrize("change", ["offline: false", "redirect"])
def test_a_disabled_or_moved_service_worker_is_unregistered(course, new_page, change):
    course.deploy(pages={"index.md": "# Welcome"})
    page = new_page(course.url, service_workers="allow")
    page.goto("")
    wait_until_cached(page)
    write_course(course.directory, course.url, pages={"index.md": "# Second edition"})
    site = build_course(course.directory, plugins=["search", {"bandits": {"offline": False}}])
    if change == "redirect":
        (site / "sw.js").unlink()
        (site / "sw.js").mkdir()  # which the server redirects to sw.js/
    page.reload()
    page.get_by_role("button", name="Update").click()
    expect(page.locator("h1")).to_contain_text("Second edition")
    assert page.evaluate("caches.keys()") == []
    page.problems[:] = [problem for problem in page.problems if "redirect" not in problem]


def test_a_host_may_lack_mime_types_and_rewrite_pages(course, new_page, monkeypatch):
    for suffix in (".mjs", ".wasm"):
        monkeypatch.delitem(MIME_TYPES, suffix)
    site = course.deploy(pages=PAGES | {"talk.mp4": "0123456789"})
    for file in site.rglob("*.html"):
        file.write_text(
            file.read_text("utf-8").replace("</body>", "<script>/* counted */</script></body>"), "utf-8"
        )
    page = new_page(course.url, service_workers="allow")
    page.goto("week-1/")
    wait_until_live(page)
    wait_until_cached(page)
    course.stop()
    fetch_range = (
        "range => fetch('../talk.mp4', {headers: {Range: range}}).then(async r => [r.status, await r.text()])"
    )
    parts = [page.evaluate(fetch_range, f"bytes={byte_range}") for byte_range in ("2-4", "7-", "-2")]
    assert parts == [[206, "234"], [206, "789"], [206, "89"]]


def test_an_authors_rule_and_environment_run_offline_with_a_wheel_that_loads_on_demand(
    course, new_page, monkeypatch
):
    write_course(course.directory, course.url, pages=PAGES | {"own.md": AUTHOR_PAGE})
    build_course(course.directory, plugins=write_author_code(course.directory))
    page = new_page(course.url, service_workers="allow")
    requested = []
    # The service worker's own requests, which cache the whole site, do not count.
    page.context.on("request", lambda request: request.service_worker or requested.append(request.url))
    page.goto("week-1/")
    wait_until_live(page)
    assert [url for url in requested if "micropip" in url or url.endswith(".whl")] == []
    wait_until_cached(page)
    course.stop()

    page.goto("own/")
    monkeypatch.syspath_prepend(next(course.directory.glob("*.whl")))
    with current_workspace.set(Workspace(AuthorCode(AUTHOR_FILES))):
        figure = FigureDriver(page, "experiment").set_slider("Curious", 0.4).assert_matches_cpython()
    assert (figure.settings["arms"], figure.settings["policies"][0]) == (
        "seasons.py:period=50",
        "curious.py:c=0.4",
    )
