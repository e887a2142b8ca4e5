"""A tag's relevance to an item, and a user's preference for it: after Vig, Sen and Riedl (2009)."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from whyrec.corpus.corpus import Corpus
from whyrec.runtime.arrays import Floats, Ints, Mask, Sparse, gather, row_numbers, row_of, sparse
from whyrec.runtime.linear import submatrix
from whyrec.sources.base import SMALLEST_CROWD

SMOOTHING = 0.05  # the share with which a user's mean rating joins those of a tag's items
MOST_RATERS = 2000  # an even sample of so many gives a correlation to within about 0.02


def preference(weighted_ratings: Floats, shares: Floats, mean: Floats | float) -> Floats:
    """From the sums, over rated items, of rating × share and of share."""
    return np.asarray((weighted_ratings + SMOOTHING * mean) / (shares + SMOOTHING))


def correlation(first: Floats, second: Floats) -> float | None:
    """None if too few people or too little variety lie behind it."""
    if len(first) < SMALLEST_CROWD or min(first.std(), second.std()) < 1e-6:
        return None
    return float(np.corrcoef(first, second)[0, 1])


def tag_shares(corpus: Corpus) -> Sparse:
    """Items × features: the part of an item's tags that each is. Words stand in where there are no categories."""
    attributes = corpus.items.attributes
    kinds = np.array(list(attributes.kinds.values()), str)[attributes.field_numbers]
    items, features = row_numbers(attributes.matrix.indptr), attributes.matrix.indices
    harmless = ~np.isin(np.arange(len(kinds)), attributes.unspoken)
    is_tag = harmless & np.isin(kinds, ("category", "list"))
    kept = (is_tag if is_tag.any() else harmless & (kinds == "text"))[features]
    items, counts = items[kept], attributes.matrix.data[kept]
    return sparse(counts / np.bincount(items, counts)[items], items, features[kept], attributes.matrix.shape)


@dataclass(frozen=True)
class Crowd:
    """What other users' histories say about tags."""

    corpus: Corpus
    shares: Sparse  # items × features
    usable: Mask  # by item
    counted: Mask  # by user

    def relevance_by_ratings(self, item: int, tags: Ints) -> list[float | None]:
        """Over the item's raters: how their rating of it goes with their preference for each tag in other items."""
        users, given = row_of(self.corpus.ratings, item)
        sample = np.flatnonzero(self.counted[users])
        sample = sample[:: len(sample) // MOST_RATERS + 1]
        past, means = self.corpus.histories.take(users[sample]), self.corpus.mean_ratings[users[sample], None]
        other = ~np.isnan(past.rating) & (past.item != item) & self.usable[past.item]
        columns = self.shares[:, tags]
        sums, shares = (
            (past.matrix(np.where(other, values, 0), len(self.usable)) @ columns).toarray()
            for values in (past.rating, 1)
        )
        leanings = preference(sums, shares, means) - means
        return [correlation(given[sample] - means[:, 0], leaning) for leaning in leanings.T]

    def relevance_by_taking(self, item: int, tags: Ints) -> list[float | None]:
        """Over all users: how taking the item goes with the part of their other items that has each tag."""
        took = np.zeros(len(self.counted))
        took[self.corpus.takers_of(item)] = 1
        own = took * self.usable[item]
        others = self._taken - own
        users = np.flatnonzero(self.counted & (others > 0))
        if took[users].sum() < SMALLEST_CROWD:
            return [None] * len(tags)
        return [correlation(took[users], (self._taken_with(tag) - own)[users] / others[users]) for tag in tags.tolist()]

    def usual_part(self, tag: int) -> float:
        """Of all that users took, the part that has the tag."""
        return float(self._taken_with(tag)[self.counted].sum() / max(self._taken[self.counted].sum(), 1))

    def shares_of(self, items: Ints, tags: Ints) -> Floats:
        return submatrix(self.shares, items, tags).astype(np.float64)

    @cached_property
    def _taken(self) -> Ints:
        return self._count(np.flatnonzero(self.usable))

    def _taken_with(self, tag: int) -> Ints:
        holders = row_of(self.corpus.items.attributes.holders, tag)[0]
        return self._count(holders[self.usable[holders]])

    def _count(self, items: Ints) -> Ints:
        takers = self.corpus.takers
        return np.bincount(takers.indices[gather(takers.indptr, items)[0]], minlength=len(self.counted))
