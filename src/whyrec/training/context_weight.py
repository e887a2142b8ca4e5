"""Learn how much a stated context counts, on top of a blend that stays as it is for requests without one."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from whyrec.corpus.context import Takings, votes
from whyrec.runtime.arrays import Floats, Ints, Mask, row_numbers, scramble
from whyrec.runtime.softmax import Contest
from whyrec.sources.base import AnySource
from whyrec.training.quiz import FEWEST_QUESTIONS
from whyrec.training.shortlists import Shortlists, scale_of
from whyrec.training.tuning import PULL, Tuner


@dataclass(frozen=True)
class ContextQuiz:
    """A quiz's questions again. Each states the context of one right answer, and asks what was taken in it."""

    source: AnySource  # learned from the earlier data
    contest: Contest
    kept: Mask  # by candidate of the quiz: whether its question is asked again
    scores: Floats  # by candidate of the quiz

    def weight(self, tuner: Tuner, weights: Mapping[str, float]) -> float:
        blend = np.array([weights.get(name, 0.0) for name in tuner.entrants]) @ tuner.features
        features = np.array([blend[self.kept], self.scores[self.kept]], np.float32)
        own = self.contest.fit(features, np.array([1.0, self.source.default_weight]), PULL)[0][1]
        return max(round(float(own), 3), self.source.least_weight)


def context_quiz(source: AnySource, shortlists: Shortlists, takings: Takings) -> ContextQuiz | None:
    """`takings` are from all the data. A right answer was new to its user, so its takings are held-out ones."""
    starts, size = shortlists.contest.starts, len(source.corpus.items)
    question, right = row_numbers(starts), np.flatnonzero(shortlists.contest.targets)
    wanted = shortlists.askers.users[question[right]].astype(np.int64) * size + shortlists.items[right]
    context = _contexts_of(wanted, takings, size)
    right, context, wanted = (column[context >= 0] for column in (right, context, wanted))
    drawn = np.argsort(scramble(wanted)[: len(wanted)])
    asked, first = np.unique(question[right][drawn], return_index=True)
    if len(asked) < FEWEST_QUESTIONS:
        return None
    stated = np.zeros(len(shortlists.askers), int)
    stated[asked] = context[drawn[first]]
    right = right[context == stated[question[right]]]
    targets = np.zeros(len(question), np.float32)
    targets[right] = 1 / np.bincount(question[right])[question[right]]

    askers = replace(shortlists.askers, context=votes(source.corpus.contexts, takings.features[stated]))
    scores = replace(shortlists, askers=askers).standard_scores(source, scale_of(source))
    kept = np.isin(question, asked)
    contest = Contest(np.append(0, np.diff(starts)[asked].cumsum()), targets[kept])
    return ContextQuiz(source, contest, kept, scores) if scores[kept].any() else None


def _contexts_of(pairs: Ints, takings: Takings, size: int) -> Ints:
    """For each user-item pair, a context in which it was taken; -1 if there is none."""
    theirs = takings.part(np.isin(takings["user"], pairs // size, kind="table"))
    keys, context = theirs["user"].astype(np.int64) * size + theirs["item"], theirs["context"]
    rows = np.flatnonzero(np.isin(keys, pairs))
    rows = rows[np.argsort(scramble(keys[rows], context[rows]))]
    found = dict(zip(keys[rows].tolist(), context[rows].tolist(), strict=True))
    return np.array([found.get(pair, -1) for pair in pairs.tolist()], int)
