"""The files and sheets that could each hold a table."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from whyrec.data.config import TableConfig, setting
from whyrec.data.formats.files import find_table, is_partitioned, open_workbook, read_files, table_files, table_name
from whyrec.data.infer.profile import Column, profile
from whyrec.data.raw import RawTable
from whyrec.data.schema import name_key
from whyrec.data.vocabulary import any_of, meanings, plain_words
from whyrec.errors import DataError

_MOST_PLACES = 400


@dataclass(eq=False)
class Place:
    """A file or a sheet, or several that are parts of one table."""

    folder: Path
    files: tuple[str, ...]
    sheets: tuple[str, ...] = ()
    section: TableConfig = field(default_factory=TableConfig)  # how to read it

    @property
    def name(self) -> str:
        return self.sheets[0] if self.sheets else table_name(Path(self.files[0]))

    @property
    def labels(self) -> list[str]:
        return [f"{self.files[0]}, sheet {sheet}" for sheet in self.sheets] or list(self.files)

    @property
    def label(self) -> str:
        return self.labels[0]

    @property
    def size(self) -> int:
        return sum(path.stat().st_size for name in self.files if (path := self.folder / name).is_file())

    @property
    def settings(self) -> dict[str, tuple[str, ...]]:
        return {"file": self.files} | ({"sheet": self.sheets} if self.sheets else {})

    @cached_property
    def content(self) -> RawTable | DataError:
        try:
            return read_files([self.folder / name for name in self.files], self.section.updated(self.settings))
        except DataError as error:
            return error

    @cached_property
    def profile(self) -> dict[str, Column]:
        return {} if isinstance(self.content, DataError) else profile(self.content)


def data_folder(path: Path | None) -> Path:
    """What the file names in a config are relative to."""
    return Path() if path is None else path if path.is_dir() else path.parent


def places_at(path: Path | None, section: TableConfig) -> list[Place]:
    """Nothing is read yet, but the names of sheets."""
    if path is None:
        return []
    if not path.is_dir() or is_partitioned(path):
        return list(_in_file(path, section)) if not path.is_dir() else [Place(path, (".",), section=section)]
    files = [file for file in table_files(path) if table_name(file) not in ("readme", "license", "licence", "aliases")]
    return [place for file in files[:_MOST_PLACES] for place in _in_file(file, section)]


def _in_file(file: Path, section: TableConfig) -> Iterator[Place]:
    try:
        sheets = book.visible_sheets if (book := open_workbook(file)) else []
    except DataError:  # reading it will say the same
        sheets = []
    for sheet in [(name,) for name in sheets] if len(sheets) > 1 else [()]:
        yield Place(file.parent, (file.name,), sheet, section)


def in_series(places: list[Place]) -> list[Place]:
    """Exports of one layout, whose names differ only in numbers and months, are one table."""
    series: dict[object, list[Place]] = {}
    for place in places:
        stem = re.sub(rf"\b(?:{any_of('period')}|[qwh]?\d+)\b|\d+|\s", "", plain_words(place.name))
        layout = frozenset(name_key(name) for name in place.profile if meanings(name) & {"id", "sku"}) or None
        layout = layout or frozenset(map(name_key, place.profile))
        series.setdefault((stem, place.sheets and place.files, layout or place), []).append(place)
    return [_joined(parts) for parts in series.values()]


def _joined(parts: list[Place]) -> Place:
    files = tuple(dict.fromkeys(name for part in parts for name in part.files))
    sheets = tuple(name for part in parts for name in part.sheets)
    return parts[0] if len(parts) == 1 else Place(parts[0].folder, files, sheets, parts[0].section)


def stated_table(table: str, path: Path | None, section: TableConfig, places: list[Place]) -> RawTable | None:
    """What the section names, or else the file or sheet that is named after the table."""
    folder = data_folder(path)
    if section.query:
        from whyrec.data.formats.sql import read_query  # SQLAlchemy is slow to import

        return read_query(section, table, folder)
    if "file" in section.model_fields_set:  # with `file = []`, whatever is named like this table is something else
        return read_files([folder / name for name in section.file], section, table) if section.file else None
    if files := find_table(path, table) if path and path.is_dir() else []:
        return read_files(files, section, table)
    wanted = name_key(section.sheet[0] if section.sheet else table)
    books = {place.files for place in places if place.sheets and name_key(place.name) == wanted}
    if section.sheet and not books:
        books = {place.files for place in places if open_workbook(folder / place.files[0])}
    if len(books) == 1:
        return read_files([folder / books.pop()[0]], section, table)
    if section.sheet:
        raise DataError(f"{table}.sheet names a sheet, but of no workbook. Set {setting('file', 'book.xlsx', table)}.")
    return None
