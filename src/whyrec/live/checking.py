"""Refuse feedback that could never count, and spell the rest as the model does."""

from collections.abc import Callable
from typing import TypeVar, cast

from whyrec.corpus.attributes import plain
from whyrec.corpus.entities import Entities
from whyrec.corpus.id_forms import without_number_format
from whyrec.corpus.lines import Event
from whyrec.corpus.restating import checked_values, form_fields, shop_fields, with_fields
from whyrec.corpus.signals import ANSWERS, Signals, kind_name
from whyrec.errors import QueryError, suggestion
from whyrec.feedback import (
    Call,
    Connection,
    Dealing,
    Dismissal,
    Erasure,
    EventRecord,
    Feedback,
    Hiding,
    OfferForm,
    Profile,
)
from whyrec.ranking.dae import Dae
from whyrec.ranking.engine import Engine

D = TypeVar("D", bound=Dealing)


def checked(engine: Engine, record: Feedback, strict: bool = False) -> Feedback:
    """An item that the model lacks may yet come, so only `strict` refuses it."""
    corpus, items = engine.corpus, engine.corpus.items
    if isinstance(record, OfferForm):
        return _form(engine, record)
    if isinstance(record, Erasure):
        return record.changed(user=record.user and spelled(corpus.users, record.user))
    if not isinstance(record, Profile) and record.item is not None:
        item = items.place(record.item) if strict else items.lookup(record.item)
        record = record if item is None else record.changed(item=items.ids[item])
    if isinstance(record, Hiding):
        return record
    record = record.changed(user=spelled(corpus.users, record.user))
    if engine.overlay.forgets(record.user):
        raise QueryError(f"The user {record.user!r} was erased, so nothing more is recorded of them. Use a new id.")
    if isinstance(record, Profile):
        return record.changed(attributes=checked_values(corpus.users.attributes, record.attributes, "users"))
    if isinstance(record, Dismissal | Call):
        return record
    record = in_terms(record, corpus.signals, corpus.two_sided, corpus.histories.has_rating)
    user = corpus.users.find(record.user)
    if _connects(record) and user is not None and corpus.as_item[user] == item:
        raise QueryError(f"{record.user!r} cannot connect with itself. Name another partner.")
    return record


def in_terms(record: D, signals: Signals, two_sided: bool, has_rating: Callable[[float], bool]) -> D:
    """Feedback is read in the terms of the export, at once and by a fit alike. This refuses what has no place there."""
    low, high = signals.scale
    if record.rating is not None and not low <= record.rating <= high and not has_rating(record.rating):
        raise QueryError(f"A rating cannot be {record.rating:g}. Give {low:g} to {high:g}.")
    if stated := getattr(record, "kind", None):
        if (kind := kind_name(stated)) not in signals.widest.kinds:
            usual = [*signals.kinds[1:], "view", "click", "cart", "purchase", "like", "dislike", "return"]
            raise QueryError(f"There is no kind of event {stated!r}. {suggestion(kind, list(dict.fromkeys(usual)))}")
        record = cast(D, record.changed(kind=kind))
    if _connects(record) and not two_sided:
        raise QueryError("Connections need a model of partners, fitted on deals or requests to connect. Send events.")
    return record


def event_of(signals: Signals, record: EventRecord) -> Event | None:
    """None for one that says nothing but a quantity of 0."""
    quantity = 1.0 if record.quantity is None else record.quantity
    if not (quantity or record.kind or record.rating is not None):
        return None
    return Event.read(signals, record.item, record.kind or "", record.rating, quantity, record.time.timestamp())


def spelled(entities: Entities, id_: str) -> str:
    """As the model has it, if it has. A title will not do, since a newcomer's id may be someone else's title."""
    place = entities.find(id_)
    place = entities.find(without_number_format(id_)) if place is None else place
    return id_ if place is None else entities.ids[place]


def _connects(record: Dealing) -> bool:
    return isinstance(record, Connection) or record.kind in ANSWERS


def _form(engine: Engine, form: OfferForm) -> OfferForm:
    items = engine.corpus.items
    item = spelled(items, form.item)
    fixed = [name for name, source in engine.sources.items() if source.axes is None or not source.grows]
    fixed += [name for name, dial in engine.blend.dials.items() if isinstance(dial, Dae)]
    if fixed and items.find(item) is None:
        raise QueryError(
            f"{item!r} is a new item, which {' and '.join(fixed)} can learn only in a fit. "
            "Add it to the items table, and fit again."
        )
    own = {} if engine.corpus.two_sided else shop_fields(items.attributes.kinds)
    stated = {own.get(plain(name), name): values for name, values in form.attributes.items()}
    more = dict.fromkeys(stated.keys() & own.values(), "number")
    more |= form_fields(items.attributes.kinds, engine.corpus.deals.attributes.kinds)
    attributes = checked_values(with_fields(items.attributes, more), stated, "items")
    if "title" in attributes:
        raise QueryError("A title is not among a form's attributes. Give it as `title`.")
    return form.changed(item=item, attributes=attributes)
