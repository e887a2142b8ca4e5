"""Items described like those in the history: by attributes, tags and words."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from pydantic import Field

from whyrec.corpus.corpus import Corpus, Training
from whyrec.corpus.reindex import Reindex
from whyrec.corpus.resemblance import described
from whyrec.runtime.arrays import Floats, Ints, Sparse, row_of
from whyrec.runtime.linear import mixed, row_products
from whyrec.runtime.memo import Memo
from whyrec.sources.base import Choices, Link, by_item, lacks_likes
from whyrec.sources.block import RequestBlock
from whyrec.sources.evidence import Evidence, SparseFactors, Table
from whyrec.sources.item_links import HistorySettings, Linear, history_choices
from whyrec.sources.wording import listed


class ContentSettings(HistorySettings):
    rarity: float = Field(1, ge=0, le=8, description="The power to which a feature's rarity counts.")


@dataclass(frozen=True)
class Content(Linear[ContentSettings]):
    """The cosine of two items' TF-IDF vectors. It needs no events of the item, so it can offer new ones."""

    vectors: Sparse  # items × features, each row of length 1

    name = "content"
    topic = "likeness"
    anonymity = "always"
    Settings = ContentSettings
    heading = "Resembles {yours}"
    heading_against = "Resembles what {you} disliked"
    axes = by_item()

    @classmethod
    def missing(cls, data: Training) -> str | None:
        holders = np.diff(data.corpus.items.attributes.holders.indptr)
        telling = (holders > 1) & (holders < len(data.corpus.items))
        return lacks_likes(data) or (None if telling.any() else "attributes, tags or titles that items share")

    @classmethod
    def choices(cls, data: Training) -> Choices:
        return {**history_choices(data, 30), "rarity": (1, [0.5, 1, 2, 3])}

    @classmethod
    def learn(cls, data: Training, settings: ContentSettings) -> Self:
        return cls(data.corpus, settings, described(data.corpus.items.attributes, settings.rarity))

    def reindexed(self, corpus: Corpus, reindex: Reindex) -> Self:
        same = corpus.items is self.corpus.items
        return replace(
            self,
            corpus=corpus,
            vectors=self.vectors if same else described(corpus.items.attributes, self.settings.rarity),
        )

    @cached_property
    def _catalogue(self) -> tuple[Floats, Sparse] | None:
        """The vectors' lengths and Gram matrix. None where long texts make that dearer than scoring."""
        sizes, entries = np.diff(self.vectors.indptr), self.vectors.nnz
        if (
            np.square(sizes, dtype=np.int64).sum() > 16 * entries
            or (gram := self.vectors.T.tocsr() @ self.vectors).nnz > 4 * entries
        ):
            return None
        return (sizes > 0).astype(np.float32)[None], gram

    def prepare(self, block: RequestBlock) -> Evidence:
        profiles = mixed(self.mix(block), self.vectors)
        if self._catalogue is None:
            return Table(np.array([self.vectors @ profile for profile in profiles]))
        return SparseFactors(profiles, self.vectors, *self._catalogue)

    def score(self, block: RequestBlock) -> Floats:
        scores: Floats = (self.vectors @ mixed(self.mix(block), self.vectors).T).T
        return scores

    def links_between(self, own: Ints, items: Ints) -> Floats:
        return row_products(self.vectors, own, items)

    def connection(self, own: int, item: int, it: str) -> Link | None:
        theirs = self._features[item]
        common = tuple([feature for feature in self._features[own] if feature in theirs][:10])
        if not common:
            return None
        phrase = self._phrases[common]
        one_word = len(common) == 1 and phrase.startswith("“")
        return f"{self.corpus.this} shares {phrase} with {it}", {"word": phrase[1:-1]} if one_word else {}

    @cached_property
    def _features(self) -> Memo[int, dict[int, None]]:
        return Memo(self._strongest_first)

    def _strongest_first(self, item: int) -> dict[int, None]:
        features, values = row_of(self.vectors, item)
        return dict.fromkeys(features[(-values).argsort(kind="stable")].tolist())

    @cached_property
    def _phrases(self) -> Memo[tuple[int, ...], str]:
        return Memo(self._phrase)

    def _phrase(self, features: tuple[int, ...]) -> str:
        attributes = self.corpus.items.attributes
        phrases: dict[str, str] = {}
        for feature in features:
            phrases.setdefault(attributes.values[feature].casefold(), attributes.name(feature))
        # A bare number from a title means little to a reader.
        return listed(sorted(phrases.values(), key=lambda phrase: phrase.strip("“”").isdigit())[:2])
