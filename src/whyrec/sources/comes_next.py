"""What people take soon after the items that this user took last."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from pydantic import Field

from whyrec.arrays import Floats, Ints, row_numbers, sparse, with_values
from whyrec.data.corpus import Training
from whyrec.memo import Memo
from whyrec.sources.base import SMALLEST_CROWD, Choices, half_lives, lacks_times
from whyrec.sources.item_links import AgeingSettings, Neighbours, history_choices, shrink_choices


class ComesNextSettings(AgeingSettings):
    reach: int = Field(3, ge=1, le=100, description="How many later occasions count as following.")
    neighbours: int = Field(100, ge=1, le=2000, description="Links kept for each item.")
    shrink: float = Field(2, ge=0, description="Added to the divisor, so that a single sighting says little.")


def _followed(data: Training, gap: int) -> Ints:
    """The occasions after which the same user has another, later in time, `gap` occasions on."""
    user, time = data.occasions.user, data.occasions.time
    return np.flatnonzero((user[gap:] == user[:-gap]) & (time[gap:] > time[:-gap]))


@dataclass(frozen=True)
class ComesNext(Neighbours[ComesNextSettings]):
    """How often an item is first taken in the few occasions after another, against how common both are."""

    name = "comes_next"
    Settings = ComesNextSettings
    heading = "Often comes after {yours}"
    heading_against = "Often comes after what you disliked"

    @classmethod
    def missing(cls, data: Training) -> str | None:
        return lacks_times(data) or (None if len(_followed(data, 1)) else "users who came back")

    @classmethod
    def choices(cls, data: Training) -> Choices:
        # Single ratings follow each other far more closely than baskets do.
        reach = 10 if data.occasions.items.nnz < 3 * len(data.occasions.user) else 3
        ageing = half_lives(data, 1 / 2, [1 / 8, 1 / 2, 4])
        return {**history_choices(data, 10), **ageing, **shrink_choices(data), "reach": (reach, [1, 3, 10, 30])}

    @classmethod
    def learn(cls, data: Training, settings: ComesNextSettings) -> Self:
        from whyrec.sources.strongest_links import strongest_links

        taken, count = data.occasions.items, len(data.occasions.user)
        occasion = row_numbers(taken.indptr)
        # In a large basket, each item has only a small part in what follows.
        taken = with_values(taken, taken.data / np.sqrt(np.diff(taken.indptr)[occasion]))
        pair = data.occasions.user[occasion].astype(np.int64) * taken.shape[1] + taken.indices
        first = np.unique(pair, return_index=True)[1]
        fresh = data.corpus.freshness(data.occasions.time, settings.half_life_days)[occasion[first]]
        new = sparse(taken.data[first] * fresh, occasion[first], taken.indices[first], taken.shape)

        earlier = [_followed(data, gap) for gap in range(1, settings.reach + 1)]
        gaps = np.repeat(np.arange(1, settings.reach + 1), list(map(len, earlier)))
        rows = np.concatenate(earlier)
        following = sparse(gaps**-0.5, rows, rows + gaps, (count, count)) @ new
        sizes = np.sqrt(taken.sum(axis=0)), np.sqrt(new.sum(axis=0))
        links = strongest_links(taken.T.tocsr(), following, settings.neighbours, *sizes, settings.shrink)
        return cls(data.corpus, settings, links)

    def connection(self, own: int, item: int, it: str) -> tuple[str, dict[str, float]]:
        words, (takers, first) = self.corpus.words, self._first_taken[own]
        after = int(np.count_nonzero(self._last_taken[item].take(takers) > first))
        if after < SMALLEST_CROWD:
            return f"this tends to follow {it}", {}
        return f"{words.count_users(after)} who {words.took} {it} later {words.took} this", {"users": after}

    @cached_property
    def _first_taken(self) -> Memo[int, tuple[Ints, Floats]]:
        return Memo(self._firsts)

    def _firsts(self, item: int) -> tuple[Ints, Floats]:
        takers, entries = self._entries(item)
        return takers, self.corpus.histories.first.take(entries)

    @cached_property
    def _last_taken(self) -> Memo[int, Floats]:
        return Memo(self._lasts)

    def _lasts(self, item: int) -> Floats:
        """By user."""
        (takers, entries), last = self._entries(item), np.full(len(self.corpus.users), -np.inf)
        last[takers] = self.corpus.histories.last.take(entries)
        return last

    def _entries(self, item: int) -> tuple[Ints, Ints]:
        takers = self.corpus.takers
        span = slice(takers.indptr[item], takers.indptr[item + 1])
        return takers.indices[span].astype(np.intp), self.corpus.taker_entries[span]
