"""The main path in Firefox, through Selenium: Playwright cannot drive a stock Firefox. See `make firefox`."""

import shutil

import pytest
from selenium.webdriver import Firefox, FirefoxOptions, FirefoxService, Keys
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

from support.site import serve_built_site

FIGURE = "document.querySelector('#simulator')"


@pytest.fixture
def firefox():
    driver = shutil.which("geckodriver")
    if not driver:
        pytest.fail("Put firefox and geckodriver on PATH. Both are on conda-forge.", pytrace=False)
    options = FirefoxOptions()
    options.add_argument("-headless")
    with Firefox(options, FirefoxService(driver)) as browser:
        browser.set_window_size(1280, 900)
        yield browser


def wait_until(firefox, condition):
    return WebDriverWait(firefox, 90).until(lambda _: firefox.execute_script(f"return {condition}"))


def read_live_table(firefox):
    firefox.execute_script(f"{FIGURE}.scrollIntoView()")
    wait_until(firefox, f"{FIGURE}.dataset.banditState === 'live'")
    return wait_until(firefox, f"{FIGURE}.querySelector('table').textContent")


def test_the_simulator_agrees_with_the_build_follows_a_slider_and_works_offline(firefox):
    with serve_built_site(["index.md"]) as site:
        firefox.get(site.url)
        expected_table = firefox.execute_script(
            "return new DOMParser().parseFromString(arguments[0], 'text/html')"
            ".querySelector('#simulator table').textContent",
            (site.directory / "index.html").read_text("utf-8"),
        )
        assert read_live_table(firefox) == expected_table

        firefox.find_element(By.CSS_SELECTOR, "#simulator input[type=range]").send_keys(Keys.END)
        wait_until(firefox, "location.hash")
        WebDriverWait(firefox, 90).until(lambda _: read_live_table(firefox) != expected_table)
        changed_table = read_live_table(firefox)
        wait_until(
            firefox, "document.documentElement.dataset.offline && !!navigator.serviceWorker.controller"
        )

    # Not refresh(): Selenium's is a forced reload, which goes around the service worker.
    link = firefox.current_url
    firefox.get("about:blank")
    firefox.get(link)
    WebDriverWait(firefox, 90).until(lambda _: read_live_table(firefox) == changed_table)
