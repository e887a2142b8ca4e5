"""The weights that a fit learned, and how a request's situation and factors change them."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Literal

import numpy as np

from whyrec.ranking.combine import Scale
from whyrec.ranking.dial import DialMethod
from whyrec.runtime.arrays import Floats
from whyrec.sources.block import RequestBlock

Situation = Literal["history", "newcomer", "request", "reorder"]
STAND_IN_SHARE = 0.25
SHORT = "short"  # the weights for a history of one item, which give way to those of "history" as it grows
DUE = "reorder"  # the source without which a model knows nothing of reorders
ON_TOP = "context"  # this source's weight comes on top, so that a request without a context is as if it had none


def situation_of(block: RequestBlock) -> Situation:
    return situations(block, 0)[0][0]


def situations(block: RequestBlock, usual_length: int) -> list[tuple[Situation, int]]:
    """By row, the situation and how many items of the history say anything; 0 where that changes no weight.

    Where both new items and reorders are wanted, it is that of the new items.
    """
    strength, starts = block.histories.strength, block.histories.starts.tolist()
    lengths = [int(np.count_nonzero(strength[first:last])) for first, last in pairwise(starts)]
    stated: Situation | None = "request" if block.needs else "reorder" if block.offer == "reorders" else None
    return [
        (stated or ("history" if length else "newcomer"), length * (length < usual_length and not block.about_item))
        for length in lengths
    ]


def _total(weights: Mapping[str, float]) -> float:
    return sum(weight for name, weight in weights.items() if name != ON_TOP) or 1.0


@dataclass(frozen=True)
class Blend:
    scales: dict[str, Scale]
    weights: dict[str, dict[str, float]]  # situation -> source -> weight
    averaged: bool = False  # the weights in use are made to add up to 1
    demand: Floats = field(default_factory=lambda: np.zeros(0))  # by partner, if the items are partners
    dials: dict[str, DialMethod] = field(default_factory=dict)  # the methods of the diversity dial
    usual_length: int = 0  # a history this long has the weights of "history" alone

    def at_length(self, length: int) -> "Blend":
        short, usual = self.weights.get(SHORT), self.weights["history"]
        if not short or not 0 < length < self.usual_length:
            return self
        grown = round(float(np.log(length) / np.log(self.usual_length)), 1)  # so that no weight is next to nothing
        mixed = {name: (1 - grown) * short.get(name, 0.0) + grown * usual.get(name, 0.0) for name in short | usual}
        return replace(self, weights=self.weights | {"history": mixed})

    def earned(self, situation: Situation) -> dict[str, float]:
        return self.weights.get(situation) or self.weights["history"]

    def stand_in(self, situation: Situation) -> float:
        """The weight of a source that earned none, when a request asks for it."""
        return STAND_IN_SHARE * _total(self.earned(situation))

    def steered(self, situation: Situation, factors: Mapping[str, float]) -> dict[str, float]:
        """The learned weights times a request's factors, without the sources that are off."""
        learned = self.earned(situation)
        weights = {name: learned.get(name, 0.0) for name in self.scales}
        for name in weights.keys() & factors.keys():
            weights[name] = factors[name] * (weights[name] or self.stand_in(situation))
        total = _total(weights) if self.averaged else 1.0
        return {name: weight / total for name, weight in weights.items() if weight > 0}
