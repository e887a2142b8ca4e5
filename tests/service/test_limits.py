"""Outsize requests are refused before they cost anything."""

from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest

from tests.service.serving import bearer, client_of, refused, saved, served
from whyrec.service.access import needs
from whyrec.service.app import create_app
from whyrec.service.desk import AtDesk
from whyrec.service.limits import Limits

JSON = {"Content-Type": "application/json"}


@pytest.fixture(scope="module")
def api(shop, tmp_path_factory):
    limits = {"body_bytes": 2000, "k": 4, "styled_k": 2, "history": 3, "values": 5, "text": 50}
    with served(shop, tmp_path_factory.mktemp("limits"), **limits) as client:
        yield client


def test_a_large_body_is_refused_whether_or_not_it_states_its_length(api):
    assert api.post("/v1/recommend", content=b"{}".ljust(2000), headers=JSON).status_code == 200
    assert "2,000 bytes" in refused(api.post("/v1/recommend", content=b"{}".ljust(2001), headers=JSON), 413)
    refused(api.post("/v1/recommend", content=iter([b"{}".ljust(2001)]), headers=JSON), 413)


@pytest.mark.parametrize(
    ("route", "body", "words"),
    [
        ("recommend", {"k": 5}, "the limit is 4"),
        ("audience", {"item": "a", "k": 5}, "the limit is 4"),
        ("recommend", {"k": 3, "style": "lime"}, "with a style is 2"),
        ("recommend", {"history": list("abcd")}, "at most 3 items"),
        ("what-if", {"history": list("ab"), "changes": {"dislikes": list("cd")}}, "at most 3 items"),
        ("recommend", {"needs": {"region": list("uvwxyz")}}, "at most 5 values"),
        ("bundle", {"slots": [{}] * 6}, "at most 5 values"),
        ("recommend", {"user": "x" * 51}, "at most 50 characters"),
        ("recommend", {"needs": {"x" * 51: "y"}}, "at most 50 characters"),
        ("recommend", {"user": "a\0"}, "no null"),
    ],
)
def test_each_limit_is_named(api, route, body, words):
    assert words in refused(api.post(f"/v1/{route}", json=body), 422)


def test_what_is_within_the_limits_is_answered(api):
    def length(**body):
        return len(api.post("/v1/recommend", json=body).json()["picks"])

    assert (length(k=4), length(), length(min_score=-99), length(user="ann", style="rules")) == (4, 4, 4, 2)
    assert length(history=list("abc"), k=1) == 1
    assert len(api.get("/v1/items").json()["items"]) == 4
    refused(api.get("/v1/items?k=5"), 422)


@pytest.mark.parametrize("body", [b"{", b"[" * 1500, b'{"user": "\\ud800"}', b'{"diversity": NaN}', b"\xff\xfe"])
def test_what_is_not_json(api, body):
    refused(api.post("/v1/recommend", content=body, headers=JSON), 400)


def test_rate(shop, tmp_path):
    with served(shop, tmp_path, rate=0.01) as api:
        assert api.get("/v1/me").status_code == 200
        refused(second := api.get("/v1/me"), 429)
        assert 1 <= int(second.headers["retry-after"]) <= 100
        assert api.get("/health").status_code == 200


def test_wrong_keys_are_limited_without_locking_out_right_ones(shop, tmp_path, monkeypatch):
    app = create_app(saved(shop, tmp_path), limits=Limits(stranger_rate=0.01))
    right, wrong = bearer(app), {"Authorization": "Bearer wrong"}
    with client_of(app) as api:
        refused(api.get("/v1/me", headers=wrong), 401)
        refused(api.get("/v1/me"), 429)
        assert api.get("/v1/me", headers=right).status_code == 200
        monkeypatch.setattr(app.state.desk.store.keys, "find", lambda _: pytest.fail("It reached the database."))
        assert "no valid key" in refused(api.get("/v1/me", headers=wrong), 429)


@pytest.mark.parametrize("number", [1e308, -1e39])
def test_extreme_numbers_are_refused_without_an_overflow(partners, tmp_path, number):
    about = {"user": "acme", "item": "arden"}
    with served(partners, tmp_path) as api:
        assert "Give 1 to 5" in refused(api.post("/v1/events", json=about | {"rating": number}), 422)
        assert "Give 1 to 5" in refused(api.post("/v1/recommend", json={"ratings": {"arden": number}}), 422)
        assert "min_score" in refused(api.post("/v1/counterfactual", json=about | {"min_score": number}), 422)


def test_costly_questions_are_turned_away_while_lists_go_on(shop, tmp_path):
    app, begun, done = create_app(saved(shop, tmp_path), limits=Limits(costly=1)), Event(), Event()

    @app.get("/slow")
    @needs("read")
    async def slow(desk: AtDesk):
        return await desk.costly.run(lambda: begun.set() or done.wait(30))

    with client_of(app) as api, ThreadPoolExecutor() as pool:
        held = pool.submit(api.get, "/slow")
        begun.wait(30)
        during = [api.post("/v1/recommend", json=body) for body in ({}, {"user": "ann", "style": "rules"})]
        done.set()
        assert [response.status_code for response in (*during, held.result())] == [200, 429, 200]
        assert api.post("/v1/recommend", json={"user": "ann", "style": "rules"}).status_code == 200
