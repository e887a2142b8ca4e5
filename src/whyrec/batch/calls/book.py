"""The order book: every customer's order lines as they stand now, and the rhythms that they show."""

from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property
from typing import NamedTuple

import numpy as np

from whyrec.corpus.attributes import price_field
from whyrec.corpus.histories import DAY
from whyrec.corpus.recent import with_events
from whyrec.corpus.runs import opens_run, paired
from whyrec.ranking.engine import Engine
from whyrec.runtime.arrays import Floats, Ints, Mask, row_numbers

ESTIMATED = (
    "This model was fitted before whyrec kept order lines. It has each product's first and last order, so the dates "
    "between them and the amounts are estimates. Fit it again for exact figures."
)
FEWEST_ORDERS = 3  # two orders are one gap, and no rhythm
SHORTEST_HABIT = 14  # days from the first order to the last; a burst is no rhythm either
GRACE = 7  # days that even a daily order may be late


class Lines(NamedTuple):
    """In order of user, item and day."""

    user: Ints
    item: Ints
    day: Ints
    quantity: Floats
    price: Floats  # NaN if it is not known

    def take(self, rows: Ints | Mask) -> "Lines":
        return Lines(*(column[rows] for column in self))


class Orders(NamedTuple):
    """An order is a day on which a customer bought anything. In order of user and day."""

    user: Ints
    day: Ints
    lines: Floats
    repeats: Floats  # lines of an item that they had before
    spend: Floats


class Habits(NamedTuple):
    """By pair of a customer and an item that they bought, in order of both."""

    user: Ints
    item: Ints
    start: Ints  # the pair's first line
    orders: Ints
    last: Ints
    gap: Floats  # mean days between orders; 0 after a single one
    since: Ints  # days
    spend: Floats

    def late(self, gaps: float) -> Mask:
        """Where there is a rhythm, and this many of its gaps have passed without an order."""
        regular = (self.orders >= FEWEST_ORDERS) & (self.gap * (self.orders - 1) >= SHORTEST_HABIT)
        late: Mask = regular & (self.since >= np.maximum(gaps * self.gap, self.gap + GRACE))
        return late

    def of(self, user: int) -> slice:
        return slice(*self.user.searchsorted(np.array([user, user + 1], self.user.dtype)))


@dataclass(frozen=True)
class OrderBook:
    lines: Lines
    users: int
    start: int  # days since 1970
    today: int
    counted: bool  # there are quantities
    estimated: bool  # see ESTIMATED

    @property
    def span(self) -> int:
        return self.today - self.start + 1

    @cached_property
    def priced(self) -> bool:
        return bool((self.lines.price > 0).any())

    @cached_property
    def spend(self) -> Floats:
        """By line. Without prices each counts 1, so that customers can still be compared with their past."""
        lines = self.lines
        return np.nan_to_num(lines.quantity * lines.price) if self.priced else np.ones(len(lines.day))

    @cached_property
    def opens_pair(self) -> Mask:
        return opens_run(self.lines.user, self.lines.item)

    @cached_property
    def orders(self) -> Orders:
        keys, order = np.unique(paired(self.lines.user, self.lines.day - self.start), return_inverse=True)
        sums = (np.bincount(order, amounts, len(keys)) for amounts in (None, ~self.opens_pair, self.spend))
        return Orders(keys >> 32, (keys & 0xFFFFFFFF) + self.start, *sums)

    @cached_property
    def habits(self) -> Habits:
        lines, start = self.lines, np.flatnonzero(self.opens_pair)
        orders = np.diff(start, append=len(lines.day))
        last = lines.day[start + orders - 1]
        gap, spend = (last - lines.day[start]) / (orders - 1).clip(1), np.add.reduceat(self.spend, start)
        return Habits(lines.user[start], lines.item[start], start, orders, last, gap, self.today - last, spend)


def date_of(day: int) -> date:
    return date(1970, 1, 1) + timedelta(int(day))


def list_prices(engine: Engine) -> Floats:
    """By item, today's price; NaN without one. The model keeps its logarithm, which is good for six digits."""
    chances, known = engine.chances, engine.corpus.items.attributes
    if not len(chances.item_sizes):  # there are no prices, or the model is old
        prices = known.numbers.get(price_field(known.kinds)) if len(chances.item_values) else None
        return np.full(len(engine.corpus.items), np.nan) if prices is None else np.where(prices > 0, prices, np.nan)
    return np.array([float(f"{price:.6g}") for price in np.exp(chances.item_values - chances.item_sizes).tolist()])


