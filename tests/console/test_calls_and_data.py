"""A week at the desk, over HTTPS against PostgreSQL with two workers: the calls, then the next export."""

from contextlib import ExitStack

import polars as pl
import pytest
from playwright.sync_api import expect

import whyrec
from tests.console.acts import enter, press
from tests.console.test_deployed import expire
from tests.console.test_every_page import check_access
from tests.console.workers import deployed
from tests.service.uploading import HEADER, in_thread, orders  # noqa: F401

SOURCES = ["popular", "reorder"]


@pytest.fixture
def serve(page, postgres_url, tmp_path):
    """Serves a model, and opens its calls signed in."""
    with ExitStack() as stack:

        def start(model):
            api, store = stack.enter_context(deployed(model, postgres_url, tmp_path))
            stack.callback(page.context.close)  # or the server would wait for its connections to end
            page.origins.append(str(api.base_url))
            page.goto(f"{api.base_url}/console/calls?count=10")
            enter(page, "Key", key := store.keys.add(["read", "write", "admin"])[1])
            page.locator(".call").first.wait_for()
            return api, store, key

        yield start


def downloaded(page, button):
    with page.expect_download() as download:
        press(page, button)
    return download.value.path().read_bytes()


def add(page, **files):
    given = [{"name": f"{name}.csv", "mimeType": "text/csv", "buffer": content} for name, content in files.items()]
    page.locator("#chosen:enabled").set_input_files(given)


def test_an_outcome_takes_one_click_outlives_the_session_and_can_be_undone(page, serve, marketplace):
    wholesale = whyrec.fit(**marketplace["wholesale"], sources=SOURCES)
    (api, store, key), card = serve(wholesale), page.locator(".call").first
    page.refusals += [401, "ERR_CONNECTION_REFUSED"]
    listed = wholesale.call_list(k=3, worth=True, top=10).by_user()
    expect(page.locator(".call .title")).to_have_text([rows[0]["name"] for rows in listed.values()])
    user, rows = next(iter(listed.items()))
    expect(card.locator(".pitch b")).to_have_text([row["title"] for row in rows])
    expect(card).to_contain_text(f"Suggest {rows[0]['quantity']} at {rows[0]['price']:,.2f}")

    def recorded():
        return [(own["user"], own["item"], own["outcome"]) for own in api.get("/v1/calls/outcomes").json()["outcomes"]]

    page.route("**/outcomes", lambda route: route.abort("connectionrefused"), times=1)
    press(card, "Declined")
    expect(page.locator("#toast")).to_contain_text("did not answer")
    expect(card.get_by_role("button", pressed=True)).to_have_count(0)
    expire(store)
    card.get_by_role("button", name="Declined").first.dblclick()
    enter(page, "Key", key)
    expect(page.get_by_text("1 of 10 called")).to_be_visible()
    press(card, "Ordered")
    expect(card.get_by_role("button", pressed=True)).to_have_text(["Ordered"])
    press(page, "Undo")
    expect(card.get_by_role("button", pressed=True)).to_have_text(["Declined"])
    assert recorded() == [(user, rows[0]["item"], "declined")]

    page.reload()
    expect(card.get_by_role("button", pressed=True)).to_have_text(["Declined"])
    other, shown = list(listed)[1], {row["item"] for row in list(listed.values())[1]}
    unlisted = {"user": other, "item": next(item for item in wholesale.items if item not in shown)}
    api.post("/v1/calls/outcomes", json=unlisted | {"outcome": "interested"})  # as under another purpose
    page.reload()
    expect(page.get_by_text("2 of 10 called")).to_be_visible()
    book = pl.read_excel(downloaded(page, "Download 10 for each owner"), sheet_id=0, infer_schema_length=0)
    sheets = [sheet for name, sheet in book.items() if name != "Summary"]
    assert len(sheets) > 1 and pl.concat(sheets).drop_nulls("outcome")["user"].to_list() == [user]
    press(card, "Brief")
    brief = api.post("/v1/brief", json={"user": user, "format": "json"}).json()
    expect(page.locator(".months li")).to_have_count(len(brief["months"]))
    expect(page.locator("#brief")).to_contain_text(f"Declined, {rows[0]['title']}")
    assert b": account brief" in downloaded(page, "Download to print")


@pytest.mark.usefixtures("in_thread")
def test_an_experiment_holds_accounts_back_and_a_later_export_is_checked_measured_and_undone(page, serve):
    model = whyrec.fit(events=pl.read_csv(orders()), sources=SOURCES)
    api, everyone = serve(model)[0], {"k": 1, "purpose": "all"}
    page.refusals.append("ERR_CONNECTION_REFUSED")
    page.get_by_role("tab", name="Did it pay?").click()
    page.get_by_label("Share to leave uncalled").select_option("0.5")
    page.get_by_label("Name").fill("autumn")
    press(page, "Start the experiment")
    expect(page.locator("#trial")).to_contain_text("No list has been made yet")
    assert 6 < api.post("/v1/calls", json=everyone).json()["accounts"] < 18

    page.set_default_timeout(120_000)  # for the fits
    page.get_by_role("link", name="Data", exact=True).click()
    add(page, orders=orders(10))
    press(page, "Update the lists")
    expect(page.get_by_role("alert").first).to_contain_text("did not pass the checks")
    expect(page.locator("#freshness")).to_contain_text("Update failed")
    check_access(page)
    add(page, orders=orders(36, HEADER.replace("Product", "Zz").replace("Customer", "Yy")))
    expect(page.get_by_role("heading", name="needs your help")).to_be_visible()
    page.get_by_label("Yy").select_option("user")
    page.get_by_label("Zz").select_option("item")
    page.route("**/upload/read", lambda route: route.abort("connectionrefused"), times=1)
    press(page, "Read again with these choices")
    expect(page.locator("#toast")).to_contain_text("did not answer")
    press(page, "Read again with these choices")
    press(page, "Update the lists")
    press(page, "Use it anyway")  # the columns have new names
    page.get_by_role("heading", name="Your lists are ready").wait_for()
    expect(page.get_by_text("The data ends on")).to_contain_text("7 Sep 2026")

    page.goto(f"{api.base_url}/console/calls?tab=effect")
    expect(page.locator("#trial table")).to_contain_text("Revenue")
    check_access(page)
    assert b"autumn: its effect" in downloaded(page, "Download it to forward")
    press(page, "Stop")
    expect(page.get_by_role("button", name="Resume")).to_be_visible()
    assert api.post("/v1/calls", json=everyone).json()["accounts"] == 24

    page.locator("#freshness").click()
    press(page, "Use version 1")
    expect(page.get_by_text("The data ends on")).to_contain_text("27 Jul 2026")
    expect(page.get_by_role("button", name="Use version 2")).to_be_visible()
