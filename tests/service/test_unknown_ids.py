"""Over HTTP, an id that the model does not know costs a note, and not the answer or the write."""

import pytest

from tests.service.serving import client_of, refused, saved
from whyrec.service.app import create_app
from whyrec.service.console.setup import add_console

ACME = {"user": "acme"}


@pytest.fixture(scope="module")
def api(apps, tmp_path_factory):
    with client_of(add_console(create_app(saved(apps, tmp_path_factory.mktemp("unknown"))))) as client:
        yield client


@pytest.mark.parametrize(
    ("route", "known", "unknown"),
    [
        ("recommend", {}, {"user": "launched"}),
        ("recommend", {"history": ["crm"]}, {"history": ["crm", "launched"]}),
        ("recommend", ACME | {"only": []}, {"only": ["launched"]}),
        ("recommend", {"rerank": ["wiki", "crm"]}, {"rerank": ["launched", "wiki", "crm"]}),
        ("why", {"item": "crm"}, {"user": "launched"}),
        ("why-not", ACME | {"item": "crm"}, {"exclude": ["launched"]}),
        ("compare", ACME | {"a": "crm", "b": "wiki"}, {"dislikes": ["launched"]}),
        ("what-if", {"changes": {"history": ["crm"]}}, {"changes": {"history": ["launched", "crm"]}}),
        ("counterfactual", ACME | {"item": "crm"}, {"history": ["launched"]}),
        ("together", ACME, {"exclude": ["launched"]}),
        ("group", {"members": ["acme", "tarnhurst-stores"]}, {"exclude": ["launched"]}),
        ("bundle", {"slots": [{"items": ["crm"]}]}, {"slots": [{"items": ["crm", "launched"]}]}),
        ("sequence", {"steps": 2}, {"user": "launched"}),
        ("predict", {"item": "crm", "ratings": {"wiki": 4}}, {"ratings": {"wiki": 4, "launched": 1}}),
        ("ask-about", {}, {"user": "launched"}),
    ],
)
def test_the_answer_is_as_without_the_id_but_for_a_note(api, route, known, unknown):
    expected, answer = (api.post(f"/v1/{route}", json=body).json() for body in (known, known | unknown))
    assert "knows no" in answer["notes"].pop(0)
    assert answer == expected
    assert "'launched'" in refused(api.post(f"/v1/{route}", json=known | unknown | {"strict": True}), 422)


def test_a_newcomer_has_no_contacts_and_is_shown_no_strangers(api):
    answer = api.post("/v1/together", json={"user": "first-visit"}).json()
    assert answer["picks"] == [] and "no contacts" in answer["notes"][1]
    refused(api.post("/v1/leaders", json={"user": "first-visit", "items": ["crm"]}), 422)


def test_a_conversation_and_an_export_go_on(api):
    query = {"user": "first-visit", "history": ["crm", "launched"]}
    turn = api.post("/v1/chat", json={"text": "show the list", "state": {"query": query}}).json()
    assert turn["result"]["picks"] and "'launched'" in turn["reply"] and "'first-visit'" in turn["reply"]
    assert len(api.post("/v1/console/export/recommend.csv", json=query).text.splitlines()) == 11


def test_a_newcomers_list_is_theirs_to_erase(api):
    served = api.post("/v1/recommend", json={"user": "passer-by"}).headers["whyrec-list"]
    assert api.get(f"/v1/lists/{served}").json()["user"] == "passer-by"


def test_more_candidates_than_a_list_may_hold_are_refused(api):
    assert "at most 200" in refused(api.post("/v1/recommend", json={"rerank": list(range(201))}), 422)
    assert api.post("/v1/recommend", json={"rerank": list(range(300)), "k": 5}).status_code == 200


def test_generated_clients_are_not_strict_either(api):
    assert api.get("/openapi.json").json()["components"]["schemas"]["Query"]["properties"]["strict"]["default"] is False
