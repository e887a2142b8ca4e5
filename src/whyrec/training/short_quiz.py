"""A quiz's questions again, from people who have only just begun: each history is cut to a few items."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from whyrec.corpus.histories import Histories
from whyrec.ranking.blend import lengths_of
from whyrec.runtime.arrays import scramble
from whyrec.training.quiz import Quiz
from whyrec.training.shortlists import shortlist
from whyrec.training.tuning import Tuner

LONGEST_CUT = 3
LONG_ENOUGH = 20  # items; a history this long gets the usual weights, however long the others are
MOST_QUESTIONS = 600


def usual_length(quiz: Quiz) -> int:
    """How long a history must be to resemble those in the quiz: only a tenth of them are shorter."""
    return min(int(np.quantile(lengths_of(quiz.askers), 0.1)), LONG_ENOUGH)


def short_tuner(quiz: Quiz, tuner: Tuner, knees: Mapping[str, float]) -> Tuner | None:
    """None if short histories were common in the quiz, as its weights then suit them already."""
    if usual_length(quiz) <= LONGEST_CUT:
        return None
    rows = np.sort(np.argsort(scramble(quiz.askers.users))[:MOST_QUESTIONS])
    whole = quiz.askers.take(rows)
    cut = replace(quiz, askers=replace(whole, histories=_cut(whole.histories)), answers=quiz.answers[rows])
    sources = {name: entrant.source for name, entrant in tuner.entrants.items()}
    # The sources learned from the items cut, so those can count neither as right answers nor as wrong ones.
    shortlists = shortlist(cut, sources, whole.histories)
    return Tuner(cut, shortlists, sources, knees) if shortlists else None


def _cut(past: Histories) -> Histories:
    """Random items, as a newcomer may name any that they know. They all count as the row's latest."""
    order = np.lexsort((scramble(past.row, past.item), past.strength == 0, past.row))
    places = np.arange(len(order)) - past.starts[past.row]
    kept = np.sort(order[places <= past.row % LONGEST_CUT])
    rows, latest = past.row[kept], np.zeros(len(past))
    np.maximum.at(latest, past.row, past.last)
    cut = replace(past, starts=np.arange(len(order) + 1)).take(kept)
    starts = rows.searchsorted(np.arange(len(past) + 1))
    return replace(cut, starts=starts, first=latest[rows], last=latest[rows], later=np.zeros_like(cut.later))
