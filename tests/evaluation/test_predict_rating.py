import json

import numpy as np
import polars as pl
import pytest

import whyrec
from tests.helpers import table

RATINGS = {
    "me": {"a": 5, "b": 3, "c": 1},
    "n1": {"a": 5, "b": 3, "c": 1, "x": 5},
    "n2": {"a": 4, "b": 3, "c": 2, "x": 5},
    "n3": {"a": 5, "b": 5, "c": 1, "x": 5, "rare": 1},
    "n4": {"a": 4, "b": 2, "x": 3},
    "opposite": {"a": 1, "b": 3, "c": 5, "x": 1},
}


@pytest.fixture(scope="module")
def films():
    rows = [(user, item, rating) for user, own in RATINGS.items() for item, rating in own.items()]
    return whyrec.fit(events=table("user item rating", *rows), sources=["popular"])


def test_the_neighbour_formula(films):
    weights, deviations = [3, 3, 3 * np.sqrt(3) / 2, 2], [5 - 3.5, 5 - 3.5, 5 - 3.4, 3 - 3]
    found = films.predict_rating("x", user="me")
    assert found.rating == pytest.approx(3 + np.average(deviations, weights=weights), abs=1e-4)
    assert (found.basis, found.neighbours, found.stars, found.others) == ("neighbours", 4, {5: 3}, 1)
    assert json.loads(json.dumps(found.to_dict()))["stars"] == {"5": 3}


def test_someone_new(films):
    assert films.predict_rating("x", ratings=RATINGS["me"]) == films.predict_rating("x", user="me")
    assert films.predict_rating("x", history=["a"], dislikes=["c"]) == (
        films.predict_rating("x", ratings={"a": 5, "c": 1})
    )


def test_damped_means_without_neighbours(films):
    mean = np.mean([rating for own in RATINGS.values() for rating in own.values()])
    found = films.predict_rating("x")
    assert (found.basis, found.stars) == ("means", {})
    assert found.rating == pytest.approx(mean + (19 - 5 * mean) / 10, abs=1e-4)
    assert films.predict_rating("rare").rating == pytest.approx(mean, abs=1e-4)  # one rater stays hidden


def test_the_erased_are_not_neighbours(films):
    fewer = films.with_overlay(whyrec.Overlay(erased=frozenset({"n1", "n2"})))
    assert fewer.predict_rating("x", user="me").basis == "means"


def test_mistakes(films, shop):
    with pytest.raises(whyrec.QueryError, match="no ratings"):
        shop.predict_rating("a", user="ann")
    for ratings in ({"a": 9}, {"a": "good"}, {"unheard": 3}, ["a"]):
        with pytest.raises(whyrec.QueryError):
            films.predict_rating("x", ratings=ratings)


def test_a_batch_takes_a_column_of_users(films):
    assert [user for user, _ in films.batch(pl.Series(["me", "n1"]))] == ["me", "n1"]
