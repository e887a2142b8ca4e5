"""What uploaded files were taken for."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from whyrec.data.infer.places import Place
from whyrec.data.schema import EVIDENCE, TABLES
from whyrec.errors import ConfigError, DataError
from whyrec.model.inspection import Inspection, inspect
from whyrec.model.survey import UNKNOWN, FileSurvey, survey
from whyrec.service.uploads.settings import UNUSED, Corrections, places_in, write_settings
from whyrec.training.config import Config
from whyrec.training.report import Origin

_FOR_A_TERMINAL = re.compile(r"whyrec\.toml|\s--[a-z]|`whyrec |\w = [\[{\"]|set `|in place of the folder")
_CHOICE_FLAG = re.compile(r": --column .+?(?=; or |$)")


class Column(BaseModel):
    name: str
    use: str  # a role, a kind or UNUSED; empty if it is not known yet
    values: list[str]
    span: list[str] = []


class Sheet(BaseModel):
    """One table, as far as it was understood."""

    table: str
    origin: str
    rows: int
    columns: list[Column]
    kept: int | None = None
    left_out: dict[str, int] = {}


class Findings(BaseModel):
    holds: dict[str, str] = {}  # by file or sheet, its table, "joined" or nothing
    sheets: list[Sheet] = []
    problem: str | None = None
    notes: list[str] = []


def look(folder: Path, origin: Origin, corrections: Corrections) -> Findings:
    """Read the files as a fit would."""
    try:
        write_settings(folder, origin, corrections)
        found = inspect(folder)
    except (ConfigError, DataError) as error:
        found = Inspection(problem=str(error), files=survey(folder, Config()))
    if found.problem:
        holds = {file.file: corrections.holds.get(file.file, "") for file in found.files}
        sheets = _surveyed(found.files, corrections)
        return Findings(holds=holds, sheets=sheets, problem=plain(found.problem, folder))
    sheets = [
        Sheet(
            table=table.table,
            origin=table.origin,
            rows=table.rows_read,
            kept=table.rows_kept,
            left_out=table.left_out,
            columns=[
                Column(name=own.name, use=own.role or own.kind or UNUSED, values=own.values, span=own.span)
                for own in found.columns[table.table]
            ],
        )
        for table in sorted(found.tables, key=lambda table: table.table not in EVIDENCE)
    ]
    holds = {place.label: _table_of(place, found.config) for place in places_in(folder)}
    return Findings(holds=holds, sheets=sheets, notes=[plain(note, folder) for note in found.notes])


def plain(message: str, folder: Path) -> str:
    """Without the server's paths, or advice that takes a terminal. The page has its own."""
    message = message.replace(f"{folder}{os.sep}", "").replace(str(folder), "the upload")
    first, *others = re.split(r"(?<=\.) (?=[A-Z`'])", _CHOICE_FLAG.sub("", message))
    return " ".join([first, *(sentence for sentence in others if not _FOR_A_TERMINAL.search(sentence))])


def _table_of(place: Place, config: Mapping[str, Any]) -> str:
    def is_read_by(section: Mapping[str, Any]) -> bool:
        sheets = section.get("sheet") or ()
        return place.files[0] in section.get("file", place.files if sheets else ()) and (
            not place.sheets or place.sheets[0] in sheets
        )

    sections = {table: config[table] for table in TABLES if table in config}
    for table, section in sections.items():
        if is_read_by(section) or (not section.keys() & {"file", "sheet"} and place.name.lower().startswith(table)):
            return table
    is_joined = any(is_read_by(lookup) for section in sections.values() for lookup in section.get("lookups", ()))
    return "joined" if is_joined else ""


def _surveyed(files: list[FileSurvey], corrections: Corrections) -> list[Sheet]:
    """The reading stopped, so these are the files that the person has placed, or else the likeliest one."""
    readable = [file for file in files if file.values]
    tables: dict[str, FileSurvey] = {
        corrections.holds[file.file]: file for file in readable if file.file in corrections.holds
    }
    if not tables and readable:
        main = max(readable, key=lambda file: (bool(file.could_be), file.rows))
        stated = (table for table in corrections.columns if table in EVIDENCE)
        tables = {next(stated, next(iter(main.could_be), "events")): main}
    sheets = []
    for table, file in tables.items():
        stated_uses = next((uses for name, uses in corrections.columns.items() if name == table), {})
        guessed = file.could_be.get(table, {})
        uses = {name: role for role, name in guessed.items() if name != UNKNOWN and role not in stated_uses.values()}
        uses |= stated_uses
        columns = [Column(name=name, use=uses.get(name, ""), values=values) for name, values in file.values.items()]
        sheets.append(Sheet(table=table, origin=file.file, rows=file.rows, columns=columns))
    return sheets
