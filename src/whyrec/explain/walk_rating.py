"""A rating predicted from precomputed walks, for someone who has rated as little as one item."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from whyrec.explain.rating import Rater
from whyrec.reason import Reason
from whyrec.runtime.arrays import Floats, Ints, Mask, Sparse, gather, largest, row_numbers, row_of
from whyrec.sources.base import SMALLEST_CROWD
from whyrec.sources.walks import DAMPING, Walks


@dataclass(frozen=True)
class WalkRater:
    """One asker, whose walks are added up once for any number of items. They have at least one rating."""

    walks: Walks
    rater: Rater

    @cached_property
    def _counted(self) -> Mask:
        return self.walks.counted(self.rater.absent)

    @cached_property
    def _starts(self) -> Sparse:
        return self.walks.starts(self.rater.items, self.rater.ratings, self._counted)

    @cached_property
    def closeness(self) -> Floats:
        return self.walks.closeness(self._starts, self._counted)

    @cached_property
    def _mean(self) -> float:
        """Of the users who count."""
        ratings = self.walks.corpus.ratings
        given = ratings.data[self._counted[ratings.indices]]
        return float(given.mean(dtype=np.float64)) if len(given) else float(np.mean(self.rater.table.scale))

    @cached_property
    def _leniency(self) -> float:
        surplus = self.rater.ratings - self._mean - self._standings(self.rater.items)
        return float(surplus.sum() / (len(surplus) + DAMPING))

    def _standings(self, items: Ints) -> Floats:
        """How far above the mean each item is rated, once its raters' leniency is taken out."""
        table = self.walks.corpus.ratings
        entries, starts = gather(table.indptr, items)
        rows, users = row_numbers(starts), table.indices[entries]
        surplus = (table.data[entries] - self._mean - self.walks.leniency[users]) * self._counted[users]
        raters = np.bincount(rows, self._counted[users], len(items))
        standings: Floats = np.bincount(rows, surplus, len(items)) / (raters + DAMPING) * (raters >= SMALLEST_CROWD)
        return standings

    def reached(self, item: int) -> tuple[Ints, Floats]:
        """The item's raters whom the walks reach, and their ratings; none if they are too few to stay unknown."""
        users, given = row_of(self.walks.corpus.ratings, item) if item >= 0 else (np.zeros(0, int), np.zeros(0))
        visited = self.closeness[users] > 0
        visited &= np.count_nonzero(visited) >= SMALLEST_CROWD
        return users[visited], given[visited]

    def parts(self, item: int, named: int) -> list[Reason]:
        """They add up to the rating before it is held to the scale. At most `named` ratings get a line each."""
        users, given = self.reached(item)
        settings = self.walks.settings
        if settings.formula == "plain":
            parts = [Reason("users", None, float(self.rater.ratings.mean()), "Your average rating")]
            expected, caution = np.full(len(users), self._mean), 0.0
        else:
            standing = float(self._standings(np.array([item]))[0])
            parts = self.rater.table.offsets(self._mean, standing, self._leniency)
            expected, caution = self._mean + standing + self.walks.leniency[users], settings.caution
        if not len(users):
            return parts
        surprise = (given - expected) / (self.closeness[users].sum(dtype=np.float64) + caution)
        value = float(self.closeness[users] @ surprise)
        way = "about as" if abs(value) < 0.005 else "higher than" if value > 0 else "lower than"
        text = f"Your ratings lead to {len(users):,} of its raters, who put it {way} expected"
        terms = self._by_rating(users, surprise, value, named) if named else ()
        return [*parts, Reason("source", Walks.name, value, text, terms, {"users": len(users)})]

    def _by_rating(self, users: Ints, surprise: Floats, total: float, named: int) -> tuple[Reason, ...]:
        corpus, values = self.walks.corpus, np.zeros(len(self._counted))
        values[users] = surprise
        shares = self.walks.by_rating(self._starts, values)
        nameable = (np.diff(self._starts.indptr) >= SMALLEST_CROWD) & ~corpus.unquoted[self.rater.items]
        sizes, terms = np.abs(shares) * nameable, []
        for at in (at for at in largest(sizes, named) if sizes[at]):
            own = self.rater.items[at]
            text = f"You rated {corpus.items.title(own)} {self.rater.ratings[at]:g} of {self.rater.table.scale[1]:g}"
            terms.append(Reason("item", corpus.items.ids[own], float(shares[at]), text))
        if not (others := int(np.count_nonzero(shares)) - len(terms)):
            # They differ from the total by float32's rounding, which the largest takes up.
            return tuple(replace(t, value=t.value + (total - float(shares.sum())) * (t is terms[0])) for t in terms)
        rest = f"{others:,} {'other ' * bool(terms)}rating{'s' * (others != 1)} of yours"
        return (*terms, Reason("remainder", None, total - sum(term.value for term in terms), rest))
