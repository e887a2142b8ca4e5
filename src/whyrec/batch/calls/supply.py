"""What can be delivered, and what it costs: from the items' columns, or from a file given at the time of asking."""

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from whyrec.batch.calls.spelled_ids import Finder
from whyrec.corpus.corpus import Corpus
from whyrec.corpus.entities import Entities
from whyrec.corpus.stock import stock_in_words, tells_stock
from whyrec.corpus.trade_fields import letters, trade_role
from whyrec.data.formats.files import read_text_table
from whyrec.data.schema import name_key
from whyrec.data.values.cells import examples, is_missing, to_text
from whyrec.data.values.numbers import parse_numbers
from whyrec.data.vocabulary import name_score
from whyrec.errors import DataError, QueryError, suggestion
from whyrec.runtime.arrays import Floats, Ints, Mask

_COUNTED = re.compile("qty|quantity|units|count|onhand|level|balance|soh|qoh")  # in a name, so 1 is one unit and no yes


@dataclass(frozen=True)
class Supply:
    """By item."""

    stock: Floats | None  # infinite where it is not counted; None without a column
    costs: Floats | None  # of one unit; NaN where it is not known


class ItemColumn(NamedTuple):
    name: str
    origin: str
    cells: pl.Series  # text, unless they have been read as numbers already
    items: Ints  # by cell

    def __str__(self) -> str:
        return f"The column {self.name!r} of {self.origin}"

    def refuse(self, bad: Mask, what: str, advice: str) -> None:
        if bad.any():
            cells = to_text(self.cells).filter(pl.Series(bad))
            raise DataError(f"{self} has no {what} in {len(cells):,} of its cells: {examples(cells)}. {advice}")


def supply_of(corpus: Corpus, prices: Floats, file: Path | None, cost: str | None, notes: list[str]) -> Supply:
    """Where a file gives no figure, the model's stands. Partners have no stock, whatever their fields are called."""
    items, filed = corpus.items, _read(file, corpus.items, notes) if file else {}
    fields = [] if corpus.two_sided else items.attributes.fields
    prose = [name for name in fields if items.attributes.kinds[name] == "text"]
    notes += [f"The column {name!r} of the items holds prose, and is not read." for name in prose if trade_role(name)]
    fields = [name for name in fields if name not in prose]
    today = [filed[name] for name in filed if tells_stock(name)]
    today = today or [filed[name] for name in filed if letters(name) in ("qty", "quantity", "units")]
    if file and not today and name_key(cost or "") not in map(name_key, filed):
        raise DataError(
            f"{file.name} has no column of stock: it has {', '.join(map(repr, filed))}. "
            "Head that column 'stock' or 'available'."
        )
    sold = ~np.isnan(prices) if (prices > 0).any() else np.ones(len(prices), bool)
    sold &= ~corpus.unquoted & ~corpus.sensitive
    stock = _stock_of(corpus, today, list(filter(tells_stock, fields)), sold, notes)

    names = [*filed, *fields]
    if cost is not None:
        if not any(name_key(name) == name_key(cost) for name in names):
            raise QueryError(f"The items have no column {cost!r} to take costs from. {suggestion(cost, names)}".strip())
        if not (prices > 0).any():
            raise QueryError(f"A margin needs prices beside {cost!r}. Add a `price` column, and fit again.")

    def chosen(among: Iterable[str]) -> list[str]:
        if cost is not None:
            return [name for name in among if name_key(name) == name_key(cost)][:1]
        return sorted((name for name in among if trade_role(name) in ("cost", "margin")), key=_is_margin)[:1]

    columns = [*(filed[name] for name in chosen(filed)), *(_field(items, name) for name in chosen(fields))]
    if not columns or not (prices > 0).any():
        return Supply(stock, None)
    costs = costs_of(columns[0], prices, notes)
    if len(columns) > 1 and (np.isnan(costs) & sold).any():
        with suppress(DataError):  # the file may be there because the model's column is of no use
            costs = np.where(np.isnan(costs), costs_of(columns[1], prices, notes), costs)
    lack = "Their margins are left empty, and they are ranked as if they had the usual one."
    _note_lack(items, np.isnan(costs) & sold, columns[0], lack, notes)
    if (losing := (costs >= prices) & sold).any():
        notes.append(f"{columns[0]} leaves no margin on {_such(items, losing)}. What has none is not pitched.")
    return Supply(stock, costs)


