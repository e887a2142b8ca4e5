"""Whom to call, about what, and what it is worth."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, date, datetime
from functools import partial
from itertools import groupby, starmap
from typing import NamedTuple

import numpy as np

from whyrec.batch.calls.customer_columns import Cells, CustomerColumns
from whyrec.batch.calls.previous import DATA_UNTIL, earlier_rows
from whyrec.batch.calls.queries import CallQuery
from whyrec.batch.calls.spelled_ids import Finder
from whyrec.batch.calls.table import MONEY, PERCENT, SCORE, CallList, by_owner, heading
from whyrec.batch.lists import user_lists
from whyrec.batch.workers import Runner
from whyrec.corpus.corpus import Corpus
from whyrec.corpus.histories import DAY
from whyrec.data.reading import Reading
from whyrec.errors import QueryError
from whyrec.query import Query
from whyrec.ranking.engine import Engine
from whyrec.result import Result
from whyrec.runtime.arrays import Mask

Pitched = dict[int, dict[str, bool]]  # user -> item -> whether it was taken up
_COLUMNS: dict[str, type] = {
    "account_value": float,
    "rank": int,
    "item": str,
    "title": str,
    "offer": str,
    "status": str,
    "chance": float,
    "expected_value": float,
    "reason": str,
    "score": float,
    DATA_UNTIL: date,
}


class _Account(NamedTuple):
    """What a worker sends back of one customer's list."""

    worth: float | None  # None if the list is empty
    rows: list[tuple[object, ...]]
    notes: Sequence[str]


def call_list(runner: Runner, query: CallQuery, everyone: list[str], reading: Reading) -> CallList:
    engine, corpus, notes = runner.engine, runner.engine.corpus, list[str]()
    _check(engine, query)
    known = CustomerColumns(corpus.users, query.customers, notes)
    carried = {heading(name, ["user", *_COLUMNS]): cells for name, cells in map(known.column, query.carried)}
    by = next(iter(carried)) if query.by else None
    owners: Cells = carried[by] if by else [None] * len(corpus.users)
    if (names := known.names()) and names not in carried.values():
        carried = {"name": names} | carried
    places = _chosen(engine, query, everyone if query.users is None else query.users, known.kept(query))
    pitched = _pitched(corpus, query, reading, notes)

    asked, until = _without_charges(corpus, query.shared()), day_of(corpus.now)

    def lists(task: str, some: list[int], shared: Query, rows: bool) -> Iterator[tuple[int, _Account]]:
        made = runner.map(partial(_accounts, shared, pitched, query.rest, rows), some, task)
        return zip(some, starmap(_Account, made), strict=True)

    if query.top or query.top_each:  # reasons cost most, so they are written only for the accounts that stay
        valued = lists("Valuing accounts", places, asked.model_copy(update={"explain": "score"}), rows=False)
        places = _top({place: own.worth for place, own in valued if own.worth is not None}, owners, query)

    blocks, values, list_notes = {}, {}, Counter[str]()
    for place, own in lists("Making lists", places, asked, rows=True):
        list_notes.update(own.notes)
        if own.worth is not None:
            start = (corpus.users.ids[place], *(cells[place] for cells in carried.values()))
            blocks[place], values[place] = [(*start, *row, until) for row in own.rows], own.worth
    if empty := len(places) - len(blocks):
        notes.append(f"{empty:,} of the customers have nothing to be offered, and have no rows.")
    order = sorted(blocks, key=lambda place: (by_owner(owners[place]), -values[place], place))

    columns = dict.fromkeys(["user", *carried], str) | _COLUMNS
    days, priced = engine.chances.days, bool(engine.chances.days and len(engine.chances.item_values))
    wanted = {"account_value": priced, "expected_value": priced, "chance": days, DATA_UNTIL: corpus.span_days}
    wanted |= {"offer": query.offer == "both", "status": bool(query.previous)}
    shown = [at for at, name in enumerate(columns) if wanted.get(name, True)]
    formats = {"chance": f'{PERCENT}" in {days} days"', "account_value": MONEY, "expected_value": MONEY, "score": SCORE}
    return CallList(
        {name: kind for name, kind in columns.items() if wanted.get(name, True)},
        [[row[at] for at in shown] for place in order for row in blocks[place]],
        len(order),
        by,
        tuple(notes),
        list_notes,
        formats,
    )


def _check(engine: Engine, query: CallQuery) -> None:
    if query.top_each and not query.by:
        raise QueryError("--top-each counts the accounts of each owner. Name the owner's column with --by.")
    if query.active_since and not engine.corpus.span_days:
        raise QueryError("--active-since needs times. Add a `time` column to the events, and fit again.")
    if query.top or query.top_each:
        engine.chance_model.require("Keeping the top accounts", prices=True)


