"""How often each customer orders each item, and how often its customers do. An order is a day with a purchase."""

import numpy as np

from whyrec.arrays import Floats, Ints, sparse, with_values
from whyrec.data.corpus import Corpus, Training
from whyrec.data.histories import DAY
from whyrec.sources.base import SMALLEST_CROWD

PRIOR_BUYERS = 5  # an item with few buyers is taken to be like the average item


def count_orders(data: Training, half_life_days: float) -> tuple[Ints, Floats]:
    """By entry of the histories: its orders, and the same with each order aged."""
    corpus, occasions, past = data.corpus, data.occasions, data.corpus.histories
    opens_day = (np.diff(occasions.user, prepend=-1) != 0) | (np.diff(occasions.time // DAY, prepend=-1) != 0)
    user, time, count = occasions.user[opens_day], occasions.time[opens_day], len(opens_day)
    merging = sparse(np.ones(count), opens_day.cumsum() - 1, np.arange(count), (len(user), count))
    bought = merging @ with_values(occasions.items, occasions.items.data >= 1)
    bought = with_values(bought, bought.data > 0)

    def summed(by_day: Floats) -> Floats:
        sums = sparse(by_day, user, np.arange(len(user)), (len(corpus.users), len(user))) @ bought
        sums.sort_indices()
        return np.asarray(sums[past.row, past.item.copy()], np.float32)  # SciPy refuses a read-only index

    # A rating short of the top is no full-weight event, but shows that the item was had once.
    orders = summed(np.ones(len(user))).clip(1).astype(np.int32)
    aged = np.maximum(summed(corpus.freshness(time, half_life_days)), corpus.freshness(past.last, half_life_days))
    return orders, aged


def own_gaps(corpus: Corpus, entries: Ints, orders: Ints) -> Floats:
    """The mean days between the orders of these entries; 0 where there is only one."""
    past = corpus.histories
    days = past.last[entries] // DAY - past.first[entries] // DAY
    gaps: Floats = days / (orders[entries] - 1).clip(1) * (orders[entries] > 1)
    return gaps


def item_rhythms(corpus: Corpus, orders: Ints) -> tuple[Ints, Floats]:
    """By item: how many customers came back for it, and the median of their gaps or, if they are few, of all gaps."""
    entries = corpus.taker_entries[orders[corpus.taker_entries] > 1]
    item, gaps = corpus.histories.item[entries], own_gaps(corpus, entries, orders)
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
