import re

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

    page.get_by_label("Diversity").fill("0.8")
    page.get_by_label("Demographic").press("Home")
    shows(page, steered := apps.recommend(user="acme", diversity=0.8, weights={"demographic": 0}))
    expect(page).to_have_url(re.compile("diversity=0.8&weights="))
    assert [row["item"] for row in exported(page)] == steered.items

    press(page, "Reset")
    (tick := page.locator(".history input").first).uncheck()
    changed = apps.what_if({"without": [tick.get_attribute("value")]}, user="acme")
    shows(page, changed.after)
    expect(page.locator("#results .notice").first).to_contain_text(changed.text)


def test_why_not_and_compare(page, apps):
    first, second, *_, last = apps.recommend(user="acme", k=15)
    page.visit("apps/account", user="acme")
    enter(page, "Why not…", last.title)
    expect(page.locator("#answer")).to_contain_text(apps.why_not(last.item, user="acme", voice="they").text)
    page.keyboard.press("Escape")
    enter(page, "Compare", first.title)
    enter(page, "With", second.title)
    expect(page.locator("#answer .total")).to_have_text(f"Difference+{first.score - second.score:.2f}")


def test_from_a_product_to_a_customer_who_accepts_and_dismisses(page, apps):
    page.visit("changed-apps/account", tab="audience")
    enter(page, "App", "backup")
    picks = apps.audience("backup", k=20).picks
    expect(page.locator("#prospects .title")).to_have_text([pick.title for pick in picks])
    expect(page.locator("#prospects .score").first).to_contain_text(f"{picks[0].chance:.0%}chance")
    page.locator("#prospects summary").first.click()
    expect(page.locator("#prospects .total")).to_contain_text(f"the logarithm of a {picks[0].chance:.0%} chance")
    prospect = picks[0]
    press(page.get_by_role("article", name=prospect.title, exact=True), "Open")
    shows(page, result := apps.recommend(user=prospect.user))
    press(page, "Dismiss")
    expect(page.locator("#results .title").first).to_have_text(result[1].title)
    press(page, "Accept")
    expect(page.locator(".history li").first).to_contain_text(result[1].title)
    expect(page.get_by_role("article", name=result[1].title, exact=True)).to_have_count(0)


def test_a_write_whose_answer_was_lost_counts_once_and_can_be_undone(page, site):
    def recorded():
        return site.api.post("/changed-apps/v1/users", json={"user": "counter"}).json()["number"]

    page.visit("changed-apps/account", user="tarnhurst-stores")
    expect(titles := page.locator("#results .title")).to_have_count(10)
    before, start = titles.all_inner_texts(), recorded()
    page.evaluate("() => { window.real = fetch; window.fetch = (...to) => real(...to).then(() => Promise.reject()); }")
    press(page, "Accept")
    expect(page.locator("#toast")).to_contain_text("The service did not answer")
    page.evaluate("() => { window.fetch = window.real; }")
    press(page, "Accept")
    expect(page.locator(".history li").first).to_contain_text(before[0])
    expect(titles.first).not_to_have_text(before[0])
    assert recorded() == start + 2

    press(page, "Dismiss")
    for left in (2, 1):
        expect(page.locator("#recorded p")).to_have_count(left)
        press(page, "Undo")
    expect(titles).to_have_text(before)


def test_a_mistake_and_a_lost_connection_are_explained(page):
    page.refusals.append(422)
    page.visit("apps/account", user="acme", weights={"nonsense": 2})
    expect(page.locator("#results [role=alert]")).to_contain_text("nonsense")
    page.evaluate("() => { window.real = fetch; window.fetch = () => Promise.reject(new TypeError()); }")
    press(page, "Reset")
    expect(page.locator("#results [role=alert]")).to_contain_text("The service did not answer")
    page.evaluate("() => { window.fetch = window.real; }")
    press(page, "Try again")
    expect(page.locator(".card")).to_have_count(10)
