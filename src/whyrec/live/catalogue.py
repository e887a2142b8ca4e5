"""Offer forms change a fitted catalogue. A new item takes its place in order of id, as one with no events."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from whyrec.corpus.attributes import Attributes, price_field
from whyrec.corpus.corpus import Corpus
from whyrec.corpus.entities import Entities
from whyrec.corpus.reindex import Moved, Reindex
from whyrec.corpus.restating import Values, restated
from whyrec.feedback import OfferForm
from whyrec.ranking.chances import Chances
from whyrec.ranking.engine import Engine
from whyrec.ranking.exposure import LEAST_REACH, Exposure


def with_forms(engine: Engine, forms: Mapping[str, OfferForm]) -> Engine:
    if not forms:
        return engine
    old = engine.corpus
    new = {id_ for id_ in forms if old.items.find(id_) is None}
    ids = sorted([*old.items.ids, *new])
    reindex = Reindex({"item": Moved(np.flatnonzero([id_ not in new for id_ in ids]), len(ids))} if new else {})
    items = _widened(old.items, ids, reindex)
    corpus = reindex.corpus(old, old.users, _restated(items, forms))
    engine = shifted_engine(engine, _on_both_sides(corpus, new), reindex)
    return replace(engine, chances=_repriced(engine.chances, items.attributes, corpus.items.attributes))


def _repriced(chances: Chances, before: Attributes, after: Attributes) -> Chances:
    field = chances.price_field or price_field(after.kinds)
    if not len(chances.item_values) or field not in after.numbers:
        return chances
    was, now = (np.log(np.where(own.numbers[field] > 0, own.numbers[field], np.nan)) for own in (before, after))
    sizes = chances.item_sizes if len(chances.item_sizes) else np.nan_to_num(chances.item_values - was)
    return replace(chances, item_values=np.where((was != now) & ~np.isnan(now), sizes + now, chances.item_values))


def shifted_engine(engine: Engine, corpus: Corpus, reindex: Reindex) -> Engine:
    dials, chances, customers = dict(engine.blend.dials), engine.chances, engine.customers
    for name, dial in dials.items():
        if isinstance(dial, Exposure) and "item" in reindex.moved:
            tables = [reindex.table(table, [None, "item"]) for table in (dial.for_users, dial.for_needs)]
            dials[name] = Exposure(*(np.vstack((table[:1].clip(LEAST_REACH), table[1:])) for table in tables))
    return replace(
        engine,
        corpus=corpus,
        sources={name: source.reindexed(corpus, reindex) for name, source in engine.sources.items()},
        blend=replace(engine.blend, demand=reindex.table(engine.blend.demand, ["item"]), dials=dials),
        chances=replace(
            chances,
            item_values=reindex.table(chances.item_values, ["item"], np.nan),
            item_sizes=reindex.table(chances.item_sizes, ["item"]),
        ),
        customers=replace(
            customers,
            sizes=reindex.table(customers.sizes, ["user"]),
            factors={name: reindex.table(factors, ["user"]) for name, factors in customers.factors.items()},
            tastes=reindex.table(customers.tastes, ["user", None]),
            own_sizes=None if customers.own_sizes is None else reindex.table(customers.own_sizes, ["user", "item"]),
        ),
        memo={},
    )


def _widened(items: Entities, ids: list[str], reindex: Reindex) -> Entities:
    titles = dict(zip(items.ids, items.titles, strict=True))
    return replace(
        items,
        ids=ids,
        titles=[titles.get(id_, "") for id_ in ids],
        attributes=reindex.attributes(items.attributes, "item"),
        unspoken=reindex.places("item", np.array(items.unspoken, int)).tolist(),
    )


def _restated(items: Entities, forms: Mapping[str, OfferForm]) -> Entities:
    titles, rows = list(items.titles), dict[int, Values]()
    for id_, form in forms.items():
        at = items.place(id_)
        titles[at] = form.title or titles[at]
        worded = {"title": (form.title,)} if form.title and "title" in items.attributes.kinds else {}
        rows[at] = form.attributes | worded
    return replace(items, titles=titles, attributes=restated(items.attributes, rows))


def _on_both_sides(corpus: Corpus, new: set[str]) -> Corpus:
    """Where users and partners share their ids, a company that now makes an offer must not be offered to itself."""
    users = corpus.users.known(new)
    if not len(users) or not corpus.two_sided or (corpus.as_item < 0).all():
        return corpus
    as_item = corpus.as_item.copy()
    for id_ in new:
        if (user := corpus.users.find(id_)) is not None:
            as_item[user] = corpus.items.place(id_)
    return replace(corpus, as_item=as_item)
