"""Retrieval by bounds gives the list that scoring every item gives, alone or in a block."""

import gc
import pickle
import weakref

import numpy as np
import pytest

import whyrec
from tests.helpers import table
from whyrec.feedback import Dismissal, Hiding, Interaction
from whyrec.runtime.linear import root_mean_squares
from whyrec.sources.base import SMALLEST_CROWD

ITEMS, USERS = 600, 150


@pytest.fixture(scope="module", params=["learned", "equal"])
def model(request):
    dice = np.random.default_rng(1)
    rows = [
        (f"u{user}", f"i{(user % 5 * 90 + int(ITEMS * dice.random() ** 3)) % ITEMS}", int(dice.integers(120)), kind)
        for user in range(USERS)
        for kind in dice.choice(["purchase", "view", "dislike"], int(dice.integers(1, 50)), p=[0.8, 0.1, 0.1])
    ]
    items = table("item colour size", *((f"i{n}", f"c{n % 7}", f"s{n // 40}") for n in range(ITEMS)))
    users = table("user region", *((f"u{n}", f"r{n % 5}") for n in range(USERS + SMALLEST_CROWD)))
    sources = ["default", "similar_items", "same_basket", "newly_taken", "graph_filter"]
    sources += ["softmax_factors"] * (request.param == "learned")
    events = table("user item day kind", *rows)
    return whyrec.fit(events=events, items=items, users=users, blend=request.param, sources=sources)


def some(dice, most):
    return [f"i{n}" for n in dice.choice(ITEMS, dice.integers(1, most), replace=False)]


def random_fields(dice, model):
    rules = [
        {"rule": "boost", "items": some(dice, 200), "by": float(dice.choice([-3, 0.2, 2, 1e5]))},
        {"rule": "cap", "field": "colour", "most": int(dice.integers(1, 4))},
        {"rule": "exclude", "where": {"size": ["s0", "s2"]}},
    ]
    fields = {
        "rules": [rule for rule in rules if dice.random() < 0.5],
        "weights": {name: float(dice.choice([0.01, 1, 30])) for name in dice.choice(list(model.engine.sources), 4)},
        "only": some(dice, 300),
        "dislikes": some(dice, 4),
        "rank_by": str(dice.choice(["taste", "similar_items", "rising"])),
        "k": int(dice.choice([1, 5, 60, 700])),
    }
    return {name: value for name, value in fields.items() if dice.random() < 0.4}


@pytest.mark.parametrize("seed", range(12))
def test_pruned_lists_equal_unpruned_ones(model, seed):
    dice = np.random.default_rng(seed)
    users = [f"u{n}" for n in dice.choice(USERS + SMALLEST_CROWD, 6)]
    records = [Hiding(item=item) for item in some(dice, 20)] + [Dismissal(user=users[0], item="i0")]
    live = model.with_feedback(records + [Interaction(user=users[1], item=item) for item in some(dice, 5)])
    engine = live.engine
    for fields in (random_fields(dice, model) for _ in range(3)):
        for user, in_block in live.batch(users, **fields):
            whole = engine.rank(whyrec.Query(user=user, **fields))
            assert len(whole.candidates) == ITEMS
            unpruned = engine.result(whole, engine.ledgers(whole, whole.listed, "short"))
            assert live.recommend(user=user, **fields) == in_block == unpruned, fields


def test_most_items_get_no_exact_score(model):
    rankings = model.engine.rank_all(whyrec.Query(user=user) for user in model.users)
    assert np.median([len(ranking.candidates) for ranking in rankings]) < ITEMS / 2


def test_a_list_that_has_been_read_or_sent_holds_no_model(shop_tables):
    model = whyrec.fit(**shop_tables)
    read, unread, corpus = model.recommend(user="ann"), model.recommend(user="ann"), weakref.ref(model.engine.corpus)
    sent = pickle.loads(pickle.dumps(unread))
    assert read.to_dict() == sent.to_dict()
    del model, unread
    gc.collect()
    assert corpus() is None


def test_mapped_figures_need_no_kernel_of_their_own(shop, tmp_path):
    shop.save(tmp_path / "model.whyrec")
    whyrec.load(tmp_path / "model.whyrec").recommend(user="ann").to_dict()
    assert all(table.mutable for (table,) in root_mean_squares.signatures)
