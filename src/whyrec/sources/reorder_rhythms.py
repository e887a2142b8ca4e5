"""How often each customer orders each item, and how often its customers do. An order is a day with a purchase."""

from functools import partial
from typing import NamedTuple

import numpy as np

from whyrec.corpus.corpus import Corpus, Training
from whyrec.corpus.histories import DAY
from whyrec.corpus.runs import opens_run, paired
from whyrec.corpus.user_blocks import row_spans
from whyrec.runtime.arrays import Floats, Ints, Mask, row_numbers
from whyrec.runtime.parallel import run_all
from whyrec.sources.base import SMALLEST_CROWD

PRIOR_BUYERS = 5  # an item with few buyers is taken to be like the average item


class Orders(NamedTuple):
    """By pair of an asker and an item."""

    row: Ints
    item: Ints
    number: Ints
    aged: Floats  # the same, with each order aged
    first: Floats
    last: Floats

    def take(self, pairs: Ints | Mask) -> "Orders":
        return Orders(*(column[pairs] for column in self))


def count_orders(data: Training, half_life_days: float) -> tuple[Ints, Floats]:
    """By entry of the histories: its orders, and the same with each order aged."""
    blocks = run_all(partial(_count_orders, data, half_life_days), row_spans(data.corpus.histories.starts))
    orders, aged = (np.concatenate(side) for side in zip(*blocks, strict=True))
    return orders, aged


def _count_orders(data: Training, half_life_days: float, users: tuple[int, int]) -> tuple[Ints, Floats]:
    corpus, occasions, past = data.corpus, data.occasions, data.corpus.histories
    starts = past.starts[users[0] : users[1] + 1]
    own, entries = slice(*occasions.user.searchsorted(np.array(users, np.int32))), slice(starts[0], starts[-1])
    taken, user, time = occasions.items[own], occasions.user[own], occasions.time[own]
    opens_day = opens_run(user, time // DAY)
    day = (opens_day.cumsum() - 1)[row_numbers(taken.indptr)][taken.data >= 1]
    pairs = paired(user[opens_day][day], taken.indices[taken.data >= 1])
    by_pair = pairs.argsort()
    entry = paired(row_numbers(starts) + users[0], past.item[entries]).searchsorted(pairs[by_pair])
    days = np.sort(paired(entry, day[by_pair]))
    entry, day = np.divmod(days[opens_run(days)], 2**32)
    aged = np.zeros(len(past.item[entries]), np.float32)
    np.add.at(aged, entry, corpus.freshness(time[opens_day], half_life_days)[day])
    # A rating short of the top is no full-weight event, but shows that the item was had once.
    orders = np.bincount(entry, minlength=len(aged)).clip(1).astype(np.int32)
    return orders, np.maximum(aged, corpus.freshness(past.last[entries], half_life_days))


def own_gaps(corpus: Corpus, first: Floats, last: Floats, orders: Ints) -> Floats:
    """The mean days between each pair's orders; 0 where there is only one. A stray date stretches no gap."""
    within = last.clip(corpus.start, corpus.now) // DAY - first.clip(corpus.start, corpus.now) // DAY
    gaps: Floats = np.where(within > 0, within, last // DAY - first // DAY) / (orders - 1).clip(1) * (orders > 1)
    return gaps


def item_rhythms(corpus: Corpus, orders: Ints) -> tuple[Ints, Floats]:
    """By item: how many customers came back for it, and the median of their gaps or, if they are few, of all gaps."""
    past = corpus.histories
    entries = np.flatnonzero((orders > 1) & past.held & (past.strength > 0))
    item, gaps = past.item[entries], own_gaps(corpus, past.first[entries], past.last[entries], orders[entries])
    returners = np.bincount(item, minlength=len(corpus.items))
    ordered, starts = gaps[np.lexsort((gaps, item))], returners.cumsum() - returners
    usual = np.full(len(returners), np.median(gaps) if len(gaps) else corpus.span_days, np.float32)
    known = returners >= SMALLEST_CROWD
    starts, counts = starts[known], returners[known]
    usual[known] = (ordered[starts + (counts - 1) // 2] + ordered[starts + counts // 2]) / 2
    return returners.astype(np.int32), usual.clip(1)


def loyalty(corpus: Corpus, returners: Ints) -> Floats:
    """By item, the share of its customers who came back, as a multiple of that share over all items."""
    overall = max(returners.sum(), 1) / max(corpus.taker_counts.sum(), 1)
    ratios: Floats = (returners / overall + PRIOR_BUYERS) / (corpus.taker_counts + PRIOR_BUYERS)
    return ratios
