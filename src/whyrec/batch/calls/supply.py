"""What can be delivered, and what it costs: from the items' columns, or from a file given at the time of asking."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from whyrec.batch.calls.spelled_ids import Finder
from whyrec.corpus.corpus import Corpus
from whyrec.corpus.entities import Entities
from whyrec.corpus.trade_fields import trade_role
from whyrec.data.formats.files import read_text_table
from whyrec.data.schema import name_key
from whyrec.data.values.cells import examples, is_missing
from whyrec.data.values.flags import flag_of
from whyrec.data.values.numbers import parse_numbers
from whyrec.data.vocabulary import name_score
from whyrec.errors import DataError, QueryError, suggestion
from whyrec.runtime.arrays import Floats, Ints, Mask

_OUT = re.compile(
    "(temporarily|currently)?(outofstock|nostock|notinstock|soldout|unavailable|notavailable|discontinued|delisted"
    "|(on)?backorder(ed)?|preorder|endoflife|oos|out|ausverkauft|nichtlieferbar|agotado|epuise|esgotado)"
)
_IN = re.compile("in|instock|available|(low|limited)(stock|availability)?|ok|lieferbar|auflager|disponible|enstock")


@dataclass(frozen=True)
class Supply:
    """By item."""

    stock: Floats | None  # infinite where it is not counted; None without a column
    costs: Floats | None  # of one unit; NaN where it is not known


class ItemColumn(NamedTuple):
    name: str
    origin: str
    cells: pl.Series  # as text
    items: Ints  # by cell

    def __str__(self) -> str:
        return f"The column {self.name!r} of {self.origin}"

    def refuse(self, bad: Mask, what: str, advice: str) -> None:
        if bad.any():
            cells = self.cells.filter(pl.Series(bad))
            raise DataError(f"{self} has no {what} in {len(cells):,} of its cells: {examples(cells)}. {advice}")


def supply_of(corpus: Corpus, prices: Floats, file: Path | None, cost: str | None, notes: list[str]) -> Supply:
    """A file's columns take the place of the model's. Partners have no stock, whatever their fields are called."""
    filed, known = _read(file, corpus.items, notes) if file else {}, corpus.items.attributes
    fields = [name for name in known.fields if not corpus.two_sided and known.kinds[name] != "text"]
    stocks = [filed[name] for name in filed if trade_role(name) in ("stock", "shortage")]
    if file and not stocks and name_key(cost or "") not in map(name_key, filed):
        raise DataError(
            f"{file.name} has no column of stock: it has {', '.join(map(repr, filed))}. "
            "Head that column 'stock' or 'available'."
        )
    stocks = stocks or [_field(corpus.items, name) for name in fields if trade_role(name) in ("stock", "shortage")]
    sold = ~np.isnan(prices) if (prices > 0).any() else np.ones(len(prices), bool)
    sold &= ~corpus.unquoted & ~corpus.sensitive
    stock = np.fmin.reduce([_stock(column, len(prices)) for column in stocks]) if stocks else None
    if stock is not None:
        _note_lack(corpus.items, np.isnan(stock) & sold, stocks[0], "They are taken to be in stock.", notes)
        stock = np.where(np.isnan(stock), np.inf, stock)

    names = [*filed, *fields]
    if cost is not None:
        if not (named := [name for name in names if name_key(name) == name_key(cost)]):
            raise QueryError(f"The items have no column {cost!r} to take costs from. {suggestion(cost, names)}".strip())
        if not (prices > 0).any():
            raise QueryError(f"A margin needs prices beside {cost!r}. Add a `price` column, and fit again.")
    else:
        named = [name for name in names if trade_role(name) in ("cost", "margin") and (prices > 0).any()]
        named.sort(key=lambda name: (name not in filed, trade_role(name)))
    if not named:
        return Supply(stock, None)
    column = filed.get(named[0]) or _field(corpus.items, named[0])
    costs = costs_of(column, prices, notes)
    lack = "Their margins are left empty, and they are ranked as if they had the usual one."
    _note_lack(corpus.items, np.isnan(costs) & sold, column, lack, notes)
    return Supply(stock, costs)


def _note_lack(items: Entities, lacking: Mask, column: ItemColumn, outcome: str, notes: list[str]) -> None:
    if count := int(lacking.sum()):
        such = f"{count:,} product{'s' * (count != 1)}, such as {items.named(int(lacking.argmax()))}"
        notes.append(f"{column} gives no figure for {such}. {outcome}")


def _field(items: Entities, name: str) -> ItemColumn:
    cells = [";".join(items.attributes.exact(at, name)) or None for at in range(len(items))]
    return ItemColumn(name, "the items", pl.Series(name, cells, pl.String), np.arange(len(items)))


def _read(path: Path, items: Entities, notes: list[str]) -> Mapping[str, ItemColumn]:
    table, finder = read_text_table(path), Finder(items)
    keys = sorted(
        (name for name in table.columns if not trade_role(name)), key=lambda n: -name_score("items", "item", n)
    )
    found = [[finder.find(cell, title=cell) for cell in table[name]] for name in keys]
    places = max(found, key=lambda places: len(set(places) - {None}), default=[])
    known = [place is not None for place in places]
    if not any(known):
        raise DataError(
            f"No column of {path.name} holds this model's item ids. Add them, such as {items.ids[0]!r}, under 'item'."
        )
    if strangers := known.count(False):
        notes.append(f"{strangers:,} rows of {path.name} name a product that this model lacks, and were passed over.")
    rows = np.array([place for place in places if place is not None])
    return {column.name: ItemColumn(column.name, path.name, column, rows) for column in table.filter(known)}


def _numbers(column: ItemColumn) -> tuple[Floats, Mask]:
    """And the filled cells that hold none."""
    filled = ~is_missing(column.cells).fill_null(True).to_numpy()
    if not filled.any():
        raise DataError(f"{column} is empty. Fill it, or leave it out.")
    numbers = parse_numbers(column.cells, table="items").to_numpy().copy()
    return numbers, filled & np.isnan(numbers)


def _stock(column: ItemColumn, size: int) -> Floats:
    """NaN where nothing is said. An item's rows add up, as those of several warehouses should."""
    counts, worded = _numbers(column)
    is_shortage = trade_role(column.name) == "shortage"
    if is_shortage or set(counts[~np.isnan(counts)].tolist()) <= {0, 1}:  # a flag
        counts = np.where(np.isnan(counts), np.nan, np.where((counts > 0) != is_shortage, np.inf, 0))
    meanings = {cell: _stock_word(cell, is_shortage) for cell in column.cells.filter(pl.Series(worded)).unique()}
    counts[worded] = [meanings[cell] for cell in column.cells.filter(pl.Series(worded))]
    advice = "Give a number, yes or no, or 'in stock' or 'out of stock'; or give today's figures as --stock."
    column.refuse(worded & np.isnan(counts), "stock figure", advice)
    said = ~np.isnan(counts) | is_shortage
    stock = np.bincount(column.items[said], np.where(np.isnan(counts), np.inf, counts.clip(0))[said], size)
    return np.where(np.bincount(column.items[said], minlength=size) > 0, stock, np.nan)


