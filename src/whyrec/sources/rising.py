"""What is taken more than it used to be."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Literal, Self, get_args

import numpy as np
from pydantic import Field

from whyrec.corpus.corpus import Corpus, Training
from whyrec.options import Options
from whyrec.runtime.arrays import Floats, Ints
from whyrec.sources.base import Choices, Link, Said, by_item, lacks_times
from whyrec.sources.item_vector import ItemVector
from whyrec.sources.popular import taken_lately, takers_since
from whyrec.sources.wording import CLEARLY, period, round_period, times_usual

Window = Literal["recent", "short", "medium", "long", "first_short", "first_medium", "first_long", "again"]
WINDOWS = get_args(Window)[1:]
HALF_LIVES = {"short": 1 / 128, "medium": 1 / 32, "long": 1 / 8}  # as shares of the time that the data covers


class RisingSettings(Options):
    days: float = Field(30, ge=1, description="The length of the recent period.")
    prior: float = Field(5, gt=0, description="People added to both counts, so that 2 against 1 is no trend.")
    weights: dict[Window, float] = Field({"recent": 1.0}, description="By window, what its trend counts for.")


def _against_usual(corpus: Corpus, days: float) -> tuple[Ints, Floats]:
    recent, ever = takers_since(corpus, days), corpus.taker_counts
    return recent, ever * (recent.sum() / max(ever.sum(), 1))


def _trends(corpus: Corpus, settings: RisingSettings) -> dict[str, Floats]:
    """By window, the log of its takers over those expected if the item had kept its all-time share."""
    recent, expected = _against_usual(corpus, settings.days)
    trends = {"recent": np.log((recent + settings.prior) / (expected + settings.prior))}
    for name, counts in zip(WINDOWS, corpus.summary("takers by window", lambda: _takers(corpus)), strict=True):
        usual = corpus.taker_counts * (counts.sum() / max(corpus.takers.nnz, 1))
        trends[name] = np.log((counts + 1) / (usual + 1))
    return trends


def _takers(corpus: Corpus) -> Floats:
    """`WINDOWS` × items: takers aged by their latest event, and by their first; and those who came back."""
    past, entries = corpus.histories, corpus.taker_entries
    last, first, item = past.last[entries], past.first[entries], past.item[entries]
    aged = (corpus.freshness(when, share * corpus.span_days) for when in (last, first) for share in HALF_LIVES.values())
    return np.array([np.bincount(item, own, len(corpus.items)) for own in chain(aged, [last > first])], np.float32)


@dataclass(frozen=True)
class Rising(ItemVector[RisingSettings]):
    """A sum of trends over several windows. Their weights may have any sign, so one can stand against another.

    A trend is ln((takers in the window + prior) / (expected + prior)), where expected keeps the item's all-time share.
    `recent` is the last `days`. In `short`, `medium` and `long`, a taker's latest event counts half after 1/128, 1/32
    and 1/8 of the data's span; in `first_short`, `first_medium` and `first_long`, their first does. `again` counts
    those who came back. `fit` learns the weights. It needs times over 4 days.
    """

    trend: Floats
    recent: Ints
    expected: Floats

    name = "rising"
    topic = "demand"
    Settings = RisingSettings
    heading = heading_against = "Its trend"  # the windows may disagree, so no direction is claimed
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
        trends = _trends(data.corpus, settings)
        trend = sum((weight * trends[name] for name, weight in settings.weights.items()), 0 * trends["recent"])
        recent, expected = _against_usual(data.corpus.quoted, settings.days)
        return cls(data.corpus, settings, trend.astype(np.float32), recent, expected.astype(np.float32))

    def ingredients(self) -> Mapping[str, Floats]:
        return _trends(self.corpus, self.settings)

    def figures(self) -> tuple[Floats, Ints]:
        return self.trend, self._crowds

    @cached_property
    def _crowds(self) -> Ints:
        return np.where(self.trend > 0, self.recent, self.corpus.taker_counts)

    def phrase(self, item: int) -> Said:
        words, days = self.corpus.words, self.settings.days
        recent, expected = int(self.recent[item]), float(self.expected[item])
        if self.trend[item] < 0 and CLEARLY * recent <= expected:
            text = f"Fewer {words.users} than usual {words.took} {self.corpus.this} in the last {period(days)}"
            return Said(None, text, side=-1)
        if self.trend[item] < 0:  # by another window than the recent one
            return Said(None, f"How demand for {self.corpus.this} has moved over time counts against it", side=0)
        ratio = recent / expected
        trend: Link = f", {times_usual(ratio)} its usual share", {"ratio": round(ratio, 2)}
        return taken_lately(self.corpus, self.recent, item, days, trend if ratio >= CLEARLY else None)
