"""Our own site with the server stopped. Like every browser test, it fails on a third-party request."""

from playwright.sync_api import expect

from bandits_site.server import SiteServer
from support.browser import wait_until_cached, wait_until_live


def test_after_one_visit_every_page_the_search_and_the_simulator_work_offline(site, new_page):
    with SiteServer(site.directory, prefix=site.prefix).serve_in_background() as server:
        page = new_page(server.url, search=True, service_workers="allow")
        page.goto("")
        wait_until_cached(page)

    for file in sorted(site.directory.glob("*/**/index.html")):
        assert page.goto(file.parent.relative_to(site.directory).as_posix() + "/").ok
        expect(page.locator("h1").first).to_be_visible()
    page.goto("")
    wait_until_live(page)
    page.get_by_role("textbox", name="Search").press_sequentially("regret")
    expect(page.locator(".md-search-result__link").first).to_be_visible()
    assert page.evaluate("document.fonts.load('1em KaTeX_Size4').then(fonts => fonts.length)") > 0
