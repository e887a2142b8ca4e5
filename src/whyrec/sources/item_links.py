"""The shared form of sources whose score is a sum over the history: each item's weight times its link."""

from abc import abstractmethod
from dataclasses import dataclass
from functools import partial
from typing import ClassVar, TypeVar

import numpy as np
from pydantic import Field

from whyrec.corpus.corpus import Training
from whyrec.options import Options
from whyrec.runtime.arrays import Floats, Ints, Sparse, add_rows, block, mix_rows
from whyrec.sources.base import SMALLEST_CROWD, Choices, Reads, RequestBlock, Said, Source, Terms, lacks_overlap
from whyrec.sources.wording import Entries, times_usual, what_you_did


class HistorySettings(Options):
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


def history_weights(askers: RequestBlock, settings: HistorySettings) -> Floats:
    """By entry of the histories; negative for a dislike."""
    past = askers.histories
    weights: Floats = past.strength * past.intensity**settings.emphasis
    if settings.memory:
        weights = weights / (1 + past.later / settings.memory)
    return weights.astype("float32")


@dataclass(frozen=True)
class ItemLinks(Source[H]):
    reads: ClassVar[Reads] = "history"
    query_settings: ClassVar[tuple[str, ...]] = ("memory", "emphasis")

    @classmethod
    def missing(cls, data: Training) -> str | None:
        return lacks_overlap(data)

    def weighted(self, askers: RequestBlock) -> Sparse:
        return askers.histories.matrix(history_weights(askers, self.settings), len(self.corpus.items))

    def weights(self, askers: RequestBlock) -> Floats:
        return askers.once(f"{self.name} weights", self, lambda: history_weights(askers, self.settings))

    def mixed(self, askers: RequestBlock, by_item: Sparse) -> Floats:
        """For each asker, the weighted sum of the rows of their history."""
        if len(askers) == 1:
            return add_rows(by_item, askers.histories.item, self.weights(askers))[None]
        return mix_rows(self.weighted(askers), by_item)

    @abstractmethod
    def terms(self, asker: RequestBlock, items: Ints) -> Floats:
        """History × items."""

    def explain(self, asker: RequestBlock, items: Ints) -> list[Terms]:
        entries = asker.once("entries", self.corpus, lambda: Entries(self.corpus, asker.histories))
        return [
            Terms("item", values, partial(self._say, asker, entries, item, values))
            for item, values in zip(items.tolist(), self.terms(asker, items).T, strict=True)
        ]

    def _say(self, asker: RequestBlock, entries: Entries, item: int, values: Floats, entry: int) -> Said:
        own, ref, title, did, disliked = entries[entry]
        if own == item and not asker.about_item:
            return Said(ref, what_you_did(self.corpus, asker, entry, "this") + " before")
        if values.item(entry) < 0:
            return Said(ref, f"Unlike {title}" if asker.about_item else f"{did}, which counts against this")
        if disliked:
            return Said(ref, f"{did}, and this is unlike it")
        clause, facts = self.connection(own, item, title if asker.about_item else "it")
        return Said(ref, clause[0].upper() + clause[1:] if asker.about_item else f"{did}, and {clause}", facts)

    def connection(self, own: int, item: int, it: str) -> tuple[str, dict[str, float]]:
        """How a history item, here called `it`, leads to this item; and the figures quoted."""
        corpus, words = self.corpus.quoted, self.corpus.words
        both, takers = corpus.count_both(own, item), corpus.taker_counts.item(own)
        if both < SMALLEST_CROWD:
            return f"this suits a taste for {it}", {}
        clause = f"{both:,} of the {takers:,} {words.users} who {words.took} {it} also {words.took} this"
        ratio = both / takers / (corpus.taker_counts.item(item) / corpus.active_users)
        if both < takers / 4 and ratio >= 1.5:  # a small share persuades only beside the usual one
            clause += f", {times_usual(ratio)} the usual rate"
        return clause, {"both": both, "of": takers}


@dataclass(frozen=True)
class Neighbours(ItemLinks[H]):
    """Item links kept as each item's strongest few."""

    links: Sparse  # history item × item

    def score(self, askers: RequestBlock) -> Floats:
        return self.mixed(askers, self.links)

    def terms(self, asker: RequestBlock, items: Ints) -> Floats:
        links = block(self.links, asker.histories.item, items)
        terms: Floats = self.weights(asker)[:, None] * links
        return terms
