"""A week at the desk, over HTTPS against PostgreSQL with two workers: the calls, then the next export."""

import polars as pl
import pytest
from playwright.sync_api import expect

import whyrec
from tests.console.acts import enter, press
from tests.console.test_deployed import expire
from tests.console.test_every_page import check_access
from tests.console.workers import deployed
from tests.service.uploading import CUSTOMERS, HEADER, in_thread, orders  # noqa: F401


@pytest.fixture(scope="module")
def wholesale(tmp_path_factory):
    data = tmp_path_factory.mktemp("wholesale")
    (data / "orders.csv").write_bytes(orders())
    (data / "customers.csv").write_bytes(CUSTOMERS)
    return whyrec.fit(data, sources=["popular", "reorder"], chance_days=14)


@pytest.fixture
def desk(page, wholesale, postgres_url, tmp_path):
    with deployed(wholesale, postgres_url, tmp_path) as (api, store):
        page.origins.append(str(api.base_url))
        page.goto(f"{api.base_url}/console/calls?count=10")
        enter(page, "Key", key := store.keys.add(["read", "write", "admin"])[1])
        page.locator(".call").first.wait_for()
        yield api, store, key
        page.context.close()


def downloaded(page, button):
    with page.expect_download() as download:
        press(page, button)
    return download.value.path().read_bytes()


def add(page, **files):
    given = [{"name": f"{name}.csv", "mimeType": "text/csv", "buffer": content} for name, content in files.items()]
    page.locator("#chosen:enabled").set_input_files(given)


def test_an_outcome_takes_one_click_outlives_the_session_and_can_be_undone(page, desk, wholesale):
    (api, store, key), card = desk, page.locator(".call").first
    page.refusals += [401, "ERR_CONNECTION_REFUSED"]
    listed = wholesale.call_list(k=3, worth=True, top=10).by_user()
    expect(page.locator(".call .title")).to_have_text(list(listed))
    user, rows = next(iter(listed.items()))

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
    book = pl.read_excel(downloaded(page, "Download 10 for each owner"), sheet_id=0, infer_schema_length=0)
    assert list(book) == ["Summary", "<b>Bo", "Ann"]
    assert pl.concat([book["<b>Bo"], book["Ann"]]).drop_nulls("outcome")["user"].to_list() == [user]
    press(card, "Brief")
    expect(page.locator(".months li")).to_have_count(7)
    expect(page.locator("#brief")).to_contain_text(f"Declined, {rows[0]['title']}")
    assert f"{user}: account brief".encode() in downloaded(page, "Download to print")


@pytest.mark.usefixtures("in_thread")
def test_an_experiment_holds_accounts_back_and_a_later_export_is_checked_measured_and_undone(page, desk):
    api, everyone = desk[0], {"k": 1, "purpose": "all"}
    page.refusals.append("ERR_CONNECTION_REFUSED")
    page.get_by_role("tab", name="Did it pay?").click()
    page.get_by_label("Share to leave uncalled").select_option("0.5")
    page.get_by_label("Name").fill("autumn")
    press(page, "Start the experiment")
    expect(page.locator("#trial")).to_contain_text("No list has been made yet")
    assert 6 < api.post("/v1/calls", json=everyone).json()["accounts"] < 18

    page.get_by_role("link", name="Data", exact=True).click()
    add(page, orders=orders(10), customers=CUSTOMERS)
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
    expect(page.get_by_role("heading", name="Your lists are ready")).to_be_visible()
    expect(page.get_by_text("The data ends on")).to_contain_text("7 Sep 2026")

    page.goto(f"{api.base_url}/console/calls?tab=effect")
    expect(page.locator("#trial table")).to_contain_text("Revenue")
    assert b"autumn: its effect" in downloaded(page, "Download it to forward")
    press(page, "Stop")
    expect(page.get_by_role("button", name="Resume")).to_be_visible()
    assert api.post("/v1/calls", json=everyone).json()["accounts"] == 24

    page.locator("#freshness").click()
    press(page, "Use version 1")
    expect(page.get_by_text("The data ends on")).to_contain_text("27 Jul 2026")
    expect(page.get_by_role("button", name="Use version 2")).to_be_visible()
