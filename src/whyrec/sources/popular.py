"""What many people took lately."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from pydantic import Field

from whyrec.corpus.corpus import Corpus, Training
from whyrec.corpus.histories import DAY
from whyrec.options import Options
from whyrec.runtime.arrays import Floats, Ints
from whyrec.sources.base import SMALLEST_CROWD, Choices, Link, Said, by_item, half_lives, lacks_likes
from whyrec.sources.item_vector import ItemVector
from whyrec.sources.wording import period, round_period

HANDFUL = 6  # of many people; fewer recommend nothing
TOPS = (5, 10, 25, 50, 100, 250)


class PopularSettings(Options):
    half_life_days: float = Field(0, ge=0, description="The age at which an event counts half. 0: never.")


def takers_since(corpus: Corpus, days: float) -> Ints:
    """By item, how many people took it in the last so many days."""
    past = corpus.histories
    recent = past.held & (past.strength > 0) & (past.last > corpus.now - days * DAY)
    return np.bincount(past.item[recent], minlength=len(corpus.items)).astype(np.int32)


def taken_lately(corpus: Corpus, takers: Ints, item: int, days: float, trend: Link | None = None) -> Said:
    """A bare count means little to a reader, so it comes with a trend or, in the leading tenth, the item's standing."""
    words, count = corpus.words, takers.item(item)
    text = f"{words.count_users(count)} {words.took} {corpus.this} in the last {period(days)}"
    rank, known = np.count_nonzero(takers >= count), np.count_nonzero(corpus.quoted.taker_counts)
    top = next((top for top in TOPS if rank <= top <= known / 10), 0)
    standing = f", which makes {corpus.it} one of the {top} most popular {words.items}", {"top": top}
    more, facts = trend or (standing if top else ("", {}))
    return Said(
        None, text + more, {"users": count, "days": days, **facts}, 1, leads=bool(more) or _is_telling(corpus, count)
    )


def _is_telling(corpus: Corpus, count: int) -> bool:
    return count >= min(HANDFUL, corpus.quoted.active_users / 50)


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
        if self.recent_takers[item] >= SMALLEST_CROWD:
            return taken_lately(self.corpus, self.recent_takers, item, self.recent_days)
        words, count = self.corpus.words, int(self.corpus.quoted.taker_counts[item])
        count, verb = (count, words.took) if count >= SMALLEST_CROWD else (int(self.audience[item]), "looked at")
        text = f"{words.count_users(count)} {verb} {self.corpus.this}"
        return Said(None, text, {"users": count}, leads=_is_telling(self.corpus, count))
