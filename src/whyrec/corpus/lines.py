"""Single events: those that a model keeps beside its histories, and those that come after its fit."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from math import isnan

import numpy as np

from whyrec.corpus.histories import DAY
from whyrec.corpus.signals import ANSWERS, RETURN_KINDS, Signals
from whyrec.errors import QueryError
from whyrec.options import as_text
from whyrec.runtime.arrays import Floats, Ints, Mask

SAME_EVENT = DAY  # an export may have only dates, or the times of another zone


@dataclass(frozen=True, slots=True)
class Event:
    """One event in an `Overlay`."""

    item: str
    strength: float = 1.0  # 1 for a purchase, less for a glance, negative for a dislike
    kind: int = 0  # its place in the model's `signals.widest`
    rating: float | None = None
    quantity: float = 1.0  # negative for a return
    time: float | None = None  # in seconds since 1970; by default just after the data's end
    undone: bool = False  # it takes back an equal event that the fit has folded in

    def __post_init__(self) -> None:
        if not -1 <= self.strength <= 1:
            raise QueryError(f"An event's strength cannot be {self.strength!r}. Give a number from -1 to 1.")
        if type(self.item) is not str:
            object.__setattr__(self, "item", as_text(self.item))

    @staticmethod
    def read(signals: Signals, item: str, kind: str, rating: float | None, quantity: float, time: float) -> "Event":
        """In the terms of the export."""
        at = signals.widest.kinds.index(kind)
        strength = signals.widest.weights[at] if rating is None else signals.strength_of(np.array([rating])).item()
        return Event(item, strength, at, rating, -abs(quantity) if kind in RETURN_KINDS else quantity, time)

    @property
    def held(self) -> bool:
        """Had or refused, as opposed to glanced at."""
        return self.rating is not None or not 0 <= self.strength < 1

    @property
    def is_purchase(self) -> bool:
        return self.strength >= 1 and self.rating is None and self.quantity >= 0

    def equals(self, other: "Event") -> bool:
        """As exactly as a model file keeps an event."""
        figures = [np.array([own.rating or 0, own.quantity], np.float32).tolist() for own in (self, other)]
        same = (self.item, self.kind, figures[0]) == (other.item, other.kind, figures[1])
        return same and abs((self.time or 0) - (other.time or 0)) < 1e-6


@dataclass(frozen=True)
class Lines:
    """Every event of the pairs whose entry in the histories is too little for later feedback to build on.

    They are the pairs with a quantity, with feedback that may be undone, or with a verdict beside a purchase.
    """

    starts: Ints  # by user; a row's events are in order of item
    item: Ints
    kind: Ints
    rating: Floats  # NaN if not rated
    quantity: Floats
    time: Floats
    logged: Mask  # it came as feedback, and not in the export

    def columns(self) -> dict[str, Floats]:
        return {own.name: getattr(self, own.name) for own in fields(self)[1:]}

    def of(self, signals: Signals, user: int, item: int, id_: str) -> tuple[list[Event], list[Event]]:
        """A pair's events: those of the export, and those of feedback."""
        sides: tuple[list[Event], list[Event]] = [], []
        if user >= 0 and len(self.item):
            start, end = self.starts[user : user + 2]
            own = slice(*start + self.item[start:end].searchsorted([item, item + 1]))
            columns = (column[own].tolist() for column in self.columns().values())
            for _, kind, rating, quantity, time, logged in zip(*columns, strict=True):
                rating = None if isnan(rating) else rating
                sides[logged].append(Event.read(signals, id_, signals.kinds[kind], rating, quantity, time))
        return sides


def undo(events: list[Event], gone: Event) -> bool:
    """Take one such event out, if there is one."""
    found = next((event for event in events if not event.undone and event.equals(gone)), None)
    if found:
        events.remove(found)
    return bool(found)


def answers_in(signals: Signals, events: Sequence[Event]) -> dict[str, int]:
    """By partner: 1 accepted, -1 declined, 0 not answered. A new request does not undo an answer."""
    kinds, answers = signals.widest.kinds, dict[str, int]()
    for event in sorted((one for one in events if kinds[one.kind] in ANSWERS and not one.undone), key=_moment):
        answers[event.item] = ANSWERS[kinds[event.kind]] or answers.get(event.item, 0)
    return answers


def ratings_in(events: Sequence[Event]) -> dict[str, float]:
    """By item, the latest."""
    return {one.item: one.rating for one in sorted(events, key=_moment) if one.rating is not None and not one.undone}


def _moment(event: Event) -> float:
    return event.time or 0.0


def unexported(signals: Signals, exported: Sequence[Event], logged: Sequence[Event], timed: bool) -> list[Event]:
    """Those of a pair's events of feedback that the export does not hold too. Each of its rows stands for one."""
    rows: dict[object, list[float]] = {}
    for row in exported:
        rows.setdefault(_meaning(signals, row), []).append(row.time or 0)
    new: list[Event] = []
    verdict, verdict_time = None, -np.inf
    for event in sorted(logged, key=_moment):
        meaning, time = _meaning(signals, event), event.time or 0
        # A row cannot stand for an event if that would put it before a verdict that it overturned.
        earliest = verdict_time if event.held and meaning != verdict else -np.inf
        near = [own for own in rows.get(meaning, ()) if own > earliest and (abs(own - time) < SAME_EVENT or not timed)]
        if near:
            rows[meaning].remove(min(near, key=lambda own: abs(own - time)))
            continue
        new.append(event)
        if event.held:
            verdict, verdict_time = meaning, time
    return new


def _meaning(signals: Signals, event: Event) -> object:
    """A purchase is one event, whether it is called `order`, `bought` or nothing."""
    if event.rating is not None:
        return np.float32(event.rating).item()
    if event.quantity < 0:
        return "returned"
    kind = signals.widest.kinds[event.kind]
    return "" if event.is_purchase and kind not in ANSWERS else signals.widest.verbs[event.kind] or kind
