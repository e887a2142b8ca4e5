"""Whom to call, about what, and what it is worth."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date
from functools import partial
from itertools import starmap
from typing import get_args, get_type_hints

import numpy as np

from whyrec.batch.calls.amounts import amounts_of
from whyrec.batch.calls.book import ESTIMATED, list_prices, order_book
from whyrec.batch.calls.pitches import Pitch, Plan, pitch_lists
from whyrec.batch.calls.previous import DATA_UNTIL, earlier_rows, files_of
from whyrec.batch.calls.purposes import CROSS_SELL, DUE, OVERDUE, WIN_BACK, purposes_of
from whyrec.batch.calls.queries import PURPOSES, CallQuery
from whyrec.batch.calls.roster import Roster, day_of, midnight
from whyrec.batch.calls.spelled_ids import Finder
from whyrec.batch.calls.standing import standing_of, usual_days
from whyrec.batch.calls.summary import OF_CALLS
from whyrec.batch.calls.supply import supply_of
from whyrec.batch.calls.table import MONEY, PERCENT, SCORE, CallList
from whyrec.batch.calls.top_accounts import largest, top, total
from whyrec.batch.holdback import Holdback
from whyrec.batch.workers import Runner
from whyrec.corpus.corpus import Corpus
from whyrec.corpus.histories import DAY
from whyrec.data.reading import Reading
from whyrec.errors import QueryError
from whyrec.feedback import standing_calls
from whyrec.query import Query
from whyrec.ranking.blend import DUE as REORDER
from whyrec.ranking.engine import Engine

Pitched = dict[int, dict[int, bool]]  # user -> item -> whether it was taken up
_OF_PITCHES: dict[str, type] = {name: (*get_args(kind), kind)[0] for name, kind in get_type_hints(Pitch).items()}
_COLUMNS: dict[str, type] = {"account_value": float, "account_margin": float, **_OF_PITCHES, DATA_UNTIL: date}


def call_list(runner: Runner, query: CallQuery, everyone: list[str], reading: Reading) -> CallList:
    engine, notes = runner.engine, list[str]()
    if engine.is_guarded:
        raise QueryError("A call list quotes what others paid, so a guarded model has none. Ask the model itself.")
    roster = Roster(engine, query, query.customers, everyone, _COLUMNS, notes)
    is_cut, is_priced = bool(query.top or query.top_each), bool(engine.chances.days and len(engine.chances.item_values))
    if is_cut and not query.among:
        engine.chance_model.require("Keeping the top accounts", prices=True)
    previous = [*query.previous, *files_of(query.previous)]
    holdback = Holdback(engine, query.experiment, query, previous) if query.experiment else None
    pitched, called, unmade = _earlier(engine.corpus, query, reading, holdback, notes)
    plan, places = _plan(engine, query, pitched, notes), [place for place in roster.places if place not in called]
    if resting := len((called - unmade).intersection(roster.places)):
        notes.append(f"{resting:,} accounts rest, as they were on a list in the last {query.rest_days:,} days.")
    worth = "expected_value" if plan.supply.costs is None else "expected_margin"

    def lists(task: str, some: list[int], own: Plan) -> Iterator[tuple[int, list[Pitch], Sequence[str]]]:
        for place, (rows, remarks) in zip(some, runner.map(partial(pitch_lists, own), some, task), strict=True):
            yield place, list(starmap(Pitch, rows)), remarks

    if query.among:
        places = largest(roster, plan, engine.corpus, places, query.among, notes)
    if is_cut:  # reasons cost most, so they are written only for the accounts that stay
        valued = {place: rows for place, rows, _ in lists("Valuing accounts", places, replace(plan, worded=False))}
        valued = {place: rows for place, rows in valued.items() if rows}
        places = top(roster, plan, valued, worth) if is_priced else roster.top(valued)

    blocks, list_notes = {}, Counter[str]()
    for place, rows, remarks in lists("Making lists", places, plan):
        if rows:
            blocks[place] = rows
        list_notes.update(remarks)
    if empty := len(places) - len(blocks):
        notes.append(f"{empty:,} of the customers have nothing to be offered, and have no rows.")

    table, until = [], day_of(engine.corpus.now)
    tied = blocks if query.among else sorted(blocks)
    for place in roster.by_owner(sorted(tied, key=lambda place: -(total(blocks[place], worth) or 0))):
        items, purposes = zip(*((row.item, row.purpose) for row in blocks[place]), strict=True)
        if holdback and holdback.withholds(engine.corpus.users.ids[place], items, purposes, roster.owners[place]):
            del blocks[place]
            continue
        totals = [total(blocks[place], name) for name in ("expected_value", "expected_margin")]
        table += [(*roster.opening(place), *totals, *row, until) for row in blocks[place]]
    columns, absent = roster.columns | _COLUMNS, _absent(engine, query, plan)
    columns["quantity"] = float if plan.amounts.digits else int
    shown = [at for at, name in enumerate(columns) if name not in absent]
    formats = dict.fromkeys(("account_value", "account_margin", "price", "margin", worth, "expected_value"), MONEY)
    formats |= {"chance": f'{PERCENT}" in {engine.chances.days} days"', "score": SCORE}
    return CallList(
        {name: kind for name, kind in columns.items() if name not in absent},
        [[row[at] for at in shown] for row in table],
        len(blocks),
        roster.by,
        tuple(notes),
        list_notes,
        formats,
        OF_CALLS,
        roster.carried,
        holdback,
    )


def _plan(engine: Engine, query: CallQuery, pitched: Pitched, notes: list[str]) -> Plan:
    corpus, book, prices = engine.corpus, order_book(engine), list_prices(engine)
    supply, shared = supply_of(corpus, prices, query.stock, query.cost, notes), query.shared()
    if supply.costs is not None and not engine.chances.days:
        notes.append(f"The list is not ranked by margin, as a chance of purchase needs {engine.chances.lack}.")
    elif supply.costs is not None and query.rank_by is None:
        shared = shared.model_copy(update={"worth": True})
    purposes = purposes_of(book, standing_of(book, usual_days(book))) if corpus.span_days else None
    wanted = _wanted(engine, query)
    if book.estimated:
        notes.append(ESTIMATED)
    offer = "new" if wanted == (CROSS_SELL,) else "both" if CROSS_SELL in wanted else "reorders"
    asked = _without_charges(corpus, shared.model_copy(update={"offer": offer}))
    return Plan(asked, wanted, purposes, amounts_of(corpus, book, prices), supply, pitched, query.rest)


def _wanted(engine: Engine, query: CallQuery) -> tuple[int, ...]:
    """`offer` narrows the purposes. Where the data shows no rhythms, it alone decides."""
    offered = {"new": {CROSS_SELL}, "reorders": {WIN_BACK, OVERDUE, DUE}}.get(
        query.offer or "", {*range(len(PURPOSES))}
    )
    if query.purpose:
        if not (wanted := offered & set(map(PURPOSES.index, query.purpose))):
            raise QueryError(f"--offer {query.offer} rules out --purpose {query.purpose[0]!r}. Leave --offer out.")
        if CROSS_SELL not in wanted and REORDER in engine.unfitted:
            raise QueryError(f"--purpose {query.purpose[0]!r} is about reorders, and {engine.unfitted[REORDER]}.")
    elif (query.only or query.rerank) is not None and query.offer:
        wanted = offered
    elif REORDER in engine.sources and not query.needs and not engine.corpus.two_sided:
        wanted = offered - {DUE}
    else:
        wanted = offered if query.offer or query.needs else {CROSS_SELL}
    return tuple(sorted(wanted))


def _absent(engine: Engine, query: CallQuery, plan: Plan) -> set[str]:
    """The columns that the data cannot fill, or that would say the same in every row."""
    days, book, supply = engine.chances.days, plan.amounts.book, plan.supply
    priced = bool((plan.amounts.prices > 0).any())
    lacking = {
        "account_value expected_value": not (days and priced),
        "account_margin expected_margin": not days or supply.costs is None,
        "margin": supply.costs is None,
        "price": not priced,
        "quantity": not book.counted,
        "chance": not days,
        "replaces": supply.stock is None,
        "offer": plan.query.offer != "both",
        "status": not query.previous,
        DATA_UNTIL: not engine.corpus.span_days,
    }
    return {name for names, lacks in lacking.items() if lacks for name in names.split()}


def _without_charges(corpus: Corpus, query: Query) -> Query:
    """Nobody calls about postage. Lists by worth or with reorders leave it out already."""
    if query.worth or query.offer in ("reorders", "both") or query.only is not None:
        return query
    charges = (corpus.items.ids[item] for item in np.flatnonzero(corpus.unquoted))
    return query.model_copy(update={"exclude": (*query.exclude, *charges)})


def _earlier(
    corpus: Corpus, query: CallQuery, reading: Reading, holdback: Holdback | None, notes: list[str]
) -> tuple[Pitched, set[int], set[int]]:
    """And the accounts that rest, and those only held back: they rest alike, or they would pile up at the top.

    A pitch was taken up if an order came after the data of the latest list with it.
    """
    users, items, past, today = Finder(corpus.users), Finder(corpus.items), corpus.histories, day_of(corpus.now)
    pitched: Pitched = {}
    unknown, called = 0, set()
    rows = list(earlier_rows(query.previous, ["user"], today, reading, notes))
    for call in standing_calls(query.calls):  # a list stays as it is for as long as its data does
        if call.data_until and call.data_until < today and call.outcome != "no answer":
            rows.append((call.user, None, call.item if call.outcome == "declined" else None, None, call.data_until))
    withheld = list(holdback.unmade_pitches({row[-1] for row in rows if row[-1]})) if holdback else []
    unmade = {place for user, _, _ in withheld if (place := users.find(user)) is not None}
    for asker, name, id_, title, until in (*rows, *((user, None, item, None, day) for user, item, day in withheld)):
        user, item = users.find(asker, name), items.find(id_, title)
        if user is not None and query.rest and until and (today - until).days < query.rest_days:
            called.add(user)
        if user is None or item is None:
            unknown += bool(asker and id_)
            continue
        own = slice(past.starts[user], past.starts[user + 1])
        orders = past.last[own][(past.item[own] == item) & past.taken[own]]
        taken = bool(until and len(orders) and orders[0] >= midnight(until) + DAY)
        earlier = pitched.setdefault(user, {})
        earlier[item] = taken and earlier.get(item, True)
    if unknown:
        notes.append(
            f"{unknown:,} earlier rows name a customer or an item that this model lacks, and were passed over."
        )
    if outcomes := [taken for user, own in pitched.items() if user not in unmade for taken in own.values()]:
        rest = " The others are rested." if query.rest else ""
        notes.append(f"Of {len(outcomes):,} earlier pitches, {sum(outcomes):,} are known to have been taken up.{rest}")
    return pitched, called, unmade
