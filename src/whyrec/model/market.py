"""How much each partner is in demand, judged by what the model would offer recent askers."""

import numpy as np

from whyrec.arrays import Floats, scramble
from whyrec.data.replay import affordable, replay
from whyrec.errors import QueryError
from whyrec.query import Query
from whyrec.ranking.congestion import demand
from whyrec.ranking.engine import Engine

ASKERS = 300


def demand_for_partners(engine: Engine) -> Floats:
    """Empty unless the items are partners: products do not run out of time for their buyers."""
    corpus = engine.corpus
    if len(corpus.deals) and "request" in engine.blend.weights:
        recent = replay(corpus, len(corpus.deals) * 4 // 5, min(ASKERS, affordable(corpus, ASKERS)))
        queries = [Query(needs={name: tuple(own) for name, own in past.need.stated.items()}) for past in recent]
    elif corpus.two_sided:
        users = np.flatnonzero(corpus.on_record)
        users = users[np.argsort(scramble(users))[:ASKERS]]
        queries = [Query(user=corpus.users.ids[user]) for user in users]
    else:
        queries = []
    try:
        return demand(np.array([engine.rank(query).scores for query in queries])) if queries else np.zeros(0)
    except QueryError:  # the sources that were asked for cannot answer these askers
        return np.zeros(0)
