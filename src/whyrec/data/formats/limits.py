"""How large an input may be. Past these a file is damaged, or would exhaust the memory."""

import polars as pl

from whyrec.errors import DataError

LONGEST_CELL = 1_000_000  # characters
MOST_COLUMNS = 5_000
DEEPEST_NESTING = 32
_FREE_BYTES = 8 * 2**20
_FREE_CELLS = 4_000_000
_MOST_BYTES = 16 * 2**30
_MOST_CELLS = 2_000_000_000


class Budget:
    """What the files of one table may expand to. Real tables grow 3 to 30 times, and pack a few cells to a byte."""

    def __init__(self, stored: int) -> None:
        self._limits = {
            "bytes": min(max(_FREE_BYTES, 200 * stored), _MOST_BYTES),
            "cells": min(max(_FREE_CELLS, 50 * stored), _MOST_CELLS),
        }
        self._spent = dict.fromkeys(self._limits, 0)

    def spend(self, amount: int, unit: str, origin: str) -> None:
        self._spent[unit] += amount
        if self._spent[unit] > self._limits[unit]:
            raise DataError(
                f"{origin} unpacks to more than {self._limits[unit]:,} {unit}, the limit for a table of its size "
                "on disk. If it is sound, export fewer columns, or save it as plain CSV."
            )


def check_shape(rows: int, columns: int, origin: str, most_cells: int = _MOST_CELLS) -> None:
    """An empty cell takes as much memory as a full one, so `most_cells` follows what the source really holds."""
    if columns > MOST_COLUMNS:
        raise DataError(
            f"{origin} has {columns:,} columns, and the limit is {MOST_COLUMNS:,}. Export only those that you need."
        )
    if rows * columns > (limit := max(most_cells, _FREE_CELLS)):
        raise DataError(
            f"{origin} spans {rows:,} rows of {columns:,} columns, and the limit for what it holds is {limit:,} "
            "cells. Delete stray cells far from the table, and columns that are nearly empty."
        )


def check_cells(frame: pl.DataFrame, origin: str) -> None:
    for values in frame.select(pl.col(pl.String)):
        if (values.str.len_bytes() > LONGEST_CELL).any() and (values.str.len_chars() > LONGEST_CELL).any():
            raise long_cell(f"The column {values.name[:40]!r} of {origin}")


def long_cell(where: str) -> DataError:
    return DataError(f"{where} has a cell of more than {LONGEST_CELL:,} characters, which is the limit. Shorten it.")


def too_deep(where: str) -> DataError:
    return DataError(f"{where} nests values more than {DEEPEST_NESTING} deep, which is the limit. Export flat columns.")
