"""Learn how much a stated context counts, on top of a blend that stays as it is for requests without one."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np

from whyrec.corpus.context import Takings, votes
from whyrec.runtime.arrays import Ints, row_numbers, scramble
from whyrec.runtime.softmax import SoftmaxLoss
from whyrec.sources.base import AnySource
from whyrec.training.candidates import scale_of
from whyrec.training.tuning import PULL, Tuner
from whyrec.training.validation_sets import FEWEST_QUESTIONS


def context_weigher(source: AnySource, tuner: Tuner, takings: Takings) -> Callable[[Mapping[str, float]], float] | None:
    """What gives the context's weight beside a blend's. Each question states the context of one right answer.

    `takings` are from all the data. A right answer was new to its user, so its takings are held-out ones.
    """
    candidates = tuner.candidates
    starts, size = candidates.loss.starts, len(source.corpus.items)
    question, right = row_numbers(starts), np.flatnonzero(candidates.loss.targets)
    wanted = candidates.block.users[question[right]].astype(np.int64) * size + candidates.items[right]
    context = _contexts_of(wanted, takings, size)
    right, context, wanted = (column[context >= 0] for column in (right, context, wanted))
    drawn = np.argsort(scramble(wanted)[: len(wanted)])
    asked, first = np.unique(question[right][drawn], return_index=True)
    if len(asked) < FEWEST_QUESTIONS:
        return None
    stated = np.zeros(len(candidates.block), int)
    stated[asked] = context[drawn[first]]
    right = right[context == stated[question[right]]]
    targets = np.zeros(len(question), np.float32)
    targets[right] = 1 / np.bincount(question[right])[question[right]]

    block = replace(candidates.block, context=votes(source.corpus.contexts, takings.features[stated]))
    scores = replace(candidates, block=block).standard_scores(source, scale_of(source))
    kept = np.isin(question, asked)
    loss = SoftmaxLoss(np.append(0, np.diff(starts)[asked].cumsum()), targets[kept])

    def weight(others: Mapping[str, float]) -> float:
        blend = np.array([others.get(name, 0.0) for name in tuner.trials]) @ tuner.features
        own = loss.fit(np.array([blend[kept], scores[kept]], np.float32), np.array([1.0, source.default_weight]), PULL)
        return max(round(float(own[0][1]), 3), source.least_weight)

    return weight if scores[kept].any() else None


def _contexts_of(pairs: Ints, takings: Takings, size: int) -> Ints:
    """For each user-item pair, a context in which it was taken; -1 if there is none."""
    theirs = takings.part(np.isin(takings["user"], pairs // size, kind="table"))
    keys, context = theirs["user"].astype(np.int64) * size + theirs["item"], theirs["context"]
    rows = np.flatnonzero(np.isin(keys, pairs))
    rows = rows[np.argsort(scramble(keys[rows], context[rows]))]
    found = dict(zip(keys[rows].tolist(), context[rows].tolist(), strict=True))
    return np.array([found.get(pair, -1) for pair in pairs.tolist()], int)
