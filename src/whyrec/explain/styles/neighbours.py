"""How the asker's neighbours rated an item: the histogram of Herlocker, Konstan and Riedl (2000).

It needs ratings. The bars are exactly the neighbours behind a predicted rating. If under 3 raters correlate with the
asker, it counts the 20 with the nearest histories, and is approximate. A rating that under 3 gave shares a bar.

Its `facts` are `neighbours`, and `rating` or `mean`. A part's are `users`, `lowest` and `highest`.
"""

from dataclasses import dataclass

import numpy as np

from whyrec.errors import QueryError
from whyrec.explain.naming import does, yours
from whyrec.explain.rating import RatingTable, rater_for
from whyrec.explain.styles.base import Explainer, part
from whyrec.reason import Reason
from whyrec.runtime.arrays import Floats, gather, largest
from whyrec.sources.base import SMALLEST_CROWD

BY_HISTORY = 20  # fewer than by ratings, since one shared item is enough to qualify
STEPS = 10  # finer ratings share a bar


@dataclass(frozen=True)
class Bar:
    low: float
    high: float
    count: int


def histogram(ratings: Floats, scale: list[float]) -> list[Bar]:
    """Highest first. A crowd too small to show joins the next below; at the bottom, it is left out."""
    ratings = ratings.astype(np.float64).round(4)
    steps = np.floor(STEPS * (ratings - scale[0]) / ((scale[1] - scale[0]) or 1) + 1e-6)
    bars, pooled = [], []
    for step in np.unique(steps)[::-1]:
        pooled += ratings[steps == step].tolist()
        if len(pooled) >= SMALLEST_CROWD:
            bars.append(Bar(min(pooled), max(pooled), len(pooled)))
            pooled = []
    return bars


class NeighboursExplainer(Explainer):
    def prepare(self) -> None:
        if not self.corpus.ratings.nnz:
            raise QueryError(
                "The neighbours style needs events with ratings, and this model has none. Try style rules."
            )
        self.require_history()
        self.table = RatingTable(self.corpus)
        self.rater = rater_for(self.engine, self.table, self.query)

    def explain(self, at: int, item: int) -> Reason:
        top, crowd = self.table.scale[1], self.words.count_users
        rating, given = self.rater.without(item).rating(item)
        if len(given):
            text = f"{self.voice.You} may give this about {rating:.1f} of {top:g}, going by {crowd(len(given))}"
            text += f" who rate as {does(self.voice, 'do')}"
            drawn = self._drawn(text, given, rating=rating)
            for reason in drawn.walk():  # the bars count the very ratings that the prediction is computed from
                reason.approximate = False
            return drawn
        if len(given := self._by_history(item)) < SMALLEST_CROWD:
            return self.reason(f"Too few {self.words.users} like {self.voice.them} have rated this")
        mean = round(float(given.mean(dtype=np.float64)), 1)
        text = (
            f"Rated {mean:.1f} of {top:g} on average by {crowd(len(given))} whose history overlaps {yours(self.voice)}"
        )
        return self._drawn(text, given, mean=mean)

    def _by_history(self, item: int) -> Floats:
        """Where ratings are too sparse to correlate: those of the raters whose histories are nearest, by cosine."""
        takers, (users, given) = self.corpus.takers, self.table.of(item)
        fellows = takers.indices[gather(takers.indptr, self.liked[self.liked != item])[0]]
        shared = np.bincount(fellows, minlength=len(self.counted))[users] * self.counted[users]
        closeness = shared / np.sqrt(np.diff(self.corpus.histories.starts)[users].clip(1))
        nearest = largest(closeness, BY_HISTORY)
        return np.asarray(given[nearest[closeness[nearest] > 0]])

    def _drawn(self, text: str, ratings: Floats, **facts: float) -> Reason:
        """With a part for each bar and, if there are good ratings to show, a clause that counts them."""
        bars, parts = histogram(ratings, self.table.scale), []
        for bar in bars:
            label = f"{bar.count:,} rated it {bar.low:g}" + f" to {bar.high:g}" * (bar.low < bar.high)
            parts.append(part("users", None, label, size=bar.count, users=bar.count, lowest=bar.low, highest=bar.high))
        if sum(bar.count for bar in bars) < len(ratings):
            parts.append(part("remainder", None, "The rest, too few to show, rated it lower"))
        if good := [bar for bar in bars if bar.low >= self.table.good]:
            count, least = sum(bar.count for bar in good), good[-1].low
            who = "all" if count == len(ratings) else f"{count:,}"
            text += f"; {who} of them gave it {least:g}{' or more' * (least < good[0].high)}"
        return self.reason(text, parts, **facts, neighbours=len(ratings))
