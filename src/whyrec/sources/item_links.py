"""The stock forms of sources whose score is a sum over the history: each item's weight times its link."""

from abc import abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import ClassVar, Self, TypeVar, cast

import numpy as np
from pydantic import Field

from whyrec.corpus.corpus import Corpus, Training
from whyrec.corpus.reindex import Axes, Reindex
from whyrec.options import Options
from whyrec.runtime.arrays import Floats, Ints, Sparse
from whyrec.runtime.kernels import kernel
from whyrec.runtime.linear import Mix, add_dense_block, copy_dense_block, mixed, read_only, submatrix
from whyrec.sources.base import Choices, Link, Reads, Said, Source, Terms, lacks_overlap
from whyrec.sources.block import RequestBlock
from whyrec.sources.wording import Entries, capital, same_crowd, shared_takers


class HistorySettings(Options):
    """A history item's weight is its strength × intensity^emphasis / (1 + newer items / memory)."""

    memory: float = Field(
        0, ge=0, description="A history item counts half once this many others are newer. 0: never fades."
    )
    emphasis: float = Field(0, ge=0, le=8, description="The power to which repeats or quantity count.")


class AgeingSettings(HistorySettings):
    half_life_days: float = Field(0, ge=0, description="The age at which an event teaches half. 0: never.")


H = TypeVar("H", bound=HistorySettings)


def history_choices(data: Training, memory: float = 100) -> Choices:
    choices: dict[str, tuple[float, list[float]]] = {}
    if data.corpus.span_days > 0:
        choices["memory"] = (memory, [1, 3, 10, 30, 100, 300, 1000])
    if data.corpus.histories.intensity.std() > 0.01:
        choices["emphasis"] = (1, [0, 0.5, 1, 2, 4])
    return choices


def shrink_choices(data: Training) -> Choices:
    """The longer the catalogue's tail, the more links arise by chance."""
    items_per_user = np.count_nonzero(data.corpus.taker_counts) / max(data.corpus.active_users, 1)
    start = float(f"{np.clip(2 * items_per_user, 4, 50):.1g}")
    return {"shrink": (start, [start / 25, start / 5, start, start * 5])}


def history_mix(block: RequestBlock, settings: HistorySettings) -> Mix:
    """The weight of each entry of the histories; negative for a dislike."""
    past, key = block.histories, (float(settings.emphasis), float(settings.memory))
    if (mix := block.begun.get(key)) is None:  # sources share it, and their terms need it again
        columns = past.item, past.strength, past.intensity, past.later.astype(np.int32, copy=False)
        mix = block.begun[key] = Mix(past.starts.astype(np.int64), *_weights(*columns, *key))
    return cast(Mix, mix)


@kernel()
def _weights(
    items: Ints, strength: Floats, intensity: Floats, later: Ints, emphasis: float, memory: float
) -> tuple[Ints, Floats]:
    weights = np.empty(len(items), np.float32)
    for at in range(len(items)):
        weight = strength[at] * (intensity[at] if emphasis == 1 else intensity[at] ** np.float32(emphasis))
        weights[at] = weight / (1 + later[at] / memory) if memory else weight
    return items.astype(np.uint32), weights


