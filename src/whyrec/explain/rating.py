"""The rating that someone would give, from their neighbours': after Herlocker, Konstan and Riedl (2000)."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from whyrec.corpus.corpus import Corpus
from whyrec.errors import QueryError
from whyrec.query import Query
from whyrec.ranking.engine import Engine
from whyrec.ranking.resolve import resolve
from whyrec.reason import Reason
from whyrec.runtime.arrays import Floats, Ints, Sparse, gather, largest, row_numbers, row_of
from whyrec.sources.base import SMALLEST_CROWD
from whyrec.sources.walks import DAMPING

NEIGHBOURS = 50
FULL_TRUST = 50  # a correlation over fewer shared items counts in proportion
GOOD = 0.75  # this far up the scale: 4 of 5


class RatingTable:
    """Everyone's standing ratings, dislikes included."""

    def __init__(self, corpus: Corpus) -> None:
        if not corpus.ratings.nnz:
            raise QueryError("This model has no ratings to go on. Fit it on events with ratings.")
        self.scale = corpus.signals.rating_scale
        self.by_item: Sparse = corpus.ratings
        self.user_means = corpus.mean_ratings
        self.good = self.scale[0] + GOOD * (self.scale[1] - self.scale[0])
        sums, raters = self.by_item @ np.ones(len(corpus.users)), np.diff(self.by_item.indptr)
        self.mean = float(sums.sum() / raters.sum())
        # An offset from one or two raters could be worked back to their ratings.
        self.item_offsets = (sums - self.mean * raters) / (raters + DAMPING)
        self.item_offsets[raters < SMALLEST_CROWD] = 0

    def on_scale(self, rating: float) -> float:
        return round(float(min(max(rating, self.scale[0]), self.scale[1])), 4)

    @staticmethod
    def offsets(mean: float, standing: float, leniency: float) -> list[Reason]:
        """The ledger of a rating made of the overall mean, the item's offset and the asker's."""
        of_item = f"This is rated {'above' if standing > 0 else 'below'} the average"
        of_asker = f"You rate the same things {'higher' if leniency > 0 else 'lower'} than others do"
        lines = (Reason("users", None, standing, of_item), Reason("users", None, leniency, of_asker))
        return [Reason("users", None, mean, "The average of all ratings"), *(line for line in lines if line.value)]


@dataclass(frozen=True)
class Rater:
    """One asker, whose neighbours are found once for any number of items."""

    table: RatingTable
    items: Ints
    ratings: Floats
    absent: Ints  # users who cannot be neighbours: the asker, and the erased

    @property
    def discerning(self) -> bool:
        """Ratings that are all alike correlate with nobody's."""
        return len(np.unique(self.ratings)) > 1

    def without(self, item: int) -> "Rater":
        kept = self.items != item
        return self if kept.all() else replace(self, items=self.items[kept], ratings=self.ratings[kept])

    @cached_property
    def similarities(self) -> Floats:
        """By user, the Pearson correlation over the items that both rated."""
        matrix = self.table.by_item
        entries, starts = gather(matrix.indptr, self.items)
        users, theirs = matrix.indices[entries], matrix.data[entries].astype(np.float64)
        mine = self.ratings[row_numbers(starts)]

        def total(values: Floats) -> Floats:
            return np.bincount(users, values, matrix.shape[1])

        shared = total(np.ones(len(users)))
        mine, theirs = (side - total(side)[users] / shared[users] for side in (mine, theirs))
        spread = np.sqrt(total(mine**2) * total(theirs**2))
        correlation = np.where(spread > 1e-9, total(mine * theirs) / spread.clip(1e-9), 0.0)
        correlation[self.absent] = 0
        trusted: Floats = (correlation * shared.clip(max=FULL_TRUST) / FULL_TRUST).round(9)
        return trusted

    def offsets(self, item: int) -> tuple[float, float, float]:
        """The overall mean, the item's offset and the asker's. Item -1 is one that nobody has rated."""
        table = self.table
        surplus = float((self.ratings - table.mean - table.item_offsets[self.items]).sum())
        return table.mean, float(table.item_offsets[item]) if item >= 0 else 0.0, surplus / (len(self.items) + DAMPING)

    def from_means(self, item: int) -> float:
        return self.table.on_scale(sum(self.offsets(item)))

    def neighbours(self, item: int) -> tuple[Ints, Floats]:
        """The users whose ratings of the item count, and those ratings."""
        users, given = row_of(self.table.by_item, item) if item >= 0 else (np.zeros(0, int), np.zeros(0))
        weights = self.similarities[users]
        nearest = largest(weights, NEIGHBOURS)
        nearest = nearest[weights[nearest] > 0]
        return users[nearest], given[nearest]

    def shift(self, item: int) -> float:
        """How far above their own means the neighbours rated the item. There must be some."""
        nearest, given = self.neighbours(item)
        return float(np.average(given - self.table.user_means[nearest], weights=self.similarities[nearest]))


def rater_for(engine: Engine, table: RatingTable, query: Query, hidden: int = -1) -> Rater:
    """The query's history counts as top ratings, and its dislikes as bottom ones."""
    request = resolve(engine.corpus, query, engine.overlay)
    asker, items = request.asker, engine.corpus.items
    past, (low, high) = asker.histories, table.scale
    rated = ~np.isnan(past.rating)
    named = {**dict.fromkeys(query.history, high), **dict.fromkeys(query.dislikes, low)}
    own = {items.place(id_): rating for id_, rating in named.items()}
    own |= dict(zip(past.item[rated].tolist(), past.rating[rated].tolist(), strict=True))
    left_out = {hidden, *map(items.place, query.without), *request.hidden.tolist()}
    places = [place for place in sorted(own.keys() - left_out) if not engine.corpus.sensitive[place]]
    absent = np.concatenate((asker.users[asker.users >= 0], asker.erased))
    return Rater(table, np.array(places, int), np.array([own[place] for place in places], float), absent)
