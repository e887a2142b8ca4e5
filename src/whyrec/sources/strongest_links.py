"""The largest entries of each row of a sparse product, without ever holding the whole product."""

from collections.abc import Callable

import numpy as np
from numba import njit
from scipy.sparse import csr_array

from whyrec.arrays import Floats, Ints, Mask, Sparse
from whyrec.parallel import run_all, spans


def strongest_links(
    left: Sparse, right: Sparse, count: int, row_sizes: Floats, column_sizes: Floats, shrink: float = 0.0
) -> Sparse:
    """Entry (r, c) is `(left @ right)[r, c] / (row_sizes[r] * column_sizes[c] + shrink)`.

    Both matrices hold positive values. The diagonal is left out; ties go to the lower column.
    """
    shape = (left.shape[0], right.shape[1])
    count = min(count, shape[1])
    columns, values = np.zeros((shape[0], count), np.int32), np.zeros((shape[0], count), np.float32)
    sizes = (row_sizes.astype(np.float32), column_sizes.astype(np.float32), np.float32(shrink))
    operands = (*_parts(left), *_parts(right), *sizes, columns, values)
    fill: Callable[..., None] = _fill_rows
    run_all(lambda span: fill(*span, *operands), spans(shape[0], 512))
    kept = values > 0
    starts = np.concatenate(([0], np.cumsum(kept.sum(axis=1)))).astype(np.int32)
    links = csr_array((values[kept], columns[kept], starts), shape=shape)
    links.sort_indices()
    return links


def best_of_rows(scores: Floats, allowed: Mask, count: int, chosen: Mask) -> None:
    """Mark in `chosen` each row's highest positive scores among the allowed. One row may serve all."""
    _mark_best(np.ascontiguousarray(scores, np.float32), allowed, count, chosen)


def _parts(matrix: Sparse) -> tuple[Ints, Ints, Floats]:
    # One set of types, so that the kernel is compiled once; unsigned indices skip the wrap-around check.
    return (matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32, copy=False).view(np.uint32), matrix.data)


@njit(cache=True, nogil=True, error_model="numpy")
def _fill_rows(
    first: int,
    last: int,
    left_starts: Ints,
    left_columns: Ints,
    left_values: Floats,
    right_starts: Ints,
    right_columns: Ints,
    right_values: Floats,
    row_sizes: Floats,
    column_sizes: Floats,
    shrink: float,
    best_columns: Ints,
    best_values: Floats,
) -> None:
    sums = np.zeros(len(column_sizes), np.float32)
    touched = np.empty(len(column_sizes) + 1, np.uint32)
    for row in range(first, last):
        touched_count = 0
        for entry in range(left_starts[row], left_starts[row + 1]):
            middle, weight = left_columns[entry], left_values[entry]
            columns = right_columns[right_starts[middle] : right_starts[middle + 1]]
            values = right_values[right_starts[middle] : right_starts[middle + 1]]
            for place in range(len(columns)):
                column = columns[place]
                before = sums[column]
                sums[column] = before + weight * values[place]
                # Written without a branch, which would be mispredicted half the time.
                touched[touched_count] = column
                touched_count += (before == 0) & (sums[column] != 0)
        heap_columns, heap_values = best_columns[row], best_values[row]
        for column in touched[:touched_count]:
            value = sums[column] / (row_sizes[row] * column_sizes[column] + shrink)
            sums[column] = 0
            if value >= heap_values[0] and column != row:
                _offer(heap_columns, heap_values, column, value)


@njit(cache=True, nogil=True)
def _mark_best(scores: Floats, allowed: Mask, count: int, chosen: Mask) -> None:
    for row in range(len(allowed)):
        own = scores[row % len(scores)]
        columns, values = np.zeros(count, np.int32), np.zeros(count, np.float32)
        for column in range(len(own)):
            if own[column] > values[0] and allowed[row, column]:
                _offer(columns, values, np.uint32(column), own[column])
        chosen[row][columns[values > 0]] = True


@njit(cache=True, nogil=True)
def _offer(columns: Ints, values: Floats, column: np.uint32, value: float) -> None:
    """Replace the root of a heap that has its weakest entry there, if the newcomer is stronger."""
    if value == values[0] and column > columns[0]:
        return
    place, size = 0, len(values)
    while 2 * place + 1 < size:
        child, other = 2 * place + 1, 2 * place + 2
        if other < size and (
            values[other] < values[child] or (values[other] == values[child] and columns[other] > columns[child])
        ):
            child = other
        if values[child] > value or (values[child] == value and columns[child] < column):
            break
        columns[place], values[place] = columns[child], values[child]
        place = child
    columns[place], values[place] = column, value
