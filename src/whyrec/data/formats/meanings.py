"""One column of several files, by what its cells mean: each file has its own way to write a number or a date."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import accumulate, chain

import polars as pl

from whyrec.data.config import DecimalMark, TableConfig
from whyrec.data.id_joining import fuller_forms, joining_note
from whyrec.data.raw import RawTable
from whyrec.data.schema import ID_ROLES, TABLES, name_key
from whyrec.data.values.cells import examples, is_missing, to_ids, to_text, without_gaps
from whyrec.data.values.date_spellings import parse_date
from whyrec.data.values.dates import parse_dates
from whyrec.data.values.numbers import is_number, mixed_currencies, parse_numbers, shown_decimal
from whyrec.errors import DataError

_ID_NAMES = frozenset(key for table in TABLES.values() for role in ID_ROLES for key in table.roles.get(role, ()))
_SAMPLE = 200
_CODE = r"^0\d|^\d{16,}$"  # as a float, it would lose digits


def in_one_type(name: str, parts: Sequence[RawTable], config: TableConfig, table: str) -> list[pl.Series]:
    """Where the files' decimal marks differ, each is read with its own."""
    columns = [part.frame[name] for part in parts]
    if not _holds_ids(name, config) and all(map(_holds_numbers, columns)):
        marked = [place for place, values in enumerate(columns) if to_text(values).str.contains("[.,]").any()]
        marks = [_mark(name, part, parts, config) if place in marked else "." for place, part in enumerate(parts)]
        ways = {"typed" if columns[place].dtype.is_float() else marks[place] for place in marked}
        if len(ways) > 1:
            numbers = [
                parse_numbers(values, mark, table=table, point_is_usual=part.separator != ";")
                for values, mark, part in zip(columns, marks, parts, strict=True)
            ]
            text = pl.concat(map(to_text, columns))
            unread = examples(text.filter(pl.concat(numbers).is_null() & ~is_missing(text)))
            if not (odd := unread or ", ".join(mixed_currencies(text))):
                return numbers
            if "," in marks:
                raise DataError(
                    f"The column {name!r} has decimal commas in only some of its files, and holds {odd}. "
                    "Save the files of one table in one format."
                )
    types = {values.dtype for values in columns if values.count()} or {columns[0].dtype}
    if len(types) > 1:
        return [to_text(values) for values in columns]
    dtype = types.pop()
    return [values if values.count() else pl.Series(name, [None] * len(values), dtype) for values in columns]


def in_fuller_forms(
    columns: Sequence[pl.Series], origins: Sequence[str], config: TableConfig
) -> tuple[list[pl.Series], list[str]]:
    """A file that went through a spreadsheet has 7 for another's 007. Returns the columns, and notes."""
    if not _holds_ids(columns[0].name, config) or columns[0].dtype != pl.String:
        return list(columns), []
    ids = [to_ids(values) for values in columns]
    changes = fuller_forms(ids)
    notes = [joining_note(ids[0].name, origin, own) for origin, own in zip(origins, changes, strict=True) if own]
    return [values.replace(own) if own else values for values, own in zip(ids, changes, strict=True)], notes[:1]


def comparable_cells(columns: Sequence[pl.Series], config: TableConfig) -> list[pl.Series]:
    """Columns of one type, rewritten so that cells which mean the same are equal."""
    if columns[0].dtype != pl.String and not columns[0].dtype.is_nested():
        return list(columns)
    whole = pl.concat(without_gaps(to_ids(values)) for values in columns)
    if not _holds_ids(whole.name, config):
        given = pl.concat(map(to_text, columns))
        meant = _meant(given, config).cast(pl.String)
        whole = meant.fill_null(whole).replace({"TRUE": "true", "True": "true", "FALSE": "false", "False": "false"})
    starts = accumulate(map(len, columns), initial=0)
    return [whole.slice(start, len(values)) for start, values in zip(starts, columns, strict=False)]


def _meant(text: pl.Series, config: TableConfig) -> pl.Series:
    """Numbers or dates, and otherwise nulls. A doubt is raised later, if the column is used."""
    with suppress(DataError):
        if _holds_numbers(text):
            return parse_numbers(text, config.decimal)
        sample = _sample(text)
        dates = [cell for cell in sample if parse_date(cell, "day-first") or parse_date(cell, "month-first")]
        if len(dates) * 2 > len(sample):
            return parse_dates(text, config.date_order, zones=config.time_zones)
    return text.clear(len(text))


def _mark(name: str, part: RawTable, parts: Sequence[RawTable], config: TableConfig) -> DecimalMark | None:
    """What the column shows, or the setting, the file's other numbers, or the files that were saved like it."""
    if part.frame[name].dtype != pl.String:
        return "."
    return (
        shown_decimal([part.frame[name]])
        or config.decimal
        or shown_decimal(filter(_holds_numbers, (v for v in part.frame if not _holds_ids(v.name, config))))
        or shown_decimal(other.frame[name] for other in parts if other.separator == part.separator)
    )


def _holds_ids(name: str, config: TableConfig) -> bool:
    stated = chain(*(config.columns.get(role, ()) for role in ID_ROLES))
    return name_key(name) in _ID_NAMES or name_key(name) in map(name_key, stated)


def _holds_numbers(values: pl.Series) -> bool:
    sample = _sample(values)
    return sum(map(is_number, sample)) >= 0.8 * len(sample) and not to_text(values).str.contains(_CODE).any()


def _sample(values: pl.Series) -> pl.Series:
    text = to_text(values.gather_every(len(values) // _SAMPLE + 1))
    return text.filter(~is_missing(text))
