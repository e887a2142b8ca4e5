"""Tagsplanations, after Vig, Sen and Riedl (2009): how well each tag fits an item, and how much the asker likes it.

Tags are the items' categories and lists, or else their words. Preference is the asker's mean rating of items with the
tag or, if their ratings do not vary, the part of their items that has it. Relevance is the correlation of other
people's preference with their rating, or taking, of this item.

A part's `facts` are `preference`, `items` and `relevance`.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from whyrec.corpus.attributes import Attributes
from whyrec.errors import QueryError
from whyrec.explain.naming import does
from whyrec.explain.rating import Rater, RatingTable, rater_for
from whyrec.explain.styles.base import Explainer, part
from whyrec.reason import Reason
from whyrec.runtime.arrays import Floats, Ints, Sparse, gather, row_numbers, row_of, sparse
from whyrec.runtime.linear import submatrix
from whyrec.sources.base import SMALLEST_CROWD
from whyrec.sources.wording import listed, times_usual

SHOWN = {"score": 5, "short": 5, "detailed": 10}
NAMED = 2  # in the sentence
SMOOTHING = 0.05  # the share with which a user's mean rating joins those of a tag's items
MOST_RATERS = 2000  # an even sample of so many gives a correlation to within about 0.02


@dataclass(frozen=True)
class Liking:
    """What the asker makes of one tag."""

    tag: int
    relevance: float | None
    preference: float
    items: int  # how many of the asker's have the tag
    liked: bool
    brief: str
    full: str


def preference(weighted_ratings: Floats, shares: Floats, mean: Floats | float) -> Floats:
    """From the sums, over rated items, of rating × share and of share."""
    return np.asarray((weighted_ratings + SMOOTHING * mean) / (shares + SMOOTHING))


def correlation(first: Floats, second: Floats) -> float | None:
    """None if too few people or too little variety lie behind it."""
    if len(first) < SMALLEST_CROWD or min(first.std(), second.std()) < 1e-6:
        return None
    return float(np.corrcoef(first, second)[0, 1])


def tag_shares(attributes: Attributes) -> Sparse:
    """Items × features: the part of an item's tags that each is. Words stand in where there are no categories."""
    kinds = np.array(list(attributes.kinds.values()), str)[attributes.field_numbers]
    items, features = row_numbers(attributes.matrix.indptr), attributes.matrix.indices
    harmless = ~np.isin(np.arange(len(kinds)), attributes.unspoken)
    is_tag = harmless & np.isin(kinds, ("category", "list"))
    kept = (is_tag if is_tag.any() else harmless & (kinds == "text"))[features]
    items, counts = items[kept], attributes.matrix.data[kept]
    return sparse(counts / np.bincount(items, counts)[items], items, features[kept], attributes.matrix.shape)


