"""Several items offered as one answer."""

from dataclasses import dataclass
from html import escape
from math import fsum
from typing import Any

from whyrec.explain.answer import Answer
from whyrec.reason import Reason
from whyrec.result import Pick, cells_of, pick_as_html
from whyrec.tabular import Cells, paragraphs


@dataclass(frozen=True, slots=True)
class Part(Pick):
    """A pick whose `rank` is its place in the package."""

    role: str  # its slot, the needs that it covers, or its step
    cost: float | None = None
    covers: tuple[str, ...] = ()  # in a team, each need as `field=value`

    def to_dict(self) -> dict[str, Any]:
        return Pick.to_dict(self) | {"role": self.role, "cost": self.cost, "covers": list(self.covers)}


@dataclass(frozen=True, repr=False)
class Package(Answer):
    """A bundle, a team or a sequence. `text` sums it up or, if it has no picks, says why there can be none."""

    text: str
    picks: tuple[Part, ...] = ()
    notes: tuple[str, ...] = ()
    proven: bool = True  # the search was complete
    cheapest: float | None = None  # if nothing meets the budget, the least that would do

    derived = ("score", "cost", "why")

    def __bool__(self) -> bool:
        return bool(self.picks)

    @property
    def items(self) -> list[str]:
        """The parts' ids."""
        return [pick.item for pick in self.picks]

    @property
    def score(self) -> float:
        """The sum of the parts' scores."""
        return fsum(pick.score for pick in self.picks)

    @property
    def cost(self) -> float | None:
        """The total, if every part has one."""
        costs = [pick.cost for pick in self.picks if pick.cost is not None]
        return round(fsum(costs), 9) if costs and len(costs) == len(self.picks) else None

    @property
    def why(self) -> Reason:
        """The score by part. Each part's own ledger splits it further."""
        parts = tuple(Reason("item", pick.item, pick.score, pick.title) for pick in self.picks)
        return Reason("total", None, self.score, self.text, parts)

    def rows(self) -> list[str]:
        picks = [f"{one.rank}. {one.title} ({one.score:.2f})  {one.role}. {one.reason}" for one in self.picks]
        return [self.text, *picks]

    def _cells(self) -> Cells:
        return cells_of(self.picks, role=str, cost=float)

    def _drawn(self) -> str:
        picks = "".join(f"<li>{escape(pick.role)}{pick_as_html(pick.why)}</li>" for pick in self.picks)
        return f"<p>{escape(self.text)}</p><ol>{picks}</ol>" + paragraphs(self.notes)


def amount(figure: float) -> str:
    """As money, unless that would lose a part of it."""
    is_money = round(figure, 2) == round(figure, 6)
    return f"{figure:,.2f}".removesuffix(".00") if is_money else f"{figure:,.6f}".rstrip("0")
