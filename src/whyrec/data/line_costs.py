"""An export of order lines may carry their costs or margins. Each item takes its own from its latest lines."""

from collections.abc import Mapping

import polars as pl

from whyrec.corpus.trade_fields import trade_role

LATEST = 5


def item_costs(events: pl.DataFrame, kinds: Mapping[str, str]) -> tuple[pl.DataFrame, dict[str, str]] | None:
    """A table of `item` and the column, for one unit; and that column's kind. `kinds` are the events' attributes."""
    named = sorted((role, name) for name in kinds if (role := trade_role(name)) in ("cost", "margin"))
    if not named or "price" not in events.columns:
        return None
    name = named[0][1]
    cells, units = pl.col(name), pl.col("quantity").fill_null(1.0) if "quantity" in events.columns else pl.lit(1.0)
    if kinds[name] != "number":  # it stays as it is, and whoever asks for margins is told what is wrong with it
        return events.group_by("item").agg(cells.cast(pl.String).max()), {name: "category"}
    order = ["time"] * ("time" in events.columns)
    lines = events.select("item", *order, name, units=units).filter(cells.is_not_null(), pl.col("units") > 0)
    each = cells / pl.col("units")

    def scatter(figure: pl.Expr) -> float:
        logs = figure.abs().log()
        return lines.filter(cells != 0).select((logs - logs.median().over("item")).abs().mean()).item() or 0.0

    # A unit's cost is steady from line to line, and that of a whole line goes with its quantity.
    figure = each if scatter(each) < scatter(cells) else cells
    latest = lines.with_columns(figure.alias(name)).sort(*order, name)
    return latest.group_by("item").agg(cells.tail(LATEST if order else len(lines)).median().round(6)), {name: "number"}
