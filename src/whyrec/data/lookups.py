"""Fetch columns from another file, without ever adding or losing a row."""

from dataclasses import replace
from pathlib import Path

import polars as pl

from whyrec.data.aliases import Aliases, apply_aliases
from whyrec.data.columns import find_column
from whyrec.data.config import TableConfig
from whyrec.data.formats.files import read_files, table_name
from whyrec.data.id_joining import fuller_forms, joining_note
from whyrec.data.raw import LookedUp, RawTable
from whyrec.data.reshaping_config import Lookup
from whyrec.data.schema import name_key
from whyrec.data.table import commonest
from whyrec.data.value_maps import apply_maps
from whyrec.data.values.cells import examples, to_ids, to_text
from whyrec.data.values.dates import parse_dates
from whyrec.errors import DataError

_RULES = {"commonest": "the commonest value", "list": "the list of its values"}


def look_up(raw: RawTable, lookup: Lookup, folder: Path, table: str, aliases: Aliases) -> RawTable:
    key = f"{table}.lookups"
    other = apply_aliases(apply_maps(_read_other(lookup, folder, key), lookup.maps, f"{key}.maps"), aliases)
    ours = [find_column(name, raw, f"{key}.on") for name in lookup.on]
    theirs = [find_column(name, other, f"{key}.on") for name in lookup.on.values()]
    wanted = lookup.bring or {name: name for name in other.frame.columns if name not in theirs}
    if not wanted:
        raise DataError(f"{other.origin} has no column to bring besides its keys. Remove it from {key}.")
    brought = {name: other.frame[find_column(given, other, f"{key}.bring")] for name, given in wanted.items()}

    named = apply_aliases(RawTable(raw.origin, raw.frame[list(dict.fromkeys(ours))]), aliases).frame
    joined: list[str] = []
    pairs = [_comparable(named[a], other.frame[b], table, joined) for a, b in zip(ours, theirs, strict=True)]
    asked, offered = (combined_id(list(side)).alias("key") for side in zip(*pairs, strict=True))
    names, clashes = _free_names(list(brought), raw, table_name(Path(lookup.file[0])))
    notes = [*other.notes, *clashes, *joined, *_unmatched_notes(asked, offered, ours, other.origin, table)]

    # Keys that no row asks for may disagree as they like.
    is_asked = offered.is_in(asked.drop_nulls().unique().implode())
    keys, columns, disputed = offered.filter(is_asked), [], {}
    for name, values in zip(names, brought.values(), strict=True):
        rows = pl.DataFrame({"key": keys, "cell": values.filter(is_asked)}).drop_nulls()
        answers = rows.unique()
        if len(repeats := answers["key"].filter(answers["key"].is_duplicated())):
            disputed[values.name] = repeats
            answers = _settled(rows, lookup)
        found = asked.to_frame().join(answers, on="key", how="left", maintain_order="left")
        columns.append(found["cell"].alias(name))
    if disputed:
        notes.append(_dispute_note(disputed, lookup, other.origin, key))
    looked_up = (*raw.looked_up, LookedUp(" + ".join(ours), other.origin, asked, offered))
    return replace(raw, frame=raw.frame.with_columns(columns), notes=(*raw.notes, *notes), looked_up=looked_up)


def combined_id(parts: list[pl.Series]) -> pl.Series:
    """One id from several columns; null where any is empty. Escapes keep different parts apart."""
    ids = [to_ids(part) for part in parts]
    if len(ids) == 1:
        return ids[0]
    escaped = [pl.lit(part.str.replace_all(r"[\\|]", r"\$0")) for part in ids]
    return pl.select(pl.concat_str(escaped, separator="|")).to_series()


def _read_other(lookup: Lookup, folder: Path, key: str) -> RawTable:
    # Naming the keys helps to find the header below any title rows.
    keys = {name: (name,) for name in lookup.on.values()}
    config = TableConfig(columns=keys, **lookup.model_dump(include={"sheet", "column_order", "separator", "encoding"}))
    try:
        return read_files([folder / name for name in lookup.file], config)
    except DataError as error:
        raise DataError(f"In {key}: {error}") from None


def _comparable(ours: pl.Series, theirs: pl.Series, table: str, notes: list[str]) -> tuple[pl.Series, pl.Series]:
    """A typed date has no spelling to compare, so both sides are then read as dates."""
    if any(values.dtype in (pl.Date, pl.Datetime) for values in (ours, theirs)):
        return parse_dates(ours, table=table), parse_dates(theirs, table=table)
    ours, theirs = to_ids(ours), to_ids(theirs)
    our_forms, their_forms = fuller_forms([ours, theirs])
    if changes := our_forms | their_forms:
        notes.append(joining_note(ours.name, f"a lookup for {table}", changes))
    return ours.replace(our_forms), theirs.replace(their_forms)


def _free_names(wanted: list[str], raw: RawTable, stem: str) -> tuple[list[str], list[str]]:
    taken = {name_key(name) for name in raw.frame.columns}
    names, renamed = [], []
    for given in wanted:
        name = given
        while name_key(name) in taken:
            name = f"{name} ({stem})"
        taken.add(name_key(name))
        names.append(name)
        if name != given:
            renamed.append(f"{given!r} is called {name!r}")
    note = f"As {raw.origin} has the name already, the looked-up {', '.join(renamed)}. Set bring to choose."
    return names, [note] if renamed else []


def _settled(rows: pl.DataFrame, lookup: Lookup) -> pl.DataFrame:
    if lookup.repeated != "list":
        return commonest(rows, "key", "cell")
    members = rows.with_columns(to_text(rows["cell"]).str.split(";")).explode("cell")
    return members.group_by("key").agg(pl.col("cell").unique().sort())


def _dispute_note(disputed: dict[str, pl.Series], lookup: Lookup, origin: str, key: str) -> str:
    keys = pl.concat(disputed.values()).unique()
    fault = (
        f"For {len(keys):,} of the keys in {origin} ({examples(keys)}), rows disagree on "
        f"{', '.join(map(repr, disputed))}."
    )
    if lookup.repeated == "error":
        raise DataError(
            f"{fault} Under [[{key}]], add a column to `on` that tells them apart, or set "
            'repeated = "commonest" or repeated = "list".'
        )
    return f"{fault} Each such key took {_RULES[lookup.repeated]}."


def _unmatched_notes(asked: pl.Series, offered: pl.Series, columns: list[str], origin: str, table: str) -> list[str]:
    unknown = asked.filter(~asked.is_in(offered.drop_nulls().unique().implode())).drop_nulls()
    name = " + ".join(columns)
    causes = []
    if len(unknown):
        causes.append(f"{len(unknown):,} whose {name} is like {examples(unknown)}")
    if asked.has_nulls():
        causes.append(f"{asked.null_count():,} with no {name}")
    if not causes:
        return []
    note = (
        f"{len(unknown) + asked.null_count():,} of {len(asked):,} rows of {table} found no match in {origin} "
        f"and go without its columns: {'; '.join(causes)}."
    )
    if len(unknown) and len(unknown) == asked.count():
        note += f" Its keys are like {examples(offered) or 'nothing'}: check `on`."
    elif len(unknown):
        note += f" Spellings can be mended by aliases, or under [{table}.maps]."
    return [note]
