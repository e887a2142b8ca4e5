"""Make feedback count at once. The work goes by the new records, not by how many came before."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

import numpy as np

from whyrec.corpus.signals import ANSWERS, RETURN_KINDS, USUAL_KINDS, Signals
from whyrec.errors import QueryError
from whyrec.feedback import (
    Connection,
    Dismissal,
    Erasure,
    Feedback,
    Hiding,
    Interaction,
    OfferForm,
    Profile,
    as_event,
    digest_of,
)
from whyrec.live.catalogue import with_forms
from whyrec.live.checking import USUAL_SCALE, checked, spelled
from whyrec.live.dealings import with_dealings, with_privacy
from whyrec.ranking.engine import Engine
from whyrec.ranking.overlay import Event, Overlay, updated

V = TypeVar("V")


def with_feedback(engine: Engine, fitted: Engine, records: Sequence[Feedback]) -> Engine:
    """`engine` is `fitted` with the earlier feedback. A record that `checked` would refuse is passed over."""
    engine = _after_erasures(engine, fitted, [record for record in records if isinstance(record, Erasure)])
    engine = _after_forms(engine, [record for record in records if isinstance(record, OfferForm)])
    draft = _Draft(engine)
    for record in _usable(engine, (record for record in records if not isinstance(record, Erasure | OfferForm))):
        draft.add(record)
    before, engine = engine.overlay, replace(engine, overlay=draft.overlay())
    return with_dealings(with_privacy(engine, draft.private), fitted, before, draft.pairs)


def overlaid(fitted: Engine, overlay: Overlay) -> Engine:
    """From the start: the engine that answers as this overlay has it."""
    engine = with_privacy(with_forms(replace(fitted, overlay=overlay), overlay.forms), overlay.private)
    pairs = {(user, item) for table in (overlay.answers, overlay.ratings) for user in table for item in table[user]}
    return with_dealings(engine, fitted, Overlay(), pairs)


def without(overlay: Overlay, users: frozenset[str]) -> Overlay:
    tables = ("added", "dismissed", "attributes", "private", "answers", "ratings")
    held = {name: getattr(overlay, name) for name in tables if any(user in getattr(overlay, name) for user in users)}
    kept = {name: {user: own for user, own in table.items() if user not in users} for name, table in held.items()}
    return replace(overlay, erased=overlay.erased | users, **kept)  # type: ignore[arg-type]


def _usable(engine: Engine, records: Iterable[Feedback]) -> Iterable[Feedback]:
    for record in records:
        # Advice on an unknown item is slow to work out, and nobody would read it.
        if isinstance(record, Interaction | Dismissal | Hiding | Connection):
            items = engine.corpus.items
            if items.find(spelled(items, record.item)) is None and record.item not in items.titles:
                continue
        try:
            yield checked(engine, record)
        except QueryError:
            continue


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
    overlay = replace(without(old, frozenset(gone)), digests=digests)
    counted = overlay.answers is not old.answers or overlay.ratings is not old.ratings
    return overlaid(fitted, overlay) if counted else replace(engine, overlay=overlay)


def _after_forms(engine: Engine, records: list[OfferForm]) -> Engine:
    forms: dict[str, OfferForm] = {}
    for form in _usable(engine, records):
        assert isinstance(form, OfferForm)
        old = forms.get(form.item) or engine.overlay.forms.get(form.item, form)
        merged = {"title": form.title or old.title, "attributes": old.attributes | form.attributes}
        forms[form.item] = form.model_copy(update=merged)
    if not forms:
        return engine
    overlay = replace(engine.overlay, forms=updated(engine.overlay.forms, forms))
    return with_forms(replace(engine, overlay=overlay), forms)


@dataclass
class _Draft:
    """The entries of the next overlay that differ from the present one's."""

    engine: Engine
    events: dict[str, dict[str, Event]] = field(default_factory=dict)  # by user and item, the one that stands
    hidden: dict[str, bool] = field(default_factory=dict)
    dismissed: dict[str, set[str]] = field(default_factory=dict)
    attributes: dict[str, dict[str, tuple[str, ...]]] = field(default_factory=dict)
    private: dict[str, bool] = field(default_factory=dict)
    answers: dict[str, dict[str, int]] = field(default_factory=dict)
    ratings: dict[str, dict[str, float]] = field(default_factory=dict)
    pairs: set[tuple[str, str]] = field(default_factory=set)  # whose answer or rating may have changed

    def add(self, record: Feedback) -> None:
        old = self.engine.overlay
        match record:
            case Hiding():
                self.hidden[record.item] = record.hidden
            case Dismissal():
                self.dismissed.setdefault(record.user, set()).add(record.item)
            case Profile():
                _own(self.attributes, old.attributes, record.user).update(record.attributes)
                if record.private is not None:
                    self.private[record.user] = record.private
            case Connection():
                if (event := as_event(record, self._on_both_sides)) and not old.forgets(event.user):
                    self._add_event(event)
            case Interaction():
                self._add_event(record)

    def overlay(self) -> Overlay:
        old = self.engine.overlay
        hidden = old.hidden
        if self.hidden:
            hidden = frozenset(item for item in (*hidden, *self.hidden) if self.hidden.get(item, True))
        dismissed = {user: old.dismissed.get(user, frozenset()) | items for user, items in self.dismissed.items()}
        return replace(
            old,
            added=updated(old.added, {user: tuple(own.values()) for user, own in self.events.items()}),
            hidden=hidden,
            dismissed=updated(old.dismissed, dismissed),
            attributes=updated(old.attributes, dict(self.attributes)),
            private=updated(old.private, self.private),
            answers=updated(old.answers, dict(self.answers)),
            ratings=updated(old.ratings, dict(self.ratings)),
        )

    def _on_both_sides(self, id_: str) -> bool:
        corpus = self.engine.corpus
        return (user := corpus.users.find(id_)) is not None and corpus.as_item[user] >= 0

    def _add_event(self, record: Interaction) -> None:
        old, user, item = self.engine.overlay, record.user, record.item
        if user not in self.events:
            self.events[user] = {}
            for earlier in old.added.get(user, ()):
                _settle(self.events[user], earlier)
        event = _weighed(self.engine.corpus.signals, record)
        if event.quantity or record.kind or record.rating is not None:
            _settle(self.events[user], event)
        if record.rating is not None:
            _own(self.ratings, old.ratings, user)[item] = record.rating
            self.pairs.add((user, item))
        if record.kind in ANSWERS:
            answers = _own(self.answers, old.answers, user)
            answers[item] = ANSWERS[record.kind] or answers.get(item, 0)
            self.pairs.add((user, item))


