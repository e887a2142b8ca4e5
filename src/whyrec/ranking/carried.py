"""What a model file keeps of the feedback that was folded in, beside what was learned from it."""

from dataclasses import dataclass, field, replace

from whyrec.feedback import Erasure
from whyrec.ranking.overlay import Overlay

SALT = "whyrec"  # for erasures that come with a plain id


@dataclass(frozen=True)
class Carried:
    hidden: list[str] = field(default_factory=list)
    dismissed: dict[str, list[str]] = field(default_factory=dict)  # by user
    digests: dict[str, list[str]] = field(default_factory=dict)  # by salt, so that the erased stay out
    store: str | None = None  # with `number`, a `LogPlace`
    number: int = 0

    def erasures(self) -> list[Erasure]:
        return [Erasure(salt=salt, digest=digest) for salt, own in self.digests.items() for digest in own]

    def under(self, overlay: Overlay) -> Overlay:
        """The overlay, with all of this as well."""
        dismissed = {user: frozenset(items) for user, items in self.dismissed.items()} | dict(overlay.dismissed)
        digests = {salt: frozenset(own) for salt, own in self.digests.items()} | dict(overlay.digests)
        return replace(overlay, hidden=overlay.hidden.union(self.hidden), dismissed=dismissed, digests=digests)
