"""What large data changes: work is done in blocks, crowds are compared as bits, and the file is mapped, not read."""

import tracemalloc
import weakref
from dataclasses import fields, replace
from functools import partial

import numpy as np
import polars as pl
import pytest

import whyrec
from whyrec.corpus import user_blocks
from whyrec.data.config import TableConfig
from whyrec.data.formats import delimited
from whyrec.data.formats.limits import Budget
from whyrec.data.indexing import Indexed, index
from whyrec.model.fit import prepare
from whyrec.ranking.chance_inputs import sales
from whyrec.runtime.arrays import sparse
from whyrec.sources import context, gram, local_ridge
from whyrec.sources.registry import source_kinds

SMALL_SOURCES = {"bought_together": {"head": 100}, "taste": {"factors": 4, "sweeps": 1}}


def orders(count, users, items):
    random = np.random.default_rng(0)
    user, day = random.integers(users, size=count), random.integers(40, size=count)
    item = (user % 7 + (items * random.random(count) ** 4).astype(int)) % items
    return pl.DataFrame({"user": user, "item": item, "time": 1_700_000_000 + 9 * 86_400 * day})


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("growth") / "model.whyrec"
    whyrec.fit(events=orders(60_000, 150, 600), settings=SMALL_SOURCES, blend="equal", chance_days=60).save(path)
    return path


def traced_peak(work):
    tracemalloc.start()
    try:
        return work(), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def learned_arrays(events):
    dataset, config = prepare(None, None, {"events": events})
    data = index(dataset, config.signals, config.words).training()
    kinds = [source_kinds()[name] for name in ("context", "reorder", "comes_next", "similar_users")]
    records = [data.corpus.histories, data.occasions, *(kind.learn(data, kind.Settings()) for kind in kinds)]
    values = [getattr(record, field.name) for record in records for field in fields(record)]
    return [own.toarray() if hasattr(own, "toarray") else own for own in values if hasattr(own, "shape")]


def test_the_size_of_a_block_changes_nothing(monkeypatch):
    random, events = np.random.default_rng(1), orders(3000, 60, 25)
    choices = {"kind": ["buy", "buy", "view", "return", "dislike"], "basket": [None, "a", "b", "c"]}
    events = events.with_columns(
        pl.Series(name, own).gather(random.integers(len(own), size=len(events))) for name, own in choices.items()
    )
    whole = learned_arrays(events)
    monkeypatch.setattr(user_blocks, "BLOCK", 150)
    monkeypatch.setattr(context, "TAKINGS_AN_ITEM", 1)
    for own, expected in zip(learned_arrays(events), whole, strict=True):
        np.testing.assert_array_equal(own, expected)


@pytest.mark.parametrize("seed", range(12))
def test_a_text_file_reads_the_same_in_pieces(seed):
    random = np.random.default_rng(seed)
    rows = ["1,2,3", "a,é,", "4,5", "6", "", ",,", '"x\ny",7,8', '9,"say ""so""\n\n",0', "1,2,3,"][: 8 + seed % 2]
    text = "\n".join(["user,item,note", *random.choice(rows, 20), "1,2,3"]) + "\n" * (seed % 4)
    lines, step = text.splitlines(keepends=True), seed + 1
    whole, pieces = (
        delimited.read_delimited(iter(parts), "events.csv", TableConfig(separator=","), Budget(len(text)))
        for parts in (
            [text],
            ["".join(lines[:3]), *("".join(lines[at : at + step]) for at in range(3, len(lines), step))],
        )
    )
    assert pieces.frame.equals(whole.frame) and pieces.lines.equals(whole.lines) and pieces.left_out == whole.left_out


def test_a_longer_reach_takes_no_more_memory(monkeypatch):
    monkeypatch.setattr(local_ridge, "SAMPLE", 10_000)  # it is what bounds the memory, and few events never fill it
    events = orders(40_000, 200, 50).with_columns(pl.col("time") + pl.int_range(pl.len()))
    dataset, config = prepare(None, None, {"events": events})
    data, kind = index(dataset, config.signals, config.words).training(), source_kinds()["comes_next"]
    kind.learn(data, kind.Settings())  # so that compiling does not count
    short, long = (traced_peak(partial(kind.learn, data, kind.Settings(reach=reach)))[1] for reach in (1, 30))
    assert long < 1.5 * short