def _own(drafts: dict[str, dict[str, V]], old: Mapping[str, Mapping[str, V]], user: str) -> dict[str, V]:
    if user not in drafts:
        drafts[user] = dict(old.get(user, {}))
    return drafts[user]


def _weighed(signals: Signals, record: Interaction) -> Event:
    name, quantity = record.kind or "", 1.0 if record.quantity is None else record.quantity
    kind = signals.kinds.index(name) if name in signals.kinds else 0
    strength = signals.weights[kind] if name in signals.kinds else USUAL_KINDS.get(name, ("", 1.0))[1]
    rating = record.rating if signals.rating_scale else None
    if record.rating is not None:
        scaled = signals if signals.rating_scale else replace(signals, rating_scale=USUAL_SCALE)
        strength = float(scaled.strength_of(np.array([record.rating]))[0])
    return Event(record.item, strength, kind, rating, -abs(quantity) if name in RETURN_KINDS else quantity)


def _settle(standing: dict[str, Event], event: Event) -> None:
    """As in a fit: the latest decisive event stands, or else the strongest glance, and returns cancel purchases."""
    earlier = standing.get(event.item)
    bought = earlier.quantity if earlier and earlier.strength >= 1 and earlier.rating is None else 0
    if event.quantity < 0:
        if earlier and bought + event.quantity > 0:
            standing[event.item] = replace(earlier, quantity=bought + event.quantity)
        elif bought:
            del standing[event.item]
    elif not earlier or event.held or (not earlier.held and event.strength >= earlier.strength):
        standing.pop(event.item, None)  # the latest goes last
        standing[event.item] = replace(event, quantity=event.quantity + bought) if bought else event
