"""How the data would be read, and what it could feed, without a fit."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Unpack

import polars as pl

from whyrec.data.config import DataConfig, TableConfig
from whyrec.data.duplicates import Duplicate, Namesakes, find_duplicates, find_namesakes
from whyrec.data.formats.files import table_files
from whyrec.data.indexing import index
from whyrec.data.infer.decide import decide
from whyrec.data.infer.profile import Column as Profile
from whyrec.data.infer.profile import profile
from whyrec.data.joins import Join, find_joins
from whyrec.data.raw import RawTable
from whyrec.data.read import assemble, interpret_all
from whyrec.data.reading import TableReading
from whyrec.data.schema import TABLES
from whyrec.data.table import Table
from whyrec.errors import DataError
from whyrec.model.fit import Location, gather
from whyrec.model.keywords import Data, FitFields
from whyrec.model.survey import FileSurvey, survey
from whyrec.sources.registry import source_kinds
from whyrec.tabular import Cells, Tabular, paragraphs, table_as_html
from whyrec.training.config import Config


@dataclass(frozen=True)
class Column:
    name: str  # in the file
    role: str | None  # whyrec's name for it
    kind: str | None  # as an attribute; a column with neither is not used
    moved_to: str | None  # the table whose rows it describes, if that is another
    empty: int
    values: list[str]  # a few, as written
    span: list[str]  # of times and numbers, the least and the greatest, as understood


@dataclass(frozen=True)
class Inspection(Tabular):
    """How the data is read. It shows no values of a personal column.

    `joins` has the ids that one table has and another lacks. `duplicates` are the spellings that `init` would propose
    to merge: they differ in `punctuation`, in an `ending` such as a legal form, or in one slip of the `letters`.
    `namesakes` are different ids with like titles, which `maps` can merge.
    """

    problem: str | None = None  # what stopped the reading; `files` then shows what there is
    files: list[FileSurvey] = field(default_factory=list)
    tables: list[TableReading] = field(default_factory=list)  # before any column moves to another table
    columns: dict[str, list[Column]] = field(default_factory=dict)  # by table
    unread_files: list[str] = field(default_factory=list)
    joins: list[Join] = field(default_factory=list)
    duplicates: list[Duplicate] = field(default_factory=list)
    namesakes: list[Namesakes] = field(default_factory=list)
    sources: dict[str, str | None] = field(default_factory=dict)  # source -> what it lacks, if anything
    notes: list[str] = field(default_factory=list)
    config: dict[str, Any] = field(default_factory=dict)  # the settings of this reading, as `init` writes them

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        return asdict(self)

    def _cells(self) -> Cells:
        """A row for each column that was read."""
        columns = {"name": str, "role": str, "kind": str, "moved_to": str, "empty": int, "values": list[str]}
        parts = [Cells.of(own, **columns).led_by(table=table) for table, own in self.columns.items()]
        return Cells({"table": str, **columns}, [row for part in parts for row in part.rows])

    def _drawn(self) -> str:
        kept = [
            f"{own.table} ({own.origin}): {own.rows_kept:,} of {own.rows_read:,} rows kept."
            + "".join(f" {reason}: {rows:,}." for reason, rows in own.left_out.items())
            for own in self.tables
        ]
        table = table_as_html(cells := self._cells(), len(cells.rows))
        return paragraphs([*filter(None, [self.problem]), *kept]) + table + paragraphs(self.notes)


def inspect(
    data: Data | None = None, *, config: Location | Mapping[str, Any] | None = None, **given: Unpack[FitFields]
) -> Inspection:
    """How the data would be read. It takes what `fit` takes, and gives a fault in the data as the `problem`."""
    return inspect_with(*gather(data, config, given))


def inspect_with(path: Path | None, config: Config, frames: Mapping[str, object]) -> Inspection:
    try:
        return _inspect(path, config, frames)
    except DataError as error:
        if path and not path.exists():
            raise
        return Inspection(problem=str(error), files=survey(path, config) if path else [])


def _inspect(path: Path | None, config: Config, frames: Mapping[str, object]) -> Inspection:
    decision = decide(path, config, frames)
    raws, tables = decision.raws, interpret_all(decision)
    as_read = {name: replace(t, columns=dict(t.columns), attributes=dict(t.attributes)) for name, t in tables.items()}
    dataset = assemble(tables, decision)
    indexed = index(dataset, config.signals, config.words, config.same_ids)
    training = indexed.training()
    return Inspection(
        tables=[replace(table.reading(), lines=_lines(table, raws[name])) for name, table in as_read.items()],
        columns={
            name: [_column(own, table, tables, decision.config.section(name)) for own in profile(raws[name]).values()]
            for name, table in as_read.items()
        },
        unread_files=_unread(path, raws, config),
        joins=find_joins(as_read, raws),
        duplicates=find_duplicates(as_read, raws),
        namesakes=find_namesakes(tables),
        sources={name: kind.missing(training) for name, kind in source_kinds().items()},
        config=_stated(decision.config),
        notes=[*dataset.reading.notes, *indexed.notes],
    )


def _stated(config: DataConfig) -> dict[str, Any]:
    """Without a database's URL, which may hold a password."""
    secret = {table: {"url": True} for table in TABLES}
    stated = config.model_dump(mode="json", exclude_unset=True, include={*TABLES, "not_products"}, exclude=secret)
    return {key: value for key, value in stated.items() if value is not None}


def _column(column: Profile, as_read: Table, tables: Mapping[str, Table], section: TableConfig) -> Column:
    values = column.whole
    roles = (role for role in as_read.columns if values.name in section.columns[role])
    role = None if values.name in as_read.attributes else next(roles, None)
    own = role or (values.name if values.name in as_read.attributes else f"{values.name} (attribute)")
    kind, moved_to = as_read.attributes.get(own), None
    if own in as_read.frame.columns and own not in tables[as_read.name].frame.columns:
        for owner in (tables[name] for name in ("items", "users") if name in tables and name != as_read.name):
            if own in owner.attributes or owner.columns.get("title") == values.name:
                moved_to = owner.name
        kind = kind if moved_to else None
    understood = as_read.frame.get_column(own, default=pl.Series(dtype=pl.String)).drop_nulls()
    is_measure = len(understood) and (understood.dtype.is_float() or understood.dtype.is_temporal())
    ends = (understood.min(), understood.max()) if is_measure and (role or kind) else ()
    span = [str(end).removesuffix(".0").removesuffix(" 00:00:00") for end in ends]
    return Column(values.name, role, kind, moved_to, values.null_count(), column.shown(of_people=role is None), span)


def _lines(table: Table, raw: RawTable) -> dict[str, list[int | str]]:
    return {
        reason: ["{}:{}".format(*raw.place(line)) if raw.files else line for line in lines]
        for reason, lines in table.left_out_lines.items()
    }


def _unread(path: Path | None, raws: Mapping[str, RawTable], config: Config) -> list[str]:
    if not path or not path.is_dir():
        return []
    origins = [config.aliases or ""]
    for raw in raws.values():
        origins += [raw.origin, *raw.files, *(lookup.origin for lookup in raw.looked_up)]
    read = {origin.partition(", sheet ")[0] for origin in origins}
    return [file.name for file in table_files(path) if file.name not in read]
