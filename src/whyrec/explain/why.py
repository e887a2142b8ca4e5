"""Where one item stands for a request, and its ledger."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from whyrec.drawing import printable
from whyrec.explain.styles.retell import ledgers
from whyrec.query import Query
from whyrec.ranking.engine import Engine
from whyrec.ranking.ranking import Ranking
from whyrec.reason import Reason


@dataclass(frozen=True, repr=False)
class Standing:
    item: str
    title: str
    rank: int | None  # among all that could be listed; None if it could not be
    score: float
    why: Reason
    notes: tuple[str, ...]

    def to_dict(self) -> dict[str, Any]:
        pick = {"item": self.item, "title": self.title, "rank": self.rank, "score": self.score}
        return {"picks": [pick | {"why": self.why.to_dict()}], "notes": list(self.notes)}

    def __repr__(self) -> str:
        return "\n".join([repr(self.why), *map(printable, self.notes)])


def why(engine: Engine, item: str, query: Query) -> Standing:
    items = engine.corpus.items
    place = items.place(item)
    ranking = engine.rank(query)
    rank, verdict = standing_of(engine, ranking, place)
    ledger = ledgers(engine, ranking, np.array([place]))[0]
    return Standing(items.ids[place], items.title(place), rank, ledger.value, ledger, (*ranking.notes, *verdict))


def standing_of(engine: Engine, ranking: Ranking, item: int) -> tuple[int | None, list[str]]:
    """The item's rank in a list of any length and, if it is not in this list, a sentence that says so."""
    title, query = engine.corpus.items.title(item), ranking.request.query
    if item in ranking.listed:
        return ranking.listed.tolist().index(item) + 1, []
    whole = engine.rank(query.model_copy(update={"k": len(ranking.scores)}))
    if item in whole.listed:
        rank = whole.listed.tolist().index(item) + 1
        return rank, [f"{title} ranks {rank:,}, so it is not among the top {query.k:,}."]
    if removal := whole.removal_of(item):
        return None, [f"{title} is not listed, because the list leaves out {removal.text}."]
    return None, [f"{title} is not listed, because no evidence speaks for it."]
