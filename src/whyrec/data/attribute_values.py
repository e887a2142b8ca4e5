"""Give an attribute's cells one form, however the file wrote them."""

import html
import re

import polars as pl

from whyrec.data.config import TableConfig
from whyrec.data.values.cells import without_gaps
from whyrec.data.values.date_spellings import parse_date
from whyrec.data.values.dates import parse_dates
from whyrec.data.vocabulary import plain_words
from whyrec.errors import DataError

_ENTITY = r"&(?:amp|quot|apos|lt|gt|nbsp|#\d+|#x[0-9a-fA-F]+);"
_TRUTH = "(?i)^(?:true|false)$"
_DATE_NAME = re.compile(
    r"\b(?:date|timestamp)\b|ed (?:on|at)$|\bsince$|^(?:launched|released|created|updated|joined|added|opened)$"
)


def plain_values(values: pl.Series, section: TableConfig) -> pl.Series:
    """Without markers of gaps and HTML's escapes, whose semicolons would pass for lists; dates in ISO form."""
    if values.dtype == pl.String:
        values = without_gaps(values)
        if values.head(20).str.contains(_TRUTH).all() and values.str.contains(_TRUTH).all():
            return values.str.to_lowercase()
        escaped = values.filter(values.str.contains(_ENTITY)).unique()
        if len(escaped):
            values = values.replace({cell: re.sub(_ENTITY, lambda it: html.unescape(it[0]), cell) for cell in escaped})
    if not _may_be_dates(values):
        return values
    try:
        times = parse_dates(values, section.date_order, zones=section.time_zones)
    except DataError:  # as categories, the cells need no order of day and month
        return values
    if times.count() < values.count():
        return values
    return times.dt.to_string("%Y-%m-%d" if (times.dt.truncate("1d") == times).all() else "%Y-%m-%d %H:%M:%S")


def _may_be_dates(values: pl.Series) -> bool:
    if values.dtype in (pl.Date, pl.Datetime):
        return True
    if values.dtype.is_nested() or not values.count():
        return False
    sample = values.drop_nulls().head(20).cast(pl.String)
    is_named_so = bool(_DATE_NAME.search(plain_words(values.name)))
    if not sample.cast(pl.Float64, strict=False).has_nulls():
        numbers = values.cast(pl.Float64, strict=False)
        ranges = ((20_000, 80_000), (19_000_000, 21_000_000), (1e8, 1e19))  # spreadsheet days, YYYYMMDD, Unix time
        return is_named_so and any(numbers.is_between(*bounds).all() for bounds in ranges)
    # A version such as 1.2.10, or a season such as 2010-11, could be read as a date too.
    return all(
        (is_named_so or (re.search(r"\d{4}", cell) and len(re.findall(r"\w+", cell)) > 2))
        and (parse_date(cell, "day-first") or parse_date(cell, "month-first"))
        for cell in sample
    )
