"""One table as a folder of Parquet parts, as Spark, Dask, Polars, Arrow and DuckDB write it."""

import os
import re
import zlib
from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path
from urllib.parse import unquote

import polars as pl

from whyrec.data.config import TableConfig
from whyrec.data.formats.frames import tidy
from whyrec.data.formats.limits import check_shape
from whyrec.data.formats.overlaps import aligned
from whyrec.data.formats.writes import PART, by_write, may_overlap
from whyrec.data.raw import RawTable
from whyrec.data.schema import TABLES, name_key
from whyrec.errors import ClusterError, DataError
from whyrec.runtime.backend import backend

SUFFIXES = (".parquet", ".pq")
_MARKERS = ("_SUCCESS", "_metadata", "_common_metadata")
_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"
_ROW_NUMBERS = "__null_dask_index__"
_WHOLE_NUMBER = re.compile(r"0|-?[1-9]\d{0,8}", re.ASCII)
_FOOTER = 2**16


def are_parts(root: Path, files: Sequence[Path]) -> bool:
    """Whether programs wrote these files as one table."""
    if not files or any(file.suffix.lower() not in SUFFIXES for file in files):
        return False
    return (
        root.suffix.lower() in SUFFIXES
        or any((root / marker).exists() for marker in _MARKERS)
        or all(_keys(root, file) or PART.fullmatch(file.stem) for file in files)
    )


def read_parts(root: Path, files: Sequence[Path], config: TableConfig, table: str) -> list[RawTable]:
    """One table, or one for each write if they must be compared. A folder such as `year=2024` gives a column."""
    origin, names = root.absolute().name, [file.relative_to(root).as_posix() for file in files]
    if (root / "_delta_log").is_dir():
        raise DataError(f"{origin} is a Delta table, whose files also hold deleted rows. Export it as plain Parquet.")
    if any((root / "_temporary").rglob("*.parquet")):
        raise DataError(f"{origin} is still being written, or its writer failed. Wait, or export it again.")
    jobs = [(file.absolute(), f"{origin}/{name}", _mark(file)) for file, name in zip(files, names, strict=True)]
    keys = _typed([_keys(root, file) for file in files])
    parts, rows = [], 0
    for at, frame in enumerate(backend().starmap(_read_part, jobs)):
        held = set(map(name_key, frame.columns))  # some writers put the keys in the files too
        new = [key for key in keys if frame.width and name_key(key.name) not in held]
        whole = frame.with_columns(pl.lit(key[at], key.dtype).alias(key.name) for key in new)
        parts.append(RawTable(names[at], whole, labels=_labels([key.name for key in new], held, config, table)))
        check_shape(rows := rows + len(frame), frame.width, origin)
    filled = [part for part in parts if len(part.frame)]
    if may_overlap(writes := by_write(filled, names)):
        return [_as_one(own[0].origin, own, config, table) for own in writes]
    return [_as_one(origin, filled or parts[:1], config, table)]


def read_parquet(source: bytes | Path, origin: str) -> pl.DataFrame:
    try:
        scan = pl.scan_parquet(source, glob=False, hive_partitioning=False)
        check_shape(scan.select(pl.len()).collect().item(), len(scan.collect_schema()), origin)
        return tidy(scan.collect(), origin)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise DataError(f"{origin} is a damaged Parquet file. Export or copy it again.") from error


def _read_part(path: Path, origin: str, mark: tuple[int, int]) -> pl.DataFrame:
    try:
        fault = None if _mark(path) == mark else "finds other contents in"
    except DataError:
        fault = "cannot read"
    if fault:
        raise ClusterError(
            f"A worker {fault} {path}. Every worker must see the same files at the same paths as this machine, "
            "and they must not change while they are read."
        )
    return read_parquet(path, origin).drop(_ROW_NUMBERS, strict=False)


def _mark(path: Path) -> tuple[int, int]:
    """Its size and a checksum of its footer, which describes every column."""
    try:
        with path.open("rb") as file:
            size = file.seek(0, os.SEEK_END)
            file.seek(max(size - _FOOTER, 0))
            return size, zlib.crc32(file.read())
    except OSError as error:
        raise DataError(f"Cannot read {path}: {error.strerror}. Name a file that you may read.") from error


def _keys(root: Path, file: Path) -> dict[str, str | None]:
    pairs = (folder.partition("=") for folder in file.parent.relative_to(root).parts)
    return {
        unquote(key): None if value == _NO_VALUE else unquote(value) for key, equals, value in pairs if key and equals
    }


def _typed(keys: list[dict[str, str | None]]) -> pl.DataFrame:
    """A row for each part. Whole numbers take far less room than text; any other value stays as it is written."""
    columns = []
    for name in dict.fromkeys(name for own in keys for name in own):
        values = pl.Series(name, [own.get(name) for own in keys], pl.String)
        is_whole = all(map(_WHOLE_NUMBER.fullmatch, values.drop_nulls()))
        columns.append(values.cast(pl.Int32).shrink_dtype() if is_whole else values)
    return tidy(pl.DataFrame(columns), "A folder's name")


def _labels(keys: list[str], held: set[str], config: TableConfig, table: str) -> frozenset[str]:
    """All keys but those that say what the file does not: `date`, for one, unless the file has its own times."""
    given = {name_key(name) for names in config.columns.values() for name in names}
    guessed = [usual for role, usual in TABLES[table].roles.items() if role not in config.columns]
    wanted = given.union(*(usual for usual in guessed if held.isdisjoint(usual)))
    return frozenset(key for key in keys if name_key(key) not in wanted)


def _as_one(origin: str, parts: list[RawTable], config: TableConfig, table: str) -> RawTable:
    """Every row counts. Parts with one schema are joined without a copy."""
    frames, notes = [part.frame for part in parts], list[str]()
    if any(frame.schema != frames[0].schema for frame in frames):
        frames, notes = aligned(parts, config, table)
    starts = accumulate(map(len, frames), initial=0)
    return RawTable(
        origin,
        pl.concat(frames, how="diagonal", rechunk=False),
        notes=tuple(notes),
        files={part.origin: start for part, start in zip(parts, starts, strict=False)},
        labels=frozenset(name for part in parts for name in part.labels),
    )
