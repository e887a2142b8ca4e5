"""Another table under the first: an empty row, perhaps a title, and other column names."""

from collections.abc import Callable

import polars as pl

from whyrec.data.raw import RawTable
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


def find_annex(raw: RawTable, filled: pl.Series, repeats: pl.Series, is_name: Callable[[str], int]) -> int:
    """The row at which the table gives way to another. That must plainly not be more of the first."""
    frame, repeats = raw.frame[: len(filled)], repeats[: len(filled)]
    rows = ((filled > 1) & (filled.shift(1) <= 1) & (filled.shift(-1, fill_value=1) > 0) & ~repeats).arg_true()
    has_digits = pl.any_horizontal(pl.all().str.replace_all(_PERIOD, "").str.contains(r"\d"))
    own = set(map(name_key, frame.columns))
    for row in rows.filter(~frame[rows].select(has_digits.fill_null(False)).to_series()).tail(_MOST_TRIED):
        if not (gap := gap_above(filled, row)):
            continue
        above = frame[:gap].filter(((filled > 1) & ~repeats)[:gap])
        below = frame.slice(row + 1, next(iter((filled[row + 1 :] == 0).arg_true()), len(frame)))
        names = {cell for cell in frame.row(row) if cell and (is_name(cell) or name_key(cell) in own)}
        if len(above) and _is_header(frame.row(row), above, below, names, gap < row - 1):
            first, second = (sum(values.count() > 0 for values in part) for part in (frame[:row], raw.frame[row:]))
            if second >= first or len(raw.frame) > 2 * row or len(own.intersection(map(name_key, names))) > 1:
                raise second_table_error(raw.origin, raw.line_numbers()[row])
            return gap
    return len(raw.frame)


def _is_header(
    cells: tuple[str | None, ...], above: pl.DataFrame, below: pl.DataFrame, names: set[str], has_title: bool
) -> bool:
    """It takes two signs, one of them in its own cells: a row of data may have `on request` for a price."""
    signs, recurs = 0, False
    for cell, earlier, later in zip(cells, above, below, strict=True):
        if cell is None or is_missing(pl.Series([cell]))[0]:
            continue
        if cell in earlier or cell in later:
            return False
        signs += cell in names
        signs += not _are_figures(pl.Series([cell])) and (_are_figures(earlier) or _are_figures(later))
        recurs |= later.is_in(earlier.implode()).any() and not later.str.contains(r"^[\d\W]+$").all()
    return signs > 1 or (signs == 1 and (has_title or (len(below) > 0 and not recurs)))


def _are_figures(values: pl.Series) -> bool:
    """Numbers, dates or codes."""
    return values.str.contains(r"\d").sum() > 0.9 * values.count()