def _without_charges(corpus: Corpus, query: Query) -> Query:
    """Nobody calls about postage. Lists by worth or with reorders leave it out already."""
    if query.worth or query.offer in ("reorders", "both") or query.only is not None:
        return query
    charges = (corpus.items.ids[item] for item in np.flatnonzero(corpus.unquoted))
    return query.model_copy(update={"exclude": (*query.exclude, *charges)})


def _chosen(engine: Engine, query: CallQuery, ids: Sequence[str], kept: Mask) -> list[int]:
    corpus, overlay = engine.corpus, engine.overlay
    if query.active_since:
        past, active = corpus.histories, np.zeros(len(kept), bool)
        if query.active_since > day_of(corpus.now):
            raise QueryError(
                f"The data ends on {day_of(corpus.now)}. Give that day or an earlier one as --active-since."
            )
        active[past.row[past.last >= _midnight(query.active_since)]] = True
        active[[place for id_ in overlay.added if (place := corpus.users.find(id_)) is not None]] = True
        kept = kept & active
    places = dict.fromkeys(corpus.users.place(id_, overlay.erased) for id_ in ids)
    if not (chosen := [place for place in places if kept[place]]):
        if not places:
            raise QueryError("There are no customers to list. Fit on data with a user column, or name some.")
        raise QueryError(f"None of the {len(places):,} customers meets every condition. Check or loosen them.")
    return chosen


def _pitched(corpus: Corpus, query: CallQuery, reading: Reading, notes: list[str]) -> Pitched:
    """A pitch was taken up if an order came after the data of the latest list that made it."""
    users, items, past = Finder(corpus.users), Finder(corpus.items), corpus.histories
    pitched: Pitched = {}
    unknown = 0
    for asker, name, id_, title, until in earlier_rows(query.previous, ["user"], day_of(corpus.now), reading, notes):
        user, item = users.find(asker, name), items.find(id_, title)
        if user is None or item is None:
            unknown += bool(asker and id_)
            continue
        own = slice(past.starts[user], past.starts[user + 1])
        orders = past.last[own][(past.item[own] == item) & past.taken[own]]
        taken = bool(until and len(orders) and orders[0] >= _midnight(until) + DAY)
        earlier = pitched.setdefault(user, {})
        earlier[corpus.items.ids[item]] = taken and earlier.get(corpus.items.ids[item], True)
    if unknown:
        notes.append(
            f"{unknown:,} earlier rows name a customer or an item that this model lacks, and were passed over."
        )
    if outcomes := [taken for own in pitched.values() for taken in own.values()]:
        rest = " The others are rested." if query.rest else ""
        notes.append(f"Of {len(outcomes):,} earlier pitches, {sum(outcomes):,} are known to have been taken up.{rest}")
    return pitched


def _accounts(
    shared: Query, pitched: Pitched, rest: bool, rows: bool, engine: Engine, places: Sequence[int]
) -> Iterator[_Account]:
    """Rested items are excluded before a list is cut, so others take their places."""

    def rested(place: int) -> list[str]:
        return [item for item, taken in pitched.get(place, {}).items() if rest and not taken]

    for items, run in groupby(places, rested):
        alike, query = list(run), shared.model_copy(update={"exclude": (*shared.exclude, *items)})
        lists = user_lists(query, True, engine, [engine.corpus.users.ids[place] for place in alike])
        for place, (_, result) in zip(alike, lists, strict=True):
            own = list(_rows(engine, place, result, pitched.get(place, {}))) if rows else []
            yield _Account(_worth(result) if result else None, own, result.notes)


def _worth(result: Result) -> float:
    return round(sum(pick.expected_value or 0.0 for pick in result), 2)


def _top(values: Mapping[int, float], owners: Cells, query: CallQuery) -> list[int]:
    kept, counts = [], Counter[str | None]()
    for place in sorted(values, key=lambda place: (-values[place], place)):
        counts[owners[place]] += 1
        if not query.top_each or counts[owners[place]] <= query.top_each:
            kept.append(place)
    return kept[: query.top]


def _rows(engine: Engine, place: int, result: Result, earlier: Mapping[str, bool]) -> Iterator[tuple[object, ...]]:
    corpus, past, worth = engine.corpus, engine.corpus.histories, _worth(result)
    own = slice(past.starts[place], past.starts[place + 1])
    had = set(past.item[own][past.taken[own]].tolist())
    for pick in result:
        offer = "reorder" if corpus.items.find(pick.item) in had else "first order"
        status = "new" if pick.item not in earlier else "taken up" if earlier[pick.item] else "pitched before"
        figures = (pick.chance, pick.expected_value, pick.reason, pick.score)
        yield (worth, pick.rank, pick.item, pick.title, offer, status, *figures)


def day_of(seconds: float) -> date:
    return datetime.fromtimestamp(seconds, UTC).date()


def _midnight(day: date) -> float:
    return datetime(day.year, day.month, day.day, tzinfo=UTC).timestamp()
