"""Spread one list across the values of a field, softly: an item pays for the better ones that are like it."""

import numpy as np

from whyrec.corpus.attributes import spoken
from whyrec.corpus.corpus import Corpus
from whyrec.errors import QueryError
from whyrec.ranking.policy import Adjustment
from whyrec.runtime.arrays import Floats, Ints, Mask, largest

LEADERS = 100  # the scatter of so many of the best scores is the unit of a move
STRONGEST = 4.0


def spreading(corpus: Corpus, name: str, strength: float, scores: Floats, unlisted: Ints) -> Adjustment:
    """An item goes down by ln(1 + the better items with its value); with several values, by the mean of those.

    Filtered items count too, so that no filter changes a score. A filter thins every value's items, which under a
    logarithm leaves the differences much as they were. Only the `unlisted` and sensitive items do not count.
    """
    attributes = corpus.items.attributes
    field = attributes.field(name, "items")
    if attributes.kinds[field] == "text":
        raise QueryError(f"{field} is free text, so a list cannot be spread across it. Choose a field of categories.")
    counted: Mask = (scores != 0) & ~corpus.sensitive
    counted[unlisted] = False
    text = f"Moved down: better {corpus.words.items} share its {spoken(field)}"
    if not counted.any():
        return Adjustment("spread", text, np.zeros(len(scores)))
    rivals = scores[counted]
    unit = STRONGEST * strength * rivals[largest(rivals, LEADERS)].std()

    best_first = np.argsort(-scores, kind="stable")
    places, values = attributes.of_rows(best_first)
    span = attributes.span(field)
    within = (values >= span.start) & (values < span.stop)
    places, values = places[within], values[within]
    # Items with no value are alike, or they would gain on all the others.
    blank = np.flatnonzero(np.bincount(places, minlength=len(scores)) == 0)
    places, values = np.append(places, blank), np.append(values, np.full(len(blank), span.stop))
    by_value = np.argsort(values, kind="stable")
    items, values = best_first[places[by_value]], values[by_value]
    before = np.cumsum(counted[items]) - counted[items]
    better = before - before[values.searchsorted(values)]
    crowding = np.bincount(items, np.log1p(better)) / np.bincount(items)
    return Adjustment("spread", text, -unit * crowding * (scores != 0))
