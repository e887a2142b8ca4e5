"""Items near the history in the graph of users and items, by a polynomial filter multiplied out into links."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from pydantic import Field

from whyrec.corpus.corpus import Training
from whyrec.runtime.arrays import Floats, Ints, Sparse, row_numbers, sparse, with_values
from whyrec.runtime.backend import backend
from whyrec.runtime.kernels import kernel
from whyrec.runtime.linear import largest_positive
from whyrec.runtime.parallel import spans
from whyrec.sources.base import Choices, is_sparse
from whyrec.sources.item_links import HistorySettings, Neighbours, history_choices
from whyrec.sources.prefetch import aligned_rows

# Of e⁴, e³ and e², for an eigenvalue e from 0 to 1. It silences the small ones, which are noise, and levels the rest.
FILTER = (8.0, -16.0, 9.0)
LANES = 64  # items that are filtered together
ITEMS = 20 * LANES  # for one job
MOST_WORK = 1e11  # items × pairs


class GraphFilterSettings(HistorySettings):
    neighbours: int = Field(150, ge=1, le=2000, description="Links kept for each item.")
    asymmetry: float = Field(0.4, ge=0, le=1, description="The power to which a link favours the commoner item.")


@dataclass(frozen=True)
class GraphFilter(Neighbours[GraphFilterSettings]):
    """With R the likes over the roots of both degrees, the links are a polynomial in RᵀR.

    It reaches items that share no user with the history, but are a few steps away.

    With G = RᵀR, a link is an entry of 9G² − 16G³ + 8G⁴. A default fit has it for data without times in which under
    0.3% of the pairs of a user and an item happened, while items × pairs is at most 10¹¹.
    """

    name = "graph_filter"
    Settings = GraphFilterSettings
    heading = "Taken in the same circles as {yours}"
    heading_against = "Taken in the same circles as what {you} disliked"
    lasts = True

    @classmethod
    def suits(cls, data: Training) -> bool:
        """In dense data, every item is one step from every other already. With times, `comes_next` says more."""
        work = int(np.count_nonzero(data.corpus.taker_counts)) * data.corpus.takers.nnz
        return is_sparse(data) and not data.corpus.span_days and work <= MOST_WORK

    @classmethod
    def choices(cls, data: Training) -> Choices:
        return history_choices(data, 30)

    @classmethod
    def learn(cls, data: Training, settings: GraphFilterSettings) -> Self:
        likes = data.corpus.likes()
        users, items = (np.maximum(likes.sum(axis=axis), 1) for axis in (1, 0))
        by_item = with_values(likes, likes.data / np.sqrt(users[row_numbers(likes.indptr)] * items[likes.indices]))
        liked = np.unique(likes.indices)
        leaning = (items[liked] ** settings.asymmetry).astype(np.float32)
        graph = backend().keep((by_item.T.tocsr()[liked], leaning))
        jobs = ((*span, graph, settings.neighbours) for span in spans(len(liked), ITEMS))
        rows, columns, values = map(np.concatenate, zip(*backend().starmap(_links, jobs), strict=True))
        return cls(data.corpus, settings, sparse(values, liked[rows], liked[columns], (len(items), len(items))))


def _links(first: int, last: int, graph: tuple[Sparse, Floats], count: int) -> tuple[Ints, Ints, Floats]:
    """The rows, columns and values of these items' strongest links."""
    by_item, leaning = graph
    parts = by_item.indptr.astype(np.uint64), by_item.indices.astype(np.uint32), by_item.data
    now, then = (aligned_rows(by_item.shape[1], LANES) for _ in range(2))
    filtered, links = np.empty((LANES, len(leaning)), np.float32), []
    for begin in range(first, last, LANES):
        own = by_item[begin : min(begin + LANES, last)].tocoo()
        now[:] = 0
        now[own.col, own.row] = FILTER[0] * own.data
        for coefficient in (*FILTER[1:], 0):  # Horner's rule, on the users' side
            then[:] = 0
            then[own.col, own.row] = coefficient * own.data
            _add_two_steps(*parts, now, then)
            now, then = then, now
        _to_items(*parts, now, leaning, filtered)
        for item, values in enumerate(filtered[: own.shape[0]], begin):
            values[item] = 0
            best = largest_positive(values, count)
            links.append((np.full(len(best), item), best, values[best] / leaning[item]))
    rows, columns, values = map(np.concatenate, zip(*links, strict=True))
    return rows, columns, values


@kernel(inline="always", fastmath=True)
def _gather(first: np.uint64, last: np.uint64, users: Ints, values: Floats, table: Floats, sums: Floats) -> None:
    for lane in range(len(sums)):  # a loop of known length would be unrolled, and not vectorised
        sums[lane] = 0
    for entry in range(first, last):
        row, value = table[users[entry]], values[entry]
        for lane in range(len(sums)):
            sums[lane] += value * row[lane]


@kernel(fastmath=True)
def _add_two_steps(starts: Ints, users: Ints, values: Floats, now: Floats, then: Floats) -> None:
    """From users to their items and back, in one pass."""
    sums = np.empty(now.shape[1], np.float32)
    for item in range(len(starts) - 1):
        _gather(starts[item], starts[item + 1], users, values, now, sums)
        for entry in range(starts[item], starts[item + 1]):
            row, value = then[users[entry]], values[entry]
            for lane in range(len(sums)):
                row[lane] += value * sums[lane]


@kernel(fastmath=True)
def _to_items(starts: Ints, users: Ints, values: Floats, now: Floats, leaning: Floats, filtered: Floats) -> None:
    sums = np.empty(now.shape[1], np.float32)
    for item in range(len(starts) - 1):
        _gather(starts[item], starts[item + 1], users, values, now, sums)
        for lane in range(len(sums)):
            filtered[lane, item] = sums[lane] * leaning[item]
