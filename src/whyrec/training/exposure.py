"""The figures behind the dial and congestion, from what the model would offer a sample of users and requests."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np

from whyrec.corpus.corpus import Corpus
from whyrec.corpus.replay import affordable, replay
from whyrec.errors import QueryError
from whyrec.query import Query
from whyrec.ranking.congestion import demand
from whyrec.ranking.engine import Engine
from whyrec.ranking.exposure import Exposure, levelling
from whyrec.runtime.arrays import Floats, Ints, Mask
from whyrec.training.validation_sets import drawn

FEWEST_QUERIES, MOST_QUERIES = 100, 300
CELLS = 6_000_000  # a large catalogue is judged on fewer queries


def exposure_of(engine: Engine) -> Exposure:
    corpus = engine.corpus
    most = int(np.clip(CELLS // len(corpus.items), FEWEST_QUERIES, MOST_QUERIES))
    samples = [_some_users(corpus, np.diff(corpus.histories.starts) > 0, most), _recent_requests(engine, most)]
    moves = [levelling(_offers(engine, one), len(corpus.items)) for one in list(filter(None, samples)) or [[Query()]]]
    return Exposure(for_users=moves[0], for_needs=moves[-1])


def demand_for_partners(engine: Engine) -> Floats:
    """Empty unless the items are partners: products do not run out of time for their buyers."""
    corpus, queries = engine.corpus, _recent_requests(engine, MOST_QUERIES)
    if not queries and corpus.two_sided:
        queries = _some_users(corpus, corpus.on_record, MOST_QUERIES)
    scores = [scores for scores, _ in _offers(engine, queries)]
    return demand(np.array(scores)) if scores else np.zeros(0)


def _offers(engine: Engine, queries: Sequence[Query]) -> Iterator[tuple[Floats, Ints]]:
    # In a small catalogue, lists of ten would show everything to everyone.
    places = int(np.clip(len(engine.corpus.items) // 4, 1, Query().k))
    for query in queries:
        with suppress(QueryError):  # the sources that were asked for cannot answer this one
            ranking = engine.rank(query)
            yield ranking.scores, ranking.listed[:places]


def _recent_requests(engine: Engine, most: int) -> list[Query]:
    corpus = engine.corpus
    if not len(corpus.deals) or "request" not in engine.blend.weights:
        return []
    recent = replay(corpus, len(corpus.deals) * 4 // 5, affordable(corpus, most))
    return [Query(needs={name: tuple(own) for name, own in past.need.stated.items()}) for past in recent]


def _some_users(corpus: Corpus, among: Mask, most: int) -> list[Query]:
    return [Query(user=corpus.users.ids[user]) for user in drawn(np.flatnonzero(among & corpus.on_record), most)]
