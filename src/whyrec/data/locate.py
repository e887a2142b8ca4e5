"""Decide which file or frame is which table."""

import json
from collections.abc import Mapping
from pathlib import Path

from whyrec.data.config import DataConfig, TableConfig, setting
from whyrec.data.formats.files import (
    find_table,
    is_partitioned,
    open_workbook,
    read_file,
    read_files,
    table_files,
    table_name,
)
from whyrec.data.formats.frames import read_frame
from whyrec.data.formats.sheets import Workbook
from whyrec.data.raw import RawTable
from whyrec.data.schema import TABLES, name_key
from whyrec.data.survey import survey
from whyrec.data.values.cells import names_outcomes
from whyrec.errors import DataError, suggestion

_EVIDENCE = ("events", "deals")


def raw_tables(path: Path | None, config: DataConfig, frames: Mapping[str, object]) -> dict[str, RawTable]:
    """A frame comes before a file that the config names, and that before a file named after the table."""
    found: dict[str, RawTable] = {}
    for table, frame in frames.items():
        if table not in TABLES:
            raise DataError(f"There is no table called {table!r}. {suggestion(table, TABLES)}")
        if frame is not None:
            found[table] = read_frame(frame, table)

    book = _book_of_tables(path, config)
    if path is not None and not path.is_dir() and book is None:
        table, raw = _lone_table(path, config)
        found.setdefault(table, raw)
    for table in TABLES:
        if table not in found and (stored := _stored(table, path, config.section(table), book)):
            found[table] = stored

    if "events" not in found and "deals" not in found:
        if path is None or not is_partitioned(path):
            raise DataError(_nothing_to_learn_from(path, config))
        table, raw = _lone_table(path, config)
        found[table] = raw
    return {table: found[table] for table in TABLES if table in found}


def data_folder(path: Path | None) -> Path:
    """What the file names in a config are relative to."""
    return Path() if path is None else path if path.is_dir() else path.parent


def _stored(table: str, path: Path | None, section: TableConfig, book: Workbook | None) -> RawTable | None:
    folder = data_folder(path)
    if section.query:
        from whyrec.data.formats.sql import read_query  # SQLAlchemy is slow to import

        return read_query(section, table, folder)
    if "file" in section.model_fields_set and not section.file:
        return None  # `file = []`: whatever is named like this table is something else
    files = [folder / name for name in section.file]
    if not files and path is not None and path.is_dir():
        files = find_table(path, table)
    if files:
        return read_files(files, section, table)
    if book and (section.sheet or book.sheet_named(table)):
        return book.read(section, table)
    if section.sheet:
        raise DataError(f"{table}.sheet names a sheet, but of no workbook. Set {setting('file', 'book.xlsx', table)}.")
    return None


def _book_of_tables(path: Path | None, config: DataConfig) -> Workbook | None:
    """The workbook whose sheets are the tables: the one given, or the only one in a folder with no other evidence."""
    if path is None:
        return None
    sections = {table: config.section(table) for table in _EVIDENCE}
    if path.is_dir() and any(one.file or one.query or find_table(path, table) for table, one in sections.items()):
        return None
    books = [book for file in (table_files(path) if path.is_dir() else [path]) if (book := open_workbook(file))]
    books = [book for book in books if any(one.sheet or book.sheet_named(table) for table, one in sections.items())]
    return books[0] if len(books) == 1 else None


def _lone_table(path: Path, config: DataConfig) -> tuple[str, RawTable]:
    configured = [
        table
        for table in _EVIDENCE
        if (section := config.section(table)) != type(section)()
        and section.file in ((), (path.name,))
        and not section.query
    ]
    if table_name(path) in _EVIDENCE:
        configured = [table_name(path)]
    table = configured[0] if configured else "events"
    raw = read_file(path, config.section(table), table)
    return "deals" if not configured and _holds_deals(raw) else table, raw


def _holds_deals(raw: RawTable) -> bool:
    columns = {name_key(name): name for name in raw.frame.columns}
    roles = TABLES["deals"].roles
    if columns.keys() & {"won", "iswon", "lowbid"}:
        return True
    outcomes = [raw.frame[columns[key]] for key in roles["won"] if key in columns]
    return any(names_outcomes(values) for values in outcomes)


def _nothing_to_learn_from(path: Path | None, config: DataConfig) -> str:
    if path is None:
        return "There is no events or deals table. Pass one as a frame, or name a file or folder."
    names = [file.name for file in table_files(path)]
    if not names:
        return f"{path} holds no tables. Put events.csv or deals.csv there, or name a file instead."
    fault = f"{path} has no events or deals table; it holds {', '.join(names[:10])}."
    likely = [file for file in survey(path, config) if file.could_be and table_name(Path(file.file)) not in TABLES]
    if not likely:
        return f"{fault} Call the right one events.csv or deals.csv. `whyrec inspect` lists their columns."
    best = max(likely, key=lambda file: (max(map(len, file.could_be.values())), file.rows))
    table = next(iter(best.could_be))
    alike = [file.file for file in likely if file.values.keys() == best.values.keys()]
    return f"{fault} If {best.file} holds the {table}, set {setting('file', best.file, table)}." + (
        f" To read those with its columns as one table, write file = {json.dumps(alike, ensure_ascii=False)}."
    ) * (len(alike) > 1)
