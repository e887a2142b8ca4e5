"""Every route is closed to a caller with no key, a wrong scope or another company's key."""

from types import SimpleNamespace

import pytest
from fastapi import APIRouter
from fastapi.staticfiles import StaticFiles

import whyrec
from tests.helpers import baskets, table
from tests.service.serving import bearer, client_of, refused, saved
from whyrec.errors import ConfigError
from whyrec.service.access import permit_of
from whyrec.service.app import create_app
from whyrec.service.keys import SCOPES
from whyrec.service.limits import Limits
from whyrec.service.running import Serving, serve

PUBLIC = {"GET /health", "GET /docs", "GET /openapi.json"}
ACME, RIVAL = {"user": "acme"}, "tarnhurst-stores"
ABOUT_ARDEN = ACME | {"item": "arden"}
# For each route that a bound key may call, a request that concerns Acme or Arden; None if it concerns no company.
AS_ACME = {
    **{f"POST /v1/{name}": ACME for name in ("recommend", "together", "sequence", "similar", "users")},
    **{f"POST /v1/{name}": ABOUT_ARDEN for name in ("why", "why-not", "counterfactual", "win-chance")},
    **{f"POST /v1/{name}": ABOUT_ARDEN for name in ("events", "dismissals", "connections")},
    "POST /v1/rerank": ACME | {"items": ["arden"]},
    "POST /v1/compare": ACME | {"a": "arden", "b": "tessel"},
    "POST /v1/what-if": ACME | {"changes": {}},
    "POST /v1/bundle": ACME | {"slots": [{}]},
    "POST /v1/chat": {"text": "why the first?", "state": {"query": ACME}},
    "POST /mcp": None,  # its tools are tested one by one
    "POST /v1/forms": {"item": "arden"},
    **{f"GET /v1/{name}": ACME for name in ("user", "history", "connections")},
    "GET /v1/lists/{list_id}": {},
    "DELETE /v1/events/{number}": {},
    "GET /v1/connections/{connection}": {},
    "POST /v1/connections/{connection}/accept": {},
    "POST /v1/connections/{connection}/decline": {},
    "POST /v1/connections/{connection}/rate": {"rating": 1},
    **dict.fromkeys(f"GET /v1/{name}" for name in ("items", "item", "users", "values", "model", "me")),
}


@pytest.fixture(scope="module")
def site(partners, tmp_path_factory):
    app = create_app(
        saved(partners, tmp_path_factory.mktemp("access")), limits=Limits(bound_rate=1000, stranger_rate=1000)
    )
    keys = {user: bearer(app, user=user) for user in ("acme", "arden", RIVAL)} | {"all": bearer(app, " ".join(SCOPES))}
    with client_of(app) as api:
        ids = {
            "list_id": api.post("/v1/recommend", json=ACME, headers=keys["acme"]).headers["whyrec-list"],
            "connection": api.post("/v1/connections", json=ABOUT_ARDEN, headers=keys["acme"]).json()["id"],
            "number": api.post("/v1/events", json=ABOUT_ARDEN | {"kind": "view"}, headers=keys["acme"]).json()[
                "number"
            ],
        }

        def call(route, headers, given=None):
            method, path = route.split()
            where = "json" if method == "POST" else "params"
            return api.request(method, path.format(**ids), headers=headers, **{where: given or {}})

        routes = {f"{method} {route.path}": permit_of(route) for route in app.routes for method in route.methods}
        closed = {route: permit for route, permit in routes.items() if route not in PUBLIC}
        yield SimpleNamespace(app=app, api=api, keys=keys, call=call, closed=closed)


def test_without_a_good_key_only_the_public_routes_answer(site):
    revoked = bearer(site.app, " ".join(SCOPES))
    site.app.state.desk.store.keys.revoke(site.call("GET /v1/me", revoked).json()["key"])
    assert len(site.closed) > 35
    for headers in ({}, {"Authorization": "Bearer whyrec_made_up"}, {"Authorization": "Basic YTpi"}, revoked):
        for route in site.closed:
            refused(site.call(route, headers), 401)
    assert {site.call(route, {}).status_code for route in PUBLIC} == {200}


def test_no_scope_stands_in_for_another(site):
    lacking = {scope: bearer(site.app, " ".join(set(SCOPES) - {scope})) for scope in SCOPES}
    for route, permit in site.closed.items():
        assert f"scope {permit.scope}" in refused(site.call(route, lacking[permit.scope]), 403)
    admin = {route for route, permit in site.closed.items() if permit.scope == "admin"}
    of_the_model = {f"POST /v1/model/{name}" for name in ("reload", "refresh", "rollback")} | {"GET /v1/model/versions"}
    assert admin == {"POST /v1/erasures", *of_the_model}


def test_a_company_cannot_see_or_act_as_another(site):
    assert {route for route, permit in site.closed.items() if permit.bound} == set(AS_ACME)
    head = site.app.state.desk.store.head()
    for route, permit in site.closed.items():
        if not permit.bound or AS_ACME[route] is not None:
            message = refused(site.call(route, site.keys[RIVAL], AS_ACME.get(route)), 404 if "{" in route else 403)
            assert "acme" not in message.lower()
    assert site.app.state.desk.store.head() == head
    refused(site.call("POST /v1/leaders", site.keys[RIVAL], {"items": "arden"}), 403)
    assert site.call("GET /v1/connections", site.keys[RIVAL]).json()["connections"] == []
    assert [one["user"] for one in site.call("GET /v1/users", site.keys[RIVAL]).json()["users"]] == [RIVAL]
    assert site.call("GET /v1/users", site.keys[RIVAL], {"q": "acme"}).json()["users"] == []
    assert "reading" not in site.call("GET /v1/model", site.keys[RIVAL]).json()


