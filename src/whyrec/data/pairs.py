"""From events to one verdict for each user and item.

The rule: the latest decisive event stands. A rating, a dislike and a full-weight event are decisive, and
at one time a rating comes last, then the higher value. With only glances, the strongest counts.
"""

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from whyrec.corpus.corpus import Occasions
from whyrec.corpus.histories import Histories
from whyrec.corpus.runs import highest, opens_run, paired
from whyrec.corpus.user_blocks import by_user_blocks
from whyrec.runtime.arrays import Floats, Ints

PAIR = ["user", "item"]


def net_of_returns(events: pl.DataFrame) -> pl.DataFrame:
    """Without returns, and without the purchases of a pair whose returns leave nothing."""
    has_returns = events.select((pl.col("quantity") < 0).any()).item()
    return events.filter(outlasts_returns(events)) if has_returns else events


def outlasts_returns(events: pl.DataFrame) -> pl.Series:
    """By event, whether `net_of_returns` keeps it."""
    returned = pl.col("quantity") < 0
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
    is_emptied = events.select(PAIR).join(emptied, on=PAIR, how="left", maintain_order="left")["emptied"]
    return events.select(~returned & ~(purchase & is_emptied.fill_null(False))).to_series()


def histories_of(events: pl.DataFrame, user_count: int) -> Histories:
    """`events` is indexed and net of returns."""
    user, item, strength, held, rating, kind, first, last, later, times, by_times, by_quantity = by_user_blocks(
        events, _pairs_of
    )
    # Coming back says more than a large order; where nobody comes back, quantity (plays, units) is used.
    intensity = by_times if np.count_nonzero(times > 1) > 0.02 * len(times) else by_quantity
    starts = user.searchsorted(np.arange(user_count + 1, dtype=user.dtype))
    return Histories(starts, item, strength, intensity, held, first, last, later, times, rating, kind)


def _pairs_of(events: pl.DataFrame) -> list[Floats]:
    keys = paired(events["user"].to_numpy(), events["item"].to_numpy())
    order = slice(None) if (keys[1:] >= keys[:-1]).all() else keys.argsort(kind="stable")
    user, item, time, strength, rating, kind, quantity, occasion = (
        events[name].to_numpy()[order] for name in (*PAIR, "time", "strength", "rating", "kind", "quantity", "occasion")
    )
    opens = opens_run(keys[order])
    starts, pair = np.flatnonzero(opens), opens.cumsum() - 1
    rated = ~np.isnan(rating)
    decisive = rated | (strength >= 1) | (strength < 0)
    verdict = highest(pair, decisive, np.where(decisive, time, 0), rated, strength, kind, quantity)
    held = decisive[verdict]
    # A glance at something already had does not make the having recent.
    counted = decisive == held[pair]
    first, last = np.full(len(starts), np.inf), np.full(len(starts), -np.inf)
    np.minimum.at(first, pair[counted], time[counted])
    np.maximum.at(last, pair[counted], time[counted])
    visits = np.sort(paired(pair, occasion)[decisive])
    times = np.bincount(visits[opens_run(visits)] >> 32, minlength=len(starts)).clip(1)
    row = opens_run(user[starts]).cumsum() - 1
    return [
        user[starts],
        item[starts].astype(np.int32),
        strength[verdict].astype(np.float32),
        held,
        rating[verdict].astype(np.float32),
        kind[verdict].astype(np.int32),
        first,
        last,
        _later(row, last),
        times.astype(np.int32),
        _intensity(row, times),
        _intensity(row, np.bincount(pair, quantity).clip(1e-3)),
    ]


def _later(row: Ints, last: Floats) -> Ints:
    """By entry, how many of its row's are later."""
    by_time = (-last).argsort()
    order = by_time[np.sort(paired(row[by_time], np.arange(len(row)))) & 0xFFFFFFFF]
    places, later = np.arange(len(row)), np.empty(len(row), np.int32)
    tie_start, row_start = (np.maximum.accumulate(places * opens_run(*by)) for by in ((row, last[order]), (row,)))
    later[order] = tie_start - row_start
    return later


def _intensity(row: Ints, amounts: Floats) -> Floats:
    logs = np.log1p(amounts)
    relative: Floats = (logs / (np.bincount(row, logs) / np.bincount(row))[row]).astype(np.float32)
    return relative


def occasions_of(events: pl.DataFrame, item_count: int) -> Occasions:
    item, strength, sizes, user, time = by_user_blocks(events, _occasions_of)
    starts = np.append(0, sizes.cumsum()).astype(np.int32 if len(item) < 2**31 else np.int64)
    return Occasions(csr_array((strength, item, starts), shape=(len(user), item_count)), user, time)


def _occasions_of(events: pl.DataFrame) -> list[Floats]:
    liked = events.select(*PAIR, "time", "strength", "occasion").filter(pl.col("strength") > 0)
    order = paired(liked["occasion"].to_numpy(), liked["item"].to_numpy()).argsort()
    user, item, time, strength, occasion = (column.to_numpy()[order] for column in liked)
    entries, rows = np.flatnonzero(opens_run(occasion, item)), np.flatnonzero(opens_run(occasion))
    return [
        item[entries].astype(np.int32),
        np.maximum.reduceat(strength, entries).astype(np.float32),
        np.diff(np.flatnonzero(opens_run(occasion[entries])), append=len(entries)).astype(np.int32),
        user[rows],
        np.minimum.reduceat(time, rows),
    ]
