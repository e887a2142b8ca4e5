"""One Parquet file. Its footer says how far it will expand, before any of it does."""

import io
import re
from typing import Any, BinaryIO

import polars as pl

from whyrec.data.formats.frames import tidy
from whyrec.data.formats.limits import Budget, check_shape
from whyrec.data.raw import RawTable
from whyrec.errors import DataError

_MOST_DIGITS = 38  # of a decimal in Polars
# The footer's fields and types, as parquet.thrift numbers them.
_SCHEMA, _ROWS, _ROW_GROUPS, _CHUNKS, _CHUNK_FACTS, _VALUES, _UNPACKED_BYTES = 2, 3, 4, 1, 3, 5, 6
_NAME, _OLD_TYPE, _LOGICAL_TYPE, _INTERVAL_TYPE, _VARIANT = 4, 6, 10, 21, 16
_INTERVAL, _NO_INTERVAL = b"\x25\x2a\x00", b"\x35\x2a\x00"  # after a name: that type, and a field of no effect


def read_parquet(data: bytes, origin: str, budget: Budget) -> RawTable:
    start = max(len(data) - 8 - int.from_bytes(data[-8:-4], "little"), 0)
    fault, tail = "is a damaged Parquet file. Export or copy it again", data[start:]
    try:
        footer = _struct(io.BytesIO(tail))
        chunks = [chunk[_CHUNK_FACTS] for group in footer[_ROW_GROUPS] for chunk in group[_CHUNKS]]
        budget.spend(max(sum(chunk[_VALUES] for chunk in chunks), footer[_ROWS]), "cells", origin)
        budget.spend(sum(chunk[_UNPACKED_BYTES] for chunk in chunks), "bytes", origin)
        # Polars fails on a whole file for an interval, or for Arrow's hint of a zone such as +05:30. Both are hidden.
        for field in footer[_SCHEMA]:
            if field.get(_OLD_TYPE) == _INTERVAL_TYPE:
                tail = tail.replace(field[_NAME] + _INTERVAL, field[_NAME] + _NO_INTERVAL)
            if max(field.get(_LOGICAL_TYPE) or [0]) >= _VARIANT:
                name = field[_NAME].decode(errors="replace")
                fault = f"has a variant or a geometry in the column {name!r}. Export it without that column"
        scan = pl.scan_parquet(b"".join([memoryview(data)[:start], tail.replace(b"ARROW:schema", b"arrow:unused")]))
        schema = scan.collect_schema()
        check_shape(0, len(schema), origin)
        odd = [name for name, dtype in schema.items() if _has_long_decimals(dtype)]
        frame = scan.with_columns(pl.lit(None, pl.String).alias(name) for name in odd).collect()
        budget.spend(sum(map(_text_bytes, frame)), "bytes", origin)  # a long text may be stored once for many rows
        note = f"{origin} has decimals of more than {_MOST_DIGITS} digits in {odd}, which were read as empty."
        return RawTable(origin, tidy(frame, origin), notes=(note,) * bool(odd))
    except DataError:
        raise
    except (Exception, pl.exceptions.PanicException) as error:  # a damaged footer fails in every way
        raise DataError(f"{origin} {fault}.") from error


def _has_long_decimals(dtype: pl.DataType) -> bool:
    return any(int(digits) > _MOST_DIGITS for digits in re.findall(r"precision=(\d+)", str(dtype)))


def _text_bytes(values: pl.Series) -> int:
    if isinstance(values.dtype, pl.Struct):
        return sum(map(_text_bytes, values.struct.unnest()))
    if isinstance(values.dtype, pl.List):
        return _text_bytes(values.explode())
    return int(values.cast(pl.Binary).bin.size().cast(pl.Int64).sum()) if values.dtype in (pl.String, pl.Binary) else 0


def _struct(stream: BinaryIO) -> dict[int, Any]:
    """Thrift's compact protocol, as far as footers use it. Polars does not show their sizes."""
    fields, number = {}, 0
    while head := stream.read(1)[0]:
        number = number + (head >> 4) if head >> 4 else _varint(stream) >> 1
        fields[number] = head & 15 in (1, 2) or _value(stream, head & 15)
    return fields


def _value(stream: BinaryIO, kind: int) -> Any:
    if kind in (4, 5, 6):  # whole numbers
        return _varint(stream) >> 1
    if kind == 9:  # a list
        length, member = divmod(stream.read(1)[0], 16)
        return [_value(stream, member) for _ in range(length if length < 15 else _varint(stream))]
    if kind == 12:
        return _struct(stream)
    return stream.read(_varint(stream)) if kind == 8 else stream.read(8 if kind == 7 else 1)[0]


def _varint(stream: BinaryIO) -> int:
    byte = stream.read(1)[0]
    return byte if byte < 128 else byte - 128 + (_varint(stream) << 7)
