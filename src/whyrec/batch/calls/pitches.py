"""One customer's rows of a call list: the engine's ranking, held to the purposes, the stock and the margins."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import NamedTuple

import numpy as np

from whyrec.batch.calls.amounts import Amounts
from whyrec.batch.calls.purposes import CROSS_SELL, DUE, NONE, WIN_BACK, Purposes
from whyrec.batch.calls.queries import PURPOSES
from whyrec.batch.calls.supply import Supply
from whyrec.explain.styled import ledgers
from whyrec.query import Query
from whyrec.ranking.engine import Engine
from whyrec.ranking.policy import Removal
from whyrec.ranking.ranking import Ranking
from whyrec.result import Pick
from whyrec.runtime.arrays import Floats, Ints, Mask, best_first

LEAST_ALIKE = 0.5  # the cosine of a substitute
FURTHEST_PRICE = 3  # times dearer or cheaper
SHORT = "The list is shorter than was asked for: no other product serves its purposes and passes its filters."


@dataclass(frozen=True)
class Plan:
    """What every customer's list is made with. It travels to the workers."""

    query: Query
    wanted: tuple[int, ...]  # places in PURPOSES
    purposes: Purposes | None  # None without times
    amounts: Amounts
    supply: Supply
    pitched: Mapping[int, Mapping[int, bool]]  # user -> item -> whether it was taken up
    rest: bool
    worded: bool = True


class Pitch(NamedTuple):
    """Its fields are the list's columns."""

    rank: int
    purpose: str
    item: str
    title: str
    replaces: str | None
    offer: str
    status: str
    quantity: float
    price: float | None
    margin: float | None
    chance: float | None
    expected_value: float | None
    expected_margin: float | None
    reason: str
    score: float


def pitch_lists(plan: Plan, engine: Engine, users: Sequence[int]) -> Iterator[tuple[list[Pitch], Sequence[str]]]:
    """Each with its notes."""
    ids = engine.corpus.users.ids
    rankings = engine.rank_all((plan.query.model_copy(update={"user": ids[user]}) for user in users), engine.every_item)
    for user, ranking in zip(users, rankings, strict=True):
        yield _Call(plan, engine, user, ranking).pitches()


