"""Give the columns of several files one name and one type. Each file has its own way to write a number or a date."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain, pairwise

import polars as pl

from whyrec.data.config import DecimalMark, TableConfig
from whyrec.data.id_joining import fuller_forms, joining_note
from whyrec.data.raw import RawTable
from whyrec.data.schema import ID_ROLES, name_key
from whyrec.data.values.cells import by_distinct, examples, is_missing, to_ids, to_text, without_gaps
from whyrec.data.values.date_spellings import parse_date
from whyrec.data.values.dates import parse_dates
from whyrec.data.values.numbers import currencies, is_number, parse_numbers, shown_decimal
from whyrec.data.vocabulary import usual_roles
from whyrec.errors import DataError

_CODE = r"^0\d|^\d{16,}$"  # as a float, it would lose digits


def roles_of(name: str, config: TableConfig) -> frozenset[str]:
    """The roles that the settings give a column, or else those that its name suggests."""
    stated = (role for role, names in config.columns.items() if name_key(name) in map(name_key, names))
    return frozenset(stated) or usual_roles(name)


def aligned(parts: list[RawTable], config: TableConfig, table: str) -> tuple[list[pl.DataFrame], list[str]]:
    """The frames, and notes. An export may gain columns, but not swap them."""
    spellings: dict[str, str] = {}
    renamed, notes = [], []
    for part in parts:
        keys = Counter(map(name_key, part.frame.columns))
        names = {it: spellings.setdefault(name_key(it), it) for it in part.frame.columns if keys[name_key(it)] == 1}
        renamed.append(replace(part, frame=part.frame.rename(names)))
    named = [(it.origin, set(it.frame.select(pl.exclude("^Unnamed: .*$", *it.labels)).columns)) for it in renamed]
    for (narrow, few), (wide, many) in pairwise(sorted(named, key=lambda pair: len(pair[1]))):
        if few - many or not few:
            raise DataError(
                f"{narrow} has {_listed(few - many) or 'no named columns'} where {wide} has {_listed(many - few)}. "
                "Give the files of one table the same column names, or leave one out of `file`."
            )
        if many - few:
            notes.append(f"{narrow} lacks {_listed(many - few)}, which {wide} has. Its rows go without.")
    frames = [part.frame for part in renamed]
    for name in dict.fromkeys(chain(*(frame.columns for frame in frames))):
        having = [part for part in renamed if name in part.frame.columns]
        columns = _as_numbers(name, having, config, table) or _in_one_type([part.frame[name] for part in having])
        if _holds_ids(name, config) and columns[0].dtype == pl.String:
            # A file that went through a spreadsheet has 7 for another's 007.
            changes = fuller_forms(columns := list(map(to_ids, columns)))
            notes += [joining_note(name, it.origin, own) for it, own in zip(having, changes, strict=True) if own][:1]
            columns = [ids.replace(own) if own else ids for ids, own in zip(columns, changes, strict=True)]
        frames = [frame.with_columns(columns.pop(0)) if name in frame.columns else frame for frame in frames]
    return frames, notes


def comparable(values: pl.Series, config: TableConfig) -> pl.Series:
    """Rewritten so that cells which mean the same are equal. A doubt is raised later, if the column is used."""

    def rewritten(text: pl.Series) -> pl.Series:
        plain = without_gaps(to_ids(text))
        if _holds_ids(values.name, config):
            return plain
        are_dates = [bool(parse_date(it, "day-first") or parse_date(it, "month-first")) for it in _sample(text)]
        with suppress(DataError):
            if _holds_numbers(text):
                return parse_numbers(text, config.decimal).cast(pl.String).fill_null(plain)
            if sum(are_dates) * 2 > len(are_dates):
                return parse_dates(text, config.date_order, zones=config.time_zones).cast(pl.String).fill_null(plain)
        return plain.replace({"TRUE": "true", "True": "true", "FALSE": "false", "False": "false"})

    return by_distinct(to_text(values), rewritten) if values.dtype in (pl.String, pl.List) else values


def _as_numbers(name: str, parts: Sequence[RawTable], config: TableConfig, table: str) -> list[pl.Series] | None:
    """Where the files' decimal marks differ, each is read with its own."""
    columns = [part.frame[name] for part in parts]
    if _holds_ids(name, config) or not all(map(_holds_numbers, columns)):
        return None
    marked = [place for place, values in enumerate(columns) if to_text(values).str.contains("[.,]").any()]
    marks = [_mark(name, part, parts, config) if place in marked else "." for place, part in enumerate(parts)]
    if len({"typed" if columns[place].dtype.is_float() else marks[place] for place in marked}) < 2:
        return None
    numbers = [
        parse_numbers(part.frame[name], mark, table=table, point_is_usual=part.separator != ";")
        for mark, part in zip(marks, parts, strict=True)
    ]
    text = pl.concat(map(to_text, columns))
    named = currencies(text).drop_nulls()
    odd = examples(text.filter(pl.concat(numbers).is_null() & ~is_missing(text)))
    odd = odd or (examples(named) if named.n_unique() > 1 else "")
    if odd and "," in marks:
        raise DataError(
            f"The column {name!r} has decimal commas in only some of its files, and holds {odd}. "
            "Save the files of one table in one format."
        )
    return None if odd else numbers


def _in_one_type(columns: list[pl.Series]) -> list[pl.Series]:
    dtype, *others = {values.dtype for values in columns if values.count()} or {columns[0].dtype}
    if others:
        return [to_text(values) for values in columns]
    return [values if values.count() else pl.Series(values.name, dtype=dtype).clear(len(values)) for values in columns]


def _mark(name: str, part: RawTable, parts: Sequence[RawTable], config: TableConfig) -> DecimalMark | None:
    """What the column shows, or the setting, the file's other numbers, or the files that were saved like it."""
    return (
        ("." if part.frame[name].dtype != pl.String else shown_decimal([part.frame[name]]))
        or config.decimal
        or shown_decimal(filter(_holds_numbers, (v for v in part.frame if not _holds_ids(v.name, config))))
        or shown_decimal(other.frame[name] for other in parts if other.separator == part.separator)
    )


def _holds_ids(name: str, config: TableConfig) -> bool:
    return not roles_of(name, config).isdisjoint(ID_ROLES)


def _holds_numbers(values: pl.Series) -> bool:
    sample = _sample(values)
    return sum(map(is_number, sample)) >= 0.8 * len(sample) and not to_text(values).str.contains(_CODE).any()


def _sample(values: pl.Series) -> pl.Series:
    text = to_text(values.gather_every(len(values) // 200 + 1))
    return text.filter(~is_missing(text))


def _listed(names: set[str]) -> str:
    return ", ".join(repr(name[:40]) for name in sorted(names)[:5])
