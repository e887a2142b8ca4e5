"""From events to one verdict for each user and item.

The rule: the latest decisive event stands. A rating, a dislike and a full-weight event are decisive, and
at one time a rating comes last, then the higher value. With only glances, the strongest counts.
"""

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from whyrec.corpus.corpus import Occasions
from whyrec.corpus.histories import Histories
from whyrec.corpus.lines import Lines
from whyrec.corpus.runs import highest, opens_run, paired
from whyrec.corpus.user_blocks import by_user_blocks
from whyrec.runtime.arrays import Floats, Ints, Sparse, sparse

PAIR = ["user", "item"]
PURCHASE = (pl.col("strength") >= 1) & pl.col("rating").is_null()
VERDICT = (pl.col("strength") < 0) | pl.col("rating").is_not_null()


def net_of_returns(events: pl.DataFrame) -> pl.DataFrame:
    """Without returns, and without the purchases that they cancel in full."""
    has_returns = events.select((pl.col("quantity") < 0).any()).item()
    return events.filter(outlasts_returns(events)) if has_returns else events


def outlasts_returns(events: pl.DataFrame) -> pl.Series:
    """By event, whether `net_of_returns` keeps it. A return cancels the latest purchases before it."""
    quantity = pl.col("quantity")
    balance = quantity.cum_sum()
    left = balance.cum_min(reverse=True) - (balance - quantity)
    cancelled = (
        events.select(*PAIR, "time", quantity, moves=(quantity < 0) | PURCHASE)
        .with_row_index("row")
        .filter("moves")
        .join(events.filter(quantity < 0), on=PAIR, how="semi")
        .sort("time", "quantity", descending=[False, True])
        .filter((left <= 1e-6 * quantity).over(PAIR))
    )
    return events.select(quantity >= 0).to_series().scatter(cancelled["row"].sort(), False)


def lines_of(events: pl.DataFrame, user_count: int) -> Lines:
    """`events` is indexed, and still has its returns."""
    user, *columns = by_user_blocks(events, _lines_of)
    return Lines(user.searchsorted(np.arange(user_count + 1)), *columns)


def _lines_of(events: pl.DataFrame) -> list[Floats]:
    wanted = events.filter(pl.col("logged") | (pl.col("quantity") != 1)).select(PAIR)
    if events.select(PURCHASE.any() & VERDICT.any()).item():
        wanted = wanted.vstack(events.filter(VERDICT).select(PAIR).join(events.filter(PURCHASE), on=PAIR, how="semi"))
    narrow = pl.col("kind").cast(pl.Int32), pl.col("rating", "quantity").cast(pl.Float32)
    kept = events.join(wanted, on=PAIR, how="semi").select(*PAIR, *narrow, "time", "logged")
    return [column.to_numpy() for column in kept.sort(pl.all())]


def lapsed_of(events: pl.DataFrame, past: Histories, item_count: int) -> Sparse:
    """`Corpus.lapsed`, from the events that `past` was made of. To rate an item is to have had it."""
    against = np.flatnonzero(past.held & (past.strength <= 0))
    pairs = pl.DataFrame(
        {"user": past.starts.searchsorted(against, "right") - 1, "item": past.item[against]}, events.select(PAIR).schema
    )
    if pairs.height:
        pairs = pairs.join(events.filter(PURCHASE | pl.col("rating").is_not_null()).select(PAIR), on=PAIR, how="semi")
    return sparse(np.ones(pairs.height), pairs["user"].to_numpy(), pairs["item"].to_numpy(), (len(past), item_count))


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
