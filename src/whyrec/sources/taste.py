"""Broad tastes, by matrix factorisation. The asker is folded in afresh, which makes the terms exact."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
from pydantic import Field

from whyrec.arrays import Floats, Ints, with_values
from whyrec.data.corpus import Training
from whyrec.parallel import one_blas_thread
from whyrec.sources.base import Askers, Choices, half_lives
from whyrec.sources.item_links import AgeingSettings, ItemLinks, history_choices

_BLOCK = 64  # items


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

    def _fold_in(self, own: Ints, weights: Floats) -> tuple[Floats, Floats]:
        """The asker's normal equations: their matrix, and what each history item adds to the right side."""
        vectors = self.factors.take(own, axis=1).astype(np.float64)
        extra = self.settings.confidence * np.abs(weights)
        pulls = weights.clip(-1, 1) + self.settings.confidence * weights
        return self.gram + (vectors * extra) @ vectors.T, vectors * pulls

    def _folded(self, asker: Askers) -> tuple[Floats, Floats]:
        return asker.once(self.name, self, lambda: self._fold_in(asker.histories.item, self.weights(asker)))

    def score(self, askers: Askers) -> Floats:
        with one_blas_thread:  # its rounding varies with its thread count
            if len(askers) == 1:
                matrix, pulls = self._folded(askers)
                return self._matches(np.linalg.solve(matrix, pulls.sum(axis=1)).astype(np.float32))[None]
            past, weights = askers.histories, self.weights(askers)
            tastes = np.zeros((len(askers), len(self.gram)), np.float32)
            for row, (first, last) in enumerate(pairwise(past.starts)):
                matrix, pulls = self._fold_in(past.item[first:last], weights[first:last])
                tastes[row] = np.linalg.solve(matrix, pulls.sum(axis=1))
        scores: Floats = tastes @ self.factors
        return scores

    def _matches(self, taste: Floats) -> Floats:
        """BLAS rounds the odd items at the end in another way. Only whole blocks go to it, so that twins still tie."""
        scores = np.empty(self.factors.shape[1], np.float32)
        if not (whole := len(scores) // _BLOCK * _BLOCK):
            return np.einsum("f,fi->i", taste, self.factors, out=scores)
        np.matmul(taste, self.factors[:, :whole], out=scores[:whole])
        np.matmul(taste, self.factors[:, -_BLOCK:], out=scores[-_BLOCK:])
        return scores

    def terms(self, asker: Askers, items: Ints) -> Floats:
        with one_blas_thread:
            matrix, pulls = self._folded(asker)
            terms: Floats = pulls.T @ np.linalg.solve(matrix, self.factors.take(items, axis=1))
        return terms
