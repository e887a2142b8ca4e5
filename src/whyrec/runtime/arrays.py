"""Array types, and the few operations on them that every layer shares."""

from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

Floats: TypeAlias = NDArray[Any]
Ints: TypeAlias = NDArray[Any]
Mask: TypeAlias = NDArray[Any]
Sparse: TypeAlias = "csr_array[Any, tuple[int, int]]"


def sparse(values: Floats, rows: Ints, columns: Ints, shape: tuple[int, int]) -> Sparse:
    """A float32 matrix from its entries. Entries at one place add up."""
    index = np.int32 if len(values) < 2**31 else np.int64
    places = (np.asarray(rows, index), np.asarray(columns, index))
    return csr_array((np.asarray(values, np.float32), places), shape=shape)


def with_values(matrix: Sparse, values: Floats) -> Sparse:
    """The same places holding other values."""
    return csr_array((values.astype(np.float32), matrix.indices, matrix.indptr), shape=matrix.shape)


def only_entries(matrix: Sparse, kept: Mask) -> Sparse:
    starts = np.append(False, kept).cumsum(dtype=matrix.indptr.dtype)[matrix.indptr]
    return csr_array((matrix.data[kept], matrix.indices[kept], starts), shape=matrix.shape)


def row_of(matrix: Sparse, row: int) -> tuple[Ints, Floats]:
    """A row's columns and values, at a hundredth of the cost of SciPy's indexing."""
    span = slice(matrix.indptr[row], matrix.indptr[row + 1])
    return matrix.indices[span], matrix.data[span]


def row_numbers(starts: Ints) -> Ints:
    """For each entry of a ragged table, the row that it is in."""
    return np.repeat(np.arange(len(starts) - 1, dtype=np.int32), np.diff(starts))


def gather(starts: Ints, rows: Ints) -> tuple[Ints, Ints]:
    """The entries of some rows of a ragged table, and where each of those rows starts among them.

    Row -1 is empty.
    """
    lengths = (starts[rows + 1] - starts[rows]) * (rows >= 0)
    new_starts = np.concatenate(([0], np.cumsum(lengths)))
    return np.repeat(starts[rows] - new_starts[:-1], lengths) + np.arange(new_starts[-1]), new_starts


def stacked(rows: Sequence[Sparse]) -> Sparse:
    """Matrices of one row each, one under the other. SciPy's `vstack` takes ten times as long."""
    values, columns = np.concatenate([row.data for row in rows]), np.concatenate([row.indices for row in rows])
    starts = np.cumsum([0, *(len(row.data) for row in rows)], dtype=columns.dtype)
    return csr_array((values, columns, starts), shape=(len(rows), rows[0].shape[1]))


def shared(first: Ints, second: Ints) -> Ints:
    """What two sorted arrays have in common."""
    few, many = (first, second) if len(first) <= len(second) else (second, first)
    if not len(few):
        return few
    common: Ints = few[many.take(many.searchsorted(few), mode="clip") == few]
    return common


def largest(values: Floats, count: int) -> Ints:
    """The places of the largest values, largest first; ties go to the earlier place."""
    if len(values) <= max(count, 256):
        return (-values).argsort(kind="stable")[:count]
    # Each column's best is a different place, so `count` of them bound the answer from below, in one quick pass.
    width = max(256, 8 * count)
    tops = values[: len(values) // width * width].reshape(-1, width).max(axis=0) if len(values) > 4 * width else values
    contenders: Ints = (values >= np.partition(tops, -count)[-count]).nonzero()[0]
    return contenders[np.argsort(-values[contenders], kind="stable")[:count]]


def best_first(values: Floats, wanted: int) -> Iterator[int]:
    """Every place, in the order of `largest`. Little more than is read gets sorted."""
    done = 0
    while done < len(values):
        yield from largest(values, wanted)[done:].tolist()
        done, wanted = wanted, 16 * wanted


def scramble(*keys: Ints | int) -> Floats:
    """Numbers in [0, 1) that look random, yet depend on the keys alone (the SplitMix64 mixer)."""
    state = np.zeros(1, np.uint64)
    for key in keys:
        state = state + np.atleast_1d(key).astype(np.uint64) + np.uint64(0x9E3779B97F4A7C15)
        state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
        state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
        state = state ^ (state >> np.uint64(31))
    return (state >> np.uint64(11)) / 2.0**53
