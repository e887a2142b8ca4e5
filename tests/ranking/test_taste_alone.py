"""The shortcut for a model of taste alone gives the engine's own answers, to the last digit."""

import numpy as np
import polars as pl
import pytest

import whyrec
from whyrec import Query
from whyrec.feedback import Erasure, Hiding, Interaction
from whyrec.ranking import taste_alone
from whyrec.ranking.blend import spread
from whyrec.ranking.resolve import known_users
from whyrec.sources import rings
from whyrec.sources.rings import Rings


@pytest.fixture(autouse=True)
def small_rings(monkeypatch):
    monkeypatch.setattr(rings, "ENDS", (20, 70, 200))


@pytest.fixture(scope="module")
def model():
    """A long tail with many twins, some dislikes and glances, prices and times."""
    dice, count = np.random.default_rng(0), 9000
    users = (400 * dice.random(count) ** 2).astype(int)
    events = {
        "user": users,
        "item": (900 * dice.random(count) ** 3).astype(int) // 3 * 3 + users % 3,
        "time": np.datetime64("2024-01-01") + dice.integers(0, 400, count),
        "kind": dice.choice(["purchase", "view", "dislike"], count, p=[0.9, 0.07, 0.03]),
        "price": dice.integers(1, 9, count),
    }
    return whyrec.fit(events=pl.DataFrame(events), sources=["taste"], settings={"taste": {"factors": 8, "ridge": 3}})


def the_long_way(model, user, **fields):
    return model.engine.recommend(Query(user=user, **fields))


@pytest.mark.parametrize(
    "fields", [{"explain": "score"}, {"explain": "score", "k": 1}, {"explain": "detailed", "k": 4}]
)
def test_lists_equal_the_engines_for_one_user_and_for_many(model, fields):
    users = model.users if fields["explain"] == "score" else model.users[::8]
    expected = {user: the_long_way(model, user, **fields) for user in users}
    quick = taste_alone.results(model.engine, Query(**fields), users)
    assert len(quick) > len(users) / 2
    assert quick == {user: expected[user] for user in quick}
    assert all(result[0].expected_value for result in quick.values())
    assert {action.rule for result in quick.values() for action in result.actions} == {"seen", "disliked"}
    assert list(model.batch(users, **fields)) == list(expected.items())
    assert [model.recommend(user=user, **fields) for user in users[:40]] == list(expected.values())[:40]


def test_steering_and_feedback_are_never_cut_short(model):
    user, other, gone = model.users[:3]
    best = model.recommend(user=user).items[0]
    assert best not in model.recommend(user=user, exclude=[best]).items
    assert best not in model.with_feedback([Hiding(item=best)]).recommend(user=user).items
    live = model.with_feedback([Interaction(user=user, item=best), Erasure(user=gone)])
    lists = live.batch([user, other, gone], explain="score")
    assert best not in next(lists)[1].items
    assert next(lists)[1] == the_long_way(live, other, explain="score")
    with pytest.raises(whyrec.WhyrecError, match="There is no user"):
        next(lists)


def test_a_list_longer_than_the_evidence_says_why_it_is_short(shop_tables):
    model = whyrec.fit(**shop_tables, sources=["taste"])
    for user, result in model.batch(explain="score"):
        assert result.notes
        assert result == the_long_way(model, user, explain="score")


def test_the_spread_from_the_gram_matrix_is_that_of_the_scores(model):
    source, askers = model.engine.sources["taste"], known_users(model.engine.corpus, np.arange(30))
    assert source.spreads(askers) == pytest.approx(spread(source.score(askers)), rel=1e-4)


@pytest.mark.parametrize(("seed", "size"), [(0, 50), (1, 150), (2, 600), (3, 600)])
def test_rings_find_the_largest_products_or_nothing(seed, size):
    dice = np.random.default_rng(seed)
    vectors = (dice.standard_normal((6, size)) * dice.random(size) ** 2).astype(np.float32)
    rows, barred = dice.standard_normal((80, 6)).astype(np.float32), dice.random((80, size)) < dice.random((80, 1))
    found = Rings.of(vectors)
    columns, products = found.largest(rows, 5, barred.nonzero())
    every = np.array([found.all_products(row, vectors) for row in rows])
    np.testing.assert_allclose(every, rows @ vectors, atol=1e-5)
    settled, truth = products.any(axis=1), np.sort(np.where(barred, 0, every).clip(0))[:, -5:]
    assert settled.mean() > 0.5
    assert (np.sort(products.clip(0)) == truth)[settled].all()
    assert (np.take_along_axis(every, columns, axis=1) == products)[products > 0].all()
