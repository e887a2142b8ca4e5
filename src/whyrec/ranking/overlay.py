"""What has changed since the fit."""

from collections import ChainMap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, TypeVar

from whyrec.errors import QueryError
from whyrec.feedback import OfferForm, digest_of
from whyrec.options import as_text

if TYPE_CHECKING:
    from whyrec.corpus.entities import Entities
    from whyrec.runtime.arrays import Ints

V = TypeVar("V")
RECENT = 500  # entries that a change copies; when there are more, they join the settled ones


@dataclass(frozen=True)
class Event:
    item: str
    strength: float = 1.0  # 1 for a purchase, less for a glance, negative for a dislike
    kind: int = 0  # its place in the model's signals
    rating: float | None = None
    quantity: float = 1.0

    def __post_init__(self) -> None:
        if not -1 <= self.strength <= 1:
            raise QueryError(f"An event's strength cannot be {self.strength!r}. Give a number from -1 to 1.")
        object.__setattr__(self, "item", as_text(self.item))

    @property
    def held(self) -> bool:
        """Had or refused, as opposed to glanced at."""
        return self.rating is not None or not 0 <= self.strength < 1


@dataclass(frozen=True)
class Overlay:
    """Where feedback has left things; `Model.with_feedback` keeps it. Items that the model lacks are passed over."""

    added: Mapping[str, Sequence[Event]] = field(default_factory=dict)  # by user, oldest first
    hidden: frozenset[str] = frozenset()  # items
    erased: frozenset[str] = frozenset()  # users
    dismissed: Mapping[str, frozenset[str]] = field(default_factory=dict)  # by user, items
    attributes: Mapping[str, Mapping[str, tuple[str, ...]]] = field(default_factory=dict)  # by user and field
    private: Mapping[str, bool] = field(default_factory=dict)  # by user
    answers: Mapping[str, Mapping[str, int]] = field(default_factory=dict)  # by user and partner; see `Connections`
    ratings: Mapping[str, Mapping[str, float]] = field(default_factory=dict)  # by user and item
    forms: Mapping[str, OfferForm] = field(default_factory=dict)  # by item, all that its forms have stated
    digests: Mapping[str, frozenset[str]] = field(default_factory=dict)  # by salt, of erased users' ids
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

    def renamed(self, users: Mapping[str, str]) -> "Overlay":
        """The same changes, with ids as text and each spelling of a user replaced by their id."""
        added: dict[str, list[Event]] = {}
        for user, events in self.added.items():
            added.setdefault(users.get(id_ := str(as_text(user)), id_), []).extend(events)
        hidden, erased = ([str(as_text(id_)) for id_ in ids] for ids in (self.hidden, self.erased))
        return replace(self, added=added, hidden=frozenset(hidden), erased=frozenset(users.get(u, u) for u in erased))


def updated(old: Mapping[str, V], changes: dict[str, V]) -> Mapping[str, V]:
    """`old | changes`, which leaves `old` as it was and seldom copies more than its latest entries."""
    if not changes:
        return old
    recent, settled = old.maps if isinstance(old, ChainMap) else ({}, old)
    if len(recent := {**recent, **changes}) > RECENT:
        return {**settled, **recent}
    return ChainMap(recent, settled)  # type: ignore[arg-type]  # nothing writes to it
