"""Several items offered as one answer."""

from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from math import fsum
from typing import Any

import numpy as np

from whyrec.drawing import printable
from whyrec.explain.styles.retell import ledgers
from whyrec.query import Query
from whyrec.ranking.engine import Engine
from whyrec.ranking.ranking import Ranking
from whyrec.reason import Reason, reason_as_html
from whyrec.result import Pick

STOPPED_EARLY = "The search reached its limit, so a better answer may exist. Narrow the request to be sure."


@dataclass(frozen=True, slots=True)
class Part(Pick):
    """A pick whose `rank` is its place in the package."""

    role: str  # its slot, the needs that it covers, or its step
    cost: float | None = None
    covers: tuple[str, ...] = ()  # in a team, each need as `field=value`

    def to_dict(self) -> dict[str, Any]:
        return Pick.to_dict(self) | {"role": self.role, "cost": self.cost, "covers": list(self.covers)}


@dataclass(frozen=True, repr=False)
class Package:
    """`text` sums it up or, if it has no picks, says why there can be none."""

    text: str
    picks: tuple[Part, ...] = ()
    notes: tuple[str, ...] = ()
    proven: bool = True  # the search was complete
    cheapest: float | None = None  # if nothing meets the budget, the least that would do

    def __bool__(self) -> bool:
        return bool(self.picks)

    @property
    def items(self) -> list[str]:
        return [pick.item for pick in self.picks]

    @property
    def score(self) -> float:
        return fsum(pick.score for pick in self.picks)

    @property
    def cost(self) -> float | None:
        costs = [pick.cost for pick in self.picks if pick.cost is not None]
        return round(fsum(costs), 9) if costs and len(costs) == len(self.picks) else None

    @property
    def why(self) -> Reason:
        """The score by part. Each part's own ledger splits it further."""
        parts = tuple(Reason("item", pick.item, pick.score, pick.title) for pick in self.picks)
        return Reason("total", None, self.score, self.text, parts)

    def to_dict(self) -> dict[str, Any]:
        whole = {"text": self.text, "score": self.score, "cost": self.cost, "cheapest": self.cheapest}
        picks = [pick.to_dict() for pick in self.picks]
        return whole | {"proven": self.proven, "why": self.why.to_dict(), "picks": picks, "notes": list(self.notes)}

    def __repr__(self) -> str:
        picks = [f"{one.rank}. {one.title} ({one.score:.2f})  {one.role}. {one.reason}" for one in self.picks]
        return "\n".join(map(printable, [self.text, *picks, *self.notes]))

    def _repr_html_(self) -> str:
        picks = "".join(f"<li>{escape(pick.role)}{reason_as_html(pick.why)}</li>" for pick in self.picks)
        return f"<p>{escape(self.text)}</p><ol>{picks}</ol>" + "".join(f"<p>{escape(n)}</p>" for n in self.notes)


def scored(engine: Engine, query: Query) -> Ranking:
    """Every item's score and the rules' removals. A package makes its own list."""
    return engine.rank(query.model_copy(update={"k": 1}))


def general_notes(engine: Engine, ranking: Ranking) -> list[str]:
    """The ranking's notes, but for the one on the length of its list."""
    return list(ranking.general_notes)


def ledgers_of(engine: Engine, ranking: Ranking, items: Sequence[int]) -> list[Reason]:
    return ledgers(engine, ranking, np.array(items, int))
