"""Keep the rows that pass a filter, and count the others."""

from dataclasses import replace
from datetime import date, datetime, time

import polars as pl

from whyrec.data.aliases import Aliases
from whyrec.data.columns import find_column
from whyrec.data.config import TableConfig
from whyrec.data.raw import RawTable
from whyrec.data.reshaping_config import Filter
from whyrec.data.value_maps import comparable, unseen_notes
from whyrec.data.values.cells import examples, is_missing
from whyrec.data.values.dates import parse_dates
from whyrec.data.values.numbers import parse_numbers
from whyrec.errors import DataError


def apply_filters(raw: RawTable, section: TableConfig, table: str, aliases: Aliases) -> RawTable:
    """Every filter sees the whole column, which best shows how its dates and numbers are written."""
    if not section.filters:
        return raw
    key = f"{table}.filters"
    notes, failures = list(raw.notes), dict[str, pl.Series]()
    for rule in section.filters:
        values = raw.frame[find_column(rule.column, raw, key)]
        if rule.keep or rule.drop:
            cells = comparable(values)
            keep, drop = ([aliases.get(value, value) for value in named] for named in (rule.keep or (), rule.drop))
            notes += unseen_notes([*keep, *drop], cells, key)
            if rule.keep:
                failures[f"{values.name} is not {_listed(rule.keep)}"] = ~cells.is_in(keep)
            if rule.drop:
                failures[f"{values.name} is {_listed(rule.drop)}"] = cells.is_in(drop)
        if rule.min is not None or rule.max is not None:
            for reason, fails in _range_failures(_measured(values, rule, raw, section, table), rule).items():
                failures[reason] = fails | failures.get(reason, False)  # a column may have several ranges
    return replace(raw.without(failures), notes=tuple(notes))


def _listed(values: tuple[str, ...]) -> str:
    return " or ".join(value or "empty" for value in values[:3]) + " or ..." * (len(values) > 3)


def _measured(values: pl.Series, rule: Filter, raw: RawTable, section: TableConfig, table: str) -> pl.Series:
    if isinstance(rule.min, date) or isinstance(rule.max, date):
        what, parsed = "date", parse_dates(values, section.date_order, table=table, zones=section.time_zones)
    else:
        point_is_usual = raw.separator != ";"
        what = "number"
        parsed = parse_numbers(values, section.decimal, table=table, point_is_usual=point_is_usual)
    if not parsed.count() and not is_missing(values).all():
        raise DataError(
            f"{table}.filters compares {values.name!r} with a {what}, but it holds {examples(values)}. "
            "Give bounds of the column's kind, or list values in keep or drop."
        )
    return parsed.alias(values.name)


def _range_failures(values: pl.Series, rule: Filter) -> dict[str, pl.Series]:
    beyond = {}
    if rule.min is not None:
        beyond[f"{values.name} is under {_written(rule.min)}"] = values < _point(rule.min, time.min)
    if rule.max is not None:
        beyond[f"{values.name} is over {_written(rule.max)}"] = values > _point(rule.max, time.max)
    if rule.outside:
        inside = ~pl.select(pl.any_horizontal(pl.lit(rows) for rows in beyond.values())).to_series()
        return {f"{values.name} is in the excluded range": inside}
    return beyond | {f"{values.name} is empty or unreadable": values.is_null()}


def _point(bound: float | date, time_of_day: time) -> float | datetime:
    """A day as a bound includes the whole of that day."""
    return bound if isinstance(bound, int | float | datetime) else datetime.combine(bound, time_of_day)


def _written(bound: float | date) -> str:
    return str(bound).removesuffix(".0")
