"""Fill slots with distinct items of the highest total value, within a budget and caps: branch and bound."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from whyrec.packages.limits import Caps
from whyrec.runtime.arrays import Floats, Ints, Mask

MOST_STEPS = 40_000  # items looked at
_ROUNDS = 3
_TIE = 1e-7


@dataclass(frozen=True)
class Shelf:
    """The items that could fill one slot."""

    fits: Mask
    count: int


class BundleSearch:
    """`best` is by shelf, and None if no way was found. `known` is a way that meets the budget, to improve on."""

    def __init__(
        self,
        shelves: Sequence[Shelf],
        values: Floats,
        costs: Floats,
        budget: float,
        caps: Caps,
        known: list[list[int]] | None = None,
    ) -> None:
        self._counts, self._budget, self._caps = [shelf.count for shelf in shelves], budget, caps
        stocks = [_contenders(shelf, shelves, values, costs, caps) for shelf in shelves]
        # Whatever the rate, no bundle within the budget is worth more than its net values plus the budget at that rate.
        rate = _rate(stocks, self._counts, values, costs, budget)
        net, self._slack = values - rate * costs, rate * budget if rate else 0.0
        stocks = [stock[np.lexsort((stock, -net[stock]))] for stock in stocks]
        self._rows = [
            list(zip(*(one.tolist() for one in (s, net[s], values[s], costs[s])), strict=True)) for s in stocks
        ]
        self._least = [[0.0, *np.sort(costs[stock]).cumsum().tolist()] for stock in stocks]
        self._taken: dict[int, int] = {}  # item -> shelf
        self._steps = -(len(shelves) ** 3)  # many slots take this many to fill even once
        self.best = known
        self._record = -np.inf if known is None else float(sum(values[items].sum() for items in known))
        if all(len(stock) >= count for stock, count in zip(stocks, self._counts, strict=True)):
            self._fill(0, 0, self._counts[0], 0.0, 0.0, 0.0)
        self.proven = self._steps <= MOST_STEPS
        if self.best and not self.proven:
            self.best = _improved(self.best, stocks, values, costs, budget, caps)

    def _is_free(self, item: int) -> bool:
        return item not in self._taken and self._caps.admit(item)

    def _top(self, shelf: int, start: int, count: int) -> float:
        """The most net value that so many more items of a shelf could add."""
        total, row = 0.0, self._rows[shelf]
        while count and start < len(row):
            if self._is_free(row[start][0]):
                total, count = total + row[start][1], count - 1
            start += 1
            self._steps += 1
        return -np.inf if count else total

    def _fill(self, shelf: int, start: int, left: int, net: float, value: float, cost: float) -> None:
        if not left and shelf + 1 < len(self._rows):
            shelf, start, left = shelf + 1, 0, self._counts[shelf + 1]
        if not left:
            if value > self._record + _TIE:
                self._record = value
                self.best = [[item for item, at in self._taken.items() if at == own] for own in range(shelf + 1)]
            return
        later, row = range(shelf + 1, len(self._rows)), self._rows[shelf]
        hope = net + self._slack + sum(self._top(other, 0, self._counts[other]) for other in later)
        owed = self._least[shelf][left - 1] + sum(self._least[other][self._counts[other]] for other in later)
        for at in range(start, len(row)):
            item, own_net, own_value, own_cost = row[at]
            self._steps += 1
            if self._steps > MOST_STEPS or hope + own_net + self._top(shelf, at + 1, left - 1) <= self._record + _TIE:
                return
            if cost + own_cost + owed <= self._budget and self._is_free(item):
                self._taken[item] = shelf
                self._caps.count(item, 1)
                self._fill(shelf, at + 1, left - 1, net + own_net, value + own_value, cost + own_cost)
                self._caps.count(item, -1)
                del self._taken[item]


def _improved(
    start: list[list[int]], stocks: Sequence[Ints], values: Floats, costs: Floats, budget: float, caps: Caps
) -> list[list[int]]:
    """A search that stops early has hardly varied its first choices, so swap single items while that gains."""
    bundle, places = [list(own) for own in start], [(s, at) for s, own in enumerate(start) for at in range(len(own))]
    for shelf, at in places:
        caps.count(bundle[shelf][at], 1)
    for shelf, at in places * _ROUNDS:
        old, stock, held = bundle[shelf][at], stocks[shelf], [item for own in bundle for item in own]
        spare = budget - costs[held].sum() + costs[old]
        better = stock[(values[stock] > values[old] + _TIE) & (costs[stock] <= spare)]
        caps.count(old, -1)
        best_first = better[np.argsort(-values[better], kind="stable")].tolist()
        bundle[shelf][at] = next((item for item in best_first if item not in held and caps.admit(item)), old)
        caps.count(bundle[shelf][at], 1)
    for shelf, at in places:
        caps.count(bundle[shelf][at], -1)
    return bundle


def _contenders(shelf: Shelf, shelves: Sequence[Shelf], values: Floats, costs: Floats, caps: Caps) -> Ints:
    """An item is never needed if more are as good and as cheap than the rest of the bundle could use up."""
    depth = sum(other.count for other in shelves if (other.fits & shelf.fits).any())
    items = np.flatnonzero(shelf.fits)
    items = items[np.lexsort((costs[items], -values[items], caps.groups[items]))]
    # Each group's keys lie below the last one's, so that one running minimum serves them all.
    keys = np.unique(costs[items], return_inverse=True)[1] - caps.groups[items] * len(items)
    layers = [items[:0]]
    for layer in range(depth):
        if not len(items):
            break
        unbeaten = np.append(True, keys[1:] < np.minimum.accumulate(keys)[:-1])
        layers.append(items[unbeaten])
        rest = ~unbeaten & (caps.room[items] > layer + 1)
        items, keys = items[rest], keys[rest]
    return np.concatenate(layers)


def _rate(stocks: Sequence[Ints], counts: Sequence[int], values: Floats, costs: Floats, budget: float) -> float:
    """The value of a unit of cost at which the best items just meet the budget. It gives the tightest bound."""
    shelves = [(values[stock], costs[stock], count) for stock, count in zip(stocks, counts, strict=True)]

    def overspends(rate: float) -> bool:
        return bool(sum(cost[np.argsort(rate * cost - value)[:count]].sum() for value, cost, count in shelves) > budget)

    if not overspends(0.0):
        return 0.0
    items = np.concatenate(stocks)
    unit, low, high = np.ptp(values[items]) / (np.abs(costs[items]).max() or 1.0), -20.0, 16.0
    for _ in range(14):
        middle = (low + high) / 2
        low, high = (middle, high) if overspends(unit * 2**middle) else (low, middle)
    return float(unit * 2**high)