def _is_margin(name: str) -> bool:
    return trade_role(name) == "margin"


def _stock_of(
    corpus: Corpus, today: Sequence[ItemColumn], fields: Sequence[str], sold: Mask, notes: list[str]
) -> Floats | None:
    """The least of several columns. Of the model's counts, today's file leaves only what was out and is not in it."""
    if not (columns := today or [_field(corpus.items, name) for name in fields]):
        return None
    stock = np.fmin.reduce([_stock(column, len(sold)) for column in columns])
    if (stock == 0).all():
        raise DataError(f"{columns[0]} has nothing in stock. Correct it, or give today's figures as --stock.")
    stock[corpus.out_of_stock] = np.nan_to_num(stock[corpus.out_of_stock], posinf=np.inf)
    _note_lack(corpus.items, np.isnan(stock) & sold, columns[0], "They are taken to be in stock.", notes)
    return np.where(np.isnan(stock), np.inf, stock)


def _such(items: Entities, among: Mask) -> str:
    count = int(among.sum())
    return f"{count:,} product{'s' * (count != 1)}, such as {items.named(int(among.argmax()))}"


def _note_lack(items: Entities, lacking: Mask, column: ItemColumn, outcome: str, notes: list[str]) -> None:
    if lacking.any():
        notes.append(f"{column} gives no figure for {_such(items, lacking)}. {outcome}")


def _field(items: Entities, name: str) -> ItemColumn:
    if (numbers := items.attributes.numbers.get(name)) is not None:  # as text, 1.125 could be read in two ways
        return ItemColumn(name, "the items", pl.Series(name, numbers).fill_nan(None), np.arange(len(items)))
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
    filled = ~is_missing(to_text(column.cells)).fill_null(True).to_numpy()
    if not filled.any():
        raise DataError(f"{column} is empty. Fill it, or leave it out.")
    try:
        numbers = parse_numbers(column.cells).to_numpy().copy()
    except DataError:  # its advice is a setting of the fit, which a file given now does not have
        marked = examples(column.cells.filter(column.cells.str.contains("[.,]")))
        raise DataError(
            f"{column} has numbers such as {marked}, where the mark could be a decimal mark or a thousands "
            "separator. Save it without thousands separators."
        ) from None
    return numbers, filled & np.isnan(numbers)


def _stock(column: ItemColumn, size: int) -> Floats:
    """NaN where nothing is said. An item's rows add up, as those of several warehouses should."""
    counts, worded = _numbers(column)
    is_shortage = trade_role(column.name) == "shortage"
    is_flag = set(counts[~np.isnan(counts)].tolist()) <= {0, 1} and not _COUNTED.search(letters(column.name))
    if is_shortage or is_flag:
        counts = np.where(np.isnan(counts), np.nan, np.where((counts > 0) != is_shortage, np.inf, 0))
    meanings = {cell: stock_in_words(cell, is_shortage) for cell in column.cells.filter(pl.Series(worded)).unique()}
    counts[worded] = [meanings[cell] for cell in column.cells.filter(pl.Series(worded))]
    advice = "Give a number, yes or no, or 'in stock' or 'out of stock'; or give today's figures as --stock."
    column.refuse(worded & np.isnan(counts), "stock figure", advice)
    said = ~np.isnan(counts) | is_shortage
    stock = np.bincount(column.items[said], np.where(np.isnan(counts), np.inf, counts.clip(0))[said], size)
    return np.where(np.bincount(column.items[said], minlength=size) > 0, stock, np.nan)


def costs_of(column: ItemColumn, prices: Floats, notes: list[str]) -> Floats:
    numbers, unreadable = _numbers(column)
    column.refuse(unreadable, "number", "Correct them or leave them empty, or name another column with --cost.")
    figures = np.full(len(prices), np.nan)
    figures[column.items[~np.isnan(numbers)]] = numbers[~np.isnan(numbers)]
    if not _is_margin(column.name) and "margin" not in name_key(column.name):
        column.refuse(numbers < 0, "possible cost", "A cost cannot be negative. Correct them.")
        if not (figures > 0).any():
            raise DataError(f"{column} holds only zeros. Fill in the costs, or leave it out.")
        return np.where(figures > 0, figures, np.nan)  # a system writes 0 for a cost that nobody has entered
    marked = bool(re.search("%|pct|percent", column.name.lower()) or to_text(column.cells).str.contains("%").any())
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
