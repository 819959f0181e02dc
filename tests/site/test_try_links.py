"""Every link that sets a figure names one that exists, and gives it valid settings."""

import pytest

from support.pages import DOCS_DIRECTORY, find_try_links, follow_try_link, read_prose

PAGES = [path.relative_to(DOCS_DIRECTORY).as_posix() for path in sorted(DOCS_DIRECTORY.rglob("*.md"))]


@pytest.mark.parametrize("page", PAGES)
def test_try_links_lead_to_valid_settings(page):
    links = find_try_links(page)
    assert len(links) == read_prose(page).count("data-try"), "write it as [text](page.md#id){ data-try='…' }"
    for link in links:
        figure, settings = follow_try_link(link)
        assert figure.parse_settings(settings) == settings, link
