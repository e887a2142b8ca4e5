"""An export as lines of orders, and the days that it covers."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, date, datetime

import numpy as np
import polars as pl

from whyrec.corpus.attributes import price_field
from whyrec.corpus.bulk import period_of, strays
from whyrec.corpus.histories import DAY
from whyrec.corpus.id_forms import SALESFORCE
from whyrec.corpus.signals import RETURN_KINDS, SignalSettings, kind_name
from whyrec.data.dataset import Dataset
from whyrec.data.events import has, seconds, signals_of
from whyrec.data.id_joining import fuller_forms
from whyrec.data.sales import is_rating
from whyrec.errors import DataError
from whyrec.lifecycle.costs import unit_costs

MONEY = ("revenue", "margin")
_RUN = 10  # customers whose orders since the start are no stray rows, however few
_LONGEST_CLOSURE = 4  # days without a sale that may be a holiday weekend


@dataclass(frozen=True)
class Sales:
    """Times are in days since 1970."""

    # user, item, time; `orders` is 1 on one line of each order; `units`, and those of `MONEY` that are known
    lines: pl.DataFrame
    users: pl.Series  # every id in the export, with or without an order
    spellings: Mapping[str, Mapping[str, str]]  # of users and of items
    start: float
    end: float  # the midnight after the last day
    closure: float  # the most days on end without trade, of late
    dated: bool  # whether its times are only dates
    notes: list[str]

    @property
    def money(self) -> list[str]:
        return [name for name in MONEY if name in self.lines.columns]

    def spelled(self, noun: str, ids: pl.Series) -> pl.Series:
        """Another table's ids as the export has them, whichever of the two has lost its zeros to a spreadsheet."""
        own = self.users if noun == "user" else self.lines["item"]
        ids = ids.replace(dict(self.spellings[noun])) if self.spellings[noun] else ids
        theirs, ours = fuller_forms([ids, own])
        ids = ids.replace(theirs) if theirs else ids
        ids = ids.replace({full: short for short, full in ours.items()}) if ours else ids
        return ids.replace(recased) if (recased := _recased(ids, own)) else ids


def _recased(ids: pl.Series, own: pl.Series) -> dict[str, str]:
    """The `ids` that `own` has only in another case. Not where case tells ids apart, on either side or by its kind."""
    lacking = ids.filter(~ids.is_in(own.implode()))
    if not lacking.str.contains(r"\p{L}").any():
        return {}
    key = pl.col("id").str.to_lowercase().alias("key")
    theirs, ours = (side.unique().to_frame("id").with_columns(key).unique("key", keep="none") for side in (ids, own))
    pairs = theirs.join(ours, on="key").filter(
        pl.col("id") != pl.col("id_right"), ~pl.col("id").str.contains(SALESFORCE)
    )
    return dict(pairs.select("id", "id_right").iter_rows())


def day_of(days: float) -> date:
    return datetime.fromtimestamp(days * DAY, UTC).date()


def sales_of(dataset: Dataset, settings: SignalSettings, cost: str | None = None, begun: float = np.inf) -> Sales:
    """Without events, a won deal is an order. `cost` names a column, and `begun` is when an experiment began."""
    events, notes = dataset.events, list[str]()
    if events.is_empty() and "user" in dataset.deals.columns:
        events = _won_deals(dataset, notes)
    if events.is_empty() or "time" not in events.columns:
        raise DataError("An effect is measured on orders that have a customer and a date. Export those columns too.")
    times = events.select(seconds(events)).to_series().to_numpy()
    whose, since = events["user"].hash().to_numpy().view(np.int64), times >= begun // 1 * DAY
    first, last = period_of(times, whose)
    if last < begun * DAY and len(np.unique(whose[since])) >= _RUN:  # the time between was not exported
        last = period_of(times[since], whose[since])[1]
    days = np.unique(times[(times > last - 56 * DAY) & (times <= last)] // DAY)
    closure = min(np.diff(days).max(initial=1) - 1, _LONGEST_CLOSURE)
    dated = np.count_nonzero(times % DAY) <= strays(len(times))
    lines = _lines(events, dataset, settings, cost, notes)
    users = pl.concat([events["user"].unique(), dataset.users["user"]]).unique()
    spellings = {noun: dataset.spellings(noun) for noun in ("user", "item")}
    return Sales(lines, users, spellings, first // DAY, last // DAY + 1, float(closure), bool(dated), notes)


def _won_deals(dataset: Dataset, notes: list[str]) -> pl.DataFrame:
    """As events. A deal that several partners won is still one order, with one price."""
    won, named = dataset.deals.filter("won"), price_field(dataset.attributes.get("deals", {}))
    won = won.drop_nulls(pl.selectors.matches("^(user|item|time)$"))
    basket = pl.col("deal") if "deal" in won.columns else pl.lit(None, pl.String)
    price = {"price": pl.col(named) * (basket.is_null() | basket.is_first_distinct())} if named else {}
    notes.append(f"Each won deal counts as an order{f', worth its {named!r}' * bool(named)}.")
    return won.with_columns(basket=basket).select(pl.col(r"^(user|item|time|basket)$"), **price)


def _lines(
    events: pl.DataFrame, dataset: Dataset, settings: SignalSettings, cost: str | None, notes: list[str]
) -> pl.DataFrame:
    units = pl.col("quantity").fill_null(1.0) if "quantity" in events.columns else pl.lit(1.0)
    if "kind" in events.columns:
        signals, kind = signals_of(events, settings)[0], pl.col("kind").fill_null("")
        weights = dict(zip(signals.kinds, signals.weights, strict=True))
        kinds = {own: kind_name(own) for own in events["kind"].unique().fill_null("")}
        returns = [own for own, name in kinds.items() if name in RETURN_KINDS]
        sold = [own for own, name in kinds.items() if weights[name] >= 1 and not is_rating(name)]
        events = events.filter(kind.is_in([*sold, *returns]))
        units = pl.when(kind.is_in(returns)).then(-units.abs()).otherwise(units)
    events = events.with_columns(units=units).filter(pl.col("units") != 0)
    basket = pl.col("basket") if "basket" in events.columns else pl.lit(None, pl.String)
    order = pl.struct("user", basket.alias("basket"), pl.when(basket.is_null()).then("time"), pl.col("units") > 0)
    columns = {"time": seconds(events) / DAY, "orders": (order.is_first_distinct() & (pl.col("units") > 0)).cast(float)}
    if (price := _price(events, dataset, notes)) is not None:
        columns["revenue"] = pl.col("units") * price
    if (costs := unit_costs(events, price, dataset, cost, notes)) is not None:
        columns["margin"] = (columns["revenue"] - pl.col("units") * costs).fill_null(0.0)
    return events.select("user", "item", "units", **columns)


def _price(events: pl.DataFrame, dataset: Dataset, notes: list[str]) -> pl.Series | None:
    """What was paid or, failing that, the item's listed price."""
    price = events["price"] if has(events, "price") else pl.repeat(None, events.height, dtype=pl.Float64, eager=True)
    if price.has_nulls() and (named := price_field(dataset.attributes.get("items", {}))):
        listed = events["item"].replace_strict(dataset.items["item"], dataset.items[named], default=None)
        price = price.fill_null(listed.cast(pl.Float64))
    if not price.count():
        return None
    if count := price.null_count():
        notes.append(f"{count:,} of the export's {len(price):,} lines have no price, and add nothing to revenue.")
    return price.abs().fill_null(0.0)
