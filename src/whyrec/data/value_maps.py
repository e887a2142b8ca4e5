"""Replace the values of a column as the config says."""

from collections.abc import Mapping
from dataclasses import replace

import polars as pl

from whyrec.data.columns import find_column
from whyrec.data.raw import RawTable
from whyrec.data.values.cells import to_ids, to_text
from whyrec.errors import suggestion


def apply_maps(raw: RawTable, maps: Mapping[str, Mapping[str, str]], key: str) -> RawTable:
    """Each cell is replaced at most once. On either side of a map, "" is the empty cell."""
    for name, changes in maps.items():
        values = raw.frame[find_column(name, raw, key)]
        cells = comparable(values)
        mapped = cells.replace(dict(changes)).replace("", None)
        # The other cells stay as written, since 1.000 may be a thousand.
        mended = mapped.zip_with(cells.is_in(list(changes)), to_text(values))
        raw = replace(
            raw, frame=raw.frame.with_columns(mended), notes=(*raw.notes, *unseen_notes(list(changes), cells, key))
        )
    return raw


def comparable(values: pl.Series) -> pl.Series:
    """Cells in the form in which the config names them."""
    return to_ids(values).fill_null("")


def unseen_notes(named: list[str], cells: pl.Series, key: str) -> list[str]:
    """A value that no cell has may be a slip, or merely absent from this export."""
    seen = cells.unique().sort()
    unseen = sorted(set(named) - {""} - set(seen.filter(seen.is_in(named))))
    if not unseen or seen.is_empty():
        return []
    listed = ", ".join(map(repr, unseen[:5])) + ", ..." * (len(unseen) > 5)
    return [f"{key} names {listed}, which no row has in {cells.name!r}. {suggestion(unseen[0], seen.to_list())}"]
