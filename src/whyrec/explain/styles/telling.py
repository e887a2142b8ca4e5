"""What the styles share. A retelling is approximate unless its style marks it exact."""

from collections.abc import Iterable

from whyrec.errors import QueryError
from whyrec.ranking.resolve import Request
from whyrec.reason import Kind, Reason


def told(style: str, text: str, parts: Iterable[Reason] = (), **facts: float | str) -> Reason:
    return Reason("style", style, 0.0, text, tuple(parts), facts, approximate=True)


def part(kind: Kind, ref: str | None, text: str, **facts: float | str) -> Reason:
    return Reason(kind, ref, 0.0, text, facts=facts, approximate=True)


def require_history(style: str, request: Request) -> None:
    """A known user always passes, so that one with no history does not stop a batch."""
    if request.asker.in_the_past:
        raise QueryError(f"The {style} style reads events, which `as_of` cannot wind back. Leave one of them out.")
    if request.query.user is None and not (request.query.history or request.query.ratings):
        raise QueryError(f"The {style} style needs someone's history. Give a user or a history.")


def percent(share: float) -> str:
    return f"{share:.0%}" if share >= 0.095 else f"{share:.1%}" if share >= 0.001 else "under 0.1%"
