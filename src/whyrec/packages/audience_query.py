"""What an audience is asked with."""

from datetime import datetime

from pydantic import Field

from whyrec.options import Options, Texts
from whyrec.query import Level, Offer
from whyrec.rules import Condition


class AudienceQuery(Options):
    k: int = Field(10, ge=1, description="The longest list wanted.")
    offer: Offer = Field("new", description="Customers new to the item, those who may reorder it, or both.")
    worth: bool = Field(False, description="Rank by expected value, not by chance.")
    where: dict[str, Condition] = Field({}, description="Conditions on the customers' attributes.")
    active_since: datetime | None = Field(None, description="Only customers who took anything at or after this time.")
    exclude: Texts = Field((), description="Customers never to list.")
    explain: Level = Field("short", description="How much of each ledger to return.")
