import pytest
from playwright.sync_api import sync_playwright

from tests.support.dashboard import Visitor, launch, serving


@pytest.fixture(scope="session")
def server():
    with serving() as process:
        yield process


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright:
        yield launch(playwright)


@pytest.fixture
def visitor(browser, server):
    """A new visitor, who must cause no traceback and reach no other host."""
    logged = len(server.log())
    visitor = Visitor(browser, server.url)
    yield visitor
    visitor.context.close()
    assert "Traceback" not in server.log()[logged:], server.log()[logged:]
    assert not [
        url for url in visitor.requests if not url.startswith((server.url, "data:", "blob:"))
    ]
