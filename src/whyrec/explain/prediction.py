"""A predicted rating, with its ledger."""

from collections import Counter
from dataclasses import dataclass
from math import fsum
from typing import Literal

from whyrec.errors import QueryError
from whyrec.explain.answer import Answer
from whyrec.explain.rating import RatingTable, WalkRater, rater_for
from whyrec.query import Query
from whyrec.ranking.engine import Engine
from whyrec.ranking.ledger import TERMS_SHOWN
from whyrec.reason import Reason
from whyrec.sources.base import SMALLEST_CROWD

Basis = Literal["walks", "neighbours", "means"]


@dataclass(frozen=True, repr=False)
class PredictedRating(Answer):
    item: str
    title: str
    rating: float
    basis: Basis
    neighbours: int  # how many raters of the item were used
    stars: dict[float, int]  # by rating, how many of them gave it; only crowds large enough to show
    others: int  # the neighbours in smaller crowds
    why: Reason  # in points of the rating scale
    notes: tuple[str, ...]

    def rows(self) -> list[Reason]:
        return [self.why]


def predict_rating(engine: Engine, table: RatingTable, item: str, query: Query) -> PredictedRating:
    if query.similar_to is not None:
        raise QueryError("A rating is predicted for a person. Give a user or ratings in place of `similar_to`.")
    items, place = engine.corpus.items, engine.corpus.items.place(item)
    rater = rater_for(engine, table, query, hidden=place).at_best(engine)
    parts, given = rater.ledger(place, TERMS_SHOWN.get(query.explain, 0))
    total = fsum(part.value for part in parts)
    rating = table.on_scale(total)
    if table.scale[0] <= total <= table.scale[1]:  # the first line takes up the rounding
        parts[0].value = parts[0].value + rating - total
    else:
        parts.append(Reason("rule", "scale", rating - total, "Held to the end of the scale"))
    why = Reason("total", None, rating, items.title(place), () if query.explain == "score" else tuple(parts))

    walked, notes = isinstance(rater, WalkRater), []
    basis: Basis = "means" if not len(given) else "walks" if walked else "neighbours"
    if not len(rater.items):
        notes.append("There are no ratings of the asker's to go on, so this is what anyone might give.")
    elif basis == "means":
        advice = "" if walked else " A fit with --sources default,walks can find some from a single rating."
        few = f"Too few {engine.corpus.words.users} like the asker have rated this"
        notes.append(f"{few}, so it rests on averages.{advice}")
    counts = Counter(round(star, 4) for star in given.tolist())
    stars = {star: counts[star] for star in sorted(counts) if counts[star] >= SMALLEST_CROWD}
    others = len(given) - sum(stars.values())
    return PredictedRating(items.ids[place], why.text, rating, basis, len(given), stars, others, why, tuple(notes))
