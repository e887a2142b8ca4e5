import pytest
from playwright.sync_api import expect

from tests.console.acts import enter, exported, press
from tests.console.odd_data import FIELD, FORMULA, IMAGE, SCRIPT

USER = "<u>0"
# The text whose contrast with what lies behind it is under WCAG's 4.5.
FAINT = """() => {
  const numbers = (colour) => colour.match(/[\\d.]+/g).map(Number);
  const linear = (value) => (value <= 10 ? value / 3294 : (value / 269 + 0.0521) ** 2.4);
  const light = ([r, g, b]) => 0.2126 * linear(r) + 0.7152 * linear(g) + 0.0722 * linear(b) + 0.05;
  const behind = (element) => {
    const colour = numbers(getComputedStyle(element).backgroundColor);
    return colour[3] === 0 ? behind(element.parentElement) : colour;
  };
  const worded = (element) => [...element.childNodes].some((node) => node.nodeType === 3 && node.data.trim());
  return [...document.querySelectorAll("body :not(svg *)")].filter((element) => {
    if (!worded(element) || !element.checkVisibility()) return false;
    const ratio = light(numbers(getComputedStyle(element).color)) / light(behind(element));
    return Math.max(ratio, 1 / ratio) < 4.5;
  }).map((element) => element.textContent);
}"""


def stays_text(page, where, text):
    expect(page.locator(where).filter(has_text=text).first).to_be_visible()
    expect(page.locator("main :is(script, img, u, i), main b:not(.score b, .tiles b, details b)")).to_have_count(0)


def test_names_stay_text_when_finding_a_partner(page):
    page.visit("odd/find", user=USER, needs={FIELD: [SCRIPT]})
    for title in (SCRIPT, FORMULA, IMAGE):
        stays_text(page, ".card h3", title)
    stays_text(page, "#request .chip", SCRIPT)
    assert {row["title"] for row in exported(page)} >= {f"'{FORMULA}", SCRIPT}
    card = page.get_by_role("article", name=SCRIPT, exact=True)
    card.get_by_text("Evidence by source", exact=True).click()
    stays_text(page, ".waterfall", SCRIPT)
    enter(page, "Your message", f"why {SCRIPT}?")
    stays_text(page, ".turn.own", SCRIPT)
    expect(page.locator(".turn p").first).to_be_visible()
    press(card, "Request connection")
    stays_text(page, "#toast", SCRIPT)
    page.get_by_role("tab", name="Connections").click()
    stays_text(page, "#links h3", f"{IMAGE} 0 → {SCRIPT}")
    page.get_by_role("tab", name="Offer form").click()
    page.get_by_role("combobox", name="Partner").click()
    stays_text(page, "[role=option]", IMAGE)
    page.get_by_role("option", name=SCRIPT).click()
    stays_text(page, "#form h2", SCRIPT)


def test_names_stay_text_on_the_other_pages(page):
    page.refusals.append(422)
    page.visit("odd/account", user="<u>1")
    stays_text(page, ".history li", FORMULA)
    enter(page, "Why not…", SCRIPT)
    stays_text(page, "#answer p", SCRIPT)
    page.visit("odd/together", user=USER)
    stays_text(page, ".members", IMAGE)
    page.get_by_role("tab", name="Bundles").click()
    enter(page, FIELD, SCRIPT)
    stays_text(page, "#bundle .chip", SCRIPT)
    page.visit("odd/model")
    stays_text(page, ".chip", FIELD)
    page.visit("odd/account", user=f"nobody{SCRIPT}")
    stays_text(page, "[role=alert]", SCRIPT)


def test_names_stay_text_in_an_audience(page):
    page.visit("odd-shop/account", tab="audience", item="i0")
    stays_text(page, "#prospects h2", SCRIPT)
    stays_text(page, "#prospects .title", IMAGE)
    page.locator("#prospects summary").first.click()
    stays_text(page, "#prospects .waterfall", SCRIPT)


@pytest.mark.parametrize("path", ["partners/find", "apps/account", "apps/together", "apps/model"])
def test_a_page_fits_a_phone_with_enough_contrast_and_opens_by_keyboard(page, path):
    page.set_viewport_size({"width": 360, "height": 740})
    page.visit(path, user="acme", needs={"technology": ["cloud"]} if "find" in path else {})
    page.keyboard.press("Tab")
    expect(page.get_by_role("link", name="Skip to the content")).to_be_focused()
    page.locator(".card summary, .panel:has(.charts) summary").first.press("Enter")
    expect(page.locator(".waterfall, details table").first).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert page.evaluate(FAINT) == []
