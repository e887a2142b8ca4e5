"""The item factors of a team's own model. A history is folded in by least squares, so the terms are exact."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
from pydantic import Field

from whyrec.corpus.corpus import Training
from whyrec.runtime.arrays import Floats
from whyrec.sources.base import Choices
from whyrec.sources.block import RequestBlock
from whyrec.sources.item_links import HistorySettings, history_choices
from whyrec.sources.taste import FoldedIn

CONFIDENCE = 0.0
RIDGE = 1.0  # times the mean of the Gram matrix's diagonal, so that the factors' unit does not matter


class OwnFactorsSettings(HistorySettings):
    confidence: float | None = Field(
        None, ge=0, le=1e4, description="What a like weighs beyond an item not taken; by default, an ALS model's own."
    )
    ridge: float | None = Field(
        None, gt=0, description="The penalty on a history's vector; by default an ALS model's own, or one that suits."
    )


@dataclass(frozen=True)
class OwnFactors(FoldedIn[OwnFactorsSettings]):
    """Item factors from implicit, LightFM or any other model, given to `fit` as `factors`."""

    confidence: float
    ridge: float

    name = "own_factors"
    Settings = OwnFactorsSettings
    heading = "Suits {yours}"
    heading_against = "Does not suit {yours}"
    default_weight = 0.5
    axes = FoldedIn.axes

    @classmethod
    def missing(cls, data: Training) -> str | None:
        if data.own_model is None:
            return "a model of your own, given to `whyrec.fit` as `factors`"
        return super().missing(data)

    @classmethod
    def has_seen_answers(cls, data: Training) -> bool:
        return data.own_model is not None and data.own_model.trained is not None

    @classmethod
    def choices(cls, data: Training) -> Choices:
        """What cannot be tuned reads a history as its own library does: every item alike."""
        return {} if cls.has_seen_answers(data) else history_choices(data)

    @classmethod
    def learn(cls, data: Training, settings: OwnFactorsSettings) -> Self:
        assert data.own_model is not None
        corpus = data.corpus
        given = data.own_model.vectors(corpus.likes(), corpus.users, corpus.items)
        factors = np.where(corpus.sensitive[:, None], np.float32(0), given.values)
        gram = np.einsum("if,ig->fg", factors, factors, dtype=np.float64)
        ridge = settings.ridge or given.ridge or RIDGE * float(gram.diagonal().mean()) or 1.0
        confidence = next(own for own in (settings.confidence, given.confidence, CONFIDENCE) if own is not None)
        return cls(corpus, settings, factors, gram + ridge * np.eye(len(gram)), confidence, ridge)

    @property
    def folding(self) -> tuple[float, float]:
        return self.confidence, self.ridge

    def columns(self, everyone: RequestBlock, profiles: Floats) -> Callable[[int], Floats]:
        """The profiles that a model keeps are those of `taste`."""
        return super().columns(everyone, self.prepare(everyone).profiles)
