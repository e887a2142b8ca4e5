"""What a bound key learns does not rest on one or two strangers."""

from pathlib import Path
from types import SimpleNamespace
from typing import get_args

import pytest

import whyrec
from tests.helpers import baskets, table
from tests.service.serving import bearer, client_of, refused, saved, served
from whyrec.explain.changes import Changes
from whyrec.query import Query, Style
from whyrec.service.app import create_app
from whyrec.service.bound_keys import FIELDS, STYLES, check_fields
from whyrec.service.console.setup import add_console
from whyrec.service.limits import Limits
from whyrec.service.problems import RefusalError
from whyrec.service.questions import QUESTIONS

NEED = {"needs": {"country": ["DE"]}}
LEADING = {"item": "arden", "a": "arden", "b": "tessel", "changes": {"diversity": 1}, "slots": [{}]}


@pytest.fixture(scope="module")
def site(partners, tmp_path_factory):
    app = add_console(create_app(saved(partners, tmp_path_factory.mktemp("bound")), limits=Limits(bound_rate=1000)))
    owner, acme = bearer(app), bearer(app, user="acme")
    with client_of(app) as api:
        yield SimpleNamespace(api=api, owner=owner, acme=acme)


def test_it_gets_similar_partners_and_text_but_no_user_rival_or_profile(site):
    def post(route, **body):
        return site.api.post(f"/v1/{route}", json=body, headers=site.acme)

    assert post("similar", item="arden").json()["picks"]
    answer = post("recommend", text="Cloud for Tarnhurst Stores, up against Arden. " + "<b> " * 1000).json()
    assert answer["picks"] and answer["understood"] == {"needs": {"technology": ["cloud"]}}
    assert "10,000" in refused(post("recommend", text="x" * 10_001), 422)
    refused(post("similar", user="acme"), 403)
    refused(post("profile", item="arden"), 403)
    refused(post("win-chance", item="arden", rivals=["tessel"]), 403)


def test_no_route_lets_it_move_the_date(site):
    dated = NEED | {"as_of": "2025-12-24T00:00:00"}
    bodies = {"console/export/recommend.csv": dated, "chat": {"text": "why the first?", "state": {"query": dated}}}
    for question in QUESTIONS:
        if question.bound and question.name not in ("together", "similar"):  # which take no date from anyone
            bodies[question.name] = dated | {
                name: LEADING[name] for name in LEADING.keys() & question.body.model_fields
            }
    for route, body in bodies.items():
        assert "as_of" in refused(site.api.post(f"/v1/{route}", json=body, headers=site.acme), 403)
        assert site.api.post(f"/v1/{route}", json=body, headers=site.owner).status_code == 200
    for text, kept in (("undo", {"undo": [dated]}), ("yes", {"proposal": dated})):
        turn = site.api.post("/v1/chat", json={"text": text, "state": kept}, headers=site.acme).json()
        assert turn["result"] is None and "as_of" in turn["reply"]


@pytest.mark.parametrize("style", get_args(Style))
def test_styles_that_quote_others_are_closed(site, style):
    answer = site.api.post("/v1/recommend", json=NEED | {"user": "acme", "style": style, "k": 1}, headers=site.acme)
    assert answer.status_code == (200 if style in STYLES else 403)


def test_a_new_field_is_closed_until_it_is_listed():
    class Later(Query):
        window: int = 0

    check_fields(Later(user="acme"))
    with pytest.raises(RefusalError, match="`window`"):
        check_fields(Later(window=1))
    bodies = [Changes, *(question.body for question in QUESTIONS if question.bound)]
    assert {name for body in bodies for name in body.model_fields} >= FIELDS


def test_it_cannot_fetch_a_list_that_another_key_asked_for(site):
    for key, status in ((site.acme, 200), (site.owner, 404)):
        listed = site.api.post("/v1/recommend", json={"user": "acme"}, headers=key).headers["whyrec-list"]
        assert site.api.get(f"/v1/lists/{listed}", headers=site.acme).status_code == status


def test_it_is_not_told_when_the_first_and_the_last_event_were(site):
    own, owners = (site.api.get("/v1/model", headers=key).json()["period"] for key in (site.acme, site.owner))
    assert own is None and owners[1][:10] not in site.api.get("/console/model", headers=site.acme).text


