"""Frames and matrices go in; every result comes out as a frame, and draws itself."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy.sparse import coo_array, csr_matrix

import whyrec
from whyrec.feedback import OfferForm

ORDERS = {"who": [0, 0, 2, 2, 3, 3, 4], "what": [10, 11, 10, 12, 10, 11, 10]}
QUICK = {"columns": {"user": "who", "item": "what"}, "sources": ["popular"]}
MARKUP = "<img src=x onerror=alert(1)>"


@pytest.mark.parametrize(
    ("frame", "dtype"),
    [
        (pd.DataFrame(ORDERS), pl.Int64),
        (pd.DataFrame(ORDERS).astype("Int64"), pl.Int64),
        (pd.DataFrame(ORDERS).astype("category"), pl.Int64),
        (pd.DataFrame(ORDERS).astype(float), pl.Float64),
        (pd.DataFrame(ORDERS).astype(str), pl.String),
        (pl.DataFrame(ORDERS).cast(pl.UInt16).lazy(), pl.UInt16),
        (pl.DataFrame(ORDERS).cast(pl.String).cast(pl.Categorical), pl.Categorical),
        (pl.DataFrame(ORDERS).cast(pl.Int32).to_arrow(), pl.Int32),
    ],
)
def test_ids_go_back_in_the_type_that_they_came_in(frame, dtype, tmp_path):
    whyrec.fit(frame, **QUICK).save(tmp_path / "m.whyrec")
    model = whyrec.load(tmp_path / "m.whyrec")
    lists = model.recommend_all([4], k=2)
    assert lists.select("user", "item").equals(pl.DataFrame({"user": ["4", "4"], "item": ["11", "12"]}).cast(dtype))
    moved = model.what_if({"without": [10]}, user=4)
    for result in (model.recommend(user=4), next(model.batch([4]))[1], moved, moved.after, model.why(11, user=4)):
        assert result.to_frame().schema["item"] == dtype
    assert "_id_types" not in moved.to_dict()


def test_an_id_that_the_type_cannot_hold_keeps_its_column_as_text():
    model = whyrec.fit(pl.DataFrame(ORDERS), **QUICK).with_feedback([OfferForm(item="007")])
    assert model.recommend(rerank=[10, "007"]).to_frame()["item"].to_list() == ["10", "007"]


def test_a_frame_of_deals_is_read_as_deals(marketplace):
    assert [table.table for table in whyrec.inspect(marketplace["partners"]["deals"]).tables] == ["deals"]


def test_a_matrix_keeps_its_empty_rows_its_dislikes_and_its_ids():
    matrix = coo_array(([1, 2, 1, 1, -1, 0], ([0, 0, 0, 1, 1, 1], [0, 0, 1, 0, 2, 3])), shape=(3, 4))
    model = whyrec.fit(matrix, sources=["popular"])
    assert (model.users, model.items) == (["0", "1", "2"], ["0", "1", "2", "3"])
    assert model.score([(0, 0), (1, 2), (1, 3)])["removed_by"].to_list() == ["seen", "disliked", None]
    named = whyrec.fit(
        csr_matrix(matrix), user_ids=pd.Index([7, 8, 9]), item_ids=np.array([*"dcba"]), sources="popular"
    )
    assert named.recommend_all([9]).select("user", "item").rows() == [(9, "d"), (9, "c")]
    assert matrix.nnz == 6


@pytest.mark.parametrize(
    ("data", "given", "message"),
    [
        (pl.DataFrame({"a": [1, 1, 2], "b": [3, 4, 3]}), {}, r"columns=\{'user': 'a'\}"),
        ({"user": [1]}, {}, "of type dict"),
        (pl.DataFrame(ORDERS), {"events": pl.DataFrame(ORDERS)}, "and so does `events=`"),
        (pl.DataFrame(ORDERS), {"user_ids": [1]}, "Leave it out"),
        (csr_matrix(np.eye(2)), {"items": pl.DataFrame({"item": [1, 2], "title": [*"ab"]})}, "Give `item_ids`"),
        (csr_matrix(np.eye(2)), {"users": pl.DataFrame({"user": [1, 2], "region": [*"ab"]})}, "Give `user_ids`"),
        (csr_matrix(np.eye(2, 3)), {"user_ids": [1, 2, 3]}, "matrix.T"),
        (csr_matrix(np.eye(2)), {"item_ids": ["a", "a"]}, "repeats 'a'"),
        (csr_matrix(np.eye(2)), {"item_ids": {"a": 1, "b": 0}}, "in order"),
        (csr_matrix([[np.nan]]), {}, "NaN"),
    ],
)
def test_data_that_cannot_be_read_is_told_what_to_do(data, given, message):
    with pytest.raises(whyrec.WhyrecError, match=message):
        whyrec.fit(data, **given)


def test_a_table_may_describe_a_matrix_by_position():
    model = whyrec.fit(csr_matrix(np.eye(2)), items=pl.DataFrame({"item": [1], "title": ["Tea"]}), sources="popular")
    assert [pick.title for pick in model.recommend(user=0)] == ["Tea"]


@pytest.mark.parametrize("column", [np.array, pd.Series, pd.Index, pl.Series, pa.array])
def test_a_column_of_any_library_is_a_list_of_ids(shop, column):
    for field in ("history", "exclude", "only", "rerank"):
        assert shop.recommend(**{field: column(["b", "c"])}).items == shop.recommend(**{field: ["b", "c"]}).items
    assert shop.recommend_all(users=column(["ann", "bob"]), k=1)["user"].to_list() == ["ann", "bob"]


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table])
def test_a_frame_is_not_taken_for_the_names_of_its_columns(shop, frame):
    for ask in (shop.recommend_all, lambda ids: shop.recommend(history=ids)):
        with pytest.raises(whyrec.QueryError, match="one of its columns"):
            ask(frame({"a": ["ann", "bob"]}))


def test_all_lists_are_those_of_single_requests(shop):
    with pytest.warns(UserWarning, match="1 of the 7 users have no rows.*The list has 0"):
        lists = shop.recommend_all(k=2, exclude="z")
    singles = [(user, shop.recommend(user=user, k=2, exclude="z")) for user in shop.users]
    assert lists.rows() == [
        (user, pick.item, pick.title, pick.rank, pick.score, pick.reason, " ".join(result.notes) or None)
        for user, result in singles
        for pick in result
    ]
    assert shop.recommend_all([]).schema == lists.schema


def test_pairs_get_the_scores_of_their_lists_in_the_order_given(shop, bestsellers):
    pairs = pd.DataFrame({"customer_id": ["bob", "ann", "bob", "ann", "bob"], "item": ["f", "a", "c", "b", "f"]})
    scored = shop.score(pairs)
    standings = [shop.why(item, user=user, explain="short") for user, item in pairs.to_numpy()]
    assert scored.select("user", "item").rows() == [tuple(pair) for pair in pairs.to_numpy()]
    assert scored.select("score", "reason").rows() == [(own.score, own.reason or None) for own in standings]
    assert scored["removed_by"].to_list() == [None, "seen", None, None, None]
    lenient = bestsellers.score([("ann", "z"), ("ann", "nope"), ("nobody", "a")], strict=False)
    assert lenient.select(pl.col("score").is_null(), "removed_by").rows() == [
        (True, None),
        (True, "unknown"),
        (False, None),
    ]
    with pytest.raises(whyrec.QueryError, match="no item 'nope'"):
        shop.score([("ann", "nope")])
    assert shop.score([]).is_empty()


def assert_tabular(result):
    frame, as_pandas, html = result.to_frame(), result.to_pandas(), result._repr_html_()
    assert len(frame) and frame.shape == as_pandas.shape and frame.columns == list(as_pandas), type(result)
    assert "<img" not in html and "mathjax_ignore" in html, type(result)
    return html


def test_every_result_is_a_frame_and_shows_users_text_as_text(marketplace):
    tables = {name: marketplace["wholesale"][name] for name in ("events", "users", "items")}
    tables |= {name: tables[name].with_columns(title=MARKUP + pl.col(name[:-1])) for name in ("users", "items")}
    model = whyrec.fit(**tables, sources=["popular", "bought_together", "reorder"], holdout="time")
    user = model.users[3]
    result = model.recommend(user=user, k=2)
    first, second = result.items
    calls = model.call_list(users=[user], k=2)
    naming = [
        *(result, result[0], result[0].why, model.why(first, user=user, evidence=True), model.audience(first, k=2)),
        *(model.why_not(second, user=user, k=1), model.compare(first, second, user=user), calls, model.briefs(calls)),
        *(model.what_if({"history": [first]}, user=user), model.counterfactual(first, user=user, k=1)),
        *(model.sequence(user=user, steps=2), model.for_group(members=model.users[:2]), model.accounts(top=2)),
        *(whyrec.Conversation(model).say(f"something like {first}"), whyrec.inspect(**tables)),
    ]
    for answer in naming:
        assert "lt;img" in assert_tabular(answer), type(answer)
    for ledger in (result[0], result[0].why):
        assert ledger.to_frame()["value"].sum() == pytest.approx(result[0].score, abs=1e-4)
    assert_tabular(whyrec.plan_effect(**tables))
    assert "bought_together" in model._repr_html_()


def test_the_answers_about_partners_and_ratings_are_frames_too(partners, apps):
    partner, needs = partners.items[0], {"country": "DE"}
    chance = partners.win_chance(partner, needs=needs)
    assert chance.to_frame().rows() == [(chance.chance, chance.baseline, chance.deals)]
    for answer in (chance, partners.profile(partner), apps.predict_rating(apps.items[0], user=apps.users[0])):
        assert_tabular(answer)
    assert partners.recommend(only=[]).to_frame().schema == partners.recommend(needs=needs).to_frame().schema
