"""What a text was taken to mean."""

from dataclasses import dataclass, replace
from typing import Literal

from whyrec.language.lexicon import Term

Intent = Literal[
    "ask", "steer", "what_if", "why", "why_not", "compare", "detail", "audience",
    "show", "more", "undo", "reset", "yes", "no", "help", "thanks", "unknown",
]  # fmt: skip
Role = Literal[
    "want", "add", "avoid", "allow", "clear", "at_most", "at_least", "words",
    "item", "rank", "exclude", "restore", "among", "rival", "have", "lack", "like", "user", "k",
    "only", "off", "on", "more", "less", "variety",
]  # fmt: skip
# A wanted value is a condition ("must": any such will do; "each": all are needed), or expressly none ("prefer").
# An avoided one rules out the items that have it ("must"), or only leaves the request ("prefer").
# "Also" adds words to those that there are, or a value that follows from another and so goes unsaid.
Force = Literal["", "must", "each", "prefer", "also"]
STEERING = frozenset(("only", "off", "on", "more", "less", "variety"))
EVERY_SOURCE, FOCUS, LAST = "*", "it", "last"


@dataclass(frozen=True)
class Slot:
    role: Role
    value: str = ""
    field: str = ""
    force: Force = ""

    def forced(self, force: Force) -> "Slot":
        return replace(self, force=force)

    def __str__(self) -> str:
        return f"{self.role}:{'='.join(filter(None, (self.field, self.value)))}"


@dataclass(frozen=True)
class Doubt:
    """A phrase that could mean several things."""

    start: int
    end: int
    terms: tuple[Term, ...]


@dataclass(frozen=True)
class Meaning:
    intent: Intent
    slots: tuple[Slot, ...] = ()
    doubt: Doubt | None = None
    unread: tuple[str, ...] = ()  # words that meant nothing
    blocked: bool = False  # whether a condition is about such a word, so that the rest would mislead
    afresh: bool = False  # whether it begins a new request

    def values(self, *roles: Role) -> list[str]:
        return [slot.value for slot in self.slots if slot.role in roles]
