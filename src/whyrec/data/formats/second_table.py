"""Another table under the first: an empty row, perhaps a title, and other column names."""

from collections.abc import Set

import polars as pl

from whyrec.data.schema import name_key
from whyrec.data.values.cells import is_missing
from whyrec.errors import DataError

TITLE_ROWS = 3
_PERIOD = r"\b(?:(?:19|20)\d\d|[QH][1-4])\b"  # the only digits that column names commonly have
_MOST_TRIED = 50


def second_table_error(origin: str, line: int) -> DataError:
    return DataError(
        f"{origin} has a second table from line {line:,}, with other column names. "
        "Delete it, or move it to a file or sheet of its own."
    )


def gap_above(filled: pl.Series, row: int) -> int | None:
    """The empty row above this one, if at most a title stands between. `filled` counts each row's cells."""
    for earlier in reversed(range(max(row - TITLE_ROWS - 1, 0), row)):
        if filled[earlier] != 1:
            return None if filled[earlier] else earlier
    return None


def find_second_table(frame: pl.DataFrame, filled: pl.Series, repeats: pl.Series, names: Set[str]) -> int | None:
    """The row of its header. `repeats` marks the first one's own header, and `names` has keys of column names."""
    may_head = (filled > 1) & (filled.shift(1) <= 1) & (filled.shift(-1, fill_value=1) > 0) & ~repeats
    rows = may_head.arg_true()
    has_digits = pl.any_horizontal(pl.all().str.replace_all(_PERIOD, "").str.contains(r"\d"))
    rows = rows.filter(~frame[rows].select(has_digits.fill_null(False)).to_series())
    for row in rows.tail(_MOST_TRIED):
        if gap := gap_above(filled, row):
            above = frame[:gap].filter(((filled > 1) & ~repeats)[:gap])
            length = next(iter((filled[row + 1 :] == 0).arg_true()), len(frame))
            if len(above) and _is_header(frame.row(row), above, frame.slice(row + 1, length), names, gap < row - 1):
                return int(row)
    return None


def is_annex(frame: pl.DataFrame, row: int) -> bool:
    """Whether the table headed by `row` is plainly not more of the first: narrower, shorter and named otherwise."""
    first, second = (sum(values.count() > 0 for values in part) for part in (frame[:row], frame[row:]))
    shared = set(map(name_key, filter(None, frame.row(row)))) & set(map(name_key, frame.columns))
    return second < first and len(frame) - row <= row and len(shared) < 2


def _is_header(
    cells: tuple[str | None, ...], above: pl.DataFrame, below: pl.DataFrame, names: Set[str], has_title: bool
) -> bool:
    """It takes two signs, one of them in its own cells: a row of data may have `on request` for a price."""
    signs, recurs = 0, False
    for cell, earlier, later in zip(cells, above, below, strict=True):
        if cell is None or is_missing(pl.Series([cell]))[0]:
            continue
        if cell in earlier or cell in later:
            return False
        signs += name_key(cell) in names
        signs += not _are_figures(pl.Series([cell])) and (_are_figures(earlier) or _are_figures(later))
        recurs |= later.is_in(earlier.implode()).any() and not later.str.contains(r"^[\d\W]+$").all()
    return signs > 1 or (signs == 1 and (has_title or (len(below) > 0 and not recurs)))


def _are_figures(values: pl.Series) -> bool:
    """Numbers, dates or codes."""
    return values.str.contains(r"\d").sum() > 0.9 * values.count()
