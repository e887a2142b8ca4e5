"""Whether the items that an explanation names really drive a recommendation (Baklanov et al., 2025)."""

from math import log2

import numpy as np

from whyrec.runtime.arrays import Floats, Mask


def removal_metrics(
    whole: Floats, without: Floats, alone: Floats, item: int, k: int, rivals: Mask | None = None
) -> dict[str, float]:
    """From every item's score with the whole history, without the named items, and with those alone.

    The item's whole score must be positive.
    """
    ahead = without > without[item]
    rank = 1 + np.count_nonzero(ahead if rivals is None else ahead & rivals)
    return {
        "pos": float(rank <= k),
        "cdcg": 1 / log2(1 + rank),
        "deletion": float(without[item] / whole[item]),
        "insertion": float(alone[item] / whole[item]),
    }
