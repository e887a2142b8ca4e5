"""pandas, Polars and Arrow frames, brought to the form that a file gives."""

from collections.abc import Sequence
from datetime import UTC, datetime
from decimal import Decimal
from typing import Any

import polars as pl

from whyrec.data.formats.limits import DEEPEST_NESTING, check_cells, check_shape, too_deep
from whyrec.data.raw import RawTable, distinct_names
from whyrec.data.values.cells import trimmed
from whyrec.errors import DataError
from whyrec.options import as_text


def read_frame(frame: Any, table: str) -> RawTable:
    if isinstance(frame, pl.LazyFrame):
        frame = frame.collect()
    elif type(frame).__module__.startswith("pandas") and hasattr(frame, "columns"):
        frame = _from_pandas(frame)
    elif hasattr(frame, "__arrow_c_stream__"):
        frame = pl.DataFrame(frame)
    if not isinstance(frame, pl.DataFrame):
        raise DataError(f"The {table} table is a {type(frame).__name__}. Pass a pandas, Polars or Arrow frame.")
    return RawTable("frame", tidy(frame, f"The {table} frame"))


def tidy(frame: pl.DataFrame, origin: str) -> pl.DataFrame:
    """Text is trimmed; numbers, dates and lists keep their types, so nothing about them is guessed."""
    check_shape(*frame.shape, origin)
    if any(_depth(dtype) >= DEEPEST_NESTING for dtype in frame.dtypes):
        raise too_deep(origin)
    columns = [part for values in frame for part in _unnested(values)]
    names = distinct_names(values.name for values in columns)
    tidied = pl.DataFrame([_tidy_column(values).alias(name) for name, values in zip(names, columns, strict=True)])
    check_cells(tidied, origin)
    return tidied


def from_columns(names: Sequence[str], columns: Sequence[list[Any]], origin: str) -> pl.DataFrame:
    """Python values of any types, as JSON and databases give them."""
    named = zip(distinct_names(names), columns, strict=True)
    return tidy(pl.DataFrame([_from_cells(cells).alias(name) for name, cells in named]), origin)


def _from_cells(cells: list[Any]) -> pl.Series:
    """Numbers too long for a float become text, which keeps every digit of an id."""
    types = set(map(type, cells)) - {type(None)}
    if types <= {str}:
        return pl.Series(cells, dtype=pl.String)
    if types == {datetime}:
        in_utc = [cell.astimezone(UTC).replace(tzinfo=None) if cell and cell.tzinfo else cell for cell in cells]
        return pl.Series(in_utc, dtype=pl.Datetime("us"))
    if types == {list}:
        members = [cell and [_cell_text(member) for member in cell if member is not None] for cell in cells]
        return pl.Series(members, dtype=pl.List(pl.String))
    if types <= {int, float, Decimal} and not any(_is_long_id(cell) for cell in cells):
        return pl.Series([None if cell is None else float(cell) for cell in cells], dtype=pl.Float64)
    return pl.Series([_cell_text(cell) for cell in cells], dtype=pl.String)


def _is_long_id(cell: float | Decimal | None) -> bool:
    is_exact = isinstance(cell, int) or (isinstance(cell, Decimal) and cell.is_finite())
    return is_exact and cell is not None and not -(10**15) < cell < 10**15


def _depth(dtype: Any) -> int:
    if isinstance(dtype, pl.Struct):
        return 1 + max((_depth(field.dtype) for field in dtype.fields), default=0)
    return 1 + _depth(dtype.inner) if isinstance(dtype, pl.List | pl.Array) else 0


def _unnested(values: pl.Series) -> list[pl.Series]:
    """A struct gives columns such as `customer.id`, as an object in JSON does."""
    if not isinstance(values.dtype, pl.Struct):
        return [values]
    return [part for field in values.struct.unnest() for part in _unnested(field.alias(f"{values.name}.{field.name}"))]


def _tidy_column(values: pl.Series) -> pl.Series:
    dtype = values.dtype
    if dtype.is_float():
        return values.fill_nan(None)
    if dtype.is_numeric() or dtype in (pl.Date, pl.Datetime):
        return values
    if isinstance(dtype, pl.List | pl.Array) and not dtype.inner.is_nested():
        return values.cast(pl.List(pl.String))
    if dtype.is_nested() or dtype in (pl.Object, pl.Duration, pl.Binary):
        values = pl.Series([None if cell is None else str(cell) for cell in values.to_list()], dtype=pl.String)
    text = pl.lit(values := values.cast(pl.String))
    if (values.str.len_bytes() != values.str.len_chars()).any():  # ASCII is in every normal form
        text = text.str.normalize("NFC").str.replace_all("\xa0", " ", literal=True)
    elif not pl.select(((text.str.strip_chars().str.len_bytes() != text.str.len_bytes()) | (text == "")).any()).item():
        return values
    return pl.select(trimmed(text)).to_series()


def _from_pandas(frame: Any) -> pl.DataFrame:
    """Column by column, since pandas allows mixed types in one and may come without PyArrow."""
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    names = distinct_names(map(str, frame.columns))
    return pl.DataFrame([_from_pandas_column(frame.iloc[:, at]).alias(name) for at, name in enumerate(names)])


def _from_pandas_column(column: Any) -> pl.Series:
    if getattr(column.dtype, "tz", None):
        column = column.dt.tz_convert(None)
    array = column.to_numpy()
    if array.dtype.kind == "M":
        return pl.Series(array.astype("datetime64[us]"))
    # With gaps, to_numpy turns nullable integers into floats, which would round long ids.
    if array.dtype.kind in "biuf" and array.dtype == column.dtype:
        return pl.Series(array)
    cells = [None if gap else cell for cell, gap in zip(column.tolist(), column.isna().tolist(), strict=True)]
    if column.dtype.kind == "f":
        return pl.Series(cells, dtype=pl.Float64)
    return pl.Series([_cell_text(cell) for cell in cells], dtype=pl.String)


def _cell_text(cell: Any) -> str | None:
    if cell is None or isinstance(cell, str):
        return cell
    if isinstance(cell, list | tuple | set) or getattr(cell, "ndim", 0) > 0:
        # The last separator marks the cell as a list even if it has one member.
        return "".join(f"{as_text(member)};" for member in cell)
    return str(as_text(cell))
