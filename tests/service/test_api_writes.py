"""Feedback over HTTP counts at once in every worker; models swap; a store that is down shows nothing."""

import re
import subprocess
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from threading import Event

import httpx
import pytest

import whyrec
from tests.service.serving import client_of, refused, saved, served
from tests.waiting import until
from whyrec.service.app import create_app
from whyrec.service.live import Live
from whyrec.service.store_errors import StoreDownError


def listed(api, **query):
    return "".join(pick["item"] for pick in api.post("/v1/recommend", json=query).json()["picks"])


@pytest.fixture(params=["sqlite", "postgres"])
def pair(request, bestsellers, tmp_path):
    """Two applications on one store, as two workers are."""
    path = saved(bestsellers, tmp_path)
    store = request.getfixturevalue("postgres_url") if request.param == "postgres" else None
    with ExitStack() as stack:
        yield [stack.enter_context(client_of(create_app(path, store=store))) for _ in range(2)]


def test_a_write_counts_in_the_other_workers_next_answer(pair):
    one, other = pair
    for route, body, expected in (
        ("events", {"user": "ann", "item": "b"}, "cde"),
        ("dismissals", {"user": "ann", "item": "Chisel"}, "def"),
        ("hidden", {"item": "d"}, "ef"),
        ("hidden", {"item": "d", "hidden": False}, "def"),
        ("hidden", {"item": "b"}, "def"),
    ):
        assert one.post(f"/v1/{route}", json=body).status_code == 200
        assert listed(other, user="ann", k=3) == expected
    assert [entry["item"] for entry in other.get("/v1/history?user=ann").json()["history"]] == ["a"]
    for path in ("/v1/items", "/v1/items?q=brush", "/v1/item?item=b", "/v1/item?item=Brusg"):
        assert "Brush" not in other.get(path).text

    one.post("/v1/users", json={"user": "gus/1", "attributes": {"region": "north"}})
    one.post("/v1/forms", json={"item": "g", "title": "Gouge", "attributes": {"region": "north"}})
    assert listed(other, user="gus/1", rules=[{"rule": "share", "field": "region"}]) == "ace"
    assert other.get("/v1/users?q=gus").json()["total"] == other.get("/v1/items?q=gouge").json()["total"] == 1
    assert other.get("/v1/user", params={"user": "gus/1"}).json()["attributes"] == {"region": ["north"]}

    event, key = {"user": "bob", "item": "f"}, {"Idempotency-Key": "order 7"}
    first, again = (api.post("/v1/events", json=event, headers=key).json() for api in pair)
    assert (first["replayed"], again) == (False, first | {"replayed": True})
    refused(one.post("/v1/events", json=event | {"item": "e"}, headers=key), 409)
    assert "future" in refused(one.post("/v1/events", json=event | {"time": "2199-01-01T00:00:00"}), 422)


def test_a_list_can_be_fetched_until_its_user_is_erased(pair, tmp_path):
    one, other = pair
    answer = one.post("/v1/recommend", json={"user": "flo", "explain": "detailed"})
    path = f"/v1/lists/{answer.headers['whyrec-list']}"
    record = other.get(path).json()
    assert (record["answer"], record["user"], record["model"]) == (answer.json(), "flo", answer.headers["whyrec-model"])

    assert one.post("/v1/erasures", json={"user": "flo"}).json()["lists"] == 1
    refused(other.get(path), 404)
    refused(other.post("/v1/recommend", json={"user": "flo", "strict": True}), 422)
    assert listed(other, user="flo") == listed(other)
    assert "'flo'" not in refused(other.get("/v1/history?user=floo"), 422)
    assert other.get("/v1/users?q=flo").json()["total"] == 0
    assert "flo" not in whyrec.load(tmp_path / "model.whyrec").users


