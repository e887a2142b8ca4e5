"""Sums of a matrix's rows, and parts of it, at a request's scale: SciPy's checks would cost more than the arithmetic.

Every loop adds in a fixed order, so a row's result does not depend on the rows that come with it. None checks bounds,
and unsigned indices spare the check for negative ones.
"""

from typing import NamedTuple

import numpy as np

from whyrec.runtime.arrays import Floats, Ints, Sparse
from whyrec.runtime.kernels import kernel


class Mix(NamedTuple):
    """A ragged table of weights: for each result, the rows of a matrix to add up and how much of each."""

    starts: Ints
    rows: Ints
    weights: Floats

    @staticmethod
    def of(starts: Ints, rows: Ints, weights: Floats) -> "Mix":
        return Mix(np.array(starts, np.int64), np.array(rows, np.uint32), np.array(weights, np.float32))


def read_only(array: Floats) -> Floats:
    """Numba compiles anew for arrays that are mapped from a file, unless the others look alike."""
    if array.flags.writeable:
        array = array.view()
        array.setflags(write=False)
    return array


def parts_of(matrix: Sparse) -> tuple[Ints, Ints, Floats]:
    return read_only(matrix.indptr), read_only(matrix.indices), read_only(matrix.data)


def mixed(mix: Mix, matrix: Sparse) -> Floats:
    """`mix @ matrix`, dense."""
    sums = np.zeros((len(mix.starts) - 1, matrix.shape[1]), np.float32)
    _add_rows(*mix, *parts_of(matrix), sums)
    return sums


@kernel()
def _add_rows(
    spans: Ints, rows: Ints, weights: Floats, starts: Ints, columns: Ints, values: Floats, sums: Floats
) -> None:
    for result in range(len(sums)):
        total = sums[result]
        for at in range(spans[result], spans[result + 1]):
            weight = weights[at]
            for entry in range(np.uint64(starts[rows[at]]), np.uint64(starts[rows[at] + 1])):
                total[np.uint32(columns[entry])] += weight * values[entry]


def dense_mix(mix: Mix, dense: Floats) -> Floats:
    """`mix @ dense`."""
    return _add_vectors(*mix, read_only(dense))


@kernel()
def _add_vectors(spans: Ints, rows: Ints, weights: Floats, dense: Floats) -> Floats:
    sums = np.zeros((len(spans) - 1, dense.shape[1]), np.float32)
    for result in range(len(sums)):
        total = sums[result]
        for at in range(spans[result], spans[result + 1]):
            vector, weight = dense[rows[at]], weights[at]
            for column in range(len(total)):
                total[column] += weight * vector[column]
    return sums


def add_dense_block(mix: Mix, dense: Floats, members: Ints, places: Ints, sums: Floats) -> None:
    """Add `mix @ matrix` for a matrix that is `dense` among some `members`, whose `places` in it are -1 for others."""
    _add_dense_rows(*mix, read_only(dense), read_only(members), read_only(places), sums)


@kernel()
def _add_dense_rows(
    spans: Ints, rows: Ints, weights: Floats, dense: Floats, members: Ints, places: Ints, sums: Floats
) -> None:
    for result in range(len(sums)):
        inside = [at for at in range(spans[result], spans[result + 1]) if places[rows[at]] >= 0]
        total, paired = np.zeros(len(members), np.float32), len(inside) // 2 * 2
        for step in range(0, paired, 2):  # two streams from memory arrive sooner than one after the other
            first, second = inside[step], inside[step + 1]
            one, other, a, b = dense[places[rows[first]]], dense[places[rows[second]]], weights[first], weights[second]
            for column in range(len(total)):
                total[column] += a * one[column] + b * other[column]
        for at in inside[paired:]:
            one, a = dense[places[rows[at]]], weights[at]
            for column in range(len(total)):
                total[column] += a * one[column]
        for column in range(len(total)):
            sums[result, members[column]] += total[column]


@kernel()
def copy_dense_block(dense: Floats, places: Ints, rows: Ints, columns: Ints, part: Floats) -> None:
    """Fill in the cells of a rows × columns part that lie among the members of such a block."""
    for row in range(len(rows)):
        if places[rows[row]] >= 0:
            own = dense[places[rows[row]]]
            for column in range(len(columns)):
                if places[columns[column]] >= 0:
                    part[row, column] = own[places[columns[column]]]


def submatrix(matrix: Sparse, rows: Ints, columns: Ints) -> Floats:
    """The dense rows × columns part of a matrix."""
    part = np.zeros((len(rows), len(columns)), matrix.data.dtype)
    _copy_cells(np.array(rows, np.uint32), np.array(columns, np.uint32), *parts_of(matrix), matrix.shape[1], part)
    return part


