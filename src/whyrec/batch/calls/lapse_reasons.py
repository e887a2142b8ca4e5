"""The ledger of a lapse chance, and the sentence that an account's row takes from it."""

from math import fsum

import numpy as np

from whyrec.batch.calls.book import FEWEST_ORDERS, OrderBook, date_of
from whyrec.batch.calls.lapse import LINES, Lapses
from whyrec.batch.calls.purposes import every, times
from whyrec.batch.calls.standing import YEAR, Standing
from whyrec.corpus.words import Words
from whyrec.reason import Reason
from whyrec.sources.base import Said
from whyrec.sources.wording import ago, length

WORRYING = 0.25  # from this chance up, a sentence tells what speaks for a lapse
HEADINGS = {
    "recency": "The timing of their last order",
    "frequency": "How often and how steadily they order",
    "size": "The size of their orders",
    "repeats": "How much they reorder",
    "range": "How widely their products sell",
}


class LapseReasons:
    """A line quotes its figure only where that points the same way as its value: above 0 is toward a lapse."""

    def __init__(self, book: OrderBook, standing: Standing, lapses: Lapses | None, words: Words) -> None:
        self._book, self._standing, self._lapses, self._words = book, standing, lapses, words
        orders, self._window = book.orders, min(book.span, YEAR + 1)
        self._within = "in the last year" if book.span > YEAR else f"since {date_of(book.start)}"
        recent = orders.day > book.today - self._window
        self._counts, self._lines, self._repeats, self._spend = sums = [
            np.bincount(orders.user[recent], None if own is None else own[recent], book.users)
            for own in (None, orders.lines, orders.repeats, orders.spend)
        ]
        active = standing.orders > 0
        self._usual_count, _, self._usual_repeats, self._usual_spend, self._usual_idle = (
            float(np.median(own[active])) if active.any() else 0.0 for own in (*sums, standing.idle)
        )

    def ledger(self, user: int, title: str) -> Reason | None:
        if not self._lapses or not self._standing.orders[user]:
            return None
        days = self._standing.days
        lines = [Reason("rule", "base", self._lapses.base, f"The usual odds of no order in {days:,} days")]
        for name, value, said in zip(LINES, self._lapses.lines[user].tolist(), self._sayings(user), strict=True):
            text, facts = (said.text, said.facts) if (said.side or 0) * value > 0 else (HEADINGS[name], {})
            lines.append(Reason("feature", name, value, text, (), facts))
        lines.sort(key=lambda line: -line.value)
        total = fsum(line.value for line in lines)
        facts = {"lapse_chance": round(float(1 / (1 + np.exp(-total))), 4), "days": days}
        return Reason("total", None, total, title, tuple(lines), facts)

    def sentence(self, user: int, why: Reason | None) -> str:
        """What gave the account its state, then the ledger's leading lines on the side that it leans to."""
        standing = self._standing
        if not standing.orders[user]:
            return "No order on record"
        opening = self._trend(user) if not standing.quiet[user] else []
        if not opening and standing.state[user] != "new":
            opening = [self._recency(user).text]
        lines = [line for line in why.parts if line.facts] if why else []
        lines = [line for line in lines if line.ref != "recency" or standing.orders[user] > 1]  # it has been said
        lean = 1 if standing.quiet[user] or (why and float(why.facts["lapse_chance"]) >= WORRYING) else -1
        leading = [line.text for line in sorted(lines, key=lambda line: -lean * line.value) if lean * line.value > 0]
        return ". ".join(list(dict.fromkeys([*opening, *leading, self._often(user).text]))[:2])

    def _trend(self, user: int) -> list[str]:
        standing = self._standing
        if standing.state[user] == "new":
            return [f"First ordered {ago(float(self._book.today - standing.first[user]))}"]
        if standing.state[user] == "steady":
            return []
        spend, before, last = standing.spend[user], standing.before[user], f"in the last {standing.days:,} days"
        if np.isnan(before):
            return []
        did = f"Spent {spend:,.0f}" if self._book.priced else f"Ordered {spend:,.0f} lines"
        return [f"{did} {last}, against an average of {before:,.0f} before"]

    def _recency(self, user: int) -> Said:
        standing = self._standing
        idle, gap, orders = int(standing.idle[user]), float(standing.gap[user]), int(standing.orders[user])
        if orders < FEWEST_ORDERS:
            return Said(None, f"Last ordered {ago(idle)}", {"days_since": idle}, 1 if idle > self._usual_idle else -1)
        facts = {"days_since": idle, "gap_days": round(gap, 1)}
        if idle > gap + 1:
            return Said(None, f"No order for {length(idle)}, after ordering {every(gap)}", facts, 1)
        return Said(None, f"Orders {every(gap)}; last ordered {ago(idle)}", facts, -1)

    def _often(self, user: int) -> Said:
        count = int(self._counts[user])
        few = count <= self._usual_count
        text = f"Ordered {'only ' * (few and count <= FEWEST_ORDERS)}{times(count)}" if count else "No order"
        return Said(None, f"{text} {self._within}", {"days": self._window, "orders": count}, 1 if few else -1)

    def _sayings(self, user: int) -> list[Said]:
        """In the order of `LINES`."""
        count, lines, repeats = int(self._counts[user]), int(self._lines[user]), int(self._repeats[user])
        spend, facts, others = float(self._spend[user]), {"days": self._window}, f"most {self._words.users}"
        within, small, seldom = self._within, spend < self._usual_spend, repeats <= self._usual_repeats
        did = f"Spent {spend:,.0f}" if self._book.priced else f"Ordered {lines:,} line{'s' * (lines != 1)}"
        again = f"Reorders made up {'only ' * seldom}{repeats:,} of their {lines:,} lines {within}"
        return [
            self._recency(user),
            self._often(user),
            Said(
                None,
                f"{did} {within}, {'less' if small else 'more'} than {others}",
                facts | ({"spend": round(spend, 2)} if self._book.priced else {"lines": lines}),
                int(np.sign(self._usual_spend - spend)),
            ),
            Said(
                None,
                again if repeats else f"Reordered nothing {within}",
                facts | {"reorders": repeats, "lines": lines},
                (1 if seldom and 2 * repeats < lines else 0 if seldom else -1) * (count > 1),
            ),
            Said(None, HEADINGS["range"], side=0),
        ]
