"""Decide which file or frame is which table."""

from collections.abc import Mapping
from pathlib import Path

from whyrec.data.cells import names_outcomes
from whyrec.data.config import DataConfig, TableConfig, setting
from whyrec.data.files import find_table, read_file, table_files, table_name
from whyrec.data.frames import read_frame
from whyrec.data.raw import RawTable
from whyrec.data.schema import TABLES, name_key
from whyrec.errors import DataError, suggestion


def raw_tables(path: Path | None, config: DataConfig, frames: Mapping[str, object]) -> dict[str, RawTable]:
    """A frame comes before a file that the config names, and that before a file named after the table."""
    found: dict[str, RawTable] = {}
    for table, frame in frames.items():
        if table not in TABLES:
            raise DataError(f"There is no table called {table!r}. {suggestion(table, TABLES)}")
        if frame is not None:
            found[table] = read_frame(frame, table)

    if path is not None and not path.is_dir():
        table, raw = _lone_table(path, config)
        found.setdefault(table, raw)
    for table in TABLES:
        if table not in found and (file := _file_of(table, path, config.section(table))):
            found[table] = read_file(file, config.section(table))

    if "events" not in found and "deals" not in found:
        raise DataError(_nothing_to_learn_from(path))
    return {table: found[table] for table in TABLES if table in found}


def data_folder(path: Path | None) -> Path:
    """What the file names in a config are relative to."""
    return Path() if path is None else path if path.is_dir() else path.parent


def _file_of(table: str, path: Path | None, section: TableConfig) -> Path | None:
    if path is not None and path.is_dir():
        return path / section.file if section.file else find_table(path, table)
    return data_folder(path) / section.file if section.file else None


def _lone_table(path: Path, config: DataConfig) -> tuple[str, RawTable]:
    configured = [
        table
        for table in ("events", "deals")
        if (section := config.section(table)) != type(section)() and section.file in (None, path.name)
    ]
    if table_name(path) in ("events", "deals"):
        configured = [table_name(path)]
    table = configured[0] if configured else "events"
    raw = read_file(path, config.section(table))
    return "deals" if not configured and _holds_deals(raw) else table, raw


def _holds_deals(raw: RawTable) -> bool:
    columns = {name_key(name): name for name in raw.frame.columns}
    roles = TABLES["deals"].roles
    if columns.keys() & {"won", "iswon", "lowbid"}:
        return True
    outcomes = [raw.frame[columns[key]] for key in roles["won"] if key in columns]
    return any(names_outcomes(values) for values in outcomes)


def _nothing_to_learn_from(path: Path | None) -> str:
    if path is None:
        return "There is no events or deals table. Pass one as a frame, or name a file or folder."
    names = [file.name for file in table_files(path)]
    if not names:
        return f"{path} holds no tables. Put events.csv or deals.csv there, or name a file instead."
    return (
        f"{path} has no events or deals table; it holds {', '.join(names[:10])}. Call one events.csv or "
        f"deals.csv, or name it with a line such as {setting('file', names[0], 'events')}."
    )
