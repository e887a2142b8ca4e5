"""What a fit holds out, which sources it takes, and how it weighs them."""

import numpy as np
import polars as pl

import whyrec
from tests.helpers import table
from whyrec.runtime.softmax import SoftmaxLoss
from whyrec.training.best_member import not_behind
from whyrec.validation.splits import after_cutoff


def test_a_blend_that_loses_to_one_member_moves_toward_it():
    loss = SoftmaxLoss(np.arange(0, 151, 3), np.tile(np.float32([1, 0, 0]), 50))
    features = np.tile(np.float32([[1, 0, 0], [0, 1, 2]]), 50)
    assert not_behind(loss, features, np.array([1.0, 3.0])).tolist() == [3.25, 0.75]
    assert not_behind(loss, features, np.array([3.0, 1.0])).tolist() == [3.0, 1.0]


def test_the_last_moment_is_held_out_where_it_holds_more_than_the_share():
    assert after_cutoff(pl.DataFrame({"time": [1, 1, 2, 2, 3, 3]}), 0.12).to_list() == [False] * 4 + [True] * 2


def test_monthly_exports_get_chances_so_old_and_new_items_share_a_scale():
    dice = np.random.default_rng(0)
    rows = [
        (f"u{user}", f"i{item}", 30 * month)
        for user in range(120)
        for month in range(5)
        for item in (user % 40, dice.integers(40))
    ]
    model = whyrec.fit(events=table("user item day", *rows))
    first = model.recommend(user="u7", offer="both")[0]
    assert first.item == "i7"
    assert first.why.facts["chance"] > 0.8


def test_a_default_fit_leaves_out_the_redundant_sources(apps):
    assert not {"newly_taken", "similar_items", "same_basket"} & apps.engine.sources.keys()
    assert "default,similar_items" in apps.engine.unfitted["similar_items"]
