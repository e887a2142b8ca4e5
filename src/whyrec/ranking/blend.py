"""Put sources on one scale, and weigh them."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from whyrec.ranking.dial import DialMethod
from whyrec.runtime.arrays import Floats, Ints, arcsinh
from whyrec.sources.base import RequestBlock, Scaling

Situation = Literal["history", "newcomer", "request", "reorder"]
STAND_IN_SHARE = 0.25
SHORT = "short"  # the weights for a history of one item, which give way to those of "history" as it grows
DUE = "reorder"  # the source without which a model knows nothing of reorders
ON_TOP = "context"  # this source's weight comes on top, so that a request without a context is as if it had none


def situation_of(asker: RequestBlock) -> Situation:
    """Where both new items and reorders are wanted, that of the new items."""
    if asker.needs:
        return "request"
    if asker.offer == "reorders":
        return "reorder"
    return "history" if asker.histories.strength.any() else "newcomer"


def lengths_of(askers: RequestBlock) -> Ints:
    """By asker, how many items of the history say anything."""
    past = askers.histories
    return np.bincount(past.row[past.strength != 0], minlength=len(askers))


def _total(weights: Mapping[str, float]) -> float:
    return sum(weight for name, weight in weights.items() if name != ON_TOP) or 1.0


def spread(scores: Floats) -> Floats:
    """By row, the root mean square over the whole catalogue; so no filter can change it."""
    spreads: Floats = np.sqrt(np.einsum("ai,ai->a", scores, scores) / scores.shape[1])
    return spreads


@dataclass(frozen=True)
class Scale:
    """How a source's scores become comparable with the others'.

    "spread" takes `asinh(score / (knee × spread))`, which is linear when small and logarithmic when large.
    "top" divides by the largest score. "own" leaves scores that have a unit already, such as log-odds.
    """

    method: Scaling
    floor: float = 0.0  # the least spread, or one weak match would look huge
    knee: float = 1.0

    def standard(self, scores: Floats, spreads: Floats | None = None) -> Floats:
        """By row, the factor that comes before any bend. Given `spreads`, that method needs no whole rows."""
        if self.method == "own":
            return np.ones(len(scores), np.float32)
        sizes = np.abs(scores).max(axis=1) if self.method == "top" else spreads
        sizes = spread(scores) if sizes is None else sizes
        factors: Floats = 1 / np.maximum(sizes, max(self.floor, 1e-20))
        return factors

    def bend(self, standard: Floats) -> Floats:
        if self.method != "spread":
            return standard
        return arcsinh(standard if self.knee == 1 else standard / np.float32(self.knee))

    def __call__(self, scores: Floats, spreads: Floats | None = None) -> Floats:
        return self.bend(scores * self.standard(scores, spreads)[:, None])


@dataclass(frozen=True)
class Blend:
    scales: dict[str, Scale]
    weights: dict[str, dict[str, float]]  # situation -> source -> weight
    averaged: bool = False  # the weights in use are made to add up to 1
    demand: Floats = field(default_factory=lambda: np.zeros(0))  # by partner, if the items are partners
    dials: dict[str, DialMethod] = field(default_factory=dict)  # the methods of the diversity dial
    usual_length: int = 0  # a history this long has the weights of "history" alone

    def suited_to(self, asker: RequestBlock) -> "Blend":
        """The blend for one asker. A question about an item has no history, and keeps the usual weights."""
        return self if asker.about_item else self._at_length(int(lengths_of(asker)[0]))

    def _at_length(self, length: int) -> "Blend":
        short, usual = self.weights.get(SHORT), self.weights["history"]
        if not short or not 0 < length < self.usual_length:
            return self
        grown = round(float(np.log(length) / np.log(self.usual_length)), 1)  # so that no weight is next to nothing
        mixed = {name: (1 - grown) * short.get(name, 0.0) + grown * usual.get(name, 0.0) for name in short | usual}
        return replace(self, weights=self.weights | {"history": mixed})

    def steered_each(self, askers: RequestBlock, factors: Mapping[str, float]) -> dict[str, Floats]:
        """For askers with histories: by source, a column of the weights that `suited_to` and `steered` give."""
        lengths, rows = np.unique(lengths_of(askers).clip(0, self.usual_length), return_inverse=True)
        each = [self._at_length(0 if askers.about_item else length).steered("history", factors) for length in lengths]
        columns = {name: np.array([[own.get(name, 0.0)] for own in each], np.float32) for name in self.scales}
        return {name: column[rows] for name, column in columns.items() if column.any()}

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
