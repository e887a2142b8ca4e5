"""Where each account stands: against its own rhythm, its own past and the season."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, get_args

import numpy as np

from whyrec.batch.calls.book import FEWEST_ORDERS, OrderBook
from whyrec.batch.calls.queries import DAYS, State
from whyrec.runtime.arrays import Floats, Ints, Mask

YEAR = 364  # days, so that weekdays match
CHANGE = 1 / 3  # a smaller one is neither growth nor a slip
SILENT_GAPS, LAPSED_GAPS = 3, 2
SHORTEST_SILENCE = 21  # days; anyone may take a holiday
FEWEST_PEERS = 20  # customers, for their trade together to show a season


@dataclass(frozen=True)
class Standing:
    """By user. `spend` is that of the last `days`, and the other amounts are for periods as long."""

    days: int
    orders: Ints
    first: Ints
    last: Ints
    idle: Ints
    gap: Floats  # mean days between orders; 0 after a single one
    spend: Floats
    before: Floats  # their mean in the year before the period; NaN for a newer customer
    seasonal: Floats  # what the season would lead one to expect; NaN if it cannot be told
    yearly: Floats  # their mean in the year up to today
    quiet: Mask  # they have stopped ordering, by their own rhythm
    state: list[State | None]  # None without an order

    @cached_property
    def expected(self) -> Floats:
        """What they would spend in a period if they stayed. One large order is no habit, so it counts only in part."""
        expected: Floats = self.yearly.round(2) * np.minimum(self.orders / FEWEST_ORDERS, 1)
        return expected

    def trend(self, against: Literal["before", "seasonal"]) -> Floats:
        return _change(self.spend, getattr(self, against))


def _change(spend: Floats, base: Floats) -> Floats:
    change: Floats = spend / np.where(base > 0, base, np.nan) - 1
    return change


def usual_days(book: OrderBook) -> int:
    """The period where none is asked for."""
    return max(min(DAYS, book.span // 2), 1)


def standing_of(book: OrderBook, days: int) -> Standing:
    orders, today = book.orders, book.today
    starts = orders.user.searchsorted(np.arange(book.users + 1))
    counts, padded = np.diff(starts), np.append(orders.day, today)
    first, last = np.where(counts > 0, padded[[starts[:-1], starts[1:] - 1]], today)
    idle, gap = today - last, (last - first) / (counts - 1).clip(1)

    def total(after: int, until: int, spend: bool = True) -> Floats:
        within = (orders.day > after) & (orders.day <= until)
        return np.bincount(orders.user[within], orders.spend[within] if spend else None, book.users)

    def periods(until: int) -> Floats:
        """How many the customer had in the year up to that day. The time of a young one counts as a whole period."""
        lengths: Floats = (until - first + 1).clip(days, max(YEAR, days)) / days
        return lengths

    cut, year = today - days, max(YEAR, days)
    is_new = first > cut
    spend, before = total(cut, today), np.where(is_new, np.nan, total(cut - year, cut) / periods(cut))
    # One whose first order falls in the past's window was chosen for spending there, and would bias the season.
    peers = first <= cut - days
    seasonal = np.full(book.users, np.nan)
    if np.count_nonzero(peers) >= FEWEST_PEERS and before[peers].sum() > 0:
        seasonal = before * spend[peers].sum() / before[peers].sum()
    seasonal = np.where(first <= cut - YEAR, total(cut - YEAR, today - YEAR), seasonal)

    usual_gap = np.median(gap[counts > 1]) if (counts > 1).any() else days
    expected_gap = np.where(counts >= FEWEST_ORDERS, gap, (last - first + usual_gap) / counts.clip(1))
    # A year ago they were as silent, and then came back.
    resting = (first <= cut - YEAR) & (seasonal == 0) & (last > today - YEAR)
    lapsed = ~resting & (idle >= np.maximum(days, LAPSED_GAPS * expected_gap))
    silent = ~resting & (counts >= FEWEST_ORDERS) & (idle >= np.maximum(SHORTEST_SILENCE, SILENT_GAPS * gap))
    silent &= last - first >= SHORTEST_SILENCE

    changes = np.array([_change(spend, before), _change(spend, seasonal)])
    # With under two orders a period, the period's edge decides the trend.
    falling = (np.fmax(*changes) <= -CHANGE) & (total(cut - year, cut, False) / periods(cut) >= 2) & (seasonal != 0)
    rising = (np.fmin(*changes) >= CHANGE) & (total(cut, today, False) >= 2)
    tests = {"lapsed": lapsed, "slipping": silent | falling, "new": is_new, "growing": rising, "steady": counts > 0}
    codes = np.select(list(tests.values()), [get_args(State).index(name) for name in tests], -1)
    state = [get_args(State)[code] if count else None for code, count in zip(codes.tolist(), counts, strict=True)]
    yearly = total(today - year, today) / periods(today)
    return Standing(days, counts, first, last, idle, gap, spend, before, seasonal, yearly, lapsed | silent, state)
