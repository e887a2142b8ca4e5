"""An item with the contacts to enjoy it with: worked numbers, brute force, and who may be named."""

import json
from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

import whyrec
from tests.helpers import assert_sound, baskets, lines, random_tables, scores, table
from whyrec.sources.social import Circle, Social

METHODS = ("balanced", "equal", "item_first", "group_first")
# On a scale of 1 to 5, the ratings 5, 4, 3, 2 and 1 are the opinions 1, 0.75, 0.5, 0.25 and 0.
RATINGS = {
    "me": {"own": 5},
    "ann": {"own": 5, "gig": 5, "opera": 4, "zoo": 5, "clinic": 5},
    "bo": {"gig": 4, "quiz": 5, "zoo": 5, "walk": 3},
    "cy": {"gig": 2, "quiz": 5, "zoo": 4, "rink": 5},
    "pia": {"gig": 5, "spa": 5},
    "fay": {"gig": 5, "spa": 5},
}
# With no likeness, influence is a link's strength against the strongest: 1, 0.5 and 0.25. Pia is private.
LINKS = [("me", "ann", 4), ("me", "bo", 2), ("me", "cy", 1), ("me", "pia", 1), ("fay", "me", 1), ("bo", "pia", 1)]
INDOORS = ("gig", "opera", "quiz")


@pytest.fixture(scope="module")
def model():
    items = sorted({item for own in RATINGS.values() for item in own})
    return whyrec.fit(
        events=table("user item rating", *((u, i, r) for u, own in RATINGS.items() for i, r in own.items())),
        users=table("user title private", *((name, name.title(), name == "pia") for name in RATINGS)),
        items=table("item place sensitive", *((i, "in" if i in INDOORS else "out", i == "clinic") for i in items)),
        links=table("user contact strength", *LINKS),
        signals={"rating_scale": [1, 5]},
        sources=["social", "popular"],
        settings={"social": {"likeness": 0}},
    )


def groups(result):
    return {pick.item: [member.user for member in pick.group] for pick in result}


def test_the_worked_example(model, monkeypatch):
    similarity, relevance = np.array([0.8, 0.4, 0.2]), np.array([0.6, 1, 0.2])
    users = np.array([model.engine.corpus.users.place(name) for name in ("ann", "bo", "cy")])
    circle = Circle(
        users, similarity, relevance, (similarity + relevance) / 2, model.engine.sources["social"].opinions[users]
    )
    monkeypatch.setattr(Social, "circle", lambda *_: circle)
    ask = {"user": "me", "only": ["gig"]}  # the opinions are 1, 0.75 and 0.25
    assert model.together(**ask, balance=1)[0].score == approx(0.7969, abs=5e-5)
    assert model.together(**ask, balance=0)[0].score == approx(0.7)
    (pick,) = model.together(**ask)
    assert pick.score == approx(0.7484, abs=5e-5)
    assert lines(pick.why) == approx({"social": 0.7969 / 2, "group": 0.35}, abs=5e-5)
    assert pick.reason == "Go with Ann and Bo: both liked it"


@pytest.mark.parametrize("method", METHODS[:3])
def test_a_group_is_all_and_only_the_contacts_who_like_it(model, method):
    result = model.together(user="me", method=method, explain="detailed")
    assert_sound(result)
    assert groups(result) == {
        "gig": ["ann", "bo"],
        "opera": ["ann"],
        "quiz": ["bo", "cy"],
        "rink": ["cy"],
        "zoo": ["ann", "bo", "cy"],
    }


def test_the_json_is_a_pick_with_a_group(model):
    (body,) = model.together(user="me", only="opera").to_dict()["picks"]
    assert body.keys() >= model.recommend(user="me").to_dict()["picks"][0].keys()
    assert body["group"] == [{"user": "ann", "title": "Ann"}]


def test_equal_counts_each_score_against_its_best(model):
    # The leanings, by influence: zoo 1 + 0.5 + 0.125, opera 0.5. The best group is Ann alone.
    found = scores(model.together(user="me", method="equal"))
    assert found["zoo"] == approx(0.5 + 0.5 * 1.75 / 3, abs=1e-5)
    assert found["opera"] == approx(0.5 * 0.5 / 1.625 + 0.5, abs=1e-5)


def test_item_first_is_the_users_own_list_with_company(model):
    ask = {"user": "me", "weights": {"popular": 2}}
    found = scores(model.together(**ask, method="item_first"))
    assert found == scores(model.recommend(**ask, only=list(found)))


def test_group_first_keeps_to_the_best_group_that_the_rules_allow(model):
    assert groups(model.together(user="me", method="group_first")) == {"opera": ["ann"]}
    assert groups(model.together(user="me", method="group_first", min_size=2)) == {"gig": ["ann", "bo"]}
    assert model.together(user="me", method="group_first", max_size=1).items == ["zoo", "gig", "opera"]


def test_limits_on_the_group(model):
    assert set(model.together(user="me", min_size=2).items) == {"gig", "quiz", "zoo"}
    assert set(model.together(user="me", including=["Bo", "cy"]).items) == {"quiz", "zoo"}
    result = model.together(user="me", max_size=2, including="cy", balance=0)
    assert groups(result) == {"zoo": ["ann", "cy"], "quiz": ["bo", "cy"], "rink": ["cy"]}
    assert scores(result) == {"zoo": 0.625, "quiz": 0.375, "rink": 0.25}
    assert result[0].reason == "Go with Ann and Cy: both liked it, as did 1 other contact"


