import io
import json

import pytest

from tests.cli.conftest import run  # noqa: F401
from tests.service.serving import bearer, client_of, refused, saved
from whyrec.service.app import create_app
from whyrec.service.limits import Limits


def test_piped_input(run, monkeypatch):  # noqa: F811
    monkeypatch.setattr("sys.stdin", io.StringIO("only plants\n\nwhy the first?\nquit\nundo\n"))
    code, out, _ = run("chat shop.whyrec --user bob")
    assert code == 0
    assert "> only plants\nCategory plants.\n 1. Daisy" in out
    assert "Daisy ranks 1" in out
    assert "undo" not in out
    monkeypatch.setattr("sys.stdin", io.StringIO("what should I offer ann?"))
    assert json.loads(run("chat shop.whyrec --json").out)["state"]["query"] == {"user": "ann", "k": 5}


@pytest.fixture(scope="module")
def service(shop, tmp_path_factory):
    app = create_app(saved(shop, tmp_path_factory.mktemp("chat")), limits=Limits(k=20, values=30, bound_rate=1000))
    with client_of(app) as client:
        yield client, bearer(app), bearer(app, user="bob")


def said(client, key, text, state=None):
    response = client.post("/v1/chat", json={"text": text, "state": state}, headers=key)
    assert response.status_code == 200, response.text
    return response.json()


def test_the_client_keeps_the_state_and_may_replace_its_query(service):
    client, key, _ = service
    turn = said(client, key, "what should I offer Ann?")
    assert turn["result"] == client.post("/v1/recommend", json=turn["state"]["query"], headers=key).json()
    turn = said(client, key, "no plants", turn["state"] | {"query": {"user": "bob", "k": 2}})
    assert [pick["item"] for pick in turn["result"]["picks"]] == ["c", "f"]
    assert said(client, key, "why the first?", turn["state"])["result"] is None
    assert said(client, key, "undo", turn["state"])["state"]["query"] == {"user": "bob", "k": 2}


def test_text_keeps_within_the_limits(service):
    client, key, _ = service
    turn = said(client, key, "top 50 for ann")
    assert turn["result"] is None
    assert "the limit is 20" in turn["reply"]
    for k in range(1, 20):
        turn = said(client, key, f"top {k} tools for ann", turn["state"])
    assert 3 < len(turn["state"]["undo"]) < 10


def test_a_bound_key_cannot_be_another_user(service):
    client, _, key = service
    assert said(client, key, "show the list")["state"]["query"]["user"] == "bob"
    real, invented = (said(client, key, f"what should I offer {name}?") for name in ("Flo", "Zed"))
    assert real["result"] is None
    assert json.dumps(real).replace("Flo", "Zed") == json.dumps(invented)
    for state in ({"query": {"user": "flo"}}, {"undo": [{"user": "flo"}]}, {"proposal": {"user": "flo"}}):
        refused(client.post("/v1/chat", json={"text": "undo", "state": state}, headers=key), 403)
    assert said(client, key, "1", {"pending": {"before": "for ", "choices": ["flo"]}})["result"] is None
