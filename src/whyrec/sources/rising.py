"""What is taken more than it used to be."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from pydantic import Field

from whyrec.corpus.corpus import Corpus, Training
from whyrec.options import Options
from whyrec.runtime.arrays import Floats, Ints
from whyrec.sources.base import Choices, Said, by_item, lacks_times
from whyrec.sources.item_vector import ItemVector
from whyrec.sources.popular import takers_since
from whyrec.sources.wording import CLEARLY, period, round_period, times_usual


class RisingSettings(Options):
    days: float = Field(30, ge=1, description="The length of the recent period.")
    prior: float = Field(5, gt=0, description="People added to both counts, so that 2 against 1 is no trend.")


def _against_usual(corpus: Corpus, days: float) -> tuple[Ints, Floats]:
    recent, ever = takers_since(corpus, days), corpus.taker_counts
    return recent, ever * (recent.sum() / max(ever.sum(), 1))


@dataclass(frozen=True)
class Rising(ItemVector[RisingSettings]):
    """The log of recent takers over those expected if the item had kept its all-time share."""

    trend: Floats
    recent: Ints
    expected: Floats

    name = "rising"
    topic = "demand"
    Settings = RisingSettings
    heading = "Rising"
    heading_against = "Fading"
    axes = by_item("trend", "recent", "expected")
    default_weight = 0.1

    @classmethod
    def missing(cls, data: Training) -> str | None:
        return lacks_times(data) or (None if data.corpus.span_days >= 4 else "events over several days")

    @classmethod
    def choices(cls, data: Training) -> Choices:
        span = data.corpus.span_days
        ladder = sorted({round_period(span / parts) for parts in (50, 25, 12, 6, 3)})
        return {"days": (round_period(span / 12), ladder), "prior": (5, [1, 5, 25])}

    @classmethod
    def learn(cls, data: Training, settings: RisingSettings) -> Self:
        recent, expected = _against_usual(data.corpus, settings.days)
        trend = np.log((recent + settings.prior) / (expected + settings.prior))
        if data.corpus.quoted is not data.corpus:
            recent, expected = _against_usual(data.corpus.quoted, settings.days)
        return cls(data.corpus, settings, trend.astype(np.float32), recent, expected.astype(np.float32))

    def figures(self) -> tuple[Floats, Ints]:
        return self.trend, self._crowds

    @cached_property
    def _crowds(self) -> Ints:
        return np.where(self.trend > 0, self.recent, self.corpus.taker_counts)

    def phrase(self, item: int) -> Said:
        words, days = self.corpus.words, self.settings.days
        took = f"{words.took} {self.corpus.this} in the last {period(days)}"
        recent, expected = int(self.recent[item]), float(self.expected[item])
        if self.trend[item] < 0:
            return Said(None, f"Fewer {words.users} than usual {took}", side=-(CLEARLY * recent <= expected))
        text, facts = f"{words.count_users(recent)} {took}", {"users": recent, "days": days}
        if (ratio := recent / expected) < CLEARLY:
            return Said(None, text, facts, 1)
        return Said(None, f"{text}, {times_usual(ratio)} its usual share", facts | {"ratio": round(ratio, 2)}, 1)
