"""What a call about one of a customer's own products would be for, and how to say so."""

from dataclasses import dataclass

import numpy as np

from whyrec.batch.calls.book import FEWEST_ORDERS, OrderBook
from whyrec.batch.calls.queries import PURPOSES
from whyrec.batch.calls.standing import Standing
from whyrec.corpus.words import Words
from whyrec.runtime.arrays import Ints
from whyrec.sources.wording import ago, length

WIN_BACK, OVERDUE, CROSS_SELL, DUE = range(len(PURPOSES))
NONE = -1  # they bought it too lately to want it again
OVERDUE_GAPS = 1.5
DUE_GAPS = 0.75


@dataclass(frozen=True)
class Purposes:
    book: OrderBook
    standing: Standing
    codes: Ints  # by pair of the book's habits

    def reason(self, user: int, item: int, words: Words) -> str | None:
        """For a win back or an overdue product; None for any other."""
        habits, standing, own = self.book.habits, self.standing, self.book.habits.of(user)
        at = own.start + int(habits.item[own].searchsorted(item))
        if at >= own.stop or habits.item[at] != item or self.codes[at] not in (WIN_BACK, OVERDUE):
            return None
        orders, since = int(habits.orders[at]), float(habits.since[at])
        if self.codes[at] == WIN_BACK:
            return f"{silence(standing, user)}. Ordered this {times(orders)}, {'last ' * (orders > 1)}{ago(since)}"
        days = self.book.orders.day[slice(*self.book.orders.user.searchsorted([user, user + 1]))]
        others = f"Has ordered other {words.items} {times(int((days > habits.last[at]).sum()))} since"
        return f"Ordered {times(orders)}, {every(habits.gap[at])}, but not for {length(since)}. {others}"


def purposes_of(book: OrderBook, standing: Standing) -> Purposes:
    habits = book.habits
    again = habits.orders > 1
    # After one order, the gap is that of the others who came back for the item, or else of everyone.
    counts, sums = (np.bincount(habits.item, again * own) for own in (1, habits.gap))
    usual = (sums + (np.median(habits.gap[again]) if again.any() else book.span)) / (counts + 1)
    gap = np.where(again, habits.gap, usual[habits.item])
    # They have ordered since it fell due, and left it out.
    passed_over = habits.late(OVERDUE_GAPS) & (standing.last[habits.user] >= habits.last + habits.gap)
    tests = standing.quiet[habits.user], passed_over, habits.since >= DUE_GAPS * gap
    return Purposes(book, standing, np.select(tests, (WIN_BACK, OVERDUE, DUE), NONE))


def silence(standing: Standing, user: int) -> str:
    orders, lack = int(standing.orders[user]), f"No order for {length(standing.idle[user])}"
    if orders < FEWEST_ORDERS:
        return f"{lack}, after ordering {times(orders)}"
    return f"{lack}, after {orders:,} orders {every(standing.gap[user])}"


def times(count: int) -> str:
    return {1: "once", 2: "twice"}.get(count) or f"{count:,} times"


def every(gap: float) -> str:
    return f"about every {length(gap).removeprefix('1 ')}"
