"""The stock form of sources that give every request the same scores: one figure an item, about a crowd."""

from abc import abstractmethod
from dataclasses import dataclass
from functools import partial
from typing import ClassVar

from whyrec.runtime.arrays import Floats, Ints
from whyrec.sources.base import Reads, S, Said, Source, Terms
from whyrec.sources.block import RequestBlock


@dataclass(frozen=True)
class ItemVector(Source[S]):
    reads: ClassVar[Reads] = "nothing"
    stock: ClassVar[bool] = True

    @abstractmethod
    def figures(self) -> tuple[Floats, Ints]:
        """By item: its score, and how many people that rests on."""

    @abstractmethod
    def phrase(self, item: int) -> Said: ...

    def score(self, block: RequestBlock) -> Floats:
        return self.figures()[0][None]

    def explain(self, block: RequestBlock, items: Ints) -> list[Terms]:
        scores, crowds = self.figures()
        each = zip(items.tolist(), scores[items, None], crowds[items, None], strict=True)
        return [Terms("users", score, partial(self._say, item), crowd) for item, score, crowd in each]

    def _say(self, item: int, _: int) -> Said:
        return self.phrase(item)