def test_rules_apply_and_cannot_list_an_item_without_a_group(model):
    whole = scores(model.together(user="me"))
    assert scores(model.together(user="me", where={"place": "in"})) == {item: whole[item] for item in INDOORS}
    rules = [{"rule": "pin", "items": ["spa", "rink"]}, {"rule": "boost", "items": ["walk"], "by": 9}]
    result = model.together(user="me", rules=[*rules, {"rule": "cap", "field": "place", "most": 1}])
    assert_sound(result)
    assert result.items == ["rink", "opera"]
    assert scores(model.together(user="me", min_score=0.7)) == {item: at for item, at in whole.items() if at >= 0.7}
    assert "own" in model.together(user="me", offer="both").items
    assert "gig" not in model.with_overlay(whyrec.Overlay(hidden={"gig"})).together(user="me").items


@pytest.mark.parametrize("method", METHODS)
def test_private_erased_strangers_and_sensitive_items_are_never_named(model, method):
    erasing = model.with_overlay(whyrec.Overlay(erased={"bo"}))
    said = json.dumps(erasing.together(user="me", method=method, explain="detailed").to_dict()).lower()
    assert "ann" in said
    assert not [name for name in ("pia", "fay", '"bo"', " bo ", "clinic") if name in said]


def test_including_does_not_tell_a_private_contact_from_nobody(model):
    answers = set()
    for name in ("pia", "fay", "zed"):
        with pytest.raises(whyrec.QueryError) as error:
            model.together(user="me", including=name)
        answers.add(str(error.value).replace(name, "X"))
    assert answers == {"'X' is not among the contacts who can be included. Choose from 'ann', 'bo', 'cy'."}


@pytest.mark.parametrize("strengths", [True, False])
def test_an_erased_user_counts_as_if_never_there(strengths):
    def fitted(*links):
        rows = [(user, contact, strength if strengths else 1) for user, contact, strength in links]
        given = {"events": baskets("me:a ann:a,b bo:c ed:b"), "links": table("user contact strength", *rows)}
        return whyrec.fit(**given, sources=["social"], settings={"social": {"likeness": 0.5}})

    links = [("me", "ann", 2), ("me", "bo", 1), ("ann", "me", 1)]
    erasing = fitted(*links, ("me", "ed", 9), ("bo", "ed", 1)).with_overlay(whyrec.Overlay(erased={"ed"}))
    assert scores(erasing.together(user="me")) == scores(fitted(*links).together(user="me"))


def test_no_contacts_is_said_plainly(model, shop):
    for user in ("cy", "bo"):  # Bo's only contact is private
        result = model.together(user=user)
        assert not result
        assert f"because {user!r} has no contacts who may be named" in result.notes[0]
    assert "no links between users" in shop.together(user="ann").notes[0]
    without = replace(model.engine, sources={}, unfitted={"social": "it was not chosen"})
    with pytest.raises(whyrec.QueryError, match="need the source social"):
        replace(model, engine=without).together(user="me")


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"user": None}, "whose contacts"),
        ({"sensitive": True}, "beside a sensitive item"),
        ({"weights": {"social": 2}}, "only item_first"),
        ({"rank_by": "popular"}, "only item_first"),
        ({"method": "equal", "balance": 0.2}, "balanced method"),
        ({"balance": 2}, "balance cannot be 2"),
        ({"min_size": 3, "max_size": 2}, "cannot hold 3"),
        ({"including": ["ann", "bo"], "max_size": 1}, "cannot hold 2"),
        ({"max_sise": 2}, "Did you mean 'max_size'"),
    ],
)
def test_mistakes(model, fields, message):
    with pytest.raises(whyrec.QueryError, match=message):
        model.together(**{"user": "me", **fields})


@pytest.mark.parametrize("seed", range(3))
def test_scores_match_brute_force(seed):
    dice, tables = np.random.default_rng(seed), random_tables(seed)
    users = tables["users"]["user"].to_list()
    links = [("u0", user, int(dice.integers(1, 9))) for user in users[1:]]
    model = whyrec.fit(**tables, links=table("user contact strength", *links), sources=["social"])
    social, corpus = model.engine.sources["social"], model.engine.corpus
    circle = social.circle(model.engine.rank(whyrec.Query(user="u0")).request.block)
    opinions = social.opinions[circle.users].toarray()
    result = model.together(user="u0", balance=0.3, max_size=3, k=99)
    assert result
    for pick in result:
        column = opinions[:, corpus.items.place(pick.item)]
        item = circle.influence @ np.where(column, column, 0.5) / circle.influence.sum()
        members = sorted(circle.influence[column > 0.5], reverse=True)[:3]
        assert len(pick.group) == len(members)
        assert pick.score == approx(0.3 * item + 0.7 * np.mean(members), abs=2e-5)
    for method in METHODS:
        assert_sound(model.together(user="u0", method=method, diversity=0.5, spread="colour"))
