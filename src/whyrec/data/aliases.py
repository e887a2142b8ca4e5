"""The alias table: the spellings that the user has declared to be one name."""

import csv
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

import polars as pl

from whyrec.data.config import TableConfig
from whyrec.data.formats.files import read_text_table
from whyrec.data.raw import RawTable
from whyrec.data.schema import name_key
from whyrec.errors import DataError

Aliases = Mapping[str, str]  # spelling -> name; no name is itself a spelling

# What a spreadsheet would run as a formula, or turn into a date or a truth value.
_ALTERED = re.compile(
    r"'*(?:\s*[=+\-@]|(?:true|false)$|[\d\W]*(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\W*\d[\d\W]*$)",
    re.IGNORECASE,
)


def read_aliases(folder: Path, file: str | None) -> Aliases:
    if not file:
        return {}
    path = folder / file
    try:
        frame = read_text_table(path, TableConfig(columns={"spelling": ("spelling",), "name": ("name",)}))
    except DataError as error:
        raise DataError(f"In aliases: {error}") from None
    columns = {name_key(column): column for column in frame.columns}
    if not {"spelling", "name"} <= columns.keys():
        raise DataError(
            f"{path.name} needs the columns 'spelling' and 'name', but has {', '.join(map(repr, frame.columns[:5]))}. "
            "Put those names in its first row."
        )
    rows = frame.select(columns["spelling"], columns["name"]).drop_nulls().iter_rows()
    return _checked(((_unguarded(spelling), _unguarded(name)) for spelling, name in rows), path.name)


def write_aliases(path: Path, rows: Iterable[tuple[str, str, int | None, str]]) -> None:
    # Without the byte order mark, Excel would misread accents and save them damaged.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(("spelling", "name", "rows", "difference"))
        writer.writerows((_guarded(spelling), _guarded(name), *rest) for spelling, name, *rest in rows)


def _guarded(text: str) -> str:
    return f"'{text}" if _ALTERED.match(text) else text


def _unguarded(text: str) -> str:
    return text.removeprefix("'") if _ALTERED.match(text) else text


def _checked(rows: Iterable[tuple[str, str]], origin: str) -> Aliases:
    stated: dict[str, str] = {}
    for spelling, name in rows:
        if not any(map(str.isalpha, spelling)):
            raise DataError(
                f"{origin} has the spelling {spelling!r}, which is no name: it would be replaced in every column, "
                "quantities included. Remove its row, and mend that one column under maps in whyrec.toml."
            )
        if stated.setdefault(spelling, name) != name:
            raise DataError(f"{origin} gives {spelling!r} two names, {stated[spelling]!r} and {name!r}. Keep one row.")
    aliases = {spelling: name for spelling, name in stated.items() if spelling != name}
    for spelling, name in aliases.items():
        if name in aliases:
            raise DataError(_chain_fault(spelling, aliases, origin))
    return aliases


def _chain_fault(start: str, aliases: Aliases, origin: str) -> str:
    steps, seen = [start], set()
    while steps[-1] in aliases and steps[-1] not in seen:
        seen.add(steps[-1])
        steps.append(aliases[steps[-1]])
    drawn = " -> ".join(map(repr, steps[:6])) + " -> ..." * (len(steps) > 6)
    if steps[-1] in seen:
        return f"{origin} goes round in a circle: {drawn}. Choose one name, and remove the row that has it as spelling."
    return f"{origin} has a chain: {drawn}. If these are one, give each of them the name {steps[-1]!r}."


def apply_aliases(raw: RawTable, aliases: Aliases) -> RawTable:
    """Replace whole cells, in any column of text."""
    if not aliases:
        return raw
    spellings = pl.Series(list(aliases)).implode()
    counts = {
        values.name: count
        for values in raw.frame
        if values.dtype == pl.String and (count := int(values.is_in(spellings).sum()))
    }
    if not counts:
        return raw
    listed = ", ".join(f"{count:,} in {column!r}" for column, count in counts.items())
    return replace(
        raw,
        frame=raw.frame.with_columns(raw.frame[column].replace(aliases) for column in counts),
        notes=(*raw.notes, f"Cells of {raw.origin} that took their name from the alias table: {listed}."),
    )


def aliases_of(names: Iterable[str], aliases: Aliases) -> dict[str, str]:
    """The aliases that lead to these names."""
    present = set(names) if aliases else set()
    return {spelling: name for spelling, name in sorted(aliases.items()) if name in present}
