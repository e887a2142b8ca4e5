"""The system's Chromium under Playwright, for the console's tests and its benchmark."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
MISSING = "Chromium is not on the PATH. Install it, as with `apt-get install chromium`."
_QUIET = ("gpu", "quic", "background-networking", "component-update", "sync")


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        flags = ["--no-first-run", *(f"--disable-{name}" for name in _QUIET)]
        with playwright.chromium.launch(executable_path=CHROMIUM, args=flags) as browser:
            yield browser
