"""Find the few items that can make a list, so that the others need no exact score."""

from collections.abc import Sequence

import numpy as np

from whyrec.ranking.combine import Weighted, combine, upper_bounds
from whyrec.ranking.policy import Policy
from whyrec.runtime.arrays import Floats, Ints, largest
from whyrec.sources.evidence import Pairs

SPARE = 30  # the best bounds are not the best scores, so a few more are tried than are needed
_MARGIN = 3e-5  # more than a score's rounding


def retrieve(prepared: Sequence[Weighted], policies: Sequence[Policy], depth: int) -> tuple[list[Ints], list[float]]:
    """By row: candidates in order, and a floor. Every allowed item that scores as much is among them, and at least
    `depth` items do.
    """
    size = len(policies[0].corpus.items)
    bounds, tried = upper_bounds(prepared, len(policies), size), []
    for own, policy in zip(bounds, policies, strict=True):
        for boost in policy.boosts:
            own += boost.values + 1e-6 * np.abs(boost.values)
        own[policy.removed().nonzero()[0]] = -np.inf
        best = largest(own, depth + SPARE)
        tried.append(best[own[best] > -np.inf])
    pairs = Pairs.of(tried, size)
    scores = combine(prepared, pairs).sum(axis=0, dtype=np.float64)
    floors = [
        _floor(scores[first : first + len(items)], items, policy, depth)
        for first, items, policy in zip(pairs.starts.tolist(), tried, policies, strict=False)
    ]
    return [(own > floor - _MARGIN).nonzero()[0] for own, floor in zip(bounds, floors, strict=True)], floors


def _floor(scores: Floats, items: Ints, policy: Policy, depth: int) -> float:
    if len(items) < depth + SPARE:
        return -np.inf
    for boost in policy.boosts:
        scores += boost.values[items]
    scores.partition(-depth)
    return float(scores.item(-depth) - _MARGIN)
