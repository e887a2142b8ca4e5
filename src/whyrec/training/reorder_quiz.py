"""Which of the items that they have do people take again? It reuses a quiz's cutoff, and the sources learned for it."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from whyrec.ranking.resolve import known_users
from whyrec.runtime.arrays import scramble, sparse
from whyrec.sources.base import AnySource
from whyrec.training.overview import Repeats
from whyrec.training.quiz import FEWEST_QUESTIONS, Quiz
from whyrec.training.shortlists import Shortlists, contest_among
from whyrec.training.tuning import Tuner

MOST_QUESTIONS = 1500
MOST_CANDIDATES = 150_000


def reorder_quiz(quiz: Quiz, repeats: Repeats) -> Quiz | None:
    """From a quiz that is split by time. None if too few users took anything again after its cutoff."""
    corpus, size = quiz.corpus, len(quiz.corpus.items)
    past, taken_later = corpus.histories, repeats.last > corpus.now
    before = past.find(repeats.user[taken_later], repeats.item[taken_later])
    right = np.zeros(len(past.item), bool)
    right[before[before >= 0]] = True
    right &= past.taken
    users = np.flatnonzero(np.bincount(past.row[right]))
    if len(users) < FEWEST_QUESTIONS:
        return None
    users = users[np.argsort(scramble(users))[:MOST_QUESTIONS]]
    affordable = np.diff(past.starts)[users].cumsum().searchsorted(MOST_CANDIDATES)
    users = np.sort(users[: max(affordable, FEWEST_QUESTIONS)])
    answers = sparse(np.ones(right.sum()), past.row[right], past.item[right], (len(corpus.users), size))
    askers = replace(known_users(corpus, users), offer="reorders")
    return replace(quiz, method="predicting what {:,} users took again", askers=askers, answers=answers[users])


def own_items(quiz: Quiz) -> Shortlists | None:
    """The candidates for a reorder are all that the asker has."""
    past = quiz.askers.histories
    return contest_among(quiz, past.row[past.taken], past.item[past.taken])


def reorder_tuner(quiz: Quiz, sources: Mapping[str, AnySource], knees: Mapping[str, float]) -> Tuner | None:
    shortlists = own_items(quiz)
    return Tuner(quiz, shortlists, sources, knees) if shortlists else None
