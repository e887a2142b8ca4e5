"""Faults that users of other recommenders have reported."""

import tracemalloc

import numpy as np
import polars as pl
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import whyrec
from tests.helpers import assert_sound, baskets, random_tables, table
from whyrec.data.indexing import index
from whyrec.model.fit import prepare
from whyrec.runtime.parallel import single_threaded_blas
from whyrec.sources.registry import source_kinds
from whyrec.training.validation_sets import held_out_events
from whyrec.validation.splits import after_cutoff, each_tail


@pytest.mark.parametrize("k", [4, 6])
def test_a_list_ends_when_the_candidates_run_out(k):
    result = whyrec.fit(events=baskets("u1:a,b u2:b,c u3:a,c,d")).recommend(user="u1", k=k)
    assert result.items == ["c", "d"]
    assert f"2 of the {k} asked for" in result.notes[-1] and "already has (2)" in result.notes[-1]


def test_a_filter_does_not_change_the_length():
    model = whyrec.fit(events=baskets("u1:" + ",".join(f"i{n:02}" for n in range(20))))
    assert model.recommend(k=3, exclude=["i00", "i02"]).items == ["i01", "i03", "i04"]


def test_a_user_with_no_history_gets_a_fallback_that_says_so(shop):
    result = shop.recommend(user="new", k=3)
    assert result.items == ["a", "b", "c"]
    assert "no history" in result.notes[0] and "falls back" in result.notes[0]


def test_an_item_with_no_events_is_scored_by_its_attributes(shop):
    standing = shop.why("z", history="d")
    assert standing.rank and standing.score > 0
    assert [line.ref for line in standing.why.parts] == ["content"]


@pytest.mark.parametrize(
    "events",
    [
        baskets("u1:a u2:b u3:c"),
        baskets("u1:a,b,c"),
        baskets("u1:a u2:a u3:a"),
        baskets("u1:a"),
        baskets("u1:a,b u2:a,b"),
        table("user item rating", ("u1", "a", 0), ("u1", "b", 5), ("u2", "b", 0)),
        table("user item rating", ("u1", "a", 0)),
        table("user item rating", ("u1", "a", 3), ("u2", "b", 3)),
        table("user item quantity", ("u1", "a", -1)),
        table("user item quantity", ("u1", "a", 0), ("u1", "b", 1e30), ("u2", "a", 1)),
        table("user item kind", ("u1", "a", "view"), ("u1", "b", "view"), ("u2", "a", "view")),
        table("user item day", ("u1", "a", 0), ("u1", "b", 0.0001), ("u2", "a", 20_000)),
    ],
)
def test_a_degenerate_fit_gives_finite_scores_or_a_clear_error(events, tmp_path):
    try:
        model = whyrec.fit(events=events)
    except whyrec.DataError as error:
        assert "nothing to learn" in str(error)
        return
    model.save(tmp_path / "model.whyrec")
    weights = dict.fromkeys(model.engine.sources, 1)
    for query in ({}, {"user": "u1", "offer": "both"}, {"history": "a"}, {"similar_to": "a"}):
        assert_sound(model.recommend(**query, weights=weights))


@pytest.mark.parametrize("ratings", [(1, 5), (5, 1)])
def test_of_two_ratings_at_one_time_the_higher_stands(ratings):
    model = whyrec.fit(events=table("user item rating", *(("u1", "a", stars) for stars in ratings)))
    assert model.engine.corpus.histories.rating.tolist() == [5]


def test_ids_and_categories_are_text(tmp_path):
    (tmp_path / "events.csv").write_text("user,item\nu1,007\nu2,7\nu3,7\n")
    (tmp_path / "items.csv").write_text("item,region\n007,NA\n7,EU\n")
    model = whyrec.fit(tmp_path)
    assert model.recommend().items == ["7", "007"]
    assert model.recommend(where={"region": "NA"}).items == ["007"]


