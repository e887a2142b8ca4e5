"""What a person does on a page."""

import csv
import json
from pathlib import Path
from urllib.parse import urlencode

from playwright.sync_api import expect


def view_of(view):
    """As an address holds it."""
    return urlencode({key: value if isinstance(value, str) else json.dumps(value) for key, value in view.items()})


def enter(page, label, text):
    box = page.get_by_label(label, exact=True).filter(visible=True)
    box.fill(text)
    box.press("Enter")


def press(within, name):
    within.get_by_role("button", name=name, exact=True).first.click()


def shows(page, result):
    """The list on show is the library's."""
    shown = (*result.picks, *getattr(result, "newcomers", ()))
    expect(page.locator(".card .title").filter(visible=True)).to_have_text([pick.title for pick in shown])
    expect(page.locator(".score b").filter(visible=True)).to_have_text([f"{pick.score:.2f}" for pick in shown])


def exported(page):
    with page.expect_download() as download:
        press(page, "Export CSV")
    return list(csv.DictReader(Path(download.value.path()).read_text().splitlines()))
