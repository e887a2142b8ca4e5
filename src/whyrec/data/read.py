"""Files and frames in; one validated Dataset out."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from types import MappingProxyType

import polars as pl

from whyrec.data.config import DataConfig, setting
from whyrec.data.dataset import Dataset, Marks
from whyrec.data.deal_owners import move_from_deals
from whyrec.data.event_order import sort_events
from whyrec.data.id_checks import id_notes
from whyrec.data.id_joining import join_ids, respelled
from whyrec.data.id_types import id_types
from whyrec.data.infer.decide import Decision, decide
from whyrec.data.interpret import interpret, leave_out_not_products, merge_repeats, personal_columns
from whyrec.data.leaks import leave_out_leaks
from whyrec.data.marking import mark
from whyrec.data.open_deals import as_requests
from whyrec.data.owners import move_to_owners
from whyrec.data.reading import Reading
from whyrec.data.sales import find_charges
from whyrec.data.schema import EVIDENCE, TABLES
from whyrec.data.spellings import rename_members
from whyrec.data.table import Table
from whyrec.data.vocabulary import meanings
from whyrec.errors import DataError


def read(path: Path | None, config: DataConfig, frames: Mapping[str, object] = MappingProxyType({})) -> Dataset:
    """Read a folder of tables or one events or deals file, and any `frames`, keyed by table name."""
    decision = decide(path, config, frames)
    tables = interpret_all(decision)
    types = id_types(tables, decision.raws, frames)
    decision.raws.clear()
    dataset = assemble(tables, decision)
    return replace(dataset, reading=replace(dataset.reading, id_types=types))


def assemble(tables: dict[str, Table], decision: Decision) -> Dataset:
    """Move columns to the tables that own them, which changes `tables`, and check the whole."""
    config = decision.config
    _require_rows([tables[name] for name in EVIDENCE if name in tables])
    if "events" in tables:
        move_to_owners(tables)
        _drop_staff(tables["events"], config)
    if "deals" in tables:
        move_from_deals(tables, config.deals)
        leave_out_leaks(tables["deals"], config.deals)

    events = tables.get("events") or Table("events", "", _empty("events"), {})
    in_events = {key: events.distinct(key).sort() for key in ("user", "item")}
    # An order that follows from the rows' contents, so nothing downstream can depend on the file's.
    events.frame = sort_events(events.take_frame(), in_events)
    result = {name: tables[name].frame if name in tables else _empty(name) for name in TABLES}
    result = {name: frame if name == "events" else frame.rechunk().sort(pl.all()) for name, frame in result.items()}
    notes = [note for table in tables.values() for note in table.notes]
    notes += decision.notes
    notes += [_why_empty(table) for table in tables.values() if table.frame.is_empty()]
    notes += id_notes(tables, in_events)
    dataset = Dataset(
        **result,
        attributes={name: tables[name].attributes if name in tables else {} for name in TABLES},
        reading=Reading([tables[name].reading() for name in TABLES if name in tables], notes, decision.kept_charges),
        marks=Marks(),
        aliases=decision.aliases,
        respelled=respelled(tables),
        extremes=events.extremes,
        receipts=events.receipts,
        own_model=None,
        open_deals=as_requests(tables["deals"], config.deals) if "deals" in tables else pl.DataFrame(),
    )
    marks, on_marks = mark(dataset, config.sensitive)
    return replace(dataset, marks=marks, reading=replace(dataset.reading, notes=notes + on_marks))


def _drop_staff(events: Table, config: DataConfig) -> None:
    """A rep who is no account's owner would be quoted as the context of a sale."""
    staff = events.frame.select(name for name in events.attributes if "staff" in meanings(name))
    for name in personal_columns(events, staff, config, staff_too=True):
        events.frame = events.frame.drop(name)
        del events.attributes[name]


def interpret_all(decision: Decision) -> dict[str, Table]:
    """Which items are charges shows only once their names are joined, so this completes the decision."""
    config, aliases = decision.config, decision.aliases
    named = tuple(aliases.get(id_, id_) for id_ in config.not_products or ())
    config = config.model_copy(update={"not_products": named})
    tables = {name: interpret(name, raw, config) for name, raw in decision.raws.items()}
    for table in tables.values():
        rename_members(table, aliases)
    join_ids(tables)
    for name in tables.keys() & {"users", "items"}:
        merge_repeats(tables[name])
    _settle_charges(tables, decision)
    for table in tables.values():
        table.lines = None  # from here on, rows are merged and sorted
    return tables


def _settle_charges(tables: dict[str, Table], decision: Decision) -> None:
    if not (charges := find_charges(tables)):
        return
    names, stated = sorted(set(charges.values())), decision.config.not_products
    listed = ", ".join(names[:12]) + ", ..." * (len(names) > 12)
    if stated is None:
        decision.config = decision.config.model_copy(update={"not_products": tuple(charges)})
        for table in tables.values():
            leave_out_not_products(table, list(charges))
        decision.notes.append(f"Left out, as charges and not products: {listed}. To choose, set `not_products`.")
    else:
        decision.kept_charges = list(charges)
        advice = f"To leave them out, set {setting('not_products', [*stated, *charges])}."
        decision.notes.append(f"Kept, although they look like charges and not products: {listed}. {advice}")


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
