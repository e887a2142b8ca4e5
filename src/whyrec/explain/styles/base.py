"""What the styles share. What a style says is approximate unless it marks it exact."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from functools import cached_property

from whyrec.errors import QueryError
from whyrec.explain.naming import nameable
from whyrec.ranking.engine import Engine
from whyrec.ranking.ranking import Ranking
from whyrec.reason import Kind, Reason
from whyrec.runtime.arrays import Ints, Mask


class Explainer(ABC):
    """One style, for some items of one ranked request."""

    def __init__(self, engine: Engine, ranking: Ranking, items: Ints) -> None:
        self.engine, self.ranking, self.items = engine, ranking, items
        self.corpus, self.words = engine.corpus, engine.corpus.words
        self.query, self.block = ranking.request.query, ranking.request.block
        self.voice = self.block.voice
        self.prepare()

    @abstractmethod
    def prepare(self) -> None:
        """Do the work that the items share. Raise a `QueryError` if the data or the request cannot support it."""

    @abstractmethod
    def explain(self, at: int, item: int) -> Reason:
        """The part of kind "style" for the item at this index of `items`."""

    def reason(self, text: str, parts: Iterable[Reason] = (), **facts: float | str) -> Reason:
        return Reason("style", self.query.style, 0.0, text, tuple(parts), facts, approximate=True)

    def require_history(self) -> None:
        """A known user always passes, so that one with no history does not stop a batch."""
        subject = f"The {self.query.style} style"
        if self.block.in_the_past:
            raise QueryError(f"{subject} reads events, which `as_of` cannot wind back. Leave one of them out.")
        if self.query.user is None and not (self.query.history or self.query.ratings):
            raise QueryError(f"{subject} needs someone's history. Give a user or a history.")

    @cached_property
    def nameable(self) -> Mask:
        return nameable(self.engine)

    @cached_property
    def counted(self) -> Mask:
        return self.block.others(self.corpus)

    @cached_property
    def liked(self) -> Ints:
        """The asker's own items that may be named."""
        past = self.block.histories
        liked: Ints = past.item[past.held & (past.strength > 0) & self.nameable[past.item]]
        return liked


def part(kind: Kind, ref: str | None, text: str, **facts: float | str) -> Reason:
    return Reason(kind, ref, 0.0, text, facts=facts, approximate=True)
