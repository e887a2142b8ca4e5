"""Questions with known answers, made by holding out the latest part of the data."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import polars as pl

from whyrec.corpus.corpus import Corpus, Training
from whyrec.corpus.replay import affordable, replay
from whyrec.data.indexing import Indexed
from whyrec.data.pairs import histories_of, net_of_returns
from whyrec.ranking.resolve import known_users
from whyrec.runtime.arrays import Mask, Sparse, scramble, sparse
from whyrec.sources.base import AnySource, RequestBlock
from whyrec.validation.splits import after_cutoff, each_tail

Holdout = Literal["time", "tail"]
SHARES = {"time": 0.12, "tail": 0.2, "deals": 0.2}
FEWEST_QUESTIONS = 30
MOST_QUESTIONS = 2000
LIKED = 0.5  # the least strength of a right answer: 4 stars of 5


@dataclass(frozen=True)
class Quiz:
    method: str  # completes "learned by", with a place for the number of questions
    training: Training  # what came before
    corpus: Corpus  # what sources read when asked: each replayed request sees the deals up to its own day
    askers: RequestBlock
    answers: Sparse  # askers × items
    pool: Mask  # the items that can be candidates
    timeless: bool = False  # the answers come from all periods, so recent events are no better a guide

    def seat(self, source: AnySource) -> AnySource:
        return source if source.corpus is self.corpus else replace(source, corpus=self.corpus)


def events_quiz(indexed: Indexed, holdout: Holdout | None) -> Quiz | None:
    """What does each user take next? By default split by time, if enough users span the cutoff."""
    for method in (holdout,) if holdout else ("time", "tail"):
        split = after_cutoff if method == "time" else each_tail
        if indexed.events.height and (quiz := _quiz(indexed, method, split(indexed.events, SHARES[method]))):
            return quiz
    return None


def _quiz(indexed: Indexed, holdout: Holdout, held: pl.Series) -> Quiz | None:
    if not held.any():
        return None
    training = indexed.training(indexed.events.filter(~held))
    corpus, past = training.corpus, training.corpus.histories
    later = histories_of(net_of_returns(indexed.events.filter(held)), len(corpus.users))
    size = len(corpus.items)
    before = past.find(later.row, later.item)
    right = later.held & (later.strength >= LIKED) & (np.diff(past.starts) > 0)[later.row]
    right[before >= 0] &= ~past.held[before[before >= 0]]
    users = np.flatnonzero(np.bincount(later.row[right]))
    if len(users) < FEWEST_QUESTIONS:
        return None
    users = np.sort(users[np.argsort(scramble(users))[:MOST_QUESTIONS]])
    answers = sparse(np.ones(right.sum()), later.row[right], later.item[right], (len(corpus.users), size))
    # An item with no events yet may be listed only because it has some later, which would give answers away.
    pool = np.bincount(past.item, minlength=size) > 0
    what = "the latest events" if holdout == "time" else "each one's latest items"
    return Quiz(
        f"predicting {what} for {{:,}} users",
        training,
        corpus,
        known_users(corpus, users),
        answers[users],
        pool,
        timeless=holdout == "tail",
    )


def deals_quiz(indexed: Indexed) -> Quiz | None:
    """Who won each of the latest deals?"""
    deals, events = indexed.blank.deals, indexed.events
    cut = deals.before(int(len(deals) * (1 - SHARES["deals"])))
    # Without times, nobody can say which events came first, and a won deal is itself one of them.
    earlier = indexed.training(events.filter((pl.col("time") < deals.time[cut]) & (pl.col("time") > 0)))
    corpus = earlier.corpus
    replayed = replay(corpus, cut, affordable(corpus, MOST_QUESTIONS))
    if not cut or len(replayed) < FEWEST_QUESTIONS:
        return None
    askers = known_users(corpus, np.array([past.user for past in replayed]))
    rows = np.repeat(np.arange(len(replayed)), [len(past.winners) for past in replayed])
    winners = np.concatenate([past.winners for past in replayed])
    return Quiz(
        "replaying {:,} of the latest won deals",
        replace(earlier, corpus=replace(corpus, deals=deals.first(cut))),
        corpus,
        replace(askers, needs=tuple(past.need for past in replayed)),
        sparse(np.ones(len(rows)), rows, winners, (len(replayed), len(corpus.items))),
        np.ones(len(corpus.items), bool),
    )
