"""What each customer ordered on each day. Histories keep only a pair's first and last, too little to see a trend."""

from dataclasses import dataclass, fields

from whyrec.runtime.arrays import Floats, Ints


@dataclass(frozen=True)
class OrderLines:
    """A line is all of one item that one customer bought on one day. Purchases returned in full are left out."""

    starts: Ints  # by user; a row's lines are in order of item, then day
    item: Ints
    day: Ints  # since 1970
    quantity: Floats  # empty if the events have none
    price: Floats  # of one unit, NaN where it is missing; empty if the events have none

    def columns(self) -> dict[str, Floats]:
        return {own.name: getattr(self, own.name) for own in fields(self)[1:]}
