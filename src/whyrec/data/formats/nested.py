"""JSON, in a file or in a column's cells, as a flat table."""

import ast
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

import polars as pl

from whyrec.data.formats.frames import from_columns
from whyrec.data.formats.limits import DEEPEST_NESTING, Budget, check_shape, too_deep
from whyrec.data.raw import RawTable, distinct_names
from whyrec.data.vocabulary import usual_roles
from whyrec.errors import DataError

_ASIDE = r"[ \t]*(?:```|//).*"  # a code fence or a comment
JSON_START = re.compile(rf'(?:{_ASIDE}\n)*\s*(\[\s*)?\{{\s*["}}]')
_VALUE = re.compile(r"\S")


def read_json(text: str, origin: str, budget: Budget) -> RawTable:
    """Read here and not by Polars, which gives a key one type and so rounds long ids that stand beside fractions."""
    budget.spend(text.count(",") + 4 * (text.count("{") + text.count("[")), "cells", origin)  # a nest costs four
    frame, lines = _table(_records(re.sub(f"(?m)^{_ASIDE}", "", text), origin), origin, len(text))
    return RawTable(origin, frame, lines=lines)


def holds_objects(values: pl.Series) -> bool:
    """Whether the cells are objects or lists of them, as JSON or Python writes those."""
    if values.dtype != pl.String:
        return False
    members = [member for cell in values.drop_nulls().head(100) for member in _objects(cell)]
    return sum(isinstance(member, dict) for member in members) > 0.8 * len(members)


def explode_objects(raw: RawTable, column: str) -> RawTable:
    """A row for each object in the column's cells, with columns such as `lines.sku`. An empty cell keeps its row."""
    cells, where = raw.frame[column].fill_null("[]"), f"the column {column[:40]!r} of {raw.origin}"
    records = ((row, record) for row, cell in enumerate(cells, 1) for record in _objects(cell) or [{}])
    size, outer = int(cells.str.len_bytes().cast(pl.Int64).sum()), raw.frame.drop(column)
    inner, rows = _table(records, where, size)
    check_shape(len(rows), outer.width, where, 4 * size + outer.height * outer.width)
    names = distinct_names([*outer.columns, *(f"{column}.{name}" for name in inner.columns)])
    columns = [*(values[rows - 1] for values in outer), *inner]
    return replace(raw, frame=pl.DataFrame(dict(zip(names, columns, strict=True))), lines=raw.line_numbers()[rows - 1])


def _objects(cell: str) -> list[Any]:
    for parse in (json.loads, ast.literal_eval) if cell.startswith(("[", "{")) else ():
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            value = parse(cell)
            return value if isinstance(value, list) else [value]
    return [cell]


def _records(text: str, origin: str) -> Iterator[tuple[int, Any]]:
    """Objects one after another with their lines, or the members of a list with their numbers."""
    decoder, start, end, line = json.JSONDecoder(), 0, 0, 1
    while found := _VALUE.search(text, end):
        line, start, is_first = line + text.count("\n", start, found.start()), found.start(), end == 0
        try:
            value, end = decoder.raw_decode(text, start)
        except RecursionError:
            raise too_deep(origin) from None
        except ValueError as error:
            raise DataError(
                f"Line {getattr(error, 'lineno', line):,} of {origin} is not JSON "
                f"({getattr(error, 'msg', 'a number is too long')}). Mend it, or export the file again."
            ) from None
        if is_first and isinstance(value, dict) and not _VALUE.search(text, end):
            value = _unwrapped(value, origin)
        yield from enumerate(value, line) if isinstance(value, list) else [(line, value)]


def _unwrapped(whole: dict[str, Any], origin: str) -> Any:
    """An API answers `{"orders": [...], "next": ...}`. One order is known from that by its own ids."""
    fields = dict(_flat(whole, "", 1, origin))
    lists = {name: value for name, value in fields.items() if isinstance(value, list) and dict in map(type, value)}
    if not lists or any(usual_roles(name) & {"user", "basket"} for name in fields.keys() - lists.keys()):
        return whole
    return max(lists.values(), key=len)


def _table(records: Iterable[tuple[int, Any]], origin: str, size: int) -> tuple[pl.DataFrame, pl.Series]:
    columns: dict[str, list[Any]] = {}
    lines: list[int] = []
    for line, record in records:
        if not isinstance(record, dict):
            raise DataError(f"Record {line:,} of {origin} is not a JSON object: {record!r:.60}. Mend it.")
        for name, value in _flat(record, "", 1, origin):
            if len(cells := columns.setdefault(name, [])) > len(lines):
                raise DataError(f"Record {line:,} of {origin} has {name[:40]!r} twice. Rename one of them.")
            cells += [*[None] * (len(lines) - len(cells)), value]
        lines.append(line)
        check_shape(len(lines), len(columns), origin, size)
    filled = [cells + [None] * (len(lines) - len(cells)) for cells in columns.values()]
    try:
        return from_columns(list(columns), filled, origin), pl.Series(lines, dtype=pl.UInt32)
    except UnicodeEncodeError:
        raise DataError(f"{origin} has a \\u escape that is half of a character. Export it again.") from None
    except RecursionError:
        raise too_deep(origin) from None


def _flat(nest: dict[Any, Any], prefix: str, depth: int, origin: str) -> Iterator[tuple[str, Any]]:
    """An object within an object gives columns such as `customer.id`."""
    if depth > DEEPEST_NESTING:
        raise too_deep(origin)
    for key, value in nest.items():
        if isinstance(value, dict):
            yield from _flat(value, f"{prefix}{key}.", depth + 1, origin)
        else:
            yield f"{prefix}{key}", value
