"""Items for several users, against each member's own scores; and what stays hidden."""

import json

import pytest
from pytest import approx

import whyrec
from tests.helpers import assert_sound, baskets, lines, scores, table

METHODS = ("average", "least_misery")


@pytest.fixture(scope="module")
def model():
    events = "ann:anvil,b,clinic bob:brush,c cy:anvil,d,e di:brush,d,f ed:anvil,brush,e,f flo:b,c,d,g pia:g,e"
    return whyrec.fit(
        events=baskets(events),
        users=table("user title private", ("ann", "Ann", False), ("bob", "Bob", False), ("pia", "Pia", True)),
        links=table("user contact", ("ann", "flo")),
        sensitive={"items": ["clinic"]},
    )


def own(model, user, item):
    return model.why(item, user=user).why.value


def test_the_average_gives_each_member_a_share(model):
    result = model.for_group(members=["ann", "Bob"])
    assert_sound(result)
    assert set(result.items) == {"d", "e", "f", "g"}  # what neither has
    for pick in result:
        assert lines(pick.why) == approx({user: own(model, user, pick.item) / 2 for user in ("ann", "bob")}, abs=2e-5)
        assert [member["user"] for member in pick.to_dict()["group"]] == ["ann", "bob"]


def test_least_misery_counts_only_the_lowest_score(model):
    result = model.for_group(members=["ann", "bob", "pia"], method="least_misery")
    assert_sound(result)
    assert result
    for pick in result:
        each = {user: own(model, user, pick.item) for user in ("ann", "bob", "pia")}
        lowest = min(each, key=each.get)
        assert lines(pick.why) == approx({user: each[user] * (user == lowest) for user in each}, abs=2e-5)
        assert {line.ref: line.facts["score"] for line in pick.why.parts} == approx(each, abs=2e-5)


def test_members_who_tie_share_the_lowest_score(bestsellers):
    pick = bestsellers.for_group(members=["ann", "bob"], method="least_misery")[0]
    assert (pick.item, lines(pick.why)) == ("c", approx({"ann": pick.score / 2, "bob": pick.score / 2}, abs=1e-5))
    assert pick.reason.startswith("Suits everyone alike")


@pytest.mark.parametrize("method", METHODS)
def test_rules_apply_once_and_the_order_of_members_is_nothing(model, method):
    plain = scores(model.for_group(members=["ann", "bob"], method=method))
    rules = [{"rule": "boost", "items": "d", "by": 1}]
    ruled = model.for_group(members=["bob", "ann"], method=method, exclude="e", rules=rules)
    assert scores(ruled) == approx({item: plain[item] + (item == "d") for item in plain if item != "e"}, abs=2e-5)
    assert_sound(model.for_group(members=["ann", "bob"], method=method, diversity=0.5, reveal=["ann", "bob"]))


def test_no_history_is_quoted_unless_revealed(model):
    def said(**fields):
        result = model.for_group(members=["ann", "bob"], explain="detailed", **fields)
        assert_sound(result)
        return json.dumps(result.to_dict())

    assert not [word for word in ("anvil", "brush", "flo", "clinic") if word in said()]
    revealed = said(reveal="ann")
    assert "anvil" in revealed
    assert '"social"' in revealed
    assert not [word for word in ("brush", "flo", "clinic") if word in revealed]


def test_what_is_left_out_does_not_say_for_whom_or_why(model):
    overlay = whyrec.Overlay(added={"bob": [whyrec.Event("d", -1)]})
    result = model.with_overlay(overlay).for_group(members=["ann", "bob"], offer="both")
    assert "d" not in result.items
    assert "anvil" in result.items
    assert [action.text for action in result.actions if action.rule != "sensitive"] == [
        "Left out items that a member has or disliked"
    ]


def test_a_member_with_no_history_is_noted_without_a_name(shop):
    assert shop.for_group(members=["ann", "new"]).notes[0].startswith("For 1 of the 2 members: There is no history")


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"members": ["ann"]}, "from 2 to 100"),
        ({"members": ["ann", "Ann"]}, "twice"),
        ({"members": ["ann", "cy"]}, "There is no user 'cy'"),
        ({"user": "ann"}, "Leave `user` out"),
        ({"ratings": {"b": 5}}, "Leave `ratings` out"),
        ({"sensitive": True}, "sensitive item"),
        ({"reveal": "pia"}, "private"),
        ({"reveal": "bob"}, "not one member"),
        ({"method": "most"}, "least_misery"),
    ],
)
def test_mistakes(model, fields, message):
    with pytest.raises(whyrec.QueryError, match=message):
        model.with_overlay(whyrec.Overlay(erased={"cy"})).for_group(**{"members": ["ann", "pia"], **fields})
