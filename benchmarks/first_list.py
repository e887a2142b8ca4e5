"""How long it takes, in Chromium and from an empty folder, to get from dropped files to a first list."""

import time
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import Browser

from benchmarks import common
from tests.browsing import CHROMIUM, MISSING, chromium, serving_nothing

# By data set: the link to its first list, and a row of that list.
LISTS = {"online-retail": ("Open the call list", ".call"), "crm-sales": ("Open a shortlist", ".card")}


def measure(browser: Browser, files: list[Path], link: str, row: str) -> list[float]:
    """Seconds since the drop. Each button is pressed as soon as it shows."""
    with TemporaryDirectory() as folder, serving_nothing(folder) as address, browser.new_page() as page:
        page.set_default_timeout(600_000)
        page.goto(address)
        box, times = page.locator("#chosen:enabled"), []
        box.wait_for()
        began = time.perf_counter()
        box.set_input_files(files)
        for step in (page.get_by_role("button", name="Build my lists").first, page.get_by_role("link", name=link)):
            step.click()
            times.append(time.perf_counter() - began)
        page.locator(row).first.wait_for()
        return [*times, time.perf_counter() - began]


def main() -> None:
    parser = common.parser(__doc__)
    parser.add_argument("--only", choices=LISTS, help="one data set")
    given, rows = parser.parse_args(), []
    if CHROMIUM is None:
        raise SystemExit(MISSING)
    with chromium() as browser:
        for name in [given.only] if given.only else LISTS:
            times = measure(browser, sorted((given.sets / name).iterdir()), *LISTS[name])
            rows.append([f"`{name}`", *(f"{seconds:.0f}" for seconds in times)])
    common.print_table(["data", "columns shown, s", "model ready, s", "first list, s"], rows)


if __name__ == "__main__":
    main()
