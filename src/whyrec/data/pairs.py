"""From events to one verdict for each user and item.

The rule: the latest decisive event stands. A rating, a dislike and a full-weight event are decisive, and
at one time a rating comes last, then the higher value. With only glances, the strongest counts.
"""

import numpy as np
import polars as pl

from whyrec.arrays import Floats, Ints, sparse
from whyrec.data.corpus import Occasions
from whyrec.data.histories import Histories

PAIR = ["user", "item"]


def net_of_returns(events: pl.DataFrame) -> pl.DataFrame:
    """Without returns, and without the purchases of a pair whose returns leave nothing."""
    returned = pl.col("quantity") < 0
    if not events.select(returned.any()).item():
        return events
    purchase = (pl.col("strength") >= 1) & pl.col("rating").is_null()
    moved = pl.when(returned | purchase).then("quantity").otherwise(0.0)
    # A return of something bought before the data begins must not cancel a later purchase.
    balance = moved.sum() - moved.cum_sum().min().clip(upper_bound=0)
    emptied = (
        events.join(events.filter(returned), on=PAIR, how="semi")
        .sort("time", "quantity", descending=[False, True])
        .group_by(PAIR)
        .agg(emptied=balance <= 1e-9)
    )
    marked = events.join(emptied, on=PAIR, how="left", maintain_order="left")
    return marked.filter(~returned, ~(purchase & pl.col("emptied").fill_null(False))).drop("emptied")


def histories_of(events: pl.DataFrame, user_count: int) -> Histories:
    """`events` is indexed and net of returns."""
    rated = pl.col("rating").is_not_null()
    decisive = rated | (pl.col("strength") >= 1) | (pl.col("strength") < 0)
    pairs = (
        events.lazy()
        .with_columns(held=decisive, rated=rated, order=pl.when(decisive).then("time").otherwise(0.0))
        .sort(*PAIR, "held", "order", "rated", "strength", "kind", "quantity")
        .group_by(PAIR, maintain_order=True)
        .agg(
            pl.col("strength", "held", "rating", "kind").last(),
            # A glance at something already had does not make the having recent.
            first=pl.col("time").filter("held").min().fill_null(pl.col("time").min()),
            last=pl.col("time").filter("held").max().fill_null(pl.col("time").max()),
            times=pl.col("occasion").filter(pl.col("held")).n_unique().clip(1),
            quantity=pl.col("quantity").sum(),
        )
        .with_columns(later=pl.col("last").rank("min", descending=True).over("user") - 1)
        .collect()
    )
    user = pairs["user"].to_numpy()
    return Histories(
        starts=np.searchsorted(user, np.arange(user_count + 1)),
        item=pairs["item"].cast(pl.Int32).to_numpy(),
        strength=pairs["strength"].cast(pl.Float32).to_numpy(),
        intensity=_intensity(user, pairs["times"].to_numpy(), pairs["quantity"].to_numpy()),
        held=pairs["held"].to_numpy(),
        first=pairs["first"].to_numpy(),
        last=pairs["last"].to_numpy(),
        later=pairs["later"].cast(pl.Int32).to_numpy(),
        times=pairs["times"].cast(pl.Int32).to_numpy(),
        rating=pairs["rating"].cast(pl.Float32).to_numpy(),
        kind=pairs["kind"].cast(pl.Int32).to_numpy(),
    )


def _intensity(user: Ints, times: Ints, quantity: Floats) -> Floats:
    """Coming back says more than a large order; where nobody comes back, quantity (plays, units) is used."""
    if not len(user):
        return np.zeros(0, np.float32)
    amount = np.log1p(times if np.mean(times > 1) > 0.02 else quantity.clip(1e-3))
    average = np.bincount(user, amount)[user] / np.bincount(user)[user]
    relative: Floats = (amount / average).astype(np.float32)
    return relative


def occasions_of(events: pl.DataFrame, item_count: int) -> Occasions:
    taken = (
        events.filter(pl.col("strength") > 0)
        .group_by("occasion", "item")
        .agg(pl.col("strength").max(), pl.col("user", "time").min())
        .with_columns(row=pl.col("occasion").rank("dense") - 1)
    )
    rows = taken.group_by("row").agg(pl.col("user", "time").min()).sort("row")
    strength, row, item = (taken[name].to_numpy() for name in ("strength", "row", "item"))
    items = sparse(strength, row, item, (rows.height, item_count))
    return Occasions(items, rows["user"].to_numpy(), rows["time"].to_numpy())