def test_a_company_sees_its_own(site):
    for route in ("POST /v1/recommend", "GET /v1/history", "GET /v1/lists/{list_id}", "GET /v1/connections"):
        own, everyones = (site.call(route, site.keys[name], AS_ACME[route]) for name in ("acme", "all"))
        assert own.status_code == 200
        assert own.json()["picks"] if route.endswith("recommend") else own.json() == everyones.json()
    assert site.call("GET /v1/me", site.keys["arden"]).json()["partner"] == "arden"
    assert site.call("POST /v1/forms", site.keys["arden"], {"item": "arden"}).status_code == 200


def test_each_side_of_a_connection_speaks_for_itself(site):
    def step(name, key, **body):
        return site.call(f"POST /v1/connections/{{connection}}/{name}", site.keys[key], body)

    refused(step("accept", "acme"), 403)
    for forged in ({"kind": "Accepted"}, {"rating": 5}):
        refused(site.call("POST /v1/events", site.keys["acme"], ABOUT_ARDEN | forged), 403)
    assert [link["company"] for link in site.call("GET /v1/connections", site.keys["arden"]).json()["connections"]] == [
        "acme"
    ]
    assert step("accept", "arden").json()["state"] == "accepted"
    refused(step("decline", "arden"), 409)
    refused(step("rate", "arden", rating=5, rater="company"), 403)
    step("rate", "arden", rating=2)
    link = step("rate", "acme", rating=4).json()
    assert (link["state"], link["company_rating"], link["partner_rating"]) == ("rated", 4, 2)


def test_companies_do_not_share_idempotency_keys(site):
    for user in ("acme", RIVAL):
        sent = site.call("POST /v1/users", site.keys[user] | {"Idempotency-Key": "1"}, {"user": user})
        assert sent.json()["replayed"] is False


def test_advice_to_a_bound_key_names_nobody(tmp_path):
    users = table("user title team", ("ann1", "Ann", "red"), ("ann2", "Annie", "red"), ("b", "Bo", "secret"))
    events = baskets("ann1:a,b ann2:a b:b,c")
    app = create_app(saved(whyrec.fit(events=events, users=users, sources=["popular"]), tmp_path))
    owner, ann = bearer(app), bearer(app, user="ann1")
    with client_of(app) as api:
        for new in ("ann3", "Annie"):  # a slip away from an id, and somebody's title
            key = bearer(app, user=new)
            for answer in (
                api.post("/v1/recommend", json={"user": new, "strict": True}, headers=key),
                api.get("/v1/history", params={"user": new}, headers=key),
            ):
                assert "ann2" not in refused(answer, 422)
            own, anyones = (api.post("/v1/recommend", json=body, headers=key).json() for body in ({"user": new}, {}))
            assert own["picks"] == anyones["picks"] and "newcomer" in own["notes"][0]
        probe = {"attributes": {"team": "secrit"}}
        for key, told in ((owner, True), (ann, False)):
            assert ("secret" in api.post("/v1/recommend", json=probe, headers=key).text) is told
            assert ("secret" in api.get("/v1/values?of=users&field=team", headers=key).text) is told
            assert ("secret" in api.get("/v1/model", headers=key).text) is told
        api.post("/v1/hidden", json={"item": "c"}, headers=owner)
        assert [api.post("/v1/why-not", json={"item": "c"}, headers=k).status_code for k in (owner, ann)] == [200, 422]


def test_a_route_that_declares_no_scope_is_closed(shop, tmp_path):
    app, more = create_app(saved(shop, tmp_path)), APIRouter()
    app.get("/plain")(lambda: 1)
    more.get("/included")(lambda: 1)
    app.include_router(more)
    app.mount("/files", StaticFiles(directory=tmp_path))
    with client_of(app) as api:
        for path in ("/plain", "/included", "/files/model.whyrec"):
            refused(api.get(path), 403)


def test_without_keys_only_local_callers_are_answered(shop, tmp_path):
    app = create_app(saved(shop, tmp_path))
    with client_of(app) as api:
        for headers in ({}, {"Origin": str(api.base_url)}, {"Host": "localhost:1"}, {"Host": "[::1]:1"}):
            assert api.get("/v1/me", headers=headers).status_code == 200
        for headers in (
            {"Host": "site.example"},
            {"Host": "127.0.0.1.site.example"},
            {"Host": "["},
            {"Origin": "https://site.example"},
            {"Origin": "http://127.0.0.1:1"},
            {"Origin": "null"},
            {"Sec-Fetch-Site": "cross-site"},
            {"X-Forwarded-For": "127.0.0.1"},
        ):
            refused(api.post("/v1/hidden", json={"item": "a"}, headers=headers), 403)
        bearer(app)
        refused(api.get("/v1/me"), 401)


def test_it_does_not_listen_beyond_loopback_without_keys(shop, tmp_path, monkeypatch):
    monkeypatch.setattr("whyrec.service.running._listener", lambda *_: pytest.fail("It tried to listen."))
    with pytest.raises(ConfigError, match="needs keys"):
        serve(Serving(model=saved(shop, tmp_path), host="0.0.0.0"), print)
