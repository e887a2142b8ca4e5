"""What a bundle, a team and a sequence share: one request's scores, what the items cost, and the rules."""

import re
from collections.abc import Sequence

import numpy as np

from whyrec.corpus.attributes import Attributes, spoken
from whyrec.errors import QueryError
from whyrec.explain.styled import ledgers
from whyrec.explain.why import unfiltered
from whyrec.packages.limits import Caps
from whyrec.packages.package import Package, Part, amount
from whyrec.query import Query
from whyrec.ranking.engine import Engine
from whyrec.ranking.ranking import Ranking
from whyrec.runtime.arrays import Mask
from whyrec.sources.wording import listed

STOPPED_EARLY = "The search reached its limit, so a better answer may exist. Narrow the request to be sure."


class Packer:
    def __init__(self, engine: Engine, query: Query, cost: str | None = None, budget: float | None = None) -> None:
        self.engine, self.items, self.budget = engine, engine.corpus.items, budget
        self.field = _cost_field(self.items.attributes, cost, budget)
        self.prices = self.items.attributes.numbers[self.field] if self.field else np.full(len(self.items), np.nan)
        # Without a budget, costs decide nothing. With one, a hair over it lets 0.1 and 0.2 meet 0.3.
        self.costs = np.zeros(len(self.items)) if budget is None else np.nan_to_num(self.prices)
        self.unpriced = np.isnan(self.prices) & (budget is not None)
        self.ceiling = np.inf if budget is None else budget * (1 + 1e-12) + 1e-12
        self.notes: list[str] = []
        self.go_by(engine.rank(query.model_copy(update={"k": 1})))  # a package makes its own list
        self.caps = Caps(self.items.attributes, self.ranking.policy.caps)
        self.pins = [pin for pin in dict.fromkeys(self.ranking.policy.pins) if self.allowed[pin]]

    def go_by(self, ranking: Ranking) -> None:
        self.ranking, self.allowed = ranking, unfiltered(ranking)
        self.notes += [note for note in ranking.general_notes if note not in self.notes]

    def note_unpriced(self, wanted: Mask) -> None:
        if count := np.count_nonzero(wanted & self.allowed & self.unpriced):
            self.notes.append(f"Left out items with no {spoken(self.field or '')} ({count:,}).")

    def removed(self, wanted: Mask, *further: tuple[str, Mask]) -> str:
        """What took these items out of the running, with counts."""
        left, causes = wanted.copy(), []
        removals = [(removal.text, removal.items) for removal in self.ranking.removals if removal.rule != "cap"]
        for text, items in [*removals, (f"items with no {spoken(self.field or '')}", self.unpriced), *further]:
            if count := np.count_nonzero(left & items):
                causes.append(f"{text} ({count:,})")
            left &= ~items
        return "; ".join(causes)

    def affords(self, items: list[int]) -> bool:
        return bool(self.costs[items].sum() <= self.ceiling)

    def best_first(self, items: list[int]) -> list[int]:
        return sorted(items, key=lambda item: (-self.ranking.scores[item], item))

    def parts(self, chosen: list[int], roles: Sequence[str], first: int = 1) -> list[Part]:
        whys, ids = ledgers(self.engine, self.ranking, np.array(chosen, int)), self.items.ids
        prices = [None if np.isnan(price) else price for price in self.prices[chosen].tolist()]
        return [
            Part(ids[item], why.text, rank, why.value, why, role, price)
            for rank, (item, why, role, price) in enumerate(zip(chosen, whys, roles, prices, strict=True), first)
        ]

    def found(self, text: str, chosen: list[int], parts: Sequence[Part], proven: bool) -> Package:
        """`text` is a sentence that what they cost completes."""
        if not np.isnan(total := float(self.prices[chosen].sum())):
            text += f" and costs {amount(total)}"
            text += "" if self.budget is None else f" of the {amount(self.budget)} allowed"
        return Package(f"{text}.", tuple(parts), (*self.notes, *[STOPPED_EARLY] * (not proven)), proven)

    def none(self, text: str, proven: bool = True, cheapest: float | None = None) -> Package:
        return Package(text, (), tuple(self.notes), proven, cheapest)

    def over_budget(self, noun: str, cheapest: list[int], proven: bool) -> Package:
        least = round(float(self.costs[cheapest].sum()), 9)
        named = listed([f"{self.items.title(item)} ({amount(self.costs[item])})" for item in cheapest])
        text = f"No {noun} {'meets' if proven else 'was found that meets'} the budget of {amount(self.budget or 0)}."
        text += f" The cheapest {'possible' if proven else 'found'} costs {amount(least)}: {named}."
        return self.none(text, proven, least)


def _cost_field(attributes: Attributes, cost: str | None, budget: float | None) -> str | None:
    numbers = attributes.numbers
    choices = f"Choose from {', '.join(map(repr, numbers))}." if numbers else "Add a price to the items, and fit again."
    if cost is not None:
        if (named := attributes.field(cost, "items")) not in numbers:
            raise QueryError(f"{named} is not a number, so it cannot be the cost. {choices}")
        return named
    likely = [name for name in numbers if re.search("price|cost", name, re.IGNORECASE)]
    field = likely[0] if len(likely) == 1 else next((name for name in likely if name.lower() == "price"), None)
    if field is None and budget is not None:
        raise QueryError(f"A budget needs `cost`: the items' field that says what each costs. {choices}")
    return field
