"""The diversity dial: a method gives each item a mean shift and a spread, and the request's seed gives the draw."""

from dataclasses import dataclass
from functools import lru_cache
from hashlib import blake2b
from typing import Protocol

import numpy as np

from whyrec.corpus.corpus import Corpus
from whyrec.query import Query
from whyrec.ranking.policy import Adjustment
from whyrec.runtime.arrays import Floats, scramble
from whyrec.sources.block import RequestBlock

_OFFSETS = 2**12


@dataclass(frozen=True)
class Moves:
    """In the units of the score. Each is askers × items, or broadcasts to that."""

    mean: Floats
    spread: Floats


class DialMethod(Protocol):
    """A record that the model file holds, in `Blend.dials`. `Query.dial` chooses one by name."""

    def moves(self, corpus: Corpus, block: RequestBlock, scores: Floats, setting: float) -> Moves:
        """`scores` is askers × items: the sum of the sources' lines. `setting` is above 0 and at most 1."""

    def wording(self, corpus: Corpus) -> tuple[str, str]:
        """The ledger's line for a mean shift down, and for one up."""


def dial_lines(
    method: DialMethod, corpus: Corpus, query: Query, block: RequestBlock, scores: Floats
) -> list[Adjustment]:
    moves, evidence = method.moves(corpus, block, scores[None], query.diversity), scores[None] != 0  # none, no line
    (mean,), (drawn,) = moves.mean * evidence, moves.spread * draws(query.seed, block.user_id, len(scores)) * evidence
    down, up = method.wording(corpus)
    return [
        Adjustment("diversity", down, np.minimum(mean, 0)),
        Adjustment("diversity", up, np.maximum(mean, 0)),
        Adjustment("chance", f"Moved by chance, to explore (seed {query.seed})", drawn, topic=""),
    ]


def draws(seed: int, user: str | None, items: int) -> Floats:
    """By item, a standard normal number that depends on the seed, the user and the item alone.

    The seed and the user choose a window on each of two fixed tables. That costs far less than fresh draws.
    """
    key = int.from_bytes(blake2b(repr((seed, user)).encode(), digest_size=4).digest(), "big")
    first, second = key % _OFFSETS, key // _OFFSETS % _OFFSETS
    tables = _tables(items)
    drawn: Floats = tables[0, first : first + items] + tables[1, second : second + items]
    return drawn


@lru_cache(maxsize=4)
def _tables(items: int) -> Floats:
    from scipy.special import ndtri

    uniform = np.array([scramble(table, np.arange(items + _OFFSETS)) for table in range(2)])
    return np.asarray(ndtri(uniform.clip(1e-9)) / np.sqrt(2), np.float32)
