import numpy as np
import pytest

import whyrec
from tests.helpers import assert_sound, baskets, table
from whyrec.explain.styles.tags import preference

ITEMS = table(
    "item genres",
    ("half", "crime|drama"),
    ("tenth", "|".join(["crime", *"abcdefghi"])),
    ("noir", "crime"),
    ("weepy", "drama"),
    ("x", "crime|drama"),
    ("bare", None),
)
RATINGS = {
    "me": {"half": 5, "tenth": 2},
    "u1": {"x": 5, "noir": 5, "weepy": 1},
    "u2": {"x": 1, "noir": 2, "weepy": 5},
    "u3": {"x": 4, "noir": 4, "weepy": 3},
    "u4": {"x": 2, "noir": 1, "weepy": 4},
}


def fitted(*sensitive):
    rows = [(user, item, rating) for user, own in RATINGS.items() for item, rating in own.items()]
    items = ITEMS.with_columns(sensitive=ITEMS["item"].is_in(sensitive))
    return whyrec.fit(events=table("user item rating", *rows), items=items, sources=["popular"])


@pytest.fixture(scope="module")
def films():
    return fitted()


def told(model, item="x", **query):
    return model.why(item, style="tags", **query).why.retelling


def test_the_worked_preference(films):
    assert preference(np.array(5 * 0.5 + 2 * 0.1), np.array(0.6), 3.5) == pytest.approx(4.4231, abs=1e-4)
    crime, _ = told(films, user="me").parts
    assert (crime.ref, crime.facts["preference"], crime.facts["items"]) == ("genres=crime", 4.4231, 2)


def test_relevance_orders_the_tags(films):
    retold = told(films, user="me")
    others = np.array([list(own.values()) for own in list(RATINGS.values())[1:]], float)
    others -= others.mean(axis=1, keepdims=True)
    assert [part.facts["relevance"] for part in retold.parts] == pytest.approx(np.corrcoef(others.T)[0, 1:], abs=1e-4)
    assert retold.text == "Fits your taste for crime (4.4 of 5) and drama (4.9 of 5)"
    assert_sound(films.recommend(user="me", style="tags"))


def test_a_poor_fit_is_said(films):
    assert told(films, history=["bare"], dislikes=["noir"]).text.startswith("Outside your usual taste: crime (1.1")
    assert told(films, "bare", user="me").text == "This has no tags"
    assert not told(films, "noir", history=["weepy"]).parts


def test_two_raters_give_no_relevance(films):
    fewer = films.with_overlay(whyrec.Overlay(erased=frozenset({"u1", "u2"})))
    assert ["relevance" in part.facts for part in told(fewer, user="me").parts] == [False, False]


def test_without_ratings():
    events = baskets("me:noir,tenth,bare u1:x,noir u2:x,noir u3:x,noir,weepy u4:weepy u5:weepy,bare")
    retold = told(whyrec.fit(events=events, items=ITEMS, sources=["popular"]), user="me")
    assert retold.text == "Fits your taste for crime (2 of your 3 items)"
    expected = np.corrcoef([1, 1, 1, 0, 0], [1, 1, 0.5, 0, 0])[0, 1]
    assert retold.parts[0].facts["relevance"] == pytest.approx(expected, abs=1e-4)
    assert retold.parts[0].text.startswith("crime: 2 of your 3 items, 1.1 times the usual share")


def test_sensitive_items_give_no_preference_and_their_own_tags_are_not_named():
    assert [part.facts["items"] for part in told(fitted("tenth"), user="me").parts] == [1, 1]
    retold = told(fitted("half", "weepy", "x"), history=["weepy", "noir"], sensitive=True)
    assert [part.ref for part in retold.parts] == ["genres=crime"]


def test_what_it_needs(films):
    with pytest.raises(whyrec.QueryError, match="needs items with tags"):
        whyrec.fit(events=baskets("u:a,b v:a")).recommend(user="v", style="tags")
    with pytest.raises(whyrec.QueryError, match="Give a user or a history"):
        films.recommend(style="tags")
