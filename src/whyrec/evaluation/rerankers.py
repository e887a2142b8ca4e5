"""Re-rankers that trade accuracy for aggregate diversity. The dial is measured against them.

Each puts the items that score above a threshold first, in an order of its own (Adomavicius and Kwon, 2012).
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from whyrec.runtime.arrays import Floats, Ints, largest

RESOURCE_PER_ITEM = 3


def rerank(scores: Floats, merit: Floats, threshold: float, count: int) -> Ints:
    """The places of the first few: those above the threshold by falling merit, then the others by falling score."""
    above = np.flatnonzero(scores > threshold)
    if len(above) < count:
        usual = largest(scores, count)
        above, rest = usual[: len(above)], usual[len(above) :]
        return np.concatenate((above[largest(merit[above], count)], rest))
    above = above[merit[above] >= np.partition(merit[above], -count)[-count]]
    first: Ints = above[np.lexsort((-scores[above], -merit[above]))[:count]]
    return first


@dataclass(frozen=True)
class FiveD:
    """By item, what the 5D score needs of the whole matrix (Ho, Chiang and Hsu, 2014)."""

    resource: Floats
    means: Floats
    deviations: Floats

    @classmethod
    def of(cls, scores: Floats) -> Self:
        """From askers × items."""
        standard = _by_row(scores)
        means = standard.mean(axis=0, dtype=np.float64)
        return cls(share_out(_ratio(means - means.min(), np.ptp(means))), means, standard.std(axis=0))

    def __call__(self, scores: Floats) -> Floats:
        merit: Floats = self.resource * _ratio(_by_row(scores) - self.means, self.deviations)
        return merit


def share_out(claims: Floats) -> Floats:
    """max(1, m × claim), with m such that the whole resource is used."""
    if not claims.any():
        return np.full(len(claims), float(RESOURCE_PER_ITEM))
    total = RESOURCE_PER_ITEM * len(claims)
    low, high = 0.0, total / claims.max()
    for _ in range(50):
        middle = (low + high) / 2
        low, high = (middle, high) if np.maximum(1, middle * claims).sum() < total else (low, middle)
    shares: Floats = np.maximum(1, high * claims)
    return shares


def _by_row(scores: Floats) -> Floats:
    return _ratio(scores - scores.mean(axis=-1, keepdims=True), scores.std(axis=-1, keepdims=True))


def _ratio(values: Floats, by: Floats) -> Floats:
    """0 where there is no variation but rounding."""
    ratios: Floats = values / np.where(by > 1e-6, by, np.inf)
    return ratios
