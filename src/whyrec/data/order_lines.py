"""From events to the order lines that a model keeps."""

from functools import partial

import numpy as np
import polars as pl

from whyrec.corpus.histories import DAY
from whyrec.corpus.orders import OrderLines
from whyrec.corpus.runs import opens_run
from whyrec.corpus.user_blocks import by_user_blocks
from whyrec.data.pairs import PAIR, PURCHASE, net_of_returns
from whyrec.runtime.arrays import Floats


def order_lines(events: pl.DataFrame, user_count: int, counted: bool) -> OrderLines | None:
    """`events` is indexed, and still has its returns. None if they hold no purchase."""
    user, *columns = by_user_blocks(events, partial(_lines, counted))
    return OrderLines(user.searchsorted(np.arange(user_count + 1)), *columns) if len(user) else None


def _lines(counted: bool, events: pl.DataFrame) -> list[Floats]:
    priced = "price" in events.columns
    day, price = (pl.col("time") // DAY).cast(pl.Int32), pl.col("price") if priced else pl.lit(None, pl.Float64)
    bought = net_of_returns(events).filter(PURCHASE).select(*PAIR, day, "quantity", price=price)
    user, item, days, quantity, prices = (column.to_numpy() for column in bought.sort(pl.all()))
    starts, none = np.flatnonzero(opens_run(user, item, days)), np.zeros(0, np.float32)
    units = np.add.reduceat(quantity, starts)
    unit_price = np.add.reduceat(quantity * prices, starts) / np.where(units > 0, units, np.nan) if priced else none
    return [user[starts], item[starts], days[starts], units.astype(np.float32) if counted else none, unit_price]
