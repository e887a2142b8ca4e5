"""What a line of an order is worth: the item's price today, times the quantity that the customer would order."""

from dataclasses import dataclass, field

import numpy as np
import polars as pl
import polars.selectors as cs

from whyrec.corpus.attributes import price_field
from whyrec.corpus.corpus import Corpus
from whyrec.corpus.user_blocks import by_user_blocks
from whyrec.data.dataset import Dataset
from whyrec.data.pairs import PAIR
from whyrec.data.values.cells import places_in
from whyrec.runtime.arrays import Floats, Sparse, sparse
from whyrec.sources.base import SMALLEST_CROWD

SHRINK = 5  # lines of the usual size that every customer starts with
LATEST = 5  # lines whose median is an item's price today


@dataclass(frozen=True)
class LineValues:
    """All is empty if nothing has a price. `Chances` and `Customers` say what each field is."""

    items: Floats = field(default_factory=lambda: np.zeros(0))
    item_sizes: Floats = field(default_factory=lambda: np.zeros(0))
    user_sizes: Floats = field(default_factory=lambda: np.zeros(0))
    own_sizes: "Sparse | None" = None
    price_field: str = ""
    prices_paid: bool = False


def line_values(dataset: Dataset, corpus: Corpus) -> LineValues:
    named = price_field(dataset.attributes.get("items", {}))
    stated = dataset.items.filter(pl.col(named) > 0) if named in corpus.items.attributes.numbers else pl.DataFrame()
    if "price" not in dataset.events.columns and stated.is_empty():
        return LineValues()
    lines = _sized(_lines(dataset, corpus), "quantity" in dataset.events.columns)
    prices = _by_item(corpus, lines.drop_nulls("going"), pl.col("going").first())
    paid = True
    if stated.height:
        prices[places_in(corpus.items.ids, stated["item"]).to_numpy()] = stated[named].to_numpy()
        paid = named != "price" or int(np.count_nonzero(~np.isnan(prices))) > stated.height
    if np.isnan(prices).all():
        return LineValues()

    user, item, own = by_user_blocks(lines.select(*PAIR, "size"), _own_sizes)
    typical = np.nan_to_num(_by_item(corpus, lines, pl.col("size").log().median()))
    if len(own):  # one huge order of a rare item says nothing of what others would take
        rare = np.bincount(item, minlength=len(typical)) < SMALLEST_CROWD
        typical[rare] = typical[rare].clip(max=max(np.log(np.quantile(own, 0.9, method="lower")), 0))
    whose, excess = lines["user"].to_numpy(), np.log(lines["size"].to_numpy()) - typical[lines["item"].to_numpy()]
    total, counts = (np.bincount(whose, weights, len(corpus.users)) for weights in (excess, None))
    ratios = (
        sparse(own / np.exp(typical[item]), user, item, (len(corpus.users), len(typical))) if excess.any() else None
    )
    values, factors = (typical + np.log(prices)).round(6), (total / (counts + SHRINK)).round(6)
    return LineValues(values, typical.round(6), factors, ratios, named or "price", bool(paid))


def _lines(dataset: Dataset, corpus: Corpus) -> pl.DataFrame:
    """With all of user, item, time, price and quantity."""
    wanted = cs.by_name(*PAIR, "time", "price", "quantity", require_all=False)
    events = dataset.events.select(wanted)
    if "quantity" in dataset.feedback.columns:
        events = pl.concat([events, dataset.feedback.select(wanted).drop_nulls("quantity")], how="diagonal_relaxed")
    absent = {name: pl.lit(None, pl.Float64) for name in ("time", "price", "quantity") if name not in events.columns}
    places = [places_in(entities.ids, events[entities.noun]) for entities in (corpus.users, corpus.items)]
    events = events.with_columns(places, **absent).with_columns(pl.col("quantity").fill_null(1.0))
    # An order keyed in wrongly and then reversed may be an item's only line, and far too large.
    returns = events.filter(pl.col("quantity") < 0).select(*PAIR, -pl.col("quantity"))
    usable = (pl.col("quantity") > 0) & (pl.col("price") > 0).fill_null(True)
    usable &= ~pl.col("item").is_in(np.flatnonzero(corpus.sensitive).tolist())
    return events.filter(usable).join(returns, on=returns.columns, how="anti")


def _sized(lines: pl.DataFrame, counted: bool) -> pl.DataFrame:
    """With the item's `going` price and each line's `size`.

    Without quantities, a price that differs from line to line is the line's amount, and so shows its size.
    """
    price, priced = pl.col("price"), lines.drop_nulls("price")
    latest = price.sort_by("time", "price").tail(LATEST) if priced["time"].n_unique() > 1 else price
    going = latest.quantile(0.5, "lower")
    per_unit = pl.lit(True) if counted else (latest == going).mean() > 0.5
    items = priced.group_by("item").agg(per_unit=per_unit, going=going, usual=price.median())
    items = items.with_columns(going=pl.when("per_unit").then("going").otherwise("usual"))
    size = pl.col("quantity") * pl.when(~pl.col("per_unit")).then(price / pl.col("going")).fill_null(1.0)
    return lines.join(items, on="item", how="left").select(*PAIR, "going", size=size).sort(*PAIR, "size")


def _by_item(corpus: Corpus, lines: pl.DataFrame, figure: pl.Expr) -> Floats:
    """NaN for an item without lines."""
    figures, found = np.full(len(corpus.items), np.nan), lines.group_by("item").agg(figure.alias("figure"))
    figures[found["item"].to_numpy()] = found["figure"].to_numpy()
    return figures


def _own_sizes(lines: pl.DataFrame) -> list[Floats]:
    return [column.to_numpy() for column in lines.group_by(PAIR, maintain_order=True).agg(pl.col("size").median())]