@pytest.mark.parametrize("user", [42, 42.0, np.int64(42), "42"])
def test_the_type_of_an_id_does_not_hide_a_user(user):
    model = whyrec.fit(events=baskets("42:a 43:a,b"))
    assert model.recommend(user=user).items == ["b"]
    assert dict(model.batch([user]))["42"].items == ["b"]


def test_an_unknown_id_gets_a_suggestion(apps):
    with pytest.raises(whyrec.QueryError, match="Did you mean 'acme'"):
        apps.recommend(user="acmee")


def test_times_keep_their_seconds():
    rows = [("u1", "a", 1, 1700000050), ("u1", "a", 5, 1700000001), ("u2", "a", 5, 1700000001)]
    past = whyrec.fit(events=table("user item rating time", *rows)).engine.corpus.histories
    assert (past.rating[0], past.first[0], past.last[0]) == (1, 1700000001, 1700000050)


@pytest.mark.slow
def test_a_vast_sparse_catalogue_neither_overflows_nor_fills_memory():
    size = 100_000
    user = np.repeat(np.arange(size), 2)
    item = (user + np.tile([0, 1], size)) % size
    events = pl.DataFrame({"user": user, "item": item, "time": 1_700_000_000 + 86_400 * np.tile([0, 9], size)})
    settings = {"bought_together": {"head": 200}, "taste": {"factors": 4, "sweeps": 1}}
    tracemalloc.start()
    try:
        # Nothing comes after the cutoff, so no time goes on tuning.
        model = whyrec.fit(events=events, sources=["default", "similar_items"], settings=settings, holdout="time")
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 400e6  # one byte for each user and item would be 10 GB
    for name, expected in [
        ("similar_items", {"99989", "99992"}),
        ("similar_users", {"99989", "99992"}),
        ("bought_together", {"99989", "99992"}),
        ("comes_next", {"99992"}),
    ]:
        weights = {other: float(other == name) for other in model.engine.sources}
        assert set(model.recommend(user=99_990, weights=weights).items) == expected


def test_blas_is_limited_during_a_fit_and_restored_after(shop_tables):
    def threads():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    with single_threaded_blas():
        pass  # loads every library that a fit uses
    during = {}
    with threadpool_limits(2, user_api="blas"):
        before = threads()
        whyrec.fit(**shop_tables, progress=lambda task, *_: during.update({task: threads()}))
        assert threads() == before
    assert during["Learning from all the data: taste"] <= {1}


def test_a_pair_falls_on_one_side_of_a_split():
    rows = [("u1", "a", day) for day in range(10)] + [("u1", item, 3) for item in "bcde"]
    events = table("user item day", *rows)
    sides = events.with_columns(held=each_tail(events, 0.4)).group_by("item").agg(pl.col("held").unique())
    assert sorted(sides["held"].to_list()) == [[False]] * 3 + [[True]] * 2


def indexed(tables):
    dataset, config = prepare(None, None, tables)
    return index(dataset, config.signals, config.words)


@pytest.mark.parametrize("holdout", ["time", "tail"])
def test_no_right_answer_is_already_held(holdout):
    held_out = held_out_events(indexed(random_tables(11)), holdout)
    past = held_out.block.histories
    assert held_out.answers.nnz and not held_out.answers[past.row[past.held], past.item[past.held]].any()


def test_held_out_rows_change_nothing_that_is_learned_from_the_rest():
    tables = random_tables(11)
    events = tables["events"]
    late = after_cutoff(events, 0.12)
    changed = pl.concat([events.filter(~late), events.filter(late).with_columns(pl.col("item").reverse())])
    first, second = (held_out_events(indexed(tables | {"events": rows}), "time") for rows in (events, changed))
    assert first.answers.toarray().tolist() != second.answers.toarray().tolist()
    for kind in source_kinds().values():
        if not kind.missing(first.training) and not kind.opt_in:
            one, other = (kind.learn(held_out.training, kind.Settings()) for held_out in (first, second))
            np.testing.assert_array_equal(one.score(first.block), other.score(first.block))
