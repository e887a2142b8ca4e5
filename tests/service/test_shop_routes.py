"""A live catalogue, arrays of events, reranking, batches, and call lists with their outcomes."""

import json
from datetime import date, timedelta
from io import BytesIO

import polars as pl
import pytest

import whyrec
from tests.service.serving import bearer, client_of, refused, saved, served
from whyrec import sample
from whyrec.feedback import Interaction, Retraction
from whyrec.service.app import create_app
from whyrec.service.store_log import Entry, Receipt

WHEN = {"time": "2026-01-05T10:00:00Z"}


def listed(api, **query):
    return [pick["item"] for pick in api.post("/v1/recommend", json=query).json()["picks"]]


def test_a_new_product_is_recommended_and_follows_its_price_and_stock(shop_tables, tmp_path):
    model = whyrec.fit(**shop_tables, sources=["content"])
    with client_of(app := create_app(saved(model, tmp_path))) as api:
        gouge = {"item": "g", "title": "Gouge", "attributes": {"category": "tools", "region": "north"}}
        assert api.post("/v1/items", json=gouge | {"price": 12.5, "stock": 3}).json()["number"] == 1
        assert "g" in listed(api, user="ann")
        assert listed(api, user="ann", where={"price": {"at_most": 20}}) == ["g"]
        rows = [{"item": "g", "stock": 0}, {"item": "c", "attributes": {"colour": "red"}}, {"item": "c", "price": 30}]
        assert api.post("/v1/items", json=rows).json()["refused"] == 1
        assert "g" not in listed(api, user="ann")
        assert api.get("/v1/item", params={"item": "g"}).json()["attributes"]["price"] == ["12.5"]
        log = list(app.state.desk.store.records(0, 3))
    refitted = whyrec.fit(**shop_tables, sources=["content"], feedback=log)
    assert "g" not in refitted.recommend(user="ann").items
    assert refitted.recommend(user="ann", where={"price": {"at_least": 20}}).items == ["c"]


def test_an_array_has_a_result_for_each_row_and_can_be_retried(path, url):
    app = create_app(path, store=url)
    rows = [{"user": "ann", "item": "b"}, {"user": "ann"}, 7, {"user": "ann", "item": "c", "kind": "veiw"}]
    rows += [{"user": "ann", "item": "later"}, {"user": "bob", "item": "c"}]
    with client_of(app) as api:
        api.headers.update(bearer(app, user="ann") | {"Idempotency-Key": "once"})
        first, again = (api.post("/v1/events", json=rows).json() for _ in range(2))
        assert (first["written"], first["refused"]) == (2, 4)
        outcomes = [row.get("number") or row["error"]["code"] for row in first["results"]]
        assert outcomes == [1, "invalid", "invalid", "invalid", 2, "forbidden"]
        assert "knows no item" in first["results"][4]["notes"][0]
        assert [row.get("replayed") for row in again["results"]] == [True, None, None, None, True, None]
        assert listed(api, user="ann")[0] == "c"
        assert "1,000 rows" in refused(api.post("/v1/events", json=rows[:1] * 1001), 422)


def test_equal_rows_of_one_array_are_two_events_and_its_retry_is_none(store):
    event = Interaction(user="ann", item="a", **WHEN)
    assert store.append_all([Entry(event)] * 2) == [Receipt(1), Receipt(2)]
    assert store.append_all([Entry(event)] * 2) == [Receipt(1, True), Receipt(2, True)]
    store.append(Retraction.of(event))
    assert store.append_all([Entry(event)] * 2) == [Receipt(2, True), Receipt(4)]


