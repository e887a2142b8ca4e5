"""Bring a raw table to the shape that its section asks for: maps, aliases, lookups, then filters."""

from dataclasses import replace
from pathlib import Path

from whyrec.data.aliases import Aliases, apply_aliases
from whyrec.data.columns import find_column, role_column
from whyrec.data.config import TableConfig
from whyrec.data.lookups import combined_id, look_up
from whyrec.data.raw import RawTable
from whyrec.data.row_filters import apply_filters
from whyrec.data.schema import name_key
from whyrec.data.value_maps import apply_maps


def reshape(table: str, raw: RawTable, section: TableConfig, folder: Path, aliases: Aliases) -> RawTable:
    waiting = dict(section.maps)
    for lookup in section.lookups:
        # A column is mapped as soon as it exists, so that it is mended before it serves as a key.
        present = {name_key(column) for column in raw.frame.columns}
        ready = {name: waiting.pop(name) for name in list(waiting) if name_key(name) in present}
        raw = look_up(apply_maps(raw, ready, f"{table}.maps"), lookup, folder, table, aliases)
    raw = apply_aliases(apply_maps(raw, waiting, f"{table}.maps"), aliases)
    raw = apply_filters(raw, section, table, aliases)

    for role, names in section.columns.items():
        if len(names) > 1:
            parts = [raw.frame[find_column(name, raw, f"{table}.columns.{role}")] for name in names]
            raw = replace(raw, frame=raw.frame.with_columns(combined_id(parts).alias(role_column(names))))
    return raw
