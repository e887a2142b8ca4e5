"""Find the labelled case that best argues for a query's class: one between the query and the other class.

After Doyle, Cunningham, Bridge and Rahman (2004) for EOR, and Cummins and Bridge (2006) for KLEOR.
An attribute has a value for each case and then, last, for the query.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from whyrec.query import Precedent
from whyrec.runtime.arrays import Floats, Ints, Mask, Sparse, largest, row_of

QUERY = -1
VOTERS = 3
RERANKED = 10


@dataclass(frozen=True)
class Number:
    values: Floats  # NaN if not known
    harder: int  # 1 if higher values lie towards the other class, -1 if lower ones do
    weight: float = 1.0

    def _steps(self, case: int) -> Floats:
        steps: Floats = (self.values - self.values[case]) / (np.nanmax(self.values) - np.nanmin(self.values) or 1)
        return steps

    def similarity(self, case: int) -> Floats:
        alike: Floats = np.nan_to_num(1 - abs(self._steps(case)))
        return alike

    def utility(self) -> Floats:
        """Highest a quarter of the range towards the other class, and falling fast on the wrong side."""
        curve = np.interp(self.harder * self._steps(QUERY), (-0.45, 0, 0.25, 1), (0, 0.9, 1, 0.85))
        useful: Floats = np.nan_to_num(curve)
        return useful

    def between(self, miss: int) -> Mask:
        inside: Mask = self._steps(QUERY) * self._steps(miss) < 0
        return inside


@dataclass(frozen=True)
class Symbols:
    """Sets, compared by the part of their union that they share. For single symbols, that is equality."""

    sets: Sparse  # of ones
    weight: float = 1.0

    def similarity(self, case: int) -> Floats:
        members = np.zeros(self.sets.shape[1])
        members[row_of(self.sets, case % self.sets.shape[0])[0]] = 1
        common = self.sets @ members
        overlap: Floats = common / (np.diff(self.sets.indptr) + members.sum() - common).clip(1)
        return overlap

    def utility(self) -> Floats:
        return self.similarity(QUERY)

    def between(self, miss: int) -> Mask:
        to_query = self.similarity(QUERY)
        closer: Mask = to_query > to_query[miss]
        return closer


@dataclass(frozen=True)
class Cases:
    """Ties go to the earlier case."""

    attributes: Sequence[Number | Symbols]
    agrees: Mask  # by case, whether it is of the class to be argued for; at least one is

    def similarity(self, case: int) -> Floats:
        return self._mean([attribute.similarity(case) for attribute in self.attributes])

    @cached_property
    def closeness(self) -> Floats:
        return self.similarity(QUERY)

    @cached_property
    def voters(self) -> Ints:
        return largest(self.closeness, VOTERS)

    @cached_property
    def support(self) -> float:
        """The class's part of the vote of the nearest cases, weighted by similarity."""
        return float(np.average(self.agrees[self.voters], weights=self.closeness[self.voters] + 1e-9))

    @cached_property
    def nearest_hit(self) -> int:
        return _best(self.closeness, self.agrees)

    @cached_property
    def nearest_miss(self) -> int | None:
        """The nearest case of another class that is further from the nearest hit than the query is."""
        beyond = ~self.agrees & (self.similarity(self.nearest_hit) < self.closeness[self.nearest_hit])
        return _best(self.closeness, beyond) if beyond.any() else None

    def precedent(self, method: Precedent) -> int:
        """The nearest hit, if no case qualifies."""
        if method == "eor":
            near = largest(self.closeness, RERANKED)
            near = near[self.agrees[near]]
            utility = self._mean([attribute.utility() for attribute in self.attributes])
            return int(near[utility[near].argmax()]) if len(near) else self.nearest_hit
        if (miss := self.nearest_miss) is None:
            return self.nearest_hit
        eligible = self.agrees
        if method == "global_sim":
            eligible = eligible & (self.closeness > self.closeness[miss])
        elif method == "attr_sim":
            counts = np.sum([attribute.between(miss)[:QUERY] for attribute in self.attributes], axis=0) * eligible
            eligible = counts == max(counts.max(), 1)
        return _best(self.similarity(miss), eligible) if eligible.any() else self.nearest_hit

    def _mean(self, columns: list[Floats]) -> Floats:
        mean: Floats = np.average(columns, axis=0, weights=[attribute.weight for attribute in self.attributes])
        return mean[:QUERY].round(9)


def _best(values: Floats, among: Mask) -> int:
    return int(np.where(among, values, -np.inf).argmax())