def test_rerank_returns_every_item_and_tells_a_bound_key_nothing_of_hidden_ones(bestsellers, tmp_path):
    with client_of(app := create_app(saved(bestsellers, tmp_path))) as api:
        api.post("/v1/hidden", json={"item": "b"})
        api.headers.update(bearer(app, user="ann"))
        asked = {"user": "ann", "items": ["nope", "z", "b", "c", "a", "c"]}
        picks = api.post("/v1/rerank", json=asked).json()["picks"]
        assert [(pick["item"], pick["rank"], pick["ranked"]) for pick in picks] == [
            (item, rank, rank < 4) for rank, item in enumerate(["a", "c", "z", "nope", "b"], 1)
        ]
        assert json.dumps(picks[3] | {"rank": 5}).replace('"nope"', '"b"') == json.dumps(picks[4])
        assert "asked for" not in str(api.post("/v1/rerank", json=asked).json()["notes"])
        assert "Leave `k` out" in refused(api.post("/v1/rerank", json=asked | {"k": 2}), 422)


def test_a_batch_streams_the_lists_of_single_requests(apps, tmp_path):
    with served(apps, tmp_path) as api:
        users = [*apps.users[:40], "a stranger"]
        *lines, last = map(json.loads, api.post("/v1/batch", json={"users": users, "k": 2}).iter_lines())
        assert ([line.pop("user") for line in lines], last) == (users, {"done": 41})
        for at in (0, 39, 40):
            assert api.get(f"/v1/lists/{lines[at].pop('list')}").json()["answer"] == lines[at]
            assert api.post("/v1/recommend", json={"user": users[at], "k": 2}).json() == lines[at]
        refused(api.post("/v1/batch", json={"weights": {"nope": 1}}), 422)
        cut = api.post("/v1/batch", json={"users": users, "k": 1, "strict": True}).text.splitlines()[-1]
        assert "a stranger" in json.loads(cut)["error"]["message"]


@pytest.fixture(scope="module")
def wholesale():
    return whyrec.fit(**sample.marketplace(accounts=60)["wholesale"], sources=["popular", "reorder"])


def test_an_owners_calls_and_their_outcomes(wholesale, tmp_path):
    with served(wholesale, tmp_path) as api:

        def calls(**more):
            return api.post("/v1/calls", json={"by": "owner", "k": 2, **more})

        def record(row, outcome, **more):
            body = {"user": row["user"], "item": row["item"], "outcome": outcome, **more}
            api.post("/v1/calls/outcomes", json=body).raise_for_status()

        rows = calls().json()["rows"]
        assert rows == [row | {"outcome": None} for row in wholesale.call_list(by="owner", k=2).to_dict()["rows"]]
        first, mine = rows[0], {"owner": rows[0]["owner"]}
        assert calls(**mine).json()["rows"] == [row for row in rows if row["owner"] == first["owner"]]
        assert {row["purpose"] for row in calls(purpose="cross-sell").json()["rows"]} == {"cross-sell"}

        record(first, "ordered")
        record(first, "declined", note="Has a supplier")
        sheet = pl.read_excel(BytesIO(calls(**mine, format="xlsx").content), sheet_name=first["owner"])
        assert sheet["outcome"].to_list()[:2] == ["declined", None]
        assert [own["note"] for own in api.get("/v1/calls/outcomes").json()["outcomes"]] == ["Has a supplier"]

        theirs, today = {"users": [first["user"], rows[-1]["user"]]}, date.fromisoformat(first["data_until"])
        for days, outcome, items in ((3, "no answer", rows[:2]), (3, "interested", []), (30, None, rows[:2])):
            record(first, outcome, data_until=str(today - timedelta(days)))
            assert [row for row in calls(**theirs).json()["rows"] if row["user"] == first["user"]] == items
        record(first, "declined", data_until=str(today - timedelta(30)))
        assert calls(**theirs).json()["rows"][0]["item"] == rows[1]["item"]

        brief = api.post("/v1/brief", json={"user": first["user"], "format": "json"}).json()
        assert brief["account"]["user"] == first["user"]
        assert sum(month["amount"] for month in brief["months"]) > 0
        refused(api.post("/v1/calls/outcomes", json={"user": "nobody", "outcome": "ordered"}), 422)
        for file in ("stock", "customers", "previous", "assignments"):
            assert "Unknown setting" in refused(calls(**{file: "users.csv"}), 422)
