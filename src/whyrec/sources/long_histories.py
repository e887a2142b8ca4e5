"""Counting pairs takes the square of a history's length, so a few robots could cost more than all the people."""

from typing import Annotated

import numpy as np
from pydantic import Field

from whyrec.runtime.arrays import Sparse, only_entries, scramble

MOST_ITEMS = 5000
MostItems = Annotated[int, Field(ge=2, description="How many of one user's items count, when pairs are counted.")]


def shortened(likes: Sparse, most: int) -> Sparse:
    """Each row with at most so many entries: the strongest, and of equals a draw."""
    if not len(long := np.flatnonzero(np.diff(likes.indptr) > most)):
        return likes
    kept = np.ones(likes.nnz, bool)
    for row in long.tolist():
        own = slice(likes.indptr[row], likes.indptr[row + 1])
        kept[own][np.lexsort((scramble(row, likes.indices[own]), likes.data[own]))[:-most]] = False
    return only_entries(likes, kept)
