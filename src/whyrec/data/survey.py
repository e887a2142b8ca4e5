"""A first look at the files, which needs no reading to have succeeded."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from whyrec.data.columns import match_columns
from whyrec.data.config import DataConfig, TableConfig
from whyrec.data.formats.files import read_file, table_files, table_name
from whyrec.data.raw import RawTable
from whyrec.data.schema import TABLES
from whyrec.data.sensitive import is_sensitive
from whyrec.data.values.cells import names_outcomes, to_text
from whyrec.errors import DataError

UNKNOWN = "?"  # in place of a column
_MOST_FILES = 20
_SAMPLE_ROWS = 1000


@dataclass(frozen=True)
class FileSurvey:
    file: str
    rows: int = 0
    values: dict[str, list[str]] = field(default_factory=dict)  # column -> a few of its values
    could_be: dict[str, dict[str, str]] = field(default_factory=dict)  # table -> whyrec's name -> the file's
    problem: str | None = None


def survey(path: Path, config: DataConfig) -> list[FileSurvey]:
    files: Iterable[Path] = table_files(path)[:_MOST_FILES] if path.is_dir() else [path]
    return [_survey(file, _section_of(file, config, alone=file == path)) for file in files]


def _section_of(file: Path, config: DataConfig, alone: bool) -> TableConfig:
    for table in TABLES:
        section = config.section(table)
        is_its = table == table_name(file) or (alone and section.model_fields_set)
        if any(map(file.match, section.file)) or (not section.file and is_its):
            return section
    return TableConfig()


def _survey(file: Path, section: TableConfig) -> FileSurvey:
    try:
        raw = read_file(file, section)
    except DataError as error:
        return FileSurvey(file.name, problem=str(error))
    sample = RawTable(raw.origin, raw.frame.head(_SAMPLE_ROWS))
    could_be = {}
    for table in ("deals", "events"):
        with suppress(DataError):
            could_be[table] = match_columns(table, sample, TableConfig(), sample.frame.columns, {})
    outcomes = [name for name in sample.frame.columns if names_outcomes(sample.frame[name])]
    if outcomes and "deals" not in could_be:  # only the user can say which column has the partner
        stated = TableConfig(columns={"item": (outcomes[0],), "won": (outcomes[0],)})
        could_be = {"deals": match_columns("deals", sample, stated, sample.frame.columns, {}) | {"item": UNKNOWN}}
    return FileSurvey(file.name, len(raw.frame), {values.name: some_values(values) for values in raw.frame}, could_be)


def some_values(values: pl.Series) -> list[str]:
    """None of a personal detail, since reports and configs get passed around."""
    if is_sensitive(values.name):
        return []
    first = to_text(values.drop_nulls().head(_SAMPLE_ROWS)).drop_nulls().unique(maintain_order=True).head(3)
    return [value[:30] + "..." * (len(value) > 30) for value in first]
