"""One user's history with the events since the fit, by the rules that a fit would apply to them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from math import inf, isnan, log1p, nan
from statistics import median
from typing import NamedTuple

import numpy as np

from whyrec.corpus.corpus import Corpus
from whyrec.corpus.histories import DAY, Histories
from whyrec.corpus.lines import Event, undo, unexported
from whyrec.runtime.arrays import row_of

REMEMBERED = 2000  # histories, since a user asks more often than they act


class _Entry(NamedTuple):
    """A row of `Histories`."""

    item: int
    strength: float
    intensity: float
    held: bool
    first: float
    last: float
    later: int
    times: int
    rating: float
    kind: int


class Change(NamedTuple):
    """What the events have done to a pair, beyond what its entry in the history says."""

    orders: list[tuple[float, int]]  # a time, and 1 if its day has become an order or -1 if it is one no more
    size: float  # the median quantity of the pair's purchases; NaN if the events state none


@dataclass(frozen=True)
class Recent:
    history: Histories  # one row, without sensitive items
    withheld: dict[int, float]  # by sensitive item: 1 had, -1 disliked
    changes: dict[int, Change] = field(default_factory=dict)  # for each item of the history that the events are about


def with_events(corpus: Corpus, user: int, events: Sequence[Event]) -> Recent:
    """`user` is -1 for a newcomer. Events about items that the corpus lacks are passed over."""
    if not events:
        return _worked_out(corpus, user, events)
    # Feedback gives a user a new list of events, and changes none. An entry keeps its list, and so its id, alive.
    kept: tuple[Sequence[Event], Recent] | None = corpus.recent.get((user, id(events)))
    if kept is None or kept[0] is not events:
        if len(corpus.recent) >= REMEMBERED:
            corpus.recent.clear()
        kept = corpus.recent[user, id(events)] = events, _worked_out(corpus, user, events)
    return kept[1]


def _worked_out(corpus: Corpus, user: int, events: Sequence[Event]) -> Recent:
    own, events = corpus.histories.take(np.array([user])), list(events)  # they may be made as they are read
    withheld = dict(zip(*(side.tolist() for side in row_of(corpus.withheld, user)), strict=True)) if user >= 0 else {}
    by_item: dict[int, list[Event]] = {}
    for event in events:
        if (item := corpus.items.find(event.item)) is not None:
            by_item.setdefault(item, []).append(event)
    if not by_item:
        return Recent(own, withheld)

    # An old model has no lines for an event to be set among, so all come after its own.
    moments = {id(one): corpus.now + at for at, one in enumerate(events, 1) if one.time is None or not corpus.lines}
    entries, changes = [], {}
    for item, later in by_item.items():
        fitted = _fitted(own, item)
        exported, folded = corpus.lines_of(user, item)
        certain = exported
        if not (exported or folded):
            exported = _like(corpus, later[0].item, fitted, withheld.pop(item, 0))
            certain = exported[:1] + exported[1:][-1:]
        dated = [event for event in later if id(event) not in moments and not event.undone]
        new = unexported(corpus.signals, certain, dated, bool(corpus.now))
        new += [replace(event, time=moments[id(event)]) for event in later if id(event) in moments]
        before = net_of_returns([*exported, *folded])
        for event in later:
            if event.undone:
                undo(folded, event)
        if not (after := net_of_returns([*exported, *folded, *new])):
            continue
        entry = _entry(item, after)
        if corpus.sensitive[item]:
            withheld |= {item: -1 if entry.strength < 0 else 1} if entry.held else {}
            continue
        if fitted and fitted.held and entry.held:  # the fit may have counted baskets, and knows the user's average
            times = max(entry.times + fitted.times - _entry(item, before).times, 1)
            entry = entry._replace(times=times, intensity=fitted.intensity * log1p(times) / log1p(fitted.times))
        entries.append(entry)
        changes[item] = Change(_orders(before, after), _size(exported, folded, new))
    others = own.edited(Histories.blank(), np.array(list(by_item)))
    columns = {
        name: np.array([getattr(one, name) for one in entries], getattr(own, name).dtype) for name in _Entry._fields
    }
    return Recent(others.edited(Histories(np.array([0, len(entries)]), **columns), np.zeros(0, int)), withheld, changes)


def net_of_returns(events: Sequence[Event]) -> list[Event]:
    """In order of time. A return cancels the latest purchases before it."""
    kept: list[Event] = []
    for event in sorted(events, key=lambda event: (event.time, -event.quantity)):
        if event.quantity >= 0:
            kept.append(event)
        owed, at = -event.quantity, len(kept)
        while owed > 0 and (at := at - 1) >= 0:
            if kept[at].is_purchase:
                left, owed = kept[at].quantity - owed, owed - kept[at].quantity
                kept[at : at + 1] = [replace(kept[at], quantity=left)] if left > 1e-6 * -event.quantity else []
    return kept


def _fitted(own: Histories, item: int) -> _Entry | None:
    at = int(own.item.searchsorted(item))
    found = at < len(own.item) and own.item[at] == item
    return _Entry(*(getattr(own, name).item(at) for name in _Entry._fields)) if found else None


def _like(corpus: Corpus, item: str, entry: _Entry | None, withheld: float) -> list[Event]:
    """Events that would give this entry. Only the times of the first and the last are known."""
    if entry is None:
        return [Event(item, withheld, time=-inf)] if withheld else []
    rating = None if isnan(entry.rating) else entry.rating
    quantity = 1.0 if corpus.lines else inf  # an old model has no quantities, so a return cannot empty it
    count = max(entry.times, 1 + (entry.first < entry.last))
    gap = (entry.last - entry.first) / max(count - 1, 1)
    times = [*(entry.first + at * gap for at in range(count - 1)), entry.last]
    return [Event(item, entry.strength, entry.kind, rating, quantity, time) for time in times]


def _entry(item: int, events: list[Event]) -> _Entry:
    """The latest decisive event stands: at one time a rating, then the higher value. Else the strongest glance does."""
    verdict = max(
        events, key=lambda one: (one.held, one.held and one.time, one.rating is not None, one.strength, one.kind)
    )
    times = {event.time or 0.0 for event in events if event.held == verdict.held}
    rating, occasions = nan if verdict.rating is None else verdict.rating, len(times) if verdict.held else 1
    return _Entry(item, verdict.strength, 1.0, verdict.held, min(times), max(times), 0, occasions, rating, verdict.kind)


def _orders(before: list[Event], after: list[Event]) -> list[tuple[float, int]]:
    was, now = ({(one.time or 0) // DAY: one.time or 0 for one in own if one.strength >= 1} for own in (before, after))
    return [(now[day], 1) for day in now.keys() - was] + [(was[day], -1) for day in was.keys() - now]


def _size(exported: list[Event], folded: list[Event], new: list[Event]) -> float:
    """Feedback that gives no quantity has 1, which says nothing of how much the customer orders."""
    if all(event.quantity == 1 for event in new):
        return nan
    stated = [event for event in (*folded, *new) if event.quantity != 1]
    sizes = [one.quantity for one in net_of_returns([*exported, *stated]) if one.is_purchase and 0 < one.quantity < inf]
    return median(sizes) if sizes else nan
