"""What earlier lists pitched."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date
from functools import cache
from pathlib import Path

import polars as pl

from whyrec.batch import cover
from whyrec.batch.assignments import ENDING
from whyrec.data.columns import usual_column
from whyrec.data.config import TableConfig
from whyrec.data.formats.files import as_text_table, open_workbook, read_text_table, table_files
from whyrec.data.reading import Reading
from whyrec.data.schema import name_key
from whyrec.data.values.dates import parse_dates
from whyrec.errors import DataError

DATA_UNTIL = "data_until"
Row = tuple[str | None, str | None, str | None, str | None, date | None]  # asker, its name, item, title, data until


def files_of(paths: Sequence[Path]) -> list[Path]:
    """A folder's tables of assignments are no lists."""
    found = ((path, file) for path in paths for file in (table_files(path, "**/*") if path.is_dir() else [path]))
    return [file for path, file in found if file == path or not file.name.endswith(ENDING)]


def earlier_rows(
    paths: Sequence[Path], keys: Sequence[str], today: date, reading: Reading, notes: list[str]
) -> Iterator[Row]:
    """The rows of every sheet and file that has a column `item`, and one of `keys` for the asker."""
    for path in paths:
        found = False
        for origin, table in tables_in(path):
            columns = {name_key(column.name): column for column in reversed(table.get_columns())}
            kind = "deals" if "deal" in keys else "events"
            for role in (keys[0], "item", "title"):  # someone may have given the columns their own names
                free = [own.name for key, own in columns.items() if key not in (*keys, "name", "item", "title")]
                fitted = reading.names_of(role) * (role != "title")  # the users have titles too
                if role not in columns and (usual := usual_column(kind, role, free, fitted)):
                    columns[role] = columns.pop(name_key(usual))
            key = next((key for key in keys if key in columns), None)
            if key is None or "item" not in columns:
                notes.append(f"{origin} has no columns {keys[0]!r} and 'item', and was passed over.")
                continue
            found, blank = True, pl.Series([None] * len(table), dtype=pl.String)
            cells = [columns.get(name, blank) for name in (key, "name", "item", "title")]
            days = (cell and _day(cell, today) for cell in columns.get(name_key(DATA_UNTIL), blank))
            yield from zip(*cells, days, strict=True)
        if not found:
            raise DataError(
                f"{path} holds no table with the columns {keys[0]!r} and 'item'. "
                "Give what `whyrec batch` wrote, with its header."
            )


def tables_in(path: Path) -> Iterator[tuple[str, pl.DataFrame]]:
    for file in files_of([path]):
        if not (book := open_workbook(file)):
            yield file.name, read_text_table(file)
            continue
        sheets = book.sheet_names
        for sheet in sheets[len(sheets) > 1 and sheets[0] == cover.NAME :]:
            try:
                yield f"{file.name}, sheet {sheet}", as_text_table(book.read(TableConfig(sheet=sheet), None))
            except DataError:  # an empty sheet, or someone's notes
                yield f"{file.name}, sheet {sheet}", pl.DataFrame()


@cache
def _day(cell: str, today: date) -> date | None:
    """A spreadsheet may write 03/04/2026 either way round. The list was made recently, so the latest fits best."""
    days: list[date] = []
    for order in (None, "day-first", "month-first"):
        with suppress(DataError):
            days += parse_dates(pl.Series(DATA_UNTIL, [cell]), order).dt.date().drop_nulls().to_list()
    return max((day for day in days if day <= today), default=None)
