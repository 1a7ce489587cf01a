"""Checks of a page that is open in Chromium."""

import os
import shutil
from pathlib import Path

import pytest

AXE = Path(__file__).parents[2] / "web/node_modules/axe-core/axe.min.js"
PHONE = {"width": 360, "height": 740}


def lacking(what):
    """A developer may do without it, but CI may not."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")


def chromium():
    names = "chromium", "chromium-browser", "google-chrome"
    found = next(filter(None, map(shutil.which, names)), None)
    return found or lacking("chromium on the PATH, which .ci/run installs")


def violations(page):
    """What axe-core finds, by all of its default rules. The page's own policy stays in force."""
    if not AXE.exists():
        lacking("axe-core, which `make test` installs")
    if not page.evaluate("'axe' in window"):
        page.evaluate(AXE.read_text() + ";0")
    found = page.evaluate("axe.run({preload: false, resultTypes: ['violations']})")
    return [
        f"{rule['id']}: {node['html']}: {node['failureSummary']}"
        for rule in found["violations"]
        for node in rule["nodes"]
    ]


def assert_accessible(page):
    """As it is, and then in the dark on a phone, where it must not scroll sideways."""
    size = page.viewport_size
    assert not (found := violations(page)), "\n".join(found)
    page.emulate_media(color_scheme="dark")
    page.set_viewport_size(PHONE)
    assert not (found := violations(page)), "\n".join(found)
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    page.emulate_media(color_scheme="light")
    page.set_viewport_size(size)