def _stock_word(cell: str, is_shortage: bool) -> float:
    if (flag := flag_of(cell)) is not None:
        return np.inf if flag != is_shortage else 0
    key = name_key(cell.rpartition("/")[2])  # a feed may have https://schema.org/InStock
    return 0 if _OUT.fullmatch(key) else np.inf if _IN.fullmatch(key) else np.nan


def costs_of(column: ItemColumn, prices: Floats, notes: list[str]) -> Floats:
    numbers, unreadable = _numbers(column)
    column.refuse(unreadable, "number", "Correct them or leave them empty, or name another column with --cost.")
    figures = np.full(len(prices), np.nan)
    figures[column.items[~np.isnan(numbers)]] = numbers[~np.isnan(numbers)]
    if trade_role(column.name) != "margin" and "margin" not in name_key(column.name):
        column.refuse(numbers < 0, "possible cost", "A cost cannot be negative. Correct them.")
        if not (figures > 0).any():
            raise DataError(f"{column} holds only zeros. Fill in the costs, or leave it out.")
        return np.where(figures > 0, figures, np.nan)  # a system writes 0 for a cost that nobody has entered
    marked = bool(re.search("%|pct|percent", column.name.lower()) or column.cells.str.contains("%").any())
    if np.nanmax(np.abs(figures)) <= 1 and (marked or np.nanmedian(prices) > 2 or (figures > prices).any()):
        margins, reading = figures * prices, "a share of the price, as in 0.35"
    elif marked or np.mean(figures[~np.isnan(figures)] > prices[~np.isnan(figures)]) > 0.05:
        column.refuse(numbers > 100, "possible margin", "Give each as a percentage of the price, or give costs.")
        margins, reading = figures * prices / 100, "a percentage of the price"
    else:
        margins, reading = figures, "an amount for one unit"
    notes.append(f"{column} is read as {reading}. If it is not, give costs instead.")
    costs: Floats = prices - margins
    return costs
