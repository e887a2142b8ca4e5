"""How well lists match the right answers."""

from collections.abc import Collection, Hashable, Sequence

import numpy as np

from whyrec.runtime.arrays import Floats


def ranking_metrics(
    lists: Sequence[Sequence[Hashable]], answers: Sequence[Collection[Hashable]], k: int, catalogue: int
) -> dict[str, Floats]:
    """By metric, a value for each list. Every list has some right answer; an empty one scores 0."""
    hits = np.zeros((len(lists), k))
    for row, (listed, right) in enumerate(zip(lists, answers, strict=True)):
        hits[row, : len(listed)] = [item in right for item in listed[:k]]
    lengths = np.array([min(len(listed), k) for listed in lists])
    wanted = np.array([len(right) for right in answers])
    found, ranks = hits.sum(axis=1), np.arange(1, k + 1)
    discounts = 1 / np.log2(ranks + 1)
    mistakes = lengths + wanted - 2 * found
    return {
        "ndcg": hits @ discounts / discounts.cumsum()[wanted.clip(max=k) - 1],
        "hit_ratio": (found > 0).astype(float),
        "precision": found / k,
        "recall": found / wanted,
        "f1": 2 * found / (k + wanted),
        # Listing nothing makes the fewest mistakes, and must not win by it.
        "accuracy": (1 - mistakes / catalogue) * (lengths > 0),
        "mrr": (hits / ranks).max(axis=1),
        "map": (hits * hits.cumsum(axis=1) / ranks).sum(axis=1) / wanted,
    }
