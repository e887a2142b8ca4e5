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
from whyrec.sources.taste import FoldedIn, Taste, TasteSettings

MOST_STANDING_IN = 128  # factors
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
    """Item factors from implicit, LightFM or any other model, given to `fit` as `factors`.

    Only the items' side is kept. A history gets its vector by least squares, which for an ALS model of implicit is that
    library's own `recalculate_user`. Factors that are trained already may have seen the held-out data, so their weight
    is the one that whyrec's own ALS of the same size earns in their place.
    """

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
    def choices(cls, data: Training) -> Choices:
        """Trained factors read a history as their own library does: every item alike."""
        return {} if data.own_model and data.own_model.trained else history_choices(data)

    @classmethod
    def learn(cls, data: Training, settings: OwnFactorsSettings) -> Self:
        corpus, own = data.corpus, data.own_model
        assert own is not None
        if own.trained and own.is_withheld:
            return cls._stand_in(data, settings, own.trained.values.shape[1])
        given = own.vectors(corpus.likes(), corpus.users, corpus.items)
        factors = np.where(corpus.sensitive[:, None], np.float32(0), given.values)
        gram = np.einsum("if,ig->fg", factors, factors, dtype=np.float64)
        ridge = settings.ridge or given.ridge or RIDGE * float(gram.diagonal().mean()) or 1.0
        confidence = next(one for one in (settings.confidence, given.confidence, CONFIDENCE) if one is not None)
        return cls(corpus, settings, factors, gram + ridge * np.eye(len(gram)), confidence, ridge)

    @classmethod
    def _stand_in(cls, data: Training, settings: OwnFactorsSettings, size: int) -> Self:
        """whyrec's own ALS, which has seen only this data, earns a weight and a place in the chances for them."""
        starts = {name: start for name, (start, _) in Taste.choices(data).items()}
        own = {"factors": min(size, MOST_STANDING_IN), "half_life_days": 0}
        taste = Taste.learn(data, TasteSettings.model_validate(starts | own))
        return cls(data.corpus, settings, taste.factors, taste.gram, *taste.folding)

    @property
    def folding(self) -> tuple[float, float]:
        return self.confidence, self.ridge

    def columns(self, everyone: RequestBlock, profiles: Floats) -> Callable[[int], Floats]:
        """The profiles that a model keeps are those of `taste`."""
        return super().columns(everyone, self.prepare(everyone).profiles)
