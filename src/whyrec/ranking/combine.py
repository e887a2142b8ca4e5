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

    def standard(self, evidence: Evidence, rms: list[float]) -> list[float]:
        """By row, the factor that comes before any bend."""
        if self.method == "top":
            size = evidence.upper()[1].shape[1]
            scores = evidence.scores(Pairs.of([np.arange(size)] * len(rms), size))
            rms = np.abs(scores).reshape(-1, size).max(axis=1).tolist()
        return [1.0 if self.method == "own" else 1 / max(size, self.floor, 1e-20) for size in rms]

    def line(self, standard: Floats, weight: float = 1.0) -> Floats:
        """For scores that have had their factor."""
        values, settings = np.array(standard, np.float32, ndmin=2), np.array([[(1, weight, self.bend)]], np.float32)
        _make_lines(values, np.array([0, values.shape[1]]), settings)
        line: Floats = values[0]
        return line

    @property
    def bend(self) -> float:
        """The knee; 0 for a straight line."""
        return self.knee if self.method == "spread" else 0.0


@dataclass(slots=True)
class Weighted:
    """A source's evidence about a block, ready to be added up."""

    source: AnySource
    evidence: Evidence
    settings: list[tuple[float, float, float]]  # by row: its factor, weight and bend. Without evidence, the weight is 0
    only: Mask | None = None  # the items that it counts for, if not all

    @staticmethod
    def of(source: AnySource, evidence: Evidence, scale: Scale, weights: Sequence[float]) -> "Weighted":
        rms, bend = evidence.rms().tolist(), scale.bend
        rms *= len(weights) // len(rms)  # one row may serve all
        each = zip(scale.standard(evidence, rms), weights, rms, strict=True)
        return Weighted(source, evidence, [(factor, weight if size else 0.0, bend) for factor, weight, size in each])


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
    if not prepared:
        return np.zeros((0, len(pairs.items)), np.float32)
    table = np.array([own.evidence.scores(pairs) for own in prepared])
    _make_lines(table, pairs.starts, np.array([own.settings for own in prepared], np.float32))
    for line, own in enumerate(prepared):
        if own.only is not None:
            table[line] *= own.only[pairs.items]
    return table


def upper_bounds(prepared: Sequence[Weighted], rows: int, items: int) -> Floats:
    """Rows × items, never below the sum of the lines: the bend only rises, and no weight is negative."""
    bounds, settings = np.zeros((rows, items), np.float32), np.array([own.settings for own in prepared], np.float32)
    for line, own in enumerate(prepared):
        sizes, table = own.evidence.upper()
        if sizes is not None:
            settings[line, :, 0] *= sizes
        _add_bound(bounds, table, settings, line)
    return bounds


def lines_of(prepared: Sequence[Weighted], row: int, table: Floats) -> list[Line]:
    """One row's part of what `combine` gave: a line for each source that has something to say."""
    lines: dict[str, Line] = {}
    for own, values in zip(prepared, table, strict=True):
        if (weight := own.settings[row][1]) and (own.only is None or values.any()):
            if line := lines.get(own.source.name):  # it has one weight for new items, and another for reorders
                line.values = line.values + values
            else:
                lines[own.source.name] = Line(own.source, weight, values)
    return list(lines.values())


@kernel()
def _make_lines(table: Floats, starts: Ints, settings: Floats) -> None:
    """From scores, in place."""
    for line in range(len(table)):
        for row in range(len(starts) - 1):
            values = table[line, starts[row] : starts[row + 1]]
            factor, weight, knee = settings[line, row, 0], settings[line, row, 1], settings[line, row, 2]
            if knee:
                for at in range(len(values)):
                    values[at] = weight * _asinh(values[at] * (factor / knee))
            else:
                for at in range(len(values)):
                    values[at] = weight * (values[at] * factor)


@kernel()
def _add_bound(bounds: Floats, table: Floats, settings: Floats, line: int) -> None:
    for row in range(len(bounds)):
        totals, scores = bounds[row], table[row % len(table)]
        factor, weight, knee = settings[line, row, 0], settings[line, row, 1], settings[line, row, 2]
        if weight and knee:
            for at in range(len(totals)):
                totals[at] += weight * _above_asinh(scores[at] * (factor / knee))
        elif weight:
            for at in range(len(totals)):
                value = weight * (scores[at] * factor)
                totals[at] += value + _ROUNDING * abs(value)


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
