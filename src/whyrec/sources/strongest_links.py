"""The largest entries of each row of a sparse product, without ever holding the whole product.

An entry is ranked as one 64-bit key: its value's bits, which order as positive floats do, then its column reversed.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, vstack

from whyrec.runtime.arrays import Floats, Ints, Mask, Sparse
from whyrec.runtime.backend import backend
from whyrec.runtime.kernels import kernel
from whyrec.runtime.parallel import even_spans
from whyrec.sources.prefetch import CACHED, fetch_ahead

BLOCK_WORK = 10_000_000  # products for one job, until there are too many jobs
MOST_BLOCKS = 256
ROW_WORK = 2000  # choosing a row's best costs about as much as this many products
CHUNK = 1024  # values that are offered at a time
GROUP = 32  # values that are passed over together, if none is good enough
AHEAD, FETCHED = 4, 48  # so many rows before a row is read, this many of its entries are fetched
SWEEP_GAIN = 10  # how many columns a vectorised sweep covers in the time that it takes to look one up


class Steps(NamedTuple):
    """A square matrix, too large to write out, that leads from each row to its user's last rows of an earlier time."""

    user: Ints  # by row, rising
    time: Floats
    closeness: Floats  # float32: the entry for the row before, for the one before that, and so on


_Right = tuple[tuple[Ints, Ints, Floats], Steps | None, Floats]  # the matrix's parts, its steps and its column sizes


