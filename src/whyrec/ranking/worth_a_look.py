"""The newcomer that is best on paper, where its lack of a record keeps it off the list."""

import numpy as np

from whyrec.corpus.needs import coverage
from whyrec.ranking.ranking import Ranking
from whyrec.runtime.arrays import Ints
from whyrec.sources.newcomers import newness

MOST = 2


def worth_a_look(ranking: Ranking) -> Ints:
    """Newcomers whose forms offer as much of the request as any pick's does. Every item must have been a candidate."""
    corpus, needs = ranking.policy.corpus, ranking.request.block.needs
    if not (needs and needs[0].form and len(corpus.deals) and len(ranking.listed)):
        return np.zeros(0, int)
    offered, on_paper = coverage(corpus, needs[0]), np.zeros(len(corpus.items))
    for line in ranking.lines:
        on_paper += line.values * (line.source.topic == "form")
    left_out = ranking.supported & (newness(corpus, needs[0].visible) > 0) & (on_paper > 0)
    for removal in ranking.removals:
        left_out &= ~removal.items
    left_out[ranking.listed] = False
    new = np.flatnonzero(left_out & (offered >= offered[ranking.listed].max()))
    best: Ints = new[np.lexsort((-ranking.scores[new], -on_paper[new].round(5), -offered[new]))[:MOST]]
    return best
