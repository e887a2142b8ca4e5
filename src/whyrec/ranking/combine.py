"""The one combiner: a source's line is weight × asinh(score / (knee × max(rms, floor))), and a score is their sum."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from whyrec.runtime.arrays import Floats, Ints, Mask
from whyrec.runtime.kernels import kernel
from whyrec.sources.base import AnySource, Scaling
from whyrec.sources.evidence import Evidence, Pairs

_ROUNDING = np.float32(4e-6)  # of a line, more than a float32 sum of them all can lose


@dataclass(frozen=True)
class Scale:
    """How a source's scores become comparable with the others'.

    "spread" divides by their root mean square and bends them, so that they are linear when small and logarithmic when
    large. "top" divides by the largest. "own" leaves scores that have a unit already, such as log-odds.
    """

    method: Scaling
    floor: float = 0.0  # the least divisor, or one weak match would look huge
    knee: float = 1.0

    def standard(self, evidence: Evidence, rms: Floats) -> Floats:
        """By row, the factor that comes before any bend."""
        if self.method == "own":
            return np.ones(len(rms), np.float32)
        if self.method == "top":
            size = evidence.upper()[1].shape[1]
            rms = np.abs(evidence.scores(Pairs.of([np.arange(size)] * len(rms), size))).reshape(-1, size).max(axis=1)
        factors: Floats = 1 / np.maximum(rms, max(self.floor, 1e-20))
        return factors

    def line(self, standard: Floats, weight: float = 1.0) -> Floats:
        """For scores that have had their factor."""
        values, one = np.zeros(len(standard), np.float32), np.ones(1, np.float32)
        self.add(values, np.array([0, len(values)]), np.array(standard, np.float32), one, weight * one)
        return values

    def add(
        self, totals: Floats, starts: Ints, scores: Floats, factors: Floats, weights: Floats, bound: bool = False
    ) -> None:
        """Add a line, or a `bound` on it, to each row's span of `totals`. One row's inputs may serve all."""
        _add_line(totals, starts, scores, factors, weights, float(self.knee) * (self.method == "spread"), bound)


@dataclass(slots=True)
class Weighted:
    """A source's evidence about a block, ready to be added up."""

    source: AnySource
    evidence: Evidence
    scale: Scale
    factors: Floats  # by row, as are the weights; one may serve all
    weights: Floats
    speaks: list[bool]  # by row, whether it has any evidence
    only: Mask | None = None  # the items that it counts for, if not all

    @staticmethod
    def of(source: AnySource, evidence: Evidence, scale: Scale, weights: Sequence[float] = (1.0,)) -> "Weighted":
        rms = evidence.rms()
        speaks = [size > 0 for size in rms.tolist()]
        return Weighted(source, evidence, scale, scale.standard(evidence, rms), np.array(weights, np.float32), speaks)


@dataclass(slots=True)
class Line:
    """What one source adds to the scores of one request's items."""

    source: AnySource
    weight: float
    values: Floats

    def at(self, places: Ints) -> "Line":
        return Line(self.source, self.weight, self.values[places])


def combine(prepared: Sequence[Weighted], pairs: Pairs) -> Floats:
    """Lines × pairs."""
    table = np.zeros((len(prepared), len(pairs.items)), np.float32)
    for values, own in zip(table, prepared, strict=True):
        own.scale.add(values, pairs.starts, own.evidence.scores(pairs), own.factors, own.weights)
        if own.only is not None:
            values *= own.only[pairs.items]
    return table


def upper_bounds(prepared: Sequence[Weighted], rows: int, items: int) -> Floats:
    """Rows × items, never below the sum of the lines: the bend only rises, and no weight is negative."""
    bounds, starts = np.zeros(rows * items, np.float32), np.arange(0, (rows + 1) * items, items)
    for own in prepared:
        sizes, table = own.evidence.upper()
        factors = own.factors if sizes is None else own.factors * sizes
        own.scale.add(bounds, starts, table.reshape(-1), factors, own.weights, bound=True)
    return bounds.reshape(rows, items)


def lines_of(prepared: Sequence[Weighted], row: int, table: Floats) -> list[Line]:
    """One row's part of what `combine` gave: a line for each source that has something to say."""
    lines: dict[str, Line] = {}
    for own, values in zip(prepared, table, strict=True):
        weight = own.weights.item(row % len(own.weights))
        if weight and own.speaks[row % len(own.speaks)] and (own.only is None or values.any()):
            if line := lines.get(own.source.name):  # it has one weight for new items, and another for reorders
                line.values = line.values + values
            else:
                lines[own.source.name] = Line(own.source, weight, values)
    return list(lines.values())


@kernel()
def _add_line(
    totals: Floats, starts: Ints, scores: Floats, factors: Floats, weights: Floats, knee: float, bound: bool
) -> None:
    for row in range(len(starts) - 1):
        out, weight = totals[starts[row] : starts[row + 1]], weights[row % len(weights)]
        own = scores[starts[row] : starts[row + 1]] if len(scores) == len(totals) else scores[:]
        slope = factors[row % len(factors)] / np.float32(knee or 1)
        if weight and not knee:
            margin = _ROUNDING if bound else np.float32(0)
            for at in range(len(out)):
                value = weight * (own[at] * slope)
                out[at] += value + margin * abs(value)
        elif weight and bound:
            for at in range(len(out)):
                out[at] += weight * _above_asinh(own[at] * slope)
        elif weight:
            for at in range(len(out)):
                out[at] += weight * _asinh(own[at] * slope)


@kernel(inline="always")
def _above_asinh(value: np.float32) -> np.float32:
    """For x ≥ 0, asinh x is at most x and ln(2x + 1); and a float's bits are its logarithm, less up to 0.06."""
    positive = value if value > 0 else np.float32(0)
    bits = np.float32(positive + positive + np.float32(1)).view(np.int32)
    logarithm = np.float32(np.int32(bits - np.int32(127 << 23))) * np.float32(0.6931472 / 2**23) + np.float32(0.06)
    linear = positive + _ROUNDING * positive
    return linear if linear < logarithm else logarithm


@kernel(inline="always")
def _asinh(value: np.float32) -> np.float32:
    """In plain arithmetic, which a compiler can run on many values at once, as it cannot a library's."""
    one, size = np.float32(1), abs(value)
    bits = np.float32(size + np.sqrt(size * size + one)).view(np.int32)
    power = np.int32(bits - np.int32(0x3F3504F3)) >> np.int32(23)  # so that the rest lies within √2 of 1
    rest = np.int32(bits - (np.int32(power) << np.int32(23))).view(np.float32)
    ratio = (rest - one) / (rest + one)
    square = ratio * ratio
    series = np.float32(2 / 3) + square * (np.float32(2 / 5) + square * np.float32(0.2937))
    logarithm = np.float32(np.int32(power)) * np.float32(0.6931471805599453) + ratio * (np.float32(2) + square * series)
    # The logarithm rounds the faintest evidence to 0, which would mean none.
    bent = size - size * size * size * np.float32(1 / 6) if size < np.float32(0.03) else logarithm
    return -bent if value < 0 else bent
