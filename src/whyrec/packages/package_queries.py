"""What an audience, a bundle, a team or a sequence asks for. In the last three, a query's `k` plays no part."""

from datetime import datetime
from typing import Self

from pydantic import Field, model_validator

from whyrec.options import Options, Text, Texts
from whyrec.query import Level, Offer, Query
from whyrec.rules import Condition

LARGEST = 50


class AudienceQuery(Options):
    k: int = Field(10, ge=1, description="The longest list wanted.")
    offer: Offer = Field("new", description="Customers new to the item, those who may reorder it, or both.")
    worth: bool = Field(False, description="Rank by expected value, not by chance.")
    where: dict[str, Condition] = Field({}, description="Conditions on the customers' attributes.")
    active_since: datetime | None = Field(None, description="Only customers who took anything at or after this time.")
    exclude: Texts = Field((), description="Customers never to list.")
    explain: Level = Field("short", description="How much of each ledger to return.")


class Slot(Options):
    """Places for items that are named, if any are, and that meet every condition."""

    where: dict[str, Condition] = Field({}, description="Conditions on the items' attributes.")
    items: Texts | None = Field(None, description="The items to choose among.")
    count: int = Field(1, ge=1, description="How many items it takes.")
    name: Text | None = Field(None, description="What the answer calls it.")


class BudgetQuery(Query):
    budget: float | None = Field(None, ge=0, description="The most that all the parts may cost together.")
    cost: Text | None = Field(None, description="The items' number field for costs; by default their price.")


class BundleQuery(BudgetQuery):
    slots: tuple[Slot, ...] = Field(description="What the bundle is made of.")

    @model_validator(mode="after")
    def _has_a_usable_size(self) -> Self:
        if not 0 < (size := sum(slot.count for slot in self.slots)) <= LARGEST:
            raise ValueError(f"A bundle's slots take from 1 to {LARGEST} items in all, not {size:,}. Change them.")
        return self


class TeamQuery(BudgetQuery):
    cover: Texts | None = Field(None, description="The fields of `needs` to cover; by default all but numbers.")
    most: int = Field(LARGEST, ge=1, le=LARGEST, description="The largest team wanted.")
    least_wins: int = Field(1, ge=1, description="How many won deals with a need it takes to cover it.")


class SequenceQuery(Query):
    steps: int = Field(5, ge=1, le=LARGEST, description="The longest sequence wanted.")
