"""Broad tastes, by matrix factorisation. The asker is folded in afresh, which makes the terms exact."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from pydantic import Field

from whyrec.corpus.corpus import Training
from whyrec.runtime.arrays import Floats, Ints, with_values
from whyrec.runtime.parallel import one_blas_thread
from whyrec.sources.base import Choices, RequestBlock, half_lives
from whyrec.sources.folding_in import normal_equations
from whyrec.sources.item_links import AgeingSettings, ItemLinks, history_choices
from whyrec.sources.rings import Rings


class TasteSettings(AgeingSettings):
    factors: int = Field(64, ge=1, le=1024, description="Dimensions of taste.")
    confidence: float = Field(4, gt=0, le=1000, description="What a like weighs beyond an item not taken.")
    ridge: float = Field(30, ge=0.001, description="The penalty on large factors.")
    sweeps: int = Field(8, ge=1, le=1000, description="Rounds of alternating least squares.")


@dataclass(frozen=True)
class Taste(ItemLinks[TasteSettings]):
    factors: Floats  # factors × items, so that one asker's scores are a few long vector operations
    gram: Floats  # of the factors, with the ridge

    name = "taste"
    Settings = TasteSettings
    heading = "In keeping with {yours}"
    heading_against = "Out of keeping with {yours}"
    default_weight = 0.5

    @classmethod
    def choices(cls, data: Training) -> Choices:
        # A penalty beyond the data's largest singular values would leave nothing.
        typical = float(f"{len(data.corpus.histories.item) ** 0.5 / 10:.1g}")
        ridges = [typical * factor for factor in (1 / 4, 1 / 2, 1, 2, 4)]
        factors = 64 if len(data.corpus.histories.item) > 30_000 else 16
        ageing = half_lives(data, 1 / 2, [1 / 8, 1 / 4, 1 / 2, 4])
        return {
            **history_choices(data),
            "factors": (factors, [8, 16, 32, 64, 128]),
            "ridge": (typical, ridges),
            **ageing,
        }

    @classmethod
    def learn(cls, data: Training, settings: TasteSettings) -> Self:
        from whyrec.sources.factorise import factorise

        likes = data.corpus.likes(settings.half_life_days, emphasis=1)
        confidence = with_values(likes, likes.data * (settings.confidence / likes.data.mean()))
        factors = factorise(confidence, settings.factors, settings.ridge, settings.sweeps)
        gram = (factors.T @ factors).astype(np.float64) + settings.ridge * np.eye(settings.factors)
        return cls(data.corpus, settings, np.ascontiguousarray(factors.T), gram)

    @cached_property
    def rings(self) -> Rings:
        return Rings.of(self.factors)

    @cached_property
    def _by_item(self) -> Floats:
        """A copy in which an item's factors lie together. Only work for many askers repays it."""
        return self.factors.T.copy()

    def _own_vectors(self, asker: RequestBlock) -> Floats:
        return asker.once(f"{self.name} own", self, lambda: self.factors.take(asker.histories.item, axis=1).T.copy())

    def _pulls(self, askers: RequestBlock) -> Floats:
        """By history item, its factor in the right side of the normal equations."""
        weights = self.weights(askers)
        pulls: Floats = weights.clip(-1, 1) + self.settings.confidence * weights
        return pulls

    def _folded(self, askers: RequestBlock) -> tuple[Floats, Floats]:
        """The askers' tastes. Then, for a single asker, the matrix of their normal equations."""

        def fold() -> tuple[Floats, Floats]:
            past, extra = askers.histories, self.settings.confidence * np.abs(self.weights(askers))
            one = len(askers) == 1
            places, vectors = (np.arange(len(extra)), self._own_vectors(askers)) if one else (past.item, self._by_item)
            tastes, matrices = np.zeros((len(askers), len(self.gram)), np.float32), self.gram[None]
            with one_blas_thread:  # its rounding varies with its thread count
                for rows, sums, sides in normal_equations(past.starts, places, vectors, extra, self._pulls(askers)):
                    matrices = self.gram + sums  # symmetric, and LAPACK reads columns
                    tastes[rows] = np.linalg.solve(matrices.mT, sides)[:, :, 0]
            return tastes, matrices[0]

        return askers.once(self.name, self, fold)

    def tastes(self, askers: RequestBlock) -> Floats:
        """Rows × factors."""
        return self._folded(askers)[0]

    def spreads(self, askers: RequestBlock) -> Floats:
        return self.spreads_of(self.tastes(askers))

    def spreads_of(self, tastes: Floats) -> Floats:
        wide = tastes.astype(np.float64)
        squares = (np.einsum("af,fg->ag", wide, self._bare_gram) * wide).sum(axis=1)
        spreads: Floats = np.sqrt(squares.clip(0) / self.factors.shape[1]).astype(np.float32)
        return spreads

    @cached_property
    def _bare_gram(self) -> Floats:
        return self.gram - self.settings.ridge * np.eye(len(self.gram))

    def score(self, askers: RequestBlock) -> Floats:
        tastes = self.tastes(askers)
        if len(askers) != 1:
            scores: Floats = tastes @ self.factors
            return scores
        with one_blas_thread:
            return self.rings.all_products(tastes[0], self.factors)[None]

    def terms(self, asker: RequestBlock, items: Ints) -> Floats:
        with one_blas_thread:
            solved = np.linalg.solve(self._folded(asker)[1], self.factors.take(items, axis=1))
            terms: Floats = self._pulls(asker)[:, None] * (self._own_vectors(asker) @ solved)
        return terms
