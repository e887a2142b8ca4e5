"""The established partners whose forms are most like a partner's."""

import numpy as np

from whyrec.corpus.corpus import Corpus
from whyrec.runtime.arrays import Ints, largest

PEERS = 10
_AT_ONCE = 256
_UNKNOWN = -2


def peers_of(corpus: Corpus, partners: Ints) -> Ints:
    """Partners × peers, the nearest first; -1 where too few share anything. Each is worked out when first asked for."""
    if "peers" not in corpus.memo:
        corpus.memo["peers"] = np.full((len(corpus.items), PEERS), _UNKNOWN, np.int32)
    known: Ints = corpus.memo["peers"]
    lacking = partners[known[partners, 0] == _UNKNOWN]
    for start in range(0, len(lacking), _AT_ONCE):
        some, vectors = lacking[start : start + _AT_ONCE], corpus.items.attributes.unit_rows
        cosines = (vectors[some] @ vectors.T).toarray().round(5) * np.isfinite(corpus.deals.debuts)
        for partner, own in zip(some.tolist(), cosines, strict=True):
            own[partner] = 0
            nearest = largest(own, PEERS)
            nearest = nearest[own[nearest] > 0]
            known[partner] = np.pad(nearest, (0, PEERS - len(nearest)), constant_values=-1)
    peers: Ints = known[partners]
    return peers
