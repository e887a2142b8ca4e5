"""What histories like this one lead to, by factors that were trained to name each user's next items."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from pydantic import Field

from whyrec.corpus.corpus import Training
from whyrec.runtime.arrays import Floats, Ints
from whyrec.runtime.linear import dense_mix, read_only
from whyrec.sources.base import Choices, by_item
from whyrec.sources.block import RequestBlock
from whyrec.sources.evidence import Factors
from whyrec.sources.item_links import HistorySettings, Linear, history_choices

FEWEST_PAIRS, MOST_PAIRS = 5000, 3_000_000  # fewer teach it nothing; with more it would take most of a fit


class SoftmaxFactorsSettings(HistorySettings):
    factors: int = Field(64, ge=1, le=1024, description="Dimensions of an item's two vectors.")
    ridge: float = Field(1.5, ge=0, description="The penalty on large factors.")
    sweeps: int = Field(20, ge=1, le=1000, description="Passes over the histories.")


def usual_memory(data: Training) -> float:
    """Without times, a history has no order to fade in."""
    lengths = np.diff(data.corpus.histories.starts)
    return max(round(float(np.median(lengths[lengths > 0])) / 5), 1) if data.corpus.span_days else 0


@dataclass(frozen=True)
class SoftmaxFactors(Linear[SoftmaxFactorsSettings]):
    """A link is the product of one item's vector as a cause and another's as an effect, so it has a direction.

    Training adds each item's log demand to the score, which leaves the links to say only what is personal.

    A default fit has it for 5,000 to 3 million pairs of a user and an item.
    """

    causes: Floats  # items × factors
    effects: Floats

    name = "softmax_factors"
    Settings = SoftmaxFactorsSettings
    heading = "Follows from {yours}"
    heading_against = "Does not follow from {yours}"
    default_weight = 0.5
    axes = by_item("causes", "effects")
    lasts = True

    @classmethod
    def suits(cls, data: Training) -> bool:
        return FEWEST_PAIRS <= data.corpus.takers.nnz <= MOST_PAIRS

    @classmethod
    def choices(cls, data: Training) -> Choices:
        from whyrec.sources.softmax_training import affordable_sweeps

        return {**history_choices(data, usual_memory(data)), "sweeps": (affordable_sweeps(data.corpus), [])}

    @classmethod
    def learn(cls, data: Training, settings: SoftmaxFactorsSettings) -> Self:
        from whyrec.sources.softmax_training import train

        vectors = train(data.corpus, settings.factors, settings.ridge, settings.sweeps, usual_memory(data))
        return cls(data.corpus, settings, *vectors)

    @cached_property
    def _catalogue(self) -> tuple[Floats, Floats, Floats]:
        lengths = np.sqrt(np.einsum("if,if->i", self.effects, self.effects))[None]
        return read_only(self.effects), lengths, np.einsum("if,ig->fg", self.effects, self.effects, dtype=np.float64)

    def prepare(self, block: RequestBlock) -> Factors:
        return Factors(dense_mix(self.mix(block), self.causes), *self._catalogue)

    def score(self, block: RequestBlock) -> Floats:
        scores: Floats = self.prepare(block).profiles @ self.effects.T
        return scores

    def links_between(self, own: Ints, items: Ints) -> Floats:
        links: Floats = np.einsum("of,if->oi", self.causes[own], self.effects[items])
        return links

    def columns(self, everyone: RequestBlock, profiles: Floats) -> Callable[[int], Floats]:
        own = self.prepare(everyone).profiles
        return lambda item: np.einsum("uf,f->u", own, self.effects[item])
