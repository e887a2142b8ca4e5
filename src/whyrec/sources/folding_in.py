"""A history's taste, by least squares: (gram + Σ extra y yᵀ) taste = Σ pull y, over its items' vectors y."""

import numpy as np

from whyrec.runtime.arrays import Floats, Ints
from whyrec.runtime.kernels import kernel

_LANES = 32  # a loop is quickest when its length is a multiple of this


@kernel(fastmath=True)
def fold_in(starts: Ints, items: Ints, weights: Floats, confidence: float, vectors: Floats, gram: Floats) -> Floats:
    """Histories × factors."""
    tastes = np.zeros((len(starts) - 1, len(gram)), np.float32)
    for row in range(len(tastes)):
        own, weighted = items[starts[row] : starts[row + 1]], weights[starts[row] : starts[row + 1]]
        if len(own):
            side = np.zeros(len(gram))
            for at in range(len(own)):
                vector, pull = vectors[own[at]], _pull(weighted[at], confidence)
                for factor in range(len(side)):
                    side[factor] += pull * vector[factor]
            _solve(_cholesky(own, weighted, confidence, vectors, gram), side)
            for factor in range(len(side)):
                tastes[row, factor] = side[factor]
    return tastes


@kernel(fastmath=True)
def fold_terms(own: Ints, weights: Floats, confidence: float, vectors: Floats, gram: Floats, items: Ints) -> Floats:
    """Items × one history: each entry's part in the product of the taste and the item's vector."""
    lower, terms = _cholesky(own, weights, confidence, vectors, gram), np.empty((len(items), len(own)), np.float32)
    for row in range(len(items)):
        side = vectors[items[row]].astype(np.float64)
        _solve(lower, side)
        solved = side.astype(np.float32)
        for at in range(len(own)):
            vector, total = vectors[own[at]], np.float32(0)
            for factor in range(len(solved)):
                total += vector[factor] * solved[factor]
            terms[row, at] = _pull(weights[at], confidence) * total
    return terms


@kernel(inline="always")
def _pull(weight: float, confidence: float) -> float:
    return min(max(weight, -1.0), 1.0) + confidence * weight


@kernel(fastmath=True)
def _cholesky(own: Ints, weights: Floats, confidence: float, vectors: Floats, gram: Floats) -> Floats:
    """The lower factor of the history's matrix."""
    size = len(gram)
    scaled, sums = np.zeros((-(-len(own) // 4) * 4, size), np.float32), np.zeros((size, size), np.float32)
    for at in range(len(own)):
        vector, root = vectors[own[at]], np.float32(np.sqrt(confidence * abs(weights[at])))
        for factor in range(size):
            scaled[at, factor] = root * vector[factor]
    for at in range(0, len(scaled), 4):  # four entries for each pass over the sums
        p, q, r, s = scaled[at], scaled[at + 1], scaled[at + 2], scaled[at + 3]
        for row in range(size):
            a, b, c, d = p[row], q[row], r[row], s[row]
            for column in range(min(row // _LANES * _LANES + _LANES, size)):
                sums[row, column] += a * p[column] + b * q[column] + c * r[column] + d * s[column]
    lower = np.zeros((size, size))
    for column in range(size):  # by column, so that no sum waits for the one before it
        for row in range(column, size):
            rest = gram[row, column] + sums[row, column]
            for earlier in range(column):
                rest -= lower[row, earlier] * lower[column, earlier]
            lower[row, column] = np.sqrt(max(rest, 1e-12)) if row == column else rest / lower[column, column]
    return lower


@kernel(fastmath=True)
def _solve(lower: Floats, side: Floats) -> None:
    """In place."""
    for row in range(len(side)):
        rest = side[row]
        for column in range(row):
            rest -= lower[row, column] * side[column]
        side[row] = rest / lower[row, row]
    for row in range(len(side) - 1, -1, -1):
        side[row] = value = side[row] / lower[row, row]
        for column in range(row):
            side[column] -= lower[row, column] * value
