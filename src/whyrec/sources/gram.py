"""How much each two of some items are taken together."""

import numpy as np

from whyrec.runtime.arrays import Floats, Ints, Sparse
from whyrec.runtime.backend import backend
from whyrec.runtime.kernels import kernel
from whyrec.runtime.parallel import even_spans

BLOCK_ENTRIES = 200_000  # for one job, until there are too many jobs
MOST_JOBS = 16


def upper_gram(likes: Sparse) -> Floats:
    """The upper triangle of `likes.T @ likes`, as a dense array. Each row of `likes` must be in order of column."""
    gram = np.zeros((likes.shape[1], likes.shape[1]), np.float32)
    before = np.append(0, np.bincount(likes.indices, minlength=len(gram)) * np.arange(len(gram), 0, -1)).cumsum()
    blocks = even_spans(before, min(likes.nnz // BLOCK_ENTRIES + 1, MOST_JOBS))
    kept = backend().keep(likes)
    for (first, last), rows in zip(blocks, backend().starmap(_rows, ((*span, kept) for span in blocks)), strict=True):
        gram[first:last, first:] = rows
    return gram


def _rows(first: int, last: int, likes: Sparse) -> Floats:
    rows = np.zeros((last - first, likes.shape[1] - first), np.float32)
    columns = likes.indices.astype(np.int32, copy=False).view(np.uint32)  # unsigned indices skip the wrap-around check
    _add_products(np.uint64(first), np.uint64(last), likes.indptr.astype(np.uint64), columns, likes.data, rows)
    return rows


@kernel()
def _add_products(first: np.uint64, last: np.uint64, starts: Ints, columns: Ints, values: Floats, rows: Floats) -> None:
    for user in range(len(starts) - 1):
        for entry in range(starts[user], starts[user + 1]):
            if columns[entry] >= last:
                break
            if columns[entry] >= first:
                row, weight = rows[columns[entry] - first], values[entry]
                for other in range(entry, starts[user + 1]):
                    row[columns[other] - first] += weight * values[other]
