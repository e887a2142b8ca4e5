"""Alternating least squares for implicit feedback (Hu, Koren and Volinsky, 2008), by conjugate gradients."""

from dataclasses import dataclass

import numpy as np

from whyrec.runtime.arrays import Floats, Ints, Sparse
from whyrec.runtime.backend import backend
from whyrec.runtime.kernels import kernel
from whyrec.runtime.parallel import even_spans, one_blas_thread, run_all
from whyrec.sources.prefetch import CACHED, aligned_rows, fetch_ahead

STEPS = 3  # each sweep starts from the last one's answer, so a few steps are enough
BLOCK_WORK = 100_000  # entries for one job, until there are too many jobs
MOST_BLOCKS = 64
AHEAD = 12  # entries
KEPT_VALUES = 100_000


def factorise(confidence: Sparse, factors: int, ridge: float, sweeps: int) -> Floats:
    """Item factors. An entry of `confidence` is what a like adds to the 1 that every pair has."""
    by_item = confidence.T.tocsr()
    liked = np.diff(by_item.indptr) > 0
    by_item = by_item[liked]
    start = 0.05 * np.random.default_rng(0).standard_normal((by_item.shape[0], factors), np.float32)
    with one_blas_thread:
        items = _Side.of(by_item, start)
        users = _Side.of(by_item.T.tocsr(), np.zeros((confidence.shape[0], factors), np.float32))
        for _ in range(sweeps):
            users.solve(items, ridge)
            items.solve(users, ridge)
    every = np.zeros((len(liked), factors), np.float32)
    every[liked] = np.concatenate(items.vectors)
    return every


@dataclass
class _Side:
    """The users or the items, in blocks of rows. The blocks depend on the data alone, and so do the sums."""

    spans: list[tuple[int, int]]
    likes: list[Sparse]
    vectors: list[Floats]
    gram: Floats

    @staticmethod
    def of(likes: Sparse, vectors: Floats) -> "_Side":
        work = likes.indptr + 4 * np.arange(len(likes.indptr))  # a row costs about as much as four entries
        spans = even_spans(work, min(work[-1] // BLOCK_WORK + 1, MOST_BLOCKS))
        blocks = [backend().keep(likes[first:last]) for first, last in spans]
        return _Side(spans, blocks, [vectors[first:last] for first, last in spans], vectors.T @ vectors)

    def solve(self, other: "_Side", ridge: float) -> None:
        """In the eigenbasis of the other side's Gram matrix, the part that all rows share is diagonal."""
        spectrum, basis = np.linalg.eigh(other.gram.astype(np.float64))
        diagonal, basis = (spectrum.clip(0) + ridge).astype(np.float32), basis.astype(np.float32)
        fixed = backend().keep(other.turned(basis))
        jobs = [(*block, fixed, basis, diagonal) for block in zip(self.likes, self.vectors, strict=True)]
        solved = list(backend().starmap(_solve_block, jobs))
        self.vectors, self.gram = [vectors for vectors, _ in solved], np.sum([gram for _, gram in solved], axis=0)

    def turned(self, basis: Floats) -> Floats:
        whole = aligned_rows(self.spans[-1][1], len(basis))
        parts = [whole[first:last] for first, last in self.spans]
        run_all(lambda at: np.matmul(self.vectors[at], basis, out=parts[at]), range(len(parts)))
        self.vectors = parts
        return whole


def _solve_block(likes: Sparse, last: Floats, fixed: Floats, basis: Floats, diagonal: Floats) -> tuple[Floats, Floats]:
    """The block's new vectors, and their Gram matrix."""
    with one_blas_thread:
        solved = last @ basis
        parts = likes.indptr.astype(np.int64), likes.indices.astype(np.int32, copy=False).view(np.uint32), likes.data
        _solve_rows(*parts, fixed, diagonal, solved)
        return solved, solved.T @ solved


@kernel(fastmath=True)
def _solve_rows(starts: Ints, columns: Ints, extras: Floats, fixed: Floats, diagonal: Floats, solved: Floats) -> None:
    size = len(diagonal)
    residual, direction = np.empty(size, np.float32), np.empty(size, np.float32)
    product = np.empty(size, np.float32)
    inverse = np.float32(1) / diagonal  # the preconditioner
    for row in range(len(solved)):
        first, last = starts[row], starts[row + 1]
        if first == last:
            continue
        for f in range(size):
            direction[f] = solved[row, f]
        _times(first, last, columns, extras, fixed, diagonal, direction, np.float32(1), residual)
        norm = np.float32(0)
        for f in range(size):
            direction[f] = residual[f] * inverse[f]
            norm += residual[f] * direction[f]
        for _ in range(STEPS):
            if norm < 1e-12:
                break
            _times(first, last, columns, extras, fixed, diagonal, direction, np.float32(0), product)
            curve = np.float32(0)
            for f in range(size):
                curve += direction[f] * product[f]
            step, previous, norm = norm / curve, norm, np.float32(0)
            for f in range(size):
                solved[row, f] -= step * direction[f]
                residual[f] -= step * product[f]
                norm += residual[f] * residual[f] * inverse[f]
            for f in range(size):
                direction[f] = residual[f] * inverse[f] + norm / previous * direction[f]


@kernel(inline="always", fastmath=True)
def _times(
    first: int,
    last: int,
    columns: Ints,
    extras: Floats,
    fixed: Floats,
    diagonal: Floats,
    x: Floats,
    less: np.float32,
    out: Floats,
) -> None:
    """One row's normal matrix times `x`, less `less` times its right side."""
    size = len(x)
    for f in range(size):
        out[f] = diagonal[f] * x[f]
    whole = last - (last - first) % 4
    # A row's first pass, which has the right side, leaves its vectors in the cache unless they are many.
    ahead = fixed.nbytes > CACHED and (less != 0 or (last - first) * size > KEPT_VALUES)
    # Four entries at a time, as each sum alone would wait on its own last addition.
    for at in range(first, whole, 4):
        i, j, k, m = columns[at], columns[at + 1], columns[at + 2], columns[at + 3]
        if ahead:
            for soon in range(at + AHEAD, min(at + AHEAD + 4, len(columns))):
                fetch_ahead(fixed, np.int64(columns[soon]) * size, size)
        a = b = c = d = -less
        for f in range(size):
            a += fixed[i, f] * x[f]
            b += fixed[j, f] * x[f]
            c += fixed[k, f] * x[f]
            d += fixed[m, f] * x[f]
        a, b = extras[at] * a - less, extras[at + 1] * b - less
        c, d = extras[at + 2] * c - less, extras[at + 3] * d - less
        for f in range(size):
            out[f] += a * fixed[i, f] + b * fixed[j, f] + c * fixed[k, f] + d * fixed[m, f]
    for at in range(whole, last):
        i, a = columns[at], -less
        for f in range(size):
            a += fixed[i, f] * x[f]
        a = extras[at] * a - less
        for f in range(size):
            out[f] += a * fixed[i, f]
