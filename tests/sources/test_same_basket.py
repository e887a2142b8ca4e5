"""Items taken together, against numbers worked by hand."""

from math import sqrt

from pytest import approx

import whyrec
from tests.helpers import learn, raw_scores, table


def after_a(events, shrink=0, **query):
    source = learn("same_basket", {"shrink": shrink}, events=events)
    return raw_scores(source, **query or {"history": ["a"]})


def moments(*orders):
    return table("user item day", *((user, item, day) for user, items, day in orders for item in items))


PAIRS = moments(("u1", "ab", 0), ("u2", "ab", 1), ("u3", "ac", 2), ("u1", "de", 3))


def test_the_cosine_is_over_baskets_not_users():
    # a is in 3 baskets, b in 2 and c in 1. u1 took d and e too, but on another day.
    assert after_a(PAIRS) == approx({"a": 0, "b": 2 / sqrt(6), "c": 1 / sqrt(3), "d": 0, "e": 0})


def test_shrink_joins_the_divisor():
    assert after_a(PAIRS, shrink=2)["b"] == approx(2 / (sqrt(6) + 2))


def test_a_dislike_counts_against_its_companions():
    assert after_a(PAIRS, dislikes=["a"])["b"] < 0


def test_a_large_basket_says_less():
    scores = after_a(moments(("u1", "ab", 0), ("u2", "acde", 1)))
    small, large = 1 / sqrt(2), 1 / sqrt(4)
    assert scores["b"] == approx(small / sqrt((small + large) * small))
    assert scores["c"] == approx(large / sqrt((small + large) * large))


def test_basket_ids_outrank_moments():
    rows = [("u1", "a", "x", 0), ("u1", "b", "x", 0), ("u1", "c", "y", 0), ("u2", "c", "z", 1)]
    assert after_a(table("user item basket day", *rows)) == approx({"a": 0, "b": 1, "c": 0})


def test_it_needs_a_basket_of_several_items():
    model = whyrec.fit(events=moments(("u1", "a", 0), ("u1", "b", 1)), sources=["popular"])
    assert model.engine.unfitted["same_basket"] == "it needs baskets"
