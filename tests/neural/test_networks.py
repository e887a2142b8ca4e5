"""Worked numbers for the networks' parts, and agreement between JAX and NumPy."""

import jax
import jax.numpy as jnp
import numpy as np
import polars as pl
import pytest

from tests.helpers import baskets, random_tables, table
from whyrec.data.indexing import index
from whyrec.model.fit import prepare
from whyrec.neural.examples import examples_of
from whyrec.neural.inputs import Encoder, recent
from whyrec.neural.relevance import RelevanceNetwork, name_vectors, name_words
from whyrec.neural.settings import RelevanceSettings
from whyrec.ranking.resolve import known_users
from whyrec.sources.registry import source_kinds


def corpus_of(**tables):
    dataset, config = prepare(None, None, tables)
    return index(dataset, config.signals, config.words).training().corpus


def one_batch(examples):
    return next(examples.batches(len(examples), np.random.default_rng(0)))


@pytest.mark.parametrize("name", ["relevance", "logistic", "wide_and_deep", "din"])
def test_jax_and_numpy_agree(name):
    tables, kind, dice = random_tables(9), source_kinds()[name], np.random.default_rng(0)
    items = tables["items"].with_columns(title=pl.col("colour") + " " + pl.col("region"))
    users = tables["users"].with_columns(size=pl.int_range(pl.len()) * 1.5)
    corpus = corpus_of(**tables | {"items": items, "users": users})
    network = kind.Architecture(kind.Settings(), Encoder(corpus.users.attributes), corpus.items.titles)
    params = {key: dice.normal(0, 0.3, own.shape).astype(np.float32) for key, own in network.start(dice).items()}
    askers = known_users(corpus, np.arange(-1, len(corpus.users)))
    inputs = network.encoder.profiles(askers.features, askers.users), recent(askers.histories, 50)
    items = np.tile(np.arange(len(corpus.items)), (len(askers), 1))
    with jax.default_matmul_precision("highest"):
        theirs = jax.jit(lambda own: network.logits(jnp, network.prepare(jnp, own), *inputs, items))(params)
    np.testing.assert_allclose(kind(corpus, kind.Settings(), params, []).logits(askers), theirs, atol=1e-4)


def test_a_name_is_a_softmax_over_its_shared_words():
    words = name_words(["Red pen", "red PEN deluxe", "Red", "Anvil"])
    assert words.tolist() == [[1, 2], [1, 2], [2, 0], [0, 0]]
    embeddings = np.array([[9, 9], [np.log(3), 0], [0, 4]])
    vectors = name_vectors(np, embeddings, np.array([1.0, 0]), words)
    np.testing.assert_allclose(vectors[1:], [[0.75 * np.log(3), 1], [0, 4], [0, 0]])


def test_a_history_is_averaged_by_attention():
    network = RelevanceNetwork(RelevanceSettings(), None, [])
    params = {"attention": np.array([[0.0, 0], [0, 0], [np.log(3), 0]]), "attention.bias": 0}
    own, past = np.array([[[1.0, 0]]] * 3), np.array([[[1.0, 0], [0, 1], [7, 7]]] * 3)
    strengths = np.array([[1.0, 1, 0], [1, -1, 0], [0, 0, 0]])
    # The attention is 0.75 and 0.5.
    summary = network.summary(np, params, own, past, strengths)[:, 0]
    np.testing.assert_allclose(summary, [[0.6, 0.4], [0.6, -0.4], [0, 0]], atol=1e-5)


def test_profiles_hold_lists_ranks_and_gaps():
    rows = [(f"u{n}", 10**n, "a|b" if n else None) for n in range(9)] + [("u9", None, "b")]
    corpus = corpus_of(events=baskets("u0:x u1:y"), users=table("user size tags", *rows))
    profiles = Encoder(corpus.users.attributes).everyone()
    assert profiles.shares[[0, 1, 9], 0].tolist() == [[0, 0], [0.5, 0.5], [1, 0]]
    assert profiles.known[:, 0].tolist() == [1] * 9 + [0]
    np.testing.assert_allclose(profiles.numbers[:, 0], [*np.linspace(-1, 1, 9), 0], atol=1e-6)


def test_a_long_history_is_cut_to_its_latest():
    corpus = corpus_of(events=table("user item day", *(("u", item, -day) for day, item in enumerate("abcde"))))
    assert recent(corpus.histories, 3).items.tolist() == [[0, 1, 2]]


def test_an_example_sees_only_earlier_baskets_and_no_taken_item_is_a_negative():
    days = {"a": 0, "b": 1, "c": 1, "d": 2}
    events = table("user item day", *(("u", *pair) for pair in days.items()), ("v", "e", 0))
    batch = one_batch(examples_of(corpus_of(events=events), history=10, negatives=20))
    pairs = zip(batch.items[:, 0], *batch.recent, strict=True)
    seen = {"abcde"[target]: {"abcde"[item] for item in items[real > 0]} for target, items, real in pairs}
    assert seen == {"a": set(), "b": {"a"}, "c": {"a"}, "d": {"a", "b", "c"}, "e": set()}
    for items, weights in zip(batch.items, batch.weights, strict=True):
        assert set(items[1:][weights[1:] > 0]) == ({0, 1, 2, 3} if items[0] == 4 else {4})


def test_without_times_a_history_is_still_learned_from():
    batch = one_batch(examples_of(corpus_of(events=baskets("u:a,b,c")), history=10, negatives=1))
    assert sorted(batch.recent.strengths.sum(axis=1)) == [0, 1, 2]
