"""One browser and one server, with several services. `keyed` needs a key, and the names in `odd` are markup."""

import json
import os
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

import whyrec
from tests.browsing import CHROMIUM, MISSING, chromium
from tests.cli.conftest import run  # noqa: F401
from tests.console.acts import view_of
from tests.console.odd_data import odd_purchases, odd_tables
from tests.service.serving import client_of, saved
from whyrec.service.app import create_app
from whyrec.service.console.saved_evaluation import read_evaluation
from whyrec.service.console.setup import add_console, side_by_side

PATIENCE_MS = 20_000


@pytest.fixture(scope="package")
def evaluation(marketplace, tmp_path_factory):
    """As it comes back from its JSON."""
    found = whyrec.evaluate(**marketplace["apps"], sources=["popular", "rising"], baselines=["popular"], max_users=20)
    (path := tmp_path_factory.mktemp("evaluation") / "apps.json").write_text(json.dumps(found.to_dict()))
    return read_evaluation(path)


@pytest.fixture(scope="package")
def site(apps, partners, evaluation, tmp_path_factory):
    models = {"partners": partners, "apps": apps, "keyed": partners, "odd": whyrec.fit(**odd_tables())}
    models["odd-shop"] = whyrec.fit(**odd_purchases(), sources=["popular", "bought_together"])
    models["deals-only"] = whyrec.fit(deals=odd_tables()["deals"].drop("user"), sources=["track_record"])
    services = {name: create_app(saved(model, tmp_path_factory.mktemp(name))) for name, model in models.items()}
    for name, service in services.items():
        add_console(service, lambda name=name: evaluation if name in ("apps", "keyed") else None)
    keys = services["keyed"].state.desk.store.keys
    keys.add(["read"])
    with client_of(side_by_side(services)) as api:
        yield SimpleNamespace(api=api, address=str(api.base_url).rstrip("/"), keys=keys)


@pytest.fixture(scope="package")
def browser():
    if CHROMIUM is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(MISSING)
    expect.set_options(timeout=PATIENCE_MS)
    with chromium() as started:
        yield started


@pytest.fixture
def page(browser, site):
    """`page.visit(path, **view)` opens a view. The test fails on any error but those named in `page.refusals`."""
    with browser.new_context(viewport={"width": 1300, "height": 900}, ignore_https_errors=True) as context:
        page, errors, requests = context.new_page(), [], []
        page.set_default_timeout(PATIENCE_MS)
        page.on("console", lambda message: message.type in ("error", "warning") and errors.append(message.text))
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.on("dialog", lambda dialog: errors.append(f"dialog: {dialog.message}"))
        context.on("request", lambda request: requests.append(request.url))

        def visit(path, **view):
            service, name = path.split("/")
            page.goto(f"{site.address}/{service}/console/{name}?{view_of(view)}")

        page.visit, page.refusals, page.origins = visit, [], [f"{site.address}/"]
        yield page
    assert [text for text in errors if not any(str(code) in text for code in page.refusals)] == []
    assert [url for url in requests if not url.removeprefix("blob:").startswith(tuple(page.origins))] == []
