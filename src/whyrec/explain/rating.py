"""The rating that someone would give: from their neighbours' or, even after a single rating, from random walks."""

from dataclasses import dataclass, replace
from functools import cached_property
from math import fsum

import numpy as np

from whyrec.corpus.corpus import Corpus
from whyrec.errors import QueryError
from whyrec.explain.naming import does, yours
from whyrec.query import Query
from whyrec.ranking.engine import Engine
from whyrec.ranking.resolve import resolve
from whyrec.reason import Reason
from whyrec.runtime.arrays import Floats, Ints, Mask, Sparse, gather, largest, row_numbers, row_of
from whyrec.sources.base import SMALLEST_CROWD
from whyrec.sources.block import Voice
from whyrec.sources.walks import DAMPING, Walks
from whyrec.sources.wording import capital

NEIGHBOURS = 50
FULL_TRUST = 50  # a correlation over fewer shared items counts in proportion
GOOD = 0.75  # this far up the scale: 4 of 5


class RatingTable:
    """Everyone's standing ratings, dislikes included. Item -1 is one that nobody has rated."""

    def __init__(self, corpus: Corpus) -> None:
        if not corpus.ratings.nnz:
            raise QueryError("This model has no ratings to go on. Fit it on events with ratings.")
        self.corpus, self.by_item, self.scale = corpus, corpus.ratings, corpus.signals.rating_scale
        self.good = self.scale[0] + GOOD * (self.scale[1] - self.scale[0])
        sums, raters = self.by_item @ np.ones(len(corpus.users)), np.diff(self.by_item.indptr)
        self.mean = float(sums.sum() / raters.sum())
        self.standings = np.append(_damped(sums - self.mean * raters, raters), 0)

    def of(self, item: int) -> tuple[Ints, Floats]:
        return row_of(self.by_item, item) if item >= 0 else (np.zeros(0, int), np.zeros(0))

    def of_all(self, items: Ints) -> tuple[Ints, Ints, Floats]:
        """For each rating of these items: the item's index among them, the user, and the rating."""
        entries, starts = gather(self.by_item.indptr, items)
        return row_numbers(starts), self.by_item.indices[entries], self.by_item.data[entries]

    def on_scale(self, rating: float) -> float:
        return round(float(min(max(rating, self.scale[0]), self.scale[1])), 4)


def _damped(surplus: Floats, raters: Floats) -> Floats:
    """An offset from one or two raters could be worked back to their ratings."""
    return np.where(raters >= SMALLEST_CROWD, surplus / (raters + DAMPING), 0)


@dataclass(frozen=True)
class Rater:
    """One asker, whose neighbours are found once for any number of items: after Herlocker, Konstan and Riedl (2000)."""

    table: RatingTable
    items: Ints
    ratings: Floats
    counted: Mask  # by user, whether they can be a neighbour
    voice: Voice

    def without(self, item: int) -> "Rater":
        kept = self.items != item
        return self if kept.all() else replace(self, items=self.items[kept], ratings=self.ratings[kept])

    def at_best(self, engine: Engine) -> "Rater":
        """The same asker, under the best method that the model has."""
        if (walks := Walks.among(engine.sources)) and len(self.items):
            return WalkRater(self.table, self.items, self.ratings, self.counted, self.voice, walks)
        return self

    @cached_property
    def closeness(self) -> Floats:
        """By user, the Pearson correlation over the items that both rated."""
        rows, users, theirs = self.table.of_all(self.items)

        def total(values: Floats) -> Floats:
            return np.bincount(users, values, len(self.counted))

        shared = total(np.ones(len(users)))
        mine, theirs = (side - total(side)[users] / shared[users] for side in (self.ratings[rows], theirs))
        spread = np.sqrt(total(mine**2) * total(theirs**2))
        correlation = np.where((spread > 1e-9) & self.counted, total(mine * theirs) / spread.clip(1e-9), 0.0)
        return np.asarray(correlation * shared.clip(max=FULL_TRUST) / FULL_TRUST).round(9)

    def neighbours(self, item: int, most: int = NEIGHBOURS) -> tuple[Ints, Floats]:
        """The users whose ratings of the item count, and those ratings; none if they are too few to stay unknown."""
        users, given = self.table.of(item)
        near = np.flatnonzero(self.closeness[users] > 0)
        if len(near) < SMALLEST_CROWD:
            near = near[:0]
        elif len(near) > most:
            near = near[largest(self.closeness[users[near]], most)]
        return users[near], given[near]

    @cached_property
    def mean(self) -> float:
        return self.table.mean

    def standings(self, items: Ints) -> Floats:
        """How far above the mean each item is rated."""
        return self.table.standings[items]

    @cached_property
    def leniency(self) -> float:
        return float((self.ratings - self.mean - self.standings(self.items)).sum() / (len(self.items) + DAMPING))

    def by_means(self, standing: float) -> list[Reason]:
        """The ledger of a rating made of the overall mean, the item's offset and the asker's."""
        of_item = f"This is rated {'above' if standing > 0 else 'below'} the average"
        way = "higher" if self.leniency > 0 else "lower"
        of_asker = f"{capital(does(self.voice, 'rate'))} the same things {way} than others do"
        offsets = (Reason("users", None, standing, of_item), Reason("users", None, self.leniency, of_asker))
        return [Reason("users", None, self.mean, "The average of all ratings"), *(one for one in offsets if one.value)]

    def from_means(self, item: int) -> float:
        return self.table.on_scale(self.mean + self.standings(np.array([item]))[0] + self.leniency)

    def ledger(self, item: int, named: int = 0) -> tuple[list[Reason], Floats]:
        """The lines that add up to the rating before it is held to the scale, and the neighbours' ratings in them."""
        (users, given), corpus = self.neighbours(item), self.table.corpus
        if not len(users):
            return self.by_means(float(self.table.standings[item])), given
        shift = float(np.average(given - corpus.mean_ratings[users], weights=self.closeness[users]))
        crowd = corpus.words.count_users(len(users))
        way = "above" if shift >= 0 else "below"
        text = f"{crowd} who rate as {does(self.voice, 'do')} put this {way} their own average"
        own = Reason("users", None, float(self.ratings.mean()), f"{self.voice.Your} average rating")
        return [own, Reason("users", None, shift, text, facts={"users": len(users)})], given

    def rating(self, item: int) -> tuple[float, Floats]:
        """And the neighbours' ratings behind it."""
        lines, given = self.ledger(item)
        return self.table.on_scale(fsum(line.value for line in lines)), given


