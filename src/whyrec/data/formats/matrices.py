"""A SciPy sparse matrix of users × items, as a frame of events."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import polars as pl

from whyrec.data.formats.frames import as_series
from whyrec.data.values.cells import examples, to_ids
from whyrec.errors import DataError

VALUE = "value"


def ids_of(given: Iterable[object], name: str) -> pl.Series:
    """A list, an array or a column of ids, each of which must be there once."""
    ids = as_series(given, f"`{name}`")
    if ids.has_nulls():
        raise DataError(f"`{name}` has a gap at position {ids.is_null().arg_max()}. Give every row an id.")
    if len(twice := ids.filter(to_ids(ids).is_duplicated())):
        raise DataError(f"`{name}` repeats {examples(twice)}. Give each id once, in the order of the matrix.")
    return ids


def matrix_tables(matrix: Any, user_ids: pl.Series | None, item_ids: pl.Series | None) -> dict[str, pl.DataFrame]:
    """The events, and every user and item: a row or a column may be empty. Without ids, they are numbered from 0."""
    if matrix.ndim != 2 or matrix.dtype.kind not in "biuf":
        raise DataError("A sparse matrix must have a row for each user and a column for each item, and real numbers.")
    sides = {}
    for noun, ids, size, axis in zip(
        ("user", "item"), (user_ids, item_ids), matrix.shape, ("rows", "columns"), strict=True
    ):
        if ids is not None and len(ids) != size:
            raise DataError(
                f"The matrix has {size:,} {axis}, and there are {len(ids):,} `{noun}_ids`. "
                "Rows are users and columns are items; if yours are the other way round, pass matrix.T."
            )
        sides[noun] = (pl.int_range(size, eager=True) if ids is None else ids).alias(noun)
    cells = matrix.tocoo(copy=True)
    cells.sum_duplicates()
    cells.eliminate_zeros()
    if not cells.nnz or not np.isfinite(cells.data).all():
        raise DataError("The matrix is empty, or has NaN or infinity. Store a number for each pair that happened.")
    events = pl.DataFrame([sides["user"].gather(cells.row), sides["item"].gather(cells.col)])
    if (cells.data != 1).any():
        events = events.with_columns(pl.Series(VALUE, cells.data.astype(np.float64)))
    return {"events": events, "users": sides["user"].to_frame(), "items": sides["item"].to_frame()}
