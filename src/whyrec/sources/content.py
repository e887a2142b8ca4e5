"""Items described like those in the history: by attributes, tags and words."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from pydantic import Field

from whyrec.corpus.attributes import spoken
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

_CODED = re.compile(r"(.+) (?:id|code|no|nr|number|key)")  # a field whose values are codes, and what they stand for


class ContentSettings(HistorySettings):
    rarity: float = Field(1, ge=0, le=8, description="The power to which a feature's rarity counts.")
    shrink: float = Field(0, ge=0, description="Of a typical squared length, added to each: one word is no match.")


def _vectors(corpus: Corpus, settings: ContentSettings) -> Sparse:
    return described(corpus.items.attributes, settings.rarity, shrink=settings.shrink)


@dataclass(frozen=True)
class Content(Linear[ContentSettings]):
    """The shrunk cosine of two items' TF-IDF vectors. It needs no events of the item, so it can offer new ones."""

    vectors: Sparse  # items × features, no row longer than 1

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
        return {**history_choices(data, 30), "rarity": (1, [0.5, 1, 2, 3]), "shrink": (0.5, [0.5])}

    @classmethod
    def learn(cls, data: Training, settings: ContentSettings) -> Self:
        return cls(data.corpus, settings, _vectors(data.corpus, settings))

    def reindexed(self, corpus: Corpus, reindex: Reindex) -> Self:
        same = corpus.items is self.corpus.items
        return replace(self, corpus=corpus, vectors=self.vectors if same else _vectors(corpus, self.settings))

    @cached_property
    def _catalogue(self) -> tuple[Floats, Sparse] | None:
        """Bounds on the vectors' lengths, and their Gram matrix. None where long texts make that dearer."""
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
        """The two rarest that a reader can make sense of. Codes, sizes and years are rare, but mean little."""
        attributes = self.corpus.items.attributes
        telling = [at for at in features if _is_wordy(attributes.values[at])] or features[:1]
        phrases: dict[str, str] = {}
        for at in telling:
            field, holders = attributes.field_of(at), row_of(attributes.holders, at)[0]
            if attributes.kinds[field] in ("category", "list") and (name := _CODED.fullmatch(spoken(field))):
                phrases.setdefault(field, f"its {name[1]}")
            elif not phrases or len(holders) <= max(len(self.corpus.items) / 3, 10):  # not what most things have
                phrases.setdefault(attributes.values[at].casefold(), attributes.name(at))
        return listed([*phrases.values()][:2])


def _is_wordy(value: str) -> bool:
    return not value[:1].isdigit() and sum(map(str.isalpha, value)) > 2 * sum(map(str.isdigit, value))
