"""Rows of totals anywhere in a table. Total is also a firm and a toothpaste, so the word alone proves nothing."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import polars as pl

from whyrec.data.values.numbers import is_number, parse_numbers, shown_decimal

_SURE = "grand totals?|sub[- ]?totals?|zwischensumme|gesamtsumme|gesamtergebnis|sous-total|total général"
_WORD = f"(?:{_SURE}|totals?|totale|totaal|summe|sum|gesamt|ergebnis)"
_STEMS = ["tota", "sum", "gesamt", "ergebnis"]
TOTAL = re.compile(rf"{_WORD}(?: ?\(.*\))?:?", re.IGNORECASE)
_LABEL = rf"(?i)^(?:{_WORD}(?: ?\(.*\))?|{_WORD}(?: for| of| -|:)? (.{{1,80}}?)|(.{{1,80}}?)(?: -)? {_WORD}):?$"
_FILLER = re.compile(rf"[-–—*]+|\(?all\)?|count|{TOTAL.pattern}", re.IGNORECASE)


@dataclass(frozen=True)
class _Labelled:
    """The rows that have one label, such as `Subtotal` or `Acme Total`, in one column."""

    label: str
    group: str | None  # the Acme in `Acme Total`
    column: int
    rows: list[int]


def find_totals(frame: pl.DataFrame) -> tuple[list[int], list[int]]:
    """The rows that are totals, and those that look so but whose figures do not show it."""
    if frame.width == 1:
        return [], []
    shaped = [each for each in _labelled(frame) if all(_has_shape(frame, row, each) for row in each.rows)]
    if not shaped:
        return [], []
    marked = sorted({row for each in shaped for row in each.rows})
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

    totals: set[int] = set()
    doubtful: set[int] = set()
    for each in shaped:
        # One row above equals its own sum by chance too often.
        spans_rows = each.group or any(not is_plain[row - 1] or (row > 1 and is_plain[row - 2]) for row in each.rows)
        if re.match(_SURE, each.label, re.IGNORECASE) or all(
            has_gap(row) or (spans_rows and adds_up(row)) for row in each.rows
        ):
            totals.update(each.rows)
        elif each.group is None and each.rows[-1] == len(frame) - 1:
            doubtful.add(each.rows[-1])
    return sorted(totals), sorted(doubtful - totals)


def _labelled(frame: pl.DataFrame) -> Iterator[_Labelled]:
    hints = frame.select(pl.all().str.contains_any(_STEMS, ascii_case_insensitive=True).arg_true().implode())
    for column, (values, hinted) in enumerate(zip(frame, hints, strict=True)):
        if len(rows := hinted.item()):
            labels = pl.DataFrame({"label": values.gather(rows), "row": rows}).group_by("label").agg("row")
            for label, own in labels.filter(pl.col("label").str.contains(_LABEL)).iter_rows():
                if match := re.match(_LABEL, label):
                    yield _Labelled(label, None if TOTAL.fullmatch(label) else match[1] or match[2], column, own)


def _has_shape(frame: pl.DataFrame, row: int, labelled: _Labelled) -> bool:
    """Beside its label, a total has figures, and at most the names of the group that it closes."""
    above = [frame.row(earlier) for earlier in range(max(row - 3, 0), row)]
    if not above or (labelled.group and not any(labelled.group in cells for cells in above)):
        return False
    return all(
        cell is None
        or column == labelled.column
        or is_number(cell)
        or _FILLER.fullmatch(cell)
        or (column < labelled.column and any(cells[column] == cell for cells in above))
        for column, cell in enumerate(frame.row(row))
    )
