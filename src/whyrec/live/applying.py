"""Make feedback count at once. The work goes by the new records and their users, not by how many came before."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from math import inf
from typing import Any

from whyrec.corpus.corpus import Corpus
from whyrec.corpus.lines import Event, undo
from whyrec.errors import QueryError
from whyrec.feedback import Dismissal, Erasure, Feedback, Hiding, OfferForm, Profile, Retraction, as_event, digest_of
from whyrec.live.catalogue import with_forms
from whyrec.live.checking import checked, event_of, spelled
from whyrec.live.dealings import bears_on_others, with_dealings, with_privacy
from whyrec.live.event_table import EventTable, with_event_table
from whyrec.ranking.engine import Engine
from whyrec.ranking.overlay import Overlay, updated


def with_feedback(
    engine: Engine, fitted: Engine, records: Sequence[Feedback], events: EventTable | None = None
) -> Engine:
    """`engine` is `fitted` with the earlier feedback. A record that `checked` would refuse is passed over.

    `events` are more of them, which count as the earliest.
    """
    engine = _after_erasures(engine, fitted, [record for record in records if isinstance(record, Erasure)])
    engine = _after_forms(engine, fitted, [record for record in records if isinstance(record, OfferForm)])
    engine = with_event_table(engine, fitted, events) if events else engine
    old, corpus = engine.overlay, engine.corpus
    hidden, changes = dict[str, bool](), defaultdict[str, dict[str, Any]](dict)

    def own(table: str, user: str, kind: type) -> Any:
        """A copy of the user's entry in one of the overlay's tables, to be changed."""
        if user not in changes[table]:
            changes[table][user] = kind(getattr(old, table).get(user, ()))
        return changes[table][user]

    for record in _usable(engine, (record for record in records if not isinstance(record, Erasure | OfferForm))):
        if isinstance(record, Hiding):
            hidden[record.item] = record.hidden
        elif isinstance(record, Dismissal):
            items = own("dismissed", record.user, set)
            (items.add if record.dismissed else items.discard)(record.item)
        elif isinstance(record, Profile):
            own("attributes", record.user, dict).update(record.attributes)
            exported = inf if (at := corpus.users.find(record.user)) is not None and corpus.private[at] else 0.0
            since = changes["private"].get(record.user, old.private.get(record.user, exported))
            changes["private"][record.user] = record.private_since(since)
        else:
            dealing = as_event(record, corpus.is_on_both_sides)
            if dealing and not old.forgets(dealing.user) and (event := event_of(corpus.signals, dealing)):
                _add(corpus, own("added", dealing.user, list), dealing.user, event, isinstance(dealing, Retraction))
    tables: dict[str, Any] = {name: updated(getattr(old, name), table) for name, table in changes.items()}
    if hidden:
        tables["hidden"] = frozenset(item for item in (*old.hidden, *hidden) if hidden.get(item, True))
    engine = with_privacy(replace(engine, overlay=replace(old, **tables)), changes["private"])
    return with_dealings(engine, fitted, old, changes["added"])


def overlaid(fitted: Engine, overlay: Overlay) -> Engine:
    """From the start: the engine that answers as this overlay has it."""
    engine = with_privacy(with_forms(replace(fitted, overlay=overlay), overlay.forms), overlay.private)
    return with_dealings(engine, fitted, Overlay(), overlay.added)


def _usable(engine: Engine, records: Iterable[Feedback]) -> Iterator[Feedback]:
    for record in records:
        with suppress(QueryError):
            yield checked(engine, record)


def _add(corpus: Corpus, events: list[Event], id_: str, event: Event, retracted: bool) -> None:
    if not retracted:
        events.append(event)
    elif not undo(events, event):
        user, item = corpus.users.find(id_), corpus.items.find(event.item)
        if user is not None and item is not None and undo(corpus.lines_of(user, item)[1], event):
            events.append(replace(event, undone=True))


def _after_erasures(engine: Engine, fitted: Engine, erasures: list[Erasure]) -> Engine:
    if not erasures:
        return engine
    old, users = engine.overlay, engine.corpus.users
    gone = {spelled(users, erasure.user) for erasure in erasures if erasure.user is not None}
    digests = dict(old.digests)
    for salt in {erasure.salt for erasure in erasures if erasure.salt is not None}:
        new = frozenset(erasure.digest or "" for erasure in erasures if erasure.salt == salt)
        digests[salt] = digests.get(salt, frozenset()) | new
        known = {*users.ids, *old.added, *old.attributes, *old.dismissed, *engine.corpus.open_deals.get("user", ())}
        gone |= {spelled(users, id_) for id_ in (*known, *users.aliases) if digest_of(id_, salt) in new}
    overlay = replace(old.without(frozenset(gone)), digests=digests)
    counted = bears_on_others(engine.corpus, (event for user in gone for event in old.added.get(user, ())))
    return overlaid(fitted, overlay) if counted else replace(engine, overlay=overlay)


def _after_forms(engine: Engine, fitted: Engine, records: list[OfferForm]) -> Engine:
    old, forms = engine.overlay, dict[str, OfferForm]()
    for form in _usable(engine, records):
        assert isinstance(form, OfferForm)
        earlier = forms.get(form.item) or old.forms.get(form.item, form)
        merged = {"title": form.title or earlier.title, "attributes": earlier.attributes | form.attributes}
        forms[form.item] = form.model_copy(update=merged)
    overlay = replace(old, forms=updated(old.forms, forms))
    new = {item for item in forms if engine.corpus.items.find(item) is None}
    if new and bears_on_others(engine.corpus, (one for own in old.added.values() for one in own if one.item in new)):
        return overlaid(fitted, overlay)
    return with_forms(replace(engine, overlay=overlay), forms) if forms else engine
