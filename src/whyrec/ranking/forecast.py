"""The log of a chance as lines that add up, for one customer's items or for one item's customers."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import log
from types import MappingProxyType
from typing import Any

import numpy as np

from whyrec.corpus.corpus import Corpus
from whyrec.corpus.histories import Histories
from whyrec.corpus.recent import Change
from whyrec.errors import QueryError
from whyrec.ranking import chance_inputs
from whyrec.ranking.chances import Chances, Customers, term
from whyrec.runtime.arrays import Floats, Ints, Mask
from whyrec.sources.base import SMALLEST_CROWD
from whyrec.sources.reorder import Reorder

RULES = ("base", "activity", "sales", "habit", "levelling")
_POWERS = np.array([float(10**power) for power in range(300)])


@dataclass(frozen=True)
class Forecast:
    """For some pairs of a customer and an item. The sources' and the rules' lines add up to `log_chance`."""

    sources: dict[str, Floats]
    rules: dict[str, Floats]
    log_chance: Floats
    known: Mask  # where there is a chance at all
    log_value: Floats  # NaN without a price

    def take(self, rows: Ints) -> "Forecast":
        sources, rules = ({name: own[rows] for name, own in lines.items()} for lines in (self.sources, self.rules))
        return Forecast(sources, rules, self.log_chance[rows], self.known[rows], self.log_value[rows])

    def put(self, at: int, one: "Forecast") -> None:
        """Overwrite a pair's figures with those of a forecast for it alone."""
        for lines, own in ((self.sources, one.sources), (self.rules, one.rules)):
            for name in dict.fromkeys((*lines, *own)):
                lines.setdefault(name, np.zeros(len(self.known)))[at] = own[name][0] if name in own else 0
        self.log_chance[at], self.known[at], self.log_value[at] = one.log_chance[0], one.known[0], one.log_value[0]

    def facts(self, days: int) -> list[dict[str, float | str]]:
        """By pair, the figures that go beside its ledger."""
        priced = ~np.isnan(self.log_value)
        figures = _four_digits(np.array([self.log_chance, self.log_chance + np.where(priced, self.log_value, 0)]))
        each: list[dict[str, float | str]] = [
            {"chance": chance, "chance_days": days, "expected_value": value}
            for chance, value in zip(*figures.tolist(), strict=True)
        ]
        for at in np.flatnonzero(~priced).tolist():
            del each[at]["expected_value"]
        for at in np.flatnonzero(~self.known).tolist():
            each[at].clear()
        return each


def _four_digits(logs: Floats) -> Floats:
    """`exp(logs)`, rounded. A float holds 1000 exactly but not 0.001, so only such powers multiply or divide."""
    places = 3 - np.floor(logs / log(10)).astype(int)
    up, down = _POWERS.take(places, mode="clip"), _POWERS.take(-places, mode="clip")
    rounded: Floats = np.rint(np.exp(logs) * up / down) * down / up
    return rounded


@dataclass(frozen=True)
class ChanceModel:
    corpus: Corpus
    chances: Chances
    customers: Customers
    due: Reorder | None
    memo: dict[str, Any]
    is_guarded: bool

    def require(self, subject: str, prices: bool = False) -> None:
        if prices and not len(self.chances.item_values):
            times = "" if self.corpus.span_days else ", and events with a `time`"
            raise QueryError(
                f"{subject} needs prices{times}. Add a `price` column to the events or the items, and fit again."
            )
        if not self.chances.days:
            raise QueryError(f"{subject} rests on the chance of a purchase, which needs {self.chances.lack}.")

    def activity(self, past: Histories) -> Floats:
        return chance_inputs.activity(past, self._rarities(), self.corpus.now, self.chances.days)

    def sold(self, past: Histories) -> Mask:
        """The items that anyone is known to have taken; `past` is the asker's."""
        sold: Mask = (self.corpus.taker_counts > 0) & ~self._rare()
        sold[past.item[chance_inputs.purchases(past)]] |= self.is_guarded
        return sold

    def _rare(self) -> Mask:
        """A guarded model takes these for unsold. Without the asker, their takers may be no crowd."""
        return (self.corpus.taker_counts <= SMALLEST_CROWD) & self.is_guarded

    def _rarities(self) -> Floats:
        if "rarities" not in self.memo:
            self.memo["rarities"] = chance_inputs.rarity(self.corpus.taker_counts * ~self._rare())
        rarities: Floats = self.memo["rarities"]
        return rarities

    def forecast(
        self,
        users: Ints,
        items: Ints,
        activity: Floats,
        past: Histories,
        entries: Ints,
        lines: Mapping[str, Floats],
        changes: Mapping[int, Change] = MappingProxyType({}),
    ) -> Forecast:
        """One user or one item may stand for all. `entries` are the pairs' purchases in `past`; -1 for a new item.

        `lines` are the sources' under the chances' own slopes.
        """
        chances, count, again = self.chances, len(entries), entries >= 0
        if "sales" not in self.memo:
            inputs = chance_inputs.sales(self.corpus, chances.days)
            inputs = np.where(self._rare()[:, None], log(chance_inputs.UNSOLD), inputs)
            self.memo["sales"] = [odds and term(inputs, odds.sales) for odds in (chances.new, chances.again)]
        rules = {name: np.zeros(count) for name in RULES}
        sources: dict[str, Floats] = {}
        logs, known = np.zeros(count), np.zeros(count, bool)
        for odds, sales, own in zip((chances.new, chances.again), self.memo["sales"], (~again, again), strict=True):
            if odds is None or not own.any():
                continue
            rules["base"][own] = odds.base
            leaning = term(activity, odds.niche) * self._rarities()[items]
            np.copyto(rules["activity"], term(activity, odds.activity) + leaning, where=own)
            np.copyto(rules["sales"], sales[items], where=own)
            if len(odds.habit) and self.due:
                whose = np.broadcast_to(users, count)[own]
                habits = chance_inputs.habit(self.due, whose, past, entries[own], self.corpus.now, chances.days)
                rules["habit"][own] = term(habits, odds.habit)
            sources |= {name: own * lines[name] for name in odds.sources if name in lines}
            sums = np.add.reduce([*rules.values(), *sources.values()])[own]
            logs[own], known[own] = odds.log_chance(sums), True
            rules["levelling"][own] = logs[own] - sums
        values = np.full(count, np.nan)
        if len(chances.item_values):
            values[:] = chances.item_values[items] + self.customers.size_of(users, items, again)
            if self.is_guarded:  # a rare item's typical line is a stranger's, and an old model cannot take it out
                theirs = self._rare()[items] & (self.customers.own_ratios(users, items, again) == 0)
                values -= np.where(theirs, chances.item_sizes[items] if len(chances.item_sizes) else np.nan, 0)
            for item, change in changes.items() if len(chances.item_sizes) else ():
                if change.size > 0:
                    values[items == item] = chances.item_values[item] - chances.item_sizes[item] + log(change.size)
        return Forecast(sources, rules, logs, known & ~self.corpus.sensitive[items], values)


def entries_of(past: Histories, items: Ints) -> Ints:
    """Where one customer's history holds a purchase of each item; -1 if it does not."""
    places = past.item.searchsorted(items).clip(max=len(past.item) - 1)
    return np.where((past.item[places] == items) & chance_inputs.purchases(past)[places], places, -1)
