"""Array types, and the few operations on them that every layer shares."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

# SciPy's compiled loops, without the matrix objects whose checks cost ten times a small request's arithmetic.
# Numba would do as well, but adds half a second to the start of every process. They check no bounds.
from scipy.sparse import _sparsetools as _loops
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


def _rows(matrix: Sparse, rows: Ints) -> tuple[Ints, Ints, Floats]:
    """The starts, columns and values of `matrix[rows]`."""
    index = matrix.indptr.dtype
    starts = np.zeros(len(rows) + 1, index)
    rows = np.asarray(rows, index)
    if len(rows) and rows.min() < 0:
        raise IndexError("A row's number cannot be negative.")
    np.add.accumulate(matrix.indptr[1:].take(rows) - matrix.indptr.take(rows), out=starts[1:])
    columns, values = np.empty(starts[-1], index), np.empty(starts[-1], matrix.data.dtype)
    _loops.csr_row_index(len(rows), rows, matrix.indptr, matrix.indices, matrix.data, columns, values)
    return starts, columns, values


def block(matrix: Sparse, rows: Ints, columns: Ints) -> Floats:
    """The dense rows × columns part of a matrix."""
    if len(rows) * len(columns) > 50_000:
        large: Floats = matrix[rows][:, columns].toarray()
        return large
    dense = np.zeros((len(rows), len(columns)), matrix.data.dtype)
    if len(rows) <= 16 and matrix.has_canonical_format:
        for at, row in enumerate(rows):
            held, values = row_of(matrix, row)
            if len(held):
                places = held.searchsorted(np.asarray(columns, held.dtype))
                dense[at] = values.take(places, mode="clip") * (held.take(places, mode="clip") == columns)
        return dense
    starts, held, values = _rows(matrix, rows)
    wanted, ordered = np.zeros(matrix.shape[1], bool), np.sort(columns)
    wanted[columns] = True
    (hits,) = wanted.take(held).nonzero()
    np.add.at(dense, (starts.searchsorted(hits, "right") - 1, ordered.searchsorted(held[hits])), values[hits])
    return dense.take(ordered.searchsorted(columns), axis=1)


def add_rows(matrix: Sparse, rows: Ints, weights: Floats) -> Floats:
    """`weights @ matrix[rows]`, added up in the order of `rows`."""
    starts, columns, values = _rows(matrix, rows)
    total = np.zeros(matrix.shape[1], np.result_type(values, weights))
    _loops.csc_matvec(len(total), len(rows), starts, columns, values, weights.reshape(len(rows)), total)
    return total


def mix_rows(weights: Sparse, matrix: Sparse) -> Floats:
    """`weights @ matrix` as a dense array. For long rows, adding them up beats SciPy's sparse product."""
    if weights.shape[0] > 1 and weights.nnz * matrix.nnz < 1000 * weights.shape[0] * matrix.shape[0]:
        product: Floats = (weights @ matrix).toarray()
        return product
    mixed = np.empty((weights.shape[0], matrix.shape[1]), np.float32)
    for row in range(len(mixed)):
        mixed[row] = add_rows(matrix, *row_of(weights, row))
    return mixed


def mix_dense_rows(starts: Ints, rows: Ints, weights: Floats, dense: Floats) -> Floats:
    """For each span of `starts`, `weights[span] @ dense[rows[span]]`, added up in order."""
    if len(rows) and not 0 <= rows.min() <= rows.max() < len(dense):
        raise IndexError("A row lies outside the matrix.")
    mixed = np.zeros((len(starts) - 1, dense.shape[1]), np.result_type(weights, dense))
    _loops.csr_matvecs(len(mixed), len(dense), dense.shape[1], starts, rows, weights, dense.ravel(), mixed.ravel())
    return mixed


def row_products(matrix: Sparse, rows: Ints, others: Ints) -> Floats:
    """`matrix[rows] @ matrix[others].T`, for a few `others`."""
    starts, columns, values = _rows(matrix, others)
    dense = np.zeros((matrix.shape[1], len(others)), values.dtype)
    dense[columns, row_numbers(starts)] = values
    return mix_dense_rows(*_rows(matrix, rows), dense)


def shared(first: Ints, second: Ints) -> Ints:
    """What two sorted arrays have in common."""
    few, many = (first, second) if len(first) <= len(second) else (second, first)
    if not len(few):
        return few
    common: Ints = few[many.take(many.searchsorted(few), mode="clip") == few]
    return common


def largest(values: Floats, count: int) -> Ints:
    """The places of the largest values, largest first; ties go to the earlier place."""
    if len(values) <= max(count, 64):
        return (-values).argsort(kind="stable")[:count]
    # Each column's best is a different place, so `count` of them bound the answer from below, in one quick pass.
    width = max(256, 8 * count)
    tops = values[: len(values) // width * width].reshape(-1, width).max(axis=0) if len(values) > 4 * width else values
    contenders: Ints = (values >= np.partition(tops, -count)[-count]).nonzero()[0]
    return contenders[np.argsort(-values[contenders], kind="stable")[:count]]


def arcsinh(values: Floats) -> Floats:
    """`np.arcsinh` to within rounding, but faster: without AVX-512, NumPy vectorises `log` and not `arcsinh`."""
    if values.size > 20_000 and np.count_nonzero(held := values != 0) < values.size // 3:
        mostly_zero, places = np.zeros(values.shape, values.dtype), np.flatnonzero(held)
        mostly_zero.reshape(-1)[places] = arcsinh(values.take(places))
        return mostly_zero
    signed = values.min(initial=0) < 0
    sizes = np.abs(values) if signed else values
    root = sizes * sizes
    root += 1
    np.sqrt(root, out=root)
    bent: Floats = sizes + root
    np.log(bent, out=bent)
    # The logarithm rounds the faintest evidence to 0, which would mean none. This lower bound is tight there.
    np.maximum(bent, np.divide(sizes, root, out=root), out=bent)
    if signed:
        np.copysign(bent, values, out=bent)
    return bent


def scramble(*keys: Ints | int) -> Floats:
    """Numbers in [0, 1) that look random, yet depend on the keys alone (the SplitMix64 mixer)."""
    state = np.zeros(1, np.uint64)
    for key in keys:
        state = state + np.atleast_1d(key).astype(np.uint64) + np.uint64(0x9E3779B97F4A7C15)
        state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
        state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
        state = state ^ (state >> np.uint64(31))
    return (state >> np.uint64(11)) / 2.0**53