@dataclass(frozen=True)
class ItemLinks(Source[H]):
    """A source whose score is any sum over the history. Give it `learn`, `score` and `terms`."""

    reads: ClassVar[Reads] = "history"
    query_settings: ClassVar[tuple[str, ...]] = ("memory", "emphasis")

    @classmethod
    def missing(cls, data: Training) -> str | None:
        return lacks_overlap(data)

    def mix(self, block: RequestBlock) -> Mix:
        return history_mix(block, self.settings)

    @abstractmethod
    def terms(self, block: RequestBlock, items: Ints) -> Floats:
        """History × items: what each item of the history adds to each item's score."""

    def explain(self, block: RequestBlock, items: Ints) -> list[Terms]:
        entries = Entries.of(self.corpus, block)
        return [
            Terms("item", values, partial(self._say, block, entries, item, values))
            for item, values in zip(items.tolist(), self.history_terms(block, items).T, strict=True)
        ]

    def history_terms(self, block: RequestBlock, items: Ints) -> Floats:
        """Both views of a list read them."""
        kept = block.begun.get((self.name, "terms"))
        if kept is None or kept[0] is not self or kept[1] is not items:
            kept = block.begun[self.name, "terms"] = self, items, self.terms(block, items)
        return cast(Floats, kept[2])

    def _say(self, block: RequestBlock, entries: Entries, item: int, values: Floats, entry: int) -> Said:
        if (
            said := entries.said.get(key := (type(self).connection, entry, item, against := values.item(entry) < 0))
        ) is None:
            said = entries.said[key] = self._worded(block, entries, item, entry, against)
        return said

    def _worded(self, block: RequestBlock, entries: Entries, item: int, entry: int, against: bool) -> Said:
        own, disliked = block.histories.item.item(entry), block.histories.strength.item(entry) < 0
        ref, title = self.corpus.items.ids[own], self.corpus.described(own)
        if block.about_item:
            if against:
                return Said(ref, f"Unlike {title}")
            clause, facts = self.connection(own, item, title) or (f"this goes with {title}", {})
            return Said(ref, capital(clause), facts)
        if own == item:
            return Said(ref, entries.did(entry, self.corpus.this)[0] + " before")
        did = entries.did(entry, title)[0]
        if against or disliked:
            return Said(ref, f"{did}, which counts against this" if against else f"{did}, and this is unlike it")
        clause, facts = self.connection(own, item, self.corpus.it) or same_crowd(self.corpus)
        return Said(ref, f"{did}, and {clause}", facts)

    def connection(self, own: int, item: int, it: str) -> Link | None:
        return shared_takers(self.corpus, own, item, it)


@dataclass(frozen=True)
class Linear(ItemLinks[H]):
    """Its links do not depend on who asks."""

    stock: ClassVar[bool] = True
    scores_users: ClassVar[bool] = True

    @abstractmethod
    def links_between(self, own: Ints, items: Ints) -> Floats:
        """History items × items."""

    def terms(self, block: RequestBlock, items: Ints) -> Floats:
        terms: Floats = self.mix(block).weights[:, None] * self.links_between(block.histories.item, items)
        return terms

    def columns(self, everyone: RequestBlock, profiles: Floats) -> Callable[[int], Floats]:
        every = np.arange(len(self.corpus.items))
        weights = everyone.histories.matrix(self.mix(everyone).weights, len(every)).T.tocsr()

        def column(item: int) -> Floats:
            links = self.links_between(every, np.array([item]))[:, 0]
            linked = np.flatnonzero(links)
            scores: Floats = mixed(Mix.of(np.array([0, len(linked)]), linked, links[linked]), weights)[0]
            return scores

        return column


@dataclass(frozen=True)
class Neighbours(Linear[H]):
    """A sum over the history of sparse `links`, history item × item, which `learn` gives it."""

    links: Sparse  # history item × item

    axes: ClassVar[Mapping[str, Axes] | None] = {"links": ["item", "item"]}

    def score(self, block: RequestBlock) -> Floats:
        return mixed(self.mix(block), self.links)

    def links_between(self, own: Ints, items: Ints) -> Floats:
        return submatrix(self.links, own, items)


@dataclass(frozen=True)
class DenseHead(Linear[H]):
    """The same, with `head_links` among all of the `head` of the catalogue, and sparse `tail_links` to the rest."""

    head: Ints
    head_links: Floats
    tail_links: Sparse  # history item × item

    axes: ClassVar[Mapping[str, Axes] | None] = {"tail_links": ["item", "item"]}

    @cached_property
    def _head_place(self) -> Ints:
        places = np.full(len(self.corpus.items), -1)
        places[self.head] = np.arange(len(self.head))
        return read_only(places)

    def score(self, block: RequestBlock) -> Floats:
        scores = mixed(mix := self.mix(block), self.tail_links)
        add_dense_block(mix, self.head_links, self.head, self._head_place, scores)
        return scores

    def links_between(self, own: Ints, items: Ints) -> Floats:
        in_tail = self._head_place.take(items).min(initial=0) < 0
        links = submatrix(self.tail_links, own, items) if in_tail else np.zeros((len(own), len(items)), np.float32)
        copy_dense_block(
            read_only(self.head_links), self._head_place, own.astype(np.int64), items.astype(np.int64), links
        )
        return links

    def reindexed(self, corpus: Corpus, reindex: Reindex) -> Self:
        return replace(super().reindexed(corpus, reindex), head=reindex.places("item", self.head))
