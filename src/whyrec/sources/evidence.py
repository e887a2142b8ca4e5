"""What one source says about one block of requests, in numbers; and the forms that this takes."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple, Protocol

import numpy as np

from whyrec.runtime.arrays import Floats, Ints, Sparse
from whyrec.runtime.kernels import kernel
from whyrec.runtime.linear import dots, parts_of, root_mean_squares, sparse_dots


class Pairs(NamedTuple):
    """Pairs of a request and an item: the items of the block's row r lie from `starts[r]` to `starts[r + 1]`."""

    starts: Ints
    items: Ints
    cells: Ints  # their places in a flat table of rows × the catalogue

    @staticmethod
    def of(by_row: Sequence[Ints], catalogue: int) -> "Pairs":
        starts, items = np.array([0, *accumulate(map(len, by_row))]), np.concatenate(by_row, dtype=np.int64)
        return Pairs(starts, items, _cells(starts, items, catalogue))


@kernel()
def _cells(starts: Ints, items: Ints, catalogue: int) -> Ints:
    cells = items.copy()
    for row in range(1, len(starts) - 1):
        for at in range(starts[row], starts[row + 1]):
            cells[at] += row * catalogue
    return cells


class Evidence(Protocol):
    """A score of exactly 0 is no evidence. Scores and bounds are float32."""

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
        return root_mean_squares(self.values) if self.known_rms is None else self.known_rms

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
        return _rms(self.profiles, self.gram, len(self.vectors))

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
        return _sparse_rms(self.profiles, *parts_of(self.gram), self.vectors.shape[0])

    def upper(self) -> tuple[Floats, Floats]:
        return _over_length(self.profiles), self.lengths

    def scores(self, pairs: Pairs) -> Floats:
        return sparse_dots(self.profiles, self.vectors, pairs.starts, pairs.items)


@kernel(fastmath=True)
def _rms(profiles: Floats, gram: Floats, items: int) -> Floats:
    """The squares of a profile's scores add up to pᵀ · gram · p."""
    squares = np.zeros(len(profiles))
    for row, profile in enumerate(profiles):
        for one in range(len(gram)):
            total = 0.0
            for other in range(len(gram)):
                total += gram[one, other] * profile[other]
            squares[row] += total * profile[one]
        squares[row] = np.sqrt(max(squares[row], 0) / items)
    return squares


@kernel()
def _sparse_rms(profiles: Floats, starts: Ints, columns: Ints, values: Floats, items: int) -> Floats:
    squares = np.zeros(len(profiles))
    for row, profile in enumerate(profiles):
        for one in range(len(profile)):
            if profile[one]:
                total = np.float32(0)
                for entry in range(np.uint64(starts[one]), np.uint64(starts[one + 1])):
                    total += values[entry] * profile[np.uint32(columns[entry])]
                squares[row] += total * profile[one]
        squares[row] = np.sqrt(max(squares[row], 0) / items)
    return squares


def _over_length(profiles: Floats) -> Floats:
    """A product is at most |p|·|y|; and a little more, since it rounds."""
    return root_mean_squares(profiles) * np.float32(1.0001 * profiles.shape[1] ** 0.5)
