"""Put sources on one scale, and weigh them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np

from whyrec.arrays import Floats
from whyrec.sources.base import Askers

Situation = Literal["history", "newcomer"]
STAND_IN_SHARE = 0.25


def situation_of(asker: Askers) -> Situation:
    return "history" if asker.histories.strength.any() else "newcomer"


def spread(scores: Floats) -> Floats:
    """By row, the root mean square over the whole catalogue; so no filter can change it."""
    spreads: Floats = np.sqrt(np.einsum("ai,ai->a", scores, scores) / scores.shape[1])
    return spreads


@dataclass(frozen=True)
class Scale:
    """A score becomes `asinh(score / (knee × spread))`: linear when small, logarithmic when large."""

    floor: float  # the least spread, or one weak match would look huge
    knee: float = 1.0

    def standard(self, scores: Floats) -> Floats:
        """The factor, by row, that gives scores a spread of 1."""
        factors: Floats = 1 / np.maximum(spread(scores), max(self.floor, 1e-20))
        return factors

    def bend(self, standard: Floats) -> Floats:
        bent: Floats = np.arcsinh(standard / np.float32(self.knee))
        return bent

    def __call__(self, scores: Floats) -> Floats:
        return self.bend(scores * self.standard(scores)[:, None])


@dataclass(frozen=True)
class Blend:
    scales: dict[str, Scale]
    weights: dict[str, dict[str, float]]  # situation -> source -> weight

    def stand_in(self, situation: Situation) -> float:
        """The weight of a source that earned none, when a request asks for it."""
        return STAND_IN_SHARE * (sum(self.weights[situation].values()) or 1.0)

    def steered(self, situation: Situation, factors: Mapping[str, float]) -> dict[str, float]:
        """The learned weights times a request's factors, without the sources that are off."""
        learned = self.weights[situation]
        weights = {name: learned.get(name, 0.0) for name in self.scales}
        for name in weights.keys() & factors.keys():
            weights[name] = factors[name] * (weights[name] or self.stand_in(situation))
        return {name: weight for name, weight in weights.items() if weight > 0}
