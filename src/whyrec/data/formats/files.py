"""Find each table's files, and read them in any supported format."""

import glob
import gzip
import io
import re
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import BinaryIO

import polars as pl

from whyrec.data.config import TableConfig, setting
from whyrec.data.formats.delimited import read_delimited
from whyrec.data.formats.layout import plainly_named
from whyrec.data.formats.limits import Budget
from whyrec.data.formats.nested import JSON_START, read_json
from whyrec.data.formats.overlaps import combine
from whyrec.data.formats.parquet import read_parquet
from whyrec.data.formats.partitions import SUFFIXES as PARQUET_SUFFIXES
from whyrec.data.formats.partitions import are_parts, read_parts
from whyrec.data.formats.sheets import WORKBOOK_STARTS, Workbook
from whyrec.data.formats.text import decode
from whyrec.data.raw import RawTable
from whyrec.data.values.cells import to_text
from whyrec.errors import DataError, nearest

_WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_SUFFIXES = (".csv", ".tsv", ".tab", ".txt", ".dat", ".data", *PARQUET_SUFFIXES, ".jsonl", ".ndjson", ".json")
TABLE_SUFFIXES = (*_SUFFIXES, *_WORKBOOK_SUFFIXES)
_PART = r"[\W_]*(?:(?:w|week|q|part)?[\W_]*\d+[\W_]*)+"  # as in events-2026-w03
_SCRATCH = ("_temporary", "_delta_log", "_spark_metadata", ".spark-staging", ".hive-staging")
_GZIP_START = b"\x1f\x8b"
_PIPED = 2**30  # stands for the size of a pipe, which is not known
_URL = re.compile(r"[\w+]{2,}:/.*(?:@|password=)")


def read_text_table(path: Path, config: TableConfig | None = None) -> pl.DataFrame:
    """Any supported file under its own column names. Cells are trimmed text; empty ones are null."""
    return as_text_table(read_file(path, config or TableConfig()))


def as_text_table(raw: RawTable) -> pl.DataFrame:
    return pl.DataFrame([to_text(values) for values in raw.frame])


def read_file(path: Path, config: TableConfig, table: str | None = None) -> RawTable:
    return read_files([path], config, table)


def read_files(paths: Iterable[Path], config: TableConfig, table: str | None = None) -> RawTable:
    """One table from files, folders of files and patterns such as `week-*.csv`."""
    groups = [_expanded(path) for path in dict.fromkeys(paths)]
    partitioned = [(root, own) for root, own in groups if root and are_parts(root, own)]
    taken = {file for _, own in partitioned for file in own}
    files = list(dict.fromkeys(file for _, own in groups for file in own if file not in taken))
    are_distinct = len({file.name for file in files}) == len(files)
    names = [file.name if are_distinct else f"{file.parent.name}/{file.name}" for file in files]
    with _opening():
        budget = Budget(sum(file.stat().st_size if file.is_file() else _PIPED for _, own in groups for file in own))
        parts = [_read_one(file, name, config, table, budget) for file, name in zip(files, names, strict=True)]
        parts += [
            part for root, own in partitioned for part in read_parts(root, own, config, table or "events", budget)
        ]
    return combine(parts, config, table or "events")


def _read_one(path: Path, origin: str, config: TableConfig, table: str | None, budget: Budget) -> RawTable:
    """The contents decide the format, since a file's name often misleads."""
    with _opened(path, budget) as file:
        start = file.read(4)
        file.seek(0)
        if start in WORKBOOK_STARTS:
            return Workbook(file.read(), origin, budget).read(config, table)
        if start == b"PAR1":
            return plainly_named(read_parquet(file.read(), origin, budget), config)
        pieces, notes = decode(file, origin, config.encoding)
        text = chain([first := next(pieces, "")], pieces)
        if JSON_START.match(first):
            raw = read_json("".join(text), origin, budget)
        else:
            raw = read_delimited(text, origin, config, budget)
    return replace(raw, notes=(*notes, *raw.notes))


