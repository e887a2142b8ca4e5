"""Offer forms change a fitted catalogue. A new item takes its place in order of id, as one with no events."""

from bisect import bisect_left
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from whyrec.corpus.attributes import Attributes, price_field, text_fields
from whyrec.corpus.corpus import Corpus
from whyrec.corpus.entities import Entities
from whyrec.corpus.reindex import Moved, Reindex
from whyrec.corpus.restating import Values, form_fields, restated, with_fields
from whyrec.feedback import OfferForm
from whyrec.live.starting import can_start, with_sources
from whyrec.ranking.chances import Chances
from whyrec.ranking.engine import Engine
from whyrec.ranking.exposure import LEAST_REACH, Exposure
from whyrec.sources.profile_match import ProfileMatch, ProfileSettings, matched_fields


def with_forms(engine: Engine, forms: Mapping[str, OfferForm]) -> Engine:
    if not forms:
        return engine
    old = engine.corpus
    new = {id_ for id_ in forms if old.items.find(id_) is None}
    ids = sorted([*old.items.ids, *new])
    reindex = Reindex({"item": Moved(np.flatnonzero([id_ not in new for id_ in ids]), len(ids))} if new else {})
    offered = form_fields(old.items.attributes.kinds, old.deals.attributes.kinds)
    stated = {name: offered.get(name, "number") for form in forms.values() for name in form.attributes}
    before = with_fields(reindex.attributes(old.items.attributes, "item"), stated)
    titles, rows = dict(zip(old.items.ids, old.items.titles, strict=True)), dict[int, Values]()
    for id_, form in forms.items():
        titles[id_] = form.title or titles.get(id_, "")
        worded = {"title": (form.title,)} if form.title and "title" in before.kinds else {}
        rows[bisect_left(ids, id_)] = form.attributes | worded
    after, unspoken = restated(before, rows), reindex.places("item", np.array(old.items.unspoken, int)).tolist()
    items = replace(old.items, ids=ids, titles=[titles[id_] for id_ in ids], attributes=after, unspoken=unspoken)
    corpus = reindex.corpus(old, old.users, items)
    if old.shares_ids:  # a company that now makes an offer must not be offered to itself
        for id_ in new:
            corpus.as_item[old.users.known([id_])] = items.place(id_)  # a new item has made this array a copy
    engine = reindexed(engine, corpus, replace(reindex, texts=_texts(items, rows)))
    engine = _matching(engine) if stated.keys() & offered else engine
    return replace(engine, chances=_repriced(engine.chances, before, after))


def _matching(engine: Engine) -> Engine:
    """Requests are matched against the fields that forms have gained, though the fit may have had no forms at all."""
    source = ProfileMatch.among(engine.sources)
    if source.settings.fields if source else not can_start(engine, ProfileMatch.name):
        return engine
    matching = ProfileMatch(engine.corpus, ProfileSettings(), matched_fields(engine.corpus))
    return with_sources(engine, [matching]) if matching.fields else engine


def _texts(items: Entities, rows: Mapping[int, Values]) -> dict[int, str]:
    """Of the forms that state any text: the item's title, then the descriptions that the form gives."""
    fields, texts = text_fields(items.attributes.kinds), {}
    for place, stated in rows.items():
        if stated.keys() & fields:
            own = {**stated, "title": (items.titles[place],)}
            texts[place] = ". ".join(text for field in fields for text in own.get(field, ()) if text)
    return texts


def _repriced(chances: Chances, before: Attributes, after: Attributes) -> Chances:
    field = chances.price_field or price_field(after.kinds)
    if not len(chances.item_values) or field not in after.numbers:
        return chances
    was, now = (np.log(np.where(own.numbers[field] > 0, own.numbers[field], np.nan)) for own in (before, after))
    sizes = chances.item_sizes if len(chances.item_sizes) else np.nan_to_num(chances.item_values - was)
    return replace(chances, item_values=np.where((was != now) & ~np.isnan(now), sizes + now, chances.item_values))


def reindexed(engine: Engine, corpus: Corpus, reindex: Reindex) -> Engine:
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
