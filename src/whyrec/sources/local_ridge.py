"""A ridge regression for every item of a large catalogue, each on the few items that predict it best."""

import numpy as np
from scipy.sparse import csr_array

from whyrec.runtime.arrays import Floats, Ints, Mask, Sparse, scramble
from whyrec.runtime.backend import backend
from whyrec.runtime.kernels import kernel
from whyrec.runtime.parallel import spans
from whyrec.sources.strongest_links import Steps, strongest_links

SAMPLE = 1_000_000  # entries; how much two predictors overlap is measured on no more
FOR_EACH_CASE = 10  # predictors that one taker of the target can support
TARGETS = 2000  # for one job


def sampled(lengths: Ints) -> tuple[Mask, float]:
    """Which rows of these lengths show the predictors' overlap, and what share of all rows that is."""
    share = min(SAMPLE / max(int(lengths.sum()), 1), 1.0)
    return scramble(np.arange(len(lengths)))[: len(lengths)] < share, share


def local_ridge(
    targets: Sparse,
    predictors: Sparse,
    overlap: Sparse,
    squares: Floats,
    penalty: Floats,
    count: int,
    steps: Steps | None = None,
) -> Sparse:
    """Predictors × targets: the coefficients. No item predicts itself.

    `targets` is items × cases, and the design is `predictors` or, with `steps`, `steps @ predictors`. `overlap` stands
    for the design in its Gram matrix, whose diagonal is at least `squares`.
    """
    sizes = np.sqrt(squares + penalty).astype(np.float32)
    chosen = strongest_links(targets, predictors, count, np.ones(targets.shape[0]), sizes, steps=steps)
    by_item = overlap.T.tocsr()
    diagonal = np.maximum(squares, by_item.power(2).sum(axis=1))
    # The floor keeps twin items from making the matrix singular.
    diagonal = (diagonal + np.maximum(penalty, 1e-3 * diagonal)).astype(np.float64)
    kept = backend().keep((by_item, diagonal, sizes))
    most = FOR_EACH_CASE * np.diff(targets.indptr).astype(np.int64)
    jobs = ((chosen[first:last], most[first:last], kept) for first, last in spans(len(most), TARGETS))
    values = np.concatenate(list(backend().starmap(_solve_block, jobs)))
    links = csr_array((values, chosen.indices, chosen.indptr), chosen.shape).T.tocsr()
    links.eliminate_zeros()
    return links


def _solve_block(chosen: Sparse, most: Ints, design: tuple[Sparse, Floats, Floats]) -> Floats:
    by_item, diagonal, sizes = design
    parts = [(own.indptr.astype(np.int64), own.indices.astype(np.uint32), own.data) for own in (chosen, by_item)]
    return _solve(*parts[0], most, *parts[1], by_item.shape[1], diagonal, sizes)


@kernel()
def _solve(
    starts: Ints,
    predictors: Ints,
    strengths: Floats,
    most: Ints,
    case_starts: Ints,
    cases: Ints,
    values: Floats,
    case_count: int,
    diagonal: Floats,
    sizes: Floats,
) -> Floats:
    coefficients, latest = np.zeros(len(predictors), np.float32), np.full(case_count, -1, np.int32)
    # By case, a linked list of the predictors met so far that it holds.
    earlier, owner, value = np.empty(len(cases), np.int32), np.empty(len(cases), np.int32), np.empty_like(values)
    for target in range(len(most)):
        entries = starts[target] + np.argsort(-strengths[starts[target] : starts[target + 1]], kind="mergesort")
        entries = entries[: most[target]]
        gram, side, met = np.zeros((len(entries), len(entries))), np.empty(len(entries)), 0
        for at, entry in enumerate(entries):
            item = predictors[entry]
            gram[at, at], side[at] = diagonal[item], strengths[entry] * sizes[item]
            for place in range(case_starts[item], case_starts[item + 1]):
                other = earlier[met] = latest[cases[place]]
                owner[met], value[met], latest[cases[place]] = at, values[place], met
                met += 1
                while other >= 0:
                    gram[at, owner[other]] += values[place] * value[other]
                    other = earlier[other]
        for entry in entries:
            for place in range(case_starts[predictors[entry]], case_starts[predictors[entry] + 1]):
                latest[cases[place]] = -1
        _solve_in_place(gram, side)
        for at, entry in enumerate(entries):
            coefficients[entry] = side[at]
    return coefficients


@kernel(fastmath=True)
def _solve_in_place(lower: Floats, side: Floats) -> None:
    """By Cholesky's method, from the matrix's lower triangle."""
    for row in range(len(side)):
        own = lower[row]
        for column in range(row + 1):
            other, total = lower[column], own[column]
            for at in range(column):
                total -= own[at] * other[at]
            own[column] = total / other[column] if column < row else np.sqrt(total)
        for at in range(row):
            side[row] -= own[at] * side[at]
        side[row] /= own[row]
    for row in range(len(side) - 1, -1, -1):
        side[row] /= lower[row, row]
        for at in range(row):
            side[at] -= lower[row, at] * side[row]
