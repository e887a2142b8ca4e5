"""Which events to hold out. Each function marks rows; a user and item never fall on both sides as new."""

import polars as pl

from whyrec.runtime.arrays import scramble

PAIR = ["user", "item"]


def after_cutoff(events: pl.DataFrame, share: float) -> pl.Series:
    """The latest share of the events, cut at one moment for everyone; or the last moment, if that holds more."""
    time = pl.col("time")
    cutoff = pl.min_horizontal(time.quantile(1 - share, "lower"), time.filter(time < time.max()).max())
    return events.select(time > cutoff).to_series()


def each_tail(events: pl.DataFrame, share: float, seed: int = 0) -> pl.Series:
    """The last share of each user's items, by first event. Ties fall at random; everyone keeps one."""
    return _after_first(events, (pl.len() * (1 - share) + 1e-9).floor(), seed)


def each_last(events: pl.DataFrame, seed: int = 0) -> pl.Series:
    """The last item of each user who has several."""
    return _after_first(events, pl.len() - 1, seed)


def random_pairs(events: pl.DataFrame, share: float, seed: int = 0) -> pl.Series:
    """A share of the pairs, each with all its events."""
    pairs = _shuffled(events.select(PAIR).unique(), seed)
    return _by_row(events, pairs.with_columns(held=pl.col("draw").rank("ordinal") <= share * pl.len()))


def whole_groups(groups: pl.Series, share: float, seed: int = 0) -> pl.Series:
    """Every row of a random share of the users or deals."""
    draws = pl.Series(scramble(seed, groups.rank("dense").to_numpy())[: len(groups)])
    return draws.rank("dense") <= share * groups.n_unique()


def _after_first(events: pl.DataFrame, kept: pl.Expr, seed: int) -> pl.Series:
    first = pl.col("time").min() if "time" in events.columns else pl.lit(0)
    pairs = _shuffled(events.group_by(PAIR).agg(first=first), seed).sort("user", "first", "draw")
    return _by_row(events, pairs.with_columns(held=(pl.int_range(pl.len()) >= kept.clip(1)).over("user")))


def _shuffled(pairs: pl.DataFrame, seed: int = 0) -> pl.DataFrame:
    """With a `draw` that depends on the ids alone, not on the order of rows."""
    user, item = (pairs[name].rank("dense").to_numpy() for name in PAIR)
    return pairs.with_columns(draw=scramble(seed, user, item)[: pairs.height])


def _by_row(events: pl.DataFrame, pairs: pl.DataFrame) -> pl.Series:
    return events.select(PAIR).join(pairs, on=PAIR, how="left", maintain_order="left")["held"]
