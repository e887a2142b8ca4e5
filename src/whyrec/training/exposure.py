"""The dial's figures, from what the model would offer a sample of askers."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np

from whyrec.errors import QueryError
from whyrec.query import Query
from whyrec.ranking.engine import Engine
from whyrec.ranking.exposure import Exposure, levelling
from whyrec.runtime.arrays import Floats, Ints
from whyrec.training.market import ASKERS, recent_requests, some_users

CELLS = 6_000_000  # a large catalogue is judged on fewer askers
FEWEST_ASKERS = 100


def exposure_of(engine: Engine) -> Exposure:
    corpus = engine.corpus
    most = int(np.clip(CELLS // len(corpus.items), FEWEST_ASKERS, ASKERS))
    users = some_users(corpus, np.diff(corpus.histories.starts) > 0, most)
    requests = recent_requests(engine, most)
    moves = [levelling(_offers(engine, queries), len(corpus.items)) for queries in (users, requests) if queries]
    moves = moves or [levelling(_offers(engine, [Query()]), len(corpus.items))]
    return Exposure(for_users=moves[0], for_needs=moves[-1])


def _offers(engine: Engine, queries: Sequence[Query]) -> Iterator[tuple[Floats, Ints]]:
    # In a small catalogue, lists of ten would show everything to everyone.
    places = int(np.clip(len(engine.corpus.items) // 4, 1, Query().k))
    for query in queries:
        with suppress(QueryError):  # the sources that were asked for cannot answer this asker
            ranking = engine.rank(query)
            yield ranking.scores, ranking.listed[:places]
