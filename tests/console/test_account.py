import re

import pytest
from playwright.sync_api import expect

from tests.console.acts import enter, exported, press, shows


def test_sliders_and_the_history_rerank_the_list(page, apps):
    page.visit("apps/account")
    box = page.get_by_role("combobox", name="Account")
    box.fill("acme wor")
    expect(page.get_by_role("option").first).to_contain_text("Acme Works")
    box.press("ArrowDown")
    box.press("Enter")
    shows(page, result := apps.recommend(user="acme", voice="they"))
    expect(page.locator(".reasons li > :first-child").first).to_have_text(result[0].reasons[0].text)

    enter(page, "Account", "acm")
    expect(page.get_by_role("alert").first).to_contain_text("There is no such account: “acm”")
    expect(page).to_have_url(re.compile("user=acme$"))

    page.get_by_label("Diversity").fill("0.8")
    page.locator("#sliders").get_by_text("Details").click()
    page.get_by_label("Demographic").press("Home")
    shows(page, steered := apps.recommend(user="acme", diversity=0.8, weights={"demographic": 0}))
    expect(page).to_have_url(re.compile("diversity=0.8&weights="))
    assert [row["item"] for row in exported(page)] == steered.items

    press(page, "Reset")
    (tick := page.locator(".history input").first).uncheck()
    changed = apps.what_if({"without": [tick.get_attribute("value")]}, user="acme")
    shows(page, changed.after)
    expect(page.locator("#results .notice").first).to_contain_text(changed.text)


@pytest.mark.parametrize(
    ("path", "asked"),
    [
        ("apps/account", {"user": "acme"}),
        ("apps/account", {"user": "acme", "worth": True}),
        ("partners/find", {"needs": {"country": ["DE"]}}),
    ],
)
def test_every_slider_on_offer_changes_the_list(page, request, path, asked):
    model = request.getfixturevalue(path.split("/")[0])

    def seen(**weights):
        return [(pick.item, round(pick.score, 2)) for pick in model.recommend(**asked, weights=weights)]

    page.visit(path, **asked)
    expect(page.locator("#sliders summary")).to_be_visible()
    labels = page.locator(".weights .slider > :first-child").all_text_contents()
    offered = [label.lower().replace(" ", "_") for label in labels]
    assert offered
    assert [name for name in offered if seen(**{name: 0}) == seen() == seen(**{name: 3})] == []


def test_why_not_and_compare(page, apps):
    first, second, *_, last = apps.recommend(user="acme", k=15)
    page.visit("apps/account", user="acme")
    enter(page, "Why not…", last.title)
    expect(page.locator("#answer")).to_contain_text(apps.why_not(last.item, user="acme", voice="they").text)
    page.keyboard.press("Escape")
    enter(page, "Compare", first.title)
    enter(page, "With", second.title)
    expect(page.locator("#answer h3:has(+ .reasons)")).to_have_text([first.title, second.title])
    expect(page.locator("#answer .total")).to_have_text(f"Difference+{first.score - second.score:.2f}")


def test_a_mistake_and_a_slow_or_stopped_service_are_explained(page):
    page.refusals += [422, "ERR_CONNECTION_REFUSED"]
    page.clock.install()
    page.visit("apps/account", user="acme", weights={"nonsense": 2})
    expect(page.locator("#results [role=alert]")).to_contain_text("nonsense")
    held = []
    page.route("**/v1/recommend", lambda route: held.append(route))
    with page.expect_request("**/v1/recommend"):
        press(page, "Reset")
    page.clock.fast_forward(3000)
    expect(page.locator("#slow")).to_contain_text("slow to answer")
    held[0].abort("connectionrefused")
    expect(page.locator("#results [role=alert]")).to_contain_text("The service did not answer")
    expect(page.locator("#slow")).to_be_empty()

    page.route("**/v1/users*", lambda route: route.abort("connectionrefused"))
    enter(page, "Account", "tarnhurst-stores")
    expect(page.locator("#who [role=alert]")).to_contain_text("The service did not answer")
    page.unroute_all()
    press(page, "Try again")  # leaving the box tries its text again
    expect(page.get_by_role("heading", name="For Tarnhurst Stores")).to_be_visible()
