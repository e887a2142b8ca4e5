"""Questions with known answers, made by holding out the latest part of the data."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import polars as pl

from whyrec.corpus.corpus import Corpus, Training
from whyrec.corpus.histories import Histories
from whyrec.corpus.replay import affordable, replay
from whyrec.data.indexing import Indexed
from whyrec.data.pairs import histories_of, net_of_returns
from whyrec.ranking.resolve import known_users
from whyrec.runtime.arrays import Floats, Ints, Mask, Sparse, scramble, sparse
from whyrec.sources.base import AnySource
from whyrec.sources.block import RequestBlock
from whyrec.validation.splits import after_cutoff, each_tail

Holdout = Literal["time", "tail"]
SHARES = {"time": 0.12, "tail": 0.2, "deals": 0.2}
FEWEST_QUESTIONS = 30
MOST_QUESTIONS, MOST_SHORT, MOST_REORDERS = 2000, 600, 1500
MOST_THIN_QUESTIONS, ENOUGH_ANSWERS = 6000, 15_000  # where each has few right answers, more are asked
MOST_OWN_ITEMS = 150_000  # in the histories of all who are asked about reorders
LONGEST_CUT = 3
LONG_ENOUGH = 20  # items; a history this long gets the usual weights, however long the others are
LIKED = 0.5  # the least strength of a right answer: 4 stars of 5


@dataclass(frozen=True)
class ValidationSet:
    method: str  # completes "learned by", with a place for the number of questions
    training: Training  # what came before
    corpus: Corpus  # what sources read when asked: each replayed request sees the deals up to its own day
    block: RequestBlock
    answers: Sparse  # askers × items
    pool: Mask  # the items that can be candidates
    timeless: bool = False  # the answers come from all periods, so recent events are no better a guide
    had: Histories | None = None  # the items that can be no candidates, if they are more than the histories

    def seat(self, source: AnySource) -> AnySource:
        return source if source.corpus is self.corpus else replace(source, corpus=self.corpus)

    @property
    def usual_length(self) -> int:
        """How long a history must be to resemble these: only a tenth of them are shorter."""
        past = self.block.histories
        lengths = np.bincount(past.row[past.strength != 0], minlength=len(past))
        return min(int(np.quantile(lengths, 0.1)), LONG_ENOUGH)


def held_out_events(indexed: Indexed, holdout: Holdout | None) -> ValidationSet | None:
    """What does each user take next? By default split by time, if enough users span the cutoff."""
    late = indexed.events["time"] > indexed.blank.now  # strays and feedback, which must not move the split
    events = indexed.events.filter(~late) if late.any() else indexed.events
    for method in (holdout,) if holdout else ("time", "tail"):
        split = after_cutoff if method == "time" else each_tail
        if events.height and (held_out := _new_items(indexed, events, method, split(events, SHARES[method]))):
            return held_out
    return None


def _new_items(indexed: Indexed, events: pl.DataFrame, holdout: Holdout, held: pl.Series) -> ValidationSet | None:
    if not held.any():
        return None
    training = indexed.training(events.filter(~held))
    corpus, past = training.corpus, training.corpus.histories
    later = histories_of(net_of_returns(events.filter(held)), len(corpus.users))
    before = past.find(later.row, later.item)
    right = later.held & (later.strength >= LIKED) & (np.diff(past.starts) > 0)[later.row]
    right[before >= 0] &= ~past.held[before[before >= 0]]
    counts = np.bincount(later.row[right])
    users = drawn(np.flatnonzero(counts), MOST_THIN_QUESTIONS)
    users = np.sort(users[: max(MOST_QUESTIONS, int(counts[users].cumsum().searchsorted(ENOUGH_ANSWERS)))])
    if len(users) < FEWEST_QUESTIONS:
        return None
    answers = _marked(later, right, corpus)[users]
    method = "predicting the latest events" if holdout == "time" else "predicting each one's latest items"
    block, pool = known_users(corpus, users), with_events(corpus)
    return ValidationSet(method + " for {:,} users", training, corpus, block, answers, pool, holdout == "tail")


def _marked(past: Histories, right: Mask, corpus: Corpus) -> Sparse:
    return sparse(np.ones(right.sum()), past.row[right], past.item[right], (len(corpus.users), len(corpus.items)))


def drawn(users: Ints, most: int) -> Ints:
    """Each user has a draw of their own, so two samples share most of their members."""
    return users[np.argsort(scramble(users))[:most]]


def with_events(corpus: Corpus) -> Mask:
    """An item with no events yet may be listed only because it has some later, which would give answers away."""
    return np.bincount(corpus.histories.item, minlength=len(corpus.items)) > 0


def held_out_deals(indexed: Indexed) -> ValidationSet | None:
    """Who won each of the latest deals?"""
    deals, events = indexed.blank.deals, indexed.events
    cut = deals.before(int(len(deals) * (1 - SHARES["deals"])))
    # Without times, nobody can say which events came first, and a won deal is itself one of them.
    earlier = indexed.training(events.filter((pl.col("time") < deals.time[cut]) & (pl.col("time") > 0)))
    corpus = earlier.corpus
    replayed = replay(corpus, cut, affordable(corpus, MOST_QUESTIONS))
    if not cut or len(replayed) < FEWEST_QUESTIONS:
        return None
    block = known_users(corpus, np.array([past.user for past in replayed]))
    rows = np.repeat(np.arange(len(replayed)), [len(past.winners) for past in replayed])
    winners = np.concatenate([past.winners for past in replayed])
    return ValidationSet(
        "replaying {:,} of the latest won deals",
        replace(earlier, corpus=replace(corpus, deals=deals.first(cut))),
        corpus,
        replace(block, needs=tuple(past.need for past in replayed)),
        sparse(np.ones(len(rows)), rows, winners, (len(replayed), len(corpus.items))),
        np.ones(len(corpus.items), bool),
    )


def cut_short(whole: ValidationSet) -> ValidationSet | None:
    """The questions again, from people who have only just begun. None if such people were common already."""
    if whole.usual_length <= LONGEST_CUT:
        return None
    rows = np.sort(np.argsort(scramble(whole.block.users))[:MOST_SHORT])
    block = whole.block.take(rows)
    past = block.histories
    # Random items, as a newcomer may name any that they know. They all count as the row's latest.
    order = np.lexsort((scramble(past.row, past.item), past.strength == 0, past.row))
    kept = np.sort(order[np.arange(len(order)) - past.starts[past.row] <= past.row % LONGEST_CUT])
    latest = np.maximum.reduceat(past.last, past.starts[:-1])[past.row[kept]]
    cut = replace(past.only(kept), first=latest, last=latest, later=np.zeros_like(past.later[kept]))
    # The sources learned from the items cut, so those can count neither as right answers nor as wrong ones.
    return replace(whole, block=replace(block, histories=cut), answers=whole.answers[rows], had=past)


def repeats_of(past: Histories) -> tuple[Ints, Ints, Floats]:
    """The users and items of liked pairs that came more than once, and their last times."""
    again = np.flatnonzero(past.held & (past.strength >= LIKED) & (past.last > past.first))
    return past.row[again], past.item[again], past.last[again]


def taken_again(by_time: ValidationSet, repeats: tuple[Ints, Ints, Floats]) -> ValidationSet | None:
    """Which of the items that they have do people take after the cutoff? `repeats` are from all the data."""
    corpus, past, (user, item, last) = by_time.corpus, by_time.corpus.histories, repeats
    entries = past.find(user[last > corpus.now], item[last > corpus.now])
    right = np.zeros(len(past.item), bool)
    right[entries[entries >= 0]] = True
    right &= past.taken
    users = drawn(np.flatnonzero(np.bincount(past.row[right])), MOST_REORDERS)
    if len(users) < FEWEST_QUESTIONS:
        return None
    most = np.diff(past.starts)[users].cumsum().searchsorted(MOST_OWN_ITEMS)
    users = np.sort(users[: max(most, FEWEST_QUESTIONS)])
    block, answers = replace(known_users(corpus, users), offer="reorders"), _marked(past, right, corpus)
    return replace(by_time, method="predicting what {:,} users took again", block=block, answers=answers[users])
