"""How the asker's neighbours rated an item: the histogram of Herlocker, Konstan and Riedl (2000)."""

from dataclasses import dataclass

import numpy as np

from whyrec.arrays import Floats, Ints
from whyrec.data.words import Words
from whyrec.errors import QueryError
from whyrec.explain.rating import Rater, RatingTable, rater_for
from whyrec.explain.styles.telling import part, require_history, told
from whyrec.ranking.engine import Engine
from whyrec.ranking.ranking import Ranking
from whyrec.reason import Reason
from whyrec.sources.base import SMALLEST_CROWD

STYLE = "neighbours"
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
    corpus, query = engine.corpus, ranking.request.query
    if not corpus.ratings.nnz:
        raise QueryError("The neighbours style needs events with ratings, and this model has none. Try style rules.")
    require_history(STYLE, ranking.request)
    if query.user is None and not query.dislikes:
        raise QueryError(
            "The neighbours style needs ratings that differ. Give a user, or dislikes beside the history, "
            "or try style rules."
        )
    rater = rater_for(engine, RatingTable(corpus), query, {})
    return [_tell(rater.without(item), item, corpus.words) for item in items.tolist()]


def _tell(rater: Rater, item: int, words: Words) -> Reason:
    if not rater.discerning:
        return told(STYLE, f"Your ratings are too few or too alike to find {words.users} who rate as you do")
    predicted, high = rater.predict(item), rater.table.scale[1]
    if predicted.basis != "neighbours":
        return told(STYLE, f"Too few {words.users} who rate as you do have rated this")
    bars = histogram(rater.neighbours(item)[1], rater.table.scale)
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
    if sum(bar.count for bar in bars) < predicted.neighbours:
        parts.append(part("remainder", None, "The rest, too few to show, rated it lower"))

    crowd = f"{words.count_users(predicted.neighbours)} who rate as you do"
    guess = f"give this about {predicted.rating:.1f} of {high:g}"
    text = f"You may {guess}, going by {crowd}"
    if good := [bar for bar in bars if bar.low >= rater.table.good]:
        count, least = sum(bar.count for bar in good), good[-1].low
        who = "all" if count == predicted.neighbours else f"{count:,}"
        text += f"; {who} of them gave it {least:g}{' or more' * (least < good[0].high)}"
    return told(STYLE, text, parts, rating=predicted.rating, neighbours=predicted.neighbours)