@pytest.mark.parametrize("chance_days", [None, 60])
def test_a_fit_holds_one_set_of_histories_at_a_time(monkeypatch, chance_days):
    made, training = [], Indexed.training

    def watched(indexed, events=None):
        assert not any(earlier() for earlier in made)
        data = training(indexed, events)
        made.append(weakref.ref(data.corpus.histories))
        return data

    monkeypatch.setattr(Indexed, "training", watched)
    model = whyrec.fit(events=orders(8000, 150, 200), settings=SMALL_SOURCES, chance_days=chance_days)
    assert len(made) > 2 and model.engine.chances.days


def test_the_gram_matrix_is_the_same_in_any_number_of_jobs(monkeypatch):
    random = np.random.default_rng(0)
    likes = sparse(random.integers(1, 5, 900), random.integers(80, size=900), random.integers(30, size=900), (80, 30))
    monkeypatch.setattr(gram, "BLOCK_ENTRIES", 100)
    np.testing.assert_array_equal(gram.upper_gram(likes), np.triu((likes.T @ likes).toarray()))


def test_pairs_are_found_within_their_rows(shop):
    past = shop.engine.corpus.histories
    entries = {pair: at for at, pair in enumerate(zip(past.row.tolist(), past.item.tolist(), strict=True))}
    pairs = [(row, item) for row in range(-1, len(past)) for item in range(len(shop.items))]
    for asked in (pairs, *([pair for pair in pairs if pair[0] == row] for row in (-1, 0, len(past) - 1))):
        assert past.find(*np.array(asked).T).tolist() == [entries.get(pair, -1) for pair in asked]


def test_crowds_count_what_sets_count(saved):
    corpus = whyrec.load(saved).engine.corpus
    past, counted = corpus.histories, 0
    for item, other in np.random.default_rng(0).choice(
        corpus.takers.indptr.searchsorted(range(1, corpus.takers.nnz)) - 1, (60, 2)
    ):
        both = np.intersect1d(corpus.takers_of(item), corpus.takers_of(other))
        before, after = (past.find(both, np.full(len(both), own)) for own in (item, other))
        assert corpus.crowds.both(item, other) == len(both)
        assert corpus.crowds.later(item, other) == np.count_nonzero(past.last[after] > past.first[before])
        counted += len(both)
    assert counted


def test_loading_copies_no_array(saved):
    whyrec.load(saved)  # so that imports do not count
    model, peak = traced_peak(lambda: whyrec.load(saved))
    assert peak < saved.stat().st_size / 10
    assert not model.engine.sources["similar_users"].profiles.data.flags.writeable


def test_a_request_finds_the_figures_of_all_histories_in_the_file(saved):
    model = whyrec.load(saved)
    stored = dict(model.engine.corpus.summaries)
    assert "chance" in model.recommend(user="1", offer="both")[0].why.facts
    assert stored and model.engine.corpus.summaries.keys() == stored.keys()
    assert "row" not in vars(model.engine.corpus.histories)


@pytest.mark.parametrize(
    "change",
    [
        lambda model: model.without_users(["1", "2"]),
        lambda model: model.with_feedback(
            [{"type": "event", "user": "new", "item": "3"}, {"type": "form", "item": "0a"}]
        ),
        lambda model: model.with_feedback([{"type": "profile", "user": "3", "private": True}]).without_users(["3"]),
    ],
)
def test_the_figures_of_all_histories_follow_every_change(saved, tmp_path, change):
    changed = change(whyrec.load(saved))
    changed.save(tmp_path / "changed.whyrec")
    for engine in (changed.engine, whyrec.load(tmp_path / "changed.whyrec").engine):
        corpus, afresh, days = engine.corpus, replace(engine.corpus), engine.chances.days
        assert not afresh.summaries and corpus.active_users == afresh.active_users
        np.testing.assert_array_equal(sales(corpus, days), sales(afresh, days))


@pytest.mark.parametrize(("name", "links"), [("similar_items", "links"), ("bought_together", "tail_links")])
def test_only_the_latest_items_of_a_very_long_history_make_pairs(name, links):
    rows = [("robot", item, item) for item in range(6)] + [(user, item, 5) for user in "abc" for item in (6, 7)]
    events = pl.DataFrame(rows, ["user", "item", "time"], orient="row")
    dataset, config = prepare(None, None, {"events": events.with_columns(1_700_000_000 + 86_400 * pl.col("time"))})
    data, kind = index(dataset, config.signals, config.words).training(), source_kinds()[name]
    settings = {"half_life_days": 10} | ({"head": 1} if name == "bought_together" else {})
    for most, linked in ((6, [0, 1, 2, 3, 4, 5, 6, 7]), (3, [3, 4, 5, 6, 7])):
        source = kind.learn(data, kind.Settings(**settings, most_items=most))
        assert np.union1d(*getattr(source, links).nonzero()).tolist() == linked
