"""How the asker's neighbours rated an item: the histogram of Herlocker, Konstan and Riedl (2000)."""

from dataclasses import dataclass, replace

import numpy as np

from whyrec.corpus.corpus import Corpus
from whyrec.corpus.words import Words
from whyrec.errors import QueryError
from whyrec.explain.naming import nameable
from whyrec.explain.rating import Rater, RatingTable, rater_for
from whyrec.explain.styles.telling import part, require_history, told
from whyrec.ranking.engine import Engine
from whyrec.ranking.ranking import Ranking
from whyrec.reason import Reason
from whyrec.runtime.arrays import Floats, Ints, gather, largest, row_of
from whyrec.sources.base import SMALLEST_CROWD

STYLE = "neighbours"
BY_HISTORY = 20  # fewer than by ratings, since one shared item is enough to qualify
STEPS = 10  # finer ratings share a bar


@dataclass(frozen=True)
class Bar:
    low: float
    high: float
    count: int

    @property
    def label(self) -> str:
        return f"{self.low:g}" if self.low == self.high else f"{self.low:g} to {self.high:g}"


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


def tell(engine: Engine, ranking: Ranking, items: Ints) -> list[Reason]:
    corpus, request = engine.corpus, ranking.request
    if not corpus.ratings.nnz:
        raise QueryError("The neighbours style needs events with ratings, and this model has none. Try style rules.")
    require_history(STYLE, request)
    rater, past = rater_for(engine, RatingTable(corpus), request.query), request.asker.histories
    own = past.item[past.held & (past.strength > 0) & nameable(engine)[past.item]]
    return [
        _by_ratings(rater.without(item), item, corpus.words) or _by_history(corpus, rater, own[own != item], item)
        for item in items.tolist()
    ]


def _by_ratings(rater: Rater, item: int, words: Words) -> Reason | None:
    """Exact: the bars count the very ratings that the prediction is computed from."""
    given = rater.neighbours(item)[1]
    if len(given) < SMALLEST_CROWD:
        return None
    rating = rater.table.on_scale(rater.ratings.mean() + rater.shift(item))
    parts, praise = _drawn(given, rater.table)
    text = (
        f"You may give this about {rating:.1f} of {rater.table.scale[1]:g}, "
        f"going by {words.count_users(len(given))} who rate as you do{f'; {praise}' * bool(praise)}"
    )
    retold = told(STYLE, text, rating=rating, neighbours=len(given))
    return replace(retold, approximate=False, parts=tuple(replace(bar, approximate=False) for bar in parts))


def _by_history(corpus: Corpus, rater: Rater, own: Ints, item: int) -> Reason:
    """Where ratings are too sparse to correlate: the raters whose histories are nearest the asker's, by cosine."""
    shared = np.bincount(corpus.takers.indices[gather(corpus.takers.indptr, own)[0]], minlength=len(corpus.users))
    shared[rater.absent] = 0
    users, given = row_of(rater.table.by_item, item)
    closeness = shared[users] / np.sqrt(np.diff(corpus.histories.starts)[users].clip(1))
    nearest = largest(closeness, BY_HISTORY)
    given = given[nearest[closeness[nearest] > 0]]
    if len(given) < SMALLEST_CROWD:
        return told(STYLE, f"Too few {corpus.words.users} like you have rated this")
    parts, praise = _drawn(given, rater.table)
    mean = round(float(given.mean(dtype=np.float64)), 1)
    text = (
        f"Rated {mean:.1f} of {rater.table.scale[1]:g} on average by {corpus.words.count_users(len(given))} "
        f"whose history overlaps yours{f'; {praise}' * bool(praise)}"
    )
    return told(STYLE, text, parts, mean=mean, neighbours=len(given))


def _drawn(ratings: Floats, table: RatingTable) -> tuple[list[Reason], str]:
    """A part for each bar and, if there are good ratings to show, a clause that counts them."""
    bars = histogram(ratings, table.scale)
    parts = [
        part(
            "users",
            None,
            f"{bar.count:,} rated it {bar.label}",
            size=bar.count,
            users=bar.count,
            lowest=bar.low,
            highest=bar.high,
        )
        for bar in bars
    ]
    if sum(bar.count for bar in bars) < len(ratings):
        parts.append(part("remainder", None, "The rest, too few to show, rated it lower"))
    if not (good := [bar for bar in bars if bar.low >= table.good]):
        return parts, ""
    count, least = sum(bar.count for bar in good), good[-1].low
    who = "all" if count == len(ratings) else f"{count:,}"
    return parts, f"{who} of them gave it {least:g}{' or more' * (least < good[0].high)}"
