"""A history of a few items gets weights of its own, which give way to the usual ones as it grows."""

from dataclasses import replace

import numpy as np
import pytest

import whyrec
from tests.helpers import assert_sound, scores_of_parts, table


def shoppers(length):
    """Each takes a third of their items from their own one of six shelves, and the rest from everywhere."""
    dice, rows = np.random.default_rng(0), []
    for user in range(300):
        chances = np.where(np.arange(120) % 6 == user % 6, 3.0, 1.0) / np.arange(10, 130)
        rows += [(f"u{user}", f"i{item}") for item in dice.choice(120, length, False, chances / chances.sum())]
    return whyrec.fit(events=table("user item", *rows), sources=["popular", "similar_users", "bought_together"])


@pytest.fixture(scope="module")
def model():
    return shoppers(20)


@pytest.fixture(scope="module")
def plain(model):
    """One item gets only `popular`, and 16 get only `similar_users`."""
    weights = {"history": {"similar_users": 2.0}, "short": {"popular": 1.0}}
    return replace(model.engine, blend=replace(model.engine.blend, weights=weights, usual_length=16))


def weights_in_use(engine, **query):
    return {line.source.name: line.weight for line in engine.rank(whyrec.Query(**query)).lines}


def test_a_few_items_are_trusted_less_than_many(model):
    short, usual = (model.weights[name]["popular"] / sum(model.weights[name].values()) for name in ("short", "history"))
    assert short > usual
    assert "by 16 items" in model.report.validation
    assert "Weights for users with a short history" in repr(model.describe())
    assert_sound(model.recommend(history=["i3", "i9"]))


def test_data_of_short_histories_needs_no_other_weights():
    assert "short" not in shoppers(4).weights


def test_the_weights_move_with_the_logarithm_of_the_length(plain):
    items = [f"i{item}" for item in range(30)]
    assert weights_in_use(plain, history=items[:4]) == {"popular": 0.5, "similar_users": 1.0}
    assert weights_in_use(plain, history=items[:4], weights={"popular": 3}) == {"popular": 1.5, "similar_users": 1.0}
    assert weights_in_use(plain, history=items[:1])["popular"] == 1
    for query in ({"history": items[:16]}, {"history": items}, {"similar_to": "i1"}):
        assert weights_in_use(plain, **query) == {"similar_users": 2.0}


@pytest.mark.parametrize("weights", [{}, {"bought_together": 1, "popular": 2}])
def test_rescoring_agrees_with_ranking_at_every_length(model, plain, weights):
    query = whyrec.Query(user="u1", weights=weights)
    for engine in (model.engine, plain):
        ranking = engine.rank(query)
        asker, kept = ranking.request.block, np.tri(21, 20, -1, dtype=bool)
        for row, scores in zip(kept, scores_of_parts(engine, ranking, kept), strict=True):
            without = tuple(engine.corpus.items.ids[item] for item in asker.histories.item[~row])
            assert scores == pytest.approx(engine.rank(query.model_copy(update={"without": without})).scores, abs=1e-3)


def test_a_reloaded_model_gives_the_same_list(model, tmp_path):
    model.save(tmp_path / "model.whyrec")
    loaded = whyrec.load(tmp_path / "model.whyrec")
    assert loaded.recommend(history=["i3", "i9"]).to_dict() == model.recommend(history=["i3", "i9"]).to_dict()
