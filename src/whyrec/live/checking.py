"""Refuse feedback that a model cannot use, and spell the rest as the model does."""

from typing import Any, TypeVar

from whyrec.corpus.corpus import Corpus
from whyrec.corpus.entities import Entities
from whyrec.corpus.id_forms import without_number_format
from whyrec.corpus.restating import checked_values
from whyrec.corpus.signals import ANSWERS, RETURN_KINDS, USUAL_KINDS, kind_name
from whyrec.errors import QueryError, suggestion
from whyrec.feedback import Connection, Dismissal, Erasure, Feedback, Hiding, Interaction, OfferForm, Profile, Record
from whyrec.ranking.dae import Dae
from whyrec.ranking.engine import Engine
from whyrec.sources.shifting import can_grow

R = TypeVar("R", bound=Record)
USUAL_SCALE = [1.0, 5.0]  # for a model that was fitted without ratings


def checked(engine: Engine, record: Feedback) -> Feedback:
    corpus = engine.corpus
    match record:
        case Erasure():
            return _with(record, user=record.user and spelled(corpus.users, record.user))
        case Hiding():
            return _with(record, item=_item(corpus, record.item))
        case OfferForm():
            return _form(engine, record)
    user = spelled(corpus.users, record.user)
    if engine.overlay.forgets(user):
        raise QueryError(f"The user {record.user!r} was erased, so nothing more is recorded of them. Use a new id.")
    if isinstance(record, Profile):
        return _with(record, user=user, attributes=checked_values(corpus.users.attributes, record.attributes, "users"))
    record = _with(record, user=user, item=_item(corpus, record.item))
    if isinstance(record, Dismissal):
        return record
    _check_rating(corpus, record.rating)
    if isinstance(record, Interaction):
        record = _with(record, kind=record.kind and _kind(corpus, record.kind))
    if isinstance(record, Connection) or record.kind in ANSWERS:
        _check_connection(corpus, record)
    return record


def spelled(entities: Entities, id_: str) -> str:
    """As the model has it, if it has. A title will not do, since a newcomer's id may be someone else's title."""
    place = entities.find(id_)
    place = entities.find(without_number_format(id_)) if place is None else place
    return id_ if place is None else entities.ids[place]


def fixed_catalogue(engine: Engine) -> list[str]:
    """The parts of a model that cannot take in a new item."""
    dials = [name for name, dial in engine.blend.dials.items() if isinstance(dial, Dae)]
    return [name for name, source in engine.sources.items() if not can_grow(source)] + dials


def _with(record: R, **fields: Any) -> R:
    same = all(getattr(record, name) == value for name, value in fields.items())
    return record if same else record.model_copy(update=fields)


def _item(corpus: Corpus, id_: str) -> str:
    return corpus.items.ids[corpus.items.place(id_)]


def _form(engine: Engine, form: OfferForm) -> OfferForm:
    items = engine.corpus.items
    item = spelled(items, form.item)
    if items.find(item) is None and (fixed := fixed_catalogue(engine)):
        raise QueryError(
            f"{item!r} is a new item, which {' and '.join(fixed)} can learn only in a fit. "
            "Add it to the items table, and fit again."
        )
    attributes = checked_values(items.attributes, form.attributes, "items")
    if "title" in attributes:
        raise QueryError("A title is not among a form's attributes. Give it as `title`.")
    return _with(form, item=item, attributes=attributes)


def _kind(corpus: Corpus, stated: str) -> str:
    kind = kind_name(stated)
    if kind not in USUAL_KINDS and kind not in corpus.signals.kinds and kind not in RETURN_KINDS:
        usual = [*corpus.signals.kinds[1:], "view", "click", "cart", "purchase", "like", "dislike", "return"]
        raise QueryError(f"There is no kind of event {stated!r}. {suggestion(kind, list(dict.fromkeys(usual)))}")
    return kind


def _check_rating(corpus: Corpus, rating: float | None) -> None:
    low, high = corpus.signals.rating_scale or USUAL_SCALE
    if rating is not None and not low <= rating <= high and not corpus.histories.has_rating(rating):
        raise QueryError(f"A rating cannot be {rating:g}. Give {low:g} to {high:g}.")


def _check_connection(corpus: Corpus, record: Connection | Interaction) -> None:
    if not corpus.two_sided:
        raise QueryError("Connections need a model of partners, fitted on deals or requests to connect. Send events.")
    user = corpus.users.find(record.user)
    if user is not None and corpus.as_item[user] == corpus.items.find(record.item):
        raise QueryError(f"{record.user!r} cannot connect with itself. Name another partner.")
