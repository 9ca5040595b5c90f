import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.operations.world import require
from tests.support import PATIENCE
from tests.viewer.viewing import Tab

FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--enable-unsafe-swiftshader",  # WebGL without a GPU
]


@pytest.fixture(scope="module")  # While Playwright runs, no other test in this process can start a loop.
def browser():
    require("chromium", "--version")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)
        yield browser.new_context(viewport={"width": 900, "height": 600}, reduced_motion="reduce")
        browser.close()


@pytest.fixture
def tab(browser):
    """An uncaught error, or a request to anywhere but the viewer, fails the test.

    The view is the plain one, which draws quickly and has known colours.
    """
    errors, urls = [], []
    browser.clear_cookies()
    browser.add_cookies([{"name": "loaderd-look", "value": "plain", "domain": "127.0.0.1", "path": "/"}])
    with browser.new_page() as page:
        page.set_default_timeout(PATIENCE * 1000)
        page.on("pageerror", lambda error: errors.append(error.stack))
        page.on("request", lambda request: urls.append(request.url))
        yield Tab(page)
    assert errors == []
    assert [url for url in urls if not url.startswith("http://127.0.0.1:")] == []
