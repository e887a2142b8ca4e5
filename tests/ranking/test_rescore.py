"""Scoring variants of an asker together gives what ranking each of them gives."""

import numpy as np
import pytest

import whyrec
from tests.helpers import random_tables, scores_of_parts


@pytest.mark.parametrize("seed", range(4))
def test_parts_of_a_history_score_as_requests_without_the_rest(seed):
    engine = whyrec.fit(**random_tables(seed)).engine
    query = whyrec.Query(user="u1", rules=[{"rule": "boost", "items": "i2", "by": 0.5}])
    ranking = engine.rank(query)
    asker = ranking.request.block
    kept = np.random.default_rng(seed).random((6, len(asker.histories.item))) < 0.6
    kept[0], kept[1] = False, True
    for row, scores in zip(kept, scores_of_parts(engine, ranking, kept), strict=True):
        without = tuple(engine.corpus.items.ids[item] for item in asker.histories.item[~row])
        assert scores == pytest.approx(engine.rank(query.model_copy(update={"without": without})).scores, abs=1e-3)
