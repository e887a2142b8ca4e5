"""Recommendation by explanation: the items to which the best chains of liked items lead."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import pairwise
from typing import ClassVar, Self

import numpy as np
from pydantic import Field

from whyrec.corpus.corpus import Corpus, Training
from whyrec.corpus.reindex import Reindex
from whyrec.errors import ConfigError, QueryError
from whyrec.options import Options, Texts
from whyrec.runtime.arrays import Floats, Ints, Sparse, row_numbers, row_of, shared, sparse
from whyrec.sources.base import Said, Source, Terms, lacks_likes
from whyrec.sources.block import RequestBlock
from whyrec.sources.chain_kernels import grow, pick
from whyrec.sources.wording import abridged, listed, what_you_did

LIKED = 0.5  # the least strength: 4 of 5 is a like, and 3.5 is not
KEYWORDS_NAMED = 3
KEYWORD_KINDS = (("category", "list"), ("text",), ("number",))  # the first that links any items


class ChainsSettings(Options):
    longest: int = Field(4, ge=1, le=10, description="The most liked items in one chain.")
    likes: int = Field(100, ge=1, le=2000, description="Chains use this many likes: the strongest, then the latest.")
    least_link: float = Field(0.03, ge=0, lt=1, description="The Jaccard similarity that a link must exceed.")
    least_reward: float = Field(0.03, ge=0, lt=2, description="The reward that a member must exceed.")
    fields: Texts = Field((), description="The items' fields that give keywords; by default, categories and tags.")


def keywords_of(corpus: Corpus, fields: tuple[str, ...] = ()) -> Sparse:
    """Items × features, holding ones. It is empty if no keyword links two items; one that all have links none."""
    attributes = corpus.items.attributes
    holders, features = np.diff(attributes.holders.indptr), attributes.matrix.indices
    by_kind = ([name for name, kind in attributes.kinds.items() if kind in kinds] for kinds in KEYWORD_KINDS)
    for names in [[attributes.field(name, "items") for name in fields]] if fields else by_kind:
        chosen = np.isin(attributes.field_numbers, [attributes.fields.index(name) for name in names])
        chosen &= holders < len(corpus.items)
        if (holders[chosen] > 1).any():
            break
    else:
        chosen = np.zeros(len(holders), bool)
    kept = chosen[features]
    items = row_numbers(attributes.matrix.indptr)[kept]
    return sparse(np.ones(len(items)), items, features[kept], attributes.matrix.shape)


@dataclass(frozen=True)
class Chains(Source[ChainsSettings]):
    """A chain is worth (its members' rewards + its members in no better chain) / (its length + 1).

    After Rana and Bridge (2017). A chain grows outwards from the item, each time by the like with the largest reward:
    the keywords that it newly shares with the item, as a share of each one's keywords. A like has a strength of 0.5 or
    more. It needs no events of the item, but is far less accurate than the default blend.
    """

    keywords: Sparse  # items × features

    name = "chains"
    anonymity = "always"
    axes: ClassVar = {}
    Settings = ChainsSettings
    heading = "A chain leads here from {yours}"
    reads = "history"
    opt_in = True
    query_settings = ("longest", "likes", "least_link", "least_reward")

    @classmethod
    def missing(cls, data: Training) -> str | None:
        return lacks_likes(data) or (None if keywords_of(data.corpus).nnz else "attributes or tags that items share")

    @classmethod
    def learn(cls, data: Training, settings: ChainsSettings) -> Self:
        try:
            keywords = keywords_of(data.corpus, settings.fields)
        except QueryError as error:
            raise ConfigError(f"In settings.chains: {error}") from None
        if settings.fields and not keywords.nnz:
            raise ConfigError(f"In settings.chains: {listed(list(settings.fields))} links no items. Name other fields.")
        return cls(data.corpus, settings, keywords)

    def likes(self, block: RequestBlock) -> Ints:
        """The entries of one asker's history that chains may use, best first."""
        past = block.histories
        usable = past.held & (past.strength >= LIKED) & (np.diff(self.keywords.indptr)[past.item] > 0)
        if not block.about_item:
            usable &= ~self.corpus.unquoted[past.item] & ~np.isin(past.item, block.hidden)
        entries = np.flatnonzero(usable)
        return entries[np.lexsort((-past.last[entries], -past.strength[entries]))][: self.settings.likes]

    def grown(self, block: RequestBlock, items: Ints) -> tuple[Ints, Floats]:
        """Items × steps from the item: each member's entry in the history, or -1; and its reward."""
        entries, settings = self.likes(block), self.settings
        members, rewards = np.full((len(items), settings.longest), -1), np.zeros((len(items), settings.longest))
        likes = block.histories.item[entries].astype(np.int64)
        held = self.keywords[likes]
        holders, sizes, common = held.T.tocsr(), np.diff(held.indptr), (held @ held.T).toarray()
        linked = common / (sizes[:, None] + sizes - common.astype(np.float64)) > settings.least_link
        # One set of types, so that the kernel is compiled once.
        lists = (items, self.keywords.indptr, self.keywords.indices, likes, holders.indptr, holders.indices)
        typed = (np.array(one, np.int64) for one in lists)
        fill: Callable[..., None] = grow
        fill(*typed, linked, float(settings.least_link), float(settings.least_reward), members, rewards)
        return np.append(entries, -1)[members], rewards

    @cached_property
    def _by_demand(self) -> Ints:
        """Many items have the same keywords, and so the same chain. The one that most people took is picked first."""
        order = np.argsort(-self.corpus.taker_counts, kind="stable")
        offered: Ints = order[~self.corpus.sensitive[order]]
        return offered

    def _shares(self, block: RequestBlock) -> tuple[Ints, Floats]:
        """For every item: the members of its chain, and each one's share of the score."""
        past = block.histories
        members, rewards = self.grown(block, np.arange(len(self.corpus.items)))
        contenders = self._by_demand[~np.isin(self._by_demand, past.item[past.held])]
        fresh = pick(members, rewards, contenders, len(past.item))
        return members, (rewards + fresh) / (np.count_nonzero(members >= 0, axis=1)[:, None] + 1)

    def reindexed(self, corpus: Corpus, reindex: Reindex) -> Self:
        keywords = self.keywords if corpus.items is self.corpus.items else keywords_of(corpus, self.settings.fields)
        return replace(self, corpus=corpus, keywords=keywords)

    def score(self, block: RequestBlock) -> Floats:
        if len(block) != 1:
            rows = [self.score(block.take(np.array([row]))) for row in range(len(block))]
            return np.array(rows, np.float32).reshape(len(block), len(self.corpus.items))
        block.begun[self.name] = self._shares(block)  # for `explain`
        scores: Floats = block.begun[self.name][1].sum(axis=1).astype(np.float32)[None]
        return scores

    def explain(self, block: RequestBlock, items: Ints) -> list[Terms]:
        members, shares = block.begun.get(self.name) or self._shares(block)
        explained = []
        for item in items.tolist():
            chain, values = members[item][members[item] >= 0], np.zeros(len(block.histories.item))
            values[chain] = shares[item, : len(chain)]
            say = partial(self.say_member, block, item, chain)
            explained.append(Terms("item", values, say, headline=self.say_chain(block, item, chain)))
        return explained

    def say_chain(self, block: RequestBlock, item: int, chain: Ints) -> Said | None:
        """`From what you liked: Heat → [Crime] → Fargo → [Comedy, Crime] → this`."""
        if not len(chain):
            return None
        path = [*block.histories.item[chain[::-1]].tolist(), item]
        steps = [
            f"{self.corpus.items.title(own)} → [{', '.join(self._names(shared(self._of(own), self._of(to))))}]"
            for own, to in pairwise(path)
        ]
        lead = "" if block.about_item else f"From what {block.voice.you} {self.corpus.words.took}: "
        return Said(None, lead + " → ".join([*steps, "this"]), {"length": len(chain)})

    def say_member(self, block: RequestBlock, item: int, chain: Ints, entry: int) -> Said:
        """What a member adds: the item's keywords that no member nearer to the item has."""
        own = block.histories.item
        added = shared(self._of(item), self._of(own[entry]))
        for nearer in chain[: chain.tolist().index(entry)]:
            added = np.setdiff1d(added, self._of(own[nearer]))
        title, names = self.corpus.items.title(own[entry]), listed(self._names(added))
        subject = title if block.about_item else f"{what_you_did(self.corpus, block, entry, title)}, and it"
        also = "also " * int(entry != chain[0])
        return Said(self.corpus.items.ids[own[entry]], f"{subject} {also}shares {names} with this")

    def _of(self, item: int) -> Ints:
        return row_of(self.keywords, item)[0]

    def _names(self, keywords: Ints) -> list[str]:
        """The rarest first. A tag often repeats a category."""
        attributes = self.corpus.items.attributes
        starts = attributes.holders.indptr
        names: dict[str, str] = {}
        for keyword in sorted(keywords.tolist(), key=lambda keyword: starts[keyword + 1] - starts[keyword]):
            name = attributes.name(keyword)
            names.setdefault(name.casefold(), name)
        return abridged(list(names.values()), KEYWORDS_NAMED)
