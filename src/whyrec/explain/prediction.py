"""The rating that someone would give, by the best method that the model has, with its ledger."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from math import fsum
from typing import Any, Literal

import numpy as np

from whyrec.drawing import printable
from whyrec.errors import QueryError
from whyrec.explain.rating import Rater, RatingTable, rater_for
from whyrec.explain.walk_rating import WalkRater
from whyrec.query import Query
from whyrec.ranking.engine import Engine
from whyrec.ranking.ledger import TERMS_SHOWN
from whyrec.reason import Reason
from whyrec.runtime.arrays import Floats
from whyrec.sources.base import SMALLEST_CROWD
from whyrec.sources.walks import Walks

Basis = Literal["walks", "neighbours", "means"]


@dataclass(frozen=True, repr=False)
class PredictedRating:
    item: str
    title: str
    rating: float
    basis: Basis
    neighbours: int  # how many raters of the item were used
    stars: dict[float, int]  # by rating, how many of them gave it; only crowds large enough to show
    others: int  # the neighbours in smaller crowds
    why: Reason  # in points of the rating scale
    notes: tuple[str, ...]

    def to_dict(self) -> dict[str, Any]:
        stars = {f"{star:g}": count for star, count in self.stars.items()}
        return vars(self) | {"stars": stars, "why": self.why.to_dict(), "notes": list(self.notes)}

    def __repr__(self) -> str:
        return "\n".join([repr(self.why), *map(printable, self.notes)])


@dataclass(frozen=True)
class Predictor:
    """For one asker and any number of items. Item -1 is one that nobody has rated."""

    engine: Engine
    rater: Rater

    @cached_property
    def _walker(self) -> WalkRater | None:
        walks = self.engine.sources.get(Walks.name)
        return WalkRater(walks, self.rater) if isinstance(walks, Walks) and len(self.rater.items) else None

    def account(self, item: int, named: int = 0) -> tuple[Basis, list[Reason], Floats]:
        """The method, the lines that add up to the rating, and the neighbours' ratings behind them."""
        rater = self.rater
        if self._walker:
            given = self._walker.reached(item)[1]
            return "walks" if len(given) else "means", self._walker.parts(item, named), given
        if (given := rater.neighbours(item)[1]).size < SMALLEST_CROWD:
            return "means", rater.table.offsets(*rater.offsets(item)), np.zeros(0)
        crowd, shift = self.engine.corpus.words.count_users(len(given)), rater.shift(item)
        text = f"{crowd} who rate as you do put this {'above' if shift >= 0 else 'below'} their own average"
        own = Reason("users", None, float(rater.ratings.mean()), "Your average rating")
        return "neighbours", [own, Reason("users", None, shift, text, facts={"users": len(given)})], given

    def rating(self, item: int) -> tuple[float, Basis]:
        basis, parts, _ = self.account(item)
        return self.rater.table.on_scale(fsum(part.value for part in parts)), basis

    def notes(self, basis: Basis) -> list[str]:
        words = self.engine.corpus.words
        if not len(self.rater.items):
            return ["There are no ratings of the asker's to go on, so this is what anyone might give."]
        if basis != "means":
            return []
        advice = "" if self._walker else " A fit with --sources default,walks can find some from a single rating."
        return [f"Too few {words.users} like the asker have rated this, so it rests on averages.{advice}"]


def predict_rating(engine: Engine, table: RatingTable, item: str, query: Query) -> PredictedRating:
    if query.similar_to is not None:
        raise QueryError("A rating is predicted for a person. Give a user or ratings in place of `similar_to`.")
    items = engine.corpus.items
    place = items.place(item)
    predictor = Predictor(engine, rater_for(engine, table, query, hidden=place))
    basis, parts, given = predictor.account(place, TERMS_SHOWN.get(query.explain, 0))
    total = fsum(part.value for part in parts)
    rating = table.on_scale(total)
    if table.scale[0] <= total <= table.scale[1]:  # the first line takes up the rounding
        parts[0] = Reason(parts[0].kind, None, parts[0].value + rating - total, parts[0].text)
    else:
        parts.append(Reason("rule", "scale", rating - total, "Held to the end of the scale"))
    why = Reason("total", None, rating, items.title(place), () if query.explain == "score" else tuple(parts))
    counts = Counter(round(star, 4) for star in given.tolist())
    stars = {star: counts[star] for star in sorted(counts) if counts[star] >= SMALLEST_CROWD}
    others, notes = len(given) - sum(stars.values()), tuple(predictor.notes(basis))
    return PredictedRating(items.ids[place], why.text, rating, basis, len(given), stars, others, why, notes)
