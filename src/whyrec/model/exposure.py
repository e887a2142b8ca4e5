"""The dial's prices, from what the model would offer a sample of askers."""

import numpy as np

from whyrec.arrays import scramble
from whyrec.errors import QueryError
from whyrec.query import Query
from whyrec.ranking.engine import Engine
from whyrec.ranking.exposure import Exposure


def exposure_of(engine: Engine) -> Exposure:
    corpus = engine.corpus
    users = np.flatnonzero(corpus.on_record)
    queries = [Query(user=corpus.users.ids[user]) for user in users[np.argsort(scramble(users)[: len(users)])[:100]]]
    try:
        scores = np.array([engine.rank(query).scores for query in queries or [Query()]])
    except QueryError:
        scores = np.zeros((1, len(corpus.items)))
    return Exposure(scores.mean(axis=0).clip(0).astype(np.float32))
