"""Runs of equal values in sorted columns."""

import numpy as np

from whyrec.runtime.arrays import Floats, Ints, Mask


def paired(major: Ints, minor: Ints) -> Ints:
    """One number that sorts as the two do."""
    keys: Ints = major.astype(np.int64) << 32
    keys |= minor
    return keys


def opens_run(*columns: Floats) -> Mask:
    """Where a row differs from the one before it."""
    opens = np.zeros(len(columns[0]), bool)
    opens[:1] = True
    for column in columns:
        opens[1:] |= column[1:] != column[:-1]
    return opens


def highest(group: Ints, *keys: Floats) -> Ints:
    """For each of the rising groups, the row that would come last if they were sorted by these keys."""
    rows = np.arange(len(group))
    for key in keys:
        if (key[1:] != key[:-1]).any():
            values, own = key[rows].astype(np.float64), group[rows]
            best = np.full(group[-1] + 1, -np.inf)
            np.maximum.at(best, own, values)
            rows = rows[values == best[own]]
    return rows[np.roll(opens_run(group[rows]), -1)]