@dataclass(frozen=True)
class WalkRater(Rater):
    """Their neighbours are all whom their walks reach. The means count only users who may be counted."""

    walks: Walks

    @cached_property
    def _starts(self) -> Sparse:
        return self.walks.starts(self.items, self.ratings, self.counted)

    @cached_property
    def closeness(self) -> Floats:
        return self.walks.closeness(self._starts, self.counted)

    @cached_property
    def mean(self) -> float:
        given = self.table.by_item.data[self.counted[self.table.by_item.indices]]
        return float(given.mean(dtype=np.float64)) if len(given) else float(np.mean(self.table.scale))

    def standings(self, items: Ints) -> Floats:
        """With the raters' leniency taken out."""
        rows, users, given = self.table.of_all(items)
        surplus = (given - self.mean - self.walks.leniency[users]) * self.counted[users]
        return _damped(np.bincount(rows, surplus, len(items)), np.bincount(rows, self.counted[users], len(items)))

    def ledger(self, item: int, named: int = 0) -> tuple[list[Reason], Floats]:
        """At most `named` of the asker's ratings get a term each."""
        users, given = self.neighbours(item, most=len(self.counted))
        if self.walks.settings.formula == "plain":
            lines = [Reason("users", None, float(self.ratings.mean()), f"{self.voice.Your} average rating")]
            expected, caution = np.full(len(users), self.mean), 0.0
        else:
            standing = float(self.standings(np.array([item]))[0])
            lines = self.by_means(standing)
            expected, caution = self.mean + standing + self.walks.leniency[users], self.walks.settings.caution
        if len(users):
            surprise = (given - expected) / (self.closeness[users].sum(dtype=np.float64) + caution)
            value = float(self.closeness[users] @ surprise)
            way = "about as" if abs(value) < 0.005 else "higher than" if value > 0 else "lower than"
            text = f"{self.voice.Your} ratings lead to {len(users):,} of its raters, who put it {way} expected"
            terms = self._by_rating(users, surprise, value, named) if named else []
            lines.append(Reason("source", Walks.name, value, text, tuple(terms), {"users": len(users)}))
        return lines, given

    def _by_rating(self, users: Ints, surprise: Floats, total: float, named: int) -> list[Reason]:
        corpus, terms = self.table.corpus, []
        shares = self.walks.by_rating(self._starts, np.bincount(users, surprise, len(self.counted)))
        sizes = np.abs(shares) * (np.diff(self._starts.indptr) >= SMALLEST_CROWD) * ~corpus.unquoted[self.items]
        for at in (at for at in largest(sizes, named) if sizes[at]):
            title = corpus.items.title(self.items[at])
            text = f"{self.voice.You} rated {title} {self.ratings[at]:g} of {self.table.scale[1]:g}"
            terms.append(Reason("item", corpus.items.ids[self.items[at]], float(shares[at]), text))
        if others := int(np.count_nonzero(shares)) - len(terms):
            rest = f"{others:,} {'other ' * bool(terms)}rating{'s' * (others != 1)} of {yours(self.voice)}"
            terms.append(Reason("remainder", None, total - sum(term.value for term in terms), rest))
        elif terms:  # they differ from the total by float32's rounding, which the largest takes up
            terms[0].value += total - float(shares.sum())
        return terms


def rater_for(engine: Engine, table: RatingTable, query: Query, hidden: int = -1) -> Rater:
    """The query's history counts as top ratings, and its dislikes as bottom ones."""
    corpus, request = engine.corpus, resolve(engine.corpus, query, engine.overlay)
    past, (low, high) = request.block.histories, table.scale
    rated = ~np.isnan(past.rating)
    named = {**dict.fromkeys(query.history, high), **dict.fromkeys(query.dislikes, low)}
    own = {corpus.items.place(id_): rating for id_, rating in named.items()}
    own |= dict(zip(past.item[rated].tolist(), past.rating[rated].tolist(), strict=True))
    left_out = {hidden, *map(corpus.items.place, query.without), *request.hidden.tolist()}
    items = [item for item in sorted(own.keys() - left_out) if not corpus.sensitive[item]]
    ratings = np.array([own[item] for item in items], float)
    return Rater(table, np.array(items, int), ratings, request.block.others(corpus), request.block.voice)
