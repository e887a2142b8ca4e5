"""The console's cookie is a session, which every worker knows and which ends."""

import re
from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from tests.service.serving import client_of, refused
from tests.service.stores import content
from whyrec.service import sessions
from whyrec.service.app import create_app
from whyrec.service.console.setup import add_console

SESSION = "/v1/console/session"


@pytest.fixture
def site(path, url):
    apps = [add_console(create_app(path, store=url)) for _ in range(2)]
    with ExitStack() as stack:
        one, other = (stack.enter_context(client_of(app)) for app in apps)
        store = apps[0].state.desk.store
        key, secret = store.keys.add(["read"], "ann")

        def sign_in():
            """The headers that a page of the session sends."""
            cookie = one.post(SESSION, headers={"Authorization": f"Bearer {secret}"}).headers["set-cookie"]
            one.cookies.clear()
            headers = {"Cookie": cookie.partition(";")[0]}
            token = re.search(r'data-token="(\w+)"', one.get("/console/model", headers=headers).text)[1]
            return headers | {sessions.TOKEN_HEADER: token}

        yield SimpleNamespace(one=one, other=other, store=store, key=key, secret=secret, sign_in=sign_in)


def test_a_session_is_no_key_and_ends_at_sign_out_or_with_its_key(site):
    first, second = site.sign_in(), site.sign_in()
    name, token = first["Cookie"].split("=")
    assert site.secret not in token and first != second and token.encode() not in content(site.store)
    assert site.other.get("/v1/me", headers=first).json()["user"] == "ann"
    refused(site.other.get("/v1/me", headers={"Authorization": f"Bearer {token}"}), 401)
    refused(site.other.get("/v1/me", headers={"Cookie": f"{name}={site.secret}"}), 401)
    refused(site.other.post(SESSION, headers=first), 422)

    assert site.one.delete(SESSION, headers=first).status_code == 204
    assert [site.other.get("/v1/me", headers=own).status_code for own in (first, second)] == [401, 200]
    site.store.keys.revoke(site.key.id)
    refused(site.other.get("/v1/me", headers=second), 401)


def test_a_session_expires_whatever_the_browser_keeps(site, monkeypatch):
    headers, now = site.sign_in(), site.key.created.timestamp()
    for hours, status in ((11.9, 200), (12.1, 401)):
        monkeypatch.setattr("whyrec.service.keys.time", SimpleNamespace(time=lambda hours=hours: now + hours * 3600))
        assert site.other.get("/v1/me", headers=headers).status_code == status
