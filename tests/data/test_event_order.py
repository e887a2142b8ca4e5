"""The events' order follows from their contents."""

import numpy as np
import polars as pl
import pytest

from whyrec.data.event_order import sort_events
from whyrec.data.values.cells import distinct_ids, places_in


@pytest.mark.parametrize("rows", [0, 1, 2, 5000])
def test_events_are_sorted_by_every_column(rows: int) -> None:
    draws = np.random.default_rng(rows).integers(0, [30, 12, 4, 3], (rows, 4))
    events = pl.DataFrame(draws, ["user", "item", "price", "tags"], orient="row").with_columns(
        pl.col("user", "item").cast(pl.String), pl.col("price").replace(0, None), pl.int_ranges("tags").alias("tags")
    )
    ids = {key: events[key].unique().sort() for key in ("user", "item")}
    assert sort_events(events.clone(), ids).equals(events.sort(pl.all()))


def test_ids_find_their_places_across_chunks() -> None:
    known = [f"customer {number}" for number in range(3000)]
    places = np.random.default_rng(0).integers(0, 3000, 9000).tolist()
    ids = pl.concat([pl.Series([known[at] for at in places]), pl.Series(["stranger", None])], rechunk=False)
    assert places_in(known, ids).to_list() == [*places, None, None]
    assert sorted(distinct_ids(ids)) == sorted({known[at] for at in places} | {"stranger"})
