"""The chance that a customer orders nothing in the coming days, learned from who fell silent after earlier days."""

from typing import NamedTuple

import numpy as np

from whyrec.batch.calls.book import OrderBook
from whyrec.corpus.runs import opens_run
from whyrec.errors import QueryError
from whyrec.runtime.arrays import Floats, Mask
from whyrec.runtime.logistic import expit, pulled

LINES = {"recency": 4, "frequency": 7, "size": 2, "repeats": 1, "range": 1}  # of the ledger, with their inputs
CUTOFFS = 8
PULL = 30.0
FEWEST_OF_EACH = 5  # customers who fell silent, and who did not


class Lapses(NamedTuple):
    """In log-odds. A line is 0 for the average customer."""

    base: float
    lines: Floats  # users × LINES

    @property
    def chances(self) -> Floats:
        return expit(self.base + self.lines.sum(axis=1))


def check_history(book: OrderBook, days: int) -> None:
    """One period to see a customer's habits, and one to see what came of them."""
    if book.span < 2 * days:
        advice = f"Give --days {book.span // 2:,} or less, or" if book.span > 1 else "Add times to the events, or"
        raise QueryError(
            f"There is too little history to tell who will order nothing in {days:,} days. That takes {2 * days:,} "
            f"days of orders, and the data covers {book.span:,}. {advice} fit on a longer export."
        )


def lapses_of(book: OrderBook, days: int) -> Lapses | None:
    """None if too few customers have fallen silent, or too few have not."""
    latest = book.today - days
    earliest = max(book.start + 0.3 * (latest - book.start), latest - max(365, days))
    # The latest cutoffs have the fullest histories but only part of a period after them, so each has its own base.
    partial = [-(-days * 2 // 3), -(-days // 3)]
    cutoffs = [(int(day), days) for day in np.linspace(earliest, latest, CUTOFFS)]
    cutoffs += [(book.today - length, length) for length in partial]
    inputs, outcomes, seen = [], [], np.zeros((2, book.users), bool)
    for day, length in cutoffs:
        known, own = _inputs(book, day, days)
        silent = np.ones(book.users, bool)
        silent[book.orders.user[(book.orders.day > day) & (book.orders.day <= day + length)]] = False
        seen |= known & np.array([silent, ~silent]) & (length == days)
        inputs.append(own[known])
        outcomes.append(silent[known])
    if seen.sum(axis=1).min() < FEWEST_OF_EACH:
        return None

    cutoff, table = np.repeat(np.arange(len(cutoffs)), list(map(len, outcomes))), np.vstack(inputs)
    mean, spread = table.mean(axis=0), table.std(axis=0) + 1e-6
    design = np.column_stack(((table - mean) / spread, *(cutoff == at for at in range(CUTOFFS, len(cutoffs)))))
    pulls = np.array([PULL] * len(mean) + [0.1] * len(partial) + [1e-6])
    weights = np.where(cutoff < CUTOFFS, 2, 4) / CUTOFFS  # the cutoffs overlap, so each proves less than its rows say
    fitted = pulled(design, np.concatenate(outcomes), np.zeros(len(pulls)), pulls, weights)

    known, today = _inputs(book, book.today, days)
    terms = (today - mean) / spread * fitted[: len(mean)]
    lines = np.add.reduceat(terms, np.cumsum([0, *LINES.values()])[:-1], axis=1)
    average = lines[known].mean(axis=0)
    return Lapses(round(float(fitted[-1] + average.sum()), 4), (lines - average).round(4))


def _inputs(book: OrderBook, day: int, days: int) -> tuple[Mask, Floats]:
    """Who had ordered by that day, and users × inputs in the order of `LINES`.

    Each count is over the time that there was to make it, or the short past of an early cutoff would look like a lull.
    """
    user, when, lines, repeats, spend = (column[book.orders.day <= day] for column in book.orders)
    unit = max(days, 90) / 90  # a slower trade is asked about a longer period
    ages, span = (day - when) / unit, (day - book.start + 1) / unit

    def total(amounts: Floats | None = None) -> Floats:
        return np.bincount(user, amounts, book.users)

    def exposure(length: Floats | float, half_life: float) -> Floats:
        return np.asarray(half_life / np.log(2) * (1 - 0.5 ** (length / half_life)))

    def pace(amounts: Floats | float, half_life: float) -> Floats:
        """In 90 days."""
        return np.asarray(total(amounts * 0.5 ** (ages / half_life)) * 90 / exposure(span, half_life))

    count, idle, tenure = total(), np.zeros(book.users), np.zeros(book.users)
    firsts, lasts = opens_run(user), np.roll(opens_run(user), -1)
    tenure[user[firsts]], idle[user[lasts]] = ages[firsts], ages[lasts]
    weeks, months = (opens_run(user, ages // length) for length in (7, 30))
    gaps, half = -np.diff(ages, prepend=0) * ~firsts, days / unit / 2
    gap, spare = (tenure - idle) / (count - 1).clip(1), (count - 2).clip(0)
    scatter = np.sqrt((total(gaps**2) / (count - 1).clip(1) - gap**2).clip(0)) / (gap + 1)
    inputs = (
        np.minimum(idle / 90, 3),
        np.exp(-idle / 14),
        np.log1p(idle * count / (tenure - idle + half)),
        np.exp(-(np.log((idle + half) / (gap + 10)) ** 2)) * (count > 1),  # their next order falls in the period
        (scatter * spare + 1.4) / (spare + 2),
        np.log1p(total(gaps * lasts)),
        np.log(pace(weeks, 90) + 0.15),
        np.log(pace(months, 90) + 0.15),
        np.log(pace(1.0, 15) + 0.2),
        np.log((total(months) - 0.5).clip(0.1) / (tenure + 45)),
        np.log((total(~firsts * 0.5 ** (ages / 135)) + 0.5) / (exposure(tenure + 1, 135) + 45)),
        np.log(pace(lines, 45) + 2),
        np.log(pace(spend / (np.median(book.orders.spend) or 1), 135).clip(0) + 0.1),
        np.log1p(total(repeats) * 90 / span),
        _mainstream(book, day),
    )
    return count > 0, np.column_stack(inputs)


def _mainstream(book: OrderBook, day: int) -> Floats:
    """By user: how many others buy the items that they had bought by that day. It is 0 for the average."""
    had = book.lines.day[book.habits.start] <= day
    user, item = book.habits.user[had], book.habits.item[had]
    buyers = np.log(np.bincount(item)[item])
    excess = np.bincount(user, buyers - buyers.sum() / max(len(buyers), 1), book.users)
    return np.asarray(excess / (np.bincount(user, minlength=book.users) + 5))
