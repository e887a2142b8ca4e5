"""What people are taking for the first time. A staple is popular; this is what wins new customers."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from whyrec.corpus.bulk import strays
from whyrec.corpus.corpus import Training
from whyrec.corpus.histories import DAY
from whyrec.runtime.arrays import Floats, Ints
from whyrec.sources.base import SMALLEST_CROWD, Choices, Said, by_item, half_lives, lacks_times
from whyrec.sources.item_vector import ItemVector
from whyrec.sources.popular import PopularSettings
from whyrec.sources.wording import period, round_period


@dataclass(frozen=True)
class NewlyTaken(ItemVector[PopularSettings]):
    """Recent first-time takers, as a share of the people who did not have the item yet."""

    uptake: Floats
    recent_days: float
    recent: Ints

    name = "newly_taken"
    topic = "demand"
    Settings = PopularSettings
    heading = "Winning new {users}"
    axes = by_item("uptake", "recent")
    default_weight = 0.2
    opt_in = True  # `rising` weighs first-time takers too

    @classmethod
    def missing(cls, data: Training) -> str | None:
        past = data.corpus.histories
        again = np.count_nonzero(past.first < past.last) > strays(len(past.item))
        return lacks_times(data) or (None if again else "items that people take again")

    @classmethod
    def choices(cls, data: Training) -> Choices:
        return half_lives(data, 1 / 32, [1 / 128, 1 / 64, 1 / 32, 1 / 16, 1 / 8, 1 / 4])

    @classmethod
    def learn(cls, data: Training, settings: PopularSettings) -> Self:
        corpus, past, size = data.corpus, data.corpus.histories, len(data.corpus.items)
        took = past.held & (past.strength > 0)
        item, first = past.item[took], past.first[took]
        uptake = np.bincount(item, corpus.freshness(first, settings.half_life_days), size)
        without = 1 - corpus.taker_counts / (corpus.active_users + SMALLEST_CROWD)
        days = round_period(2 * settings.half_life_days or corpus.span_days)
        every = corpus.quoted.histories
        lately = every.held & (every.strength > 0) & (every.first > corpus.now - days * DAY)
        recent = np.bincount(every.item[lately], minlength=size)
        return cls(corpus, settings, (uptake / without).astype(np.float32), days, recent.astype(np.int32))

    def figures(self) -> tuple[Floats, Ints]:
        return self.uptake, self.recent

    def phrase(self, item: int) -> Said:
        words, count = self.corpus.words, int(self.recent[item])
        when = f"for the first time in the last {period(self.recent_days)}"
        text = f"{words.count_users(count)} {words.took} {self.corpus.this} {when}"
        return Said(None, text, {"users": count, "days": self.recent_days})
