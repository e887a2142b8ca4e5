"""What has changed since the fit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from whyrec.errors import QueryError
from whyrec.options import as_text


@dataclass(frozen=True)
class Event:
    item: str
    strength: float = 1.0  # 1 for a purchase, less for a glance, negative for a dislike

    def __post_init__(self) -> None:
        if not -1 <= self.strength <= 1:
            raise QueryError(f"An event's strength cannot be {self.strength!r}. Give a number from -1 to 1.")
        object.__setattr__(self, "item", as_text(self.item))


@dataclass(frozen=True)
class Overlay:
    """Records that count at once, with no refit. Ids that the model does not know are passed over."""

    added: Mapping[str, Sequence[Event]] = field(default_factory=dict)  # by user, oldest first
    hidden: frozenset[str] = frozenset()  # items
    erased: frozenset[str] = frozenset()  # users

    def __post_init__(self) -> None:
        object.__setattr__(self, "added", {as_text(user): events for user, events in self.added.items()})
        object.__setattr__(self, "hidden", frozenset(map(as_text, self.hidden)))
        object.__setattr__(self, "erased", frozenset(map(as_text, self.erased)))

    def renamed(self, users: Mapping[str, str]) -> "Overlay":
        """The same changes, with each spelling of a user replaced by their id."""
        added: dict[str, list[Event]] = {}
        for user, events in self.added.items():
            added.setdefault(users.get(user, user), []).extend(events)
        return Overlay(added, self.hidden, frozenset(users.get(user, user) for user in self.erased))
