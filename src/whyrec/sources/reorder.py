"""What is due again, from each customer's rhythm and the product's."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import ClassVar, Self

import numpy as np
from pydantic import Field

from whyrec.corpus.bulk import strays
from whyrec.corpus.corpus import Corpus, Training
from whyrec.corpus.histories import DAY
from whyrec.corpus.reindex import Reindex
from whyrec.options import Options
from whyrec.runtime.arrays import Floats, Ints
from whyrec.sources.base import SMALLEST_CROWD, Choices, Facts, Said, Source, Terms, half_lives, lacks_times
from whyrec.sources.block import RequestBlock
from whyrec.sources.reorder_rhythms import Orders, count_orders, item_rhythms, loyalty, own_gaps
from whyrec.sources.wording import ago, length

PRODUCT_ORDERS = 0.3  # the average product's record counts for this many fresh orders of the customer's own
MANY_RETURN = 0.2
# The headings of an item that is not due say what speaks for it all the same.
ORDERED = Said(None, "Ordered before")
REPEATED = Said(None, "Ordered repeatedly")


class ReorderSettings(Options):
    half_life_days: float = Field(0, ge=0, description="The age at which an order counts half; 0 for no ageing.")
    patience: float = Field(0.9, ge=0, le=1, description="The share of the score that waits for the item to fall due.")
    lead_days: float = Field(14, ge=0, description="How long before its next expected order an item is due.")


@dataclass(frozen=True)
class Reorder(Source[ReorderSettings]):
    """The score of one of the asker's own items is (aged orders + 0.3 × loyalty) × (1 − patience × (1 − ripeness)).

    An order is a day with a purchase. Loyalty is the share of the item's customers who came back for it, over that
    share for all items. Ripeness is (days since the last order + `lead_days`) / the expected gap, and at most 1. The
    expected gap is the mean of the customer's own, with the item's usual gap as one more.

    It needs times, and items that someone took again on a later day. Items stated as `history` have no dates, and no
    score.

    Its `facts` are `orders`, `gap_days` and `days_since`; after one order, also the `share` who came back and their
    `usual_gap_days`.
    """

    orders: Ints  # by entry of the corpus's histories
    aged_orders: Floats
    returners: Ints  # by item
    usual_gaps: Floats

    name = "reorder"
    topic = "orders"
    axes: ClassVar = {"orders": ["entry"], "aged_orders": ["entry"], "returners": ["item"]}
    Settings = ReorderSettings
    heading = "Due to reorder"
    reads = "orders"
    default_weight = 1.0
    least_weight = 0.1  # it alone can say when an item was ordered, and how often
    per_person = ("orders", "aged_orders")
    query_settings = ("patience", "lead_days")

    @classmethod
    def missing(cls, data: Training) -> str | None:
        past = data.corpus.histories
        spread = past.held & (past.strength > 0) & (past.last > past.first)
        again = np.count_nonzero(past.last[spread] // DAY > past.first[spread] // DAY) > strays(len(past.item))
        return lacks_times(data) or (None if again else "items that someone took again on a later day")

    @classmethod
    def choices(cls, data: Training) -> Choices:
        return {"patience": (0.9, [0.1, 0.3, 0.6, 0.9]), **half_lives(data, 1 / 3, [1 / 12, 1 / 6, 1 / 3, 2 / 3])}

    @classmethod
    def learn(cls, data: Training, settings: ReorderSettings) -> Self:
        orders, aged = count_orders(data, settings.half_life_days)
        return cls(data.corpus, settings, orders, aged, *item_rhythms(data.corpus, orders))

    @cached_property
    def _loyalty(self) -> Floats:
        return loyalty(self.corpus, self.returners)

    def _fitted(self, rows: Ints, entries: Ints) -> Orders:
        """From entries of the corpus's histories; -1 has no orders."""
        past, found = self.corpus.histories, entries >= 0
        counts = self.orders[entries] * found, self.aged_orders[entries] * found
        return Orders(rows, past.item[entries], *counts, past.first[entries], past.last[entries])

    def _on_record(self, block: RequestBlock) -> Orders:
        """Of the items that the askers have, by the fit or by feedback since. What a request states has no orders."""
        corpus, past, own = self.corpus, block.histories, np.flatnonzero(block.histories.taken)
        item, first, last = past.item[own], past.first[own], past.last[own]
        entries = corpus.histories.find(block.users[past.row[own]], item)
        fitted = self._fitted(past.row[own], entries)
        kept = (entries >= 0) & ((last <= corpus.now) | (last == fitted.last))
        for at, change in block.changes.items():
            changed, (times, signs) = item == at, np.array(change.orders).reshape(-1, 2).T
            fitted.number[changed] = np.maximum(fitted.number[changed] + signs.sum(), 1)
            fresh = corpus.freshness(np.append(times, last[changed][:1]), self.settings.half_life_days)
            fitted.aged[changed] = np.maximum(fitted.aged[changed] + signs @ fresh[: len(times)], fresh[len(times) :])
            kept |= changed
        return fitted._replace(item=item, first=first, last=last).take(kept)

    def _days_since(self, orders: Orders) -> Floats:
        days: Floats = np.maximum(self.corpus.now // DAY - orders.last // DAY, 0)
        return days

    def _ripeness(self, orders: Orders) -> Floats:
        """1 if due. In the expected gap, the product's usual one counts as one of the customer's own."""
        gaps = own_gaps(self.corpus, orders.first, orders.last, orders.number)
        expected = (gaps * (orders.number - 1) + self.usual_gaps[orders.item]) / orders.number.clip(1)
        ripeness: Floats = np.minimum((self._days_since(orders) + self.settings.lead_days) / expected, 1)
        return ripeness

    def _terms(self, orders: Orders) -> Floats:
        """Pairs × (the product's term, the customer's)."""
        product = PRODUCT_ORDERS * self._loyalty[orders.item]
        timing = 1 - self.settings.patience * (1 - self._ripeness(orders))
        terms: Floats = np.column_stack((product, orders.aged)) * timing[:, None]
        return terms.astype(np.float32)

    def reindexed(self, corpus: Corpus, reindex: Reindex) -> Self:
        gaps = reindex.table(self.usual_gaps, ["item"], float(np.median(self.usual_gaps)))
        return replace(super().reindexed(corpus, reindex), usual_gaps=gaps)

    def score(self, block: RequestBlock) -> Floats:
        orders = self._on_record(block)
        scores = np.zeros((len(block), len(self.corpus.items)), np.float32)
        scores[orders.row, orders.item] = self._terms(orders).sum(axis=1)
        return scores

    def score_pairs(self, users: Ints, items: Ints) -> Floats:
        """The score of each user for their item, as the corpus has them; 0 if they never ordered it."""
        entries = self.corpus.histories.find(users, items)
        scores: Floats = self._terms(self._fitted(users, entries)).sum(axis=1) * (entries >= 0)
        return scores

    def explain(self, block: RequestBlock, items: Ints) -> list[Terms]:
        orders = self._on_record(block)
        orders, explained = orders.take(np.isin(orders.item, items)), {}
        for at, (values, ripeness) in enumerate(zip(self._terms(orders), self._ripeness(orders), strict=True)):
            item = int(orders.item[at])
            crowds = np.array([self.returners[item], SMALLEST_CROWD])  # the asker's own orders describe no stranger
            headline = None if ripeness == 1 else REPEATED if orders.number[at] > 2 else ORDERED
            explained[item] = Terms("feature", values, partial(self._say, orders, at), crowds, headline, background=1)
        silence = Terms("feature", np.zeros(0), lambda _: ORDERED)
        return [explained.get(item, silence) for item in items.tolist()]

    def _say(self, orders: Orders, at: int, term: int) -> Said:
        return self._own_rhythm(orders.take(np.array([at]))) if term else self._product_rhythm(int(orders.item[at]))

    def _own_rhythm(self, one: Orders) -> Said:
        orders, since = one.number.item(), self._days_since(one).item()
        gap = own_gaps(self.corpus, one.first, one.last, one.number).item()
        facts: Facts = {"orders": orders, "days_since": since}
        if orders == 1:
            return self._with_returners(f"Ordered once, {ago(since)}", facts, one.item.item())
        every = length(gap).removeprefix("1 ")
        rhythm = f"Ordered {orders:,} times, about every {every}"
        if orders == 2:
            rhythm = f"Ordered twice, {length(gap)} apart"
        return Said(None, f"{rhythm}; last ordered {ago(since)}", facts | {"gap_days": round(gap, 1)})

    def _with_returners(self, text: str, facts: Facts, item: int) -> Said:
        """One order alone is little reason for another, but that few others came back is none."""
        back, gap = int(self.returners[item]), float(self.usual_gaps[item])
        if back < SMALLEST_CROWD or (share := back / int(self.corpus.quoted.taker_counts[item])) < MANY_RETURN:
            return Said(None, text, facts)
        others = f"{share:.0%} of its {self.corpus.words.users} came back for it, typically after {length(gap)}"
        return Said(None, f"{text}; {others}", facts | {"share": round(share, 4), "usual_gap_days": round(gap, 1)})

    def _product_rhythm(self, item: int) -> Said:
        words, gap = self.corpus.words, float(self.usual_gaps[item])
        back, takers = int(self.returners[item]), int(self.corpus.quoted.taker_counts[item])
        text = f"{back:,} of the {words.count_users(takers)} who {words.took} this came back for it"
        facts = {"users": takers, "came_back": back, "gap_days": round(gap, 1)}
        return Said(None, f"{text}, typically after {length(gap)}", facts)
