"""How the tuned blend compares with a list of best sellers, on the data that was held out."""

import numpy as np

from whyrec.runtime.arrays import Floats, row_numbers
from whyrec.training.tuning import Tuner

_SMALL_CATALOGUE = 100  # items; a top 10 would be much of it


def hit_rates(tuner: Tuner) -> dict[str, float]:
    """The share of the questions with a right answer in the top k. Empty if there are no best sellers to compare."""
    held_out, candidates, trials = tuner.held_out, tuner.candidates, list(tuner.trials)
    corpus, questions = held_out.training.corpus, len(held_out.block)
    k = 10 if held_out.pool.sum() >= _SMALL_CATALOGUE else 3

    def share(scores: Floats) -> float:
        starts = candidates.loss.starts
        rows = row_numbers(starts)
        order = np.lexsort((candidates.items, -scores, rows))
        is_hit = (np.arange(len(order)) - starts[rows] < k) & (candidates.loss.targets[order] > 0)
        return len(np.unique(rows[is_hit])) / questions

    if held_out.block.needs:
        wins = np.bincount(corpus.deals.partner[corpus.deals.won], minlength=len(corpus.items))
        best = np.argsort(-wins, kind="stable")[:k]
        baseline = int(np.count_nonzero(held_out.answers[:, best].sum(axis=1))) / questions
    elif "popular" in trials:
        baseline = share(tuner.features[trials.index("popular")])
    else:
        return {}
    return {"k": k, "questions": questions, "model": share(tuner.weights @ tuner.features), "baseline": baseline}
