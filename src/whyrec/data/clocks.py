"""Tills and ERP systems write the day in one column, and the time of day in another."""

from collections.abc import Sequence

import polars as pl

from whyrec.data.raw import RawTable
from whyrec.data.values.cells import to_text
from whyrec.data.vocabulary import meanings

# A sheet puts a time of day on its day zero.
CLOCK = r"(?i)^(?:1899-12-3[01][ T])?(?P<h>\d\d?):(?P<m>\d\d)(?::(?P<s>\d\d)(?:\.\d+)?)? ?(?:(?P<half>[ap])\.?m\.?)?$"
_DIGITS = r"^([01]\d|2[0-3])([0-5]\d)([0-5]\d)$"


def is_clock(values: pl.Series, raw: RawTable) -> bool:
    """Six digits, as in 143000, could also be a date, unless another column has that."""
    sample = to_text(values.drop_nulls().head(1000))
    has_date = any("date" in meanings(name) for name in raw.frame.columns if name != values.name)
    if has_date and "time" in meanings(values.name):
        sample = _with_colons(sample)
    return not sample.is_empty() and sample.str.contains(CLOCK).sum() >= 0.9 * len(sample)


def clock_beside(day: str, raw: RawTable, offered: Sequence[str]) -> str | None:
    """`Order time` or `Time` goes with `Order date`."""
    usual = (meanings(day) - {"date"} | {"time"}, {"time"})
    names = [name for meaning in usual for name in offered if meanings(name) == meaning]
    return next((name for name in names if is_clock(raw.frame[name], raw)), None)


def since_midnight(clocks: pl.Series) -> pl.Series:
    """Zero where a cell has no time of day."""
    parts = _with_colons(to_text(clocks)).str.extract_groups(CLOCK).struct.unnest()
    hours, minutes, seconds = (pl.col(part).cast(pl.Int64, strict=False).fill_null(0) for part in "hms")
    half = pl.col("half").str.to_lowercase()
    hours = pl.when(half.is_null()).then(hours).otherwise(hours % 12 + 12 * (half == "p").cast(pl.Int64))
    return parts.select(pl.duration(hours=hours, minutes=minutes, seconds=seconds, time_unit="us")).to_series()


def _with_colons(text: pl.Series) -> pl.Series:
    if not text.str.contains(r"^\d{6}$").any():
        return text
    return text.str.zfill(6).str.replace(_DIGITS, "$1:$2:$3")
