"""How varied lists are: among users, within themselves, and against what their owners know."""

from collections.abc import Sequence

import numpy as np

from whyrec.runtime.arrays import Floats, Ints, Sparse


def exposure(lists: Sequence[Ints], catalogue: int) -> Ints:
    """By item, how many lists hold it."""
    return np.bincount(np.concatenate(lists), minlength=catalogue)


def list_distance(exposures: Ints, lists: int, k: int) -> float:
    """The mean, over pairs of lists, of the items in just one of the two, over 2k."""
    if lists < 2:
        return 0.0
    counts = exposures.astype(float)
    return float((counts * (lists - counts)).sum() / (k * lists * (lists - 1)))


def gini(exposures: Ints) -> float | None:
    """0 if every item is listed equally often; near 1 if a few take every place."""
    if not exposures.any():
        return None
    size = len(exposures)
    return float((2.0 * np.arange(size) - size + 1) @ np.sort(exposures) / (size * exposures.sum()))


def novelty(exposures: Ints, takers: Ints, users: int) -> float | None:
    """The mean self-information of a listed item, in bits. One taker is added, for items with none."""
    if not exposures.any():
        return None
    return float(np.average(np.log2((users + 1) / (takers + 1)), weights=exposures))


def jaccard_distances(sets: Sparse, first: Ints, second: Ints) -> Floats:
    """First × second. Each row of `sets` holds ones; an empty set is far from every other."""
    shared = (sets[first] @ sets[second].T).toarray()
    sizes = [sets.indptr[rows + 1] - sets.indptr[rows] for rows in (first, second)]
    distances: Floats = 1 - shared / (sizes[0][:, None] + sizes[1] - shared).clip(1)
    return distances


def diversity_and_surprise(sets: Sparse, lists: Sequence[Ints], liked: Ints) -> Floats:
    """For several lists of one user: lists × (mean distance within, mean distance to the nearest like).

    NaN where there is no pair to measure.
    """
    measures = np.full((len(lists), 2), np.nan)
    items = np.unique(np.concatenate(lists))
    distances = jaccard_distances(sets, items, np.concatenate((items, liked)))
    np.fill_diagonal(distances, 0)
    nearest = distances[:, len(items) :].min(axis=1, initial=1)
    for row, listed in enumerate(lists):
        places, count = items.searchsorted(listed), len(listed)
        if count > 1:
            measures[row, 0] = distances[places[:, None], places].sum() / (count * (count - 1))
        if count and len(liked):
            measures[row, 1] = nearest[places].sum() / count
    return measures
