"""The events' times and other columns, as contexts."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from whyrec.corpus.attributes import Attributes, plain
from whyrec.corpus.context import MONTHS, SEASONS, WEEKDAYS, Takings, no_contexts
from whyrec.corpus.runs import highest, opens_run, paired
from whyrec.corpus.user_blocks import by_user_blocks
from whyrec.data.features import encode
from whyrec.data.pairs import PAIR
from whyrec.runtime.arrays import Ints, Mask, Sparse, sparse

FEWEST_USERS = 3  # a rarer value could point to a person
_CALENDAR = {"season": SEASONS, "month": MONTHS, "weekday": WEEKDAYS}


def contexts_of(
    events: pl.DataFrame, kinds: Mapping[str, str], sensitive: Mask, timed: bool
) -> tuple[Ints, Attributes, Sparse]:
    """By event, its context; the fields and their values; and each context's features.

    `events` has places for ids. An event of a sensitive item gives no value a place.
    """
    kinds = {name: kind for name, kind in kinds.items() if kind != "text"}
    derived = [name for name in _CALENDAR if timed and name not in map(plain, kinds)]
    if not (kinds or derived):
        return np.zeros(events.height, np.int32), no_contexts(), sparse(np.zeros(0), np.zeros(0), np.zeros(0), (1, 0))

    time, usable = pl.col("time").dt, ~sensitive[events["item"].to_numpy()]
    keys = events.select(*kinds, *((time.weekday() if n == "weekday" else time.month()).alias(n) for n in derived))
    if not usable.all():
        keys = keys.select(pl.when(pl.Series(usable)).then(pl.col(name)).alias(name) for name in keys.columns)
    table = keys.unique().sort(pl.all())
    numbered = table.with_columns(pl.int_range(pl.len(), dtype=pl.Int32).alias("\0"))  # no column has that name
    context = keys.join(numbered, on=keys.columns, how="left", nulls_equal=True, maintain_order="left")["\0"].to_numpy()

    names = (pl.col(name).replace_strict(dict(enumerate(_CALENDAR[name], 1)), default=None) for name in derived)
    every = encode(table.with_columns(names), kinds | dict.fromkeys(derived, "category"))
    users = events["user"].to_numpy()
    seen = sparse(np.ones(len(users)), users, context, (users.max(initial=0) + 1, table.height)) @ every.matrix
    kept = np.bincount(seen.indices, minlength=len(every.values)) >= FEWEST_USERS
    for name in every.numbers:  # a bin is found by its place, and points to nobody
        kept[every.span(name)] = True
    features = every.matrix[:, np.flatnonzero(kept)]
    contexts = Attributes(
        kinds=every.kinds,
        starts=np.append(0, kept.cumsum())[every.starts].tolist(),
        values=[value for value, keep in zip(every.values, kept, strict=True) if keep],
        matrix=features[:0],
        numbers={name: np.zeros(0) for name in every.numbers},
        edges=every.edges,
    )
    return context, contexts, features


def takings_of(events: pl.DataFrame, every: pl.DataFrame, features: Sparse) -> Takings:
    """Purchases and good ratings, once for each occasion; not glances. Each of `events` names its `row` of `every`."""
    columns = {name: every[name].to_numpy() for name in ("user", "item", "time", "context")}
    (rows,) = by_user_blocks(events if features.nnz else events.clear(), _first_of_each)
    return Takings(columns, rows, features)


def _first_of_each(events: pl.DataFrame) -> list[Ints]:
    taken = (pl.col("strength") >= 1) | ((pl.col("strength") > 0) & pl.col("rating").is_not_null())
    user, item, occasion, context, time, row = (
        column.to_numpy() for column in events.filter(taken).select(*PAIR, "occasion", "context", "time", "row")
    )
    # The events mostly come in this order already, which stable sorts are quick to find.
    order = np.lexsort((paired(occasion, context), paired(user, item)))
    opens = opens_run(occasion[order], item[order], context[order])
    return [row[order[highest(opens.cumsum() - 1, -time[order])]]]