def test_with_the_store_down_nothing_is_written_or_shown(bestsellers, tmp_path, monkeypatch):
    def down(*_):
        raise StoreDownError("The store is down.")

    app = create_app(saved(bestsellers, tmp_path))
    with client_of(app) as api:
        with monkeypatch.context() as patch:
            patch.setattr(app.state.desk.store.database, "read", down)
            for answer in (api.post("/v1/hidden", json={"item": "a"}), api.post("/v1/recommend", json={})):
                refused(answer, 503)
            refused(api.get("/health"), 503)
        assert listed(api, k=1) == "a"


def test_models_swap_under_load_and_a_bad_one_is_refused(bestsellers, shop, tmp_path):
    path, answers, done = tmp_path / "model.whyrec", [], Event()

    def ask():
        while not done.is_set():
            answer = api.post("/v1/recommend", json={"user": "ann"})
            answers.append((answer.status_code, answer.headers.get("whyrec-model")))

    def after(version):
        until(lambda: answers and answers[-1][1] != version)
        return api.get("/health").json()["model"]

    with served(bestsellers, tmp_path) as api, ThreadPoolExecutor() as pool:
        api.post("/v1/hidden", json={"item": "b"})
        askers = [pool.submit(ask) for _ in range(3)]
        try:
            first = after(None)
            shop.save(path)
            second = after(first)
            path.write_bytes(b"not a model")
            assert "model.whyrec" in refused(api.post("/v1/model/reload"), 422)
            assert api.get("/health").json().items() >= {"status": "ok", "model": second, "stale": True}.items()
            bestsellers.save(path)
            assert api.post("/v1/model/reload").json().items() >= {"model": first, "stale": False}.items()
            assert listed(api, k=2) == "ac"
        finally:
            done.set()
    assert [asker.result() for asker in askers] == [None] * 3
    assert set(answers) == {(200, first), (200, second)}


def test_the_command_counts_over_all_its_workers(bestsellers, tmp_path):
    log = tmp_path / "log"
    command = [sys.executable, "-m", "whyrec", "serve", saved(bestsellers, tmp_path), "--port=0", "--workers=2"]
    with log.open("w") as errors, subprocess.Popen([*command, "--limit", "k=3"], stderr=errors) as server:
        try:
            until(lambda: "/docs" in log.read_text())
            address = re.search(r"http://127\.0\.0\.1:\d+", log.read_text())[0]
            fresh = {"Connection": "close"}  # so that either worker may take a request
            with httpx.Client(base_url=address, headers=fresh, trust_env=False, timeout=60) as api:
                with ThreadPoolExecutor(4) as pool:
                    assert set(pool.map(lambda _: listed(api), range(40))) == {"abc"}
                counted = 'whyrec_requests_total{route="POST /v1/recommend",status="200"} 40.0'
                until(lambda: counted in api.get("/metrics").text)
        finally:
            server.terminate()
    assert server.returncode == 0


def test_a_stored_list_has_its_reasons_and_holds_no_model(shop, tmp_path):
    app = create_app(path := saved(shop, tmp_path))
    with client_of(app) as api:
        served = api.post("/v1/recommend", json={"user": "bob"})
        api.post("/v1/chat", json={"text": "recommend for bob"})
        old = weakref.ref(app.state.desk.live.current().model.engine.corpus)
        shop.without_users(["ann"]).save(path)
        until(lambda: old() is None)
        stored = api.get(f"/v1/lists/{served.headers['whyrec-list']}").json()["answer"]
        assert stored["picks"][0]["reasons"] == [entry.to_dict() for entry in shop.recommend(user="bob")[0].reasons]
        assert "reasons" in api.get("/openapi.json").json()["components"]["schemas"]["Pick"]["required"]


def test_a_swap_frees_the_old_model(shop, tmp_path):
    with closing(Live(path := saved(shop, tmp_path))) as live:
        live.start()
        old = weakref.ref(live.current().model.engine.corpus)
        shop.without_users(["ann"]).save(path)
        until(lambda: old() is None)
