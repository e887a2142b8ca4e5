"""Find the few items that can make a list, so that the others need no exact score."""

from collections.abc import Sequence

import numpy as np

from whyrec.ranking.combine import Weighted, combine, upper_bounds
from whyrec.ranking.policy import Policy
from whyrec.runtime.arrays import Floats, Ints
from whyrec.runtime.kernels import kernel
from whyrec.sources.evidence import Pairs

SPARE = 30  # the best bounds are not the best scores, so a few more are tried than are needed
_MARGIN = 3e-5  # more than a score's rounding


def retrieve(prepared: Sequence[Weighted], policies: Sequence[Policy], depth: int) -> tuple[list[Ints], list[float]]:
    """By row: candidates in order, and a floor. Every allowed item that scores as much is among them, and at least
    `depth` items do.
    """
    size = len(policies[0].corpus.items)
    bounds = upper_bounds(prepared, len(policies), size)
    for own, policy in zip(bounds, policies, strict=True):
        for boost in policy.boosts:
            own += boost.values + 1e-6 * np.abs(boost.values)
        own[policy.removed().nonzero()[0]] = -np.inf
    peaks = _peaks(bounds, min(size, 32 * (depth + SPARE)))
    # Each peak is a different item's, so enough items reach the lowest of the highest peaks.
    least = np.partition(peaks, -min(size, depth + SPARE), axis=1)[:, -min(size, depth + SPARE)].tolist()
    tried = [_reaching(*own) for own in zip(bounds, peaks, least, strict=True)]
    pairs = Pairs.of(tried, size)
    scores = combine(prepared, pairs).sum(axis=0, dtype=np.float64)
    floors = [
        _floor(scores[first : first + len(items)], items, policy, depth)
        for first, items, policy in zip(pairs.starts.tolist(), tried, policies, strict=False)
    ]
    return [
        _reaching(own, tops, floor - _MARGIN) for own, tops, floor in zip(bounds, peaks, floors, strict=True)
    ], floors


def _floor(scores: Floats, items: Ints, policy: Policy, depth: int) -> float:
    if len(items) < depth:
        return -np.inf
    for boost in policy.boosts:
        scores += boost.values[items]
    scores.partition(-depth)
    return float(scores.item(-depth) - _MARGIN)


@kernel()
def _peaks(bounds: Floats, width: int) -> Floats:
    """Rows × width: the highest bound among every `width`-th item, which takes one quick pass."""
    peaks = np.full((len(bounds), width), -np.inf, np.float32)
    for row in range(len(bounds)):
        tops = peaks[row]
        for first in range(0, bounds.shape[1], width):
            own = bounds[row, first : first + width]
            for at in range(len(own)):
                tops[at] = own[at] if own[at] > tops[at] else tops[at]
    return peaks


@kernel()
def _reaching(bounds: Floats, peaks: Floats, least: float) -> Ints:
    """The allowed items, in order, whose bounds are so high. Only those under a high peak need a look."""
    offsets = np.flatnonzero(peaks >= least)
    items, count = np.empty(len(offsets) * (len(bounds) // len(peaks) + 1), np.int64), 0
    for first in range(0, len(bounds), len(peaks)):
        for offset in offsets:
            if first + offset < len(bounds) and bounds[first + offset] >= least and bounds[first + offset] > -np.inf:
                items[count] = first + offset
                count += 1
    return items[:count]
