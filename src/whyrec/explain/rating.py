"""The rating that someone would give, from their neighbours': after Herlocker, Konstan and Riedl (2000)."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
from pydantic import Field

from whyrec.arrays import Floats, Ints, Sparse, gather, largest, row_numbers, row_of
from whyrec.data.corpus import Corpus
from whyrec.errors import QueryError
from whyrec.options import Options, Text, parse
from whyrec.query import Query
from whyrec.ranking.engine import Engine
from whyrec.ranking.resolve import resolve
from whyrec.sources.base import SMALLEST_CROWD

NEIGHBOURS = 50
FULL_TRUST = 50  # a correlation over fewer shared items counts in proportion
GOOD = 0.75  # this far up the scale: 4 of 5
DAMPING = 5  # typical ratings added to each user's and item's, so that few say little


@dataclass(frozen=True)
class PredictedRating:
    rating: float
    basis: Literal["neighbours", "means"]
    neighbours: int  # how many were used
    stars: dict[float, int]  # by rating, how many of them gave it; only crowds large enough to show
    others: int  # the neighbours in smaller crowds

    def to_dict(self) -> dict[str, Any]:
        return asdict(self) | {"stars": {f"{star:g}": count for star, count in self.stars.items()}}


class _Stated(Options):
    ratings: dict[Text, float] = Field(description="By item, the asker's rating.")


class RatingTable:
    """Everyone's standing ratings, dislikes included."""

    def __init__(self, corpus: Corpus) -> None:
        if not corpus.ratings.nnz:
            raise QueryError("This model has no ratings to predict from. Fit it on events with ratings.")
        self.scale = corpus.signals.rating_scale
        self.by_item: Sparse = corpus.ratings
        self.user_means = corpus.mean_ratings
        self.good = self.scale[0] + GOOD * (self.scale[1] - self.scale[0])
        sums, raters = self.by_item @ np.ones(len(corpus.users)), np.diff(self.by_item.indptr)
        self.mean = float(sums.sum() / raters.sum())
        # An offset from one or two raters could be worked back to their ratings.
        self.item_offsets = (sums - self.mean * raters) / (raters + DAMPING)
        self.item_offsets[raters < SMALLEST_CROWD] = 0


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

    def from_means(self, item: int) -> float:
        """Item -1 is one that nobody has rated."""
        table = self.table
        surplus = (self.ratings - table.mean - table.item_offsets[self.items]).sum()
        offset = table.item_offsets[item] if item >= 0 else 0.0
        return self._on_scale(table.mean + offset + surplus / (len(self.items) + DAMPING))

    def neighbours(self, item: int) -> tuple[Ints, Floats]:
        """The users whose ratings of the item count, and those ratings."""
        users, given = row_of(self.table.by_item, item) if item >= 0 else (np.zeros(0, int), np.zeros(0))
        weights = self.similarities[users]
        nearest = largest(weights, NEIGHBOURS)
        nearest = nearest[weights[nearest] > 0]
        return users[nearest], given[nearest]

    def predict(self, item: int) -> PredictedRating:
        nearest, given = self.neighbours(item)
        if len(nearest) < SMALLEST_CROWD:
            return PredictedRating(self.from_means(item), "means", 0, {}, 0)
        deviations = given - self.table.user_means[nearest]
        rating = self._on_scale(self.ratings.mean() + np.average(deviations, weights=self.similarities[nearest]))
        counts = Counter(round(star, 4) for star in given.tolist())
        stars = {star: counts[star] for star in sorted(counts) if counts[star] >= SMALLEST_CROWD}
        return PredictedRating(rating, "neighbours", len(nearest), stars, len(nearest) - sum(stars.values()))

    def _on_scale(self, rating: float) -> float:
        low, high = self.table.scale
        return round(float(min(max(rating, low), high)), 4)


def rater_for(engine: Engine, table: RatingTable, query: Query, stated: Mapping[str, float], hidden: int = -1) -> Rater:
    """The query's history counts as top ratings, and its dislikes as bottom ones."""
    request = resolve(engine.corpus, query, engine.overlay)
    asker, items = request.asker, engine.corpus.items
    past, (low, high) = asker.histories, table.scale
    rated = ~np.isnan(past.rating)
    own = dict(zip(past.item[rated].tolist(), past.rating[rated].tolist(), strict=True))
    for id_, rating in stated.items():
        if not low <= rating <= high:
            raise QueryError(f"The rating of {id_!r} cannot be {rating:g}. Give {low:g} to {high:g}.")
    named = {**dict.fromkeys(query.history, high), **dict.fromkeys(query.dislikes, low), **stated}
    own |= {items.place(id_): rating for id_, rating in named.items()}
    left_out = {hidden, *map(items.place, query.without), *request.hidden.tolist()}
    places = [place for place in sorted(own.keys() - left_out) if not engine.corpus.sensitive[place]]
    absent = np.concatenate((asker.users[asker.users >= 0], asker.erased))
    return Rater(table, np.array(places, int), np.array([own[place] for place in places], float), absent)


def predict_rating(
    engine: Engine, table: RatingTable, item: str, query: Query, ratings: Mapping[Any, float]
) -> PredictedRating:
    stated = parse(_Stated, {"ratings": ratings}, QueryError).ratings
    place = engine.corpus.items.place(item)
    return rater_for(engine, table, query, stated, hidden=place).predict(place)
