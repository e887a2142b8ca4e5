"""Sort the events without holding them twice."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from whyrec.corpus.user_blocks import BLOCK
from whyrec.data.values.cells import places_in
from whyrec.runtime.parallel import run_all


def sort_events(events: pl.DataFrame, ids: Mapping[str, pl.Series]) -> pl.DataFrame:
    """By user, item and the rest. This takes the columns out of `events`. `ids` has the sorted users and items."""
    if events.is_empty():
        return events
    for key, known in ids.items():  # one integer sorts much faster than two strings, and numbers move faster too
        events.replace_column(events.get_column_index(key), places_in(known, events[key]))
    user, item = (pl.col(key).cast(pl.UInt64) for key in ("user", "item"))
    # A range of users at a time, since a sort is several times faster within the processor's cache.
    ranges = events.select(user * (events.height // BLOCK + 1) // len(ids["user"])).to_series().cast(pl.UInt16)
    parts = dict(enumerate(_dealt_out(events, ranges)))

    def ordered(at: int) -> pl.DataFrame:
        part = pl.DataFrame(parts.pop(at))
        part = part.sort(user * 2**32 + item, *map(pl.nth, range(2, part.width)))
        return part.with_columns(known.gather(part[key]) for key, known in ids.items())

    return pl.concat(run_all(ordered, list(parts)))


def _dealt_out(events: pl.DataFrame, ranges: pl.Series) -> list[tuple[pl.Series, ...]]:
    """Each range's columns. Every column of `events` is let go before the next is copied."""
    order, sizes = ranges.to_numpy().argsort(kind="stable"), np.bincount(ranges.to_numpy())
    rows = np.split(order.astype(np.uint32), sizes.cumsum()[:-1])
    del order
    columns = [run_all(events.drop_in_place(name).rechunk().gather, rows) for name in events.columns]
    return list(zip(*columns, strict=True))
