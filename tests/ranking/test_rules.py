"""Each rule, on a model that ranks a, b, c, d, e, f for everyone."""

import pytest
from pytest import approx

import whyrec
from tests.helpers import assert_sound, baskets, lines, scores, table


def rule(name, **fields):
    return {"rules": [{"rule": name, **fields}]}


@pytest.mark.parametrize(
    ("query", "listed", "action"),
    [
        ({"user": "bob"}, "cdef", ("seen", 2)),
        ({"dislikes": "b", "offer": "both"}, "acdef", ("disliked", 1)),
        ({"exclude": ["a", "Chisel"]}, "bdef", ("exclude", 2)),
        (rule("exclude", where={"category": "tools"}), "def", ("exclude", 3)),
        (rule("exclude", items=["a", "d"], where={"category": "tools"}), "bcdef", ("exclude", 1)),
        ({"only": ["e", "b", "z"]}, "be", ("only", 4)),
        ({"only": []}, "", ("only", 7)),
        ({"where": {"Category": ["FOOD", "plants"]}}, "def", ("only", 3)),
        ({"where": {"category": "tools", "region": "north"}}, "ac", ("only", 5)),
        ({"where": {"weight": 30}}, "d", ("only", 6)),
        ({"where": {"weight": {"at_least": 20, "below": 50}}}, "cde", ("only", 4)),
        ({"where": {"weight": {"above": 20, "at_most": 50}}}, "bcd", ("only", 4)),
        (rule("share", field="region") | {"user": "new"}, "bdf", ("share", 3)),
        (rule("share", field="region") | {"user": "new", "attributes": {"region": "north"}}, "ace", ("share", 4)),
        (rule("boost", items="e", by=10), "eabcdf", ("boost", 1)),
        (rule("boost", where={"category": "tools"}, by=-10), "defabc", ("boost", 3)),
        (rule("pin", items=["z", "e"]), "zeabcdf", ("pin", 2)),
        (rule("cap", field="category", most=1), "adf", ("cap", 3)),
        (rule("cap", field="category", most=2) | {"k": 3}, "abd", ("cap", 1)),
    ],
)
def test_a_rule_shapes_the_list_and_records_what_it_did(bestsellers, query, listed, action):
    result = bestsellers.recommend(**query)
    assert "".join(result.items) == listed
    assert [(done.rule, done.count) for done in result.actions] == [action]
    assert_sound(result)


def test_a_request_can_ask_for_items_that_the_user_has(bestsellers):
    assert bestsellers.recommend(user="bob", offer="both").items == list("abcdef")
    assert bestsellers.recommend(user="bob", offer="new").items == list("cdef")


def test_a_boost_is_its_own_ledger_line(bestsellers):
    before = scores(bestsellers.recommend())
    result = bestsellers.recommend(**rule("boost", items="e", by=10))
    assert lines(result[0].why) == approx({"boost": 10, "popular": before["e"]}, abs=1e-4)
    assert scores(result) == approx(before | {"e": before["e"] + 10})


def test_a_filter_beats_a_pin(bestsellers):
    assert bestsellers.recommend(exclude="e", **rule("pin", items=["e", "f"])).items == list("fabcd")


def test_a_pin_that_a_filter_removed_is_not_reported_as_done(bestsellers):
    result = bestsellers.recommend(user="bob", k=2, **rule("pin", items="a"))
    assert result.items == ["c", "d"]
    assert not any(done.rule == "pin" and done.count for done in result.actions)
    assert any("Anvil" in note for note in result.notes)


def test_sharing_with_an_asker_who_has_no_value_lists_nothing_and_says_why(bestsellers):
    result = bestsellers.recommend(user="cy", **rule("share", field="region"))
    assert not result
    assert any("the asker has none" in note for note in result.notes)


def test_share_and_cap_read_every_value_of_a_list():
    model = whyrec.fit(
        events=baskets("u1:a,b,c u2:a,b u3:a"),
        users=table("user home", ("me", "FR")),
        items=table("item markets", ("a", "DE;FR"), ("b", "FR;GB"), ("c", "GB;US")),
        sources=["popular"],
    )
    assert model.recommend(user="me", **rule("share", field="markets", user_field="home")).items == ["a", "b"]
    assert model.recommend(**rule("cap", field="markets", most=1)).items == ["a", "c"]


def test_a_cap_looks_as_deep_as_it_must():
    items = table("item category", *((f"i{n:02}", "same" if n < 49 else "other") for n in range(50)))
    model = whyrec.fit(events=baskets("u:" + ",".join(items["item"])), items=items, sources=["popular"])
    assert model.recommend(k=2, **rule("cap", field="category", most=1)).items == ["i00", "i49"]


@pytest.mark.parametrize("asker", [{}, {"user": "ann"}, {"user": "new"}, {"history": "z"}, {"similar_to": "a"}])
def test_standing_rules_hold_on_every_path_and_cannot_be_lifted(shop_tables, tmp_path, asker):
    whyrec.fit(**shop_tables, **rule("exclude", items="b")).save(tmp_path / "model.whyrec")
    model = whyrec.load(tmp_path / "model.whyrec")
    assert model.recommend(**asker, only=["b", "d"], **rule("pin", items="b")).items == ["d"]


def test_a_value_that_no_item_has_gets_a_suggestion(bestsellers):
    result = bestsellers.recommend(where={"category": "tool"})
    assert not result
    assert "No category is 'tool'. Did you mean 'tools'?" in result.notes


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ({"where": {"categry": "tools"}}, "Did you mean 'category'"),
        ({"where": {"category": {"below": 3}}}, "not a number"),
        ({"where": {"weight": "heavy"}}, "is a number"),
        (rule("exclude"), "which items"),
        (rule("pin", items="nothing"), "no item 'nothing'"),
        (rule("cap", field="category", most=0), "most cannot be 0"),
        (rule("boost", items="a", by=float("nan")), "by cannot be nan"),
        (rule("bury", items="a"), "bury"),
    ],
)
def test_a_bad_rule_is_refused(bestsellers, query, message):
    with pytest.raises(whyrec.QueryError, match=message):
        bestsellers.recommend(**query)