@kernel()
def _copy_cells(
    rows: Ints, wanted: Ints, starts: Ints, columns: Ints, values: Floats, width: int, part: Floats
) -> None:
    slots = np.zeros(width, np.int32)  # 1 + a column's last place among the wanted
    for at in range(len(wanted)):
        slots[wanted[at]] = at + 1
    for row in range(len(rows)):
        for entry in range(np.uint64(starts[rows[row]]), np.uint64(starts[rows[row] + 1])):
            slot = slots[np.uint32(columns[entry])]
            if slot:
                part[row, slot - 1] += values[entry]
    for at in range(len(wanted)):
        if slots[wanted[at]] != at + 1:  # it is wanted twice
            for row in range(len(rows)):
                part[row, at] = part[row, slots[wanted[at]] - 1]


def row_products(matrix: Sparse, rows: Ints, others: Ints) -> Floats:
    """`matrix[rows] @ matrix[others].T`, for a few `others`."""
    return _multiply_rows(rows.astype(np.uint32), others.astype(np.uint32), *parts_of(matrix), matrix.shape[1])


@kernel()
def _multiply_rows(rows: Ints, others: Ints, starts: Ints, columns: Ints, values: Floats, width: int) -> Floats:
    dense, products = np.zeros((width, len(others)), np.float32), np.zeros((len(rows), len(others)), np.float32)
    used = np.zeros(width, np.bool_)
    for at, other in enumerate(others):
        for entry in range(starts[other], starts[other + 1]):
            dense[columns[entry], at], used[columns[entry]] = values[entry], True
    for place, row in enumerate(rows):
        for entry in range(starts[row], starts[row + 1]):
            if used[columns[entry]]:
                for at in range(len(others)):
                    products[place, at] += values[entry] * dense[columns[entry], at]
    return products


def sparse_dots(profiles: Floats, matrix: Sparse, starts: Ints, rows: Ints) -> Floats:
    """`dots`, for vectors that are the rows of a sparse matrix."""
    return _sparse_dots(profiles, starts, rows, *parts_of(matrix))


@kernel()
def _sparse_dots(profiles: Floats, spans: Ints, rows: Ints, starts: Ints, columns: Ints, values: Floats) -> Floats:
    products = np.empty(len(rows), np.float32)
    for result in range(len(profiles)):
        profile = profiles[result]
        for at in range(spans[result], spans[result + 1]):
            total = np.float32(0)
            for entry in range(np.uint64(starts[rows[at]]), np.uint64(starts[rows[at] + 1])):
                total += values[entry] * profile[np.uint32(columns[entry])]
            products[at] = total
    return products


@kernel(fastmath=True)
def dots(profiles: Floats, vectors: Floats, starts: Ints, items: Ints) -> Floats:
    """The product of each profile with the vectors of its items, which lie from `starts[row]` on."""
    products = np.empty(len(items), np.float32)
    for row in range(len(profiles)):
        profile = profiles[row]
        for at in range(starts[row], starts[row + 1]):
            vector, total = vectors[items[at]], np.float32(0)
            for factor in range(len(profile)):
                total += profile[factor] * vector[factor]
            products[at] = total
    return products


@kernel(fastmath=True)
def root_mean_squares(table: Floats) -> Floats:
    """By row."""
    sizes = np.empty(len(table), np.float32)
    for row in range(len(table)):
        values, total = table[row], np.float32(0)
        for at in range(len(values)):
            total += values[at] * values[at]
        sizes[row] = np.sqrt(total / len(values))
    return sizes


@kernel()
def largest_positive(values: Floats, count: int) -> Ints:
    """The places, in order, of the largest values above 0; ties go to the earlier place."""
    places, held, least = np.empty(4 * count, np.int64), 0, np.float32(0)
    for at in range(len(values)):
        if values[at] > least:
            places[held] = at
            held += 1
            if held == len(places):
                held, least = count, _keep_largest(values, places, count)
    if held > count:
        _keep_largest(values, places[:held], count)
    return places[: min(held, count)]


@kernel()
def _keep_largest(values: Floats, places: Ints, count: int) -> np.float32:
    """Move the places of the `count` largest to the front, in order, and give the least of those values."""
    own = values[places]
    bits, found = own.view(np.int32), np.int32(0)  # positive floats are in the order of their bits
    for bit in range(30, -1, -1):
        tried, reached = np.int32(found | (1 << bit)), 0
        for at in range(len(bits)):
            reached += bits[at] >= tried
        found = tried if reached >= count else found
    ties, kept = count, 0
    for at in range(len(bits)):
        ties -= bits[at] > found
    for at in range(len(bits)):
        if bits[at] > found or (bits[at] == found and ties > 0):
            ties -= bits[at] == found
            places[kept] = places[at]
            kept += 1
    return np.int32(found).view(np.float32)
