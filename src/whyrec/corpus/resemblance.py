"""How alike items are described. It needs no sales, so it serves new products and substitutes."""

from functools import cached_property

import numpy as np

from whyrec.corpus.attributes import Attributes
from whyrec.corpus.trade_fields import trade_role
from whyrec.runtime.arrays import Floats, Ints, Mask, Sparse, row_numbers, with_values


def described(known: Attributes, rarity: float, fields: Mask | None = None, shrink: float = 0) -> Sparse:
    """Items × features as TF-IDF, each row of length 1. `fields` marks those that count; by default all.

    `shrink` adds that share of a typical squared length to each, which leaves a row with few features shorter.
    """
    counts = known.matrix
    holders = np.bincount(counts.indices)[counts.indices]
    counted = np.array([not trade_role(name) for name in known.fields], bool) & (True if fields is None else fields)
    # A feature of one item links nothing, and a feature of all items tells nothing.
    telling = (holders > 1) & (holders < counts.shape[0]) & counted[known.field_numbers][counts.indices]
    values = (1 + np.log(counts.data)) * np.log(counts.shape[0] / holders) ** rarity * telling
    rows = row_numbers(counts.indptr)
    squares = np.bincount(rows, values**2)
    typical = np.median(squares[squares > 0]) if squares.any() else 0
    vectors = with_values(counts, values / np.sqrt(squares + shrink * typical).clip(1e-12)[rows]).copy()
    vectors.eliminate_zeros()
    return vectors


class Resemblance:
    """By words and categories. Two things that share only a price or a weight are not alike."""

    def __init__(self, known: Attributes) -> None:
        self._vectors = described(known, 1, np.array([kind != "number" for kind in known.kinds.values()], bool))
        self.memo: dict[object, Floats] = {}  # for what its users work out from it

    @cached_property
    def _by_feature(self) -> Sparse:
        return self._vectors.T.tocsr()

    def to(self, items: Ints) -> Sparse:
        """These items × all items: cosines."""
        return self._vectors[items] @ self._by_feature

    def to_one(self, item: int) -> Floats:
        """By item; 0 for itself."""
        cosines: Floats = self.to(np.array([item])).toarray()[0].round(5)
        cosines[item] = 0
        return cosines
