"""A source as one customer may hear it: only the terms of its scores that rest on a crowd of strangers."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from whyrec.corpus.corpus import Training
from whyrec.corpus.histories import Histories
from whyrec.runtime.arrays import Floats, Ints, Mask
from whyrec.runtime.kernels import kernel
from whyrec.runtime.linear import largest_positive, read_only
from whyrec.sources.base import SMALLEST_CROWD, AnySource, Link, Source, Terms
from whyrec.sources.block import RequestBlock
from whyrec.sources.evidence import Evidence, Table

LEADING = 200  # items of a personal source; checking a term takes a search of two crowds


@dataclass(frozen=True)
class Guarded(Source[Any]):
    inner: AnySource

    @staticmethod
    def of(source: AnySource) -> "Guarded":
        guarded = Guarded(source.corpus, source.settings, source)
        vars(guarded).update(
            {name: getattr(source, name) for name in ("name", "heading", "heading_against", "reads", "topic", "also")}
        )
        return guarded

    def __getattr__(self, name: str) -> Any:
        return getattr(vars(self).get("inner"), name)

    @classmethod
    def missing(cls, data: Training) -> str | None:
        return "another source"

    @classmethod
    def learn(cls, data: Training, settings: Any) -> Self:
        raise TypeError("A guard wraps a fitted source; it learns nothing.")

    def score(self, block: RequestBlock) -> Floats:
        return self._checked(block)[0]

    def prepare(self, block: RequestBlock) -> Evidence:
        """The scale stays the source's own, so that the terms that remain keep their size."""
        if self.reads == "nothing":
            return Table(*self._for_everyone)
        parts = block.parts or [block.take(np.array([row])) for row in range(len(block))] * (len(block) > 1) or [block]
        return Table(*map(np.concatenate, zip(*map(self._checked, parts), strict=True)))

    @cached_property
    def _for_everyone(self) -> tuple[Floats, Floats]:
        nobody = RequestBlock(np.array([-1]), Histories.blank(), self.corpus.withheld[:0], np.zeros(0, int))
        return self._checked(nobody)

    def _checked(self, block: RequestBlock) -> tuple[Floats, Floats]:
        scores, common = np.zeros((1, len(self.corpus.items)), np.float32), self._without_rare(block)
        if self.inner.anonymity == "never" or common.lacking()[self.reads]:
            return scores, np.zeros(1, np.float32)
        whole = Table(np.ascontiguousarray(self.inner.score(common), np.float32))
        sizes = np.abs(whole.values[0])
        items = largest_positive(sizes * self._common, LEADING) if self.reads == "history" else np.flatnonzero(sizes)
        scores[0, items] = [terms.values.sum() for terms in self.explain(block, items)]
        return scores, whole.rms() * scores.any()

    def explain(self, block: RequestBlock, items: Ints) -> list[Terms]:
        explained, past = self.inner.explain(self._without_rare(block), items), block.histories
        takers, kept = self.corpus.takers, []
        for item, terms in zip(items.tolist(), explained, strict=True):
            values = np.array(terms.values, np.float32)
            if terms.crowds is not None:
                values *= terms.crowds >= SMALLEST_CROWD + (self.reads == "nothing")  # which may count the asker
            elif terms.kind == "item":
                crowds = read_only(takers.indptr), read_only(takers.indices)
                _keep_shared(values, np.array(past.item, np.int64), item, int(block.users[0]), *crowds)
            else:  # nothing says whom it rests on
                values[:] = 0
            kept.append(replace(terms, values=values))
        return kept

    def connection(self, own: int, item: int, it: str) -> Link | None:
        return self.inner.connection(own, item, it)

    @cached_property
    def _common(self) -> Mask:
        common: Mask = self.corpus.taker_counts >= SMALLEST_CROWD
        return common

    def _without_rare(self, block: RequestBlock) -> RequestBlock:
        """Or an item that one stranger has would choose which others lead."""
        past = block.histories
        if self.reads != "history":
            return block
        return replace(block, histories=replace(past, strength=past.strength * self._common[past.item]))


@kernel()
def _keep_shared(values: Floats, own: Ints, item: int, asker: int, starts: Ints, users: Ints) -> None:
    """Clear each history item's term unless a crowd, without the asker, took both it and the item."""
    for entry in range(len(own)):
        if values[entry]:
            few, many = users[starts[own[entry]] : starts[own[entry] + 1]], users[starts[item] : starts[item + 1]]
            if len(few) > len(many):
                few, many = many, few
            both = 0
            for user in few:
                many = many[np.searchsorted(many, user) :]
                both += len(many) > 0 and many[0] == user and user != asker
                if both == SMALLEST_CROWD or not len(many):
                    break
            values[entry] *= both == SMALLEST_CROWD
