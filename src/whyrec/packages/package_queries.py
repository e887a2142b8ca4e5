"""What an audience, a bundle, a team or a sequence asks for. In the last three, a query's `k` plays no part."""

from datetime import datetime
from typing import Self

from pydantic import Field, model_validator

from whyrec.options import Options, Text, Texts
from whyrec.query import Level, Offer, Query
from whyrec.rules import Condition

LARGEST = 50


class AudienceQuery(Options):
    """What `Model.audience` takes. A score is the log of the chance, and reasons speak of the customer.

    It leaves out those who dislike the item or whom a standing rule keeps from it. An item that is hidden or out of
    stock has no audience. One that nobody has bought gets the line `resemblance`, which shifts the chances to those who
    lately bought products with its words or categories.
    """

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
    """Fill every slot with distinct items, at most 50, for the highest total score within the budget.

    With a budget, items with no cost are left out. A cap counts over the whole bundle, and a pin comes before any other
    choice. The search is exact, but stops after a fixed number of steps; `proven` is then false.
    """

    slots: tuple[Slot, ...] = Field(description="What the bundle is made of.")

    @model_validator(mode="after")
    def _has_a_usable_size(self) -> Self:
        if not 0 < (size := sum(slot.count for slot in self.slots)) <= LARGEST:
            raise ValueError(f"A bundle's slots take from 1 to {LARGEST} items in all, not {size:,}. Change them.")
        return self


class TeamQuery(BudgetQuery):
    """The fewest partners that cover every need and, of such teams, the one with the highest total score.

    A partner covers a value if its form lists it, or if it has won a deal that had it. One member is enough for each
    value; use the rule `share` if all must have it.
    """

    cover: Texts | None = Field(None, description="The fields of `needs` to cover; by default all but numbers.")
    most: int = Field(LARGEST, ge=1, le=LARGEST, description="The largest team wanted.")
    least_wins: int = Field(1, ge=1, description="How many won deals with a need it takes to cover it.")


class SequenceQuery(Query):
    """Each step is the best item once the earlier ones are the latest in the history. It does not look ahead."""

    steps: int = Field(5, ge=1, le=LARGEST, description="The longest sequence wanted.")
