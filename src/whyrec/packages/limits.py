"""What limits a package as a whole: costs, and the caps among the rules."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from whyrec.corpus.attributes import Attributes, spoken
from whyrec.errors import QueryError
from whyrec.packages.package_queries import LARGEST
from whyrec.ranking.ranking import Ranking
from whyrec.runtime.arrays import Floats, Ints, Mask, scramble
from whyrec.sources.wording import listed


@dataclass(frozen=True)
class Costs:
    field: str | None
    exact: Floats  # by item; NaN where it is not known
    budget: float | None

    @property
    def ceiling(self) -> float:
        """A hair over the budget, so that 0.1 and 0.2 meet 0.3."""
        return np.inf if self.budget is None else self.budget * (1 + 1e-12) + 1e-12

    @cached_property
    def counted(self) -> Floats:
        """Without a budget, costs decide nothing."""
        return np.zeros(len(self.exact)) if self.budget is None else np.nan_to_num(self.exact)

    @cached_property
    def unknown(self) -> Mask:
        """The items that cannot be shown to meet the budget."""
        unknown: Mask = np.isnan(self.exact) & (self.budget is not None)
        return unknown

    def of(self, item: int) -> float | None:
        return None if np.isnan(self.exact[item]) else float(self.exact[item])

    def note(self, wanted: Mask) -> list[str]:
        count = np.count_nonzero(wanted & self.unknown)
        return [f"Left out items with no {spoken(self.field or '')} ({count:,})."] * bool(count)

    def spent(self, items: list[int]) -> str:
        """What follows a package's score in a sentence."""
        total = float(self.exact[items].sum())
        if np.isnan(total):
            return ""
        return f" and costs {amount(total)}" + ("" if self.budget is None else f" of the {amount(self.budget)} allowed")


def costs_of(attributes: Attributes, cost: str | None, budget: float | None) -> Costs:
    numbers = attributes.numbers
    choices = f"Choose from {', '.join(map(repr, numbers))}." if numbers else "Add a price to the items, and fit again."
    if cost is not None:
        field: str | None = attributes.field(cost, "items")
        if field not in numbers:
            raise QueryError(f"{field} is not a number, so it cannot be the cost. {choices}")
    else:
        likely = [name for name in numbers if re.search("price|cost", name, re.IGNORECASE)]
        field = likely[0] if len(likely) == 1 else next((name for name in likely if name.lower() == "price"), None)
        if field is None and budget is not None:
            raise QueryError(f"A budget needs `cost`: the items' field that says what each costs. {choices}")
    return Costs(field, numbers[field] if field else np.full(attributes.matrix.shape[0], np.nan), budget)


def amount(figure: float) -> str:
    return f"{figure:,.6f}".rstrip("0").rstrip(".") if round(figure, 2) != round(figure, 6) else _money(figure)


def _money(figure: float) -> str:
    return f"{figure:,.2f}".removesuffix(".00")


class Caps:
    """Counts the items taken so far against each cap."""

    def __init__(self, attributes: Attributes, caps: list[tuple[str, int]]) -> None:
        self.attributes, self.caps = attributes, caps
        self._held: Counter[tuple[int, str]] = Counter()
        self._values: dict[int, list[tuple[int, str]]] = {}

    def _of(self, item: int) -> list[tuple[int, str]]:
        if item not in self._values:
            fields = enumerate(name for name, _ in self.caps)
            self._values[item] = [(at, value) for at, name in fields for value in self.attributes.exact(item, name)]
        return self._values[item]

    def admit(self, item: int) -> bool:
        return not self.caps or all(self._held[value] < self.caps[value[0]][1] for value in self._of(item))

    def count(self, item: int, change: int) -> None:
        for value in self._of(item) if self.caps else ():
            self._held[value] += change

    @cached_property
    def groups(self) -> Ints:
        """By item, a number that it shares with those that count against the very same caps."""
        attributes = self.attributes
        keys = np.zeros(attributes.matrix.shape[0])
        for at, (name, _) in enumerate(self.caps):
            if name in attributes.numbers:
                keys += scramble(at, np.unique(attributes.numbers[name], return_inverse=True)[1])
            else:
                capped = attributes.field_numbers == attributes.fields.index(name)
                keys += attributes.matrix @ (scramble(np.arange(len(capped))) * capped)
        return np.unique(keys, return_inverse=True)[1] if self.caps else keys.astype(int)

    @cached_property
    def room(self) -> Ints:
        """By item, how many of its group one package can hold."""
        room = np.full(self.attributes.matrix.shape[0], LARGEST)
        for name, most in self.caps:
            room = np.where(self.attributes.value_counts[name] > 0, room.clip(max=most), room)
        return room

    def __str__(self) -> str:
        return listed([f"at most {most} of each {spoken(name)}" for name, most in self.caps])


def removed(ranking: Ranking, wanted: Mask, costs: Costs) -> list[str]:
    """What took these items out of the running, with counts."""
    left, causes = wanted.copy(), []
    removals = [(removal.text, removal.items) for removal in ranking.removals if removal.rule != "cap"]
    for text, items in [*removals, (f"items with no {spoken(costs.field or '')}", costs.unknown)]:
        if count := np.count_nonzero(left & items):
            causes.append(f"{text} ({count:,})")
        left &= ~items
    return causes
