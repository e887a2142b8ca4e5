"""What has changed since the fit."""

from collections import ChainMap
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, TypeVar

from whyrec.corpus.lines import Event
from whyrec.feedback import OfferForm, digest_of
from whyrec.options import as_text

if TYPE_CHECKING:
    from whyrec.corpus.entities import Entities
    from whyrec.runtime.arrays import Ints

V = TypeVar("V")
RECENT = 500  # entries that a change copies; when there are more, they join the settled ones


@dataclass(frozen=True)
class Overlay:
    """Where feedback has left things; `Model.with_feedback` keeps it. Items that the model lacks wait here."""

    added: Mapping[str, Sequence[Event]] = field(default_factory=dict)  # by user, oldest first
    hidden: frozenset[str] = frozenset()  # items
    erased: frozenset[str] = frozenset()  # users
    dismissed: Mapping[str, Set[str]] = field(default_factory=dict)  # by user, items
    attributes: Mapping[str, Mapping[str, tuple[str, ...]]] = field(default_factory=dict)  # by user and field
    private: Mapping[str, float] = field(default_factory=dict)  # by user; see `Profile.private_since`
    forms: Mapping[str, OfferForm] = field(default_factory=dict)  # by item, all that its forms have stated
    digests: Mapping[str, frozenset[str]] = field(default_factory=dict)  # by salt, of erased users' ids
    heeds_stock: bool = True  # not in a test on the past, of which today's stock says nothing
    _places: dict[str, tuple[object, object, "Ints"]] = field(default_factory=dict, repr=False, compare=False)

    def knows(self, user: str) -> bool:
        return user not in self.erased and (user in self.added or user in self.attributes or user in self.dismissed)

    def forgets(self, user: str) -> bool:
        return user in self.erased or any(digest_of(user, salt) in own for salt, own in self.digests.items())

    def absent(self, entities: "Entities") -> "Ints":
        """The places of the erased users or of the hidden items. Every request needs them, so they are kept."""
        ids = self.erased if entities.noun == "user" else self.hidden
        kept = self._places.get(entities.noun)
        if kept is None or kept[0] is not entities or kept[1] is not ids:
            kept = self._places[entities.noun] = entities, ids, entities.known(ids)
        return kept[2]

    def forgotten(self, items: "Entities") -> "Ints":
        """The places of the hidden items that have an erased user's id."""
        grounds, kept = (self.hidden, self.erased, self.digests), self._places.get("forgotten")
        if kept is None or kept[0] is not items or kept[1] != grounds:
            kept = self._places["forgotten"] = items, grounds, items.known(set(filter(self.forgets, self.hidden)))
        return kept[2]

    def without(self, users: frozenset[str]) -> "Overlay":
        """With these users erased, and none of their feedback."""
        kept = tables_without(self, ("added", "dismissed", "attributes", "private"), users)
        return replace(self, erased=self.erased | users, **kept)

    def renamed(self, users: Mapping[str, str]) -> "Overlay":
        """The same changes, with ids as text and each spelling of a user replaced by their id."""
        added: dict[str, list[Event]] = {}
        for user, events in self.added.items():
            added.setdefault(users.get(id_ := str(as_text(user)), id_), []).extend(events)
        hidden, erased = ([str(as_text(id_)) for id_ in ids] for ids in (self.hidden, self.erased))
        return replace(self, added=added, hidden=frozenset(hidden), erased=frozenset(users.get(u, u) for u in erased))


def tables_without(owner: object, names: Sequence[str], users: frozenset[str]) -> dict[str, Any]:
    """Those of its tables by user that have any of these users, without them."""
    tables = {name: getattr(owner, name) for name in names if any(user in getattr(owner, name) for user in users)}
    return {name: {user: table[user] for user in table if user not in users} for name, table in tables.items()}


def updated(old: Mapping[str, V], changes: dict[str, V]) -> Mapping[str, V]:
    """`old | changes`, which leaves `old` as it was and seldom copies more than its latest entries."""
    if not changes:
        return old
    recent, settled = old.maps if isinstance(old, ChainMap) else ({}, old)
    if len(recent := {**recent, **changes}) > RECENT:
        return {**settled, **recent}
    return ChainMap(recent, settled)  # type: ignore[arg-type]  # nothing writes to it
