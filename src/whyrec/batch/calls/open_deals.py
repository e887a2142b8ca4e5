"""The best partners for each open deal, with their chances of winning it."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import partial
from typing import Any, NamedTuple

from whyrec.batch.calls.customer_columns import CustomerColumns
from whyrec.batch.calls.previous import earlier_rows
from whyrec.batch.calls.queries import OpenDealsQuery
from whyrec.batch.calls.spelled_ids import Finder, bare
from whyrec.batch.calls.table import PERCENT, SCORE, CallList, by_owner, heading
from whyrec.batch.lists import Request, request_lists
from whyrec.batch.workers import Runner
from whyrec.data.open_deals import ROLES
from whyrec.data.reading import Reading
from whyrec.data.schema import name_key
from whyrec.errors import QueryError
from whyrec.explain.win_chance import win_chance
from whyrec.query import Query
from whyrec.ranking.engine import Engine
from whyrec.sources.performance import Performance

_COLUMNS: dict[str, type] = {"rank": int, "item": str, "title": str, "win_chance": float, "reason": str, "score": float}


@dataclass
class _Deal:
    user: int  # -1 if not known
    needs: dict[str, str]
    cells: dict[str, str | None]
    partners: list[str] = field(default_factory=list)  # who pursue it now


class _Answer(NamedTuple):
    rows: list[tuple[int, str, str, float | None, str, float]]  # in the order of `_COLUMNS`
    notes: Sequence[str]


def open_deal_lists(runner: Runner, query: OpenDealsQuery, reading: Reading) -> CallList:
    if query.worth:
        raise QueryError("Worth ranks a customer's products. Open deals get partners and win chances; leave it out.")
    engine, notes = runner.engine, list[str]()
    known = CustomerColumns(engine.corpus.users, query.customers, notes, engine.overlay.absent(engine.corpus.users))
    kept = known.kept(query)
    deals = {name: deal for name, deal in _deals(engine).items() if kept[deal.user]}
    if not deals:
        raise QueryError("No open deal is for a customer that meets every condition. Check or loosen them.")
    headings = [_carry(name, list(deals.values()), known) for name in query.carried]
    by = headings[0] if query.by else None
    items, earlier = Finder(engine.corpus.items), set()
    for name, _, item, title, _ in earlier_rows(query.previous, ["deal", "request"], date.max, reading, notes):
        earlier.add((bare(name or ""), items.find(item, title)))

    rows, list_notes = [], Counter[str]()
    answers = _answers(runner, deals, query.shared())
    for name in sorted(deals, key=lambda name: by_owner(by and deals[name].cells[by])):
        list_notes.update(answers[name].notes)
        for own in answers[name].rows:
            status = "suggested before" if (bare(name), engine.corpus.items.find(own[1])) in earlier else "new"
            rows.append((name, *deals[name].cells.values(), *own, *[status] * bool(query.previous)))
    if Performance.name not in engine.sources:
        notes.append(f"There are no win chances: they come from performance, and {engine.unfitted[Performance.name]}.")
    columns = dict.fromkeys(["deal", *next(iter(deals.values())).cells], str) | _COLUMNS
    columns |= {"status": str} if query.previous else {}
    listed = sum(bool(answer.rows) for answer in answers.values())
    if unserved := [name for name, answer in answers.items() if not answer.rows]:
        notes.append(f"{len(unserved):,} open deals, such as {unserved[0]!r}, have no partner to suggest, and no rows.")
    return CallList(columns, rows, listed, by, tuple(notes), list_notes, {"win_chance": PERCENT, "score": SCORE})


def _deals(engine: Engine) -> dict[str, _Deal]:
    """A deal has a row for each partner that pursues it. Without a deal column, each row is a deal."""
    corpus, table = engine.corpus, engine.corpus.open_deals
    if not table:
        raise QueryError(
            "This model has no open deals. Fit it on a deals table that has them, with a stage that is neither won "
            "nor lost; or give a file of requests with --requests."
        )
    deals: dict[str, _Deal] = {}
    users, items = Finder(corpus.users), Finder(corpus.items)
    own = ["deal", "user", "name", "stage", "pursued_by", "status", *_COLUMNS]
    headings = {name: heading(name, own, "deal") for name in table if name not in ROLES}
    has_names = "user" in table and any(corpus.users.titles)
    for number, cells in enumerate(zip(*table.values(), strict=True), start=1):
        row = {name: cell for name, cell in zip(table, cells, strict=True) if cell}
        user = users.find(row.get("user"))
        if (row.get("user") if user is None else corpus.users.ids[user]) in engine.overlay.erased:
            continue
        shown = {"user": row.get("user")} if "user" in table else {}
        shown |= {"name": None if user is None else corpus.users.titles[user]} if has_names else {}
        shown |= {"stage": row.get("won"), "pursued_by": None} | dict.fromkeys(headings.values())
        deal = deals.setdefault(row.get("deal", f"open deal {number}"), _Deal(-1 if user is None else user, {}, shown))
        deal.needs = {name: row[name] for name in headings if name in row} | deal.needs
        if "item" in row:
            item = items.find(row["item"])
            if item is None or not (corpus.sensitive[item] or corpus.items.ids[item] in engine.overlay.hidden):
                deal.partners.append(row["item"] if item is None else corpus.items.title(item))
        deal.cells |= {headings[name]: cell for name, cell in deal.needs.items()}
        deal.cells["pursued_by"] = "; ".join(dict.fromkeys(deal.partners)) or None
    return deals


def _carry(name: str, deals: list[_Deal], known: CustomerColumns) -> str:
    """The heading of the deals' own column of that name, or else of the customers' column, which is added."""
    if own := next((own for own in deals[0].cells if name_key(own) == name_key(name)), None):
        return own
    name, cells = known.column(name)
    name = heading(name, ["deal", "status", *_COLUMNS])
    for deal in deals:
        deal.cells[name] = cells[deal.user]
    return name


def _answers(runner: Runner, deals: dict[str, _Deal], shared: Query) -> dict[str, _Answer]:
    """Deals that ask the same are answered once."""
    engine = runner.engine
    first: dict[object, str] = {}
    same_as = {name: first.setdefault((deal.user, *deal.needs.items()), name) for name, deal in deals.items()}
    # A deal that states nothing is still a request, which partners' overall records can answer.
    unstated = {} if shared.needs else dict.fromkeys(engine.corpus.deals.attributes.fields[:1], ())
    requests: dict[str, dict[str, Any]] = {}
    for name in first.values():
        user = engine.corpus.users.ids[deals[name].user] if deals[name].user >= 0 else None
        requests[name] = {"needs": deals[name].needs or unstated, "user": user}
    work = partial(_matched, shared, {name: deals[name].needs for name in requests})
    by_name = dict(zip(requests, runner.map(work, list(requests.items()), "Matching deals"), strict=True))
    return {name: _Answer(*by_name[same_as[name]]) for name in deals}


def _matched(
    shared: Query, needs: Mapping[str, Mapping[str, str]], engine: Engine, requests: Sequence[Request]
) -> Iterator[_Answer]:
    for name, result in request_lists(shared, True, engine, requests):
        answer = _Answer([], result.notes)
        for pick in result:
            chance = pick.why.facts.get("win_chance")
            if chance is None and Performance.name in engine.sources:
                asked = Query(needs={**shared.needs, **needs[name]}, as_of=shared.as_of)
                chance = win_chance(engine, pick.item, asked).chance
            chance = None if chance is None else float(chance)
            answer.rows.append((pick.rank, pick.item, pick.title, chance, pick.reason, pick.score))
        yield answer
