"""Deals and dealings between companies, in indexed form."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from whyrec.corpus.bulk import period_of
from whyrec.corpus.corpus import Connections
from whyrec.corpus.deals import Deals
from whyrec.corpus.signals import ANSWERS, Signals
from whyrec.data.events import seconds
from whyrec.data.features import encode
from whyrec.runtime.arrays import scramble

LONGEST_KEPT = 400  # characters of a deal's text, to cite it and to read its meaning


def deals_of(table: pl.DataFrame, kinds: Mapping[str, str], partner_count: int) -> Deals:
    """`table` has places for ids, and is in an order that follows from its contents."""
    row = pl.int_range(pl.len())
    deal = pl.col("deal").rank("dense").fill_null(pl.len() + 1 + row) if "deal" in table.columns else row
    table = table.with_columns(deal=deal.cast(pl.Int64), time=seconds(table))
    # A deal is settled when its last row is. Without times, deals take an arbitrary but repeatable order.
    timed = table["time"].n_unique() > 1
    order = pl.col("time").max().over("deal") if timed else pl.Series(scramble(table["deal"].to_numpy())[: len(table)])
    table = table.with_columns(_order=order).sort("_order", "deal", maintain_order=True)
    times = table["_order" if timed else "time"].to_numpy()
    return Deals(
        partner=table["item"].to_numpy(),
        won=table["won"].to_numpy(),
        time=times.clip(*period_of(times, table["deal"].to_numpy())),  # deals age by the last one's time
        moment=table["_order"].rank("dense").cast(pl.Int32).to_numpy(),
        deal=table["deal"].to_numpy(),
        user=table["user"].fill_null(-1).to_numpy() if "user" in table.columns else np.full(len(table), -1, np.int32),
        attributes=encode(table, kinds),
        partner_count=partner_count,
        texts=_texts(table, sorted(name for name, kind in kinds.items() if kind == "text")),
    )


def _texts(table: pl.DataFrame, fields: list[str]) -> list[str]:
    if not fields:
        return []
    joined = pl.concat_str(fields, separator=". ", ignore_nulls=True).str.replace_all(r"\s+", " ")
    texts: list[str] = table.select(joined.str.slice(0, LONGEST_KEPT)).to_series().to_list()
    return texts


def with_won_deals(events: pl.DataFrame, deals: pl.DataFrame) -> pl.DataFrame:
    """A deal that a partner won for a company is also something that they did together."""
    if "user" not in deals.columns:
        return events
    timed = "time" in deals.columns and ("time" in events.columns or events.is_empty())
    won = deals.filter("won", pl.col("user").is_not_null()).select("user", "item", *["time"] * timed)
    if "time" in events.columns and not timed:
        won = won.with_columns(time=pl.lit(events["time"].min(), events["time"].dtype))
    return pl.concat([events, won], how="diagonal_relaxed")


def connections_of(events: pl.DataFrame, signals: Signals) -> Connections:
    """Each pair's latest answer or, if there never was one, the open request."""
    answers = {at: ANSWERS[kind] for at, kind in enumerate(signals.kinds) if kind in ANSWERS}
    pairs = (
        events.filter(pl.col("kind").is_in(list(answers)))
        .with_columns(answer=pl.col("kind").replace_strict(answers, default=0, return_dtype=pl.Int8))
        .sort("user", "item", pl.col("answer") != 0, "time", "answer")
        .unique(["user", "item"], keep="last", maintain_order=True)
    )
    return Connections(*(pairs[name].to_numpy() for name in ("user", "item", "answer")))
