"""How much each partner is in demand, judged by what the model would offer recent askers."""

import numpy as np

from whyrec.corpus.corpus import Corpus
from whyrec.corpus.replay import affordable, replay
from whyrec.errors import QueryError
from whyrec.query import Query
from whyrec.ranking.congestion import demand
from whyrec.ranking.engine import Engine
from whyrec.runtime.arrays import Floats, Mask, scramble

ASKERS = 300


def demand_for_partners(engine: Engine) -> Floats:
    """Empty unless the items are partners: products do not run out of time for their buyers."""
    corpus = engine.corpus
    if len(corpus.deals) and "request" in engine.blend.weights:
        queries = recent_requests(engine, ASKERS)
    else:
        queries = some_users(corpus, corpus.on_record, ASKERS) if corpus.two_sided else []
    try:
        return demand(np.array([engine.rank(query).scores for query in queries])) if queries else np.zeros(0)
    except QueryError:  # the sources that were asked for cannot answer these askers
        return np.zeros(0)


def recent_requests(engine: Engine, most: int) -> list[Query]:
    corpus = engine.corpus
    if not len(corpus.deals) or "request" not in engine.blend.weights:
        return []
    recent = replay(corpus, len(corpus.deals) * 4 // 5, affordable(corpus, most))
    return [Query(needs={name: tuple(own) for name, own in past.need.stated.items()}) for past in recent]


def some_users(corpus: Corpus, among: Mask, most: int) -> list[Query]:
    users = np.flatnonzero(among & corpus.on_record)
    return [Query(user=corpus.users.ids[user]) for user in users[np.argsort(scramble(users))[:most]]]
