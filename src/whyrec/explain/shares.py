"""What each item of the history adds to a score: the ledger's terms, whole and unworded."""

import numpy as np

from whyrec.ranking.combine import Line
from whyrec.ranking.ranking import Ranking
from whyrec.runtime.arrays import Floats, Ints
from whyrec.sources.block import RequestBlock


def line_shares(line: Line, block: RequestBlock, items: Ints) -> Floats | None:
    """History × items, scaled as the ledger scales them. None if the line does not split by history."""
    if line.source.reads != "history":
        return None
    explained = line.source.explain(block, items)
    if any(terms.kind != "item" or len(terms.values) != len(block.histories.item) for terms in explained):
        return None
    values = np.array([terms.values for terms in explained], np.float64).T
    totals, scores = values.sum(axis=0), line.values[items]
    shares: Floats = values * np.divide(scores, totals, out=np.zeros(len(items)), where=totals * scores > 0)
    return shares


def history_shares(ranking: Ranking, items: Ints) -> Floats:
    """History × items, over all lines."""
    block = ranking.request.block
    total = np.zeros((len(block.histories.item), len(items)))
    for line in ranking.lines:
        if (shares := line_shares(line, block, items)) is not None:
            total += shares
    return total
