"""What a client must know of a model to build a form for it."""

from dataclasses import asdict
from typing import get_args

from whyrec.corpus.needs import need_fields
from whyrec.model.model import Model
from whyrec.service.catalogue import Json, Owners, attributes_of, find_values, moment
from whyrec.service.discretion import shown_deals, shown_items, shown_users

VALUES_SHOWN = 50


def overview(model: Model, bound: bool) -> Json:
    """A bound key gets no period, since each end is the time of one person's event."""
    engine, corpus = model.engine, model.engine.corpus
    about = {
        "users": int(shown_users(model).sum()),
        "items": int(shown_items(model).sum()),
        "deals": int(shown_deals(model).sum()),
        "two_sided": corpus.two_sided,
        "period": [moment(corpus.start), moment(corpus.now)] if corpus.now and not bound else None,
        "words": corpus.words.model_dump(),
        "rating_scale": corpus.signals.rating_scale or None,
        "kinds": [kind for kind in corpus.signals.kinds if kind],
        "weights": model.weights,
        "unfitted": dict(engine.unfitted),
        "fields": {owners: _fields(model, owners, bound) for owners in get_args(Owners)},
        "needs": need_fields(corpus),
    }
    if bound:  # the account of the reading names files, and may quote ids
        return about
    report = model.report
    return about | {"reading": asdict(report.reading), "validation": report.validation, "notes": report.notes}


def _fields(model: Model, owners: Owners, bound: bool) -> list[Json]:
    known, fields = attributes_of(model, owners), []
    for name, kind in known.kinds.items():
        found = [] if kind == "text" else [one["value"] for one in find_values(model, owners, name, "", bound)]
        if kind == "number":
            found.sort(key=known.values[known.span(name).start :].index)
        fields.append({"name": name, "kind": kind, "values": found[:VALUES_SHOWN], "total": len(found)})
    return fields
