"""What one source says about one block of requests, in numbers; and the forms that this takes."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple, Protocol

import numpy as np

from whyrec.runtime.arrays import Floats, Ints, Sparse, row_numbers
from whyrec.runtime.linear import dots, root_mean_squares, sparse_dots


class Pairs(NamedTuple):
    """Pairs of a request and an item: the items of the block's row r lie from `starts[r]` to `starts[r + 1]`."""

    starts: Ints
    items: Ints
    cells: Ints  # their places in a flat table of rows × the catalogue

    @staticmethod
    def of(by_row: Sequence[Ints], catalogue: int) -> "Pairs":
        lengths, items = [len(own) for own in by_row], np.concatenate(by_row, dtype=np.int64)
        firsts = np.arange(0, len(by_row) * catalogue, catalogue).repeat(lengths)
        return Pairs(np.array([0, *accumulate(lengths)]), items, items + firsts)


class Evidence(Protocol):
    """A score of exactly 0 is no evidence. Every array is float32."""

    def rms(self) -> Floats:
        """By row, over the whole catalogue, so that no filter can change it."""

    def upper(self) -> tuple[Floats | None, Floats]:
        """A table of rows × items that is never below the score, times a size by row if any. One row may serve all."""

    def scores(self, pairs: Pairs) -> Floats: ...


@dataclass(slots=True)
class Table:
    """Scores that are cheap to work out for every item, and so are their own bounds."""

    values: Floats  # rows × items; one row may serve all
    known_rms: Floats | None = None

    def rms(self) -> Floats:
        return root_mean_squares(self.values) if self.known_rms is None else self.known_rms.astype(np.float32)

    def upper(self) -> tuple[None, Floats]:
        return None, self.values

    def scores(self, pairs: Pairs) -> Floats:
        return self.values.take(pairs.items if len(self.values) == 1 else pairs.cells)


@dataclass(slots=True)
class Factors:
    """A score is the product of a request's profile and an item's vector. Most items never need theirs."""

    profiles: Floats  # rows × factors
    vectors: Floats  # items × factors
    lengths: Floats  # 1 × items, of the vectors
    gram: Floats  # vectorsᵀ · vectors

    def rms(self) -> Floats:
        wide = self.profiles.astype(np.float64)
        return _root_mean((np.einsum("rf,fg->rg", wide, self.gram) * wide).sum(axis=1), len(self.vectors))

    def upper(self) -> tuple[Floats, Floats]:
        return _over_length(self.profiles), self.lengths

    def scores(self, pairs: Pairs) -> Floats:
        return dots(self.profiles, self.vectors, pairs.starts, pairs.items)


@dataclass(slots=True)
class SparseFactors:
    """`Factors` of which an item has only a few, such as words."""

    profiles: Floats
    vectors: Sparse
    lengths: Floats
    gram: Sparse

    def rms(self) -> Floats:
        held = Pairs.of([(profile != 0).nonzero()[0] for profile in self.profiles], self.profiles.shape[1])
        products = sparse_dots(self.profiles, self.gram, held.starts, held.items) * self.profiles.take(held.cells)
        return _root_mean(np.bincount(row_numbers(held.starts), products, len(self.profiles)), self.vectors.shape[0])

    def upper(self) -> tuple[Floats, Floats]:
        return _over_length(self.profiles), self.lengths

    def scores(self, pairs: Pairs) -> Floats:
        return sparse_dots(self.profiles, self.vectors, pairs.starts, pairs.items)


def _root_mean(squares: Floats, count: int) -> Floats:
    sizes: Floats = np.sqrt(np.maximum(squares, 0) / count).astype(np.float32)
    return sizes


def _over_length(profiles: Floats) -> Floats:
    """A product is at most |p|·|y|; and a little more, since it rounds."""
    return root_mean_squares(profiles) * np.float32(1.0001 * profiles.shape[1] ** 0.5)
