"""How much each input of a request matters to an item, by the DAE models: in log-odds, over what is usual."""

import math

import numpy as np

from whyrec.corpus.corpus import Corpus
from whyrec.neural import dae
from whyrec.ranking.dae import Dae
from whyrec.runtime.arrays import Floats, Ints, largest, row_of
from whyrec.sources.block import RequestBlock

HOT_SHARE = 0.05


def of_features(models: Dae, corpus: Corpus, asker: RequestBlock, items: Ints) -> tuple[Ints, Floats]:
    """The asker's features, and features × items: how far each lifts an item above its field's other values."""
    known, features = corpus.users.attributes, row_of(asker.features, 0)[0]
    lifts = np.zeros((len(features), len(items)))
    seen, columns = models.seen(corpus, asker), models.reading(corpus)[1]
    holders = np.diff(known.holders.indptr)
    for part in models.models.keys() & {"features", "continuous"}:
        own = models.models[part]
        (held,), (shares,) = dae.inputs(np, part, own, seen)
        for feature, share in zip(held[shares > 0], shares[shares > 0], strict=True):
            span = known.span(known.field_of(feature))
            choices = dae.vectors(np, own, np.array(span), columns)
            unusual = choices[feature - span.start] - np.average(choices, 0, holders[span] + 1e-9)
            lifts[features == feature] = share * (dae.keys(own)[items] @ unusual)
    return features, lifts


def of_history(models: Dae, corpus: Corpus, asker: RequestBlock, items: Ints) -> Floats:
    """Entries of the history × items: how far each lifts an item above what a usual entry would."""
    lifts = np.zeros((len(asker.histories.item), len(items)))
    if "history" not in models.models or not len(lifts):
        return lifts
    own = models.models["history"]
    (held,), (shares,) = dae.inputs(np, "history", own, models.seen(corpus, asker))
    (entries,), _ = dae.latest_entries(asker.histories, len(held))
    usual = (corpus.taker_counts / max(corpus.takers.nnz, 1)).astype(np.float32) @ own["input"]
    unusual = (own["input"][held] - usual) * own["dense"] * own["input"][held].any(axis=1, keepdims=True)
    lifts[entries] = shares[:, None] * (unusual @ own["item"][items].T)
    return lifts


def hot_list(models: Dae, corpus: Corpus) -> dict[int, int]:
    """The items that the hot model puts highest, each with its rank."""
    if "hot" not in models.models:
        return {}
    taken = np.flatnonzero(corpus.taker_counts)
    best = taken[largest(models.levels["hot"][taken], math.ceil(HOT_SHARE * len(taken)))]
    return {item: rank for rank, item in enumerate(best.tolist(), 1)}
