"""Alternating least squares for implicit feedback (Hu, Koren and Volinsky, 2008), by conjugate gradients."""

import numpy as np
from numba import njit

from whyrec.arrays import Floats, Ints, Sparse
from whyrec.parallel import run_all, spans

STEPS = 3  # each sweep starts from the last one's answer, so a few steps are enough


def factorise(confidence: Sparse, factors: int, ridge: float, sweeps: int) -> Floats:
    """Item factors. An entry of `confidence` is what a like adds to the 1 that every pair has."""
    random = np.random.default_rng(0)
    by_item = confidence.T.tocsr()
    users = np.zeros((confidence.shape[0], factors), np.float32)
    items = np.zeros((confidence.shape[1], factors), np.float32)
    liked = np.diff(by_item.indptr) > 0
    items[liked] = 0.05 * random.standard_normal((liked.sum(), factors), np.float32)
    for _ in range(sweeps):
        _solve_side(confidence, users, items, ridge)
        _solve_side(by_item, items, users, ridge)
    return items


def _solve_side(confidence: Sparse, solved: Floats, fixed: Floats, ridge: float) -> None:
    """In the eigenbasis of the fixed side's Gram matrix, the part that all rows share is diagonal."""
    spectrum, basis = np.linalg.eigh((fixed.T @ fixed).astype(np.float64))
    diagonal, basis = (spectrum.clip(0) + ridge).astype(np.float32), basis.astype(np.float32)
    fixed[:] = fixed @ basis
    solved[:] = solved @ basis
    parts = (confidence.indptr.astype(np.int64), confidence.indices.astype(np.int32), confidence.data)
    size = max(64, len(solved) // 32)
    run_all(lambda span: _solve_rows(*span, *parts, fixed, diagonal, solved), spans(len(solved), size))


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _solve_rows(
    first: int, last: int, starts: Ints, columns: Ints, extra: Floats, fixed: Floats, diagonal: Floats, solved: Floats
) -> None:
    size = len(diagonal)
    residual, direction = np.empty(size, np.float32), np.empty(size, np.float32)
    product = np.empty(size, np.float32)
    inverse = np.float32(1) / diagonal  # the preconditioner
    for row in range(first, last):
        if starts[row] == starts[row + 1]:
            continue
        x = solved[row]
        for f in range(size):
            residual[f] = -diagonal[f] * x[f]
        for entry in range(starts[row], starts[row + 1]):
            y = fixed[columns[entry]]
            _add(residual, np.float32(1) + extra[entry] - extra[entry] * _dot(y, x), y)
        for f in range(size):
            direction[f] = residual[f] * inverse[f]
        norm = _dot(residual, direction)
        for _ in range(STEPS):
            if norm < 1e-12:
                break
            for f in range(size):
                product[f] = diagonal[f] * direction[f]
            for entry in range(starts[row], starts[row + 1]):
                y = fixed[columns[entry]]
                _add(product, extra[entry] * _dot(y, direction), y)
            step = norm / _dot(direction, product)
            _add(x, step, direction)
            _add(residual, -step, product)
            for f in range(size):
                product[f] = residual[f] * inverse[f]
            norm, previous = _dot(residual, product), norm
            for f in range(size):
                direction[f] = product[f] + norm / previous * direction[f]


@njit(inline="always", fastmath=True)
def _dot(first: Floats, second: Floats) -> np.float32:
    total = np.float32(0)
    for f in range(len(first)):
        total += first[f] * second[f]
    return total


@njit(inline="always", fastmath=True)
def _add(target: Floats, factor: np.float32, vector: Floats) -> None:
    for f in range(len(target)):
        target[f] += factor * vector[f]
