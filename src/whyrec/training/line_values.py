"""What a line of an order is typically worth: the item's median, times a factor for the customer."""

import numpy as np
import polars as pl
import polars.selectors as cs

from whyrec.corpus.attributes import plain
from whyrec.corpus.corpus import Corpus
from whyrec.corpus.entities import Entities
from whyrec.data.dataset import Dataset
from whyrec.data.values.cells import places_in
from whyrec.runtime.arrays import Floats

SHRINK = 5  # lines of the usual size that every customer starts with


def line_values(dataset: Dataset, corpus: Corpus) -> tuple[Floats, Floats]:
    """Logs, by item (NaN without a price) and by user. Both are empty if nothing has a price."""
    listed = _list_prices(dataset)
    if listed.is_empty() and "price" not in dataset.events.columns:
        return np.zeros(0), np.zeros(0)
    list_prices = _in_order(corpus.items, listed["item"], listed["_listed"])
    events = dataset.events.select(cs.by_name("user", "item", "price", "quantity", require_all=False))
    events = events.with_columns(
        places_in(entities.ids, events[entities.noun]) for entities in (corpus.users, corpus.items)
    )
    price = pl.lit(list_prices).gather(pl.col("item"))
    price = pl.col("price").fill_null(price) if "price" in events.columns else price
    quantity = pl.col("quantity").fill_null(1.0) if "quantity" in events.columns else pl.lit(1.0)
    usable = (price > 0) & (quantity > 0) & ~pl.col("item").is_in(np.flatnonzero(corpus.sensitive).tolist())
    usable &= ~pl.int_range(pl.len(), dtype=pl.UInt32).is_in(_sent_back(events).implode())
    lines = events.select("user", "item", log=(price * quantity).log()).filter(events.select(usable).to_series())
    del events
    medians = lines.group_by("item").agg(pl.col("log").median())
    by_item = list_prices.log().scatter(medians["item"], medians["log"]).to_numpy()
    if np.isnan(by_item).all():
        return np.zeros(0), np.zeros(0)
    user, item, log = (column.to_numpy() for column in lines)
    excess, counts = (np.bincount(user, weights, len(corpus.users)) for weights in (log - by_item[item], None))
    return by_item.round(6), (excess / (counts + SHRINK)).round(6)


def _sent_back(events: pl.DataFrame) -> pl.Series:
    """Their rows. An order keyed in wrongly and then reversed may be an item's only line, and far too large."""
    if "quantity" not in events.columns:
        return pl.Series(dtype=pl.UInt32)
    returns = events.filter(pl.col("quantity") < 0).select("user", "item", -pl.col("quantity"))
    return events.with_row_index("row").join(returns, on=returns.columns, how="semi")["row"]


def _list_prices(dataset: Dataset) -> pl.DataFrame:
    """From the items' number field `price` or, failing that, their only one with the word in its name."""
    kinds = dataset.attributes.get("items", {})
    named = [name for name, kind in kinds.items() if kind == "number" and "price" in plain(name)]
    named = [name for name in named if plain(name) == "price"] or named
    if len(named) != 1 or named[0] in dataset.marks.attributes:
        return pl.DataFrame(schema={"item": pl.String, "_listed": pl.Float64})
    return dataset.items.select("item", _listed=pl.col(named[0]).cast(pl.Float64)).filter(pl.col("_listed") > 0)


def _in_order(entities: Entities, ids: pl.Series, values: pl.Series) -> pl.Series:
    return pl.repeat(None, len(entities), dtype=pl.Float64, eager=True).scatter(places_in(entities.ids, ids), values)
