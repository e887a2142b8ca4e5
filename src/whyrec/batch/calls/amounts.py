"""How many to suggest, and at what price: the customer's own latest orders, with the item's as one more voice.

Each is a weighted median, so a suggestion is a pack size and a price that have really been used.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl

from whyrec.batch.calls.book import OrderBook
from whyrec.corpus.attributes import price_field
from whyrec.corpus.corpus import Corpus
from whyrec.runtime.arrays import Floats, Ints, largest
from whyrec.sources.base import SMALLEST_CROWD

OWN_LINES, ITEM_LINES = 6, 30  # the latest, that count
QUANTITY_WEIGHTS = np.append(0.85 ** np.arange(OWN_LINES), 0.9)  # from the customer's latest line back, then the item's
PRICE_WEIGHTS = 0.5 ** np.arange(OWN_LINES)
PRICE_HALF_LIFE = 14  # days
AROUND = 11  # lines of an item, whose median was its going price at the time
_APART = 100  # more than the logarithms of any two quantities are
ALIKE = 5  # products whose lines stand in for those of a new one


@dataclass(frozen=True)
class Amounts:
    book: OrderBook
    quantities: Floats  # by item, the usual one
    prices: Floats  # by item, today's
    packs: Floats  # the quantities that have been ordered of each item, as sorted `_keys`
    paid: Floats  # by line of the book, its price as it would be today
    sizes: Floats  # by user, their quantities over the usual
    own_price_weight: float  # against 1 for the item's
    digits: int  # of a quantity

    def of(self, user: int) -> tuple[Floats, Floats]:
        """By item, a quantity and a price."""
        lines, habits = self.book.lines, self.book.habits
        quantities, prices = self._scaled(self.sizes[user]), self.prices.copy()
        own, back = habits.of(user), np.arange(OWN_LINES)
        item, exists = habits.item[own], back < habits.orders[own, None]
        latest = ((habits.start[own] + habits.orders[own] - 1)[:, None] - back) * exists
        quantities[item] = _median(np.where(exists, lines.quantity[latest], 0), quantities[item], QUANTITY_WEIGHTS)
        weights = np.append(self.own_price_weight * PRICE_WEIGHTS, 1)
        prices[item] = _median(np.where(exists, self.paid[latest], 0), prices[item], weights)
        return quantities.round(self.digits).clip(10.0**-self.digits), prices.round(6)

    def _scaled(self, size: float) -> Floats:
        """By item, of the quantities in which it has sold, the nearest to its usual one times the size."""
        if size == 1:
            return self.quantities.copy()
        items = np.arange(len(self.quantities))
        wanted = _keys(items, self.quantities * size)
        above = self.packs.searchsorted(wanted).clip(1, len(self.packs) - 1)
        nearest = self.packs[above - (wanted - self.packs[above - 1] <= self.packs[above] - wanted)]
        return np.asarray(np.exp(nearest - items * _APART))


def _keys(items: Ints, quantities: Floats) -> Floats:
    """Numbers that sort by item, then by quantity."""
    keys: Floats = items * _APART + np.log(quantities)
    return keys


def _median(own: Floats, usual: Floats, weights: Floats) -> Floats:
    """By row. What is not above 0, such as the price of a free sample, has no weight."""
    table = np.column_stack((own, usual))
    order, rows = table.argsort(axis=1, kind="stable"), np.arange(len(table))
    reached = np.take_along_axis(weights * (table > 0), order, axis=1).cumsum(axis=1)
    middle = (reached >= reached[:, -1:] / 2).argmax(axis=1)
    return np.where(reached[:, -1] > 0, table[rows, order[rows, middle]], usual)


def amounts_of(corpus: Corpus, book: OrderBook, prices: Floats) -> Amounts:
    lines, quantity = book.lines, pl.col("quantity")
    frame = pl.DataFrame(lines._asdict()).with_row_index("row").sort("item", "day", "user")
    prices = _going(corpus, frame, prices)
    by_item = frame.group_by("item").agg(quantity.tail(ITEM_LINES).quantile(0.5, "lower"))
    usual, sizes = np.full(len(prices), np.nan), np.ones(book.users)
    usual[by_item["item"].to_numpy()] = by_item["quantity"].to_numpy()
    buyers = np.bincount(book.habits.item, minlength=len(prices))
    if len(frame):  # one huge order of a rare item says nothing of what others would take
        rare = buyers < SMALLEST_CROWD
        usual[rare] = usual[rare].clip(max=np.quantile(lines.quantity, 0.9, method="lower"))
    ratios = pl.DataFrame(
        {"user": lines.user, "ratio": np.log(lines.quantity.clip(1e-4) / usual[lines.item].clip(1e-4))}
    )
    by_user = ratios.group_by("user").agg(pl.col("ratio").median() * pl.len() / (pl.len() + 2))
    sizes[by_user["user"].to_numpy()] = np.exp(by_user["ratio"].to_numpy())
    if book.counted:
        _fill_unsold(corpus, usual, prices)
    digits = 0 if np.mean(lines.quantity % 1 > 0) < 0.01 else 2
    paid = _as_of_today(frame, prices)
    weight = _own_price_weight(book, paid, prices)
    usual = np.nan_to_num(usual, nan=1.0).round(digits).clip(10.0**-digits)
    packs, counts = np.unique(_keys(lines.item, lines.quantity.clip(10.0**-digits)), return_counts=True)
    packs = np.union1d(packs[counts > 1], _keys(np.arange(len(usual)), usual))
    return Amounts(book, usual, prices, packs, paid, sizes, weight, digits)


def _going(corpus: Corpus, lines: pl.DataFrame, prices: Floats) -> Floats:
    """A price list stands. Without one, the last five lines are a few hours of a best seller, and may be an offer."""
    known, price = corpus.items.attributes, pl.col("price")
    aged = 0.5 ** ((pl.col("day").max().over("item") - pl.col("day")) / PRICE_HALF_LIFE)
    latest = lines.filter(price.fill_nan(0) > 0).group_by("item").tail(ITEM_LINES)
    latest = latest.with_columns(weight=aged).sort("item", "price", "row")
    reached = pl.col("weight").cum_sum() >= pl.col("weight").sum() / 2
    medians, going = latest.group_by("item").agg(price.filter(reached).first().round_sig_figs(6)), prices.copy()
    going[medians["item"].to_numpy()] = medians["price"].to_numpy()
    return np.where(np.isclose(prices, known.numbers.get(price_field(known.kinds), np.nan)), prices, going)


def _fill_unsold(corpus: Corpus, usual: Floats, prices: Floats) -> None:
    """A new product sells in the quantities of those that it resembles, and in fewer if it is dearer."""
    sold = ~np.isnan(usual)
    for item in np.flatnonzero(~sold & (prices > 0)).tolist():
        cosines = corpus.resemblance.to_one(item) * sold
        nearest = largest(cosines, ALIKE)
        if len(nearest := nearest[cosines[nearest] > 0]):
            usual[item] = np.quantile(usual[nearest] * np.fmin(prices[nearest] / prices[item], 1), 0.5, method="lower")


def _as_of_today(lines: pl.DataFrame, prices: Floats) -> Floats:
    """Each price paid, moved as its item's going price has moved since. The lines are in order of item and day."""
    price = pl.when(pl.col("price").fill_nan(0) > 0).then("price")
    going = price.rolling_quantile(0.5, "lower", AROUND, min_samples=1, center=True).over("item")
    lines = lines.with_columns(going=going, today=prices[lines["item"].to_numpy()])
    latest = lines.group_by("item").agg(ratio=(pl.col("going") / pl.col("today")).fill_nan(None).last())
    usual_discount = latest.select(pl.col("ratio").median()).item() or 1.0  # from a price list
    moved = (pl.col("today") * usual_discount / pl.col("going")).fill_nan(1)
    scaled = (price * moved).round_sig_figs(6)
    today = pl.when((moved - 1).abs() < 1e-4).then(price).when(scaled > 0.5).then(scaled.round(2)).otherwise(scaled)
    return lines.sort("row").select(today).to_series().to_numpy()


def _own_price_weight(book: OrderBook, paid: Floats, prices: Floats) -> float:
    """The odds that a reorder's price was nearer the customer's last than the item's, where those differed.

    They are high where customers have prices of their own, and low where a price is the same for everyone.
    """
    lead = np.where(book.opens_pair, 0, np.abs(paid - prices[book.lines.item]) - np.abs(paid - np.roll(paid, 1)))
    return round(float((np.count_nonzero(lead > 1e-6) + 6) / (np.count_nonzero(lead < -1e-6) + 3)), 3)
