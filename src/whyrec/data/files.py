"""Find each table's file, and read a file of any supported format."""

import gzip
import re
import zlib
from pathlib import Path

import polars as pl

from whyrec.data.cells import to_text
from whyrec.data.config import TableConfig, setting
from whyrec.data.delimited import read_delimited
from whyrec.data.frames import tidy
from whyrec.data.raw import RawTable
from whyrec.errors import DataError, nearest

_SUFFIXES = (".csv", ".tsv", ".tab", ".txt", ".dat", ".parquet", ".pq")
_JSON_START = re.compile(rb'\s*\[?\s*\{\s*"')
_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_text_table(path: Path, config: TableConfig | None = None) -> pl.DataFrame:
    """Any supported file under its own column names. Cells are trimmed text; empty ones are null."""
    return pl.DataFrame([to_text(values) for values in read_file(path, config or TableConfig()).frame])


def read_file(path: Path, config: TableConfig) -> RawTable:
    """The contents decide the format, since a file's name often misleads."""
    data = _bytes(path)
    if data.startswith(_WORKBOOK_STARTS):
        raise DataError(f"{path.name} is a workbook or a zip archive. Save the table in it as CSV.")
    if _JSON_START.match(data):
        raise DataError(f"{path.name} is JSON. Save the table in it as CSV or Parquet.")
    if not data.startswith(b"PAR1"):
        return read_delimited(data, path.name, config)
    try:
        return RawTable(path.name, tidy(pl.read_parquet(data)))
    except (pl.exceptions.PolarsError, OSError) as error:
        raise DataError(f"{path.name} is a damaged Parquet file. Export or copy it again.") from error


def find_table(folder: Path, table: str) -> Path | None:
    """The file in `folder` that is named after `table`."""
    found = [path for path in table_files(folder) if table_name(path) == table]
    if len(found) > 1:
        raise DataError(
            f"{folder} has more than one {table} table: {', '.join(path.name for path in found)}. "
            f"Keep one, or set {setting('file', found[0].name, table)}."
        )
    return found[0] if found else None


def table_files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.glob("*") if _unzipped(path).suffix in _SUFFIXES and path.is_file())


def table_name(path: Path) -> str:
    return _unzipped(path).stem


def _unzipped(path: Path) -> Path:
    return Path(path.name.lower().removesuffix(".gz"))


def _bytes(path: Path) -> bytes:
    try:
        data = path.read_bytes()
        return gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data
    except FileNotFoundError:
        close = nearest(path.name, [other.name for other in path.parent.glob("*")], limit=1)
        advice = f"Did you mean {close[0]!r}?" if close else "Check the path."
        raise DataError(f"There is no file or folder {path}. {advice}") from None
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise DataError(f"{path.name} is a damaged gzip file. Export or copy it again.") from error
    except OSError as error:
        raise DataError(f"Cannot read {path}: {error.strerror}. Name a file that you may read.") from error
