"""Questions with known answers, made by holding out the latest part of the data."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import polars as pl

from whyrec.arrays import Floats, Ints, Sparse, scramble, sparse
from whyrec.data.corpus import Corpus, Training
from whyrec.data.histories import Histories
from whyrec.data.indexing import Indexed
from whyrec.data.pairs import histories_of, net_of_returns
from whyrec.parallel import run_all, spans
from whyrec.ranking.blend import Scale, spread
from whyrec.ranking.resolve import known_askers
from whyrec.sources.base import AnySource, Askers
from whyrec.validation.softmax import Contest
from whyrec.validation.splits import after_cutoff, each_tail

Holdout = Literal["time", "tail"]
SHARES = {"time": 0.12, "tail": 0.2}
FEWEST_QUESTIONS = 30
MOST_QUESTIONS = 2000
SHORTLIST = 60  # each source's best, which together are a question's candidates
CELLS_AT_ONCE = 4_000_000
LIKED = 0.5  # the least strength of a right answer: 4 stars of 5


@dataclass(frozen=True)
class Quiz:
    holdout: Holdout
    training: Training  # what came before
    askers: Askers
    answers: Sparse  # askers × items that each went on to take for the first time


def set_quiz(indexed: Indexed, holdout: Holdout | None) -> Quiz | None:
    """By time unless told otherwise, or by each user's tail if too few users span the cutoff."""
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
    had = (past.row.astype(np.int64) * size + past.item)[past.held]
    right = later.held & (later.strength >= LIKED) & (np.diff(past.starts) > 0)[later.row]
    right &= ~np.isin(later.row.astype(np.int64) * size + later.item, had)
    users = np.unique(later.row[right])
    if len(users) < FEWEST_QUESTIONS:
        return None
    users = np.sort(users[np.argsort(scramble(users))[:MOST_QUESTIONS]])
    answers = sparse(np.ones(right.sum()), later.row[right], later.item[right], (len(corpus.users), size))
    return Quiz(holdout, training, known_askers(corpus, users), answers[users])


def floor_of(source: AnySource) -> float:
    """Half the usual spread of the source's scores for a history of one item."""
    corpus: Corpus = source.corpus
    if source.reads == "nothing" or not len(corpus.taker_entries):
        return 0.0
    entries = np.sort(corpus.taker_entries[(scramble(np.arange(32)) * len(corpus.taker_entries)).astype(int)])
    single = Histories.stated(corpus.histories.item[entries], np.ones(32), np.zeros(32))
    askers = known_askers(corpus, corpus.histories.row[entries])
    spreads = spread(source.score(replace(askers, histories=replace(single, starts=np.arange(33)))))
    return float(f"{np.median(spreads[spreads > 0]) / 2:.4g}") if spreads.any() else 0.0


@dataclass(frozen=True)
class Shortlists:
    """For each question with a right answer among them, the candidates that the sources put forward."""

    askers: Askers
    items: Ints
    contest: Contest

    def standard_scores(self, source: AnySource, scale: Scale) -> Floats:
        """By candidate, the source's score in units of its spread."""
        starts = self.contest.starts
        if source.reads == "nothing":
            scores = source.score(self.askers)
            constant: Floats = scores[0, self.items] * scale.standard(scores)
            return constant

        def gather(span: tuple[int, int]) -> Floats:
            scores = source.score(self.askers.take(np.arange(*span)))
            rows = np.repeat(np.arange(len(scores)), np.diff(starts[span[0] : span[1] + 1]))
            values: Floats = scores[rows, self.items[starts[span[0]] : starts[span[1]]]]
            return values * scale.standard(scores)[rows]

        return np.concatenate(run_all(gather, _batches(len(self.askers), len(source.corpus.items))))


def shortlist(quiz: Quiz, sources: Mapping[str, AnySource]) -> Shortlists | None:
    corpus = quiz.training.corpus
    # An item with no events yet may be listed only because it has some later, which would give answers away.
    known = np.flatnonzero(np.bincount(corpus.histories.item, minlength=len(corpus.items)))
    count = min(SHORTLIST, len(known))

    def candidates(span: tuple[int, int]) -> tuple[Ints, Ints]:
        askers = quiz.askers.take(np.arange(*span))
        past = askers.histories
        unseen = np.ones((len(askers), len(corpus.items)), bool)
        unseen[past.row[past.held], past.item[past.held]] = False
        unseen = unseen[:, known]
        chosen = np.zeros_like(unseen)
        for source in sources.values():
            scores = source.score(askers)[:, known] * unseen
            bar = -np.partition(-scores, count - 1, axis=1)[:, count - 1 : count]
            chosen |= scores > bar.clip(0) if count < len(known) else scores > 0
        rows, columns = np.nonzero(chosen)
        return rows + span[0], known[columns]

    parts = run_all(candidates, _batches(len(quiz.askers), len(corpus.items)))
    rows, items = (np.concatenate(side) for side in zip(*parts, strict=True))
    if not len(rows):
        return None
    right = quiz.answers[rows, items]
    found = np.bincount(rows, right, len(quiz.askers))
    kept, answered = found[rows] > 0, np.flatnonzero(found)
    if len(answered) < FEWEST_QUESTIONS // 2:
        return None
    starts = np.append(np.searchsorted(rows[kept], answered), kept.sum())
    # As in NDCG@10, someone with many right answers counts for no more than someone with ten.
    worth = found / np.diff(quiz.answers.indptr).clip(1) ** 0.5
    targets = (right * (worth / worth[answered].mean() / found.clip(1))[rows])[kept]
    return Shortlists(quiz.askers.take(answered), items[kept], Contest(starts, targets.astype(np.float32)))


def _batches(askers: int, items: int) -> list[tuple[int, int]]:
    return spans(askers, min(max(CELLS_AT_ONCE // items, 8), 256))
