"""Browsers for the tests of the page. Each test runs in Chromium and, under `-m peer`, in Firefox."""

import shutil
from contextlib import contextmanager

import pytest

QUIET = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
QUIET += ["--disable-component-update", "--disable-sync"]

NO_PAGE_CACHE = {"browser.sessionhistory.max_total_viewers": 0}
"""Back then loads a page afresh and refills its fields, as in Playwright's Chromium."""


@pytest.fixture(scope="package")
def playwright():
    api = pytest.importorskip("playwright.sync_api", reason="needs the playwright package")
    with api.sync_playwright() as playwright:
        yield playwright


def launch_firefox(playwright, preferences):
    """The user's own Firefox, and not the build that Playwright patches."""
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    assert program, "needs Debian's firefox-esr"
    return playwright.firefox.launch(
        channel="moz-firefox", executable_path=program, firefox_user_prefs=preferences
    )


@pytest.fixture(scope="package", params=["chromium", pytest.param("firefox", marks=pytest.mark.peer)])
def browser(playwright, request):
    if request.param == "firefox":
        browser = launch_firefox(playwright, NO_PAGE_CACHE)
    elif program := shutil.which("chromium"):
        browser = playwright.chromium.launch(executable_path=program, args=QUIET)
    else:
        pytest.skip("needs Debian's chromium")
    with browser:
        yield browser


@pytest.fixture(scope="package")
def tab(browser):
    """One for all tests, since a new one costs more than most of them."""
    with browser.new_context(offline=True) as context:
        yield context.new_page()


@contextmanager
def visiting(page, folder):
    problems = []
    listeners = {
        "pageerror": lambda error: problems.append(error),
        "console": lambda message: problems.append(message.text),
        "request": lambda request: request.url.startswith(folder.as_uri()) or problems.append(request.url),
    }

    def visit(source, width=1280, height=720):
        file = folder / f"page-{len(list(folder.iterdir()))}.html"
        file.write_text(source, "utf-8")
        page.set_viewport_size({"width": width, "height": height})
        page.goto(file.as_uri())
        return page

    for event, listener in listeners.items():
        page.on(event, listener)
    yield visit
    for event, listener in listeners.items():
        page.remove_listener(event, listener)
    assert not problems


@pytest.fixture
def visit(tab, tmp_path):
    """Opens a page offline, and fails if it logs an error or asks for anything else."""
    with visiting(tab, tmp_path) as visit:
        yield visit


@pytest.fixture
def visit_in_forced_colours(playwright, browser, tmp_path):
    """Chromium can pretend to have them. Firefox has to start with them."""
    if browser.browser_type.name == "firefox":
        owner = launch_firefox(playwright, {"browser.display.document_color_use": 2})
    else:
        owner = browser.new_context(offline=True, forced_colors="active", color_scheme="dark")
    with owner, visiting(owner.new_page(), tmp_path) as visit:
        yield visit
