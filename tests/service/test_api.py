"""The API gives the library's answers, and finds things in the model."""

import json
import logging
import re

import pytest

from tests.service.serving import client_of, refused, saved, served
from whyrec.service.access import needs
from whyrec.service.app import create_app
from whyrec.service.questions import QUESTIONS

ACME, CLOUD = {"user": "acme"}, {"needs": {"technology": ["cloud"], "country": "DE"}}


@pytest.fixture(scope="module")
def clients(apps, partners, shop, tmp_path_factory):
    folder = tmp_path_factory.mktemp
    with served(apps, folder("a")) as a, served(partners, folder("p")) as p, served(shop, folder("s")) as s:
        yield {"apps": a, "partners": p, "shop": s}


@pytest.fixture
def api(clients):
    return clients["shop"]


def examples(apps):
    first, second, *_, last = apps.recommend(**ACME, k=12).items
    return {
        "recommend": ("apps", "recommend", {}, ACME | {"k": 3, "explain": "detailed", "style": "neighbours"}),
        "why": ("apps", "why", {"item": first}, ACME),
        "why-not": ("apps", "why_not", {"item": last}, ACME),
        "compare": ("apps", "compare", {"a": first, "b": second}, ACME),
        "what-if": ("apps", "what_if", {"changes": {"history": first}}, ACME),
        "counterfactual": ("apps", "counterfactual", {"item": first}, ACME | {"k": 3}),
        "audience": ("apps", "audience", {"item": "crm"}, {"k": 3}),
        "together": ("apps", "together", {}, ACME),
        "group": ("apps", "for_group", {}, {"members": apps.users[:2]}),
        "leaders": ("apps", "leaders", {}, {"items": "crm"}),
        "bundle": ("apps", "bundle", {}, ACME | {"slots": [{"count": 2}]}),
        "team": ("partners", "team", {}, CLOUD),
        "sequence": ("apps", "sequence", {}, ACME | {"steps": 2}),
        "profile": ("partners", "profile", {"item": "arden"}, {"k": 2}),
        "similar": ("apps", "similar", {}, ACME | {"k": 2}),
        "win-chance": ("partners", "win_chance", {"item": "arden"}, CLOUD),
        "predict": ("apps", "predict_rating", {"item": first}, ACME),
        "ask-about": ("apps", "ask_about", {}, {"k": 3}),
    }


@pytest.mark.parametrize("name", [question.name for question in QUESTIONS])
def test_each_question_has_the_librarys_answer(name, clients, apps, partners):
    data, method, leading, fields = examples(apps)[name]
    expected = getattr({"apps": apps, "partners": partners}[data], method)(*leading.values(), **fields).to_dict()
    assert clients[data].post(f"/v1/{name}", json=leading | fields).json() == json.loads(json.dumps(expected))


def test_describe(api, shop):
    assert api.get("/v1/describe").json() == json.loads(json.dumps(shop.describe().to_dict()))


def test_mistakes_name_the_next_step(api):
    assert "Did you mean 'user'?" in refused(api.post("/v1/recommend", json={"usr": "ann"}), 422)
    assert "Did you mean 'ann'?" in refused(api.post("/v1/recommend", json={"user": "anne", "strict": True}), 422)
    assert "'item' is missing" in refused(api.post("/v1/why", json={}), 422)
    assert "JSON object" in refused(api.post("/v1/recommend", json=[1]), 422)
    assert "Content-Type" in refused(api.post("/v1/recommend", data={"k": 1}), 415)
    assert "/docs" in refused(api.get("/v1/nothing"), 404)
    assert "/docs" in refused(api.get("/v1/recommend"), 405)


@pytest.mark.parametrize(
    ("text", "found"), [("", "abcdef"), ("e", "ecf"), ("ANV", "a"), ("chisle", "c"), ("nothing like it", "")]
)
def test_items_are_found_by_id_title_or_a_slip(api, text, found):
    answer = api.get("/v1/items", params={"q": text, "k": 6}).json()
    assert "".join(one["item"] for one in answer["items"]) == found


def test_users_and_values_come_in_pages(api):
    page = api.get("/v1/users", params={"k": 2, "offset": 1}).json()
    assert ([one["user"] for one in page["users"]], page["total"]) == (["ed", "di"], 7)
    values = api.get("/v1/values", params={"field": "Category", "k": 2}).json()
    assert values == {"values": [{"value": "plants", "count": 3}, {"value": "tools", "count": 3}], "total": 3}
    assert "'category'" in refused(api.get("/v1/values", params={"field": "categry"}), 422)


def test_a_user_and_an_item(api, clients):
    assert api.get("/v1/user", params={"user": "bob"}).json()["attributes"] == {"region": ["south"]}
    assert api.get("/v1/item", params={"item": "Anvil"}).json()["attributes"]["weight"] == ["60"]
    assert [one["title"] for one in api.get("/v1/history?user=bob").json()["history"]] == ["Anvil", "Brush"]
    times = [one["last"] for one in clients["apps"].get("/v1/history", params=ACME).json()["history"]]
    assert len(set(times)) > 1
    assert times == sorted(times, reverse=True)


def test_model_information(clients, partners):
    about = clients["partners"].get("/v1/model").json()
    fields = {field["name"]: field for field in about["fields"]["deals"]}
    assert "cloud" in fields["technology"]["values"]
    assert fields["size"]["values"][0].startswith("under")
    assert about["weights"] == partners.weights
    assert "deals" in [table["table"] for table in about["reading"]["tables"]]


def test_the_reference_page_has_every_route_and_loads_nothing(api):
    page, paths = api.get("/docs"), api.get("/openapi.json").json()["paths"]
    assert [path for path in paths if path not in page.text] == []
    assert set(re.findall(r'(?:src|href)="([^#"][^"]*)"', page.text)) == {"openapi.json"}
    assert set(re.findall(r'href="#([^"]+)"', page.text)) <= set(re.findall(r'id="([^"]+)"', page.text))
    assert "default-src 'none'" in page.headers["content-security-policy"]


def test_the_schema_of_a_pick_names_its_reason(api):
    schemas = api.get("/openapi.json").json()["components"]["schemas"]
    assert all("reason" in schemas[name]["required"] for name in ("Pick", "GroupPick", "UserPick"))


def test_logs_and_metrics_hold_no_personal_data(shop, tmp_path, caplog):
    app = create_app(saved(shop, tmp_path))

    @app.get("/broken/{user}")
    @needs("read")
    def broken(user: str):
        raise KeyError(user)

    with caplog.at_level(logging.INFO, "whyrec.service"), client_of(app) as api:
        api.post("/v1/recommend", json={"user": "Zelda"})
        api.get("/v1/history?user=Zelda")
        api.get("/Zelda")
        failed = api.get("/broken/Zelda")
        metrics = api.get("/metrics").text
    assert failed.headers["x-request-id"] in refused(failed, 500)
    lines = [json.loads(record.message) for record in caplog.records if record.name == "whyrec.service"]
    assert [line["status"] for line in lines if line["event"] == "request"] == [200, 422, 404, 500, 200]
    assert [line["error"] for line in lines if line["event"] == "fault"] == ["KeyError"]
    assert 'whyrec_requests_total{route="GET /v1/history",status="422"} 1.0' in metrics
    assert "Zelda" not in metrics + str(lines)
