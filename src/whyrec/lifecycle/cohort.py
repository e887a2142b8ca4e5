"""Accounts, each with its own start: what they did after it, and what their past foretold."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from whyrec.data.values.cells import places_in
from whyrec.lifecycle.intervals import adjusted
from whyrec.lifecycle.sales import Sales
from whyrec.runtime.arrays import Floats, Ints, Mask

_MEMORIES = (30, 365)  # days over which the past fades: the account's recent pace, and its size
_HABIT = 90  # the same for how often it orders


@dataclass(frozen=True)
class Outcome:
    """By account. `past` and `size` are known before the groups are drawn."""

    values: Floats
    past: Floats
    size: Floats

    def of(self, kept: Mask) -> "Outcome":
        return self if kept.all() else Outcome(self.values[kept], self.past[:, kept], self.size[kept])

    @cached_property
    def adjusted(self) -> Floats:
        return adjusted(self.values, self.past, self.size)

    @cached_property
    def unit(self) -> float:
        """A buyer's usual outcome, if most accounts have one and the same, such as none; else 0."""
        if np.mean(self.values == np.median(self.values)) <= 0.5:
            return 0.0
        return float(np.median(np.abs(own))) if len(own := self.values[self.values != 0]) else 1.0


class Cohort:
    def __init__(self, sales: Sales, users: pl.Series, starts: Floats) -> None:
        """`users` are distinct, and spelled as the export has them."""
        self.starts, self._first_day = starts, sales.start
        self.lines = sales.lines.with_columns(places_in(users, sales.lines["user"])).drop_nulls("user")
        self.account: Ints = self.lines["user"].to_numpy()
        self._since = self.lines["time"].to_numpy() - starts[self.account]
        self._paces: dict[tuple[str, int], Floats] = {}

    def with_column(self, values: pl.Series) -> None:
        """Another outcome, by line."""
        self.lines = self.lines.with_columns(values)

    @cached_property
    def has_past(self) -> Mask:
        return self._sums(np.ones(len(self._since)), self._since < 0) > 0

    def outcome(self, name: str, days: Floats) -> Outcome:
        """Over so many days of each account. `name` is `buyers`, or a column of the lines."""
        column = "orders" if name == "buyers" else name
        values = self._sums(self.lines[column].to_numpy(), (self._since >= 0) & (self._since < days[self.account]))
        paces = [*(self.pace(column, memory) for memory in _MEMORIES), self.pace("orders", _HABIT)]
        foretold = np.stack([*paces, np.ones(len(days))]) * days
        if name == "buyers":  # the chance of an order, if they came at random at that pace
            foretold[:-1] = -np.expm1(-foretold[:-1])
            return Outcome((values > 0).astype(float), foretold, np.zeros(len(days)))
        return Outcome(values, foretold, np.abs(foretold[1]))

    def pace(self, column: str, memory: int = _MEMORIES[-1]) -> Floats:
        """By account, its amount a day before its start. The latest days count most."""
        if (column, memory) not in self._paces:
            faded = self.lines[column].to_numpy() * np.exp(self._since.clip(max=0) / memory)
            covered = -memory * np.expm1(-(self.starts - self._first_day).clip(1) / memory)
            self._paces[column, memory] = self._sums(faded, self._since < 0) / covered
        return self._paces[column, memory]

    def _sums(self, values: Floats, kept: Mask) -> Floats:
        return np.bincount(self.account[kept], values[kept], len(self.starts)).astype(float)
