"""Every write, and a session's life, over HTTPS against PostgreSQL with two workers."""

from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

from tests.console.acts import enter, exported, press, shows, view_of
from tests.console.workers import deployed
from whyrec.service.store_tables import sessions


@pytest.fixture
def deploy(page, postgres_url, tmp_path):
    """Serves a model, and opens a page of it signed in."""
    with ExitStack() as stack:

        def start(model, name, user_of_key=None, **view):
            api, store = stack.enter_context(deployed(model, postgres_url, tmp_path))
            stack.callback(page.context.close)  # or the server would wait for its connections to end
            page.origins.append(str(api.base_url))
            page.goto(f"{api.base_url}/console/{name}?{view_of(view)}")
            enter(page, "Key", store.keys.add(["read", "write"], user_of_key)[1])
            return api, store

        yield start


def expire(store):
    with store.database.writing() as writing:
        writing.execute(sessions.update().values(expires=0))


def test_a_pick_is_accepted_or_dismissed_once_and_that_can_be_undone(page, deploy, apps):
    api, _ = deploy(apps, "account", user="acme", k=3)

    def log_length():
        return api.post("/v1/users", json={"user": "counter"}).json()["number"]

    shows(page, before := apps.recommend(user="acme", k=3))
    titles, start = page.locator("#results .title"), log_length()
    page.get_by_role("button", name="Accept").first.hover()
    for count in (1, 2):  # by the second click, the next pick's button is under the pointer
        page.mouse.down(click_count=count)
        page.mouse.up(click_count=count)
        expect(titles.first).not_to_have_text(before[0].title)
    expect(page.locator(".history li").first).to_contain_text(before[0].title)
    page.keyboard.press("Control+z")
    shows(page, before)
    assert log_length() == start + 3

    page.evaluate("() => { window.real = fetch; window.fetch = (...to) => real(...to).then(() => Promise.reject()); }")
    press(page, "Dismiss")
    expect(page.locator("#toast")).to_contain_text("The service did not answer")
    page.evaluate("() => { window.fetch = window.real; }")
    press(page, "Dismiss")
    expect(titles.first).to_have_text(before[1].title)
    assert log_length() == start + 5
    page.reload()
    page.get_by_text("Dismissed (1)").click()
    expect(page.locator(".dismissed li")).to_contain_text(before[0].title)
    press(page, "Offer again")
    shows(page, before)

    page.get_by_role("tab", name="By app").click()
    enter(page, "App", "backup")
    audience, names = apps.audience("backup", k=20).picks, page.locator("#prospects .title")
    expect(names).to_have_text([pick.title for pick in audience])
    assert [(row["user"], float(row["chance"])) for row in exported(page)] == [
        (pick.user, round(pick.chance, 4)) for pick in audience
    ]
    for act in ("Dismiss", "Accept"):
        press(page, act)
        expect(names.first).not_to_have_text(audience[0].title)
        press(page, "Undo")
        expect(names.first).to_have_text(audience[0].title)
    press(page, "Open")
    shows(page, apps.recommend(user=audience[0].user, k=3))


def test_a_form_outlives_its_session_and_a_partner_is_added(page, deploy, partners):
    api, store = deploy(partners, "find", tab="offer", item="arden")
    page.refusals += [401, 422]

    def form_of(item):
        return api.get("/v1/item", params={"item": item}).json().get("attributes")

    before, form = form_of("arden"), page.locator("#form")
    page.get_by_label("Remove cloud", exact=True).click()
    form.get_by_label("Country", exact=True).fill("france")  # neither is followed by Enter
    form.get_by_label("Technology", exact=True).fill("quantum")
    expect(page.get_by_label("Remove FR")).to_be_visible()
    expect(page.get_by_text("Nothing matches")).to_be_visible()  # so that Save is the first to meet the expiry
    expire(store)
    press(page, "Save the form")
    expect(page.get_by_role("dialog")).to_contain_text("Your session has ended")
    enter(page, "Key", store.keys.add(["read", "write"])[1])
    expect(page.locator("#recorded")).to_contain_text("Saved")
    assert form_of("arden") == before | {"technology": ["security", "quantum"], "country": ["DE", "FR", "GB"]}
    press(page, "Undo")
    expect(page.get_by_label("Remove cloud", exact=True)).to_be_visible()
    assert form_of("arden") == before

    for undone in (False, True):
        press(page, "Add a partner")
        form.get_by_label("Name").fill("arden consulting")
        press(page, "Add the partner")
        expect(page.locator("#toast")).to_contain_text("Arden Consulting is already here")
        form.get_by_label("Name").fill("Novel Works")
        form.get_by_label("Technology", exact=True).fill("cloud")
        press(page, "Add the partner")
        expect(page.locator("#partner")).to_contain_text("It has no deals on record")
        assert form_of("Novel Works") == {"technology": ["cloud"]}
        if not undone:
            press(page, "Undo")
            expect(page.get_by_text("Which partner?")).to_be_visible()
            assert form_of("Novel Works") is None


def test_two_companies_sign_in_and_out_to_connect(page, deploy, partners):
    api, store = deploy(partners, "find", "acme", needs={"technology": ["erp"]}, only=["arden"])
    page.refusals += [401, 403]
    press(page, "Request connection")
    expect(page.locator(".card").first).to_contain_text("Requested")
    (cookie,) = page.context.cookies()
    assert (cookie["secure"], cookie["httpOnly"], cookie["sameSite"]) == (True, True, "Lax")
    api.post("/v1/connections", json={"user": "tarnhurst-stores", "item": "arden"})

    page.get_by_role("tab", name="Connections").click()
    press(page, "Sign out")
    enter(page, "Key", store.keys.add(["write"])[1])
    expect(page.get_by_role("alert")).to_contain_text("lacks the scope “read”")
    assert page.context.cookies() == []
    assert store.keys.find_session(cookie["value"]) is None
    enter(page, "Key", store.keys.add(["read", "write"], "arden")[1])
    expect(page.locator("#links h2")).to_have_text(
        ["Tarnhurst Stores → Arden Consulting", "Acme Works → Arden Consulting"]
    )
    press(page, "Decline")
    expect(page.locator("#links .chip").first).to_have_text("Declined")
    press(page, "Accept")
    page.get_by_label("Rating, 1 to 5").fill("4")
    press(page, "Rate")
    expect(page.locator("#links")).to_contain_text("Rated 4 of 5")
    links = api.get("/v1/connections").json()["connections"]
    assert [(link["state"], link["partner_rating"]) for link in links] == [("declined", None), ("accepted", 4)]

    expire(store)
    press(page, "Sign out")
    expect(page.get_by_role("heading", name="Sign in", exact=True)).to_be_visible()
