"""Each item's features, set against the other items that people judged on the same feature."""

from dataclasses import dataclass

import numpy as np

from whyrec.runtime.arrays import Floats, Ints, Mask

FEWEST_ALTERNATIVES = 2
COMPELLING = 0.5


@dataclass(frozen=True)
class ProsAndCons:
    """One entry for each item and feature that can be compared, in order of item."""

    item: Ints
    feature: Ints
    people: Ints
    sentiment: Floats  # the share of those people who praised it
    alternatives: Ints
    strength: Floats  # a pro's share of alternatives that are worse; minus a con's share that are no worse; else 0

    @property
    def compelling(self) -> Mask:
        return np.abs(self.strength) > COMPELLING

    def of(self, item: int) -> Ints:
        return np.arange(*self.item.searchsorted([item, item + 1]))


def compare(item: Ints, feature: Ints, people: Ints, sentiment: Floats, threshold: float) -> ProsAndCons:
    """Muhammad, Lawlor and Smyth (2016). A feature is a pro only if its sentiment is above the threshold."""
    levels, level = np.unique(sentiment, return_inverse=True)
    start = feature.astype(np.int64) * len(levels)
    ordered = np.sort(start + level)
    lower = ordered.searchsorted(start + level) - ordered.searchsorted(start)
    others = np.bincount(feature)[feature] - 1
    better = lower / others.clip(1)
    strength = np.where(sentiment > threshold, better, better - 1)
    kept = others >= FEWEST_ALTERNATIVES
    return ProsAndCons(*(column[kept] for column in (item, feature, people, sentiment, others, strength)))
