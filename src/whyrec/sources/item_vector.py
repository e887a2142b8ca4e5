"""The stock form of sources that give every request the same scores: one figure an item, about a crowd."""

from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

from whyrec.runtime.arrays import Floats, Ints
from whyrec.runtime.memo import Memo
from whyrec.sources.base import Reads, S, Said, Source, Terms
from whyrec.sources.block import RequestBlock


@dataclass(frozen=True)
class ItemVector(Source[S]):
    """A source that gives every request the same scores. Give it `missing`, `learn` and the methods below."""

    reads: ClassVar[Reads] = "nothing"
    stock: ClassVar[bool] = True

    @abstractmethod
    def figures(self) -> tuple[Floats, Ints]:
        """By item: its score, and how many people that rests on."""

    @abstractmethod
    def phrase(self, item: int) -> Said:
        """The item's score in words."""

    def score(self, block: RequestBlock) -> Floats:
        return self.figures()[0][None]

    def explain(self, block: RequestBlock, items: Ints) -> list[Terms]:
        return list(map(self._terms.__getitem__, items.tolist()))

    @cached_property
    def _terms(self) -> Memo[int, Terms]:
        """They are the same for everyone, and the same items come up again and again."""
        (scores, crowds), phrases = self.figures(), Memo(self.phrase)
        return Memo(lambda item: Terms("users", scores[item, None], lambda _: phrases[item], crowds[item, None]))
