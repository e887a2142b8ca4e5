"""What each line of an export cost the seller."""

import numpy as np
import polars as pl

from whyrec.batch.calls.supply import ItemColumn, costs_of
from whyrec.corpus.trade_fields import trade_role
from whyrec.data.dataset import Dataset
from whyrec.data.schema import name_key
from whyrec.data.values.cells import to_text
from whyrec.errors import DataError, suggestion


def unit_costs(
    lines: pl.DataFrame, prices: pl.Series | None, dataset: Dataset, named: str | None, notes: list[str]
) -> pl.Series | None:
    """By line, from a column of the lines or else of the items. None without one, or if a note says what is wrong."""
    of_lines = [name for name, kind in dataset.attributes.get("events", {}).items() if kind == "number"]
    names = [*(name for name in of_lines if name in lines.columns), *dataset.attributes.get("items", {})]
    if named is None:
        found = sorted((name for name in names if trade_role(name) in ("cost", "margin")), key=_is_margin)
    elif not (found := [name for name in names if name_key(name) == name_key(named)]):
        raise DataError(f"The export has no column {named!r} to take costs from. {suggestion(named, names)}")
    if not found or prices is None:
        notes += [f"There is no margin, as the export has no prices beside {name!r}." for name in found[:1]]
        return None
    try:
        if found[0] in of_lines:
            costs = _of_lines(lines[found[0]], lines["units"], prices, notes)
        else:
            costs = _of_items(dataset.items, found[0], lines.select("item", price=prices), notes)
    except DataError as error:
        notes.append(f"There is no margin. {error}")
        return None
    if count := costs.null_count():
        notes.append(f"{count:,} of the export's {len(costs):,} lines have no {found[0]!r}, and add nothing to margin.")
    return costs


def _is_margin(name: str) -> bool:
    return trade_role(name) == "margin"


def _of_items(items: pl.DataFrame, name: str, lines: pl.DataFrame, notes: list[str]) -> pl.Series:
    """As a call list reads them."""
    usual = lines.filter(pl.col("price") > 0).group_by("item").agg(pl.col("price").median())
    items = items.select("item", cell=name).join(usual, on="item")
    column = ItemColumn(name, "the items", to_text(items["cell"]), np.arange(items.height))
    costs = pl.Series(costs_of(column, items["price"].to_numpy(), notes)).fill_nan(None)
    return lines["item"].replace_strict(items["item"], costs, default=None, return_dtype=pl.Float64)


def _of_lines(cells: pl.Series, units: pl.Series, prices: pl.Series, notes: list[str]) -> pl.Series:
    """The figure is for one unit or for the whole line: whichever keeps closer in step with the price."""

    def scatter(figures: pl.Series) -> float:
        ratios = (figures.abs() / prices).log()
        return float(np.std(ratios.filter(ratios.is_finite()).to_numpy())) if ratios.is_finite().any() else np.inf

    is_whole = scatter(cells / units) < scatter(cells)
    if (units.abs() != 1).any():
        notes.append(f"The column {cells.name!r} is read as for {'the whole line' if is_whole else 'one unit'}.")
    figures = cells / units.abs() if is_whole else cells
    figures = figures.abs().zip_with(units < 0, figures).alias(cells.name)  # a return may have the line's sign
    column = ItemColumn(cells.name, "the events", to_text(figures), np.arange(len(cells)))
    return pl.Series(costs_of(column, prices.to_numpy(), notes)).fill_nan(None)
