"""Real Chromium, driven by Playwright."""

import pytest
from conftest import PATIENCE
from playwright.sync_api import expect, sync_playwright
from web.browsing import chromium

# The address bar's pop-ups take a second of processor time in each new window.
UNUSED = "WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup,InitialWebUI,"
UNUSED += "WebUIReloadButton,PreloadTopChromeWebUI,"
# Only the last such flag counts, so these repeat Playwright's own.
UNUSED += (
    "AimEnabled,AvoidCorsURLLoaderRestartOnRedirect,AvoidUnnecessaryBeforeUnloadCheckSync,"
    "DestroyProfileOnBrowserClose,HttpsFirstBalancedModeAutoEnable,HttpsUpgrades,LensOverlay,"
    "MediaRouter,NetworkTimeServiceQuerying,OptimizationHints,PaintHolding,PreconnectToSearch,"
    "SuppressFullscreenFromUnfocusedView,ThirdPartyStoragePartitioning"
)
QUIET = "--disable-gpu", "--disable-quic", "--disable-sync", f"--disable-features={UNUSED}"


@pytest.fixture(scope="session")
def browser():
    program = chromium()
    expect.set_options(timeout=PATIENCE * 1000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=QUIET)
        yield browser
        browser.close()


@pytest.fixture
def page(browser):
    """With cookies and storage of its own. An uncaught error in a script fails the test."""
    context = browser.new_context(viewport={"width": 1100, "height": 800}, locale="en-GB")
    context.set_default_timeout(PATIENCE * 1000)
    errors = []
    context.on("weberror", lambda event: errors.append(event.error))
    yield context.new_page()
    context.close()
    assert not errors
