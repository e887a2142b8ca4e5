"""Bring a raw table to the shape that its section asks for: its shape, maps, lookups, aliases, then filters."""

from pathlib import Path

from whyrec.data.aliases import Aliases, apply_aliases
from whyrec.data.config import TableConfig
from whyrec.data.lookups import look_up
from whyrec.data.raw import RawTable
from whyrec.data.row_filters import apply_filters
from whyrec.data.schema import name_key
from whyrec.data.shapes import unpacked
from whyrec.data.value_maps import apply_maps


def reshape(table: str, raw: RawTable, section: TableConfig, folder: Path, aliases: Aliases) -> RawTable:
    raw, waiting = unpacked(raw, section, table), dict(section.maps)
    for lookup in section.lookups:
        # A column is mapped as soon as it exists, so that it is mended before it serves as a key.
        present = {name_key(column) for column in raw.frame.columns}
        ready = {name: waiting.pop(name) for name in list(waiting) if name_key(name) in present}
        raw = look_up(apply_maps(raw, ready, f"{table}.maps"), lookup, folder, table, aliases)
    raw = apply_aliases(apply_maps(raw, waiting, f"{table}.maps"), aliases)
    return apply_filters(raw, section, table, aliases)