class _Call:
    def __init__(self, plan: Plan, engine: Engine, user: int, ranking: Ranking) -> None:
        self._plan, self._engine, self._user, size = plan, engine, user, len(engine.corpus.items)
        if len(ranking.request.out_of_stock):  # the plan's stock may be newer, and what is out needs its score
            rest = [removal for removal in ranking.policy.removals if removal.rule != "stock"]
            ranking = engine.rerank(ranking.request, replace(ranking.policy, removals=rest), ranking.lines)
        past, stock = ranking.request.block.histories, plan.supply.stock
        self._had = np.zeros(size, bool)
        self._had[past.item[past.taken]] = True
        if stock is not None and not plan.amounts.digits:
            stock = np.floor(stock)
        self._in_stock = np.ones(size, bool) if stock is None else stock > 0
        self._quantities, self._prices = plan.amounts.of(user)
        if stock is not None:
            self._quantities = np.minimum(self._quantities, np.where(self._in_stock, stock, np.inf))
        self._codes = self._purposes(ranking)
        self._ranking = self._valued(ranking) if plan.query.worth else ranking

    def _purposes(self, ranking: Ranking) -> Ints:
        """By item. What the request names is offered however lately it was bought."""
        purposes, codes = self._plan.purposes, np.where(self._had, DUE, CROSS_SELL)
        if purposes:
            own = purposes.book.habits.of(self._user)
            items = purposes.book.habits.item[own]
            codes[items] = np.where(self._had[items], purposes.codes[own], CROSS_SELL)
        if (self._plan.query.only or self._plan.query.rerank) is not None:
            codes[codes == NONE] = DUE
        return codes

    def _valued(self, ranking: Ranking) -> Ranking:
        """The ledger's line for value becomes that of the suggested order, or of its margin."""
        policy, amounts, costs = ranking.policy, self._quantities * self._prices, self._plan.supply.costs
        if costs is not None:
            shares = 1 - costs / self._prices
            known = ~np.isnan(shares)
            amounts = amounts * np.where(known, shares, np.median(shares[known]) if known.any() else 1)
        logs = np.log(amounts, out=np.zeros(len(amounts)), where=amounts > 0)
        forecast = [replace(line, values=logs) if line.rule == "value" else line for line in policy.forecast]
        removals = [*policy.removals, Removal("margin", "items sold at no margin", amounts <= 0)]
        return self._engine.rerank(
            ranking.request, replace(policy, forecast=forecast, removals=removals), ranking.lines
        )

    def pitches(self) -> tuple[list[Pitch], Sequence[str]]:
        plan, ranking, earlier = self._plan, self._ranking, self._plan.pitched.get(self._user, {})
        allowed = ~np.logical_or.reduce([own.items for own in ranking.removals if own.rule != "cap"], initial=False)
        allowed = allowed & (self._codes != NONE)
        allowed[[item for item, taken in earlier.items() if plan.rest and not taken]] = False
        places: dict[int, int] = {}  # an item to offer -> the one whose place it has

        def deliverable() -> Iterator[int]:
            for item in self._in_order(allowed & ranking.supported & np.isin(self._codes, plan.wanted)):
                offered = item if self._in_stock[item] else self._substitute(item, allowed & self._in_stock)
                if offered is not None and offered not in places:
                    places[offered] = item
                    yield offered

        chosen = ranking.policy.within_caps(deliverable(), plan.query.k)[0]
        chosen.sort(key=lambda item: (-ranking.scores[places[item]], places[item]))
        items, rows = np.array(chosen, int), []
        for rank, (item, why) in enumerate(zip(chosen, ledgers(self._engine, ranking, items, True), strict=True), 1):
            pick = Pick(self._engine.corpus.items.ids[item], why.text, rank, why.value, why)
            status = "new" if item not in earlier else "taken up" if earlier[item] else "pitched before"
            rows.append(self._row(pick, item, places[item], status))
        return rows, (*ranking.general_notes, *[SHORT] * (len(rows) < plan.query.k))

    def _in_order(self, open_: Mask) -> Iterator[int]:
        """Pins, then the best for each purpose so that none crowds out the rest. A win back leads with their own."""
        scores, k = self._ranking.scores, self._plan.query.k

        def best(among: Mask) -> Iterator[int]:
            items = np.flatnonzero(among)
            return map(items.item, best_first(scores[items], 2 * k))

        pinned = [item for item in self._ranking.policy.placed if open_[item]]
        if (own := open_ & (self._codes == WIN_BACK)).any():
            return chain(pinned, best(own), best(open_))
        leaders = [next(best(open_ & (self._codes == code)), None) for code in self._plan.wanted]
        return chain(
            pinned, sorted({at for at in leaders if at is not None}, key=lambda at: (-scores[at], at)), best(open_)
        )

    def _substitute(self, item: int, allowed: Mask) -> int | None:
        """The most alike, at about the same price. One that they order anyway would be no pitch."""
        cosines = self._engine.corpus.resemblance.to_one(item)
        apart = np.nan_to_num(np.abs(np.log(self._prices / self._prices[item])))
        fitting = allowed & (cosines >= LEAST_ALIKE) & (apart <= np.log(FURTHEST_PRICE))
        fitting &= ~self._had | np.isin(self._codes, self._plan.wanted)
        return int(np.where(fitting, cosines - 0.2 * apart, -np.inf).argmax()) if fitting.any() else None

    def _row(self, pick: Pick, item: int, place: int, status: str) -> Pitch:
        plan, items = self._plan, self._engine.corpus.items
        quantity, price, chance = float(self._quantities[item]), float(self._prices[item]), pick.chance
        margin = np.nan if plan.supply.costs is None else quantity * (price - plan.supply.costs[item])
        expected = (np.nan if chance is None else chance) * np.array([quantity * price, margin])
        return Pitch(
            pick.rank,
            PURPOSES[self._codes[place]],
            pick.item,
            pick.title,
            items.ids[place] if place != item else None,
            "reorder" if self._had[item] else "first order",
            status,
            quantity if plan.amounts.digits else round(quantity),
            _money(price, 6 if price < 0.1 else 4),
            _money(margin),
            chance,
            _money(expected[0], 4),
            _money(expected[1], 4),
            self._reason(pick, item, place) if plan.worded and plan.query.explain != "score" else "",
            pick.score,
        )

    def _reason(self, pick: Pick, item: int, place: int) -> str:
        corpus, purposes = self._engine.corpus, self._plan.purposes
        own = purposes and purposes.reason(self._user, place, corpus.words)
        if item == place:
            return own if own and not self._plan.query.style else pick.reason
        (why,) = ledgers(self._engine, self._ranking, np.array([place]), True)
        own = own or Pick(corpus.items.ids[place], why.text, 0, why.value, why).reason
        return f"In place of {corpus.described(place)}, which is out of stock" + f". Of that one: {own}" * bool(own)


def _money(amount: float | Floats, digits: int = 2) -> float | None:
    return None if np.isnan(amount) else round(float(amount), digits)