def order_book(engine: Engine) -> OrderBook:
    """With the orders in feedback, and without erased users. A stray date counts as the nearest day of the data."""
    corpus, kept = engine.corpus, engine.corpus.orders
    start, today, prices = int(corpus.start // DAY), int(corpus.now // DAY), list_prices(engine)
    if kept:
        size = len(kept.item)
        quantity = kept.quantity.astype(np.float64).round(4) if len(kept.quantity) else np.ones(size)
        price = kept.price if len(kept.price) else np.full(size, np.nan)
        lines, estimated = Lines(row_numbers(kept.starts), kept.item, kept.day, quantity, price), False
    else:
        lines, estimated = _from_histories(engine, prices)
    if engine.overlay.added:
        lines = _with_feedback(engine, lines)
    lines = lines._replace(price=np.where(np.isnan(lines.price), prices[lines.item], lines.price))
    if len(erased := engine.overlay.absent(corpus.users)):
        lines = lines.take(~np.isin(lines.user, erased))
    lines = _merged(lines._replace(day=lines.day.clip(start, today)))
    return OrderBook(lines, len(corpus.users), start, today, bool((lines.quantity != 1).any()), estimated)


def _from_histories(engine: Engine, prices: Floats) -> tuple[Lines, bool]:
    """A pair's middle orders are spread evenly, and moved to the nearest day with a known order of the customer."""
    past, values = engine.corpus.histories, engine.chances.item_values
    pairs = np.flatnonzero(past.held & ((past.strength > 0) | ~np.isnan(past.rating)))
    user, item = past.row[pairs], past.item[pairs]
    first, last = ((times[pairs].clip(0) // DAY).astype(np.int64) for times in (past.first, past.last))
    counts = np.minimum(past.times[pairs], last - first + 1)
    starts = np.append(0, counts.cumsum())
    pair = row_numbers(starts)
    share = (np.arange(len(pair)) - starts[pair]) / (counts - 1).clip(1)[pair]
    wanted = paired(user[pair], np.rint(last[pair] - share * (last - first)[pair]).astype(np.int64))
    known = np.unique(np.append(paired(user, first), paired(user, last)))
    after = known.searchsorted(wanted)
    early, late = known[(after - 1).clip(0)], known[after]
    nearest = np.where(np.abs(wanted - early) < late - wanted, early, late)
    is_near = np.abs(nearest - wanted) <= ((last - first) / counts / 2)[pair]
    day = (np.where(is_near, nearest, wanted) & 0xFFFFFFFF).astype(np.int32)
    quantity = np.ones(len(pairs))
    if len(values):
        usual_lines = np.exp(values[item] + engine.customers.size_of(user, item, np.ones(len(pairs), bool)))
        quantity = np.nan_to_num(usual_lines / prices[item]).round().clip(1)
    lines = Lines(user[pair], item[pair], day, quantity[pair], prices[item][pair])
    return lines, bool(engine.corpus.span_days and ((counts > 2).any() or len(values)) and not engine.corpus.lines)


def _with_feedback(engine: Engine, lines: Lines) -> Lines:
    """Feedback has no prices. An order that states no quantity is taken to be of 1."""
    corpus, added, kept = engine.corpus, [], np.ones(len(lines.day), bool)
    for id_, events in engine.overlay.added.items():
        if (user := corpus.users.find(id_)) is None:
            continue
        own, recent = slice(*lines.user.searchsorted([user, user + 1])), with_events(corpus, user, events)
        kept[own] = np.isin(lines.item[own], recent.history.item)  # the others were returned in full
        for item, change in recent.changes.items():
            for time, sign in change.orders:
                there = (lines.item[own] == item) & (lines.day[own] == time // DAY)
                if sign < 0:
                    kept[own] &= ~there
                elif not there.any():
                    added.append((user, item, time // DAY, change.size if change.size > 0 else 1.0, np.nan))
    columns = zip(lines.take(kept), np.array(added).reshape(-1, len(lines)).T, strict=True)
    return Lines(*(np.append(old, new.astype(old.dtype)) for old, new in columns))


def _merged(lines: Lines) -> Lines:
    """In order, and with one line for each user, item and day."""
    steps = np.diff(paired(lines.user, lines.item))
    if ((steps > 0) | ((steps == 0) & (np.diff(lines.day) > 0))).all():
        return lines
    lines = lines.take(np.lexsort((lines.day, lines.item, lines.user)))
    starts = np.flatnonzero(opens_run(lines.user, lines.item, lines.day))
    quantity, spend = (np.add.reduceat(column, starts) for column in (lines.quantity, lines.quantity * lines.price))
    return lines.take(starts)._replace(quantity=quantity, price=spend / quantity.clip(1e-9))
