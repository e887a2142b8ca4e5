"""What an audience is asked with, and what it returns."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from pydantic import Field

from whyrec.drawing import printable
from whyrec.options import Options, Texts
from whyrec.query import Level, Offer
from whyrec.reason import Reason
from whyrec.result import Explained
from whyrec.rules import Condition


class AudienceQuery(Options):
    k: int = Field(10, ge=1, description="The longest list wanted.")
    offer: Offer = Field("new", description="Customers new to the item, those who may reorder it, or both.")
    worth: bool = Field(False, description="Rank by expected value, not by chance.")
    where: dict[str, Condition] = Field({}, description="Conditions on the customers' attributes.")
    active_since: datetime | None = Field(None, description="Only customers who took anything at or after this time.")
    exclude: Texts = Field((), description="Customers never to list.")
    explain: Level = Field("short", description="How much of each ledger to return.")


@dataclass(frozen=True, slots=True)
class Prospect(Explained):
    user: str
    title: str
    rank: int
    score: float
    why: Reason

    def to_dict(self) -> dict[str, Any]:
        named = {"user": self.user, "title": self.title, "rank": self.rank, "score": self.score}
        return named | {"reason": self.reason, "why": self.why.to_dict()}


@dataclass(frozen=True, repr=False)
class Audience:
    """Customers, best first. `notes` say why the list is short, or why its chances are rough."""

    picks: tuple[Prospect, ...]
    notes: tuple[str, ...] = ()

    @property
    def users(self) -> list[str]:
        return [pick.user for pick in self.picks]

    def __getitem__(self, index: int) -> Prospect:
        return self.picks[index]

    def __iter__(self) -> Iterator[Prospect]:
        return iter(self.picks)

    def __len__(self) -> int:
        return len(self.picks)

    def to_dict(self) -> dict[str, Any]:
        return {"picks": [pick.to_dict() for pick in self.picks], "notes": list(self.notes)}

    def __repr__(self) -> str:
        picks = [f"{pick.rank}. {pick.title} ({pick.chance:.1%})  {pick.reason}" for pick in self.picks]
        return "\n".join(map(printable, [*picks, *self.notes]))
