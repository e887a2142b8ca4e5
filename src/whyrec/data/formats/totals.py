"""Rows of totals anywhere in a table. Total is also a firm and a toothpaste, so the word alone proves nothing."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import replace
from functools import cache

import polars as pl

from whyrec.data.raw import RawTable
from whyrec.data.values.numbers import is_number, parse_numbers, shown_decimal
from whyrec.data.vocabulary import notation

_SURE = "|".join(notation("sure_totals"))
_WORD = "(?:{})".format("|".join([_SURE, *notation("totals")]))
TOTAL = re.compile(rf"{_WORD}(?: ?\(.*\))?:?", re.IGNORECASE)
_LABEL = rf"(?i)^(?:{_WORD}(?: ?\(.*\))?|{_WORD}(?: for| of| -|:)? (.{{1,80}}?)|(.{{1,80}}?)(?: -)? {_WORD}):?$"
_FILLER = re.compile(rf"[-–—*]+|\(?all\)?|count|{TOTAL.pattern}", re.IGNORECASE)
_HAS_STEM = pl.all().str.contains_any(notation("total_stems"), ascii_case_insensitive=True)
_END_ROWS = 10_000


def without_totals(raw: RawTable) -> RawTable:
    """A last row that looks like a total, but whose figures do not show it, stays and gets a note."""
    frame = raw.frame
    if frame.width == 1 or not (labelled := list(_labelled(frame))):
        return raw
    marked = sorted({row for _, _, rows in labelled for row in rows})
    is_plain = pl.repeat(True, len(frame), eager=True).scatter(marked, False)
    always_filled = [not values.filter(is_plain).has_nulls() for values in frame]

    @cache
    def figures(column: int) -> tuple[pl.Series, pl.Series]:
        values = frame.to_series(column)
        numbers = parse_numbers(values, shown_decimal([values]) or ".")
        return numbers, numbers.set(~is_plain, 0).fill_null(0).cum_sum()

    def adds_up(row: int) -> bool:
        """To the sum of the rows since the top, or since one of the last totals."""
        place = bisect_left(marked, row)
        for numbers, running in map(figures, range(frame.width)):
            starts = [0.0, *running.gather(marked[max(place - 50, 0) : place])]
            if numbers[row] and any(abs(running[row] - start - numbers[row]) < 0.005 for start in starts):
                return True
        return False

    def has_gap(row: int) -> bool:
        return any(cell is None and filled for cell, filled in zip(frame.row(row), always_filled, strict=True))

    is_total, is_doubtful = pl.repeat(False, len(frame), eager=True), False
    for label, group, rows in labelled:
        # One row above equals its own sum by chance too often.
        spans_rows = group or any(not is_plain[row - 1] or (row > 1 and is_plain[row - 2]) for row in rows)
        if re.match(_SURE, label, re.IGNORECASE) or all(has_gap(row) or (spans_rows and adds_up(row)) for row in rows):
            is_total.scatter(rows, True)
        is_doubtful |= group is None and rows[-1] == len(frame) - 1
    note = (
        f"Line {raw.line_numbers()[-1]:,} of {raw.origin} looks like a total, but does not add up, and was kept. "
        "If it is one, delete it or leave it out with `filters`."
    )
    return replace(raw, notes=raw.notes + (note,) * (is_doubtful and not is_total[-1])).without({"total": is_total})


def _labelled(frame: pl.DataFrame) -> Iterator[tuple[str, str | None, list[int]]]:
    """Each label such as `Subtotal` or `Acme Total`, the group that it names, and its rows."""
    # A table with totals has one near an end or in a row with a gap, which spares most columns a search.
    gaps = frame.filter(pl.any_horizontal(pl.all().is_null()))
    hints = pl.concat([frame.head(_END_ROWS), gaps, frame.tail(_END_ROWS)]).select(_HAS_STEM.any()).row(0)
    for column, values in enumerate(frame):
        if hints[column]:
            hinted = values.to_frame().select(_HAS_STEM.arg_true()).to_series()
            labels = pl.DataFrame({"label": values[hinted], "row": hinted}).group_by("label").agg("row")
            for label, rows in labels.filter(pl.col("label").str.contains(_LABEL)).rows():
                match = None if TOTAL.fullmatch(label) else re.match(_LABEL, label)
                group = match and (match[1] or match[2])
                if all(_has_shape(frame, row, column, group) for row in rows):
                    yield label, group, rows


def _has_shape(frame: pl.DataFrame, row: int, labelled: int, group: str | None) -> bool:
    """Beside its label, a total has figures, and at most the names of the group that it closes."""
    above = frame[max(row - 3, 0) : row].rows()
    if not above or (group and not any(group in cells for cells in above)):
        return False
    return all(
        is_number(cell) or _FILLER.fullmatch(cell) or (column < labelled and any(it[column] == cell for it in above))
        for column, cell in enumerate(frame.row(row))
        if cell is not None and column != labelled
    )
