"""A column of dates, read as naive UTC. The whole column settles what one cell leaves open."""

import re
from collections.abc import Mapping
from datetime import datetime
from types import MappingProxyType

import polars as pl

from whyrec.data.config import DateOrder, setting
from whyrec.data.values.cells import by_chunk, examples, is_missing, to_text
from whyrec.data.values.date_spellings import ZONES, parse_date, zone_of
from whyrec.errors import DataError

TIME = pl.Datetime("us")

_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z| UTC| ?[-+]\d\d:?\d\d)?)?")
_ISO_PARTS = {r"^.{10}": "%Y-%m-%d", r"[-+]\d\d:?\d\d$": "%z", r"\d\d:\d\d": "%H:%M", r":\d\d": ":%S", r"\.\d+": "%.f"}
_DAY_AND_CLOCK = r"^(?P<day>[^:]+) (?P<clock>\d\d?:\d\d(?::\d\d)?(?: ?[AaPp][Mm])?)$"
_SPREADSHEET_DAYS = (20_000, 80_000)  # 1954 to 2119
_SPREADSHEET_DAYS_TO_1970 = 25569


def parse_dates(
    values: pl.Series,
    order: DateOrder | None = None,
    *,
    table: str = "events",
    zones: Mapping[str, float] = MappingProxyType({}),
) -> pl.Series:
    """Naive UTC datetimes, with null where a cell holds no date.

    If the cells do not settle the order of day and month, or a zone, a DataError names the setting in `table`.
    """
    if values.dtype in (pl.Datetime, pl.Date):
        return _naive(values)
    text = values if values.dtype.is_integer() else to_text(values)
    form = str(next(iter(text.drop_nulls()), ""))
    if re.fullmatch(r"\d{9,}", form):  # Unix times need no look at their spelling
        whole = text.cast(pl.Int64, strict=False)
        if whole.count() == text.count() and (whole >= 10**8).all():
            return _from_numbers(whole.cast(pl.Float64)).alias(values.name)
    text = to_text(text)
    if _ISO.fullmatch(form):
        for part, code in _ISO_PARTS.items():
            form = re.sub(part, code, form)
        times = _naive(by_chunk(text, lambda it: it.str.to_datetime(form, time_unit="us", strict=False, cache=False)))
        if times.count() == text.count() and (times >= datetime(100, 1, 1)).all():  # it would take 26-03-21 too
            return times
    distinct = text.drop_nulls().unique()
    distinct = distinct.filter(~is_missing(distinct))
    if distinct.is_empty():
        return pl.Series(values.name, [None] * len(values), dtype=TIME)
    known = {**ZONES, **{name.lower(): hours for name, hours in zones.items()}}
    return text.replace_strict(distinct, _read_distinct(distinct, order, table, known), default=None)


def are_placeholders(times: pl.Series) -> pl.Series:
    """What programs write for "no date" or "never": 0001-01-01, 1900-01-01, Unix time 0, 9999-12-31."""
    typical = times.median()
    if not isinstance(typical, datetime) or not 1980 < typical.year < 2100:
        return times.is_null() & times.is_not_null()
    at_unix_zero = times.is_between(datetime(1969, 12, 31), datetime(1970, 1, 2))
    return (at_unix_zero | ~times.is_between(datetime(1900, 1, 3), datetime(2099, 1, 1))).fill_null(False)


def _naive(times: pl.Series) -> pl.Series:
    if isinstance(times.dtype, pl.Datetime) and times.dtype.time_zone:
        times = times.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
    return times.cast(TIME)


def _read_distinct(text: pl.Series, order: DateOrder | None, table: str, zones: Mapping[str, float]) -> pl.Series:
    digits = text.str.replace(r"^/Date\((-?\d+)(?:[-+]\d{4})?\)/$", "$1")  # OData's milliseconds
    if digits.str.contains(r"^\d{1,3}(?:[,.' ]\d{3})+$").all():
        digits = digits.str.replace_all(r"\D", "")
    numbers = digits.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    if numbers.null_count() * 2 >= len(numbers):
        return _from_text(text, text, order, table, zones)
    if text.str.contains(r"^\d[.,]\d{1,5}E\+\d\d$").sum() * 2 > len(text):
        raise DataError(
            f"A spreadsheet has rounded the times in the column {text.name!r} ({examples(text)}). "
            "Export that column again, as text or as dates."
        )
    if (parted := _parted(text, numbers, order)) is not None:
        return _from_text(parted, text, order, table, zones)
    return _from_numbers(numbers)


