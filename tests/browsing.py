"""The system's Chromium under Playwright, for the console's tests and its benchmark."""

import re
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from tempfile import NamedTemporaryFile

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


@contextmanager
def serving_nothing(folder):
    """The address of `whyrec serve`, run with no model in this folder."""
    command = [sys.executable, "-m", "whyrec", "serve", "--port=0"]
    with NamedTemporaryFile() as log, subprocess.Popen(command, cwd=folder, stderr=log) as process:
        try:
            while not (address := re.search(r"(http://[\d.:]+) ", said := Path(log.name).read_text())):
                assert process.poll() is None, said
                time.sleep(0.05)
            yield address[1]
        finally:
            process.terminate()
