import re

from axe_playwright_python.base import AXE_SCRIPT
from playwright.sync_api import expect

from tests.console.acts import enter, exported, press
from tests.console.odd_data import FIELD, FORMULA, IMAGE, SCRIPT

USER = "<u>0"
LOOKS = ((1440, "light"), (360, "dark"))  # no colour depends on the width, and no layout on the theme
SERIOUS = """async () => (await axe.run({ resultTypes: ["violations"] })).violations
  .filter(({ impact }) => ["serious", "critical"].includes(impact)).map(({ id, nodes }) => `${id}: ${nodes[0].html}`)"""
BUSY = "() => ![...document.querySelectorAll('[aria-busy=true]')].some((pane) => pane.checkVisibility())"
# The smallest text of any chart, in pixels on the screen.
SMALLEST = """() => Math.min(99, ...[...document.querySelectorAll("svg text")].filter((text) => text.checkVisibility())
  .map((text) => parseFloat(getComputedStyle(text).fontSize) * text.getScreenCTM().a))"""
# Marks what the Tab key must reach. A mark comes off once its element has had the focus, and shown it.
MARK = """() => {
  const controls = "a[href], button, input, select, textarea, summary";
  window.unreached = new Set([...document.querySelectorAll(controls)]
    .filter((one) => one.checkVisibility() && !one.matches(":disabled, [role=tab][aria-selected=false]")));
  window.onkeyup = ({ target }) => target.matches(":focus-visible") && unreached.delete(target);
  return unreached.size + document.querySelectorAll("[tabindex='0']").length;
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
    card.get_by_text("Details", exact=True).click()
    stays_text(page, ".waterfall", SCRIPT)
    enter(page, "Your message", f"why {SCRIPT}?")
    stays_text(page, ".turn.own", SCRIPT)
    expect(page.locator(".turn p").first).to_be_visible()
    press(card, "Request connection")
    stays_text(page, "#toast", SCRIPT)
    page.get_by_role("tab", name="Connections").click()
    stays_text(page, "#links h2", f"{IMAGE} 0 → {SCRIPT}")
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


def check_access(page):
    page.wait_for_function(BUSY)
    if (details := page.locator("main .card > details:not([open]) > summary:visible")).count():
        details.first.press("Enter")
    if not page.evaluate("'axe' in window"):
        page.evaluate(AXE_SCRIPT)
    for width, scheme in LOOKS:
        page.set_viewport_size({"width": width, "height": 800})
        page.emulate_media(color_scheme=scheme)
        assert page.evaluate(SERIOUS) == [], (page.url, width, scheme)
        assert page.evaluate("document.documentElement.scrollWidth") <= width, page.url
        assert page.evaluate(SMALLEST) >= 11, page.url
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(16, 20, 31)"
    page.locator(".skip").focus()
    for _ in range(page.evaluate(MARK) + 3):
        page.keyboard.press("Tab")
    assert page.evaluate("[...unreached].filter((one) => !one.matches('.skip')).map((one) => one.outerHTML)") == []


def test_every_page_in_the_navigation_is_accessible_and_survives_a_stopped_service(page, site):
    """At each width and in each theme, by axe-core and by keyboard, on every tab."""
    page.refusals.append("ERR_CONNECTION_REFUSED")
    services = {
        name: service
        for service in ("odd-shop", "apps")
        for name in re.findall(r'<a href="[^"]*/console/(\w+)"', site.api.get(f"/{service}/console/model").text)
    }
    assert {"calls", "account", "data"} < set(services)
    for name, service in (services | {"find": "partners"}).items():
        view = {"item": "arden", "needs": {"technology": ["cloud"]}} if name == "find" else {"item": "backup"}
        page.visit(f"{service}/{name}", user="acme", k=2, count=2, **view)
        for _ in range(page.get_by_role("tab").count() - 1):
            check_access(page)
            page.get_by_role("tab", selected=True).press("ArrowRight")
        check_access(page)

        address = page.url
        page.route("**/v1/**", lambda route: route.abort("connectionrefused"))
        page.locator(".brand").press("Enter")
        expect(page.locator("#toast")).to_contain_text("The service did not answer")
        assert page.url == address
        page.unroute_all()
    page.visit("keyed/account")
    check_access(page)
