"""A row for each customer: how likely they are to fall silent, what that would cost, and how they have changed."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from math import isnan
from pathlib import Path
from typing import Any

import numpy as np

from whyrec.batch.assignments import control_group, own_table
from whyrec.batch.calls.book import ESTIMATED, OrderBook, date_of, order_book
from whyrec.batch.calls.lapse import FEWEST_OF_EACH, check_history, lapses_of
from whyrec.batch.calls.lapse_reasons import LapseReasons
from whyrec.batch.calls.previous import DATA_UNTIL
from whyrec.batch.calls.queries import AccountsRequest
from whyrec.batch.calls.roster import Roster
from whyrec.batch.calls.standing import standing_of
from whyrec.batch.calls.summary import OF_ACCOUNTS
from whyrec.batch.calls.table import MONEY, CallList, plain_cell
from whyrec.errors import QueryError
from whyrec.ranking.engine import Engine
from whyrec.reason import Reason
from whyrec.runtime.arrays import Ints, Mask
from whyrec.sources.base import SMALLEST_CROWD
from whyrec.sources.wording import abridged

STOPPED_GAPS = 2
MOST_STOPPED = 3
_COLUMNS: dict[str, type] = {
    "state": str,
    "lapse_chance": float,
    "value_at_stake": float,
    "spend": float,
    "usual_spend": float,
    "trend": float,
    "season_trend": float,
    "orders": int,
    "last_order": date,
    "stopped_buying": str,
    "reason": str,
    DATA_UNTIL: date,
}
_OF_MONEY = ("value_at_stake", "spend", "usual_spend")
_FEW_OUTCOMES = (
    "There are no lapse chances: under {few} customers have gone {days:,} days without an order, or under {few} have "
    "not. Try another --days, or fit on a longer export."
)


@dataclass(frozen=True, repr=False)
class Accounts(CallList):
    """A row for each customer, by value at stake. An order is a day with a purchase, and a gap their mean time between
    orders.

    - `state`: the first that fits. `lapsed`: no order in the period, nor for two gaps. `slipping`: after three orders,
      none for three gaps and three weeks; or both trends are down by a third. `new`: the first order was in the period.
      `growing`: both trends are up by a third. Otherwise `steady`.
    - `lapse_chance`: of no order in the period after the data. It is a logistic regression on ten earlier days, whose
      lines are `base`, `recency`, `frequency`, `size`, `repeats` and `range`. It is empty if under five customers fell
      silent, or under five did not.
    - `value_at_stake`: that times `usual_spend`; a third of it after one order, and two thirds after two.
    - `spend`: in the last period, without full returns or sensitive items. `usual_spend`: their mean for a period, over
      the last year.
    - `trend`: `spend` against the year before; -0.25 is a quarter less. `season_trend`: against the same days a year
      ago.
    - `stopped_buying`: the dearest products with three orders and none for twice their gap, which others still buy.
    - `orders`, `last_order`, `reason` and `data_until`.

    A model of 0.1.0 has only the first and last order of each product, so its rows are estimates.
    """

    days: int = 0
    ledgers: Mapping[str, Reason] = field(default_factory=dict)  # by user, the log-odds of a lapse

    def to_dict(self) -> dict[str, Any]:
        """`days`, `notes` and `accounts`, each with its ledger as `why`."""
        rows = (dict(zip(self.columns, map(plain_cell, row), strict=True)) for row in self.rows)
        accounts = [row | {"why": (why := self.ledgers.get(row["user"])) and why.to_dict()} for row in rows]
        return {"days": self.days, "accounts": accounts, "notes": list(self.notes)}

    def __repr__(self) -> str:
        return f"<whyrec.Accounts: {self.lists:,} customers, {self.days:,} days>"


def checked_book(engine: Engine, days: int) -> OrderBook:
    if engine.is_guarded:
        raise QueryError("Accounts tell of other customers, so a guarded model has none. Ask the model itself.")
    if not engine.corpus.span_days:
        raise QueryError("Accounts need orders with times. Add a `time` column to the events, and fit again.")
    check_history(book := order_book(engine), days)
    return book


def accounts(
    engine: Engine, query: AccountsRequest, file: Path | None, everyone: list[str], assignments: Path | None = None
) -> Accounts:
    corpus, days, notes = engine.corpus, query.days, list[str]()
    book = checked_book(engine, days)
    roster = Roster(engine, query, file, everyone, [*_COLUMNS, "why"], notes)
    standing, lapses = standing_of(book, days), lapses_of(book, days)
    notes += [ESTIMATED] * book.estimated + [_FEW_OUTCOMES.format(few=FEWEST_OF_EACH, days=days)] * (not lapses)
    if not book.priced:
        notes.append("The data has no prices, so trends and the order of the rows go by order lines, not by money.")
    chances = np.where(standing.orders > 0, lapses.chances if lapses else np.nan, np.nan).round(4)
    at_stake = (chances * standing.expected).round(2)
    worth = np.where(standing.orders > 0, at_stake if lapses else standing.expected, -1)

    places = [place for place in roster.places if not query.state or standing.state[place] in query.state]
    if assignments:
        withheld = control_group(own_table(assignments), corpus.users)
        places = [place for place in places if place not in withheld]
    places = roster.by_owner(roster.top(sorted(places, key=lambda place: (-worth[place], place))))
    if lacking := sum(not standing.orders[place] for place in places):
        notes.append(f"{lacking:,} of the customers have no order, or returned all, and so no state or chance.")
    amounts = at_stake, standing.spend.round(2), standing.yearly.round(2)
    trends = standing.trend("before").round(3), standing.trend("seasonal").round(3)
    figures = [
        [None if isnan(one) else one for one in row] for row in np.array([chances, *amounts, *trends]).T.tolist()
    ]
    reasons, gone = LapseReasons(book, standing, lapses, corpus.words), stopped(engine, book)
    rows, ledgers = [], {}
    for place in places:
        if why := reasons.ledger(place, corpus.users.title(place)):
            ledgers[corpus.users.ids[place]] = why
        names = [corpus.described(item) for item in book.habits.item[dearest(book, place, gone)].tolist()]
        orders = int(standing.orders[place])
        last = date_of(standing.last[place]) if orders else None
        told = "; ".join(abridged(names, MOST_STOPPED)) or None, reasons.sentence(place, why), date_of(book.today)
        rows.append((*roster.opening(place), standing.state[place], *figures[place], orders, last, *told))

    columns = roster.columns | _COLUMNS
    shown = {name: at for at, name in enumerate(columns) if book.priced or name not in _OF_MONEY}
    formats = dict.fromkeys(_OF_MONEY, MONEY) | dict.fromkeys(("trend", "season_trend"), "+0%;-0%;0%")
    return Accounts(
        {name: columns[name] for name in shown},
        [[row[at] for at in shown.values()] for row in rows],
        len(rows),
        roster.by,
        tuple(notes),
        formats=formats | {"lapse_chance": f'0%" in {days} days"'},
        summary=OF_ACCOUNTS,
        carried=roster.carried,
        days=days,
        ledgers=ledgers,
    )


def nameable(engine: Engine) -> Mask:
    """By item: neither a charge, nor hidden."""
    shown = ~engine.corpus.unquoted
    shown[engine.overlay.absent(engine.corpus.items)] = False
    return shown


def stopped(engine: Engine, book: OrderBook) -> Mask:
    """By pair of the book's habits. What a whole crowd stopped buying at once was withdrawn, or is out of season."""
    habits, size = book.habits, len(engine.corpus.items)
    last_sold = np.zeros(size, int)
    np.maximum.at(last_sold, habits.item, habits.last)
    on_sale = (last_sold[habits.item] >= habits.last + habits.gap) | (
        np.bincount(habits.item, minlength=size)[habits.item] < SMALLEST_CROWD
    )
    gone: Mask = habits.late(STOPPED_GAPS) & on_sale & nameable(engine)[habits.item]
    return gone


def dearest(book: OrderBook, user: int, among: Mask) -> Ints:
    """Those of a customer's pairs, by what they spent on each."""
    own = book.habits.of(user)
    pairs = own.start + np.flatnonzero(among[own])
    return np.asarray(pairs[np.argsort(-book.habits.spend[pairs].round(4), kind="stable")])
