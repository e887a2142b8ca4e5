"""JSON Lines, or one JSON list of objects, as a table."""

import json
import re
from collections.abc import Iterator
from typing import Any

import polars as pl

from whyrec.data.formats.frames import from_columns
from whyrec.data.formats.limits import DEEPEST_NESTING, check_shape, too_deep
from whyrec.data.raw import RawTable
from whyrec.errors import DataError

JSON_START = re.compile(r'\s*(\[\s*)?\{\s*["}]')


def read_json(text: str, origin: str) -> RawTable:
    """Read here and not by Polars, which gives a key one type and so rounds long ids that stand beside fractions."""
    columns: dict[str, list[Any]] = {}
    lines: list[int] = []
    for line, record in _records(text, origin):
        if not isinstance(record, dict):
            raise DataError(f'Record {line:,} of {origin} is not an object. Write each row as {{"user": ...}}.')
        for name, value in _flat(record, "", 1, origin):
            if name not in columns:
                check_shape(len(lines), len(columns) + 1, origin)
                columns[name] = []
            cells = columns[name]
            if len(cells) > len(lines):
                raise DataError(f"Record {line:,} of {origin} has {name[:40]!r} twice. Rename one of them.")
            cells += [*[None] * (len(lines) - len(cells)), value]
        lines.append(line)
    check_shape(len(lines), len(columns), origin)
    filled = [cells + [None] * (len(lines) - len(cells)) for cells in columns.values()]
    try:
        return RawTable(origin, from_columns(list(columns), filled, origin), lines=pl.Series(lines, dtype=pl.UInt32))
    except UnicodeEncodeError:
        raise DataError(f"{origin} has a \\u escape that is half of a character. Export it again.") from None


def _records(text: str, origin: str) -> Iterator[tuple[int, Any]]:
    if re.match(r"\s*\[", text):
        yield from enumerate(_parsed(text, 1, origin), 1)
    else:
        yield from ((at, _parsed(line, at, origin)) for at, line in enumerate(text.split("\n"), 1) if line.strip())


def _parsed(text: str, line: int, origin: str) -> Any:
    try:
        return json.loads(text)
    except RecursionError:
        raise too_deep(origin) from None
    except ValueError as error:
        line += getattr(error, "lineno", 1) - 1
        raise DataError(
            f"Line {line:,} of {origin} is not JSON ({getattr(error, 'msg', 'a number is too long')}). "
            "Write one whole object on each line."
        ) from None


def _flat(record: dict[str, Any], prefix: str, depth: int, origin: str) -> Iterator[tuple[str, Any]]:
    """An object within an object gives columns such as `customer.id`."""
    if depth > DEEPEST_NESTING:
        raise too_deep(origin)
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _flat(value, f"{prefix}{key}.", depth + 1, origin)
            continue
        if isinstance(value, list):
            _check_depth(value, depth + 1, origin)
        yield prefix + key, value


def _check_depth(nest: list[Any] | dict[str, Any], depth: int, origin: str) -> None:
    if depth > DEEPEST_NESTING:
        raise too_deep(origin)
    for member in nest.values() if isinstance(nest, dict) else nest:
        if isinstance(member, list | dict):
            _check_depth(member, depth + 1, origin)