def strongest_links(
    left: Sparse,
    right: Sparse,
    count: int,
    row_sizes: Floats,
    column_sizes: Floats,
    shrink: float = 0.0,
    steps: Steps | None = None,
) -> Sparse:
    """Entry (r, c) is `(left @ right)[r, c] / (row_sizes[r] * column_sizes[c] + shrink)`.

    With `steps`, the product is `left @ steps @ right`.
    Both matrices hold positive values. The diagonal is left out; ties go to the lower column.
    """
    products = csr_array((np.ones(left.nnz, np.float32), left.indices, left.indptr), left.shape) @ _lengths(right)
    if steps:  # roughly, as neighbouring rows have like lengths
        products *= len(steps.closeness)
    work = np.concatenate(([0], np.cumsum(products + ROW_WORK * (products > 0), dtype=np.float64)))
    blocks = even_spans(work, min(int(work[-1]) // BLOCK_WORK + 1, MOST_BLOCKS))
    kept = backend().keep((_parts(right), steps, column_sizes.astype(np.float32)))
    common = kept, shrink, min(count, right.shape[1])
    jobs = ((first, left[first:last], row_sizes[first:last].astype(np.float32), *common) for first, last in blocks)
    links: Sparse = vstack(list(backend().starmap(_block_of_links, jobs)), format="csr")
    return links


def best_of_rows(scores: Floats, allowed: Mask, count: int, chosen: Mask) -> None:
    """Mark in `chosen` each row's highest positive scores among the allowed. One row may serve all."""
    _mark_best(np.ascontiguousarray(scores, np.float32), allowed, count, chosen)


def _lengths(matrix: Sparse) -> Floats:
    return np.diff(matrix.indptr).astype(np.float32)


def _block_of_links(first: int, left: Sparse, row_sizes: Floats, right: _Right, shrink: float, count: int) -> Sparse:
    parts, steps, sizes = right
    starts, keys = _best_keys(first, *_parts(left), *parts, steps, row_sizes, sizes, np.float32(shrink), count)
    values, columns = (keys >> 32).astype(np.uint32).view(np.float32), (~keys).astype(np.int32)
    links = csr_array((values, columns, starts), shape=(left.shape[0], len(sizes)))
    links.sort_indices()
    return links


def _parts(matrix: Sparse) -> tuple[Ints, Ints, Floats]:
    # One set of types, so that the kernel is compiled once; unsigned indices skip the wrap-around check.
    return matrix.indptr.astype(np.uint64), matrix.indices.astype(np.int32, copy=False).view(np.uint32), matrix.data


@kernel()
def _best_keys(
    first: int,
    left_starts: Ints,
    left_columns: Ints,
    left_values: Floats,
    starts: Ints,
    columns: Ints,
    values: Floats,
    steps: Steps | None,
    row_sizes: Floats,
    column_sizes: Floats,
    shrink: np.float32,
    count: int,
) -> tuple[Ints, Ints]:
    width, ahead = len(column_sizes), values.nbytes > CACHED
    sums, touched, every = (
        np.zeros(width, np.float32),
        np.empty(width + 1, np.uint32),
        np.arange(width, dtype=np.uint32),
    )
    chunk, keys = np.empty(CHUNK, np.float32), np.empty(2 * count + CHUNK + 1, np.uint64)
    best_starts, best = np.zeros(len(row_sizes) + 1, np.int32), np.empty(len(row_sizes) * count, np.uint64)
    for row, size in enumerate(row_sizes):
        middles = left_columns[left_starts[row] : left_starts[row + 1]]
        weights = left_values[left_starts[row] : left_starts[row + 1]]
        products, found = 0, np.uint64(0)
        for middle in middles:
            products += int(np.int64(starts[middle + 1] - starts[middle]))
        sweep = steps is None and products * SWEEP_GAIN > width
        for entry, middle in enumerate(middles):
            weight = weights[entry]
            if ahead and entry + AHEAD < len(middles):
                fetch_ahead(columns, starts[middles[entry + AHEAD]], FETCHED)
                fetch_ahead(values, starts[middles[entry + AHEAD]], FETCHED)
            if steps is not None:
                if ahead and entry + AHEAD < len(middles):
                    soon = np.int64(middles[entry + AHEAD]) - len(steps.closeness)
                    fetch_ahead(steps.user, soon, len(steps.closeness) + 1)
                    fetch_ahead(steps.time, soon, len(steps.closeness) + 1)
                for back, closeness in enumerate(steps.closeness):
                    earlier = np.int64(middle) - 1 - back
                    if earlier < 0 or steps.user[earlier] != steps.user[middle]:
                        break
                    if steps.time[earlier] < steps.time[middle]:
                        for place in range(starts[earlier], starts[earlier + 1]):
                            found = _add(sums, touched, found, columns[place], weight * (closeness * values[place]))
            elif sweep:
                for place in range(starts[middle], starts[middle + 1]):
                    sums[columns[place]] += weight * values[place]
            else:
                for place in range(starts[middle], starts[middle + 1]):
                    found = _add(sums, touched, found, columns[place], weight * values[place])
        if first + row < width:
            sums[first + row] = 0

        candidates, held, bar = every if sweep else touched[:found], 0, 1
        for begin in range(0, len(candidates), CHUNK):
            these = candidates[begin : begin + CHUNK]
            if sweep:
                own, sizes = sums[begin : begin + CHUNK], column_sizes[begin : begin + CHUNK]
                for at in range(len(these)):
                    chunk[at] = own[at] / (size * sizes[at] + shrink) if own[at] > 0 else np.float32(0)
                    own[at] = 0
            else:
                for at, column in enumerate(these):
                    chunk[at] = sums[column] / (size * column_sizes[column] + shrink)
                    sums[column] = 0
            held, bar = _offer(keys, held, bar, count, chunk, these)
        held = _keep_best(keys, held, count)
        best_starts[row + 1] = best_starts[row] + held
        for at in range(held):
            best[best_starts[row] + at] = keys[at]
    return best_starts, best[: best_starts[-1]]


@kernel()
def _add(sums: Floats, touched: Ints, found: np.uint64, column: np.uint32, value: np.float32) -> np.uint64:
    """Gives how many columns are now touched. It has no branch, which would be mispredicted half the time."""
    touched[found], before = column, sums[column]
    sums[column] = before + value
    return found + np.uint64((before == 0) & (sums[column] != 0))


@kernel()
def _mark_best(scores: Floats, allowed: Mask, count: int, chosen: Mask) -> None:
    every = np.arange(scores.shape[1], dtype=np.uint32)
    chunk, keys = np.empty(CHUNK, np.float32), np.empty(2 * count + CHUNK + 1, np.uint64)
    for row in range(len(allowed)):
        held, bar = 0, 1
        for begin in range(0, len(every), CHUNK):
            own, free = scores[row % len(scores), begin : begin + CHUNK], allowed[row, begin : begin + CHUNK]
            for at in range(len(own)):
                chunk[at] = own[at] if free[at] & (own[at] > 0) else np.float32(0)
            held, bar = _offer(keys, held, bar, count, chunk, every[begin : begin + CHUNK])
        for key in keys[: _keep_best(keys, held, count)]:
            chosen[row, np.uint32(~key)] = True


@kernel()
def _offer(keys: Ints, held: int, bar: int, count: int, values: Floats, columns: Ints) -> tuple[int, int]:
    """Add the keys of the values whose bits reach `bar`. Gives the number now held, and the bar to reach next."""
    bits, end, least = values.view(np.uint32)[: len(columns)], np.uint64(held), np.uint32(bar)
    for begin in range(0, len(bits), GROUP):
        group, top = bits[begin : begin + GROUP], np.uint32(0)
        for at in range(len(group)):
            top = max(top, group[at])
        if top >= least:
            for at in range(len(group)):
                keys[end] = np.uint64(group[at]) << np.uint64(32) | np.uint64(np.uint32(~columns[begin + at]))
                end += np.uint64(group[at] >= least)
    held = int(np.int64(end))
    if held <= 2 * count:
        return held, bar
    return _keep_best(keys, held, count), int(np.int64(keys[count - 1] >> np.uint64(32)))


@kernel()
def _keep_best(keys: Ints, held: int, count: int) -> int:
    """Quickselect: move the `count` largest keys to the front, the least of them last. Gives how many are kept."""
    low, high = 0, held - 1
    while held > count and low < high:
        pivot = keys[(low + high) // 2]
        keys[(low + high) // 2], end = keys[high], np.uint64(low)
        for at in range(np.uint64(low), np.uint64(high)):
            key = keys[at]
            keys[at], keys[end] = keys[end], key
            end += np.uint64(key > pivot)
        keys[high], keys[end] = keys[end], pivot
        place = int(np.int64(end))
        low, high = (place + 1 if place < count else low), (place - 1 if place >= count - 1 else high)
    return min(held, count)
