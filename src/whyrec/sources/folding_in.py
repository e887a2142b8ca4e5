"""Many askers' least squares, in a few large array operations that release the GIL."""

from collections.abc import Iterator

import numpy as np

from whyrec.runtime.arrays import Floats, Ints

ENTRIES_AT_ONCE = 8192  # their vectors then stay in the processor's cache
ROWS_AT_ONCE = 64


def normal_equations(
    starts: Ints, places: Ints, vectors: Floats, extra: Floats, pulls: Floats
) -> Iterator[tuple[Ints, Floats, Floats]]:
    """Groups of rows of a ragged table, each row with its `Σ extra y yᵀ` and `Σ pull y`. An entry's y is at its place.

    A row is padded to a width that follows from its own length, so it rounds alike in any company.
    """
    # With each vector scaled by a root, the matrix is a product with itself, which takes BLAS half the time.
    roots = np.sqrt(extra)
    shares = np.divide(pulls, roots, out=np.zeros_like(roots), where=roots > 0)
    lengths = starts[1:] - starts[:-1]
    for width, rows in _by_width(lengths):
        steps = np.arange(width)
        real = steps < lengths[rows, None]
        entries = starts[rows, None] + steps * real
        scaled = vectors.take(places.take(entries), axis=0)
        scaled *= (roots.take(entries) * real)[:, :, None]
        turned = scaled.transpose(0, 2, 1)
        yield rows, turned @ scaled, turned @ shares.take(entries)[:, :, None]


def _by_width(lengths: Ints) -> Iterator[tuple[int, Ints]]:
    """Widths rise in steps of a quarter at most, and rows without entries have none."""
    alike: dict[int, list[int]] = {}
    for row, length in enumerate(lengths.tolist()):
        if length:
            step = 1 << max(length.bit_length() - 3, 4)
            alike.setdefault(-(-length // step) * step, []).append(row)
    for width, rows in alike.items():
        count = min(max(ENTRIES_AT_ONCE // width, 1), ROWS_AT_ONCE)
        for first in range(0, len(rows), count):
            yield width, np.array(rows[first : first + count])
