import re

import pytest
from playwright.sync_api import expect

from tests.console.acts import enter, press
from tests.service.serving import refused
from whyrec.service.sessions import COOKIE, TOKEN_HEADER


def cookie(site, scopes="read write", user=None):
    """A signed-in browser's header, and the one that its pages add."""
    headers = {"Cookie": f"{COOKIE}={site.keys.open_session(site.keys.add(scopes.split(), user)[0].id, 600)}"}
    shell = site.api.get("/keyed/console/account", headers=headers).text
    return headers, {TOKEN_HEADER: re.search(r'data-token="(\w+)"', shell)[1]}


def test_a_bound_key_signs_in_sees_its_own_and_signs_out(page, site):
    page.refusals.append(401)
    page.visit("keyed/account", user="arden", diversity=0.5)
    enter(page, "Key", "whyrec_wrong")
    expect(page.get_by_role("alert")).to_contain_text("unknown or revoked")
    enter(page, "Key", secret := site.keys.add(["read", "write"], "acme")[1])
    expect(page.get_by_role("heading", name="For Acme Works")).to_be_visible()
    expect(page.get_by_label("Diversity")).to_have_value("0.5")
    expect(page.get_by_role("combobox", name="Company")).to_be_disabled()
    (held,) = page.context.cookies()
    assert (held["httpOnly"], held["sameSite"], held["path"]) == (True, "Lax", "/keyed")
    assert secret not in page.content() + page.url + held["value"]

    page.get_by_role("link", name="Model").click()
    expect(page.locator("main h2")).to_have_text(["Weights"])
    press(page, "Sign out")
    expect(page.get_by_label("Key")).to_be_visible()
    assert page.context.cookies() == []


def test_a_newcomer_can_search_with_a_key_that_only_reads(page, site):
    page.visit("keyed/find", tab="connections")
    enter(page, "Key", site.keys.add(["read"], "newcomer")[1])
    expect(page.get_by_text("No connections yet")).to_be_visible()
    page.get_by_role("tab", name="Search").click()
    press(page, "Try an example")
    expect(page.locator(".card")).to_have_count(10)
    expect(page.get_by_role("button", name="Request connection")).to_have_count(0)
    page.locator(".card .title").first.click()
    expect(page.locator("#partner .card").first).to_be_visible()
    expect(page.locator("#partner .counts")).to_have_count(0)


def test_a_cookie_acts_only_with_its_own_token_and_until_it_is_revoked(site):
    (headers, token), (_, other) = cookie(site), cookie(site)
    for wrong in ({}, other):
        assert "Reload" in refused(site.api.post("/keyed/v1/recommend", json={}, headers=headers | wrong), 403)
        refused(site.api.delete("/keyed/v1/console/session", headers=headers | wrong), 403)
    assert site.api.post("/keyed/v1/recommend", json={}, headers=headers | token).status_code == 200
    site.keys.revoke(site.api.get("/keyed/v1/me", headers=headers).json()["key"])
    refused(site.api.get("/keyed/v1/me", headers=headers), 401)


def test_an_export_and_a_lookup_are_held_to_the_key(site):
    headers, token = cookie(site, user="acme")
    path = "/keyed/v1/console/export/recommend.xlsx"
    refused(site.api.post(path, json={"user": "acme"}), 401)
    refused(site.api.post(path, json={"user": "arden"}, headers=headers | token), 403)
    refused(site.api.post(path, json={"k": 10**6}, headers=headers | token), 422)
    refused(site.api.post(path.replace("recommend", "audience"), json={"item": "arden"}, headers=headers | token), 403)
    refused(site.api.get("/keyed/v1/console/dismissals?user=arden", headers=headers), 403)
    refused(site.api.get("/keyed/v1/console/connections?user=arden", headers=headers), 403)
    assert site.api.post(path, json={"user": "acme"}, headers=headers | token).content.startswith(b"PK")


def test_the_cookie_is_secure_behind_tls(site):
    headers = {"Authorization": f"Bearer {site.keys.add(['read'])[1]}", "Origin": "https://whyrec.example"}
    assert "; Secure" in site.api.post("/keyed/v1/console/session", headers=headers).headers["set-cookie"]
    site.api.cookies.clear()


@pytest.mark.parametrize("name", ["start", "find", "account", "together", "model"])
def test_a_page_tells_a_stranger_nothing(site, name):
    page = site.api.get(f"/keyed/console/{name}")
    assert "<title>Sign in" in page.text
    assert "default-src 'none'" in (policy := page.headers["content-security-policy"])
    assert "unsafe" not in policy
    assert site.api.get(f"/keyed/console/{name}", headers=cookie(site, "write")[0]).status_code == 403
    assert site.api.get(f"/apps/console/{name}", headers={"Host": "elsewhere.example"}).status_code == 403


def test_only_the_consoles_own_pages_and_files_are_served(site):
    for path in ("shell", "static/pages.py", "static/..%2Fpages.py"):
        assert site.api.get(f"/apps/console/{path}").status_code == 404
    assert site.api.get("/", follow_redirects=True).url.path == "/partners/console/find"
    assert site.api.get("/apps/", follow_redirects=True).url.path == "/apps/console/account"
