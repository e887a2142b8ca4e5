import numpy as np
import pytest

import whyrec
from tests.helpers import assert_sound, table
from whyrec.explain.styles.neighbours import Bar, histogram

GIVEN = [5, 5, 5, 4, 4, 4, 4, 1]
RATINGS = {
    "me": {"a": 5, "b": 1},
    "plain": {"a": 5},
    "opposite": {"a": 1, "b": 5, "x": 1, "rare": 5},
    **{f"n{at}": {"a": 5, "b": 1, "x": rating} for at, rating in enumerate(GIVEN)},
}


def fitted(**tables):
    rows = [(user, item, rating) for user, own in RATINGS.items() for item, rating in own.items()]
    return whyrec.fit(events=table("user item rating", *rows), sources=["popular"], **tables)


@pytest.fixture(scope="module")
def films():
    return fitted()


def told(model, item="x", **query):
    return model.why(item, style="neighbours", **query).why.retelling


def test_the_histogram_counts_the_neighbours_behind_the_prediction(films):
    retold = told(films, user="me")
    assert retold.facts == {"rating": films.predict_rating("x", user="me").rating, "neighbours": 8}
    assert retold.text == (
        "You may give this about 3.7 of 5, going by 8 people who rate as you do; 7 of them gave it 4 or more"
    )
    assert [(part.text, part.facts.get("size")) for part in retold.parts] == [
        ("3 rated it 5", 3),
        ("4 rated it 4", 4),
        ("The rest, too few to show, rated it lower", None),
    ]
    assert all(not reason.approximate and reason.value == 0 for reason in retold.walk())
    assert repr(retold).splitlines()[:2] == [
        f"{retold.text} (exact, but not what ranked it)",
        "███████▌      3 rated it 5",
    ]
    assert "0.00" not in retold._repr_html_()


def test_the_list_is_the_same_and_the_sentence_is_its_reason(films):
    plain, styled = films.recommend(user="me"), films.recommend(user="me", style="neighbours")
    assert_sound(styled)
    assert styled.items == plain.items
    assert styled[0].reason.startswith("You may give this")


def test_small_crowds_are_pooled():
    assert histogram(np.array([5, 4.5, 4.5, 4, 4, 4, 2]), [1, 5]) == [Bar(4.5, 5, 3), Bar(4, 4, 3)]
    ratings = np.random.default_rng(0).uniform(0, 100, 50)
    bars = histogram(ratings, [0, 100])
    assert 2 < len(bars) <= 11
    assert all(bar.count == ((ratings > bar.low - 1e-3) & (ratings < bar.high + 1e-3)).sum() >= 3 for bar in bars)


@pytest.mark.parametrize("query", [{"user": "plain"}, {"history": ["a"]}])
def test_ratings_that_cannot_correlate_fall_back_on_histories(films, query):
    retold = told(films, **query)
    assert retold.facts == {"mean": 4.0, "neighbours": 8}  # not "opposite", who disliked a
    assert retold.text.startswith("Rated 4.0 of 5 on average by 8 people whose history overlaps yours; 7 of them")
    assert all(reason.approximate for reason in retold.walk())
    fewer = films.with_overlay(whyrec.Overlay(erased=frozenset({"n0", "n1"})))
    assert told(fewer, **query).facts["neighbours"] == 6


def test_nothing_to_go_on_is_said(films):
    assert repr(told(films, "rare", user="me")) == "Too few people like you have rated this"
    assert not told(films, history=["rare"]).parts  # shared with one rater only
    assert not told(films, "a", user="me").parts  # an item's own rating finds no neighbours for it


def test_the_erased_the_hidden_and_the_sensitive_do_not_count(films):
    fewer = films.with_overlay(whyrec.Overlay(erased=frozenset({"n0", "n1"})))
    assert [part.text for part in told(fewer, user="me").parts[:-1]] == ["5 rated it 4 to 5"]
    assert not told(films.with_overlay(whyrec.Overlay(hidden=frozenset("a"))), user="me").parts
    discreet = fitted(items=table("item sensitive", ("a", True)))
    assert told(films, history=["a"], dislikes=["b"]).parts
    assert not told(discreet, history=["a"], dislikes=["b"]).parts


def test_what_it_needs(films, shop):
    with pytest.raises(whyrec.QueryError, match="needs events with ratings"):
        shop.recommend(user="ann", style="neighbours")
    with pytest.raises(whyrec.QueryError, match="Give a user or a history"):
        told(films, similar_to="a")
