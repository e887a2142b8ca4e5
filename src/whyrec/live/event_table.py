"""A long log's events as columns. Each distinct id and kind is checked once, and a user's events are made when read."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, overload

import numpy as np

from whyrec.corpus.corpus import Corpus
from whyrec.corpus.lines import Event
from whyrec.corpus.signals import ANSWERS, RETURN_KINDS
from whyrec.errors import QueryError
from whyrec.feedback import Interaction
from whyrec.live.checking import event_of, in_terms, spelled
from whyrec.live.dealings import with_dealings, with_first_ratings
from whyrec.ranking.engine import Engine
from whyrec.runtime.arrays import Ints

# Ids and kinds are places in the table's lists. A rating or a quantity that was not stated is NaN.
ROW = np.dtype(
    [*((name, "<i4") for name in ("user", "item", "kind")), *((name, "<f8") for name in ("rating", "quantity", "time"))]
)
Rows = np.ndarray[Any, np.dtype[np.void]]


@dataclass(frozen=True)
class EventTable:
    """`Interaction` records in order, as they were stated. Their price is left out, since nothing reads it live."""

    users: list[str]
    items: list[str]
    kinds: list[str]
    rows: Rows

    def __len__(self) -> int:
        return len(self.rows)

    @staticmethod
    def joined(tables: Sequence["EventTable"]) -> "EventTable":
        rows, names = np.concatenate([np.zeros(0, ROW), *(table.rows for table in tables)]), []
        for column in ("user", "item", "kind"):
            places, start = dict[str, int](), 0
            for table in tables:
                own = rows[column][start : (start := start + len(table))]
                own[:] = _placed(getattr(table, f"{column}s"), places)[own]
            names.append(list(places))
        return EventTable(names[0], names[1], names[2], rows)


@dataclass(frozen=True, slots=True, eq=False)
class _Events(Sequence[Event]):
    """One user's."""

    rows: Rows  # everyone's; `kind` is a place in `forms`
    own: Ints
    items: list[str]
    forms: list[Event]

    def __len__(self) -> int:
        return len(self.own)

    def __iter__(self) -> Iterator[Event]:
        for _, item, form, _, quantity, time in self.rows[self.own].tolist():
            like = self.forms[form]
            yield Event(self.items[item], like.strength, like.kind, like.rating, quantity, time)

    @overload
    def __getitem__(self, index: int) -> Event: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Event]: ...
    def __getitem__(self, index: int | slice) -> Event | Sequence[Event]:
        return list(self)[index]


def with_event_table(engine: Engine, fitted: Engine, table: EventTable) -> Engine:
    """What `with_feedback` makes of the same events as records. It changes the table's rows."""
    corpus, old, rows = engine.corpus, engine.overlay, table.rows
    user_places, item_places = dict[str, int](), dict[str, int]()
    rows["user"] = _placed([spelled(corpus.users, id_) for id_ in table.users], user_places)[rows["user"]]
    named = [id_ if (at := corpus.items.lookup(id_)) is None else corpus.items.ids[at] for id_ in table.items]
    rows["item"] = _placed(named, item_places)[rows["item"]]
    users, items = list(user_places), list(item_places)
    user, item = _found(corpus, "users", users), _found(corpus, "items", items)

    is_bare = np.array([not kind for kind in table.kinds])[rows["kind"]] & np.isnan(rows["rating"])
    forms = _forms(corpus, table)
    kinds = [corpus.signals.widest.kinds[form.kind] for form in forms]
    is_answer, is_return = (np.isin(kinds, list(among))[rows["kind"]] for among in (ANSWERS, RETURN_KINDS))
    quantity = np.where(np.isnan(rows["quantity"]), 1, rows["quantity"])
    rows["quantity"] = np.where(is_return, -np.abs(quantity), quantity)
    kept = np.array([form is not _REFUSED for form in forms])[rows["kind"]] & ~(is_bare & (quantity == 0))
    kept &= ~np.array([old.forgets(id_) for id_ in users])[rows["user"]]
    asker, asked = user[rows["user"][is_answer]], item[rows["item"][is_answer]]
    kept[is_answer] &= (asker < 0) | (asked < 0) | (np.append(corpus.as_item, -1)[asker] != asked)

    order = np.flatnonzero(kept)
    order = order[rows["user"][order].argsort(kind="stable")]
    starts, added = rows["user"][order].searchsorted(np.arange(len(users) + 1)).tolist(), dict(old.added)
    is_tangled = np.array([id_ in added for id_ in users])  # with earlier feedback, or with answers to requests
    is_tangled[rows["user"][is_answer & kept]] = True
    for id_, start, end in zip(users, starts, starts[1:], strict=False):
        if start < end:
            events = _Events(rows, order[start:end], items, forms)
            added[id_] = [*added[id_], *events] if id_ in added else events
    engine = replace(engine, overlay=replace(old, added=added))
    engine = with_dealings(engine, fitted, old, (users[at] for at in np.flatnonzero(is_tangled)))

    rated = rows[kept & ~np.isnan(rows["rating"]) & ~is_tangled[rows["user"]] & (item >= 0)[rows["item"]]]
    if not len(rated):
        return engine
    rated = rated[rated["time"].argsort(kind="stable")[::-1]]
    last = rated[np.unique(rated["user"].astype(np.int64) * len(items) + rated["item"], return_index=True)[1]]
    return with_first_ratings(engine, fitted, user[last["user"]], item[last["item"]], last["rating"])


_REFUSED = Event("")


def _forms(corpus: Corpus, table: EventTable) -> list[Event]:
    """An event for each kind with each rating. The rows' `kind` becomes a place among them."""
    rows, forms = table.rows, []
    is_rated = ~np.isnan(rows["rating"])
    ratings, rating = np.unique(rows["rating"][is_rated], return_inverse=True)
    pairs = rows["kind"].astype(np.int64)
    pairs[is_rated] += (rating + 1) * len(table.kinds)
    held = np.bincount(pairs) > 0
    rows["kind"] = (held.cumsum() - 1)[pairs]
    for pair in np.flatnonzero(held).tolist():
        at, kind = divmod(pair, len(table.kinds))
        record = Interaction(user="a", item="a", kind=table.kinds[kind] or None, rating=ratings[at - 1] if at else None)
        forms.append(_REFUSED)
        with suppress(QueryError):
            record = in_terms(record, corpus.signals, corpus.two_sided, corpus.histories.has_rating)
            forms[-1] = event_of(corpus.signals, record) or _REFUSED
    return forms


def _placed(names: list[str], places: dict[str, int]) -> Ints:
    return np.array([places.setdefault(name, len(places)) for name in names], np.int32)


def _found(corpus: Corpus, side: str, ids: list[str]) -> Ints:
    return np.array([-1 if (at := getattr(corpus, side).find(id_)) is None else at for id_ in ids])
