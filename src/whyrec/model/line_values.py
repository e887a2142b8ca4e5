"""What a line of an order is typically worth: the item's median, times a factor for the customer."""

import numpy as np
import polars as pl

from whyrec.arrays import Floats
from whyrec.data.attributes import plain
from whyrec.data.corpus import Corpus
from whyrec.data.dataset import Dataset
from whyrec.data.roster import Roster

SHRINK = 5  # lines of the usual size that every customer starts with


def line_values(dataset: Dataset, corpus: Corpus) -> tuple[Floats, Floats]:
    """Logs, by item (NaN without a price) and by user. Both are empty if nothing has a price."""
    listed = _list_prices(dataset)
    stated = pl.col("price") if "price" in dataset.events.columns else pl.lit(None, pl.Float64)
    if listed.is_empty() and "price" not in dataset.events.columns:
        return np.zeros(0), np.zeros(0)
    quantity = pl.col("quantity").fill_null(1.0) if "quantity" in dataset.events.columns else pl.lit(1.0)
    lines = (
        _not_sent_back(dataset.events)
        .join(listed, on="item", how="left", maintain_order="left")
        .with_columns(_price=stated.fill_null(pl.col("_listed")), _quantity=quantity)
        .filter(pl.col("_price") > 0, pl.col("_quantity") > 0, ~pl.col("item").is_in(dataset.marks.items))
        .select("user", "item", log=(pl.col("_price") * pl.col("_quantity")).log())
        .with_columns(typical=pl.col("log").median().over("item"))
    )
    unsold = listed.select("item", log=pl.col("_listed").log())
    by_item = pl.concat([lines.select("item", log="typical"), unsold]).unique("item", keep="first")
    by_user = lines.group_by("user").agg(log=(pl.col("log") - pl.col("typical")).sum() / (pl.len() + SHRINK))
    if by_item.is_empty():
        return np.zeros(0), np.zeros(0)
    return _in_order(corpus.items, by_item, np.nan), _in_order(corpus.users, by_user, 0.0)


def _not_sent_back(events: pl.DataFrame) -> pl.DataFrame:
    """An order keyed in wrongly and then reversed may be an item's only line, and thousands of times too large."""
    if "quantity" not in events.columns:
        return events
    returns = events.filter(pl.col("quantity") < 0).select("user", "item", -pl.col("quantity"))
    return events.join(returns, on=returns.columns, how="anti", maintain_order="left")


def _list_prices(dataset: Dataset) -> pl.DataFrame:
    """From the items' number field `price` or, failing that, their only one with the word in its name."""
    kinds = dataset.attributes.get("items", {})
    named = [name for name, kind in kinds.items() if kind == "number" and "price" in plain(name)]
    named = [name for name in named if plain(name) == "price"] or named
    if len(named) != 1 or named[0] in dataset.marks.attributes:
        return pl.DataFrame(schema={"item": pl.String, "_listed": pl.Float64})
    return dataset.items.select("item", _listed=pl.col(named[0]).cast(pl.Float64)).filter(pl.col("_listed") > 0)


def _in_order(roster: Roster, logs: pl.DataFrame, otherwise: float) -> Floats:
    ordered = pl.DataFrame({roster.noun: roster.ids}).join(logs, on=roster.noun, how="left", maintain_order="left")
    return ordered["log"].fill_null(otherwise).round(6).to_numpy()
