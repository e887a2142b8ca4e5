"""Write many lists to one table, a few thousand rows at a time."""

import csv
import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import islice
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory

from whyrec.atomic import replacing
from whyrec.errors import DataError
from whyrec.result import Result

Row = Sequence[object]
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?")


def write_lists(path: str | PathLike[str], lists: Iterable[tuple[str, Result]], key: str = "user") -> None:
    """Columns: `key`, item, title, rank, score, reason."""
    columns = {key: str, "item": str, "title": str, "rank": int, "score": float, "reason": str}
    rows = ((asker, p.item, p.title, p.rank, p.score, p.reason) for asker, result in lists for p in result)
    write_table(Path(path), columns, rows)


def write_table(path: Path, columns: Mapping[str, type], rows: Iterator[Row]) -> None:
    """The file's ending chooses the format."""
    if (write := _WRITERS.get(path.suffix.lower())) is None:
        raise DataError(f"Cannot tell which format {path} should have. End its name in {', '.join(_WRITERS)}.")
    try:
        with replacing(path) as draft:
            write(draft, columns, rows)
    except OSError as error:
        raise DataError(f"Cannot write {path}: {error.strerror}. Choose another place, or make room.") from None


def _inert(cell: object) -> object:
    """A leading apostrophe stops a spreadsheet from running text as a formula."""
    risky = isinstance(cell, str) and _FORMULA.match(cell) and not _NUMBER.fullmatch(cell)
    return f"'{cell}" if risky else cell


def _delimited(separator: str, path: Path, columns: Mapping[str, type], rows: Iterator[Row]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, delimiter=separator)
        writer.writerow(map(_inert, columns))
        writer.writerows(map(_inert, row) for row in rows)


def _json_lines(path: Path, columns: Mapping[str, type], rows: Iterator[Row]) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(dict(zip(columns, row, strict=True))) + "\n" for row in rows)


def _parquet(path: Path, columns: Mapping[str, type], rows: Iterator[Row]) -> None:
    import polars as pl

    with TemporaryDirectory() as folder:
        parts = [pl.LazyFrame(schema=columns)]
        while chunk := list(islice(rows, 100_000)):
            part = Path(folder, f"{len(parts)}.parquet")
            pl.DataFrame(chunk, schema=columns, orient="row").write_parquet(part)
            parts.append(pl.scan_parquet(part))
        pl.concat(parts).sink_parquet(path)


_WRITERS: dict[str, Callable[[Path, Mapping[str, type], Iterator[Row]], None]] = {
    ".csv": partial(_delimited, ","),
    ".tsv": partial(_delimited, "\t"),
    ".jsonl": _json_lines,
    ".parquet": _parquet,
}
