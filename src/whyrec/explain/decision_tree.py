"""A small decision tree with round thresholds, in which every leaf describes several people."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from whyrec.runtime.arrays import Floats, Ints, Mask
from whyrec.sources.base import SMALLEST_CROWD

DEPTH = 3
THRESHOLDS = 24
LEAST_SHARE = 0.02  # of all cases, in a leaf
LEAST_GAIN = 0.004  # of the variance of all labels


@dataclass(frozen=True)
class Step:
    column: int
    threshold: float
    reached: bool  # the value is at least the threshold


@dataclass(frozen=True)
class Leaf:
    path: tuple[Step, ...]
    share: float  # of its cases, those labelled True
    cases: int
    people: int

    def holds(self, values: Floats) -> Mask:
        """Which of cases × columns end here."""
        here = np.ones(len(values), bool)
        for step in self.path:
            here &= (values[:, step.column] >= step.threshold) == step.reached
        return here


def grow(values: Floats, labels: Mask, people: Ints) -> list[Leaf]:
    """The leaves for cases × columns. `people` says whose each case is."""
    least_cases, least_gain = LEAST_SHARE * len(labels), LEAST_GAIN * len(labels) * labels.var()

    def large(rows: Ints) -> bool:
        return len(rows) >= least_cases and len(np.unique(people[rows])) >= SMALLEST_CROWD

    def leaves(rows: Ints, path: tuple[Step, ...]) -> Iterator[Leaf]:
        best, split = least_gain, None
        for column in range(values.shape[1] if len(path) < DEPTH else 0):
            for threshold in _thresholds(values[rows, column]):
                reached = values[rows, column] >= threshold
                above, below = rows[reached], rows[~reached]
                if len(above) and len(below):
                    gain = (labels[above].mean() - labels[below].mean()) ** 2 * len(above) * len(below) / len(rows)
                    if gain > best and large(above) and large(below):
                        best, split = gain, (column, threshold, above, below)
        if split is None:
            yield Leaf(path, float(labels[rows].mean()), len(rows), len(np.unique(people[rows])))
        else:
            column, threshold, above, below = split
            yield from leaves(above, (*path, Step(column, threshold, True)))
            yield from leaves(below, (*path, Step(column, threshold, False)))

    return list(leaves(np.arange(len(labels)), ()))


def leaf_places(leaves: list[Leaf], values: Floats) -> Ints:
    places: Ints = np.array([leaf.holds(values) for leaf in leaves]).argmax(axis=0)
    return places


def _thresholds(values: Floats) -> list[float]:
    cuts = np.quantile(values, np.arange(1, THRESHOLDS + 1) / THRESHOLDS, method="higher")
    return sorted({float(f"{cut:.2g}") for cut in cuts})
