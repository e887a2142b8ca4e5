"""One table as a folder of Parquet parts, as Spark, Dask, Polars, Arrow and DuckDB write it."""

import re
import zlib
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import polars as pl

from whyrec.data.config import TableConfig
from whyrec.data.formats.frames import tidy
from whyrec.data.formats.layout import plainly_named
from whyrec.data.formats.limits import Budget
from whyrec.data.formats.overlaps import stacked
from whyrec.data.formats.parquet import read_parquet
from whyrec.data.raw import RawTable
from whyrec.data.schema import TABLES, name_key
from whyrec.data.vocabulary import usual_roles
from whyrec.errors import ClusterError, DataError
from whyrec.runtime.backend import backend

SUFFIXES = (".parquet", ".pq")
_MARKERS = ("_SUCCESS", "_metadata", "_common_metadata")
_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"
# As in part-00000-1f3a.c000.snappy, part.0, data_0, 0000001f and an id of 32 hex digits with a number.
_PART = re.compile(r"part[-.]\d[\w.-]*|data_\d{1,4}|0000[\da-f]{4}|[\da-f]{32}-\d+", re.ASCII)
_FIRST = re.compile(r"(?:part[-.]|data_)?0+(?:[-.].*)?")  # programs count from 0, and people from 1
_WRITE_ID = re.compile(r"[\da-f]{8}(?:-?[\da-f]{4}){3}-?[\da-f]{12}", re.ASCII)


def are_parts(root: Path, files: Sequence[Path]) -> bool:
    """Whether programs wrote these files as one table."""
    if not files or any(file.suffix.lower() not in SUFFIXES for file in files):
        return False
    is_marked = root.suffix.lower() in SUFFIXES or any((root / marker).exists() for marker in _MARKERS)
    return is_marked or all(_keys(root, file) or _PART.fullmatch(file.stem) for file in files)


def read_parts(root: Path, files: Sequence[Path], config: TableConfig, table: str, budget: Budget) -> list[RawTable]:
    """A table for each write: the parts of one cannot overlap. A folder such as `year=2024` gives a column."""
    origin, names = root.absolute().name, [file.relative_to(root) for file in files]
    if (root / "_delta_log").is_dir():
        raise DataError(f"{origin} is a Delta table, whose files also hold deleted rows. Export it as plain Parquet.")
    if any((root / "_temporary").rglob("*.parquet")):
        raise DataError(f"{origin} is still being written, or its writer failed. Wait, or export it again.")
    jobs = [(root.absolute() / name, f"{origin}/{name.as_posix()}", _mark(root / name), budget) for name in names]
    keys = _typed([_keys(root, file) for file in files])
    numbered = {name.parent for name in names if _FIRST.fullmatch(name.stem)}
    writes: dict[object, list[RawTable]] = {}
    raws = (plainly_named(raw, config) for raw in backend().starmap(_read_part, jobs))
    for at, (name, raw) in enumerate(zip(names, raws, strict=True)):
        held = set(map(name_key, raw.frame.columns))  # some writers put the keys in the files too
        new = [key for key in keys if held and name_key(key.name) not in held]
        whole = raw.frame.with_columns(pl.lit(key[at], key.dtype).alias(key.name) for key in new)
        labels = _labels([key.name for key in new], raw.frame.columns, config, table)
        part = replace(raw, origin=name.as_posix(), frame=whole, labels=labels)
        if write_id := _WRITE_ID.search(name.stem):
            write: object = (write_id[0], *(folder for folder in name.parent.parts if "=" not in folder))
        else:
            write = name.parent if name.parent in numbered and _PART.fullmatch(name.stem) else name
        if len(whole):
            writes.setdefault(write, []).append(part)
    groups = list(writes.values()) or [[part]]
    groups = groups if _may_overlap(groups) else [list(chain(*groups))]
    return [replace(stacked(own, config, table), origin=own[0].origin if groups[1:] else origin) for own in groups]


def _may_overlap(writes: list[list[RawTable]]) -> bool:
    """Rows' hashes can rule it out in a fraction of the memory that comparing the rows takes."""
    frames = [[part.frame.drop(part.labels) for part in own] for own in writes]
    if len(writes) < 2 or any(frame.schema != frames[0][0].schema for frame in chain(*frames)):
        return len(writes) > 1
    hashes = np.concatenate([pl.concat(frame.hash_rows() for frame in own).unique().to_numpy() for own in frames])
    hashes.sort()
    return bool((hashes[1:] == hashes[:-1]).any())


def _read_part(path: Path, origin: str, mark: tuple[int, int], budget: Budget) -> RawTable:
    try:
        if _mark(path) == mark:
            return read_parquet(path.read_bytes(), origin, budget)
        fault = "finds other contents in"
    except OSError:
        fault = "cannot read"
    raise ClusterError(
        f"A worker {fault} {path}. Every worker must see the same files at the same paths as this machine, "
        "and they must not change while they are read."
    )


def _mark(path: Path) -> tuple[int, int]:
    """Its size and a checksum of its footer, which describes every column."""
    with path.open("rb") as file:
        return file.seek(max(path.stat().st_size - 2**16, 0)), zlib.crc32(file.read())


def _keys(root: Path, file: Path) -> dict[str, str | None]:
    pairs = (folder.partition("=") for folder in file.parent.relative_to(root).parts)
    return {unquote(key): None if text == _NO_VALUE else unquote(text) for key, equals, text in pairs if key and equals}


def _typed(keys: list[dict[str, str | None]]) -> pl.DataFrame:
    """A row for each part. Whole numbers take far less room than text; any other value stays as it is written."""
    frame = pl.DataFrame(keys, dict.fromkeys((name for own in keys for name in own), pl.String))
    whole = [values for values in frame if values.str.contains(r"^(?:0|-?[1-9][0-9]{0,8})$").all()]
    return tidy(frame.with_columns(values.cast(pl.Int32).shrink_dtype() for values in whole), "A folder's name")


def _labels(keys: list[str], held: list[str], config: TableConfig, table: str) -> frozenset[str]:
    """All keys but those that say what the file does not: `date`, for one, unless the file has its own times."""
    given = {name_key(name) for names in config.columns.values() for name in names}
    lacking = set(TABLES[table].roles).difference(config.columns, *map(usual_roles, held))
    return frozenset(key for key in keys if name_key(key) not in given and not usual_roles(key) & lacking)