def is_partitioned(folder: Path) -> bool:
    return folder.is_dir() and are_parts(folder, table_files(folder, "**/*"))


def open_workbook(path: Path) -> Workbook | None:
    if _unzipped(path).suffix not in _WORKBOOK_SUFFIXES or not path.is_file():
        return None
    with _opening(), _opened(path, budget := Budget(path.stat().st_size)) as file:
        data = file.read()
    return Workbook(data, path.name, budget) if data.startswith(WORKBOOK_STARTS) else None


def find_table(folder: Path, table: str) -> list[Path]:
    """The file or folder that is named after `table`, or the numbered files that are."""
    files = table_files(folder)
    whole = [path for path in files if table_name(path) == table]
    whole += _folders(folder, [table])
    parts = [path for path in files if re.fullmatch(table + _PART, table_name(path))]
    if not whole and not parts:
        whole = _folders(folder, [table + suffix for suffix in PARQUET_SUFFIXES])
    if whole and len(found := whole + parts) > 1:
        names = [path.name for path in found]
        raise DataError(
            f"{folder} has more than one {table} table: {', '.join(names[:10])}. Keep one, or set "
            f"{setting('file', names[0], table)}. A list of files there reads them all."
        )
    return whole or parts


def _folders(folder: Path, names: list[str]) -> list[Path]:
    return [path for path in sorted(folder.glob("*")) if path.name.lower() in names and table_files(path, "**/*")]


def table_files(folder: Path, pattern: str = "*") -> list[Path]:
    return sorted(
        path for path in folder.glob(pattern) if _unzipped(path).suffix in TABLE_SUFFIXES and _is_content(path, folder)
    )


def table_name(path: Path) -> str:
    return _unzipped(path).stem


def _unzipped(path: Path) -> Path:
    return Path(path.name.lower().removesuffix(".gz"))


def _is_content(path: Path, root: Path) -> bool:
    """Not one of the lock files, indexes and scratch folders that programs leave beside a table."""
    is_scratch = any(name.startswith(_SCRATCH) for name in path.parent.relative_to(root).parts)
    return path.is_file() and not is_scratch and not path.name.startswith((".", "~$", "_"))


def _expanded(path: Path) -> tuple[Path | None, list[Path]]:
    """The folder that was searched, if any, and the files."""
    if _URL.search(str(path)) and not path.exists():
        raise DataError("A database's URL is no file. Give it as `url` in whyrec.toml, with a `query`.")
    if path.is_dir():
        root, files = path, table_files(path, "**/*")
    elif not path.exists() and glob.has_magic(str(path)):
        root = next(parent for parent in path.parents if parent.is_dir())  # its own name may hold brackets
        files = sorted(file for file in root.glob(str(path.relative_to(root))) if _is_content(file, root))
    else:
        return None, [path]
    if not files:
        raise DataError(f"There are no table files at {path}. Check the path.")
    return root, files


def _opened(path: Path, budget: Budget) -> BinaryIO:
    """A gzip file is unpacked, and a pipe is read, so that either can be read twice."""
    file = path.open("rb")
    if path.is_file() and not file.peek(2).startswith(_GZIP_START):
        return file
    unpacked = io.BytesIO()
    try:
        with file, gzip.open(file) if file.peek(2).startswith(_GZIP_START) else file as stream:
            while chunk := stream.read(2**20):
                budget.spend(unpacked.write(chunk), "bytes", path.name)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise DataError(f"{path.name} is a damaged gzip file. Export or copy it again.") from error
    unpacked.seek(0)
    return unpacked


@contextmanager
def _opening() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        path = Path(error.filename or "a file")
        if not isinstance(error, FileNotFoundError):
            raise DataError(f"Cannot read {path}: {error.strerror}. Name a file that you may read.") from error
        close = nearest(path.name, [other.name for other in path.parent.glob("*")], limit=1)
        advice = f"Did you mean {close[0]!r}?" if close else "Check the path."
        raise DataError(f"There is no file or folder {path}. {advice}") from None
