"""Changes since the fit count at once."""

import pytest

import whyrec
from tests.helpers import alone, baskets
from whyrec import Event, Overlay


def test_an_added_event_counts_like_a_stated_one(shop):
    live = shop.with_overlay(Overlay(added={"ann": [Event("b")], "visitor": [Event("d"), Event("unknown")]}))
    assert live.recommend(user="ann") == shop.recommend(user="ann", history="b")
    assert live.recommend(user="visitor") == shop.recommend(history="d")
    assert shop.recommend(user="ann").items[0] == "b"


def test_the_later_of_two_added_verdicts_stands(shop):
    live = shop.with_overlay(Overlay(added={"ann": [Event("b"), Event("b", -1)]}))
    assert "b" not in live.recommend(user="ann", offer="both").items


def test_a_glance_does_not_undo_a_purchase(shop):
    live = shop.with_overlay(Overlay(added={"bob": [Event("a", 0.2)]}))
    assert "a" not in live.recommend(user="bob").items


def test_a_glance_does_not_undo_a_dislike(shop):
    live = shop.with_overlay(Overlay(added={"ann": [Event("b", -1), Event("b", 0.2)]}))
    assert "b" not in live.recommend(user="ann").items


def test_a_hidden_item_goes_at_once_and_the_list_refills(shop):
    before = shop.recommend(user="ann", k=4)
    after = shop.with_overlay(Overlay(hidden=frozenset(before.items[:1]))).recommend(user="ann", k=3)
    assert [(pick.item, pick.score) for pick in after] == [(pick.item, pick.score) for pick in before[1:]]


def test_an_erased_user_is_unknown_and_nobodys_neighbour(shop):
    live = shop.with_overlay(Overlay(erased=frozenset({"flo"})))
    query = {"user": "ed", "weights": alone(shop, "similar_users")}
    assert shop.recommend(**query).items == ["f"]
    assert live.recommend(**query).items == []
    assert "flo" not in dict(live.batch())
    with pytest.raises(whyrec.QueryError, match="no user 'flo'"):
        live.recommend(user="flo")
    with pytest.raises(whyrec.QueryError) as slip:
        live.recommend(user="floo")
    assert "'flo'" not in str(slip.value)


def test_an_overlay_takes_numbers_as_ids():
    model = whyrec.fit(events=baskets("1:10 2:10,20 3:10,20,30"))
    assert model.with_overlay(Overlay(added={1: [Event("20")]})).recommend(user=1).items == ["30"]
    assert model.with_overlay(Overlay(hidden=frozenset({20}))).recommend(user=1).items == ["30"]


def test_a_strength_that_is_not_a_number_is_refused(shop):
    with pytest.raises(whyrec.WhyrecError, match="strength"):
        shop.with_overlay(Overlay(added={"ann": [Event("b", float("nan"))]})).recommend(user="ann")
