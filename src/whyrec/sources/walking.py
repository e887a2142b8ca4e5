"""Random walks from user to item to like-minded user: after Rong, Wen and Cheng (2014)."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, vstack

from whyrec.runtime.arrays import Floats, Ints, Sparse, row_numbers, scramble, sparse
from whyrec.runtime.parallel import run_all, spans

WALKS_AT_ONCE = 200_000
REACH = 1.25  # in lengths of the scale: on 1 to 5, agreement is (5 - the difference) / 5
LEAST_AGREEMENT = 0.05  # for ratings that lie off the scale


def agreement(first: Floats, second: Floats, scale: list[float]) -> Floats:
    """1 for equal ratings, and 0.2 for the two ends of the scale."""
    agreed: Floats = (1 - np.abs(first - second) / (REACH * (scale[1] - scale[0]) or 1)).clip(LEAST_AGREEMENT)
    return agreed


@dataclass(frozen=True)
class Walker:
    """Draws are keyed by the walk and its step, so no result depends on how the work is shared out."""

    by_user: Sparse  # users × items: ratings
    by_item: Sparse  # the same, transposed
    scale: list[float]

    def move(self, users: Ints, walks: Ints, step: int) -> Ints:
        """To one of each user's items, then to one of its raters in proportion to their agreement."""
        entries = _any_entry(self.by_user, users, scramble(walks, step, 0))
        items, given = self.by_user.indices[entries], self.by_user.data[entries]
        reached, waiting, draw = np.empty_like(users), np.arange(len(users)), 1
        while len(waiting):  # by rejection, which needs no table of pairs of raters
            raters = _any_entry(self.by_item, items[waiting], scramble(walks[waiting], step, draw))
            reached[waiting] = self.by_item.indices[raters]
            agreed = agreement(given[waiting], self.by_item.data[raters], self.scale)
            waiting, draw = waiting[scramble(walks[waiting], step, draw + 1) >= agreed], draw + 2
        return reached

    def visits(self, count: int, stop: float, kept: int) -> Sparse:
        """Users × users: the mean visits of `count` walks, the start included. A row has at most `kept` entries."""
        batches = spans(self.by_user.shape[0], max(WALKS_AT_ONCE // count, 1))
        rows = run_all(lambda span: _thinned(self._visits_from(*span, count, stop), span[0], kept), batches)
        return csr_array(vstack(rows, format="csr"))

    def _visits_from(self, first: int, last: int, count: int, stop: float) -> Sparse:
        walks = np.arange(first * count, last * count)
        walks = walks[np.diff(self.by_user.indptr[first : last + 1])[walks // count - first] > 0]
        shape, users, step = (last - first, self.by_user.shape[0]), walks // count, 0
        total = sparse(np.zeros(0), np.zeros(0), np.zeros(0), shape)
        while len(walks):
            total = total + sparse(np.ones(len(walks)), walks // count - first, users, shape)
            going, step = scramble(walks, step) >= stop, step + 1
            walks = walks[going]
            users = self.move(users[going], walks, step)
        return total / np.float32(count)


def _any_entry(matrix: Sparse, rows: Ints, draws: Floats) -> Ints:
    starts = matrix.indptr[rows]
    entries: Ints = starts + (draws * (matrix.indptr[rows + 1] - starts)).astype(np.int64)
    return entries


def _thinned(visits: Sparse, first: int, kept: int) -> Sparse:
    """Each row's start and its most visited others, who share out the visits of the rest."""
    rows, users = row_numbers(visits.indptr), visits.indices
    moved = users != rows + first
    order = np.lexsort((scramble(rows + first, users), -visits.data, moved, rows))
    chosen = np.sort(order[np.arange(len(order)) - visits.indptr[rows] < kept])
    away = visits.data * moved
    whole, left = (np.bincount(rows[at], away[at], visits.shape[0]) for at in (order, chosen))
    factors = np.where(moved, (whole / left.clip(1e-12))[rows], 1)
    return sparse((visits.data * factors)[chosen], rows[chosen], users[chosen], visits.shape)
