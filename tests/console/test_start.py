"""From an empty folder to a call list, with the real command and its processes."""

from playwright.sync_api import expect

from tests.browsing import serving_nothing
from tests.console.acts import press
from tests.service.uploading import CUSTOMERS, HEADER, orders

DROP = """(files) => {
  const dataTransfer = new DataTransfer();
  for (const [name, text] of files) dataTransfer.items.add(new File([text], name));
  document.querySelector("h1").dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""


def test_dropped_files_lead_to_an_owners_call_list(page, tmp_path):
    page.set_default_timeout(300_000)  # the first fit compiles its kernels
    page.refusals.append("net::ERR_")  # a poll may meet the moment at which the model takes over
    with serving_nothing(tmp_path) as address:
        page.origins.append(address)
        page.goto(address)
        expect(page.locator("#chosen")).to_be_enabled()
        files = {"orders.csv": orders(12).decode(), "customers.csv": CUSTOMERS.decode(), "logo.png": "x"}
        page.evaluate(DROP, list(map(list, files.items())))
        expect(page.get_by_role("alert")).to_contain_text("logo.png is not a table")
        press(page, "Go on with the other files")
        page.get_by_label("Unit price").wait_for()
        expect(page.get_by_label("Unit price")).to_have_value("price")
        expect(page.locator(".taken li").filter(has_text="I0-1").locator(":checked")).to_have_text("Order number")
        press(page, "Build my lists")
        expect(page.get_by_role("progressbar", name="Building your lists")).to_be_visible()
        page.get_by_role("heading", name="Your lists are ready").wait_for()
        page.get_by_role("link", name="Open the call list").click()
        page.get_by_label("Whose list").select_option("<b>Bo")
        expect(page.locator("#calls h2")).to_contain_text("Calls for <b>Bo")
        assert {int(name[1:]) % 2 for name in page.locator(".call .title").all_inner_texts()} == {0}

        page.get_by_role("link", name="Data", exact=True).click()
        expect(page.locator("#chosen")).to_be_enabled()
        page.evaluate(DROP, [["latest.csv", "\n".join([HEADER, "I99,C1,P1,2026-04-06,1,2.50"])]])
        expect(page.get_by_role("button", name="Update without it").first).to_be_visible()
        press(page, "Read them together")
        expect(page.get_by_text(f"of {len(orders(12).splitlines()):,} rows used")).to_be_visible()
        expect(page.get_by_role("heading", name="customers.csv")).to_be_visible()
        page.close()
