from playwright.sync_api import expect

from tests.console.acts import enter, press, shows


def test_a_request_shows_its_evidence_and_lives_in_the_url(page, partners):
    page.visit("partners/find")
    expect(page.get_by_text("What do you need?")).to_be_visible()
    enter(page, "Technology", "clou")
    shows(page, partners.recommend(needs={"technology": "cloud"}))
    enter(page, "Size", "250k")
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
    first.get_by_text("Details", exact=True).click()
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


def test_a_pasted_deal_is_corrected_and_leads_to_profiles(page, partners):
    page.visit("partners/find")
    page.get_by_label("Paste a deal").fill("Hi, a bank in France wants cloud work, budget about 250k. Thanks!")
    press(page, "Fill in the request")
    expect(page.locator("#understood")).to_contain_text("country FR")
    expect(page.get_by_label("Size")).to_have_value("250,000")
    page.get_by_label("Remove FR").click()
    enter(page, "Country", "Atlantis")
    expect(page.locator("#request .fault:visible")).to_contain_text("There is no such country")
    expect(page.get_by_role("option").first).to_be_visible()
    enter(page, "Country", "Germany")
    needs = {"industry": "banking", "technology": "cloud", "size": 250000, "country": "DE"}
    shows(page, result := partners.recommend(needs=needs))

    press(page, result[0].title)
    profile, alike = partners.profile(result[0].item), partners.similar(result[0].item, k=5)
    expect(page.locator("#partner")).to_contain_text(profile.text)
    expect(page.locator("#partner")).to_contain_text(profile.fields["country"][0].text)
    shows(page, alike)
    press(page, profile.rivals[0].text)
    expect(page.locator("#partner")).to_contain_text(partners.profile(profile.rivals[0].name).text)
    page.get_by_role("tab", name="Search").click()
    shows(page, result)


def test_a_second_deal_is_not_ranked_for_the_first_one_s_buyer(page, partners):
    page.visit("partners/find")
    buyer = partners.engine.corpus.users.title(0)
    for text, asker in ((f"Cloud work for {buyer}", buyer), ("A new prospect wants security work", "")):
        page.get_by_label("Paste a deal").fill(text)
        press(page, "Fill in the request")
        expect(page.get_by_label("Asking for")).to_have_value(asker)


def test_data_without_companies_leads_to_no_dead_end(page):
    page.visit("deals-only/find")
    press(page, "Try an example")
    expect(page.locator(".card").first).to_be_visible()
    expect(page.get_by_role("button", name="Request connection")).to_have_count(0)
    page.get_by_role("link", name="Account").click()
    expect(page.get_by_text("This data names no companies")).to_be_visible()
