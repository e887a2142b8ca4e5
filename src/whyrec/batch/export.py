"""Write rows with named columns as CSV, TSV, xlsx, JSON Lines or Parquet, without holding them all."""

import csv
import json
import math
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from itertools import chain, islice
from os import PathLike
from pathlib import Path

from whyrec.batch.cover import Cover
from whyrec.drawing import printable
from whyrec.errors import DataError
from whyrec.runtime.atomic import replacing, scratch_for

Row = Sequence[object]
Covering = Callable[[Sequence[Row]], Cover]
SUFFIXES = (".csv", ".tsv", ".xlsx", ".jsonl", ".parquet")
_FORMULA = re.compile(r"\s*[=+\-@\uff1d\uff0b\uff0d\uff20]")
_NUMBER = re.compile(r"[+-]?\d[\d.,]*")
# A spreadsheet that expects semicolons starts a new cell at each, and at each line's end, whatever the quotes.
_INNER_FORMULA = re.compile(r'([;\n])(?=[ "]*(?:=|[-+@][^\s;]*[(|]))')


def write_table(
    path: str | PathLike[str],
    columns: Mapping[str, type],
    rows: Iterable[Row],
    sheet_by: str | None = None,
    formats: Mapping[str, str] | None = None,
    cover: Covering | None = None,
) -> None:
    """The file's ending chooses the format. An old file stays whole until the new one is complete.

    A column is of str, int, float, bool, date or naive datetime, and any cell may be None.
    A workbook gets a sheet for each value of the column `sheet_by`; the other formats hold one table.
    `formats` says how a workbook shows a column's numbers, in Excel's notation, and `cover` makes its first sheet.
    """
    write_tables({path: rows}, columns, sheet_by, formats, cover)


def write_tables(
    tables: Mapping[str | PathLike[str], Iterable[Row]],
    columns: Mapping[str, type],
    sheet_by: str | None = None,
    formats: Mapping[str, str] | None = None,
    cover: Covering | None = None,
) -> None:
    """`write_table` for several files. None is replaced until all are complete."""
    try:
        with ExitStack() as drafts:
            for path, rows in tables.items():
                suffix, finite = format_of(path), map(_finite, rows)
                draft = drafts.enter_context(replacing(Path(path)))
                if suffix == ".xlsx":
                    _workbook(draft, columns, finite, sheet_by, formats or {}, cover)
                elif suffix == ".parquet":
                    _parquet(draft, columns, finite)
                elif suffix == ".jsonl":
                    _json_lines(draft, columns, finite)
                else:
                    _delimited(draft, columns, finite, "," if suffix == ".csv" else "\t")
    except OSError as error:
        cause = error.strerror or error
        raise DataError(f"Cannot write {path}: {cause}. Choose another place, or make room.") from None


def format_of(path: str | PathLike[str]) -> str:
    if (suffix := Path(path).suffix.lower()) not in SUFFIXES:
        raise DataError(f"Cannot tell which format {path} should have. End its name in {', '.join(SUFFIXES)}.")
    return suffix


def _finite(row: Row) -> Row:
    return [None if isinstance(cell, float) and not math.isfinite(cell) else cell for cell in row]


def _without_codes(text: str) -> str:
    return text if text.isprintable() else "\n".join(map(printable, re.split(r"\r?\n", text)))


@lru_cache(maxsize=2**14)  # ids, titles and reasons come again and again
def _inert(cell: str) -> str:
    """A leading apostrophe stops a spreadsheet from running text as a formula."""
    text = _INNER_FORMULA.sub(r"\1'", _without_codes(cell))
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def _delimited(path: Path, columns: Mapping[str, type], rows: Iterator[Row], separator: str) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        safe = ([_inert(cell) if isinstance(cell, str) else cell for cell in row] for row in chain([columns], rows))
        csv.writer(file, delimiter=separator).writerows(safe)


def _workbook(
    path: Path,
    columns: Mapping[str, type],
    rows: Iterable[Row],
    sheet_by: str | None,
    formats: Mapping[str, str],
    cover: Covering | None,
) -> None:
    from whyrec.batch.workbook import write_workbook

    first = cover and cover(rows := list(rows))
    plain = ([_without_codes(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    write_workbook(path, [printable(name) for name in columns], plain, sheet_by and printable(sheet_by), formats, first)


def _json_lines(path: Path, columns: Mapping[str, type], rows: Iterator[Row]) -> None:
    with path.open("w", encoding="utf-8") as file:
        for row in rows:
            file.write(json.dumps(dict(zip(columns, row, strict=True)), default=lambda day: day.isoformat()) + "\n")


def _parquet(path: Path, columns: Mapping[str, type], rows: Iterator[Row]) -> None:
    import polars as pl

    folder, parts = scratch_for(path), [pl.LazyFrame(schema=columns)]
    while chunk := list(islice(rows, 100_000)):
        part = folder / f"{len(parts)}.parquet"
        with _as_os_errors():
            pl.DataFrame(chunk, schema=columns, orient="row").write_parquet(part)
        parts.append(pl.scan_parquet(part, glob=False))
    with _as_os_errors():
        pl.concat(parts).sink_parquet(path)


@contextmanager
def _as_os_errors() -> Iterator[None]:
    """Polars reports a full disk as a fault of its own."""
    from polars.exceptions import PolarsError

    try:
        yield
    except PolarsError as error:
        if code := re.search(r"\(os error (\d+)\)", str(error)):
            raise OSError(int(code[1]), os.strerror(int(code[1]))) from None
        raise
