import pytest
from playwright.sync_api import sync_playwright

from tests.support import program

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


@pytest.fixture(scope="package")
def browser():
    path = program("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture
def page(browser):
    """Fails its test on any console error that is not `expected`, and on any outside request."""
    page, troubles = browser.new_page(), []

    def inside(route):
        if route.request.url.startswith(("http://127.0.0.1:", "file:")):
            route.continue_()
        else:
            troubles.append(route.request.url)
            route.abort()

    page.expected = []
    page.route("**", inside)
    page.on("console", lambda message: message.type == "error" and troubles.append(message.text))
    page.on("pageerror", lambda error: troubles.append(str(error)))
    yield page
    page.close()
    assert [own for own in troubles if not any(text in own for text in page.expected)] == []
