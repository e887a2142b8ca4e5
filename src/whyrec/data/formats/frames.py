"""pandas, Polars and Arrow frames, brought to the form that a file gives."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from decimal import Decimal
from typing import Any
from uuid import UUID

import numpy as np
import polars as pl

from whyrec.data.config import TableConfig
from whyrec.data.formats.layout import plainly_named
from whyrec.data.formats.limits import DEEPEST_NESTING, check_cells, check_shape, too_deep
from whyrec.data.raw import RawTable, distinct_names
from whyrec.data.values.cells import by_distinct, trimmed
from whyrec.errors import DataError
from whyrec.options import as_text

_LONGEST_BINARY_ID = 64
_MILLISECONDS_OF_YEARS_1_TO_9999 = (-62_135_596_800_000, 253_402_300_799_999)


def read_frame(frame: Any, table: str, config: TableConfig) -> RawTable:
    return plainly_named(RawTable("frame", tidy(as_polars(frame, table), f"The {table} frame")), config)


def as_polars(frame: Any, table: str) -> pl.DataFrame:
    if isinstance(frame, pl.LazyFrame):
        frame = frame.collect()
    elif type(frame).__module__.startswith("pandas") and hasattr(frame, "columns"):
        # Column by column, since pandas allows mixed types in one and may come without PyArrow.
        if any(name is not None and name not in frame.columns for name in frame.index.names):
            frame = frame.reset_index(allow_duplicates=True)
        names = distinct_names(map(str, frame.columns))
        frame = pl.DataFrame({name: _from_pandas(frame.iloc[:, at]) for at, name in enumerate(names)})
    elif hasattr(frame, "__arrow_c_stream__") and not isinstance(frame, pl.DataFrame):
        try:
            frame = pl.DataFrame(frame)
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
            raise DataError(f"The {table} frame has a type that Polars lacks: {error!s:.60}. Cast it.") from error
    if not isinstance(frame, pl.DataFrame):
        raise DataError(f"The {table} table is a {type(frame).__name__}. Pass a pandas, Polars or Arrow frame.")
    return frame


def as_series(given: Any, subject: str) -> pl.Series:
    """A list, an array, or a column or index of any frame."""
    if isinstance(given, str | Mapping | set) or not isinstance(given, Iterable) or getattr(given, "ndim", 1) != 1:
        raise DataError(f"{subject} is a {type(given).__name__}. Give a list, an array or a column, in order.")
    if type(given).__module__.startswith("pandas") and hasattr(given, "dtype"):
        given = _from_pandas(given.to_series() if hasattr(given, "to_series") else given)
    elif type(given).__module__.startswith("pyarrow") or (isinstance(given, np.ndarray) and given.dtype != object):
        given = pl.Series(given)
    elif not isinstance(given, pl.Series):
        given = _from_objects(list(given))
    return _tidy_column(given)


def tidy(frame: pl.DataFrame, origin: str) -> pl.DataFrame:
    """Text is trimmed; numbers, dates and lists keep their types, so nothing about them is guessed."""
    check_shape(*frame.shape, origin)
    columns = [part for values in frame for part in _unnested(values, 1, origin)]
    names = distinct_names(values.name for values in columns)
    tidied = pl.DataFrame({name: _tidy_column(values) for name, values in zip(names, columns, strict=True)})
    check_cells(tidied, origin)
    return tidied


def from_columns(names: Sequence[str], columns: Sequence[list[Any]], origin: str) -> pl.DataFrame:
    """Python values of any types, as JSON and databases give them."""
    return tidy(pl.DataFrame(dict(zip(distinct_names(names), map(_from_cells, columns), strict=True))), origin)


def _unnested(values: pl.Series, depth: int, origin: str) -> Iterator[pl.Series]:
    """A struct gives columns such as `customer.id`, as an object in JSON does."""
    if depth > DEEPEST_NESTING:
        raise too_deep(origin)
    if isinstance(values.dtype, pl.Struct):
        for field in values.struct.unnest():
            yield from _unnested(field.alias(f"{values.name}.{field.name}"), depth + 1, origin)
    else:
        yield values.ext.storage() if isinstance(values.dtype, pl.BaseExtension) else values


def _tidy_column(values: pl.Series) -> pl.Series:
    dtype = values.dtype
    if dtype.is_float():
        return values.fill_nan(None)
    if dtype.is_numeric():
        return values
    if dtype in (pl.Date, pl.Datetime):  # databases write infinity as the largest number that fits
        is_endless = ~values.dt.epoch("ms").is_between(*_MILLISECONDS_OF_YEARS_1_TO_9999).fill_null(True)
        return values.set(is_endless, None) if is_endless.any() else values
    if isinstance(dtype, pl.List | pl.Array) and (dtype.inner == pl.String or dtype.inner.is_numeric()):
        return values.cast(pl.List(pl.String))
    if dtype == pl.Binary:
        values = by_distinct(values, lambda cells: _from_cells(cells.to_list()))
    elif dtype.is_nested() or dtype in (pl.Object, pl.Duration):
        return _tidy_column(_from_cells(values.to_list()))
    text = pl.lit(values := values.cast(pl.String))
    if (values.str.len_bytes() != values.str.len_chars()).any():  # ASCII is in every normal form
        text = text.str.normalize("NFC").str.replace_all("\xa0", " ", literal=True)
    elif not pl.select(((text.str.strip_chars().str.len_bytes() != text.str.len_bytes()) | (text == "")).any()).item():
        return values
    return pl.select(trimmed(text)).to_series()


def _from_pandas(column: Any) -> pl.Series:
    if getattr(column.dtype, "tz", None):
        column = column.dt.tz_convert(None)
    array = column.to_numpy()
    if array.dtype.kind == "M":
        return pl.Series(array.astype("datetime64[us]"))
    # With gaps, to_numpy turns nullable integers into floats, which would round long ids.
    if array.dtype.kind in "biuf" and array.dtype == column.dtype:
        return pl.Series(array)
    cells = zip(column.tolist(), column.isna().tolist(), strict=True)
    return _from_objects([None if gap else cell for cell, gap in cells])


def _from_objects(cells: list[Any]) -> pl.Series:
    """Integers stay integers, so that ids can go back as they came."""
    cells = [cell.tolist() if isinstance(cell, np.ndarray | np.generic) else cell for cell in cells]
    if set(map(type, cells)) - {type(None)} == {int} and all(abs(cell or 0) < 2**63 for cell in cells):
        return pl.Series(cells, dtype=pl.Int64)
    return _from_cells(cells)


def _from_cells(cells: list[Any]) -> pl.Series:
    """Numbers too long for a float become text, which keeps every digit of an id."""
    types = set(map(type, cells)) - {type(None)}
    if types <= {str}:
        return pl.Series(cells, dtype=pl.String)
    if types == {datetime}:
        in_utc = [cell.astimezone(UTC).replace(tzinfo=None) if cell and cell.tzinfo else cell for cell in cells]
        return pl.Series(in_utc, dtype=pl.Datetime("us"))
    if types == {list} and not any(map(_is_nested, cells)):
        members = [cell and [_cell_text(member) for member in cell if member is not None] for cell in cells]
        return pl.Series(members, dtype=pl.List(pl.String))
    if types <= {int, float, Decimal} and not any(map(_is_long_id, cells)):
        return pl.Series([None if cell is None else float(cell) for cell in cells], dtype=pl.Float64)
    return pl.Series([_cell_text(cell) for cell in cells], dtype=pl.String)


def _is_long_id(cell: float | Decimal | None) -> bool:
    return (isinstance(cell, int) or (isinstance(cell, Decimal) and cell.is_finite())) and abs(cell) >= 10**15


def _is_nested(cell: Any) -> bool:
    return isinstance(cell, dict) or (isinstance(cell, list) and not {dict, list}.isdisjoint(map(type, cell)))


def _cell_text(cell: Any) -> str | None:
    if cell is None or isinstance(cell, str):
        return cell
    if isinstance(cell, bytes):
        return _binary_text(cell)
    if _is_nested(cell):
        return json.dumps(cell, ensure_ascii=False, skipkeys=True, default=_cell_text)
    if isinstance(cell, list | tuple | set):
        # The last separator marks the cell as a list even if it has one member.
        return "".join(f"{as_text(member)};" for member in cell) or None
    return str(as_text(cell))


def _binary_text(cell: bytes) -> str | None:
    """Plain text, a UUID or another id in hex. Anything longer is a picture or the like."""
    text = cell.decode(errors="surrogateescape")
    if "".join(text.split()).isprintable():
        return text
    return str(UUID(bytes=cell)) if len(cell) == 16 else cell.hex() if len(cell) <= _LONGEST_BINARY_ID else None
