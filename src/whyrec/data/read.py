"""Files and frames in; one validated Dataset out."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from types import MappingProxyType

import polars as pl

from whyrec.data.aliases import Aliases, read_aliases
from whyrec.data.config import DataConfig
from whyrec.data.dataset import Dataset, Marks
from whyrec.data.deal_owners import move_from_deals
from whyrec.data.event_order import sort_events
from whyrec.data.id_checks import id_notes
from whyrec.data.id_joining import join_ids, respelled
from whyrec.data.interpret import interpret, merge_repeats
from whyrec.data.leaks import leave_out_leaks
from whyrec.data.locate import data_folder, raw_tables
from whyrec.data.marking import mark
from whyrec.data.open_deals import as_requests
from whyrec.data.owners import move_to_owners
from whyrec.data.raw import RawTable
from whyrec.data.reading import Reading
from whyrec.data.reshape import reshape
from whyrec.data.schema import TABLES
from whyrec.data.spellings import rename_members
from whyrec.data.suspects import find_suspects, suspects_note
from whyrec.data.table import Table
from whyrec.data.values.cells import distinct_ids
from whyrec.errors import DataError

_EVIDENCE = ("events", "deals")


def read(path: Path | None, config: DataConfig, frames: Mapping[str, object] = MappingProxyType({})) -> Dataset:
    """Read a folder of tables or one events or deals file, and any `frames`, keyed by table name."""
    aliases = read_aliases(data_folder(path), config.aliases)
    return assemble(interpret_all(read_raws(path, config, frames, aliases), config, aliases), config, aliases)


def read_raws(
    path: Path | None, config: DataConfig, frames: Mapping[str, object], aliases: Aliases
) -> dict[str, RawTable]:
    return {
        name: reshape(name, raw, config.section(name), data_folder(path), aliases)
        for name, raw in raw_tables(path, config, frames).items()
    }


def assemble(tables: dict[str, Table], config: DataConfig, aliases: Aliases) -> Dataset:
    """Move columns to the tables that own them, which changes `tables`, and check the whole."""
    _require_rows([tables[name] for name in _EVIDENCE if name in tables])
    if "events" in tables:
        move_to_owners(tables)
    if "deals" in tables:
        move_from_deals(tables, config.deals)
        leave_out_leaks(tables["deals"], config.deals)

    frames = {name: tables[name].frame.clone() if name in tables else _empty(name) for name in TABLES}
    if "events" in tables:  # so that sorting can let go of each column in turn
        tables["events"].frame = frames["events"].clear()
    in_events = {key: distinct_ids(frames["events"][key]).sort() for key in ("user", "item")}
    # An order that follows from the rows' contents, so nothing downstream can depend on the file's.
    result = {
        name: sort_events(frame, in_events) if name == "events" else frame.rechunk().sort(pl.all())
        for name, frame in frames.items()
    }
    if "events" in tables:
        tables["events"].frame = result["events"]
    notes = [note for table in tables.values() for note in table.notes]
    notes += [_why_empty(table) for table in tables.values() if table.frame.is_empty()]
    notes += id_notes(tables, in_events)
    suspects = find_suspects(in_events["item"], result["events"].columns, result["items"])
    if suspects:
        notes.append(suspects_note(suspects, config))
    dataset = Dataset(
        **result,
        attributes={name: tables[name].attributes if name in tables else {} for name in TABLES},
        reading=Reading([tables[name].reading() for name in TABLES if name in tables], notes, list(suspects)),
        marks=Marks(),
        aliases=aliases,
        respelled=respelled(tables),
        open_deals=as_requests(tables["deals"], config.deals) if "deals" in tables else pl.DataFrame(),
    )
    marks, on_marks = mark(dataset, config.sensitive)
    return replace(dataset, marks=marks, reading=replace(dataset.reading, notes=notes + on_marks))


def interpret_all(raws: dict[str, RawTable], config: DataConfig, aliases: Aliases) -> dict[str, Table]:
    """Events and deals go first: what they call their ids shows which columns of the others join them."""
    config = config.model_copy(update={"not_products": tuple(aliases.get(id_, id_) for id_ in config.not_products)})
    tables: dict[str, Table] = {}
    id_columns: dict[str, str] = {}
    for name in sorted(raws, key=lambda name: name not in _EVIDENCE):
        is_evidence = name in _EVIDENCE
        table = tables[name] = interpret(name, raws[name], config, {} if is_evidence else id_columns)
        rename_members(table, aliases)
        if is_evidence:
            id_columns = {
                key: table.columns[key] for key in ("user", "item", "won") if key in table.columns
            } | id_columns
    join_ids(tables)
    for name in tables.keys() & {"users", "items"}:
        merge_repeats(tables[name])
    for table in tables.values():
        table.lines = None  # from here on, rows are merged and sorted
    return tables


def _require_rows(evidence: list[Table]) -> None:
    if all(table.frame.is_empty() for table in evidence):
        raise DataError(_why_empty(evidence[0]))


def _why_empty(table: Table) -> str:
    subject = f"The {table.name} table ({table.origin})"
    if not table.left_out:
        return f"{subject} has column names but no rows. Export it again with its rows."
    reasons = ", ".join(f"{reason}: {rows:,}" for reason, rows in table.left_out.items())
    columns = ", ".join(f"{role} from {column!r}" for role, column in table.columns.items())
    return f"{subject} has no usable rows ({reasons}). Check that these are the right columns: {columns}."


def _empty(name: str) -> pl.DataFrame:
    return pl.DataFrame(schema={role: pl.Boolean if role == "won" else pl.String for role in TABLES[name].required})
