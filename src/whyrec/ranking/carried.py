"""What a model file keeps of the feedback that was folded in, beside what was learned from it."""

import json
from dataclasses import dataclass, field, replace

from whyrec.corpus.lines import Event
from whyrec.corpus.signals import Signals
from whyrec.feedback import Erasure, digest_of
from whyrec.ranking.overlay import Overlay, tables_without

SALT = "whyrec"  # for erasures that come with a plain id


@dataclass(frozen=True)
class Carried:
    hidden: list[str] = field(default_factory=list)
    dismissed: dict[str, list[str]] = field(default_factory=dict)  # by user
    digests: dict[str, list[str]] = field(default_factory=dict)  # by salt, so that the erased stay out
    store: str | None = None  # with `number`, a `LogPlace`
    number: int = 0
    private: dict[str, float] = field(default_factory=dict)  # by user, since when a profile has made them so
    waiting: dict[str, list[str]] = field(default_factory=dict)  # by user, events of items that the data lacks, as JSON

    def erasures(self) -> list[Erasure]:
        return [Erasure(salt=salt, digest=digest) for salt, own in self.digests.items() for digest in own]

    def under(self, overlay: Overlay, signals: Signals) -> Overlay:
        """The overlay, with all of this as well."""
        dismissed = {user: frozenset(items) for user, items in self.dismissed.items()} | dict(overlay.dismissed)
        digests = {salt: frozenset(own) for salt, own in self.digests.items()} | dict(overlay.digests)
        added = dict(overlay.added)
        for user, rows in self.waiting.items():
            added[user] = [*(Event.read(signals, *json.loads(row)) for row in rows), *added.get(user, ())]
        hidden, private = overlay.hidden.union(self.hidden), self.private | dict(overlay.private)
        return replace(overlay, added=added, hidden=hidden, dismissed=dismissed, private=private, digests=digests)

    def without(self, users: frozenset[str]) -> "Carried":
        """With only a digest of each of these users."""
        digests = sorted({*self.digests.get(SALT, ()), *(digest_of(id_, SALT) for id_ in users)})
        kept = tables_without(self, ("dismissed", "private", "waiting"), users)
        return replace(self, digests=self.digests | {SALT: digests}, **kept)