class TagsExplainer(Explainer):
    def prepare(self) -> None:
        self.attributes, memo = self.corpus.items.attributes, self.engine.memo
        self.shares = memo["tag_shares"] = memo["tag_shares"] if "tag_shares" in memo else tag_shares(self.attributes)
        if not self.shares.nnz:
            raise QueryError("The tags style needs items with tags, categories or text. Fit with such an items table.")
        self.require_history()
        rater = rater_for(self.engine, RatingTable(self.corpus), self.query) if self.corpus.ratings.nnz else None
        # Ratings that are all alike tell no tag from another.
        self.rater = rater if rater and len(np.unique(rater.ratings)) > 1 else None

    def explain(self, at: int, item: int) -> Reason:
        if not len(tags := row_of(self.shares, item)[0]):
            return self.reason("This has no tags")
        likings = self._by_ratings(self.rater, item, tags) if self.rater else self._by_taking(item, tags)
        distinct: dict[str, Liking] = {}  # a tag often repeats a category
        for liking in sorted(likings, key=lambda liking: (-(liking.relevance or 0), -liking.preference)):
            distinct.setdefault(self.attributes.values[liking.tag].casefold(), liking)
        if not (found := list(distinct.values())):
            return self.reason(f"Nothing in {self.voice.your} history shares a tag with this")
        named = sorted((liking for liking in found if liking.liked), key=lambda liking: liking.items == 1)[:NAMED]
        shown = [liking for n, liking in enumerate(found) if n < SHOWN[self.query.explain] or liking in named]
        phrases = listed([f"{self.attributes.name(liking.tag)} ({liking.brief})" for liking in named or shown[:NAMED]])
        lead = f"Fits {self.voice.your} taste for" if named else f"Outside {self.voice.your} usual taste:"
        return self.reason(f"{lead} {phrases}", map(self._part, shown))

    def _part(self, liking: Liking) -> Reason:
        facts = {"size": round(liking.preference, 4), "preference": round(liking.preference, 4), "items": liking.items}
        text = f"{self.attributes.name(liking.tag)}: {liking.full}"
        if liking.relevance is not None:
            facts["relevance"] = round(liking.relevance, 4)
            text += f"; relevance {liking.relevance:z.2f}"
        return part("feature", self.attributes.ref(liking.tag), text, **facts)

    def _by_ratings(self, rater: Rater, item: int, tags: Ints) -> Iterator[Liking]:
        """Relevance is how its raters' rating of the item goes with their preference for the tag in other items."""
        kept, mean = self.nameable[rater.items] & (rater.items != item), float(rater.ratings.mean())
        shares = submatrix(self.shares, rater.items[kept], tags).astype(np.float64)
        stars = preference(rater.ratings[kept] @ shares, shares.sum(axis=0), mean).tolist()
        counts, (surplus, leanings) = np.count_nonzero(shares, axis=0).tolist(), self._raters(item, tags)
        for tag, star, count, leaning in zip(tags.tolist(), stars, counts, leanings, strict=True):
            if count:
                brief = f"{star:.1f} of {rater.table.scale[1]:g}"
                full = f"{does(self.voice, 'rate')} it {brief}, over {self.words.count_items(count)}"
                # Above the asker's own mean, or plainly good even for someone who rates everything well.
                liked = star >= min(mean, rater.table.good)
                yield Liking(tag, correlation(surplus, leaning), star, count, liked, brief, full)

    def _raters(self, item: int, tags: Ints) -> tuple[Floats, Floats]:
        """Above each rater's own mean: their rating of the item and, as tags × raters, their preferences."""
        users, given = row_of(self.corpus.ratings, item)
        sample = np.flatnonzero(self.counted[users])
        sample = sample[:: len(sample) // MOST_RATERS + 1]
        past, means = self.corpus.histories.take(users[sample]), self.corpus.mean_ratings[users[sample]]
        other, columns = ~np.isnan(past.rating) & (past.item != item) & self.nameable[past.item], self.shares[:, tags]
        sums, shares = (
            (past.matrix(np.where(other, values, 0), len(self.nameable)) @ columns).toarray().T
            for values in (past.rating, 1)
        )
        return given[sample] - means, preference(sums, shares, means) - means

    def _by_taking(self, item: int, tags: Ints) -> Iterator[Liking]:
        """Relevance is how, over all users, taking the item goes with the part of their other items with the tag."""
        own, took = self.liked[self.liked != item], self._count(np.array([item]))
        itself = took * self.nameable[item]
        others = self._taken - itself
        users = np.flatnonzero(self.counted & (others > 0))
        counts = np.count_nonzero(submatrix(self.shares, own, tags), axis=0)
        for tag, count in zip(tags[counts > 0].tolist(), counts[counts > 0].tolist(), strict=True):
            holders = row_of(self.attributes.holders, tag)[0]
            tagged, relevance = self._count(holders[self.nameable[holders]]), None
            if took[users].sum() >= SMALLEST_CROWD:
                relevance = correlation(took[users], (tagged - itself)[users] / others[users])
            share, usual = count / len(own), float(tagged @ self.counted / max(self._taken @ self.counted, 1))
            brief = f"{count:,} of {self.voice.your} {self.words.count_items(len(own))}"
            brief = f"{self.voice.your} only {self.words.item}" if len(own) == 1 else brief
            full = f"{brief}, {times_usual(share / usual)} the usual share" if usual else brief
            yield Liking(tag, relevance, share, count, share >= usual, brief, full)

    @cached_property
    def _taken(self) -> Ints:
        return self._count(np.flatnonzero(self.nameable))

    def _count(self, items: Ints) -> Ints:
        """By user, how many of these items they took."""
        takers = self.corpus.takers
        return np.bincount(takers.indices[gather(takers.indptr, items)[0]], minlength=len(self.counted))
