from playwright.sync_api import expect

from tests.console.acts import enter, press, shows


def test_a_request_shows_its_evidence_and_lives_in_the_url(page, partners):
    page.visit("partners/find")
    expect(page.get_by_text("What do you need?")).to_be_visible()
    enter(page, "Technology", "clou")
    shows(page, partners.recommend(needs={"technology": "cloud"}))
    enter(page, "Size", "250000")
    enter(page, "Asking for", "acme")
    result = partners.recommend(user="acme", needs={"technology": "cloud", "size": 250000}, explain="detailed")
    shows(page, result)

    page.reload()
    shows(page, result)
    first, why = page.locator(".card").first, result[0].why
    lines = {line.ref: line for line in why.parts}
    expect(first).to_contain_text(f"{why.facts['match']:.0%} match")
    expect(first).to_contain_text(f"{lines['performance'].facts['deals']} past deals")
    expect(first).to_contain_text(f"Chance {abs(lines['performance'].facts['lift']):.0%}")
    expect(first.locator(".overlaps")).to_contain_text("Technology")
    expect(first).to_contain_text("its form lists other things too")
    expect(first.locator(".reasons li > :first-child")).to_have_text([entry.text for entry in result[0].reasons])
    expect(first).to_contain_text(lines["reciprocal"].text)
    first.get_by_text("Evidence by source", exact=True).click()
    expect(first.locator(".step > :first-child")).to_have_text([*(line.text for line in why.parts), "Score"])
    first.locator("summary.step").first.click()
    expect(first.locator(".terms").first.get_by_text(why.parts[0].parts[0].text)).to_be_visible()

    page.go_back()
    expect(page.get_by_label("Asking for")).to_have_value("")


def test_the_conversation_and_the_form_keep_in_step(page, partners):
    page.visit("partners/find", needs={"technology": ["security"]})
    enter(page, "Your message", "for a bank in Germny")
    expect(page.get_by_label("Remove DE")).to_be_visible()
    shows(page, partners.recommend(needs={"technology": "security", "industry": "banking", "country": "DE"}))
    page.get_by_label("Remove banking").click()
    shows(page, result := partners.recommend(needs={"technology": "security", "country": "DE"}))
    enter(page, "Your message", "why the second?")
    expect(page.locator(".turn").last).to_contain_text(result[1].title)
    expect(page.locator(".entry .value").first).to_have_text(f"{result[1].reasons[0].value:+.2f}")
    enter(page, "Your message", "what if it were France?")
    expect(page.locator(".turn").last).to_contain_text("to make that change")
    enter(page, "Industry", "retail")
    expect(page.get_by_label("Remove retail")).to_be_visible()
    enter(page, "Your message", "yes")
    expect(page.locator(".turn").last).to_contain_text("The request stays as it is")
    page.get_by_label("Remove retail").click()
    enter(page, "Your message", f"not {result[0].title}")
    page.get_by_label(f"Remove Not {result[0].title}").click()
    shows(page, result)


def test_a_connection_is_requested_answered_and_rated(page, site):
    page.visit("changed-partners/find", user="acme", needs={"technology": ["erp"]})
    press(page, "Request connection")
    expect(page.locator(".card").first).to_contain_text("Requested")
    page.get_by_role("tab", name="Connections").click()
    press(page, "Accept")
    page.get_by_label("Rating, 1 to 5").fill("4")
    press(page, "Rate")
    expect(page.locator("#links")).to_contain_text("Rated 4 of 5")
    (link,) = site.api.get("/changed-partners/v1/connections").json()["connections"]
    assert (link["company"], link["company_rating"]) == ("acme", 4)


def test_data_without_companies_leads_to_no_dead_end(page):
    page.visit("deals-only/find")
    press(page, "Try an example")
    expect(page.locator(".card").first).to_be_visible()
    expect(page.get_by_role("button", name="Request connection")).to_have_count(0)
    page.get_by_role("link", name="Account").click()
    expect(page.get_by_text("This data names no companies")).to_be_visible()


def test_an_offer_form_is_filled_in(page, site):
    page.visit("changed-partners/find", tab="offer")
    enter(page, "Partner", "arden")
    page.get_by_label("Remove cloud", exact=True).click()
    enter(page.locator("#form"), "Technology", "quantum")
    expect(page.get_by_label("Remove quantum")).to_be_visible()
    press(page, "Save the form")
    expect(page.locator("#toast")).to_contain_text("Saved")
    offered = site.api.get("/changed-partners/v1/item", params={"item": "arden"}).json()["attributes"]["technology"]
    assert "quantum" in offered
    assert "cloud" not in offered


def test_a_list_from_before_there_were_reasons_still_draws(page, partners):
    result = partners.recommend(needs={"technology": "cloud"}, explain="detailed")
    body = result.to_dict()
    for pick in body["picks"]:
        del pick["reasons"]
    page.route("**/v1/recommend", lambda route: route.fulfill(json=body))
    page.visit("partners/find", needs={"technology": ["cloud"]})
    expect(page.locator(".card .reason").first).to_have_text(f"{result[0].reason}.")
