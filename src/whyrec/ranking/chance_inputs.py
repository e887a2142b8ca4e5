"""What a chance of purchase reads beside the sources: the customer's activity, the item's sales, and their past.

Each function returns one row a subject. Times count in periods, so the figures mean the same in any trade.
"""

import numpy as np

from whyrec.corpus.corpus import Corpus
from whyrec.corpus.histories import DAY, Histories
from whyrec.corpus.user_blocks import BLOCK
from whyrec.runtime.arrays import Floats, Ints, Mask
from whyrec.runtime.parallel import spans
from whyrec.sources.reorder import Reorder

UNSOLD = 0.5  # added to each count of sales, so that it has a logarithm


def purchases(past: Histories) -> Mask:
    bought: Mask = past.held & (past.strength > 0)
    return bought


def periods_ago(when: Floats, now: float, days: float) -> Floats:
    ago: Floats = np.maximum(now - when, 0) / (days * DAY)
    return ago


def rarity(takers: Ints) -> Floats:
    """By item: 0 for one with as many takers as the average purchase has, and more for a niche one."""
    logs = np.log(takers + 1.0)
    rarities: Floats = np.average(logs, weights=takers + 1e-9) - logs
    return rarities


def activity(past: Histories, rarities: Floats, now: float, days: float) -> Floats:
    """By row of the histories: how much, how often and how lately they take anything, and how niche it is."""
    figures = np.zeros((len(past), 9))
    if not len(rows := np.flatnonzero(past.starts[1:] > past.starts[:-1])):
        return figures
    starts, liked = past.starts[rows], np.maximum(past.strength, 0)
    first, last = periods_ago(past.first, now, days), periods_ago(past.last, now, days)
    fading = np.exp(first / -4)
    for column, amount in enumerate((np.square(np.square(fading)), fading, np.exp(-last), np.ones(1), past.times)):
        figures[rows, column] = np.add.reduceat(np.multiply(liked, amount, dtype=np.float64), starts)
    figures[rows, 5] = np.maximum.reduceat(past.times, starts)
    figures[rows, 6] = 4 * np.minimum.reduceat(last, starts)
    figures[rows, 7] = np.maximum.reduceat(first, starts)
    figures = np.log1p(figures)
    figures[rows, 8] = np.add.reduceat(liked * rarities[past.item], starts) / (np.exp(figures[rows, 3]) + 4)
    return figures


def sales(corpus: Corpus, days: float) -> Floats:
    """By item: how many take it, lately and ever, and how many of them come back for it."""
    return corpus.summary(f"sales in {days:g} days", lambda: _sales(corpus, days))


def _sales(corpus: Corpus, days: float) -> Floats:
    past, bought, counts = corpus.histories, purchases(corpus.histories), np.zeros((5, len(corpus.items)))
    for own in (slice(*span) for span in spans(len(bought), BLOCK)):
        first, last = periods_ago(past.first[own], corpus.now, days), periods_ago(past.last[own], corpus.now, days)
        amounts = (np.exp(-4 * last), np.exp(-last), np.exp(-first), np.ones(1), past.times[own] > 1)
        for sums, amount in zip(counts, amounts, strict=True):
            np.add.at(sums, past.item[own], np.multiply(bought[own], amount, dtype=np.float64))
    logs: Floats = np.log(counts.T + UNSOLD, order="C")  # as a model file has it, or sums over it would round otherwise
    return logs


def habit(due: Reorder, users: Ints, past: Histories, entries: Ints, now: float, days: float) -> Floats:
    """By entry: how often and how lately the customer took this very item, and whether its time has come."""
    times = past.times[entries]
    first, last = periods_ago(past.first[entries], now, days), periods_ago(past.last[entries], now, days)
    gap = (first - last) / np.maximum(times - 1, 1)
    off_beat = (times > 1) * np.abs(np.log((last + 0.5) / (gap + 0.5)))
    score = np.log(due.score_pairs(users, past.item[entries]) + 0.1)
    return np.array([score, np.log(times), times > 1, np.log1p(last), np.exp(-4 * last), np.log1p(first), off_beat]).T
