"""Find users, items and values in a model, and read one of them. Nothing hidden or erased is found or counted."""

from datetime import UTC, datetime
from typing import Any, Literal

import numpy as np
from rapidfuzz import fuzz, process

from whyrec.corpus.attributes import Attributes
from whyrec.corpus.entities import Entities
from whyrec.model.model import Model
from whyrec.query import Query
from whyrec.ranking.resolve import resolve
from whyrec.runtime.arrays import Floats, Mask
from whyrec.service.discretion import FEWEST, shown_deals, shown_items, shown_users

Owners = Literal["users", "items", "deals", "context"]
Json = dict[str, Any]
_SHORTEST_SLIP, _CLOSE = 4, 80


def matching(text: str, names: list[str], sizes: Floats, shown: Mask) -> list[int]:
    """Names equal to the text, then those that start with it, then those with all its words; larger ones first.

    Only if there are none does it allow for typos.
    """
    text, order = text.strip().casefold(), np.argsort(-sizes, kind="stable")
    if not text:
        return list(order[shown[order]].tolist())
    folded = {at: names[at].casefold() for at in order[shown[order]].tolist()}
    words = text.split()
    found = [at for at, name in folded.items() if all(word in name for word in words)]
    if found or len(text) < _SHORTEST_SLIP:
        return sorted(found, key=lambda at: (text not in folded[at].split("\n"), f"\n{text}" not in f"\n{folded[at]}"))
    long_enough = {at: name for at, name in folded.items() if len(name) >= len(text) - 1}
    close = process.extract(text, long_enough, scorer=fuzz.partial_ratio, score_cutoff=_CLOSE, limit=None)
    return [at for _, _, at in close]


def find_items(model: Model, text: str, bound: bool) -> list[Json]:
    items, counts = model.engine.corpus.items, model.engine.corpus.taker_counts
    if bound:  # or the order would tell that someone took an item
        counts = counts * (counts >= FEWEST)
    found = matching(text, _names(items), counts.astype(float), shown_items(model))
    return [{"item": items.ids[at], "title": items.title(at)} for at in found]


def find_users(model: Model, text: str, only: str | None = None) -> list[Json]:
    corpus, overlay = model.engine.corpus, model.engine.overlay
    users = corpus.users
    heard = {*overlay.added, *overlay.attributes, *overlay.dismissed} - overlay.erased
    new = sorted(user for user in heard if users.find(user) is None)
    ids, shown = [*users.ids, *new], np.pad(shown_users(model), (0, len(new)), constant_values=True)
    shown[users.known(heard)] = True
    if only is not None:
        shown &= np.array([id_ == only for id_ in ids], bool)
    sizes = np.pad(np.diff(corpus.histories.starts), (0, len(new))).astype(float)
    found = matching(text, [*_names(users), *new], sizes, shown)
    return [{"user": ids[at], "title": users.title(at) if at < len(users) else ids[at]} for at in found]


def _names(entities: Entities) -> list[str]:
    return [f"{id_}\n{title}" for id_, title in zip(entities.ids, entities.titles, strict=True)]


def attributes_of(model: Model, owners: Owners) -> Attributes:
    corpus = model.engine.corpus
    tables = {"users": corpus.users.attributes, "items": corpus.items.attributes, "deals": corpus.deals.attributes}
    return tables.get(owners, corpus.contexts)


def find_values(model: Model, owners: Owners, field: str, text: str, bound: bool) -> list[Json]:
    """Commonest first. A bound caller gets no value that its model may not speak of."""
    known = attributes_of(model, owners)
    span = known.span(known.field(field, owners))
    values = known.values[span.start : span.stop]
    if owners == "context":
        found = matching(text, values, np.zeros(len(values)), np.ones(len(values), bool))
        return [{"value": values[at], "count": None} for at in found]
    rows = {"users": shown_users, "items": shown_items, "deals": shown_deals}[owners](model)
    counts = (known.holders[span.start : span.stop] > 0) @ rows.astype(float)
    unspoken = np.isin(span, known.unspoken if bound else ())
    found = matching(text, values, counts, (counts > 0) & ~unspoken)
    return [{"value": values[at], "count": int(counts[at])} for at in found]


def item_card(model: Model, item: str) -> Json:
    items = model.engine.corpus.items
    place = items.place(item, absent=model.engine.overlay.hidden)
    return {"item": items.ids[place], "title": items.title(place), "attributes": _stated(items.attributes, place)}


def user_card(model: Model, user: str) -> Json:
    """`user` is the id of one that the model or its feedback knows."""
    users, place = model.engine.corpus.users, model.engine.corpus.users.find(user)
    title, fitted = (user, {}) if place is None else (users.title(place), _stated(users.attributes, place))
    attributes = {**fitted, **model.engine.overlay.attributes.get(user, {})}
    return {"user": user, "title": title, "attributes": {name: own for name, own in attributes.items() if own}}


def _stated(known: Attributes, row: int) -> dict[str, list[str]]:
    """A model keeps a text only as its words, so texts are left out."""
    fields = (name for name, kind in known.kinds.items() if kind != "text")
    return {name: values for name in fields if (values := known.exact(row, name))}


def history_of(model: Model, user: str) -> list[Json]:
    """As the sources read it, latest first: with feedback, and without sensitive or hidden items."""
    corpus = model.engine.corpus
    request = resolve(corpus, Query(user=user), model.engine.overlay)
    past = request.block.histories
    # An old model dates live events just after its own last, which is not when they happened but when another's did.
    latest = np.inf if corpus.lines else corpus.now
    entries = np.argsort(-past.last, kind="stable")
    return [
        {
            "item": corpus.items.ids[past.item[at]],
            "title": corpus.items.title(past.item[at]),
            "strength": round(float(past.strength[at]), 4),
            "kind": corpus.signals.widest.kinds[past.kind[at]] or None,
            "rating": None if np.isnan(past.rating[at]) else round(float(past.rating[at]), 4),
            "times": int(past.times[at]),
            "last": moment(past.last[at]) if corpus.now and past.last[at] and past.last[at] <= latest else None,
        }
        for at in entries[~np.isin(past.item[entries], request.hidden)]
    ]


def moment(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds")
