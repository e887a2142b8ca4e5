"""What many people took lately."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from pydantic import Field

from whyrec.corpus.corpus import Corpus, Training
from whyrec.corpus.histories import DAY
from whyrec.options import Options
from whyrec.runtime.arrays import Floats, Ints
from whyrec.sources.base import SMALLEST_CROWD, Choices, Said, by_item, half_lives, lacks_likes
from whyrec.sources.item_vector import ItemVector
from whyrec.sources.wording import period, round_period


class PopularSettings(Options):
    half_life_days: float = Field(0, ge=0, description="The age at which an event counts half. 0: never.")


def takers_since(corpus: Corpus, days: float) -> Ints:
    """By item, how many people took it in the last so many days."""
    past = corpus.histories
    recent = past.held & (past.strength > 0) & (past.last > corpus.now - days * DAY)
    return np.bincount(past.item[recent], minlength=len(corpus.items)).astype(np.int32)


@dataclass(frozen=True)
class Popular(ItemVector[PopularSettings]):
    """Each person counts once, by their latest event, so one heavy buyer does not make an item popular.

    The score is the sum of users' aged, positive strengths for the item.
    """

    demand: Floats
    recent_days: float  # the period that reasons quote; 0 for all time
    recent_takers: Ints
    audience: Ints  # with those who only glanced

    name = "popular"
    topic = "demand"
    Settings = PopularSettings
    heading = "Popular"
    axes = by_item("demand", "recent_takers", "audience")
    default_weight = 0.5

    @classmethod
    def missing(cls, data: Training) -> str | None:
        return lacks_likes(data)

    @classmethod
    def choices(cls, data: Training) -> Choices:
        return half_lives(data, 1 / 16, [1 / 128, 1 / 64, 1 / 32, 1 / 16, 1 / 8, 1 / 4, 1, 4])

    @classmethod
    def learn(cls, data: Training, settings: PopularSettings) -> Self:
        corpus, half_life = data.corpus, settings.half_life_days
        days = round_period(2 * half_life) if 0 < 4 * half_life < corpus.span_days else 0.0
        likes = corpus.likes(half_life)
        audience = np.bincount(likes.indices, minlength=len(corpus.items)).astype(np.int32)
        return cls(corpus, settings, likes.sum(axis=0), days, takers_since(corpus.quoted, days), audience)

    def figures(self) -> tuple[Floats, Ints]:
        return self.demand, self.audience

    def phrase(self, item: int) -> Said:
        words, recent = self.corpus.words, int(self.recent_takers[item])
        if recent >= SMALLEST_CROWD:
            text = f"{words.count_users(recent)} {words.took} {self.corpus.this} in the last {period(self.recent_days)}"
            return Said(None, text, {"users": recent, "days": self.recent_days})
        count = int(self.corpus.quoted.taker_counts[item])
        count, verb = (count, words.took) if count >= SMALLEST_CROWD else (int(self.audience[item]), "looked at")
        return Said(None, f"{words.count_users(count)} {verb} {self.corpus.this}", {"users": count})