def _parted(text: pl.Series, numbers: pl.Series, order: DateOrder | None) -> pl.Series | None:
    """`21032026` as `21/03/2026`, and `260321` as `26/03/21`, if that is what the column holds."""
    parted = text.str.replace(r"^(\d\d?)(\d\d)((?:19|20)\d\d)$", "$1/$2/$3").str.replace(
        r"^(\d\d)(\d\d)(\d\d)$", "$1/$2/$3"
    )
    if parted.str.contains("/").sum() < 0.9 * len(text):
        return None
    as_numbers = _from_numbers(numbers)
    if order in (None, "year-first") and (as_numbers.dt.year() != 1970).sum() >= 0.9 * len(text):
        return None
    sample = parted.sort().gather_every(len(parted) // 1000 + 1)
    orders: tuple[DateOrder, ...] = (order,) if order else ("day-first", "month-first", "year-first")
    return parted if any(_read_all(sample, way, ZONES).count() >= 0.9 * len(sample) for way in orders) else None


def _from_text(
    text: pl.Series, given: pl.Series, order: DateOrder | None, table: str, zones: Mapping[str, float]
) -> pl.Series:
    """`given` is `text` as the file has it, for messages."""
    first_try = _read_all(text, order or "day-first", zones)
    _refuse_unknown_zones(text.filter(first_try.is_null()), table, zones)
    if order or not text.str.contains(r"^\D*\d\d?[-/., ]+\d\d?[-/., ]").any():
        return first_try
    day_first, month_first = first_try, _read_all(text, "month-first", zones)
    if text.str.contains(r"^\d\d[-/.]\d\d?[-/.]\d\d?(?:\D|$)").all():
        _refuse_year_in_doubt(given, _read_all(text, "year-first", zones), [day_first, month_first], table)
    only_day_first = day_first.is_not_null() & month_first.is_null()
    only_month_first = month_first.is_not_null() & day_first.is_null()
    if only_day_first.any() and only_month_first.any():
        raise DataError(
            f"The column {text.name!r} mixes dates that have the day first "
            f"({examples(given.filter(only_day_first))}) with dates that have the month first "
            f"({examples(given.filter(only_month_first))}). Write them all one way, or set "
            f'{setting("date_order", "day-first", table)} (or "month-first") to leave the others out.'
        )
    if only_month_first.any():
        return month_first
    if only_day_first.any() or day_first.equals(month_first):
        return day_first
    raise DataError(
        f"The dates in the column {text.name!r}, such as {examples(given.filter(day_first != month_first))}, "
        f"could have the day or the month first. Set {setting('date_order', 'day-first', table)}, "
        'or date_order = "month-first".'
    )


def _refuse_year_in_doubt(given: pl.Series, year_first: pl.Series, others: list[pl.Series], table: str) -> None:
    """Days taken for years scatter over decades, so the true order gives the shorter span."""

    def fit(times: pl.Series) -> tuple[int, int]:
        return times.null_count(), int(times.dt.epoch("d").drop_nulls().sort().diff().sum())

    if all(fit(year_first) < fit(times) for times in others):
        raise DataError(
            f"The dates in the column {given.name!r}, such as {examples(given)}, could have the year first or last. "
            f'Set {setting("date_order", "year-first", table)}, or date_order = "day-first" or "month-first".'
        )


def _refuse_unknown_zones(unread: pl.Series, table: str, zones: Mapping[str, float]) -> None:
    for cell in unread.filter(unread.str.contains(r"\b[A-Z]{2,4}T\b")).sort():
        if (zone := zone_of(cell)) and zone not in zones and "/" not in zone:
            raise DataError(
                f"The column {unread.name!r} has times such as {cell!r}, and whyrec cannot tell which zone "
                f"{zone.upper()} is. Give its hours ahead of UTC, as in time_zones = {{ {zone.upper()} = -6 }} "
                f"under [{table}] in whyrec.toml."
            )


def _read_all(text: pl.Series, order: DateOrder, zones: Mapping[str, float]) -> pl.Series:
    """A log has few days and few times of day, however many moments, so the two are read apart."""

    def read(cells: pl.Series) -> pl.Series:
        distinct = cells.drop_nulls().unique()
        times = pl.Series([parse_date(cell, order, zones) for cell in distinct], dtype=TIME)
        return cells.replace_strict(distinct, times, default=None).cast(TIME)

    parts = text.str.extract_groups(_DAY_AND_CLOCK).struct
    since_midnight = read("1970-01-01 " + parts["clock"]).cast(pl.Int64).cast(pl.Duration("us"))
    times = read(parts["day"] + " 00:00") + since_midnight
    return times.fill_null(read(text.set(times.is_not_null(), None)))


def _from_numbers(numbers: pl.Series) -> pl.Series:
    """The size of the typical value tells years, YYYYMMDD, spreadsheet days and Unix time apart."""
    typical = numbers.quantile(0.5, "higher") or 0.0
    for scale, padding in ((1, "0101000000"), (1e2, "01000000"), (1e4, "000000"), (1e8, "00"), (1e10, "")):
        if 1900 <= typical / scale < 2100:
            digits = numbers.cast(pl.Int64, strict=False).cast(pl.String)
            return (digits + padding).str.to_datetime("%Y%m%d%H%M%S", time_unit="us", strict=False)
    number = pl.lit(numbers)
    if _SPREADSHEET_DAYS[0] <= typical < _SPREADSHEET_DAYS[1]:
        microseconds = ((number - _SPREADSHEET_DAYS_TO_1970) * 86_400).round() * 1e6
    else:
        # Cell by cell, since a log that two programs wrote may hold both seconds and milliseconds.
        unit = pl.when(number < 1e11).then(1e6).when(number < 1e14).then(1e3).when(number < 1e17).then(1.0)
        microseconds = (number * unit.otherwise(1e-3)).round()
    # Beyond this a year has five digits, which Python's datetime cannot hold.
    possible = pl.when(microseconds.is_between(-6e16, 2.5e17)).then(microseconds)
    return pl.select(possible.cast(pl.Int64).cast(TIME)).to_series()
