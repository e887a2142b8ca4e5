"""Feedback can be undone and repeated, and is kept if it comes before its product."""

import polars as pl
import pytest

import whyrec
from tests.service.serving import bearer, client_of, refused, saved
from whyrec.service.app import create_app
from whyrec.service.store_models import whole_log

ANN_B = {"user": "ann", "item": "b"}
DATED = {"time": "2025-12-30T09:00:00"}


@pytest.fixture
def app(path, url):
    return create_app(path, store=url)


@pytest.fixture
def api(app):
    with client_of(app) as client:
        yield client


@pytest.fixture
def refit(api, app, path):
    def refit(tables):
        records, folded = whole_log(app.state.desk.store)
        whyrec.fit(**tables, sources=["popular"], feedback=records, folded=folded).save(path)
        assert api.post("/v1/model/reload").status_code == 200

    return refit


def listed(api, user="ann"):
    return "".join(pick["item"] for pick in api.post("/v1/recommend", json={"user": user, "k": 3}).json()["picks"])


@pytest.mark.parametrize("folded", [False, True])
def test_an_event_and_a_dismissal_can_be_undone(api, refit, shop_tables, folded):
    number = api.post("/v1/events", json=ANN_B).json()["number"]
    api.post("/v1/dismissals", json={"user": "ann", "item": "c"})
    if folded:
        refit(shop_tables)
    assert listed(api) == "def"
    first, again = (api.delete(f"/v1/events/{number}").json() for _ in range(2))
    assert (first["number"], again["number"], again["replayed"], listed(api)) == (3, 3, True, "bde")
    api.post("/v1/dismissals", json={"user": "ann", "item": "c", "dismissed": False})
    assert listed(api) == "bcd"
    refit(shop_tables)
    assert listed(api) == "bcd"
    for no_event in (0, 2, 3, 99, 10**30):
        refused(api.delete(f"/v1/events/{no_event}"), 404)


def test_an_identical_retry_is_one_record_until_it_is_undone(api):
    def number(route, body, **headers):
        return api.post(f"/v1/{route}", json=body, headers=headers).json()["number"]

    event = ANN_B | DATED
    assert [number("events", body) for body in (event, event | {"quantity": 2}, event, ANN_B, ANN_B)] == [1, 2, 1, 3, 4]
    assert number("events", event | {"item": "Brush", "time": "2025-12-30T10:00:00+01:00"}) == 1
    api.delete("/v1/events/1")
    assert [number("events", event), number("events", event, **{"Idempotency-Key": "line 2"})] == [6, 7]
    hiding = {"item": "c"} | DATED
    assert [number("hidden", body) for body in (hiding, hiding, hiding | {"hidden": False}, hiding)] == [8, 8, 9, 10]


def test_writes_about_a_new_product_count_once_a_fit_knows_it(api, refit, shop_tables):
    writes = {
        "events": {"user": "ann", "item": "x"},
        "dismissals": {"user": "bob", "item": "x"},
        "hidden": {"item": "y"},
    }
    for route, body in writes.items():
        assert "no item" in refused(api.post(f"/v1/{route}", json=body | {"strict": True}), 422)
        assert "is kept" in api.post(f"/v1/{route}", json=body).json()["notes"][0]
    assert api.post("/v1/events", json={"user": "flo", "item": "a", "strict": True}).json()["notes"] == []

    launch = pl.DataFrame([(f"fan{n}", item) for n in range(9) for item in "xy"], ["user", "item"], orient="row")
    refit(shop_tables | {"events": pl.concat([shop_tables["events"], launch], how="diagonal")})
    assert [listed(api, user) for user in ("ann", "bob", "cy")] == ["bcd", "cde", "xde"]


def test_a_company_cannot_undo_a_partners_answer(partners, tmp_path):
    app = create_app(saved(partners, tmp_path))
    owner, acme = bearer(app), bearer(app, user="acme")
    with client_of(app) as api:
        for kind, status in (("declined", 403), ("view", 200)):
            event = api.post("/v1/events", json={"user": "acme", "item": "arden", "kind": kind}, headers=owner).json()
            assert api.delete(f"/v1/events/{event['number']}", headers=acme).status_code == status
