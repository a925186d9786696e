"""Chromium, and a page that fails its test on a console error or an outside request."""

import pytest
from playwright.sync_api import sync_playwright

from tests.support import program

NO_BACKGROUND_TRAFFIC = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
LOCAL_ADDRESSES = ("http://127.0.0.1:", "file:")


@pytest.fixture(scope="package")
def browser():
    chromium = program("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=NO_BACKGROUND_TRAFFIC)


@pytest.fixture
def page(browser, request):
    """A browser page that fails its test on any console error, and on any outside request.

    A test allows an error by putting part of its text in `page.expected_errors`. It may give the
    page's options, such as its locale, as the fixture's parameter.
    """
    errors = []

    def block_outside_requests(route):
        if route.request.url.startswith(LOCAL_ADDRESSES):
            route.continue_()
        else:
            errors.append(route.request.url)
            route.abort()

    def record_console_error(message):
        # The page asks which version is live every few seconds, also once its server has stopped.
        if message.type == "error" and not message.location["url"].endswith("/health/ready"):
            errors.append(message.text)

    def is_expected(error):
        return any(text in error for text in page.expected_errors)

    page = browser.new_page(**getattr(request, "param", {}))
    page.expected_errors = []
    page.route("**", block_outside_requests)
    page.on("console", record_console_error)
    page.on("pageerror", lambda error: errors.append(str(error)))
    yield page
    page.close()
    assert [error for error in errors if not is_expected(error)] == []
