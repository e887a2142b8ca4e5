"""What was liked by the people whom random walks reach from the asker's ratings. One rating is enough."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import ClassVar, Literal, Self

import numpy as np
from pydantic import Field

from whyrec.corpus.corpus import Training
from whyrec.options import Options
from whyrec.runtime.arrays import Floats, Ints, Mask, Sparse, gather, row_numbers, sparse, with_values
from whyrec.sources.base import Said, Source, Terms
from whyrec.sources.block import RequestBlock
from whyrec.sources.walking import Walker, agreement
from whyrec.sources.wording import what_you_did

DAMPING = 5  # typical ratings added to each user's and item's, so that few say little
SWEEPS = 10


class WalksSettings(Options):
    stop: float = Field(0.5, ge=0.05, lt=1, description="The chance that a walk ends before each move.")
    walks: int = Field(200, ge=1, le=1_000_000, description="How many walks start from each user.")
    kept: int = Field(100, ge=2, description="For each user, how many of the most visited users are stored.")
    formula: Literal["adjusted", "plain"] = Field(
        "adjusted", description="Whether predicted ratings allow for lenient raters and for thin evidence."
    )
    caution: float = Field(0.5, ge=0, description="In `adjusted`, the share of visits that counts as unsurprised.")


@dataclass(frozen=True)
class Walks(Source[WalksSettings]):
    """The mean strength for an item among users, each counted by how often the asker's walks would visit them.

    After Rong, Wen and Cheng (2014). A move goes from a user to one of their rated items, then to one of its raters,
    the more likely as their ratings agree. The fit stores each user's mean visits. It needs ratings.

    It predicts a rating too. `adjusted` is the mean, plus the item's and the asker's offsets, plus Σ c × surprise / (Σ
    c + `caution`), where c is a rater's share of the visits, and their surprise is their rating less what the offsets
    expect. `plain` is the asker's mean plus the raters' mean deviation, and is much less accurate.
    """

    visits: Sparse  # users × users
    leniency: Floats  # by user: how far above others they rate the same items

    name = "walks"
    topic = "crowd"
    anonymity = "never"  # the nearest user outweighs the others
    axes: ClassVar = {"visits": ["user", "user"], "leniency": ["user"]}
    Settings = WalksSettings
    heading = "Liked by {users} who rate alike"
    heading_against = "Disliked by {users} who rate alike"
    reads = "history"
    opt_in = True
    per_person = ("visits", "leniency")
    query_settings = ("formula", "caution")

    @classmethod
    def missing(cls, data: Training) -> str | None:
        ratings = data.corpus.ratings
        if not (ratings.nnz and data.corpus.signals.rating_scale):
            return "ratings"
        return None if np.diff(ratings.indptr).max() > 1 else "items that several users rated"

    @classmethod
    def learn(cls, data: Training, settings: WalksSettings) -> Self:
        corpus, ratings = data.corpus, data.corpus.ratings
        walker = Walker(ratings.T.tocsr(), ratings, corpus.signals.rating_scale)
        return cls(corpus, settings, walker.visits(settings.walks, settings.stop, settings.kept), _leniency(ratings))

    def starts(self, items: Ints, ratings: Floats, counted: Mask) -> Sparse:
        """Rated items × users: the chance that the asker's first move goes by that item to that user."""
        table = self.corpus.ratings
        entries, starts = gather(table.indptr, items)
        rows, users = row_numbers(starts), table.indices[entries]
        weights = agreement(ratings[rows], table.data[entries], self.corpus.signals.rating_scale) * counted[users]
        totals, kept = np.bincount(rows, weights, len(items)), weights > 0
        chances = weights[kept] / totals[rows[kept]] / max(np.count_nonzero(totals), 1)
        return sparse(chances, rows[kept], users[kept], (len(items), len(counted)))

    def closeness(self, starts: Sparse, counted: Mask) -> Floats:
        """By user, the share of all visits."""
        shares: Floats = self.settings.stop * (starts.sum(axis=0) @ self.visits) * counted
        return shares

    def by_rating(self, starts: Sparse, values: Floats) -> Floats:
        """`closeness @ values`, split by the rating that each walk began with."""
        shares: Floats = self.settings.stop * (starts @ (self.visits @ values))
        return shares

    @cached_property
    def _opinions(self) -> Sparse:
        """Items × users: the strength of each rating."""
        return with_values(self.corpus.ratings, self.corpus.signals.strength_of(self.corpus.ratings.data))

    def _setting_out(self, block: RequestBlock) -> tuple[Sparse, Mask]:
        """An item that is had and not rated counts as a top rating, and a disliked one as a bottom one."""
        past, (low, high) = block.histories, self.corpus.signals.rating_scale
        ratings = np.where(np.isnan(past.rating), np.where(past.strength < 0, low, high), past.rating)
        counted = block.others(self.corpus)
        usable = past.held & ~np.isin(past.item, block.hidden)
        return self.starts(np.where(usable, past.item, -1), ratings, counted), counted

    def score(self, block: RequestBlock) -> Floats:
        closeness = np.zeros((len(self.corpus.users), len(block)), np.float32)
        for row in range(len(block)):
            closeness[:, row] = self.closeness(*self._setting_out(block.take(np.array([row]))))
        scores: Floats = (self._opinions @ closeness).T
        return scores

    def explain(self, block: RequestBlock, items: Ints) -> list[Terms]:
        starts, counted = self._setting_out(block)
        opinions = self._opinions[items].toarray().T * counted[:, None]
        reached = self.closeness(starts, counted) > 0
        explained = []
        for values, own in zip(self.by_rating(starts, opinions).T, opinions[reached].T, strict=True):
            voters = np.where(values > 0, np.count_nonzero(own > 0), np.count_nonzero(own < 0))
            crowds = np.minimum(np.diff(starts.indptr), voters)
            explained.append(Terms("item", values, partial(self._say, block, values), crowds))
        return explained

    def _say(self, block: RequestBlock, values: Floats, entry: int) -> Said:
        items, own = self.corpus.items, int(block.histories.item[entry])
        verdict = f"{self.corpus.words.users} who {'liked' if values[entry] > 0 else 'disliked'} this"
        start = items.title(own)
        if block.histories.strength[entry] < 0:
            start = f"{what_you_did(self.corpus, block, entry, start)}, which"
        return Said(items.ids[own], f"{start} leads to {verdict}", topic=self.topic)


def _leniency(ratings: Sparse) -> Floats:
    """Users' and items' offsets from the mean, each fitted in turn to what the other leaves."""
    items, users, surplus = row_numbers(ratings.indptr), ratings.indices, ratings.data - ratings.data.mean(dtype=float)
    item_counts, user_counts = np.diff(ratings.indptr), np.bincount(users, minlength=ratings.shape[1])
    leniency = np.zeros(ratings.shape[1])
    for _ in range(SWEEPS):
        standing = np.bincount(items, surplus - leniency[users], len(item_counts)) / (item_counts + DAMPING)
        leniency = np.bincount(users, surplus - standing[items], len(user_counts)) / (user_counts + DAMPING)
    return leniency.astype(np.float32)
