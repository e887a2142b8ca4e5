"""Sort the events without holding them twice."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from whyrec.corpus.user_blocks import user_spans
from whyrec.data.values.cells import places_in
from whyrec.runtime.parallel import run_all


def sort_events(events: pl.DataFrame, ids: Mapping[str, pl.Series]) -> pl.DataFrame:
    """By user, item and the rest. This takes the columns out of `events`. `ids` has the sorted users and items."""
    for key, known in ids.items():
        events.replace_column(events.get_column_index(key), places_in(known, events[key]))
    events = pl.DataFrame([events.drop_in_place(name).rechunk() for name in events.columns])
    # One number holds the user, the item and the row, since NumPy sorts plain numbers fastest.
    # Where the three do not fit, the last bits of the pair go, and those rows are sorted as ties.
    row_bits, items = events.height.bit_length(), len(ids["item"])
    spare = max((len(ids["user"]) * items).bit_length() + row_bits - 63, 0)
    pair = (pl.col("user").cast(pl.Int64) * items + pl.col("item")) // 2**spare
    packed = events.select(pair * 2**row_bits + pl.int_range(pl.len())).to_series().to_numpy(writable=True)
    packed.sort()
    order = packed.astype(np.uint32)
    order &= 2**row_bits - 1
    packed >>= row_bits
    is_repeat = np.append(packed[1:] == packed[:-1], False)
    tied = np.flatnonzero(is_repeat | np.roll(is_repeat, 1))

    def settle(span: tuple[int, int]) -> None:
        some = order[places := tied[slice(*span)]]
        order[places] = some[events[some].select(pl.arg_sort_by(events.columns)).to_series().to_numpy()]

    run_all(settle, user_spans(packed[tied]))
    del packed
    rows = pl.Series(order)
    ordered = pl.DataFrame(run_all(lambda values: values.gather(rows), map(events.drop_in_place, events.columns)))
    return ordered.with_columns(pl.lit(known).gather(pl.col(key)).alias(key) for key, known in ids.items())
