"""Work through events a few users at a time, so that scratch arrays stay small and in the processor's cache."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from whyrec.runtime.arrays import Floats, Ints, Sparse, with_values
from whyrec.runtime.parallel import Job, Outcome, cores, run_all, spans

if TYPE_CHECKING:  # answering needs this module, and not Polars
    from polars import DataFrame

BLOCK = 250_000  # rows


def in_user_order(events: "DataFrame") -> "DataFrame":
    return events if events["user"].is_sorted() else events.sort("user", maintain_order=True)


def user_spans(user: Ints, least: int = 0) -> list[tuple[int, int]]:
    """Spans of a sorted column that part no user's rows. There is one even if it is empty."""
    cuts = np.unique(user.searchsorted(user[:: max(BLOCK, least)]))
    return list(pairwise([*cuts.tolist(), len(user)])) or [(0, 0)]


def row_spans(starts: Ints) -> list[tuple[int, int]]:
    """Spans of a ragged table's rows, each with about a block of entries."""
    cuts = starts.searchsorted(np.arange(BLOCK, starts[-1], BLOCK))
    return list(pairwise(np.unique([0, *cuts, len(starts) - 1]).tolist())) or [(0, 0)]


def in_turns(work: Callable[[Job], Outcome], jobs: Sequence[Job]) -> Iterator[Outcome]:
    """As `run_all`, but only a few outcomes wait at a time."""
    for first, last in spans(len(jobs), 4 * cores()):
        yield from run_all(work, jobs[first:last]) if last - first > 1 else [work(jobs[first])]


def by_user_blocks(events: "DataFrame", work: Callable[["DataFrame"], Sequence[Floats]]) -> list[Floats]:
    """The arrays that `work` gives for each block, joined in order of user. None may be longer than its block."""
    events = in_user_order(events)
    blocks = [events[first:last] for first, last in user_spans(events["user"].to_numpy())]
    joined: list[Floats] = []
    filled: list[int] = []
    for parts in in_turns(work, blocks):
        if not joined:  # pages that are never written take no memory
            joined, filled = [np.empty(events.height, part.dtype) for part in parts], [0] * len(parts)
        for at, part in enumerate(parts):
            joined[at][filled[at] : filled[at] + len(part)] = part
            filled[at] += len(part)
    for whole, length in zip(joined, filled, strict=True):
        whole.resize(length, refcheck=False)
    return joined


def reweighed(matrix: Sparse, values_of: Callable[[Sparse], Floats]) -> Sparse:
    """With new values, which are worked out for a block of rows at a time."""
    values = np.empty(matrix.nnz, np.float32)

    def fill(span: tuple[int, int]) -> None:
        values[slice(*matrix.indptr[list(span)])] = values_of(matrix[slice(*span)])

    run_all(fill, row_spans(matrix.indptr))
    return with_values(matrix, values)
