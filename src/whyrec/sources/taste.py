"""Broad tastes, by matrix factorisation. The asker is folded in afresh, which makes the terms exact."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from pydantic import Field

from whyrec.corpus.corpus import Training
from whyrec.runtime.arrays import Floats, Ints, with_values
from whyrec.runtime.linear import read_only
from whyrec.sources.base import Choices, by_item, density, half_lives, is_sparse
from whyrec.sources.block import RequestBlock
from whyrec.sources.evidence import Factors
from whyrec.sources.folding_in import fold_in, fold_terms
from whyrec.sources.item_links import AgeingSettings, H, ItemLinks, history_choices

MANY_PAIRS = 3_000_000  # beyond which more factors would take most of a fit


class TasteSettings(AgeingSettings):
    factors: int = Field(64, ge=1, le=1024, description="Dimensions of taste.")
    confidence: float = Field(4, gt=0, le=1000, description="What a like weighs beyond an item not taken.")
    ridge: float = Field(30, ge=0.001, description="The penalty on large factors.")
    sweeps: int = Field(8, ge=1, le=1000, description="Rounds of alternating least squares.")


@dataclass(frozen=True)
class FoldedIn(ItemLinks[H]):
    """Item factors, from which a history gets its own vector by least squares."""

    factors: Floats  # items × factors
    gram: Floats  # of the factors, with the ridge

    stock = scores_users = True
    axes = by_item("factors")

    @property
    @abstractmethod
    def folding(self) -> tuple[float, float]:
        """The confidence and the ridge."""

    @cached_property
    def _model(self) -> tuple[float, Floats, Floats]:
        return float(self.folding[0]), read_only(self.factors), read_only(self.gram)

    @cached_property
    def _catalogue(self) -> tuple[Floats, Floats, Floats]:
        lengths = np.sqrt(np.einsum("if,if->i", self.factors, self.factors))[None]
        return self._model[1], lengths, self.gram - self.folding[1] * np.eye(len(self.gram))

    def prepare(self, block: RequestBlock) -> Factors:
        return Factors(fold_in(*self.mix(block), *self._model), *self._catalogue)

    def score(self, block: RequestBlock) -> Floats:
        scores: Floats = self.prepare(block).profiles @ self.factors.T
        return scores

    def terms(self, block: RequestBlock, items: Ints) -> Floats:
        _, own, weights = self.mix(block)
        return fold_terms(own, weights, *self._model, np.array(items, np.uint32)).T

    def columns(self, everyone: RequestBlock, profiles: Floats) -> Callable[[int], Floats]:
        return lambda item: np.einsum("uf,f->u", profiles, self.factors[item])


@dataclass(frozen=True)
class Taste(FoldedIn[TasteSettings]):
    """The item's factors times the asker's, by alternating least squares for implicit feedback."""

    name = "taste"
    Settings = TasteSettings
    heading = "In keeping with {yours}"
    heading_against = "Out of keeping with {yours}"
    default_weight = 0.5

    @classmethod
    def choices(cls, data: Training) -> Choices:
        pairs = len(data.corpus.histories.item)
        # The rarer likes are, the more each must weigh against all the items not taken.
        confidence = int(np.clip(0.6 / max(density(data), 1e-9) ** 0.5, 4, 24)) if pairs > 5000 else 4
        # A penalty beyond the data's largest singular values would leave nothing.
        typical = float(f"{pairs**0.5 / 10 * (confidence / 4) ** 0.4:.1g}")
        ridges = [typical * factor for factor in (1 / 4, 1 / 2, 1, 2, 4)]
        factors = 16 if pairs <= 30_000 else 128 if is_sparse(data) and pairs <= MANY_PAIRS else 64
        ageing = half_lives(data, 1 / 2, [1 / 8, 1 / 4, 1 / 2, 4])
        return {
            **history_choices(data),
            "factors": (factors, [8, 16, 32, 64, 128]),
            "ridge": (typical, ridges),
            **ageing,
            "confidence": (confidence, []),
        }

    @classmethod
    def learn(cls, data: Training, settings: TasteSettings) -> Self:
        from whyrec.sources.factorise import factorise

        likes = data.corpus.likes(settings.half_life_days, emphasis=1)
        confidence = with_values(likes, likes.data * (settings.confidence / likes.data.mean()))
        factors = factorise(confidence, settings.factors, settings.ridge, settings.sweeps)
        gram = (factors.T @ factors).astype(np.float64) + settings.ridge * np.eye(settings.factors)
        return cls(data.corpus, settings, factors, gram)

    @property
    def folding(self) -> tuple[float, float]:
        return self.settings.confidence, self.settings.ridge
