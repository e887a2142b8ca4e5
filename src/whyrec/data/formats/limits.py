"""How large an input may be. Past these a file is damaged, or would exhaust the memory."""

import polars as pl

from whyrec.errors import DataError

LONGEST_CELL = 1_000_000  # characters
MOST_COLUMNS = 5_000
MOST_CELLS = 2_000_000_000
MOST_SHEET_CELLS = 100_000_000
DEEPEST_NESTING = 32
_ALWAYS_UNPACKED = 256 * 2**20
_MOST_UNPACKED = 16 * 2**30
_MOST_GROWTH = 200  # tables pack to between a third and a thirtieth


def unpacked_limit(packed: int) -> int:
    return min(max(_ALWAYS_UNPACKED, _MOST_GROWTH * packed), _MOST_UNPACKED)


def check_unpacked(unpacked: int, packed: int, origin: str) -> None:
    if unpacked > (limit := unpacked_limit(packed)):
        raise DataError(
            f"{origin} unpacks to more than {limit // 2**20:,} MiB, the limit for a file of its size. "
            "If it is sound, save the table as plain CSV."
        )


def check_shape(rows: int, columns: int, origin: str, most_cells: int = MOST_CELLS) -> None:
    if columns > MOST_COLUMNS:
        raise DataError(
            f"{origin} has {columns:,} columns, and the limit is {MOST_COLUMNS:,}. Export only those that you need."
        )
    if rows * columns > most_cells:
        raise DataError(
            f"{origin} spans {rows:,} rows of {columns:,} columns, and the limit is {most_cells:,} cells. "
            "Remove stray cells, or export fewer columns."
        )


def check_cells(frame: pl.DataFrame, origin: str) -> None:
    for values in frame.select(pl.col(pl.String)):
        if (values.str.len_bytes() > LONGEST_CELL).any() and (values.str.len_chars() > LONGEST_CELL).any():
            raise long_cell(f"The column {values.name[:40]!r} of {origin}")


def long_cell(where: str) -> DataError:
    return DataError(
        f"{where} has a cell of more than {LONGEST_CELL:,} characters, which is the limit. "
        "Shorten it, or look for a quotation mark that never closes."
    )


def too_deep(where: str) -> DataError:
    return DataError(f"{where} nests values more than {DEEPEST_NESTING} deep, which is the limit. Export flat columns.")
