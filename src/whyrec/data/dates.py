"""Dates as people and programs write them, read as naive UTC."""

import re
import unicodedata
from datetime import UTC, datetime, timedelta

import polars as pl

from whyrec.data.cells import examples, is_missing, to_text
from whyrec.data.config import DateOrder, setting
from whyrec.errors import DataError

TIME = pl.Datetime("us")

_MONTH_NAMES = "january february march april may june july august september october november december"
_MONTHS = {name[:length]: number for number, name in enumerate(_MONTH_NAMES.split(), start=1) for length in (3, 4, 9)}
_WRITTEN = re.compile(
    r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*[., ]+)?"
    r"(?P<first>\d{1,4}|[a-z]{3,9})(?:st|nd|rd|th)?[-/., 年]+"
    r"(?P<second>\d{1,2}|[a-z]{3,9})(?:st|nd|rd|th)?[-/., 月]+(?P<third>\d{1,4})日?"
    r"(?:(?:t|,? +(?:at )?)(?P<hour>\d{1,2})[:.](?P<minute>\d\d)(?:[:.](?P<seconds>\d\d(?:[.,]\d+)?))?"
    r" ?(?:(?P<half>[ap])\.?m\.?)?"
    r" ?(?:z|utc|gmt)? ?(?:(?P<sign>[-+])(?P<offset_hours>\d\d?):?(?P<offset_minutes>\d\d)?)?)?"
)
_SPREADSHEET_DAYS_TO_1970 = 25569


def parse_dates(values: pl.Series, order: DateOrder | None = None, *, table: str = "events") -> pl.Series:
    """Naive UTC datetimes, with null where a cell holds no date.

    If the cells do not settle the order of day and month, a DataError names the setting in `table`.
    """
    if isinstance(values.dtype, pl.Datetime) and values.dtype.time_zone:
        values = values.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
    if values.dtype in (pl.Datetime, pl.Date):
        return values.cast(TIME)
    text = to_text(values)
    distinct = text.drop_nulls().unique()
    distinct = distinct.filter(~is_missing(distinct))
    if distinct.is_empty():
        return pl.Series(values.name, [None] * len(values), dtype=TIME)
    return text.replace_strict(distinct, _read_distinct(distinct, order, table), default=None)


def parse_date(text: str, order: DateOrder) -> datetime | None:
    """The moment that `text` spells. `order` matters only where the text leaves it open."""
    match = _WRITTEN.fullmatch(" ".join(unicodedata.normalize("NFKC", text).lower().split()))
    try:
        if match:
            return _day(match["first"], match["second"], match["third"], order) + _time_of_day(match)
        moment = datetime.fromisoformat(text)
        return moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment
    except (KeyError, ValueError, OverflowError):
        return None


def _read_distinct(text: pl.Series, order: DateOrder | None, table: str) -> pl.Series:
    if text.str.contains(r"^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d$").all():
        return text.str.to_datetime("%Y-%m-%d %H:%M:%S", time_unit="us", strict=False)
    numbers = text.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    if numbers.null_count() * 2 < len(numbers):
        return _from_numbers(numbers)
    if order:
        return _read_all(text, order)
    day_first = _read_all(text, "day-first")
    if not text.str.contains(r"^\D*\d\d?[-/., ]+\d\d?[-/., ]").any():
        return day_first
    month_first = _read_all(text, "month-first")
    only_day_first = day_first.is_not_null() & month_first.is_null()
    only_month_first = month_first.is_not_null() & day_first.is_null()
    if only_day_first.any() and only_month_first.any():
        raise DataError(
            f"The column {text.name!r} mixes dates that have the day first "
            f"({examples(text.filter(only_day_first))}) with dates that have the month first "
            f"({examples(text.filter(only_month_first))}). Write them all one way, or set "
            f'{setting("date_order", "day-first", table)} (or "month-first") to leave the others out.'
        )
    if only_month_first.any():
        return month_first
    if only_day_first.any() or day_first.equals(month_first):
        return day_first
    raise DataError(
        f"The dates in the column {text.name!r}, such as {examples(text.filter(day_first != month_first))}, "
        f"could have the day or the month first. Set {setting('date_order', 'day-first', table)}, "
        'or date_order = "month-first".'
    )


def _read_all(text: pl.Series, order: DateOrder) -> pl.Series:
    return pl.Series([parse_date(cell, order) for cell in text], dtype=TIME)


def _day(first: str, second: str, third: str, order: DateOrder) -> datetime:
    if first.isalpha():
        month, day, year = first, second, third
    elif len(first) == 4 or (order == "year-first" and len(third) <= 2):
        year, month, day = first, second, third
    elif second.isalpha() or order == "day-first":
        day, month, year = first, second, third
    else:
        month, day, year = first, second, third
    if len(year) not in (2, 4):
        raise ValueError(year)
    century = 0 if len(year) == 4 else 2000 if int(year) < 69 else 1900
    return datetime(century + int(year), _MONTHS[month] if month.isalpha() else int(month), int(day))


def _time_of_day(match: re.Match[str]) -> timedelta:
    if not match["hour"]:
        return timedelta()
    hour, minute = int(match["hour"]), int(match["minute"])
    if hour > 24 or minute > 59:
        raise ValueError(match[0])
    if match["half"]:
        hour = hour % 12 + 12 * (match["half"] == "p")
    clock = timedelta(hours=hour, minutes=minute, seconds=float((match["seconds"] or "0").replace(",", ".")))
    offset = timedelta(hours=int(match["offset_hours"] or 0), minutes=int(match["offset_minutes"] or 0))
    return clock + offset if match["sign"] == "-" else clock - offset


def _from_numbers(numbers: pl.Series) -> pl.Series:
    """The size of the typical value tells years, YYYYMMDD, spreadsheet days and Unix time apart."""
    typical = numbers.drop_nulls().sort()[numbers.count() // 2]
    digits = numbers.cast(pl.Int64, strict=False).cast(pl.String)
    for scale, padding in ((1, "0101000000"), (1e2, "01000000"), (1e4, "000000"), (1e10, "")):
        if 1900 <= typical / scale < 2100:
            return (digits + padding).str.to_datetime("%Y%m%d%H%M%S", time_unit="us", strict=False)
    if 20_000 <= typical < 80_000:
        seconds = ((numbers - _SPREADSHEET_DAYS_TO_1970) * 86_400).round()
        microseconds = seconds * 1e6
    else:
        unit = 1e6 if typical < 1e11 else 1e3 if typical < 1e14 else 1 if typical < 1e17 else 1e-3
        microseconds = (numbers * unit).round()
    # Beyond this a year has five digits, which Python's datetime cannot hold.
    microseconds = microseconds.set(~microseconds.is_between(-6e16, 2.5e17).fill_null(True), None)
    return microseconds.cast(pl.Int64).cast(TIME)