def test_an_old_model_does_not_date_a_new_event_by_its_own_last(tmp_path):
    old = whyrec.load(Path(__file__).parents[1] / "model" / "formats" / "1-partners.whyrec")
    with served(old, tmp_path) as api:
        api.post("/v1/events", json={"user": "newcomer", "item": old.items[0]})
        assert [entry["last"] for entry in api.get("/v1/history?user=newcomer").json()["history"]] == [None]


def answers(model, folder, requests):
    """What the user `me` and the owner are told."""
    folder.mkdir()
    app = create_app(saved(model, folder), limits=Limits(bound_rate=1000))
    keys = bearer(app, user="me"), bearer(app)
    with client_of(app) as api:
        return [
            [
                api.request("POST" if body else "GET", f"/v1/{route}", json=body, headers=key).json()
                for route, body in requests
            ]
            for key in keys
        ]


def test_it_cannot_tell_what_one_stranger_is_or_took(tmp_path):
    def world(team, took):
        users = table("user team", *((user, "red") for user in ("me", "ann", "bob", "cy")), ("loner", team))
        events, items = baskets(f"me:a ann:a,b bob:a,b cy:a,b loner:{took}"), table("item", *zip("abxy"))
        return whyrec.fit(events=events, users=users, items=items, sources=["popular"])

    requests = [
        ("items", None),
        ("values?of=users&field=team", None),
        ("recommend", {"attributes": {"team": "secret"}, "only": ["b"], "explain": "score"}),
        ("chat", {"text": "the team is secret"}),
    ]
    one, other = (answers(world(*own), tmp_path / own[0], requests) for own in (("secret", "y"), ("public", "x")))
    assert one[0] == other[0]
    assert all(a != b for a, b in zip(one[1], other[1], strict=True))
    assert one[0][1]["values"] == [{"value": "red", "count": 4}]


def test_its_evidence_is_its_own_rows_and_no_deal(site, tmp_path):
    def rows(answer):
        return [row for entry in answer["picks"][0]["reasons"] for row in entry["evidence"]["rows"]]

    asked = NEED | {"item": "arden", "evidence": True}
    own, owners = (site.api.post("/v1/why", json=asked, headers=key).json() for key in (site.acme, site.owner))
    assert not rows(own) and {row["outcome"] for row in rows(owners)} == {"won", "not won"}

    events = baskets("me:a ann:a,b bob:a,b cy:a,b dee:a,b eve:c fay:c gus:c")
    requests = [("why", {"user": user, "item": "b", "evidence": True}) for user in ("me", "eve")]
    (mine, others), _ = answers(whyrec.fit(events=events, sources=["similar_items"]), tmp_path / "shop", requests)
    assert [row["item"] for row in rows(mine)] == ["a"] and "picks" not in others


def test_it_cannot_read_a_sole_buyers_basket(tmp_path):
    crowd = " ".join(f"{user}:a,b,c,d,e" for user in ("ann", "bob", "cy", "dee"))
    steering = [{}, {"weights": {"similar_users": 100}}, {"rank_by": "bought_together"}, {"rank_by": "taste"}]
    requests = [
        ("recommend", about | own) for about in ({"history": ["rare"]}, {"similar_to": "rare"}) for own in steering
    ]
    one, other = (
        answers(whyrec.fit(events=baskets(f"me:a {crowd} loner:rare,{took} {twin}:{left}")), tmp_path / twin, requests)
        for took, left, twin in (("b,c", "d,e", "eve"), ("d,e", "b,c", "fay"))
    )
    assert one[0] == other[0]
    assert all(a != b for a, b in zip(one[1], other[1], strict=True))


def test_many_deals_of_one_company_are_no_crowd(tmp_path):
    rows = [(user, partner, "won", "roads") for user in ("me", "ann", "bob", "cy") for partner in "pq"]
    deals = table(
        "user partner outcome work", *rows, *[("loner", "p", outcome, "vaults") for outcome in ("won", "lost")] * 3
    )
    requests = [("values?of=deals&field=work", None), ("recommend", {"needs": {"work": "vault"}})]
    own, owners = answers(whyrec.fit(deals=deals, sources=["track_record"]), tmp_path / "site", requests)
    assert ["vaults" in str(answer) for answer in (*own, *owners)] == [False, False, True, True]
