"""What one source says about one block of requests, in numbers; and the two forms that this takes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from whyrec.runtime.arrays import Floats, Ints
from whyrec.runtime.linear import dots, root_mean_squares


class Pairs(NamedTuple):
    """Pairs of a request and an item: the items of the block's row r lie from `starts[r]` to `starts[r + 1]`."""

    starts: Ints
    items: Ints
    cells: Ints  # their places in a flat table of rows × the catalogue

    @staticmethod
    def of(by_row: Sequence[Ints], catalogue: int) -> "Pairs":
        starts = np.zeros(len(by_row) + 1, np.int64)
        np.add.accumulate([len(items) for items in by_row], out=starts[1:])
        cells = np.concatenate([items + row * catalogue for row, items in enumerate(by_row)], dtype=np.int64)
        return Pairs(starts, np.concatenate(by_row, dtype=np.int64), cells)


class Evidence(Protocol):
    """A score of exactly 0 is no evidence. Every array is float32."""

    def rms(self) -> Floats:
        """By row, over the whole catalogue, so that no filter can change it."""

    def upper(self) -> tuple[Floats | None, Floats]:
        """A table of rows × items that is never below the score, times a size by row if any. One row may serve all."""

    def scores(self, pairs: Pairs) -> Floats: ...

    def table(self) -> Floats:
        """Every score, for learning: its last digits may vary with the block. One row may serve all."""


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

    def table(self) -> Floats:
        return self.values


@dataclass(slots=True)
class Factors:
    """A score is the product of a request's profile and an item's vector. Most items never need theirs."""

    profiles: Floats  # rows × factors
    vectors: Floats  # items × factors
    lengths: Floats  # 1 × items, of the vectors
    gram: Floats  # vectorsᵀ · vectors

    def rms(self) -> Floats:
        wide = self.profiles.astype(np.float64)
        squares = (np.einsum("rf,fg->rg", wide, self.gram) * wide).sum(axis=1)
        sizes: Floats = np.sqrt(np.maximum(squares, 0) / len(self.vectors)).astype(np.float32)
        return sizes

    def upper(self) -> tuple[Floats, Floats]:
        # A little over |p|·|y|, since the products round.
        return root_mean_squares(self.profiles) * np.float32(1.0001 * len(self.gram) ** 0.5), self.lengths

    def scores(self, pairs: Pairs) -> Floats:
        return dots(self.profiles, self.vectors, pairs.starts, pairs.items)

    def table(self) -> Floats:
        return self.profiles @ self.vectors.T
