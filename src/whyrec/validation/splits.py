"""Which events to hold out. Each function marks rows; a user and item never fall on both sides as new."""

import polars as pl

from whyrec.arrays import scramble

PAIR = ["user", "item"]


def after_cutoff(events: pl.DataFrame, share: float) -> pl.Series:
    """The latest share of the events, cut at one moment for everyone."""
    return events.select(pl.col("time") > pl.col("time").quantile(1 - share, "lower")).to_series()


def each_tail(events: pl.DataFrame, share: float) -> pl.Series:
    """The last share of each user's items, by first event. Ties fall at random; everyone keeps one."""
    first = pl.col("time").min() if "time" in events.columns else pl.lit(0)
    pairs = _shuffled(events.group_by(PAIR).agg(first=first)).sort("user", "first", "draw")
    kept = (pl.len() * (1 - share) + 1e-9).floor().clip(1)
    return _by_row(events, pairs.with_columns(held=(pl.int_range(pl.len()) >= kept).over("user")))


def _shuffled(pairs: pl.DataFrame, seed: int = 0) -> pl.DataFrame:
    """With a `draw` that depends on the ids alone, not on the order of rows."""
    user, item = (pairs[name].rank("dense").to_numpy() for name in PAIR)
    return pairs.with_columns(draw=scramble(seed, user, item)[: pairs.height])


def _by_row(events: pl.DataFrame, pairs: pl.DataFrame) -> pl.Series:
    return events.select(PAIR).join(pairs, on=PAIR, how="left", maintain_order="left")["held"]
